import type { Target } from "../../engine/scenario.js";
import { formatShare } from "../../messages/format.js";
import type { KafkaSettings } from "../../models/kafka/settings.js";
import { maxOf, minOf, sum } from "../../sim/statistics.js";
import type { Context, ParameterSection } from "./context.js";
import type { StageEntry } from "./stages.js";

/** The keys of `queue` that have no meaning for a topic. */
const QUEUE_ONLY = [
  "visibilityTimeout",
  "heartbeat",
  "maxReceiveCount",
  "deadLetterOn",
  "order",
  "prefetch",
  "receiveLatency",
  "requeueOnDisconnect",
] as const;
const JAVA_POLL_RECORDS = 500;
/** A team whose messages are slow lowers `max.poll.records`, or its consumers are put out of the group. */
const BATCH_SHARE_OF_POLL_INTERVAL = 0.1;

/** The consumer group of a queue that has partitions. Undefined for any other. */
export function kafkaOf(
  { data, owner }: StageEntry,
  targets: Target[],
  meanWorkSeconds: number,
  context: Context,
): KafkaSettings | undefined {
  const queue = context.section("queue", data.queue, owner);
  const kafka = context.section("kafka", data.queue?.kafka, owner);
  const { partitions, kafka: stated } = data.queue ?? {};
  if (partitions === undefined) {
    const [message, hint] = ["queue.kafka describes a topic, and so needs its partitions.", "State queue.partitions."];
    if (stated) context.problems.error("invalid-value", message, hint, queue.field("partitions").place);
    return undefined;
  }
  if (targets.some(({ worker }) => worker.job)) {
    const message = `Jobs are not modelled as a consumer group: at most ${partitions} take messages at once, from any partition, with no rebalances.`;
    context.problems.warn("not-modelled", message, undefined, queue.field("partitions").place);
    return undefined;
  }
  for (const key of QUEUE_ONLY.filter((each) => data.queue?.[each] !== undefined)) {
    const message = `queue.${key} has no effect: a queue with partitions is a Kafka topic, which has no such setting.`;
    context.problems.warn("unused-setting", message, "Remove it, and see queue.kafka.", queue.field(key).place);
  }
  const maxPollIntervalSeconds = kafka.get("maxPollInterval");
  const slots = targets.map(({ worker }) => worker.concurrency);
  const fitting = Math.floor((BATCH_SHARE_OF_POLL_INTERVAL * maxPollIntervalSeconds) / meanWorkSeconds);
  const perPartition = kafka.get("perPartition", { guess: maxOf(slots) > 1 });
  if (stated?.perPartition === undefined && minOf(slots) > 1) {
    const message = `A consumer works on each partition in order, so at most ${partitions} messages are in progress at once, however many slots the pods have.`;
    const hint = "If it works on several messages of one partition at once, state queue.kafka.perPartition.";
    context.problems.note("partition-order", message, hint, queue.field("partitions").place);
  }
  return {
    shares: sharesOf(kafka, partitions, context),
    rebalance: kafka.get("rebalance"),
    commitIntervalSeconds: kafka.get("commitInterval"),
    heartbeatSeconds: kafka.get("heartbeat"),
    sessionTimeoutSeconds: kafka.get("sessionTimeout"),
    maxPollIntervalSeconds,
    maxPollRecords: queue.get("batch", { default: Math.max(1, Math.min(JAVA_POLL_RECORDS, fitting)), guess: true }),
    perPartition,
  };
}

function sharesOf(kafka: ParameterSection<"kafka">, partitions: number, { problems }: Context): number[] {
  const stated = [kafka.get("shares", { listed: false }) ?? []].flat();
  const [rest, others] = [1 - sum(stated), partitions - stated.length];
  const refuse = (message: string, hint: string): void =>
    problems.error("invalid-value", message, hint, kafka.field("shares").place);
  if (others < 0)
    refuse(
      `There are ${stated.length} shares for ${partitions} partitions.`,
      "Give at most one share for each partition.",
    );
  else if (rest < -1e-6 || (others === 0 && rest > 1e-6))
    refuse(`The shares add up to ${formatShare(1 - rest)}.`, "The shares of all the partitions must add up to 100%.");
  return Array.from({ length: partitions }, (_, index) => stated[index] ?? Math.max(0, rest) / others);
}
