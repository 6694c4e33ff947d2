import { describe, expect, test } from "vitest";
import { deployment, folderWith, refusal } from "../support/index.js";
import { burst, observeAligned, scaledObject } from "./support.js";

describe("a trigger on 60 messages, 4 of them in flight,", () => {
  const trigger = (type, metadata, rest = {}) =>
    observeAligned({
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
    // Cloud Monitoring shows it a minute late.
    ["gcp-pubsub", { mode: "OldestUnackedMessageAge", value: "100" }, 540, 100],
    ["redis", {}, 56, 5],
    ["redis-cluster", { listLength: "3" }, 56, 3],
    ["redis-streams", { consumerGroup: "g" }, 4, 5],
    ["redis-sentinel-streams", { consumerGroup: "g", lagCount: "9" }, 56, 9],
    ["azure-queue", { queueLength: "4" }, 60, 4],
    // A peek that comes back with 32 messages makes the scaler ask for the whole count.
    ["azure-queue", { queueLengthStrategy: "visibleonly" }, 60, 5],
    ["azure-eventhub", {}, 60, 64],
    ["apache-kafka", {}, 60, 10],
    ["nats-jetstream", {}, 60, 10],
    ["pulsar", {}, 60, 10],
    ["activemq", {}, 60, 10],
    ["artemis-queue", {}, 60, 10],
    ["ibmmq", {}, 56, 20],
    ["gcp-cloudtasks", {}, 60, 100],
    ["temporal", {}, 56, 5],
    ["azure-pipelines", {}, 56, 1],
    ["github-runner", {}, 60, 1],
    ["beanstalkd", { value: "2.5" }, 60, 2.5],
    ["nsq", {}, 56, 10],
    ["solace-event-queue", { messageCountTarget: "6" }, 60, 6],
    ["aws-cloudwatch", cloudwatch("ApproximateNumberOfMessagesVisible"), 56, 7],
    ["aws-cloudwatch", cloudwatch("ApproximateNumberOfMessagesNotVisible"), 4, 7],
  ])("of type %s with %j reads %d against %d", (type, metadata, value, target) => {
    const [proposal] = trigger(type, metadata).decisions[40].proposals;
    expect([proposal.value, proposal.metric.targetMilli / 1000]).toEqual([value, target]);
  });

  test.each([
    ["aws-sqs-queue", { scaleOnDelayed: "true" }, "not-modelled"],
    ["kafka", {}, "unknown-partitions"],
    ["azure-eventhub", {}, "unknown-partitions"],
    ["gcp-pubsub", { timeHorizon: "5m" }, "not-modelled"],
    ["solace-event-queue", { messageCountTarget: "6", messageSpoolUsageTarget: "9" }, "not-modelled"],
    ["aws-sqs-queue", { queuelength: "2" }, "keda-ignored-key"],
    ["aws-sqs-queue", { queueLength: "0.5" }, "invalid-manifest"],
    ["rabbitmq", { protocol: "http", useRegex: "true", operation: "max" }, "not-modelled"],
    ["rabbitmq", { hostFromEnv: "BROKER" }, "assumed-setting"],
  ])("of type %s with %j says what it leaves out", (type, metadata, code) => {
    expect(trigger(type, metadata).codes).toContain(code);
  });

  test.each(["rabbitmq", "kafka"])("of type %s has no visibility timeout unless one is stated", (type) => {
    expect(trigger(type, {}, { queue: undefined }).at("inFlight", 600)).toEqual([4]);
  });

  test.each(["external", "pulsar"])("of type %s takes a target from the scenario", (type) => {
    const metrics = { [type]: { measure: "visible", target: 8 } };
    expect(trigger(type, {}, { metrics }).decisions[1].proposals[0].replicas).toBe(7);
  });

  test("warns if the scenario's target hides the manifest's", () => {
    const codes = (target) =>
      trigger("pulsar", { msgBacklogThreshold: "8" }, { metrics: { pulsar: { target } } }).codes;
    expect([8, 9].map((target) => codes(target).includes("overridden-target"))).toEqual([false, true]);
  });

  test("of an Azure queue counts only waiting messages while a peek finds fewer than 32", () => {
    const result = trigger("azure-queue", { queueLengthStrategy: "visibleonly" }, { load: burst(35) });
    expect(result.at("metric:azure-queue", 600)).toEqual([31]);
  });
});

