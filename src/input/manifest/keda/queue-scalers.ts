// The scalers that read a queue, so that a closed loop knows what they see.
import type { Measure } from "../../../models/metrics/feed.js";
import { DEFAULT_LAG, KAFKA } from "./kafka.js";
import { RABBITMQ } from "./rabbitmq.js";
import { decimal, decimalTarget, flag, keys, oneOf, type ScalerRow, text, whole, wholeTarget } from "./scaler.js";

const PUBSUB_MEASURES = new Map<string, Measure>([
  ["SubscriptionSize", "backlog"],
  ["NumUndeliveredMessages", "backlog"],
  ["OldestUnackedMessageAge", "oldestAge"],
]);
const REDIS_ADDRESS = {
  credentials: ["address|addresses|host|hosts"],
  otherKeys: keys("port ports databaseIndex enableTLS sentinelUsername sentinelPassword sentinelMaster"),
};

const REDIS_LIST: ScalerRow = {
  ...wholeTarget("listLength", 5),
  ...REDIS_ADDRESS,
  broker: "redis",
  measure: "visible",
  required: ["listName"],
  queueKeys: ["listName"],
};

const REDIS_STREAM: ScalerRow = {
  ...wholeTarget("pendingEntriesCount", 5, "activationLagCount"),
  ...REDIS_ADDRESS,
  broker: "redis-streams",
  measure: "inFlight",
  options: { consumerGroup: text(), lagCount: whole(), streamLength: whole() },
  required: ["stream"],
  queueKeys: ["stream"],
  read: (metadata) => {
    // A stream's length falls only when it is trimmed, which is up to the application.
    if (!metadata.has("consumerGroup")) return { target: wholeTarget("streamLength", 5).target, measure: undefined };
    return metadata.has("lagCount") ? { target: wholeTarget("lagCount").target, measure: "visible" } : {};
  },
};

