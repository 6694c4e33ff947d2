import type { LagOptions } from "../../../models/keda/spec.js";
import type { Metadata } from "./metadata.js";
import { flag, keys, oneOf, type ScalerRow, text, wholeTarget } from "./scaler.js";

/** Far above any real topic. It keeps a mistyped range from filling the memory. */
const MOST_PARTITIONS = 100_000;

export const DEFAULT_LAG: LagOptions = {
  offsetResetPolicy: "latest",
  scaleToZeroOnInvalidOffset: false,
  excludePersistentLag: false,
  ensureEvenDistributionOfPartitions: false,
  limitToPartitionsWithLag: false,
  allowIdleConsumers: false,
};

export const KAFKA: ScalerRow = {
  ...wholeTarget("lagThreshold", 10),
  broker: "kafka",
  // A message counts as lag until its offset is committed, so also while it is being worked on.
  measure: "backlog",
  options: {
    partitionLimitation: text(),
    offsetResetPolicy: oneOf("latest", "earliest"),
    scaleToZeroOnInvalidOffset: flag(),
    excludePersistentLag: flag(),
    ensureEvenDistributionOfPartitions: flag(),
    limitToPartitionsWithLag: flag(),
    allowIdleConsumers: flag(),
  },
  required: keys("bootstrapServers consumerGroup"),
  otherKeys: keys("topic version sasl saslTokenProvider fullMetadata"),
  queueKeys: ["topic"],
  read: (metadata) => ({ lag: readLag(metadata) }),
};

function readLag(metadata: Metadata): LagOptions {
  const hasTopic = metadata.has("topic") || metadata.has("topicFromEnv");
  const lag: LagOptions = {
    // KEDA ignores the list when it sums all the topics of the group.
    partitionLimitation: hasTopic ? readPartitions(metadata) : undefined,
    offsetResetPolicy: metadata.text("offsetResetPolicy") === "earliest" ? "earliest" : "latest",
    scaleToZeroOnInvalidOffset: metadata.flag("scaleToZeroOnInvalidOffset"),
    excludePersistentLag: metadata.flag("excludePersistentLag"),
    ensureEvenDistributionOfPartitions: metadata.flag("ensureEvenDistributionOfPartitions"),
    limitToPartitionsWithLag: metadata.flag("limitToPartitionsWithLag"),
    allowIdleConsumers: metadata.flag("allowIdleConsumers"),
  };
  for (const other of ["allowIdleConsumers", "ensureEvenDistributionOfPartitions"] as const)
    if (lag.limitToPartitionsWithLag && lag[other])
      metadata.refused("limitToPartitionsWithLag", `is set together with ${other}`, "Keep one of the two.");
  if (hasTopic) return lag;
  const hint = "Add `topic` to the trigger's metadata.";
  for (const key of ["limitToPartitionsWithLag", "ensureEvenDistributionOfPartitions"] as const)
    if (lag[key]) metadata.refused(key, "is set with no topic", hint);
  if (metadata.has("partitionLimitation"))
    metadata.ignored("partitionLimitation", "when the trigger has no topic", hint);
  return lag;
}

/** Reads a list such as `1,2,10-20`. */
function readPartitions(metadata: Metadata): number[] | undefined {
  const list = metadata.text("partitionLimitation")?.trim();
  if (!list) return undefined;
  const ranges = list.split(",").map((part) => {
    const [, first, last = first] = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(part) ?? [];
    return [Number(first), Number(last)];
  });
  if (!ranges.every(([first, last]) => first <= last && last < MOST_PARTITIONS)) {
    metadata.refused("partitionLimitation", "is not a list of partitions", 'Write it as "1,2,10-20".');
    return undefined;
  }
  const partitions = new Set<number>();
  for (const [first, last] of ranges) for (let id = first; id <= last; id++) partitions.add(id);
  return [...partitions].sort((a, b) => a - b);
}
