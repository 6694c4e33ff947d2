// The stretches of a long recording that say most about a model: those in which the autoscaler had most to do.
import type { Result, Stretch } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { countUpTo } from "../../sim/signal.js";
import { meanOf, type Samples, valueAt } from "./comparison.js";

/** Rises show how fast the system responds, and the busiest time shows its limits. */
const PICKS = ["rise", "level", "rise", "rise"] as const;
/** Each stretch has a cost of its own to start, so less time than this is cut into only two. */
const FOR_FOUR_SECONDS = 8 * 3600;

/** Stretches that last `totalSeconds` together, and do not overlap. The last is the one to hold back. */
export function tellingStretches(
  durationSeconds: number,
  samples: Map<string, Samples>,
  totalSeconds: number,
): Stretch[] {
  const picks = totalSeconds < FOR_FOUR_SECONDS ? PICKS.slice(0, 2) : PICKS;
  const length = 60 * Math.floor(totalSeconds / picks.length / 60);
  const hop = 60 * Math.ceil(length / 4 / 60);
  const { seconds, values } = samples.get("replicas") ?? [...samples.values()][0] ?? { seconds: [], values: [] };
  let left = Array.from({ length: Math.floor((durationSeconds - length) / hop) + 1 }, (_, index) => {
    const [fromSeconds, toSeconds] = [index * hop, index * hop + length];
    // The start of a stretch is not compared, since the run has yet to settle.
    const [from, to] = [fromSeconds + settlingSeconds(length), toSeconds].map((at) => countUpTo(seconds, at));
    const own = values.slice(from, to).filter(Number.isFinite);
    const logs = own.map(Math.log1p);
    let [rise, lowest] = [0, Infinity];
    for (const value of logs) [rise, lowest] = [Math.max(rise, value - lowest), Math.min(lowest, value)];
    const recorded = own.length / Math.max(1, to - from);
    return { fromSeconds, toSeconds, rise: recorded * (rise + 1e-3), level: recorded * (meanOf(own) || 0) };
  });
  return picks.flatMap((by) => {
    const [best] = left.toSorted((a, b) => b[by] - a[by]);
    if (!best) return [];
    const { fromSeconds, toSeconds } = best;
    left = left.filter((other) => other.toSeconds <= fromSeconds || other.fromSeconds >= toSeconds);
    return [{ fromSeconds, toSeconds }];
  });
}

export function settlingSeconds(stretchSeconds: number): number {
  return 60 * Math.round(Math.min(15, stretchSeconds / 5 / 60));
}

/** The recorded pods and backlog at a moment, in the form of a run's timelines. Targets get equal shares. */
export function recordedState(
  { targets, stages }: Scenario,
  samples: Map<string, Samples>,
  atSeconds: number,
): Pick<Result, "targets"> {
  const share = (series: Samples | undefined, among: number, name: string): Record<string, Float64Array> => {
    const value = series ? valueAt(series.seconds, series.values, atSeconds, true) : Number.NaN;
    return Number.isNaN(value) ? {} : { [name]: Float64Array.of(Math.max(0, Math.round(value / among))) };
  };
  const timeline = {
    seconds: Float64Array.of(atSeconds),
    ...share(samples.get("replicas") ?? samples.get("ready"), targets.length, "desired"),
    ...share(samples.get("backlog") ?? samples.get("visible"), stages.length, "backlog"),
  };
  return { targets: targets.map(({ name }) => ({ name, timeline, decisions: [], pods: [] })) };
}
