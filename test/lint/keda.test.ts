import { describe, expect, test } from "vitest";
import { loadScenario } from "../../src/index.js";
import { refusal } from "../support/index.js";
import { cron, lint, scaledObject, sqs } from "./support.js";

const trigger =
  (type, base) =>
  (metadata = {}, rest = {}) => ({ type, metadata: { ...base, ...metadata }, ...rest });
const kafka = trigger("kafka", { bootstrapServers: "k:9092", consumerGroup: "g", topic: "t" });
const rabbit = trigger("rabbitmq", { host: "http://mq", queueName: "q" });
const prometheus = trigger("prometheus", { serverAddress: "http://p", query: "x", threshold: "10" });
const cloudwatch = trigger("aws-cloudwatch", {
  awsRegion: "eu-west-1",
  expression: "SELECT 1",
  targetMetricValue: "2.5",
  minMetricValue: "0",
});
const cpu = { type: "cpu", metricType: "Utilization", metadata: { value: "60" } };
const one = (only, spec = {}) => scaledObject({ triggers: [only], ...spec });
const formula = (text, triggers = [prometheus({}, { name: "a" }), prometheus({}, { name: "b" })]) =>
  scaledObject({ triggers, advanced: { scalingModifiers: { formula: text, target: "10" } } });
const errors = (object) => lint([object]).findings.filter(({ severity }) => severity === "error");
const codes = (object) => lint([object]).findings.map(({ code }) => code);

test.each([
  [/queueLength is "0.7" and must be a whole/, one(sqs({ queueLength: "0.7" }))],
  [/whole number/, one(sqs({ queueLength: "5.0" }))],
  [/whole number/, one(sqs({ activationQueueLength: "0.5" }))],
  [/whole number/, one(kafka({ lagThreshold: "2.5" }))],
  [/whole number/, one(cron({ desiredReplicas: "2.5" }))],
  [/whole number/, one(trigger("azure-servicebus", { queueName: "q" })({ messageCount: "2.5" }))],
  [/whole number/, one(trigger("redis", { address: "r", listName: "q" })({ listLength: "2.5" }))],
  [/has no queueURL/, one(sqs({ queueURL: undefined }))],
  [/has no serverAddress/, one(prometheus({ serverAddress: undefined }))],
  [/has no minMetricValue/, one(cloudwatch({ minMetricValue: undefined }))],
  [/\(120\) is not a multiple/, one(cloudwatch({ metricCollectionTime: "120" }))],
  [/cannot be 15/, one(cloudwatch({ metricStatPeriod: "15" }))],
  [/no mode/, one(rabbit({ value: "5" }))],
  [/no value/, one(rabbit({ mode: "QueueLength" }))],
  [/together with mode/, one(rabbit({ queueLength: "5", mode: "QueueLength", value: "5" }))],
  [/cannot be "Rate"/, one(rabbit({ mode: "Rate", value: "5" }))],
  [/over AMQP/, one(rabbit({ host: "amqp://mq", mode: "MessageRate", value: "5" }))],
  [/over AMQP/, one(rabbit({ protocol: "amqp", excludeUnacknowledged: "true" }))],
  [/together with allowIdle/, one(kafka({ limitToPartitionsWithLag: "true", allowIdleConsumers: "true" }))],
  [
    /together with ensure/,
    one(kafka({ limitToPartitionsWithLag: "true", ensureEvenDistributionOfPartitions: "true" })),
  ],
  [/no topic/, one(kafka({ topic: undefined, limitToPartitionsWithLag: "true" }))],
  [/list of partitions/, one(kafka({ partitionLimitation: "1;2" }))],
  [/cannot be "oldest"/, one(kafka({ offsetResetPolicy: "oldest" }))],
  [/shorthand @daily/, one(cron({ start: "@daily" }))],
  [/weekday 7/, one(cron({ start: "0 9 * * 1-7" }))],
  [/desiredReplicas is 0/, one(cron({ desiredReplicas: "0" }))],
  [/repeats the name a/, scaledObject({ triggers: [prometheus({}, { name: "a" }), kafka({}, { name: "a" })] })],
  [/Did you mean "aws-sqs-queue"/, one({ ...sqs(), type: "aws-sqs" })],
  [/only cpu or memory/, one(cpu, { minReplicaCount: 1, fallback: { failureThreshold: 1, replicas: 2 } })],
  [/has no formula/, scaledObject({ advanced: { scalingModifiers: { target: "2" } } })],
  [/longer than 54/, scaledObject({}, "a".repeat(55))],
  [/has no name/, formula("prometheus * 2", [prometheus()])],
  [/uses %/, formula("a % 2")],
  [/number as its result/, formula("a > 5")],
  [/true or false as the condition/, formula("a ? 1 : 2")],
  [/true or false as a value for &&/, formula("a && b ? 1 : 0")],
  [/number as a value for \*/, formula("(a > 5) * b")],
  [/true or false as a value for !/, formula("not a > 5 ? 1 : 0")],
  [/straight after a \?\?/, formula("a ?? 0 + b")],
  [/no function named sqrt/, formula("sqrt(a)")],
  [/ends too soon/, formula("a +")],
])("KEDA refuses it: %s", (says, object) => {
  expect(errors(object).map(({ message, hint }) => `${message} ${hint}`)).toContainEqual(expect.stringMatching(says));
});

