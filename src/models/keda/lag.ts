// The lag that KEDA's Kafka scaler reports, in the order of its steps.
import { sum } from "../../sim/statistics.js";
import type { LagCap, PartitionLag } from "../kafka/settings.js";
import type { Trigger } from "./spec.js";

export interface ReportedLag {
  value: number;
  /** What activation goes by. */
  total: number;
  cap?: LagCap;
}

/**
 * `partitions` is unset where only the total is known, as in a replay. `lastCommitted` holds the offsets of the
 * scaler's last read, by partition.
 */
export function reportedLag(
  { lag: options, threshold, partitionCap }: Trigger,
  wholeLag: number,
  partitions: PartitionLag[] | undefined,
  lastCommitted: number[] | undefined,
): ReportedLag {
  const only = options?.partitionLimitation;
  const counted = partitions
    ?.map((partition, id) => ({ ...partition, id }))
    .filter(({ id }) => only?.includes(id) ?? true);
  const moving = counted?.filter(
    ({ committed, id }) => !options?.excludePersistentLag || committed !== lastCommitted?.[id],
  );
  const total = counted ? sum(counted.map(({ lag }) => lag)) : wholeLag;
  const lag = moving ? sum(moving.map((partition) => partition.lag)) : wholeLag;
  if (partitionCap === undefined) return { value: lag, total };

  const count = only ? only.filter((id) => id < partitionCap).length : partitionCap;
  const even = options?.ensureEvenDistributionOfPartitions;
  const value = even ? threshold * evenPods(count, lag / threshold) : lag;
  const most = options?.limitToPartitionsWithLag && moving ? moving.filter((each) => each.lag > 0).length : count;
  // The division is cut to a whole number first, so the cap leaks by one pod.
  const capped = (even || !options?.allowIdleConsumers) && Math.floor(value / threshold) > most;
  const reported = capped ? most * threshold : value;
  return { value: reported, total, ...(reported < lag && { cap: { lag, partitions: most } }) };
}

/** The fewest pods, and at least this many, among which the partitions divide equally. */
function evenPods(partitions: number, least: number): number {
  for (let pods = Math.max(1, Math.ceil(least)); pods < partitions; pods++) if (partitions % pods === 0) return pods;
  return partitions;
}
