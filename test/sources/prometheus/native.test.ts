// A native histogram has no text form, so it reaches Prometheus by remote write: protobuf, in an uncompressed Snappy block.
import { expect, onTestFinished, test } from "vitest";
import { hpa, utilization } from "../../support/index.js";
import { has } from "../../support/programs.js";
import { inShop, pullWith } from "../support.js";
import { START } from "./recorder.js";
import { startPrometheus } from "./server.mjs";

const varint = (value) => (value < 128 ? [value] : [128 + (value % 128), ...varint(Math.floor(value / 128))]);
const whole = (field, value) => [8 * field, ...varint(value)];
const signed = (field, value) => whole(field, value < 0 ? -2 * value - 1 : 2 * value);
const double = (field, value) => [8 * field + 1, ...new Uint8Array(Float64Array.of(value).buffer)];
const nested = (field, ...parts) => [8 * field + 2, ...varint(parts.flat().length), ...parts.flat()];
const text = (field, value) => nested(field, [...Buffer.from(value)]);

function series(labels, pointAt) {
  const times = Array.from({ length: 121 }, (_, index) => 15 * index);
  const pairs = Object.entries(labels)
    .sort()
    .map(([name, value]) => nested(1, text(1, name), text(2, value)));
  return nested(1, ...pairs, ...times.map((seconds) => pointAt(seconds, 1000 * (START + seconds))));
}
/** Every request takes 200 ms, which is in the bucket from 2^-3 to 2^-2. */
const histogram = (rate) => (seconds, time) => {
  const count = 100 + rate * seconds;
  return nested(
    4,
    whole(1, count),
    double(3, 0.2 * count),
    whole(6, 0),
    nested(11, signed(1, -2), whole(2, 1)),
    signed(12, count),
    whole(15, time),
  );
};

test.skipIf(!has("prometheus", "promtool"))(
  "a native histogram gives the requests, their failures and their latency",
  async () => {
    const { url, stop } = await startPrometheus(
      [],
      ["--enable-feature=native-histograms", "--web.enable-remote-write-receiver"],
    );
    onTestFinished(stop);
    const own = { __name__: "http_request_duration_seconds", namespace: "shop", pod: "app-7b9c-bbbbb" };
    const gauge = (value) => (_, time) => nested(2, double(1, value), whole(2, time));
    const message = [
      series({ __name__: "kube_deployment_spec_replicas", namespace: "shop", deployment: "app" }, gauge(1)),
      series(
        {
          __name__: "kube_horizontalpodautoscaler_status_target_metric",
          namespace: "shop",
          horizontalpodautoscaler: "app",
          metric_name: "cpu",
          metric_target_type: "utilization",
        },
        gauge(50),
      ),
      series({ ...own, code: "200" }, histogram(9)),
      series({ ...own, code: "500" }, histogram(1)),
    ].flat();
    const length = new Uint8Array(Uint32Array.of(message.length - 1).buffer);
    const body = Uint8Array.from([...varint(message.length), 63 << 2, ...length, ...message]);
    expect((await fetch(`${url}/api/v1/write`, { method: "POST", body })).status).toBe(204);

    const scaler = inShop(hpa({ metrics: [utilization("cpu", 60)] }));
    const { levels, values, data } = await pullWith([scaler], [START + 5, START + 1800], { prometheus: url });
    expect([levels("arrivals"), levels("failed"), data.observed.latency.buckets]).toEqual([[10], [1], undefined]);
    expect([values("latency-mean")[9], values("latency-p95")[9]]).toEqual([
      expect.closeTo(0.2),
      expect.closeTo(0.243, 2),
    ]);
  },
);
