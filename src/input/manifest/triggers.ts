// What each KEDA scaler makes of its metadata. To add a trigger, add an entry to SCALERS.
import type { Measure } from "../../models/metrics/feed.js";
import type { Statistic } from "../../models/metrics/pipeline.js";
import type { Problems } from "../diagnostics.js";
import type { Field } from "../field.js";
import { parseDuration, parseNumber } from "../units.js";
import type { TriggerDetails } from "./autoscaler.js";
import { refuse, refuseValue } from "./decode.js";

/** A trigger's metadata, whose values are all strings. */
export class Metadata {
  constructor(
    readonly field: Field,
    private readonly problems: Problems,
  ) {}

  text(key: string): string | undefined {
    const value = this.field.get(key);
    return value.present && value.value !== "" ? String(value.value) : undefined;
  }

  number(key: string): number | undefined {
    if (this.text(key) === undefined) return undefined;
    const number = parseNumber(this.field.get(key).value);
    if (number === undefined)
      refuseValue(
        this.field.get(key),
        "a plain number",
        'KEDA reads no units here: write "5" or "0.5".',
        this.problems,
      );
    return number ?? 1;
  }

  flag(key: string, fallback: boolean): boolean {
    const text = this.text(key);
    if (text === undefined) return fallback;
    if (!/^(true|false|t|f|1|0)$/i.test(text))
      refuseValue(this.field.get(key), '"true" or "false"', "Write one of the two.", this.problems);
    return /^[t1]/i.test(text);
  }

  required(key: string): string {
    if (this.text(key) === undefined)
      refuse(this.field.get(key), "is required", `Add \`${key}\` to the trigger's metadata.`, this.problems);
    return this.text(key) ?? "";
  }

  /** Says what stands in for a setting that KEDA would take from a secret or the environment. */
  assume(key: string, what: string): void {
    const message = `The trigger's ${key} cannot be told from the manifest, and is taken to be ${what}.`;
    this.problems.note("assumed-setting", message, `Add \`${key}\` to the trigger's metadata.`, this.field.place);
  }

  /** Warns of each of these keys that is switched on. */
  notModelled(...keys: string[]): void {
    for (const key of keys.filter((key) => !/^(false|0)$/i.test(this.text(key) ?? "false"))) {
      const at = this.field.get(key).place;
      this.problems.warn(
        "not-modelled",
        `The trigger's ${key} affects scaling, and is not modelled.`,
        "Replay the metric as KEDA reported it, if it matters.",
        at,
      );
    }
  }
}

export interface Scaler extends Omit<TriggerDetails, "type"> {
  /** The keys that can hold the target. The first that is set counts. */
  targetKeys: string[];
  defaultTarget?: number;
  activationKeys: string[];
}

export const CLOUDWATCH_STATISTICS = new Map<string, Statistic>([
  ["Average", "average"],
  ["Maximum", "maximum"],
  ["Minimum", "minimum"],
  ["Sum", "sum"],
]);

const SQS_MEASURES = new Map<string, Measure>([
  ["ApproximateNumberOfMessagesVisible", "visible"],
  ["ApproximateNumberOfMessagesNotVisible", "inFlight"],
  ["ApproximateAgeOfOldestMessage", "oldestAge"],
]);

/** No figure is published. This is what Datadog reports for one-minute metrics. */
export const CLOUDWATCH_DELAY_SECONDS = 120;

const RABBITMQ_MODES = new Map<string, Measure>([["MessageRate", "arrivalRate"]]);

/** There is one queue, which stands for the sum of those that a pattern matches. */
function noteOperation(metadata: Metadata): void {
  if ((metadata.text("operation") ?? "sum") !== "sum") metadata.notModelled("operation");
}

