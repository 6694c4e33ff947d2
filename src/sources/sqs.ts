// SQS's own metrics, which CloudWatch has at first hand and Datadog copies.

import { compact, mapValues, pickBy } from "es-toolkit";
import type { BrokerQueue } from "../input/manifest/queues.js";
import { extentOf, joined, mapped, type Series, timeOf, valueAt } from "../input/recording/series.js";
import { formatInstant } from "../messages/format.js";
import type { Problems } from "../messages/problems.js";
import { maxOf } from "../sim/statistics.js";
import type { Pods } from "./history.js";
import { type Inquiry, NoHistory } from "./source.js";

export const SQS_METRICS = {
  arrivals: { name: "NumberOfMessagesSent", statistic: "Sum" },
  completions: { name: "NumberOfMessagesDeleted", statistic: "Sum" },
  visible: { name: "ApproximateNumberOfMessagesVisible", statistic: "Average" },
  inFlight: { name: "ApproximateNumberOfMessagesNotVisible", statistic: "Average" },
  oldestAge: { name: "ApproximateAgeOfOldestMessage", statistic: "Maximum" },
} as const;

export type SqsRole = keyof typeof SQS_METRICS;
export const SQS_ROLES = Object.keys(SQS_METRICS) as SqsRole[];

/** The latest points can be this late. */
const LATE_SECONDS = 900;
/** A shorter silence in the middle of work is a loss of data. */
const SHORTEST_SLEEP_SECONDS = 3600;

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
export function awake(
  all: Partial<Record<SqsRole, Series>>,
  pods: Pods | undefined,
  problems: Problems,
): Partial<Record<SqsRole, Series>> {
  const known = pickBy(all, (series) => series !== undefined && extentOf(series) !== undefined);
  const busy = joined(compact(Object.values(known)), maxOf);
  const extent = busy && extentOf(busy);
  if (!busy || !extent) return known;
  const first = Math.min(pods?.span.fromSeconds ?? Infinity, extent.fromSeconds);
  const idle = mapped(busy, () => 0);
  for (let from = 0, to = 0; from < busy.values.length; from = ++to) {
    while (Number.isNaN(busy.values[to])) to++;
    const seconds = (to - from) * busy.stepSeconds;
    const [before, after] = [busy.values[from - 1], busy.values[to]];
    const isLost = before > 0 && after > 0 && seconds < SHORTEST_SLEEP_SECONDS;
    if (isLost || (to === busy.values.length && seconds <= LATE_SECONDS)) idle.values.fill(Number.NaN, from, to);
    else if (seconds > LATE_SECONDS && before !== 0 && timeOf(busy, to) - first > LATE_SECONDS)
      problems.warn(
        "silent-queue",
        `The queue reported nothing from ${formatInstant(Math.max(first, timeOf(busy, from)))} to ${formatInstant(timeOf(busy, to))}, which is counted as idle time.`,
        "If it was in use then, pull a range that leaves this out.",
      );
  }
  return mapValues(known, (series, role) => {
    let last = 0;
    return (
      series &&
      mapped(series, (value, seconds) => {
        // A depth that alone is missing stays as it was.
        last = Number.isNaN(value)
          ? last * +(valueAt(busy, seconds) > 0 && SQS_METRICS[role].statistic !== "Sum")
          : value;
        return Number.isNaN(value)
          ? seconds + series.stepSeconds <= first
            ? value
            : last + valueAt(idle, seconds)
          : value;
      })
    );
  });
}
