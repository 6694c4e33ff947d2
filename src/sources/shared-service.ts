// A workload's part of the requests to a Service that also selects other pods, such as a canary's.

import { clipped, joined, mapped, type Series, valueAt } from "../input/recording/series.js";
import { formatShare } from "../messages/format.js";
import type { Problems } from "../messages/problems.js";
import { meanOfKnown, sum } from "../sim/statistics.js";
import type { Pods } from "./history.js";

/** `others` are the ready pods of the other workloads. */
export function shareAmong({ ready, replicas, span, scrapeSeconds }: Pods, others: Series[]): Series {
  // A counter's first and last steps may lie just outside the counts of pods.
  const padded = { fromSeconds: span.fromSeconds - scrapeSeconds, toSeconds: span.toSeconds + scrapeSeconds };
  const rest = joined(
    others.map((each) => clipped(each, padded)),
    sum,
  );
  return mapped(clipped(ready ?? replicas, padded), (count, seconds) =>
    count >= 0 && valueAt(rest, seconds) > 0 ? count / (count + valueAt(rest, seconds)) : 1,
  );
}

export function warnOfShare(service: string, share: Series, problems: Problems): void {
  problems.warn(
    "shared-service",
    `The Service ${service} also sends requests to other pods, and the count does not say which got them. This workload is given its share of the ready pods, which is ${formatShare(meanOfKnown(share.values))} on average.`,
    "If they are split by weight, correct that with --set loadScale=FACTOR.",
  );
}
