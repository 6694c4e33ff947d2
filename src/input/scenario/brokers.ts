// What each broker does with a message unless it is told otherwise.
import type { Broker } from "../../models/keda/spec.js";

export interface BrokerDefaults {
  /** How long a consumer may hold a message. Unset: for as long as it likes. */
  timeoutSeconds?: number;
  /** Whether the timeout is the broker's own and rarely changed, rather than a setting of each queue or client. */
  timeoutIsFixed?: boolean;
  /** Whether the official clients renew the timeout while they work. */
  renews?: boolean;
  /** Whether the broker refuses an acknowledgement that comes after the timeout. */
  refusesLateAck?: boolean;
  /** Whether a dead consumer's messages come back at once. `guess` if that is up to the worker's framework. */
  requeues?: true | "guess";
  /** Unset: messages never expire. */
  retentionSeconds?: number;
  maxReceiveCount?: number;
  /** Whether its clients fetch ahead by default, so that a prefetch of 0 is only a guess. */
  prefetches?: boolean;
}

const [MINUTE, DAY] = [60, 86_400];

const DEFAULTS: Record<Broker, BrokerDefaults> = {
  activemq: { requeues: true, prefetches: true },
  "azure-eventhub": { requeues: true, retentionSeconds: DAY },
  "azure-queue": { timeoutSeconds: 30, retentionSeconds: 7 * DAY },
  "azure-servicebus": { timeoutSeconds: MINUTE, renews: true, refusesLateAck: true, maxReceiveCount: 10 },
  beanstalkd: { timeoutSeconds: MINUTE, requeues: true },
  ci: { requeues: "guess" },
  "gcp-cloudtasks": { timeoutSeconds: 10 * MINUTE, requeues: true, retentionSeconds: 31 * DAY },
  "gcp-pubsub": { timeoutSeconds: 10, renews: true, retentionSeconds: 7 * DAY, prefetches: true },
  ibmmq: { requeues: true },
  kafka: { requeues: true, retentionSeconds: 7 * DAY },
  "nats-jetstream": { timeoutSeconds: 30 },
  nsq: { timeoutSeconds: MINUTE },
  pulsar: { requeues: true, prefetches: true },
  rabbitmq: {
    timeoutSeconds: 30 * MINUTE,
    timeoutIsFixed: true,
    refusesLateAck: true,
    requeues: true,
    prefetches: true,
  },
  redis: { requeues: "guess" },
  "redis-streams": { requeues: "guess" },
  solace: { requeues: true, prefetches: true },
  sqs: { timeoutSeconds: 30, retentionSeconds: 4 * DAY },
  temporal: { requeues: "guess" },
};

/** With none named, the queue behaves as SQS does. Of several, the first by name counts, so that their order does not. */
export function brokerDefaults(brokers: Broker[]): BrokerDefaults {
  return DEFAULTS[brokers.toSorted()[0] ?? "sqs"];
}
