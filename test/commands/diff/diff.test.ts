import { expect, test } from "vitest";
import { stringify } from "yaml";
import { diffAutoscalers, readSide } from "../../../src/input/manifest/diff.js";
import { Problems } from "../../../src/messages/problems.js";
import { cron, objectsOf, scaledObject, sqs, withMetadata } from "../../lint/support.js";
import { averageValue, cli, deployment, external, folderWith, hpa, utilization } from "../../support/index.js";

function diff(a, b) {
  const problems = new Problems();
  const [first, second] = [a, b].map((side) =>
    readSide("side", objectsOf(...[side].flat()), { featureGates: {} }, problems),
  );
  problems.throwIfErrors();
  return diffAutoscalers(first, second);
}

const as = (apiVersion, spec) => ({ ...hpa({ metrics: undefined, ...spec }), apiVersion });
const flat = [{ type: "External", external: { metricName: "depth", targetAverageValue: "10" } }];
const selecting = (matchLabels, target = 10) => {
  const metric = averageValue(target);
  metric.external.metric.selector = { matchLabels };
  return metric;
};
const triggers = (...list) => scaledObject({ triggers: list });
const pods = { type: "Pods", value: 4, periodSeconds: 15 };
const percent = { type: "Percent", value: 100, periodSeconds: 15 };

test.each([
  ["3, 3000m", hpa({ metrics: [averageValue(3)] }), hpa({ metrics: [averageValue("3000m")] })],
  ["1.5Gi, 1536Mi", hpa({ metrics: [averageValue("1.5Gi")] }), hpa({ metrics: [averageValue("1536Mi")] })],
  ["v2beta1, v2", as("autoscaling/v2beta1", { metrics: flat }), hpa()],
  ["v1, v2", as("autoscaling/v1", { targetCPUUtilizationPercentage: 60 }), hpa({ metrics: [utilization("cpu", 60)] })],
  [
    "v1's annotation, v2",
    withMetadata(as("autoscaling/v1"), {
      annotations: { "autoscaling.alpha.kubernetes.io/metrics": JSON.stringify(flat) },
    }),
    hpa(),
  ],
  ["defaults", hpa({ minReplicas: undefined, metrics: undefined }), hpa({ metrics: [utilization("cpu", 80)] })],
  [
    "default behavior",
    hpa({ behavior: {} }),
    hpa({ behavior: { scaleUp: { policies: [percent, pods] }, scaleDown: { stabilizationWindowSeconds: 300 } } }),
  ],
  [
    "a dump",
    hpa(),
    { ...withMetadata(hpa(), { uid: "1", namespace: "shop", labels: { a: "b" } }), status: { currentReplicas: 3 } },
  ],
  [
    "order of metrics and labels",
    hpa({ metrics: [selecting({ a: "1", b: "2" }), selecting({ a: "2" }, 5), utilization("cpu", 50)] }),
    hpa({ metrics: [utilization("cpu", 50), selecting({ a: "2" }, 5), selecting({ b: "2", a: "1" })] }),
  ],
  [
    "KEDA's defaults",
    triggers(sqs(), cron()),
    scaledObject({
      minReplicaCount: 0,
      cooldownPeriod: 300,
      triggers: [cron(), sqs({ queueLength: "5.0", scaleOnInFlight: "true" })],
    }),
  ],
  ["KEDA's own HPA", scaledObject(), [scaledObject(), withMetadata(hpa(), { name: "keda-hpa-app" }), deployment()]],
])("the same: %s", (_, a, b) => {
  expect(diff(a, b)).toMatchObject({ same: true, autoscalers: [{ status: "same", differences: [] }] });
});

test.each([
  ["behavior", "none", "set", hpa(), hpa({ behavior: {} })],
  ["maxReplicas", "10", "9", hpa(), hpa({ maxReplicas: 9 })],
  ["metrics.depth.target", "AverageValue 10", "AverageValue 10.001", hpa(), hpa({ metrics: [averageValue("10001m")] })],
  [
    "metrics.depth.target",
    "AverageValue 10",
    "Value 10",
    hpa(),
    hpa({ metrics: [external("depth", { type: "Value", value: 10 })] }),
  ],
  ["metrics.depth.selector", null, "queue=a", hpa(), hpa({ metrics: [selecting({ queue: "a" })] })],
  ["metrics.cpu", null, "Utilization 50", hpa(), hpa({ metrics: [averageValue(10), utilization("cpu", 50)] })],
  [
    "metrics.cpu.target",
    "Utilization 50",
    "Utilization 80",
    as("autoscaling/v1", { targetCPUUtilizationPercentage: 50 }),
    as("autoscaling/v2", { targetCPUUtilizationPercentage: 50 }),
  ],
  [
    "behavior.scaleDown.stabilizationWindowSeconds",
    "300",
    "0",
    hpa({ behavior: {} }),
    hpa({ behavior: { scaleDown: { stabilizationWindowSeconds: 0 } } }),
  ],
  ["namespace", "a", "b", withMetadata(hpa(), { namespace: "a" }), withMetadata(hpa(), { namespace: "b" })],
  ["minReplicas", "0", "1", scaledObject(), scaledObject({ minReplicaCount: 1 })],
  [
    "paused",
    "false",
    "at 2",
    scaledObject(),
    withMetadata(scaledObject(), { annotations: { "autoscaling.keda.sh/paused-replicas": "2" } }),
  ],
  [
    "triggers.aws-sqs-queue.metadata.scaleOnInFlight",
    "true",
    "false",
    scaledObject(),
    triggers(sqs({ scaleOnInFlight: "false" })),
  ],
  ["triggers.aws-sqs-queue.activation", "0", "3", scaledObject(), triggers(sqs({ activationQueueLength: "3" }))],
  [
    "triggers.x.metadata.target",
    "REDACTED",
    "REDACTED",
    triggers({ type: "x", metadata: { target: "1" } }),
    triggers({ type: "x", metadata: { target: "2" } }),
  ],
])("differs in %s: %s, %s", (key, before, after, a, b) => {
  expect(diff(a, b)).toMatchObject({ same: false, autoscalers: [{ differences: [{ key, a: before, b: after }] }] });
});

test("several autoscalers are matched by name", () => {
  const { autoscalers } = diff(
    [hpa({}, "a"), hpa({}, "b"), hpa({}, "c")],
    [hpa({}, "d"), hpa({ maxReplicas: 5 }, "b"), hpa({}, "a")],
  );
  expect(autoscalers.map(({ name, status }) => `${name} ${status}`)).toEqual([
    "a same",
    "b changed",
    "c removed",
    "d added",
  ]);
});

test("a changed credential is a difference, and is not shown", () => {
  const rabbit = (password) => triggers({ type: "rabbitmq", metadata: { host: `amqp://me:${password}@mq`, password } });
  const result = diff(rabbit("hunter2"), rabbit("hunter3"));
  expect(result.autoscalers[0].differences).toHaveLength(2);
  expect(JSON.stringify(result)).not.toContain("hunter");
});

test("exit codes, standard input and JSON", () => {
  const cwd = folderWith({ "a.yaml": hpa() });
  const against = (object, ...flags) => cli(["diff", "a.yaml", "-", ...flags], { cwd, input: stringify(object) });
  expect(against(hpa()).status).toBe(0);
  const changed = against(hpa({ maxReplicas: 9 }), "--json");
  expect([changed.status, JSON.parse(changed.stdout).same]).toEqual([1, false]);
  expect(against(deployment()).status).toBe(2);
  expect(against(hpa({ maxReplicas: 0 })).status).toBe(2);
});
