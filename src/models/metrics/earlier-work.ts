// A run starts with nothing in flight, which a fleet under load never has. Seen as it is, that would pass for idleness.

import { type Distribution, quantileOf } from "../../sim/distribution.js";
import { maxOf, sum } from "../../sim/statistics.js";

const QUANTILES = 64;

/** Of `count` jobs that were running at the start, how many would still be at this time. They take no slot. */
export function earlierWork(count: number, workTime: Distribution): (seconds: number) => number {
  const quantile = quantileOf(workTime);
  const times = Array.from({ length: QUANTILES }, (_, index) => quantile((index + 0.5) / QUANTILES));
  const [all, longest] = [sum(times), maxOf(times)];
  return (seconds) =>
    count > 0 && seconds < longest
      ? Math.round((count * sum(times.map((time) => Math.max(0, time - seconds)))) / all)
      : 0;
}
