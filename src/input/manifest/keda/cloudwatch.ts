import type { Measure } from "../../../models/metrics/feed.js";
import type { Statistic } from "../../../models/metrics/pipeline.js";
import type { Metadata } from "./metadata.js";
import { decimal, decimalTarget, flag, keys, type ScalerBehavior, type ScalerRow, text, whole } from "./scaler.js";

export const CLOUDWATCH_STATISTICS = new Map<string, Statistic>([
  ["Average", "average"],
  ["Maximum", "maximum"],
  ["Minimum", "minimum"],
  ["Sum", "sum"],
]);

/** AWS publishes no figure. This is what Datadog reports for one-minute metrics. */
export const CLOUDWATCH_DELAY_SECONDS = 120;

const SQS_MEASURES = new Map<string, Measure>([
  ["ApproximateNumberOfMessagesVisible", "visible"],
  ["ApproximateNumberOfMessagesNotVisible", "inFlight"],
  ["ApproximateAgeOfOldestMessage", "oldestAge"],
]);

export const CLOUDWATCH: ScalerRow = {
  ...decimalTarget("targetMetricValue"),
  monitored: true,
  options: {
    minMetricValue: decimal(),
    metricStat: text("Average"),
    metricStatPeriod: whole(300),
    metricCollectionTime: whole(300),
    metricEndTimeOffset: whole(0),
    ignoreNullValues: flag(true),
  },
  required: keys(`minMetricValue namespace|expression metricName|expression dimensionName|expression
    dimensionValue|expression`),
  credentials: ["awsRegion"],
  otherKeys: keys("metricUnit awsAccountId"),
  queueKeys: ["dimensionValue"],
  textKeys: keys("metricName expression"),
  read,
};

function read(metadata: Metadata): ScalerBehavior {
  const [period = 0, collection = 0, offsetSeconds = 0] = keys(
    "metricStatPeriod metricCollectionTime metricEndTimeOffset",
  ).map((key) => metadata.number(key));
  if (![1, 5, 10, 30].includes(period) && (period <= 0 || period % 60 !== 0))
    metadata.refused("metricStatPeriod", `cannot be ${period}`, "Use 1, 5, 10, 30 or a multiple of 60.");
  else if (collection < 0 || collection % period !== 0) {
    const hint = `Set metricCollectionTime: "${period * Math.max(1, Math.ceil(collection / period))}".`;
    metadata.refused("metricCollectionTime", `(${collection}) is not a multiple of metricStatPeriod (${period})`, hint);
  }
  const periodSeconds = period > 0 ? period : 300;
  const statistic = CLOUDWATCH_STATISTICS.get(metadata.text("metricStat") ?? "");
  if (!statistic) metadata.notModelled("metricStat");
  const measure = SQS_MEASURES.get(metadata.text("metricName") ?? "");
  return {
    ...(measure && { measure, broker: "sqs", fifo: metadata.text("dimensionValue")?.endsWith(".fifo") }),
    pipeline: {
      periodSeconds,
      sampleSeconds: 60,
      statistic: statistic ?? "average",
      delaySeconds: CLOUDWATCH_DELAY_SECONDS,
      refreshSeconds: Math.min(60, periodSeconds),
      query: { endOffsetSeconds: offsetSeconds, spanSeconds: collection > 0 ? collection : 300 },
      missing: metadata.flag("ignoreNullValues") ? (metadata.number("minMetricValue") ?? 0) : "error",
    },
  };
}
