import { describe, expect, test } from "vitest";
import { averageValue, deployment, folderWith, hpa, utilization } from "../support/index.js";
import { AT_ONCE, burst, fixed, observeAligned } from "./support.js";

const NO_VALUE = Number.NaN;
/** A metric whose value is the time, so that what the HPA sees says how old it is. */
const CLOCK = [{ ramp: { for: 10_000, from: 0, to: 10_000 } }];
const through = (via, replay = CLOCK, rest = {}) =>
  observeAligned(fixed(1, { duration: "20m", sources: { depth: { replay, via } }, ...rest }));
const seen = (result, ...times) => result.at("metric:depth", ...times);

describe("a pipeline that is spelled out", () => {
  test("is by default the truth of the moment", () => {
    expect(seen(through(undefined), 15, 615)).toEqual([15, 615]);
  });

  test("holds a point for its period, after its delay", () => {
    expect(seen(through({ period: 60, delay: 90 }), 615, 630, 675, 690)).toEqual([480, 540, 540, 600]);
  });

  test.each([
    ["last", 600],
    ["average", 580],
    ["maximum", 600],
    ["minimum", 560],
    ["sum", 1740],
  ])("takes the %s of samples at 560, 580 and 600 s", (statistic, value) => {
    expect(seen(through({ period: 60, sampleEvery: 20, statistic }), 645)).toEqual([value]);
  });

  test.each([
    ["none", 2.988],
    ["thousandths", 2.987],
    ["whole", 2],
  ])("rounds by %s", (rounding, value) => {
    expect(seen(through({ rounding }, 2.9876), 0)).toEqual([value]);
  });

  test.each([
    ["error", NO_VALUE, "metric-failed"],
    ["zero", 0, "metric-masked"],
    ["last", 7, "metric-masked"],
  ])("turns data past its maximum age into %s, and says so", (missing, value, code) => {
    const file = `${folderWith({ "depth.csv": "seconds,depth\n0,7\n60,7\n120,7\n" })}/depth.csv`;
    const result = through({ period: 60, maxAge: 150, missing }, [{ file }]);
    expect(seen(result, 270, 285)).toEqual([7, value]);
    expect(result.codes).toContain(code);
  });
});

describe("the CloudWatch adapter", () => {
  test("moves once a minute, two minutes late", () => {
    expect(seen(through("cloudwatch-adapter"), 600, 645, 660)).toEqual([480, 480, 540]);
  });

  test("reads 0.9 as 0", () => {
    expect(seen(through("cloudwatch-adapter", 0.9), 600)).toEqual([0]);
  });

  test("reads 0 once no point is published within the five minutes that it asks for", () => {
    const values = (delay) => new Set(through({ preset: "cloudwatch-adapter", delay }, 9).column("metric:depth"));
    expect([values("4m"), values("5m")]).toEqual([new Set([9]), new Set([0])]);
  });

  const externalMetric = (stat) => ({
    apiVersion: "metrics.aws/v1alpha1",
    kind: "ExternalMetric",
    metadata: { name: "depth" },
    spec: { queries: [{ id: "q", metricStat: { period: 300, stat } }] },
  });

  test.each([
    ["Average", 480],
    ["Maximum", 600],
    ["Minimum", 360],
    ["Sum", 2400],
  ])("is chosen by an ExternalMetric, with its period and %s", (stat, value) => {
    expect(seen(through(undefined, CLOCK, { manifests: [externalMetric(stat)] }), 720, 1005)).toEqual([value, value]);
  });

  test("does not sum a recording a second time", () => {
    const file = `${folderWith({ "depth.csv": "seconds,depth\n0,50\n600,50\n" })}/depth.csv`;
    expect(seen(through(undefined, [{ file }], { manifests: [externalMetric("Sum")] }), 720)).toEqual([50]);
  });
});

describe("Datadog", () => {
  const datadog = (spec, via) =>
    observeAligned({
      manifests: [
        hpa({ metrics: [averageValue(1, "datadogmetric@shop:depth")] }),
        {
          apiVersion: "datadoghq.com/v1alpha1",
          kind: "DatadogMetric",
          metadata: { name: "depth", namespace: "shop" },
          spec,
        },
      ],
      duration: "20m",
      metrics: { "datadogmetric@shop:depth": { replay: CLOCK, via } },
    });

  test("skips the newest point of 30 s", () => {
    // The mean of samples from 545 to 570 s.
    expect(seen(through("datadog"), 600, 615, 630)).toEqual([557.5, 557.5, 587.5]);
  });

  test("judges the age when it fetches, so it fails at every sync or at none", () => {
    const failed = (delay) => through({ preset: "datadog", delay }).summary.syncs.metricFailed;
    expect([failed(90), failed(120)]).toEqual([0, 80]);
  });

  test("takes its maximum age from a DatadogMetric", () => {
    const failed = (spec) => datadog({ query: "avg:depth{*}", ...spec }, { delay: "10m" }).summary.syncs.metricFailed;
    expect([failed({}), failed({ maxAge: "15m" })]).toEqual([80, 0]);
  });

  test("takes its period and statistic from the query's rollup", () => {
    const { at } = datadog({ query: "avg:depth{*}.rollup(max, 60)" });
    expect(at("metric:datadogmetric@shop:depth", 600, 645, 660)).toEqual([540, 540, 600]);
  });
});