const SCALERS = new Map<string, (metadata: Metadata) => Scaler>(
  Object.entries({
    "aws-sqs-queue": (metadata: Metadata): Scaler => {
      metadata.notModelled("scaleOnDelayed");
      const measure = metadata.flag("scaleOnInFlight", true) ? "backlog" : "visible";
      return { targetKeys: ["queueLength"], defaultTarget: 5, activationKeys: ["activationQueueLength"], measure };
    },
    "aws-cloudwatch": (metadata: Metadata): Scaler => {
      const periodSeconds = metadata.number("metricStatPeriod") || 300;
      const statistic = CLOUDWATCH_STATISTICS.get(metadata.text("metricStat") ?? "Average");
      if (!statistic) metadata.notModelled("metricStat");
      const offsetSeconds = metadata.number("metricEndTimeOffset") ?? 0;
      return {
        targetKeys: ["targetMetricValue"],
        activationKeys: ["activationTargetMetricValue"],
        measure: SQS_MEASURES.get(metadata.text("metricName") ?? ""),
        pipeline: {
          periodSeconds,
          sampleSeconds: 60,
          statistic: statistic ?? "average",
          // An offset waits out the publication delay, so the two do not add up.
          delaySeconds: Math.max(CLOUDWATCH_DELAY_SECONDS, offsetSeconds),
          refreshSeconds: Math.min(60, periodSeconds),
          // The query is empty unless its window, which ends on a whole period, holds one published minute.
          maxAgeSeconds: Math.max(
            0,
            offsetSeconds + (metadata.number("metricCollectionTime") || 300) + periodSeconds - 120,
          ),
          missing: metadata.flag("ignoreNullValues", true) ? (metadata.number("minMetricValue") ?? 0) : "error",
        },
      };
    },
    prometheus: (metadata: Metadata): Scaler => {
      const windowSeconds = parseDuration(/\brate\(.*?\[(\w+)\]/s.exec(metadata.text("query") ?? "")?.[1]);
      const missing = metadata.flag("ignoreNullValues", true) ? 0 : "error";
      return {
        targetKeys: ["threshold"],
        activationKeys: ["activationThreshold"],
        pipeline: { missing, windowSeconds },
      };
    },
    datadog: (metadata: Metadata): Scaler => {
      metadata.notModelled("lastAvailablePointOffset", "useClusterAgentProxy");
      if (/^global$/i.test(metadata.text("type") ?? "")) metadata.notModelled("type");
      const delaySeconds = metadata.number("timeWindowOffset") ?? 0;
      const maxAgeSeconds = delaySeconds + (metadata.number("age") ?? 90);
      const missing = metadata.number("metricUnavailableValue") ?? "error";
      const activationKeys = ["activationQueryValue", "activationTargetValue"];
      return {
        targetKeys: ["queryValue", "targetValue"],
        activationKeys,
        pipeline: { delaySeconds, maxAgeSeconds, missing },
      };
    },
    rabbitmq: (metadata: Metadata): Scaler => {
      const mode = metadata.text("mode") ?? "QueueLength";
      const protocol = metadata.text("protocol") ?? "auto";
      const http = protocol === "auto" ? /^http/.test(metadata.text("host") ?? "") : protocol === "http";
      if (protocol === "auto" && mode === "QueueLength" && !/^(http|amqp)/.test(metadata.text("host") ?? ""))
        metadata.assume("protocol", "amqp, which counts no message that is being worked on");
      noteOperation(metadata);
      const length = http && !metadata.flag("excludeUnacknowledged", false) ? "backlog" : "visible";
      const measure = mode === "QueueLength" ? length : RABBITMQ_MODES.get(mode);
      return { targetKeys: ["value", "queueLength"], defaultTarget: 20, activationKeys: ["activationValue"], measure };
    },
    kafka: (metadata: Metadata): Scaler => {
      metadata.notModelled(
        "excludePersistentLag",
        "limitToPartitionsWithLag",
        "ensureEvenDistributionOfPartitions",
        "partitionLimitation",
      );
      const capsAtPartitions = !metadata.flag("allowIdleConsumers", false);
      // A message counts as lag until its offset is committed, so while it is being worked on too.
      return {
        targetKeys: ["lagThreshold"],
        defaultTarget: 10,
        activationKeys: ["activationLagThreshold"],
        measure: "backlog",
        capsAtPartitions,
      };
    },
    "azure-servicebus": (metadata: Metadata): Scaler => {
      noteOperation(metadata);
      return {
        targetKeys: ["messageCount"],
        defaultTarget: 5,
        activationKeys: ["activationMessageCount"],
        measure: "backlog",
      };
    },
    "gcp-pubsub": (metadata: Metadata): Scaler => {
      metadata.notModelled("aggregation");
      const measures: Record<string, Measure | undefined> = {
        SubscriptionSize: "backlog",
        NumUndeliveredMessages: "backlog",
        OldestUnackedMessageAge: "oldestAge",
      };
      const mode = metadata.text("mode") ?? "SubscriptionSize";
      const measure = Object.hasOwn(measures, mode) ? measures[mode] : undefined;
      return {
        targetKeys: ["value", "subscriptionSize"],
        defaultTarget: 10,
        activationKeys: ["activationValue"],
        measure,
      };
    },
    redis: (): Scaler => ({
      targetKeys: ["listLength"],
      defaultTarget: 5,
      activationKeys: ["activationListLength"],
      measure: "visible",
    }),
    cron: (metadata: Metadata): Scaler => {
      const [start, end, timezone] = ["start", "end", "timezone", "desiredReplicas"].map((key) =>
        metadata.required(key),
      );
      return {
        targetKeys: [],
        defaultTarget: 1,
        activationKeys: [],
        cron: { start, end, timezone, desiredReplicas: metadata.number("desiredReplicas") ?? 0 },
      };
    },
  }),
);

export const TRIGGER_TYPES = [...SCALERS.keys(), "cpu", "memory"];

/** The scalers that ask the broker itself. The others read a monitoring system, whose delay is not known. */
export const DIRECT_TRIGGERS = ["aws-sqs-queue", "rabbitmq", "kafka", "azure-servicebus", "redis"];

const QUEUE_KEYS = [
  "queueURL",
  "queueURLFromEnv",
  "queueName",
  "dimensionValue",
  "topic",
  "subscriptionName",
  "listName",
];

/** The name of the queue that a trigger reads, or "" if its metadata does not say. */
export function queueNamedIn(metadata: Field): string {
  const name = QUEUE_KEYS.map((key) => metadata.get(key).text).find(Boolean) ?? "";
  return name.split("?")[0].split("/").at(-1) ?? "";
}

/** Undefined for a type that is not modelled. */
export function scalerOf(type: string, metadata: Metadata): Scaler | undefined {
  return SCALERS.get(type)?.(metadata);
}
