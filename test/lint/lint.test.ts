import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { ScenarioSource } from "../../src/input/scenario/source.js";
import { lintScenario } from "../../src/lint/lint.js";
import { averageValue, cli, deployment, folderWith, hpa, ROOT, utilization } from "../support/index.js";
import { cron, externalMetric, lint, scaledObject, sqs, withMetadata } from "./support.js";

const codes = ({ findings }) => findings.map(({ code }) => code);
const cpu = hpa({ metrics: [utilization("cpu", 60)] });
const live = (object) => withMetadata(object, { uid: "1", resourceVersion: "2", namespace: "shop" });
const ignoring = (object, rules) => withMetadata(object, { annotations: { "hpa-sim/ignore": rules } });
const noRequests = deployment({ containers: [{ name: "app" }] });

test.each([
  ["a CPU HPA", [cpu, deployment()]],
  ["an SQS HPA", [hpa({ metrics: [averageValue(30, "sqs-orders-length")] }), noRequests]],
  [
    "an HPA on visible messages, with time to drain",
    [hpa(), deployment({ terminationGracePeriodSeconds: 300 }), externalMetric("ApproximateNumberOfMessagesVisible")],
  ],
  ["a ScaledObject", [scaledObject({ cooldownPeriod: 300, triggers: [sqs(), cron()] }), deployment()]],
  [
    "a RabbitMQ ScaledObject",
    [scaledObject({ triggers: [{ type: "rabbitmq", metadata: { host: "http://mq", queueName: "a" } }] })],
  ],
  [
    "a trigger that is not modelled",
    [scaledObject({ triggers: [{ type: "external", metadata: { scalerAddress: "x:1" } }] })],
  ],
  ["a base and its overlay", [cpu, cpu, deployment(), deployment()]],
  ["one chart in two namespaces", ["a", "b"].map((namespace) => withMetadata(hpa(), { namespace }))],
  [
    "requests from a LimitRange",
    [cpu, noRequests, { kind: "LimitRange", spec: { limits: [{ type: "Container", defaultRequest: { cpu: 1 } }] } }],
  ],
  [
    "a live dump",
    [
      {
        kind: "List",
        items: [
          { ...live(cpu), apiVersion: "autoscaling/v2beta2", status: { currentReplicas: 4 } },
          live(deployment({}, { replicas: 4 })),
          withMetadata({ ...deployment(), kind: "ReplicaSet" }, { ownerReferences: [{ kind: "Deployment" }] }),
        ],
      },
    ],
  ],
])("%s gets no finding", (_, documents) => {
  expect(lint(documents).findings).toEqual([]);
});

test("what a real API server refused is an error, and what it stored is no refusal", () => {
  const cases = readFileSync(join(ROOT, "conformance/admission.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  for (const { name, manifest, verdicts } of cases)
    for (const [version, { refused }] of Object.entries(verdicts)) {
      const found = codes(lint([manifest], Number(version.split(".")[1])));
      const refuses = found.includes("invalid-manifest") || found.includes("api-version-not-served");
      expect(refuses, `${name} on ${version}`).toBe(refused !== undefined);
    }
});

test("KEDA metadata must be text, and a cron schedule must parse", () => {
  expect(lint([scaledObject({ triggers: [sqs({ queueLength: 5 })] })]).findings[0].hint).toContain("in quotes");
  expect(codes(lint([scaledObject({ triggers: [cron({ timezone: "Mars/Olympus" })] })]))).toEqual(["invalid-manifest"]);
});

test("a formula beyond the reader is skipped, not called invalid", () => {
  const advanced = { scalingModifiers: { formula: "reduce([a], #acc + #)", target: "1" } };
  const report = lint([scaledObject({ advanced, triggers: [{ ...sqs(), name: "a" }] }, "other"), cpu]);
  expect(report).toMatchObject({
    findings: [],
    skipped: [{ code: "formula-not-modelled" }],
    checked: [{ name: "app" }],
  });
});

test("the annotation works on the autoscaler or the workload, and for that one alone", () => {
  const fixed = deployment({}, { replicas: 2 });
  expect(lint([ignoring(hpa(), "memory-target, replicas-set"), fixed])).toMatchObject({ findings: [], ignored: [{}] });
  expect(codes(lint([hpa(), ignoring(fixed, "replicas-set")]))).toEqual([]);
  expect(codes(lint([hpa(), fixed, ignoring(scaledObject({}, "other"), "replicas-set")]))).toEqual(["replicas-set"]);
});

test("an unknown rule is an error wherever it is named", () => {
  expect(() => lint([hpa()], undefined, ["replica-set"])).toThrow('Did you mean "replicas-set"?');
  expect(() => lint([ignoring(hpa(), "nope")])).toThrow(/app\.yaml:\d+.*no lint rule named nope/);
  const scenario = {
    manifests: [hpa()],
    duration: "1m",
    metrics: { depth: { replay: 1 } },
    lint: { ignore: ["nope"] },
  };
  expect(() => lintScenario(ScenarioSource.fromData(scenario, "s").load())).toThrow("no lint rule named nope");
});

test("a scenario's findings concern its targets, as edited", () => {
  const memory = hpa({ metrics: [utilization("memory", 80)] }, "other");
  const manifests = [hpa(), deployment({}, { replicas: 2 }), memory];
  const source = ScenarioSource.fromData(
    { manifests, targets: ["app"], duration: "1m", metrics: { depth: { replay: 1 } } },
    "s",
  );
  const found = lintScenario(source.load({ set: { "hpa.maxReplicas": 50 } }));
  expect(found).toMatchObject([{ code: "replicas-set", message: expect.stringContaining("stops 48 pods") }]);
});

test("exit codes, standard input and JSON", () => {
  const input = [cpu, noRequests].map((object) => stringify(object)).join("---\n");
  const failed = cli(["lint", "-", "--json"], { input });
  expect(failed.status).toBe(1);
  expect(JSON.parse(failed.stdout)).toMatchObject({
    errors: 1,
    findings: [{ rule: "missing-request", severity: "error", file: "<stdin>", line: expect.any(Number) }],
  });
  expect(cli(["lint", "-", "--ignore", "missing-request"], { input })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("1 ignored"),
  });
  const cwd = folderWith({
    "chart.yaml": "{{- if .Values.hpa }}\nkind: HorizontalPodAutoscaler\n{{- end }}\n",
    "deployment.yaml": deployment(),
    "unset.yaml": hpa({ maxReplicas: "$MAX" }),
    "scenario.yaml": { manifests: [hpa({ minReplicas: 11 })], duration: "1m" },
  });
  for (const file of ["chart.yaml", "deployment.yaml", "unset.yaml"])
    expect(cli(["lint", file], { cwd }).status, file).toBe(2);
  expect(cli(["lint", "scenario.yaml"], { cwd }).status).toBe(1);
});
