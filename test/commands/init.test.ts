import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { judge } from "../../src/analysis/expectations.js";
import { loadScenario, simulate } from "../../src/index.js";
import { Problems } from "../../src/input/diagnostics.js";
import { draftScenarios } from "../../src/output/init/index.js";
import { cron, externalMetric, objectsOf, scaledObject, sqs, withMetadata } from "../lint/support.js";
import { averageValue, cli, deployment, external, folderWith, hpa, utilization } from "../support/index.js";

const OPTIONS = {
  schemaPath: "/opt/hpa-sim/dist/scenario.schema.json",
  nowSeconds: Date.parse("2026-03-03T10:00:00Z") / 1000,
};
const drafts = (documents, options = {}) =>
  draftScenarios(objectsOf(...documents), { ...OPTIONS, ...options }, new Problems());
const yamlOf = (...objects) => objects.map((object) => stringify(object)).join("---\n");
const withMetrics = (...metrics) => hpa({ maxReplicas: 5, metrics });
const triggers = (...list) => scaledObject({ maxReplicaCount: 5, triggers: list });
const perPod = (name, value) => ({
  type: "Pods",
  pods: { metric: { name }, target: { type: "AverageValue", averageValue: value } },
});
const describedObject = { apiVersion: "networking.k8s.io/v1", kind: "Ingress", name: "main" };

test.each([
  ["a backlog", "closed-loop", [withMetrics(averageValue(30, "sqs-orders"))]],
  [
    "the CloudWatch adapter",
    "closed-loop",
    [withMetrics(averageValue(30)), externalMetric("ApproximateNumberOfMessagesVisible")],
  ],
  ["CPU with its workload", "closed-loop", [withMetrics(utilization("cpu", 60)), deployment()]],
  ["CPU and memory with none", "closed-loop", [withMetrics(utilization("cpu", 60), utilization("memory", 80))]],
  ["a rate for each pod", "closed-loop", [withMetrics(perPod("http_requests_per_second", "500m"))]],
  ["a rate too high to simulate quickly", "replay", [withMetrics(perPod("packets-per-second", "10k"))]],
  ["memory alone", "replay", [withMetrics(utilization("memory", 80))]],
  ["an unknown Value", "replay", [withMetrics(external("latency|p99.max: #1", { type: "Value", value: "100m" }))]],
  [
    "an Object",
    "replay",
    [
      withMetrics({
        type: "Object",
        object: { describedObject, metric: { name: "hits" }, target: { type: "AverageValue", averageValue: 5 } },
      }),
    ],
  ],
  ["SQS and cron", "closed-loop", [triggers(sqs(), cron({ desiredReplicas: "2" }))]],
  ["cron alone", "replay", [triggers(cron())]],
  ["Kafka", "closed-loop", [triggers({ type: "kafka", metadata: { topic: "orders" } })]],
  ["an unknown trigger", "replay", [triggers({ type: "postgresql", metadata: { targetQueryValue: "2.5" } })]],
  [
    "a formula",
    "closed-loop",
    [
      scaledObject({
        maxReplicaCount: 5,
        advanced: { scalingModifiers: { formula: "a + b", target: "10" } },
        triggers: [
          { ...sqs(), name: "a" },
          { type: "x", name: "b" },
        ],
      }),
    ],
  ],
])("%s gives a %s that scales, passes, and has no warning", (_, mode, documents) => {
  const [{ text }] = drafts(documents);
  const scenario = loadScenario(join(folderWith({ "s.yaml": text }), "s.yaml"));
  const result = simulate(scenario, { seed: 7 });
  const { summary } = result;
  expect(summary.mode).toBe(mode);
  expect(summary.replicas.max).toBeGreaterThan(1);
  expect(summary.warnings.filter(({ severity }) => severity !== "note")).toEqual([]);
  expect(scenario.expect.length).toBeGreaterThan(0);
  expect(scenario.expect.filter((expectation) => !judge(expectation, result).passed)).toEqual([]);
  expect(summary.inputs).toContainEqual(expect.objectContaining({ key: "pods.startup", guess: true }));
});

