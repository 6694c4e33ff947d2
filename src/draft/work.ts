// The entries that say what the pods do: the work, and the queue or the service. `init` makes the facts up, and `pull` measures them.

import { boundsOf } from "../engine/policy.js";
import { startsWith } from "../input/files/field.js";
import { queueOf } from "../input/manifest/queues.js";
import type { Setup } from "../input/manifest/setup.js";
import type { Estimate } from "../input/recording/recording.js";
import { brokerDefaults } from "../input/scenario/brokers.js";
import type { Broker } from "../models/keda/spec.js";
import { roughly } from "../sim/statistics.js";
import { type DraftEntry, documentOf, entryOf, guess, known, timeText } from "./entries.js";

export interface WorkFacts {
  /** Whether the pods pull from a queue, or are sent requests. */
  pulls: boolean;
  seconds: Estimate & { remark?: string };
  concurrency: Estimate;
  /** These are left out if they are not known at all. */
  prefetch?: Estimate;
  backlog?: number;
}

/** What is known of the queue beyond the manifests. */
export interface QueueFacts {
  broker?: Broker;
  partitions?: number;
}

/** A timeout of this many times the mean work time lets nearly every message finish. */
const TIMEOUT_FACTOR = 10;

export const SIGTERM_ENTRY = guess("pods.onSigterm", "drain", "or exit, release, ignore");

export function workEntries({ pulls, seconds, concurrency }: WorkFacts): DraftEntry[] {
  return [
    entryOf("work.time.lognormal.mean", seconds, timeText, seconds.remark),
    guess("work.time.lognormal.cv", pulls ? 1 : 0.5, "the spread, as a share of the mean"),
    entryOf("work.concurrency", concurrency, Math.round, "how many one pod works on at once"),
  ];
}

/** How work reaches the pods. A replay has no `work`, and needs only a topic's partitions. */
export function deliveryEntries(setup: Setup, work: WorkFacts | undefined, queue: QueueFacts = {}): DraftEntry[] {
  const named = setup.metrics.flatMap((each) => each.metric.trigger?.broker ?? queueOf(each)?.broker ?? []);
  const brokers = queue.broker ? [queue.broker] : named;
  const { maxReplicas } = boundsOf(setup.autoscaler.policy);
  const partitions = { value: queue.partitions || maxReplicas, measured: Boolean(queue.partitions) };
  const topic = brokers.includes("kafka") ? [entryOf("queue.partitions", partitions, Math.round)] : [];
  if (!work) return topic;
  if (!work.pulls) return [guess("service.timeout", "30s")];
  const backlog = work.backlog ? [known("queue.backlog", work.backlog, "measured")] : [];
  // A topic has no setting for prefetch or redelivery.
  if (topic.length > 0) return [...backlog, ...topic];
  const { requeues } = brokerDefaults(brokers);
  return [
    ...backlog,
    ...(work.prefetch
      ? [entryOf("queue.prefetch", work.prefetch, Math.round, "the messages that a pod fetches in advance")]
      : []),
    requeues === "guess"
      ? guess("queue.requeueOnDisconnect", true, "if the worker's framework puts a dead pod's jobs back")
      : requeues
        ? known("queue.requeueOnDisconnect", true)
        : guess("queue.visibilityTimeout", `${Math.max(30, Math.ceil(roughly(TIMEOUT_FACTOR * work.seconds.value)))}s`),
  ];
}

/** A work time that is a guess in every part is marked as one on the line of its own key. */
export function withWorkTimeOnOneLine(entries: DraftEntry[]): DraftEntry[] {
  const path = ["work", "time"];
  const parts = entries.filter((entry) => startsWith(entry.path, path));
  if (!parts.every((part) => part.guess)) return entries;
  const whole = guess(path, documentOf(parts, "").get(...path).value, parts[0]?.remark);
  return entries.flatMap((entry) => (entry === parts[0] ? whole : parts.includes(entry) ? [] : entry));
}