export const QUEUE_SCALERS: Record<string, ScalerRow> = {
  activemq: {
    ...wholeTarget("targetQueueSize", 10),
    broker: "activemq",
    measure: "backlog",
    required: keys("managementEndpoint|restAPITemplate destinationName|restAPITemplate brokerName|restAPITemplate"),
    credentials: keys("username password"),
    otherKeys: ["corsHeader"],
    queueKeys: ["destinationName"],
  },
  "apache-kafka": KAFKA,
  "artemis-queue": {
    target: wholeTarget("queueLength", 10).target,
    activation: { key: "activationQueueLength", type: "whole", default: 10 },
    broker: "activemq",
    measure: "backlog",
    required: keys(`managementEndpoint|restApiTemplate queueName|restApiTemplate brokerName|restApiTemplate
      brokerAddress|restApiTemplate`),
    credentials: keys("username password"),
    otherKeys: ["corsHeader"],
    queueKeys: ["queueName"],
  },
  "aws-sqs-queue": {
    ...wholeTarget("queueLength", 5),
    broker: "sqs",
    measure: "backlog",
    options: { scaleOnInFlight: flag(true), scaleOnDelayed: flag() },
    notModelled: ["scaleOnDelayed"],
    required: ["queueURL"],
    credentials: ["awsRegion"],
    otherKeys: [],
    queueKeys: keys("queueURL queueURLFromEnv"),
    read: (metadata) => ({
      fifo: /\.fifo\/?$/.test(metadata.text("queueURL") ?? ""),
      ...(!metadata.flag("scaleOnInFlight") && {
        measure: "visible",
        skipsInFlight: { key: "scaleOnInFlight", hint: "Remove scaleOnInFlight.", chosen: true },
      }),
    }),
  },
  "azure-eventhub": {
    ...wholeTarget("unprocessedEventThreshold", 64),
    broker: "azure-eventhub",
    measure: "backlog",
    lag: DEFAULT_LAG,
    queueKeys: ["eventHubName"],
  },
  "azure-pipelines": {
    ...wholeTarget("targetPipelinesQueueLength", 1),
    broker: "ci",
    measure: "visible",
    required: ["poolName|poolID"],
    credentials: ["organizationURL"],
    queueKeys: keys("poolName poolID"),
  },
  "azure-queue": {
    ...wholeTarget("queueLength", 5),
    broker: "azure-queue",
    measure: "backlog",
    options: { queueLengthStrategy: oneOf("all", "visibleonly") },
    required: ["queueName"],
    otherKeys: ["accountName"],
    queueKeys: ["queueName"],
    read: (metadata) =>
      metadata.text("queueLengthStrategy") === "visibleonly"
        ? {
            measure: "visible",
            rule: { kind: "peek", mostMessages: 32 },
            skipsInFlight: { key: "queueLengthStrategy", hint: "Remove queueLengthStrategy.", chosen: true },
          }
        : {},
  },
  "azure-servicebus": {
    ...wholeTarget("messageCount", 5),
    broker: "azure-servicebus",
    measure: "backlog",
    options: { useRegex: flag(), operation: oneOf("sum", "max", "avg") },
    notModelled: ["operation"],
    required: keys("queueName|topicName queueName|subscriptionName"),
    otherKeys: ["namespace"],
    queueKeys: keys("queueName subscriptionName"),
  },
  beanstalkd: {
    ...decimalTarget("value"),
    broker: "beanstalkd",
    measure: "backlog",
    options: { includeDelayed: flag() },
    notModelled: ["includeDelayed"],
    required: keys("server tube"),
    otherKeys: [],
    queueKeys: ["tube"],
  },
  "gcp-cloudtasks": {
    ...decimalTarget("value", 100),
    broker: "gcp-cloudtasks",
    measure: "backlog",
    monitored: true,
    required: keys("queueName projectID"),
    otherKeys: ["filterDuration"],
    queueKeys: ["queueName"],
  },
  "gcp-pubsub": {
    ...decimalTarget("value", 10),
    broker: "gcp-pubsub",
    measure: "backlog",
    monitored: true,
    options: {
      mode: text("SubscriptionSize"),
      subscriptionSize: decimal(),
      valueIfNull: decimal(),
      aggregation: text(),
      timeHorizon: text(),
    },
    notModelled: keys("aggregation timeHorizon"),
    required: ["subscriptionName|topicName"],
    otherKeys: [],
    queueKeys: ["subscriptionName"],
    read: (metadata) => {
      metadata.removed("subscriptionSize", "2.20", "Write mode: SubscriptionSize, and give the target as `value`.");
      const key = metadata.has("subscriptionSize") && !metadata.has("value") ? "subscriptionSize" : "value";
      return {
        target: decimalTarget(key, 10).target,
        measure: PUBSUB_MEASURES.get(metadata.text("mode") ?? ""),
        ...(metadata.has("valueIfNull") && { pipeline: { missing: metadata.number("valueIfNull") } }),
      };
    },
  },
  "github-runner": {
    target: wholeTarget("targetWorkflowQueueLength", 1).target,
    broker: "ci",
    measure: "backlog",
    rule: { kind: "activeFromTarget" },
    required: keys("owner runnerScope"),
  },
  ibmmq: {
    ...wholeTarget("queueDepth", 20),
    broker: "ibmmq",
    measure: "visible",
    options: { operation: oneOf("max", "avg", "sum") },
    required: keys("host queueName|queueNames"),
    credentials: keys("username password"),
    otherKeys: [],
    queueKeys: keys("queueName queueNames"),
    read: (metadata) => {
      const several = keys("queueName queueNames").filter((key) => metadata.text(key)?.includes(","));
      if (metadata.text("operation") !== "sum") metadata.notModelled(...several);
      return {};
    },
  },
  kafka: KAFKA,
  "nats-jetstream": {
    ...wholeTarget("lagThreshold", 10),
    broker: "nats-jetstream",
    measure: "backlog",
    required: keys("stream consumer"),
    credentials: ["natsServerMonitoringEndpoint"],
    otherKeys: keys("account accountID useHttps"),
    queueKeys: ["stream"],
  },
  nsq: {
    ...wholeTarget("depthThreshold", 10),
    broker: "nsq",
    measure: "visible",
    required: keys("nsqLookupdHTTPAddresses topic channel"),
    otherKeys: ["useHttps"],
    queueKeys: ["topic"],
  },
  pulsar: {
    ...wholeTarget("msgBacklogThreshold", 10),
    broker: "pulsar",
    measure: "backlog",
    required: keys("adminURL topic subscription"),
    queueKeys: ["topic"],
  },
  rabbitmq: RABBITMQ,
  redis: REDIS_LIST,
  "redis-cluster": REDIS_LIST,
  "redis-sentinel": REDIS_LIST,
  "redis-streams": REDIS_STREAM,
  "redis-cluster-streams": REDIS_STREAM,
  "redis-sentinel-streams": REDIS_STREAM,
  "solace-event-queue": {
    ...wholeTarget("messageCountTarget"),
    broker: "solace",
    measure: "backlog",
    options: {
      messageReceiveRateTarget: whole(),
      activationMessageReceiveRateTarget: whole(),
      messageSpoolUsageTarget: whole(),
      activationMessageSpoolUsageTarget: whole(),
    },
    required: keys("solaceSempBaseURL messageVpn queueName"),
    credentials: keys("username password"),
    otherKeys: [],
    queueKeys: ["queueName"],
    // Each of its three targets is a metric of its own. Only the first that is set is simulated.
    read: (metadata) => {
      const [first, ...others] = keys("messageCountTarget messageReceiveRateTarget messageSpoolUsageTarget").filter(
        (key) => (metadata.number(key) ?? 0) > 0,
      );
      metadata.notModelled(...others);
      if (first === undefined || first === "messageCountTarget") return {};
      return { ...wholeTarget(first), measure: first === "messageReceiveRateTarget" ? "arrivalRate" : undefined };
    },
  },
  temporal: {
    ...wholeTarget("targetQueueSize", 5),
    broker: "temporal",
    measure: "visible",
    options: { includeRunningWorkflowCount: flag() },
    notModelled: ["includeRunningWorkflowCount"],
    required: keys("endpoint taskQueue"),
    queueKeys: ["taskQueue"],
  },
};
