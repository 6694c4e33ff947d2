// `--cloudwatch` against moto, which speaks CloudWatch's protocol.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CloudWatchClient, PutMetricDataCommand } from "@aws-sdk/client-cloudwatch";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { loadScenario, simulate } from "../../../src/index.js";
import { scaledObject } from "../../lint/support.js";
import { cliLater, deployment, folderWith, readCsv, readJson, textIn } from "../../support/index.js";
import { has } from "../../support/programs.js";
import { recorder, START } from "../prometheus/recorder.js";
import { startPrometheus } from "../prometheus/server.mjs";

const SECONDS = 3 * 3600;
const FROM = Math.floor(Date.now() / 3600_000) * 3600 - 2 * SECONDS;
// The load needs two or three pods, so a minimum of 10 is waste.
const SCALER = scaledObject({ minReplicaCount: 10 });
const runOf = (scaler, seed) =>
  simulate(
    loadScenario({
      manifests: [scaler, deployment()],
      duration: SECONDS,
      cluster: { syncPhase: 0 },
      load: [{ sine: { mean: 3, amplitude: 1, period: "1h" } }],
      work: { time: { lognormal: { mean: "2s", cv: 0.5 } }, concurrency: 5 },
    }),
    { seed },
  );

describe.skipIf(!has("moto_server"))("with a real CloudWatch protocol,", () => {
  let [moto, env, sent] = [];
  const run = (cwd, ...words) =>
    cliLater([...words, "k8s", "--cloudwatch", "--from", String(FROM), "--to", String(FROM + SECONDS)], { cwd, env });
  const manifests = () => folderWith({ "k8s/scaler.yaml": SCALER, "k8s/app.yaml": deployment() });

  beforeAll(async () => {
    moto = spawn("moto_server", ["-H", "127.0.0.1", "-p", "0"]);
    const endpoint = await new Promise((resolve, reject) => {
      moto.on("exit", reject).stderr.on("data", (piece) => {
        const [address] = /http:\/\/127\.0\.0\.1:[1-9]\d*/.exec(piece) ?? [];
        if (address) resolve(address);
      });
    });
    env = { AWS_ENDPOINT_URL: endpoint };
    const { timeline } = runOf(SCALER, 99).targets[0];
    const ofMinute = (column, minute) =>
      [1, 2, 3, 4].reduce((total, sync) => total + timeline[column][4 * minute + sync], 0) / 4;
    const minutes = Array.from({ length: SECONDS / 60 - 1 }, (_, minute) => ({
      NumberOfMessagesSent: Math.round(60 * ofMinute("arrivalRate", minute)),
      ApproximateNumberOfMessagesVisible: ofMinute("visible", minute),
      ApproximateNumberOfMessagesNotVisible: ofMinute("backlog", minute) - ofMinute("visible", minute),
    }));
    sent = minutes.map(({ NumberOfMessagesSent }) => NumberOfMessagesSent);
    const MetricData = minutes.flatMap((values, minute) =>
      Object.entries(values).map(([MetricName, Value]) => ({
        MetricName,
        Value,
        Timestamp: new Date(1000 * (FROM + 60 * minute)),
        Dimensions: [{ Name: "QueueName", Value: "orders" }],
      })),
    );
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
    await new CloudWatchClient({ endpoint, region: "eu-west-1", disableRequestCompression: true }).send(
      new PutMetricDataCommand({ Namespace: "AWS/SQS", MetricData }),
    );
  });
  afterAll(async () => {
    moto.kill();
    await once(moto, "exit");
  });

  test("one command takes an SQS team from its manifests to a change that saves what it says", async () => {
    const cwd = manifests();
    const { status, stdout, stderr } = await run(cwd, "scan", "--set", "work.concurrency=5");
    const [{ outcome, saving, doubts }] = readJson(join(cwd, "out/scan.json")).autoscalers;
    expect([status, outcome, doubts.join()]).toEqual([0, "change", expect.stringContaining("No count of pods")]);
    const tuned = parse(readFileSync(join(cwd, "out/app/tuned.yaml"), "utf8"));
    const [before, after] = [SCALER, tuned].map((scaler) => runOf(scaler, 7).summary);
    expect(saving).toBeGreaterThan(0.2);
    expect(Math.abs(1 - after.pods.hours / before.pods.hours - saving)).toBeLessThan(0.1);
    expect(after.latency.p95).toBeLessThan(1.15 * before.latency.p95);
    expect(readCsv(join(cwd, "out/app/arrivals.csv")).map(({ arrivals }) => Math.round(60 * arrivals))).toEqual(sent);
    expect(stdout + stderr + textIn(join(cwd, "out"))).not.toContain("dummy-");
  });

  test.skipIf(!has("prometheus", "promtool"))("the pods can come from Prometheus", async () => {
    const { workload, text } = recorder();
    workload("app", 10, {}, { until: SECONDS, phase: FROM - START });
    const prometheus = await startPrometheus([text()]);
    onTestFinished(prometheus.stop);
    const cwd = manifests();
    await run(cwd, "pull", "--prometheus", prometheus.url);
    const scenario = readFileSync(join(cwd, "out/app/scenario.yaml"), "utf8");
    expect(scenario).toContain("pulled from Prometheus and CloudWatch");
    expect(Object.keys(parse(scenario).observed)).toEqual(["replicas", "ready", "backlog", "visible"]);
  });
});
