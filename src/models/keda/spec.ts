import type { MetricSpec, TargetType } from "../hpa/spec.js";
import type { Formula } from "./formula.js";

/** The one External metric that stands for all triggers when there is a formula. */
export const COMPOSITE_METRIC = "composite-metric";

/** The system that holds a queue. `ci` is the job queue of a CI service. */
export type Broker =
  | "activemq"
  | "azure-eventhub"
  | "azure-queue"
  | "azure-servicebus"
  | "beanstalkd"
  | "ci"
  | "gcp-cloudtasks"
  | "gcp-pubsub"
  | "ibmmq"
  | "kafka"
  | "nats-jetstream"
  | "nsq"
  | "pulsar"
  | "rabbitmq"
  | "redis"
  | "redis-streams"
  | "solace"
  | "sqs"
  | "temporal";

/** How a scaler works out the lag of a partitioned log. The names are those of the Kafka trigger's metadata. */
export interface LagOptions {
  /** The only partitions that count, in rising order. */
  partitionLimitation?: number[];
  offsetResetPolicy: "latest" | "earliest";
  scaleToZeroOnInvalidOffset: boolean;
  excludePersistentLag: boolean;
  ensureEvenDistributionOfPartitions: boolean;
  limitToPartitionsWithLag: boolean;
  allowIdleConsumers: boolean;
}

export type RabbitMqMode =
  "MessageRate" | "DeliverGetRate" | "PublishedToDeliveredRatio" | "ExpectedQueueConsumptionTime";

/** For a scaler that does more than report one measure and compare it with the activation value. */
export type ScalerRule =
  /** `messages` is the count that RabbitMQ's scaler reads beside the rates. */
  | { kind: RabbitMqMode; messages: "visible" | "backlog" }
  /** It counts waiting messages by peeking at them, and reports the whole backlog once a peek comes back full. */
  | { kind: "peek"; mostMessages: number }
  | { kind: "activeFromTarget" };

/** The levels that a scenario gives a trigger in place of the manifest's. */
export interface StatedLevels {
  target?: number;
  activation?: number;
}

/** A trigger that KEDA reads itself, so any but cpu and memory. */
export interface Trigger {
  /** The name of its metric. */
  name: string;
  type: string;
  /** Its target, as a plain number. */
  threshold: number;
  targetType: TargetType;
  activation: number;
  stated?: StatedLevels;
  cached: boolean;
  broker?: Broker;
  /** Whether its queue is an SQS FIFO queue. */
  fifo?: boolean;
  rule?: ScalerRule;
  /** Set for Kafka and Event Hubs. */
  lag?: LagOptions;
  /** The scaler cuts the lag that it reports to this many times the threshold. */
  partitionCap?: number;
}

export type FallbackBehavior =
  "static" | "currentReplicas" | "currentReplicasIfHigher" | "currentReplicasIfLower" | "scalingModifiers";

export interface Fallback {
  failureThreshold: number;
  replicas: number;
  behavior: FallbackBehavior;
  /** KEDA never falls back if a formula's target is not written as a whole number. */
  ignored?: boolean;
}

/** What KEDA does itself. The rest of a ScaledObject becomes an HPA. */
export interface ScaledObjectSpec {
  minReplicaCount: number;
  idleReplicaCount?: number;
  pollingIntervalSeconds: number;
  cooldownPeriodSeconds: number;
  initialCooldownPeriodSeconds: number;
  triggers: Trigger[];
  fallback?: Fallback;
  /** `metric` is the composite metric that the HPA is given. */
  modifiers?: { formula: Formula; activationTarget: number; metric: MetricSpec };
  /** With no `replicas`, the count stays where it is. */
  paused?: { replicas?: number };
  pausedScaleIn: boolean;
  pausedScaleOut: boolean;
  forceActivation: boolean;
  /** Changes with the manifest's `spec`, and not with its annotations. */
  specDigest: number;
}

export function isCron(spec: { triggers: Trigger[] } | undefined, metric: string): boolean {
  return spec?.triggers.some(({ name, type }) => name === metric && type === "cron") ?? false;
}