test("the export commands name this manifest's queue, region and query", () => {
  const [{ exports }] = drafts([
    triggers(sqs(), { type: "prometheus", metadata: { query: "# why\nsum(\n  up{a='#'}\n)", threshold: "5" } }),
  ]);
  expect(exports[0].command).toMatch(
    /^aws cloudwatch get-metric-data .*--region eu-west-1.*2026-03-02T00:00:00Z.*"Sum".*NumberOfMessagesSent.*"orders".*> app\.arrivals\.json$/s,
  );
  const { command } = exports.find(({ file }) => file === "app.prometheus.json");
  const { stdout } = spawnSync("sh", ["-c", `curl() { printf '%s\\n' "$@"; }; ${command.replace(/ > \S+$/, "")}`], {
    encoding: "utf8",
  });
  expect(stdout.split("\n")).toContain("query=sum( up{a='#'} )");
});

test("no credential is copied or printed", () => {
  const container = {
    name: "app",
    env: [{ name: "PASSWORD", value: "hunter2" }],
    args: ["--token=hunter2"],
    lifecycle: { preStop: { exec: { command: ["sh", "-c", "logout hunter2; sleep 5"] } } },
  };
  const trigger = { type: "rabbitmq", metadata: { host: "https://me:hunter2@mq", password: "hunter2" } };
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": "hunter2" };
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "app" }, stringData: { a: "hunter2" } };
  const [draft] = drafts([
    secret,
    withMetadata(triggers(trigger), { annotations }),
    deployment({ containers: [container] }),
  ]);
  expect(JSON.stringify(draft)).not.toContain("hunter2");
  expect(loadScenario(parse(draft.text)).targets[0]).toMatchObject({
    pods: { preStopSeconds: 5 },
    sources: [{ measure: "backlog" }],
  });
});

test("a name stays text, and its file stays in the working directory", () => {
  const [{ file, text }] = drafts([withMetadata(withMetrics(averageValue(1, "true")), { name: "..\\x\nseed: 9" })]);
  expect(file).toBe("x-seed-9.scenario.yaml");
  expect(parse(text)).toMatchObject({ metrics: { true: {} } });
  expect(parse(text).seed).toBeUndefined();
});

test("the schema's path is relative inside the project that installed the package", () => {
  const schemaPath = "/shop/node_modules/hpa-sim/dist/scenario.schema.json";
  const firstLine = (out) => drafts([triggers(cron())], { schemaPath, out })[0].text.split("\n")[0];
  expect(firstLine("/shop/tests/a.yaml")).toBe(
    "# yaml-language-server: $schema=../node_modules/hpa-sim/dist/scenario.schema.json",
  );
  expect(firstLine("/elsewhere/a.yaml")).toBe(`# yaml-language-server: $schema=file://${schemaPath}`);
});

test("each autoscaler gets a file that `test` passes, and nothing is overwritten", () => {
  const cwd = folderWith({ "k8s/all.yaml": yamlOf(hpa({}, "a"), scaledObject({ triggers: [cron()] }, "b")) });
  expect(cli(["init", "k8s"], { cwd }).status).toBe(0);
  expect(readdirSync(cwd).sort()).toEqual(["a.scenario.yaml", "b.scenario.yaml", "k8s"]);
  expect(cli(["init", "k8s/all.yaml"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("never overwrites"),
  });
  expect(cli(["init", "k8s", "--target", "a", "--out", "tests/a.yaml"], { cwd }).status).toBe(0);
  expect(parse(readFileSync(join(cwd, "tests/a.yaml"), "utf8"))).toMatchObject({
    manifests: ["../k8s/all.yaml"],
    targets: ["a"],
  });
  expect(cli(["test", "tests", "b.scenario.yaml", "--outputs", "summary"], { cwd }).status).toBe(0);
});

test("from standard input to standard output, only the scenario is printed", () => {
  const cwd = folderWith();
  const { stdout, stderr } = cli(["init", "-", "--out", "-"], { cwd, input: yamlOf(hpa()) });
  expect(loadScenario(parse(stdout)).name).toBe("app");
  expect(stderr).toContain("query_range");
  expect(readdirSync(cwd)).toEqual([]);
});
