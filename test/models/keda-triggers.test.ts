import { describe, expect, test } from "vitest";
import { deployment, folderWith, refusal } from "../support/index.js";
import { burst, observe, scaledObject } from "./support.js";

describe("a trigger on 60 messages, 4 of them in flight,", () => {
  const trigger = (type, metadata, rest = {}) =>
    observe({
      manifests: [scaledObject([{ type, metadata }], { minReplicaCount: 4, maxReplicaCount: 4 })],
      duration: "15m",
      load: burst(60),
      queue: { visibilityTimeout: "2h" },
      work: { time: "1h" },
      ...rest,
    });
  const cloudwatch = (metricName) => ({ metricName, targetMetricValue: "7", minMetricValue: "0" });

  test.each([
    ["aws-sqs-queue", {}, 60, 5],
    ["aws-sqs-queue", { scaleOnInFlight: "false", queueLength: "2" }, 56, 2],
    ["rabbitmq", { host: "amqp://broker" }, 56, 20],
    ["rabbitmq", { host: "https://broker", mode: "QueueLength", value: "3" }, 60, 3],
    ["rabbitmq", { protocol: "http", excludeUnacknowledged: "true", queueLength: "3" }, 56, 3],
    ["kafka", {}, 60, 10],
    ["azure-servicebus", {}, 60, 5],
    ["gcp-pubsub", {}, 60, 10],
    ["gcp-pubsub", { mode: "OldestUnackedMessageAge", value: "100" }, 600, 100],
    ["redis", {}, 56, 5],
    ["aws-cloudwatch", cloudwatch("ApproximateNumberOfMessagesVisible"), 56, 7],
    ["aws-cloudwatch", cloudwatch("ApproximateNumberOfMessagesNotVisible"), 4, 7],
  ])("of type %s with %j reads %d against %d", (type, metadata, value, target) => {
    const [proposal] = trigger(type, metadata).decisions[40].proposals;
    expect([proposal.value, proposal.metric.targetMilli / 1000]).toEqual([value, target]);
  });

  test.each([
    ["aws-sqs-queue", { scaleOnDelayed: "true" }, "not-modelled"],
    ["kafka", { excludePersistentLag: "true", allowIdleConsumers: "true" }, "not-modelled"],
    ["kafka", {}, "unknown-partitions"],
    ["rabbitmq", { protocol: "http", useRegex: "true", operation: "max" }, "not-modelled"],
    ["rabbitmq", { hostFromEnv: "BROKER" }, "assumed-setting"],
  ])("of type %s with %j says what it leaves out", (type, metadata, code) => {
    expect(trigger(type, metadata).codes).toContain(code);
  });

  test.each(["rabbitmq", "kafka"])("of type %s has no visibility timeout unless one is stated", (type) => {
    expect(trigger(type, {}, { queue: undefined }).at("inFlight", 600)).toEqual([4]);
  });

  test("of another type works once the scenario gives its target", () => {
    const metrics = { pulsar: { measure: "visible", target: 8 } };
    expect(trigger("pulsar", {}, { metrics }).decisions[1].proposals[0].replicas).toBe(7);
  });
});