describe("a scaler's quirks:", () => {
  const scaler = (type, metadata, replay, rest = {}) =>
    observeAligned({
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

  test.each([
    ["azure-queue", { queueLength: "4" }],
    ["apache-kafka", { lagThreshold: "4" }],
    ["metrics-api", { targetValue: "4" }],
    ["postgresql", { targetQueryValue: "4" }],
    ["influxdb", { thresholdValue: "4" }],
    ["redis-streams", { streamLength: "4" }],
  ])("%s takes its target from %j", (type, metadata) => {
    expect(scaler(type, metadata, 60).summary.replicas.final).toBe(15);
  });

  test.each([
    ["artemis-queue", {}, 10, 11],
    ["github-runner", { targetWorkflowQueueLength: "3" }, 2, 3],
    ["datadog", { queryValue: "9", activationTargetValue: "5" }, 0, 1],
    ["datadog", { queryValue: "9", activationTargetValue: "5", useClusterAgentProxy: "true" }, 5, 6],
  ])("%s with %j sleeps at %d and wakes at %d", (type, metadata, ...levels) => {
    const manifests = [scaledObject([{ type, name: "a", metadata }])];
    const awake = (level) => scaler(type, metadata, level, { manifests }).summary.replicas.final > 0;
    expect(levels.map(awake)).toEqual([false, true]);
  });

  test("CloudWatch's newest period is read before all its minutes are published", () => {
    const sum = scaler("aws-cloudwatch", { targetMetricValue: "1", metricStat: "Sum" }, 10);
    expect(sum.at("metric:a", 600, 660, 720, 840, 900)).toEqual([30, 40, 50, 50, 30]);
    const waits = { targetMetricValue: "1", metricStat: "Sum", metricEndTimeOffset: "120" };
    expect(scaler("aws-cloudwatch", waits, 10).steps("metric:a")).toEqual({ 0: 50 });
  });

  test.each([1, 2, 3, 4])("CloudWatch has a steady level from the first sync, whatever the phase (seed %d)", (seed) => {
    const steady = scaler("aws-cloudwatch", { targetMetricValue: "1", metricStatPeriod: "60" }, 9, {
      seed,
    });
    expect(new Set(steady.column("metric:a"))).toEqual(new Set([9]));
  });

  test("CloudWatch moves every five minutes, and keeps decimals", () => {
    const result = scaler("aws-cloudwatch", { targetMetricValue: "1", metricStat: "Maximum" }, [
      { points: { 0: 0.5, 310: 2.5 } },
    ]);
    expect(result.steps("metric:a")).toEqual({ 0: 0.5, 600: 2.5 });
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
    ["loki", { threshold: "1" }, 0],
    ["gcp-pubsub", { valueIfNull: "2" }, 2],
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
    const result = observeAligned({ manifests, duration: "4m", load: burst(1), queue: { heartbeat: true }, work });
    expect(result.summary.replicas.final).toBe(2);
  });
});

describe("RabbitMQ over HTTP", () => {
  const rabbit = (metadata, spec, rest) =>
    observeAligned({
      manifests: [scaledObject([{ type: "rabbitmq", metadata: { protocol: "http", value: "10", ...metadata } }], spec)],
      arrivals: "even",
      ...rest,
    });

  test("in mode MessageRate stays awake while messages wait", () => {
    const load = [{ points: { 0: 10, 120: 0 } }];
    const { work, at } = rabbit({ mode: "MessageRate" }, {}, { duration: "1h", load, work: { time: 2 } });
    // One pod needs 40 minutes for 1,200 messages of 2 s.
    expect([work.completed, ...at("desired", 2400, 3000)]).toEqual([1200, 1, 0]);
  });

  // One pod takes 2 of the 6 messages that arrive each second, so 1,200 are open at 300 s.
  test.each([
    ["MessageRate", 6],
    ["DeliverGetRate", 2],
    ["PublishedToDeliveredRatio", 3],
    ["ExpectedQueueConsumptionTime", (6 - 2 + 1200) / 2],
  ])("in mode %s reports %d", (mode, value) => {
    const one = { minReplicaCount: 1, maxReplicaCount: 1 };
    const result = rabbit({ mode }, one, { duration: "6m", load: 6, work: { time: 0.5 } });
    expect(result.at("metric:rabbitmq", 300)[0] / value).toBeCloseTo(1, 2);
  });

  test.each([
    ["DeliverGetRate", 0],
    ["PublishedToDeliveredRatio", 1],
    ["ExpectedQueueConsumptionTime", 1],
  ])("in mode %s has %d pods once messages arrive at 0 pods", (mode, pods) => {
    const load = [{ points: { 0: 0, 10: 1 } }];
    expect(
      rabbit({ mode }, { maxReplicaCount: 1 }, { duration: "1m", load, work: { time: 1 } }).at("desired", 45),
    ).toEqual([pods]);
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
    Object.keys(observeAligned(scenario(...given)).steps("metric:cron"))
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
    const steps = observeAligned(scenario({}, "2026-01-05T15:00:00Z", "2h")).steps("desired");
    expect(steps).toEqual({ 0: 4, [3570 + 300]: 0 });
  });

  test("is not reached by an outage of the monitoring", () => {
    const events = [{ at: 0, metricOutage: { as: "zero" } }];
    expect(observeAligned({ ...scenario({}, "2026-01-05T12:00:00Z", "1h"), events }).steps("desired")).toEqual({
      0: 4,
    });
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
