import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { judge } from "../../../src/checks/judge.js";
import { loadScenario, simulate } from "../../../src/index.js";
import { cron, externalMetric, scaledObject, sqs, withMetadata } from "../../lint/support.js";
import { scaledJob } from "../../models/support.js";
import { averageValue, cli, deployment, external, folderWith, hpa, utilization } from "../../support/index.js";
import { drafts } from "./support.js";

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
  ["a ScaledJob", "closed-loop", [scaledJob([sqs({ queueLength: "2" })])]],
  ["a ScaledJob on a query", "closed-loop", [scaledJob([{ type: "postgresql", metadata: { targetQueryValue: "1" } }])]],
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
          { type: "external", name: "b", metadata: { scalerAddress: "scaler:9090" } },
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
  expect(firstLine("/elsewhere/a.yaml")).not.toContain("schema");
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

const cloudWatch = (metadata) => ({
  type: "aws-cloudwatch",
  metadata: {
    namespace: "AWS/ApplicationELB",
    metricName: "RequestCount",
    dimensionName: "LoadBalancer",
    dimensionValue: "app/shop/1",
    metricStat: "Sum",
    targetMetricValue: "30",
    minMetricValue: "0",
    awsRegion: "eu-west-1",
    ...metadata,
  },
});
const summaryOf = ({ text }) => simulate(loadScenario(parse(text))).summary;

test.each([
  [60, "0.5/s"],
  [300, "0.1/s"],
])("a CloudWatch Sum of 30 over %i s is a load of %s for each pod", (period, rate) => {
  const trigger = cloudWatch({ metricStatPeriod: String(period) });
  const [draft] = drafts([scaledObject({ minReplicaCount: 1, maxReplicaCount: 10, triggers: [trigger] })]);
  expect(parse(draft.text).load[0]).toEqual({ constant: rate });
  const { replicas } = summaryOf(draft);
  expect(replicas.max).toBeGreaterThanOrEqual(6);
  expect(replicas.secondsAtMax).toBeLessThan(900);
});

test("a CloudWatch metric is exported with the manifest's period, and its arrivals by the minute", () => {
  const periods = (documents) =>
    drafts(documents)[0]
      .exports.filter(({ file }) => file !== "app.replicas.json")
      .flatMap(({ command }) => /"Period":(\d+)/.exec(command)?.[1] ?? []);
  expect(periods([triggers(cloudWatch({}))])).toEqual(["60", "300"]);
  const adapter = externalMetric("ApproximateNumberOfMessagesVisible", "Maximum", 120);
  expect(periods([withMetrics(averageValue(30)), adapter])).toEqual(["60", "120"]);
});

const sidecars = [{ name: "app", resources: { requests: { cpu: "1" } } }, { name: "logs" }];
test.each([
  ["a cron window at the maximum", [triggers(cron({ desiredReplicas: "5" }))]],
  ["a backlog target far below one message", [withMetrics(averageValue("10m", "sqs-orders"))]],
  ["a Value target on a backlog", [withMetrics(external("queue_depth", { type: "Value", value: 1 }))]],
  ["a narrow range", [hpa({ minReplicas: 9, maxReplicas: 10 })]],
  ["no CPU request", [withMetrics(utilization("cpu", 60)), deployment({ containers: [{ name: "app" }] })]],
  ["a sidecar with no request", [withMetrics(utilization("cpu", 60)), deployment({ containers: sidecars })]],
])("with %s, the metric is read and the fleet does not sit at its maximum", (_, documents) => {
  const { replicas, syncs } = summaryOf(drafts(documents)[0]);
  expect(replicas.secondsAtMax).toBeLessThanOrEqual(1800);
  expect(syncs.metricFailed).toBeLessThan(syncs.total / 10);
});

test("an autoscaler whose metric can never be read gets no scenario, and stops no other", () => {
  const containerResource = { name: "cpu", container: "gone", target: { type: "Utilization", averageUtilization: 60 } };
  const broken = withMetrics({ type: "ContainerResource", containerResource });
  const cwd = folderWith({ "all.yaml": yamlOf(broken, deployment(), hpa({}, "a"), hpa({}, "b")) });
  const { status, stdout, stderr } = cli(["init", "all.yaml", "--out", "tests/"], { cwd });
  expect(status).toBe(2);
  expect(stderr).toMatch(/app gets no scenario.*no container named gone/);
  expect(readdirSync(join(cwd, "tests"))).toEqual(["a.scenario.yaml", "b.scenario.yaml"]);
  expect(stdout.split("\n").length).toBeLessThan(12);
});

const service = (port) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "app" },
  spec: { selector: { app: "app" }, ports: [port] },
});
const metricsPort = { name: "metrics", containerPort: 9090 };
test.each([
  ["nothing that takes requests", "queue", {}],
  ["a port", "service", { ports: [{ containerPort: 8080 }] }],
  ["only a port for metrics", "queue", { ports: [metricsPort], readinessProbe: { httpGet: { port: 9090 } } }],
  ["a readiness probe", "service", { readinessProbe: { httpGet: { port: 8080 } } }],
  ["a Service", "service", {}, service({ port: 80 })],
  ["a Service for metrics", "queue", {}, service({ name: "http-metrics", port: 9090 })],
  [
    "a worker's command and a port",
    "queue",
    { command: ["celery", "-A", "shop", "worker"], ports: [{ containerPort: 80 }] },
  ],
  ["a server with workers", "service", { args: ["gunicorn", "--worker-class", "gevent", "shop:app"] }],
])("a workload on CPU with %s is a %s", (_, kind, container, ...more) => {
  const containers = [{ name: "app", resources: { requests: { cpu: "1" } }, ...container }];
  const [{ text }] = drafts([
    hpa({ maxReplicas: 3, metrics: [utilization("cpu", 60)] }),
    deployment({ containers }),
    ...more,
  ]);
  expect(Object.keys(parse(text)).filter((key) => ["queue", "service"].includes(key))).toEqual([kind]);
});

test("a ScaledJob that came through a pipe is copied with its triggers, and without its environment", () => {
  const containers = [{ name: "job", image: "job", env: [{ name: "PASSWORD", value: "hunter2" }] }];
  const spec = { maxReplicaCount: 5, jobTargetRef: { template: { spec: { containers } } }, triggers: [sqs()] };
  const [draft] = drafts([{ apiVersion: "keda.sh/v1alpha1", kind: "ScaledJob", metadata: { name: "app" }, spec }]);
  expect(draft.text).not.toContain("hunter2");
  expect(summaryOf(draft).pods.started).toBeGreaterThan(0);
});

test("a request that the scenario has to guess gets a warning, because the real HPA fails without it", () => {
  const [{ diagnostics }] = drafts([
    withMetrics(utilization("cpu", 60)),
    deployment({ containers: [{ name: "app" }] }),
  ]);
  expect(diagnostics).toMatchObject([{ severity: "warning", code: "missing-request" }]);
});
