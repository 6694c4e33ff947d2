import { mapValues } from "es-toolkit";
import type { BrokerQueue } from "../input/manifest/queues.js";
import type { Series } from "../input/recording/series.js";
import { extentOf, mapped, timeOf } from "../input/recording/series.js";
import type { Pods } from "./history.js";
import type { Inquiry } from "./source.js";
import { NoHistory } from "./source.js";

// SQS's own metrics, which CloudWatch has at first hand and Datadog copies.

export const SQS_METRICS = {
  arrivals: { name: "NumberOfMessagesSent", statistic: "Sum" },
  completions: { name: "NumberOfMessagesDeleted", statistic: "Sum" },
  visible: { name: "ApproximateNumberOfMessagesVisible", statistic: "Average" },
  inFlight: { name: "ApproximateNumberOfMessagesNotVisible", statistic: "Average" },
  oldestAge: { name: "ApproximateAgeOfOldestMessage", statistic: "Maximum" },
} as const;

export type SqsRole = keyof typeof SQS_METRICS;
export const SQS_ROLES = Object.keys(SQS_METRICS) as SqsRole[];

/** A depth that is missing for this long was skipped. For longer, the queue was asleep. */
const LONGEST_SKIP_SECONDS = 900;

/** Undefined if the autoscaler reads no SQS queue. One that the manifests do not name must be named by the user. */
export function sqsQueueOf({ queue }: Inquiry, source: string): (BrokerQueue & { name: string }) | undefined {
  if (!queue || (queue.broker ?? "sqs") !== "sqs") return undefined;
  if (queue.name !== undefined && !queue.isPattern) return { ...queue, broker: "sqs", name: queue.name };
  if (!queue.broker) return undefined;
  throw new NoHistory(
    `${source} cannot be asked for the queue, because the manifests ${queue.isPattern ? "name several" : "do not hold its name"}.`,
    "Name it with --traffic queue=NAME, in which $name and $namespace stand for the workload's.",
  );
}

/**
 * A queue that has been empty and unused for six hours reports nothing until it is used again, so a missing point is
 * an idle one. Before the first point, only pods show that the queue was there.
 */
export function awake(all: Partial<Record<SqsRole, Series>>, pods: Pods | undefined): Partial<Record<SqsRole, Series>> {
  const extents = Object.values(all).flatMap((series) => extentOf(series) ?? []);
  const first = Math.min(pods?.span.fromSeconds ?? Infinity, ...extents.map(({ fromSeconds }) => fromSeconds));
  const last = Math.max(...extents.map(({ toSeconds }) => toSeconds));
  return mapValues(all, (series, role) => {
    if (!series || !extentOf(series)) return undefined;
    // The latest points may just be late.
    const end = timeOf(series, series.values.length) - last > LONGEST_SKIP_SECONDS ? Infinity : last;
    const steps = Math.floor(LONGEST_SKIP_SECONDS / series.stepSeconds);
    return mapped(series, (value, seconds, index) => {
      if (!Number.isNaN(value) || seconds + series.stepSeconds <= first || seconds >= end) return value;
      if (SQS_METRICS[role].statistic === "Sum") return 0;
      const before = series.values.subarray(Math.max(0, index - steps), index).findLast(Number.isFinite);
      const resumes =
        seconds + LONGEST_SKIP_SECONDS >= end || series.values.subarray(index, index + steps).some(Number.isFinite);
      return (resumes && before) || 0;
    });
  });
}
