import type { KafkaSettings } from "../kafka/settings.js";

export interface QueueSettings {
  /** Unset for a broker that has none. */
  visibilityTimeoutSeconds?: number;
  /** How often a running job renews its visibility timeout. */
  heartbeatSeconds?: number;
  maxReceiveCount?: number;
  deadLetterOn: "receive" | "timeout";
  /** Unset if messages never expire. */
  retentionSeconds?: number;
  /** At most this many pods consume. The others stand by. */
  partitions?: number;
  /** Present for a topic that a consumer group reads. Of the other settings, only the backlog and retention then apply. */
  kafka?: KafkaSettings;
  /** Which of the messages that were never received goes next. */
  order: "fifo" | "approximate" | "random";
  backlog: number;
  batch: number;
  prefetch: number;
  receiveLatencySeconds: number;
  requeueOnDisconnect: boolean;
  /** Whether a job that has outlasted the timeout can no longer complete its message. */
  refusesLateAck?: boolean;
}

/** Under `approximate`, a receive takes any of this many oldest messages. On SQS, the oldest went first 27% of the time. */
export const APPROXIMATE_WINDOW = 4;
