// `init` with exported metrics beside the manifests.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { loadScenario, simulate } from "../../../src/index.js";
import { scaledObject, sqs, withMetadata } from "../../lint/support.js";
import { cli, deployment, folderWith, hpa, utilization } from "../../support/index.js";
import { drafts } from "./support.js";

const times = Array.from({ length: 60 }, (_, minute) => new Date(Date.UTC(2026, 2, 2, 9, minute)).toISOString());
const cloudWatch = (series) =>
  JSON.stringify({
    MetricDataResults: Object.entries(series).map(([Label, value], index) => ({
      Id: `m${index}`,
      Label,
      StatusCode: "Complete",
      Timestamps: times,
      Values: times.map(() => value),
    })),
  });
const prometheus = (metrics, valueAt) =>
  JSON.stringify({
    status: "success",
    data: {
      resultType: "matrix",
      result: metrics.map((metric) => ({
        metric,
        values: times.map((time, minute) => [Date.parse(time) / 1000, String(valueAt(minute))]),
      })),
    },
  });
const csv = (value, header = "value") => `time,${header}\n${times.map((time) => `${time},${value}\n`).join("")}`;
const WORKER = { "k8s/scaler.yaml": scaledObject(), "k8s/app.yaml": deployment() };
const DEPTHS = cloudWatch({ ApproximateNumberOfMessagesVisible: 8, ApproximateNumberOfMessagesNotVisible: 12 });

function init(files, ...args) {
  const cwd = folderWith(files);
  const outcome = cli(["init", "k8s", ...args, "--out", "tests/app.yaml"], { cwd });
  if (outcome.status !== 0) return outcome;
  const path = join(cwd, "tests/app.yaml");
  return { ...outcome, data: parse(readFileSync(path, "utf8")), summary: simulate(loadScenario(path)).summary };
}

test("an SQS queue's exports become the load and the recording, and give the work time", () => {
  const files = {
    ...WORKER,
    "a.json": cloudWatch({ NumberOfMessagesSent: 240 }),
    "b.json": DEPTHS,
    "replicas.csv": csv(4),
  };
  const { data, summary, stdout } = init(files, "a.json", "b.json", "replicas.csv");
  expect(data.load).toEqual([{ file: "../a.json", unit: "count" }]);
  expect(Object.keys(data.observed)).toEqual(["replicas", "backlog", "visible"]);
  // 12 in flight, at 4 a second.
  expect([data.work.time.lognormal.mean, data.initialReplicas, summary.durationSeconds]).toEqual(["3s", 4, 3600]);
  expect(summary.work.arrived / (60 * 240)).toBeCloseTo(1, 1);
  expect(stdout).toContain("a.json, as load");
});

test.each([
  ["a rate that init's own command exported", "app.arrivals.json", prometheus([{}], () => 4)],
  [
    "each pod's counter",
    "x.json",
    prometheus(
      ["a", "b"].map((pod) => ({ __name__: "http_requests_total", pod })),
      (minute) => 120 * minute,
    ),
  ],
  ["a dashboard's rate of a counter", "panel.csv", csv(4, "sum(rate(http_requests_total[5m]))")],
  ["a rate for each minute", "app.arrivals.csv", csv(240, "messages_per_minute")],
  [
    "one queue of several",
    "all.json",
    cloudWatch({ "orders NumberOfMessagesSent": 240, "mail NumberOfMessagesSent": 9000 }),
  ],
  ["a table of counts", "export.csv", csv(240, "orders NumberOfMessagesSent Sum")],
])("%s is found in the manifests' folder, and read in its unit", (_, name, text) => {
  const { summary, stderr } = init({ ...WORKER, [`k8s/${name}`]: text });
  expect(summary.work.arrived / (60 * 240)).toBeCloseTo(1, 1);
  expect(stderr).not.toContain("warning");
});

test("a depth alone gives a replay, and CPU with the pods gives an inferred load", () => {
  const { summary } = init({ ...WORKER, "depth.json": DEPTHS }, "depth.json");
  // KEDA counts the messages in flight too, and its default target is 5.
  expect([summary.mode, summary.replicas.max]).toEqual(["replay", 4]);
  const files = {
    "k8s/hpa.yaml": hpa({ metrics: [utilization("cpu", 60)] }),
    "k8s/app.yaml": deployment(),
    "cpu.csv": csv(60),
    "pods.csv": csv(5),
  };
  expect(init(files, "cpu.csv", "pods.csv").summary.pods.hours).toBeCloseTo(5, 0);
});

test("a doubt about a file is said", () => {
  const files = {
    ...WORKER,
    "arrivals.csv": csv(4),
    "sent.csv": csv(5, "sent"),
    "data.csv": csv(4),
    "broken.json": "{",
  };
  expect(init(files, "arrivals.csv").stderr).toContain("counts or rates");
  expect(init(files, "data.csv").stderr).toContain("data.csv is not used");
  expect(init(files, "arrivals.csv", "sent.csv")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("each seem to hold"),
  });
  expect(init(files, "broken.json").status).toBe(2);
});

test("among several autoscalers, each gets only the files with its name", () => {
  const other = scaledObject({ triggers: [sqs({ queueURL: "https://sqs.eu-west-1.amazonaws.com/1/mail" })] }, "mailer");
  const cwd = folderWith({
    ...WORKER,
    "k8s/other.yaml": other,
    "k8s/mail.sent.json": cloudWatch({ NumberOfMessagesSent: 60 }),
  });
  const { scenarios } = JSON.parse(cli(["init", "k8s", "--json"], { cwd }).stdout);
  expect(scenarios.map(({ name, reads }) => [name, reads.length])).toEqual([
    ["mailer", 1],
    ["app", 0],
  ]);
});

test("the export commands are for the system that the manifests show", () => {
  const programs = (documents) => [
    ...new Set(drafts(documents)[0].exports.map(({ command }) => /aws|datadog|PROMETHEUS/.exec(command)[0])),
  ];
  const onCpu = hpa({ metrics: [utilization("cpu", 60)] });
  const traced = deployment();
  traced.spec.template = withMetadata(traced.spec.template, {
    labels: { app: "app", "tags.datadoghq.com/service": "app" },
  });
  expect([[scaledObject()], [onCpu, traced], [onCpu, deployment()]].map(programs)).toEqual([
    ["aws"],
    ["datadog"],
    ["PROMETHEUS"],
  ]);
});

test.each([
  ["another queue's", cloudWatch({ "mail NumberOfMessagesSent": 240 })],
  ["the mean of a count", cloudWatch({ "NumberOfMessagesSent Average": 1 })],
  [
    "one counter from two servers",
    prometheus(
      ["a", "b"].map((prometheus_replica) => ({ __name__: "http_requests_total", prometheus_replica })),
      (minute) => minute,
    ),
  ],
])("a file that holds %s is not made the load", (_, text) => {
  expect(init({ ...WORKER, "x.json": text }, "x.json").stderr).toContain("x.json is not used");
});