describe("a scaler's quirks:", () => {
  const scaler = (type, metadata, replay, rest = {}) =>
    observe({
      manifests: [scaledObject([{ type, name: "a", metadata }], { minReplicaCount: 1 })],
      duration: "20m",
      metrics: { a: { replay } },
      ...rest,
    });

  test.each([
    [39, {}, 4],
    [40, {}, 3],
    [400, { allowIdleConsumers: "true" }, 40],
  ])("Kafka with 3 partitions and a lag of %d, %j, asks for %d", (lag, metadata, pods) => {
    expect(scaler("kafka", metadata, lag, { queue: { partitions: 3 } }).summary.replicas.final).toBe(pods);
  });

  test("CloudWatch moves every five minutes, and keeps decimals", () => {
    const result = scaler("aws-cloudwatch", { targetMetricValue: "1", metricStat: "Maximum" }, [
      { points: { 0: 0.5, 310: 2.5 } },
    ]);
    expect(result.steps("metric:a")).toEqual({ 0: 0.5, 720: 2.5 });
  });

  test.each([
    [{ metricCollectionTime: "180" }, 9],
    [{ metricCollectionTime: "120" }, 2],
    [{ metricCollectionTime: "60", metricEndTimeOffset: "120" }, 9],
    [{ metricCollectionTime: "120", ignoreNullValues: "false" }, Number.NaN],
  ])("CloudWatch, two minutes late, with %j reads %d", (metadata, value) => {
    const base = { targetMetricValue: "1", minMetricValue: "2", metricStatPeriod: "60" };
    expect(scaler("aws-cloudwatch", { ...base, ...metadata }, 9).steps("metric:a")).toEqual({ 0: value });
  });

  test.each([
    ["prometheus", { threshold: "1" }, 0],
    ["prometheus", { threshold: "1", ignoreNullValues: "false" }, Number.NaN],
    ["datadog", { queryValue: "1" }, Number.NaN],
    ["datadog", { queryValue: "1", metricUnavailableValue: "3" }, 3],
  ])("%s with %j reads no data as %d", (type, metadata, value) => {
    const file = `${folderWith({ "a.csv": "seconds,a\n0,7\n60,7\n" })}/a.csv`;
    expect(scaler(type, metadata, [{ file }]).at("metric:a", 60, 600)).toEqual([7, value]);
  });

  test.each([
    ["cpu", "Utilization", "50", { cpu: 1 }],
    ["memory", "AverageValue", "100Mi", { memory: "200Mi" }],
  ])("%s becomes a Resource metric", (type, metricType, value, use) => {
    const manifests = [scaledObject([{ type, metricType, metadata: { value } }], { minReplicaCount: 1 }), deployment()];
    const work = { time: "1h", ...use };
    const result = observe({ manifests, duration: "4m", load: burst(1), queue: { heartbeat: true }, work });
    expect(result.summary.replicas.final).toBe(2);
  });
});

describe("cron", () => {
  const scenario = (metadata, start, duration) => ({
    manifests: [
      scaledObject([
        {
          type: "cron",
          metadata: {
            start: "0 9 * * *",
            end: "0 17 * * *",
            timezone: "Europe/Berlin",
            desiredReplicas: "4",
            ...metadata,
          },
        },
      ]),
    ],
    start,
    duration,
  });
  const hours = (...given) =>
    Object.keys(observe(scenario(...given)).steps("metric:cron"))
      .slice(1)
      .map((seconds) => seconds / 3600);

  test("follows the zone into summer time, and out of it", () => {
    expect(hours({}, "2026-03-28T00:00:00Z", "2d")).toEqual([8, 16, 24 + 7, 24 + 15]);
    expect(hours({}, "2026-10-24T00:00:00Z", "2d")).toEqual([7, 15, 24 + 8, 24 + 16]);
  });

  test("spans midnight and skips the weekend", () => {
    const nights = { start: "0 22 * * MON-FRI", end: "0 6 * * TUE-SAT", timezone: "UTC" };
    expect(hours(nights, "2026-01-09T12:00:00Z", "84h")).toEqual([10, 18, 82]);
  });

  test("stays active through a weekend that has ends but no starts, as KEDA does", () => {
    const nights = { start: "0 22 * * MON-FRI", end: "0 6 * * *", timezone: "UTC" };
    expect(hours(nights, "2026-01-09T12:00:00Z", "84h")).toEqual([10, 66, 82]);
  });

  test("is active in a run that starts inside the window, and ends after the cooldown", () => {
    const steps = observe(scenario({}, "2026-01-05T15:00:00Z", "2h")).steps("desired");
    expect(steps).toEqual({ 0: 4, [3570 + 300]: 0 });
  });

  test("is not reached by an outage of the monitoring", () => {
    const events = [{ at: 0, metricOutage: { as: "zero" } }];
    expect(observe({ ...scenario({}, "2026-01-05T12:00:00Z", "1h"), events }).steps("desired")).toEqual({ 0: 4 });
  });

  test.each([
    { start: "H 9 * * *" },
    { start: "0 9 L * *" },
    { start: "0 0 9 * * *" },
    { end: "0 25 * * *" },
    { timezone: "Mars/Olympus" },
  ])("refuses %j", (metadata) => {
    expect(refusal(scenario(metadata, "2026-01-05T12:00:00Z", "1h"))[0].message).toMatch(/cannot be read/);
  });
});

test("a ScaledJob is refused by name", () => {
  expect(refusal({ manifests: [{ ...scaledObject([]), kind: "ScaledJob" }], duration: 60 })[0].message).toMatch(
    /ScaledJob/,
  );
});