describe("Prometheus", () => {
  test("holds a scrape for a minute", () => {
    expect(seen(through("prometheus"), 600, 645, 660)).toEqual([600, 600, 660]);
  });

  test("shows a step in a rate as a ramp one window long", () => {
    const sources = { depth: { measure: "arrivalRate", via: "prometheus" } };
    const load = [{ step: { at: 120, value: 10 } }];
    const result = observeAligned(fixed(1, { sources, arrivals: "even", load, work: { time: "1ms" } }));
    expect(seen(result, 120, 180, 300, 420, 480)).toEqual([0, 2, 6, 10, 10]);
  });
});

test.each([
  ["visible", 7],
  ["inFlight", 2],
  ["backlog", 9],
  ["oldestAge", 25],
])("the measure %s is %d, 25 s after 11 jobs of 20 s reach 2 slots", (measure, value) => {
  expect(
    seen(observeAligned(fixed(2, { sources: { depth: { measure } }, load: burst(11, 5), work: { time: 20 } })), 30),
  ).toEqual([value]);
});

describe("CPU and memory", () => {
  const sidecar = { name: "envoy", resources: { requests: { cpu: "250m", memory: "1Gi" } } };
  const withSidecar = deployment({ containers: [...deployment().spec.template.spec.containers, sidecar] });
  // Each of two pods has two slots busy at all times.
  const steady = (metric, work, rest = {}) =>
    observeAligned(
      fixed(2, {
        manifests: [deployment()],
        metrics: [metric],
        arrivals: "even",
        load: 4,
        service: {},
        work: { time: 1, concurrency: 8, cpu: "200m", idleCpu: "100m", ...work },
        ...rest,
      }),
    );
  const cpu = utilization("cpu", 50);

  test("are the idle use plus that of each busy slot, from the first sync", () => {
    expect(steady(cpu, {}).at("metric:cpu", 0, 300)).toEqual([50, 50]);
    const memory = steady(utilization("memory", 50), { memory: "128Mi", idleMemory: "512Mi" });
    expect(memory.at("metric:memory", 300)).toEqual([75]);
  });

  test("count a sidecar's use and request, unless the metric names a container", () => {
    const [work, rest] = [{ sidecars: { envoy: { cpu: "250m" } } }, { manifests: [withSidecar] }];
    expect(steady(cpu, work, rest).at("metric:cpu", 300)).toEqual([60]);
    const own = { type: "ContainerResource", containerResource: { ...cpu.resource, container: "app" } };
    expect(steady(own, work, rest).at("metric:cpu", 300)).toEqual([50]);
  });

  test("never pass the CPU limit", () => {
    expect(steady(cpu, {}, { pods: { limits: { cpu: "300m" } } }).at("metric:cpu", 300)).toEqual([30]);
  });

  test("are a mean between two scrapes, held until the next", () => {
    // One core for 30 of the 60 s before the scrape at 120 s.
    const rest = {
      load: burst(1, 70),
      service: { timeout: "none" },
      sources: { cpu: { via: { period: 60, delay: 0 } } },
    };
    const result = steady(cpu, { time: 30, cpu: 1, idleCpu: 0 }, rest);
    expect(result.at("metric:cpu", 105, 120, 165, 180)).toEqual([0, 25, 25, 0]);
  });

  test("of a new pod count only once a whole window lies after its readiness, and may then hold its spike", () => {
    const rest = {
      load: 0,
      pods: { startup: 20 },
      events: [{ at: 60, evict: "100%" }],
      sources: { cpu: { via: { delay: 0 } } },
    };
    const result = steady(cpu, { startupSpike: { cpu: "600m", for: 50 } }, rest);
    // Ready at 80 s. The spike ends at 110 s, a third of the way into the window that ends at 120 s.
    expect(result.at("metric:cpu", 75, 90, 105, 120, 135)).toEqual([NO_VALUE, NO_VALUE, 70, 30, 10]);
  });
});

test("a replayed CPU has no sample from a pod that is crash-looping, and does not read it as idle", () => {
  const sources = { cpu: { replay: 50, recordedReplicas: 2 } };
  const events = [{ at: 60, for: 120, crash: "100%" }];
  const result = observeAligned(fixed(2, { metrics: [utilization("cpu", 50)], sources, events }));
  expect(result.at("metric:cpu", 45, 120, 300)).toEqual([50, NO_VALUE, 50]);
});

describe("a run that starts under load", () => {
  const loaded = (metric, rest) =>
    observeAligned({
      manifests: [hpa({ maxReplicas: 20, metrics: [metric], behavior: AT_ONCE }), deployment()],
      duration: "5m",
      initialReplicas: 10,
      arrivals: "even",
      load: 10,
      work: { time: 1, concurrency: 2, cpu: "500m" },
      ...rest,
    });

  test("does not take its pods for idle", () => {
    expect(loaded(utilization("cpu", 50)).steps("desired")).toEqual({ 0: 10 });
  });

  test.each(["1s", "2m"])("nor its queue for empty, while the first jobs of %s fill the slots", (time) => {
    // By Little's law, 10 messages are in flight.
    const rest = {
      load: 10 / (time === "1s" ? 1 : 120),
      work: { time, concurrency: 2 },
      queue: { visibilityTimeout: "none" },
    };
    const result = loaded(averageValue(1), { metrics: { depth: { measure: "backlog" } }, ...rest });
    expect(result.steps("desired")).toEqual({ 0: 10 });
  });
});
