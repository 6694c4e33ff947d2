// Chooses the stretches of a long run or recording that say most about it.

import { clamp } from "es-toolkit";
import { countUpTo } from "../../sim/signal.js";
import type { Span } from "../../sim/span.js";
import { countUp, maxOf } from "../../sim/statistics.js";

/** The stretches to choose among: all are `lengthSeconds` long, and start at `firstSeconds` and every `stepSeconds` after. */
export interface Candidates {
  durationSeconds: number;
  lengthSeconds: number;
  stepSeconds: number;
  firstSeconds?: number;
}

/** Offers stretches, the best first. */
export type Criterion = (frame: Candidates) => Span[];

/** The share of a stretch that comes before its hardest moment, in which the autoscaler gets there by itself. */
const LEAD = 2 / 3;

/** For each criterion in turn, its best stretch that overlaps none before it. */
export function chooseStretches(frame: Candidates, criteria: Criterion[]): Span[] {
  const chosen: Span[] = [];
  const isFree = ({ fromSeconds, toSeconds }: Span): boolean =>
    chosen.every((other) => other.fromSeconds >= toSeconds || fromSeconds >= other.toSeconds);
  for (const criterion of criteria) chosen.push(...criterion(frame).filter(isFree).slice(0, 1));
  return chosen;
}

/** The one that leads up to a series' highest value, if that is above 0. */
export function aroundPeak(seconds: Float64Array, values: Float64Array): Criterion {
  return ({ durationSeconds, lengthSeconds, stepSeconds }) => {
    const onStep = (time: number): number => Math.round(time / stepSeconds) * stepSeconds;
    const peak = maxOf(values);
    const fromSeconds = onStep(
      clamp(seconds[values.indexOf(peak)] - LEAD * lengthSeconds, 0, durationSeconds - lengthSeconds),
    );
    const toSeconds = Math.min(durationSeconds, fromSeconds + Math.max(stepSeconds, onStep(lengthSeconds)));
    return peak > 0 ? [{ fromSeconds, toSeconds }] : [];
  };
}

/** All of them, by a measure of the series within each. Its first `skippedSeconds` are not looked at. */
export function byMeasure(
  seconds: ArrayLike<number>,
  values: ArrayLike<number>,
  measure: (within: number[]) => number,
  skippedSeconds = 0,
): Criterion {
  return ({ durationSeconds, lengthSeconds, stepSeconds, firstSeconds = 0 }) =>
    countUp(Math.floor((durationSeconds - firstSeconds - lengthSeconds) / stepSeconds) + 1)
      .map((index) => {
        const fromSeconds = firstSeconds + index * stepSeconds;
        const stretch = { fromSeconds, toSeconds: fromSeconds + lengthSeconds };
        const [from, to] = [fromSeconds + skippedSeconds, stretch.toSeconds].map((at) => countUpTo(seconds, at));
        return { stretch, value: measure(countUp(to - from, from).map((row) => values[row])) };
      })
      .sort((a, b) => b.value - a.value)
      .map(({ stretch }) => stretch);
}

/** Only the first, or only the middle one, of what a criterion offers. */
export function only(place: "best" | "middle", criterion: Criterion): Criterion {
  return (frame) => {
    const offered = criterion(frame);
    return [offered[place === "best" ? 0 : offered.length >> 1]];
  };
}
