/** A topic and the consumer group that reads it. */
export interface KafkaSettings {
  /** Each partition's share of the traffic. */
  shares: number[];
  /** `eager`: every consumer gives up everything, as with the range assignor. `cooperative`: only what moves. */
  rebalance: "eager" | "cooperative";
  /** With 0, each message is committed as it completes. */
  commitIntervalSeconds: number;
  heartbeatSeconds: number;
  sessionTimeoutSeconds: number;
  maxPollIntervalSeconds: number;
  maxPollRecords: number;
  /** How many messages of one partition a consumer works on at once. With 1, they are done in order. */
  perPartition: number;
}

/** The broker's `group.initial.rebalance.delay.ms`: an empty group waits this long for more members. */
export const INITIAL_REBALANCE_SECONDS = 3;
/** The last step of a rebalance, in which the leader hands out the partitions. */
export const ROUND_TRIP_SECONDS = 0.1;

/** A partition as a monitor of the group's offsets sees it. */
export interface PartitionLag {
  committed: number;
  /** The end offset less the committed one. */
  lag: number;
}

/** The most partitions that any of this many consumers owns. Counts of pods that leave it the same add no capacity. */
export function mostOwned(partitions: number, consumers: number): number {
  return Math.ceil(partitions / consumers);
}

/** KEDA reported less than the lag of a topic, because pods beyond its partitions would have nothing to do. */
export interface LagCap {
  lag: number;
  partitions: number;
}