test.each([
  one(sqs({ queueURL: undefined, queueURLFromEnv: "URL", identityOwner: "operator" })),
  one({ ...sqs({ awsRegion: undefined }), authenticationRef: { name: "aws" } }),
  one(cloudwatch({ metricStatPeriod: "60", metricCollectionTime: "120", ignoreNullValues: "false" })),
  one(rabbit({ host: undefined, hostFromEnv: "HOST", mode: "MessageRate", value: "0.5" })),
  one(kafka({ partitionLimitation: "1,2,10-20", sasl: "plaintext", tls: "enable" })),
  one(cron({ start: "7 9 7 7 */7", end: "0 17 7 7 */7" }), { maxReplicaCount: undefined }),
  one(sqs(), { idleReplicaCount: 0, minReplicaCount: 0 }),
  one({ type: "external", metadata: { scalerAddress: "s:1", anything: "else" } }),
  scaledObject({}, "a".repeat(54)),
  scaledObject({ advanced: { horizontalPodAutoscalerConfig: { name: "short" } } }, "a".repeat(60)),
])("KEDA accepts $spec.triggers, and lint finds nothing", (object) => {
  expect(codes(object)).toEqual([]);
});

test.each(["count([a,b],{#>1}) > 1 ? 5 : 0", "if a > 1 { a } else { b }", "1_000 * a", "(a ?? 0) + b", "a + b ?? 0"])(
  "the formula %s is valid",
  (text) => expect([errors(formula(text)), lint([formula(text)]).skipped]).toEqual([[], []]),
);

test("RabbitMQ over AMQP leaves out the messages in flight", () => {
  const [finding] = lint([one(rabbit({ host: "amqp://mq" }))]).findings;
  expect(finding).toMatchObject({ code: "visible-only-backlog", hint: expect.stringContaining("protocol: http") });
});

describe("an edit of the target", () => {
  const scenario = (only) => ({ manifests: [one(only)], duration: 60, metrics: { [only.type]: { replay: 1 } } });

  test("may not give a fraction to a scaler that takes whole numbers", () => {
    expect(refusal(scenario(sqs()), { "hpa.target": 0.7 })).toMatchObject([{ code: "invalid-manifest" }]);
  });

  test("adds the mode without which RabbitMQ's scaler takes no value", () => {
    const { targets, warnings } = loadScenario(scenario(rabbit()), { set: { "hpa.target": 5 } });
    expect(targets[0].policy.keda.triggers[0].threshold).toBe(5);
    expect(warnings.filter(({ severity }) => severity !== "note")).toEqual([]);
  });

  test("writes a quantity as the plain number that KEDA reads", () => {
    const [{ policy }] = loadScenario(scenario(prometheus()), { set: { "hpa.target": "2500m" } }).targets;
    expect(policy.keda.triggers[0].threshold).toBe(2.5);
  });
});

test("Kafka's lag options are read", () => {
  const only = kafka({ partitionLimitation: "5,1-3,2", offsetResetPolicy: "earliest", excludePersistentLag: "true" });
  const [{ policy }] = loadScenario({
    manifests: [one(only)],
    duration: 60,
    metrics: { kafka: { replay: 1 } },
  }).targets;
  expect(policy.keda.triggers[0].lag).toMatchObject({
    partitionLimitation: [1, 2, 3, 5],
    offsetResetPolicy: "earliest",
    excludePersistentLag: true,
    allowIdleConsumers: false,
  });
});
