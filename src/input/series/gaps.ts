// Finds the holes and empty values of a series, and fills them as the user asked.

import type { Place } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { inputError, type Problems } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import { LIMITS } from "../limits.js";
import { formatTime, type Points, quote, setting } from "./source.js";
import { findStep } from "./spacing.js";
import type { SeriesOptions } from "./types.js";

export interface Gaps {
  /** Runs of absent or empty points. */
  count: number;
  points: number;
  /** Where the longest starts, and how long it is. */
  longestAtSeconds?: number;
  longestSeconds: number;
}

/** Points in ascending order on their step. NaN is a gap. */
export interface Stepped extends Points {
  stepSeconds: number;
}

/** Puts NaN at each step that a regular series skips. */
export function markHoles(points: Points, expectsHoles: boolean, at: Place): Stepped {
  const { stepSeconds, regular } = findStep(points, expectsHoles);
  if (!regular) return { ...points, stepSeconds };
  const times = points.seconds;
  const skipped = (index: number): number =>
    index + 1 < times.length ? Math.max(0, Math.round((times[index + 1] - times[index]) / stepSeconds - 0.01) - 1) : 0;
  let total = times.length;
  let widest = 0;
  for (let index = 0; index < times.length; index++) {
    total += skipped(index);
    if (skipped(index) > skipped(widest)) widest = index;
  }
  if (total === times.length) return { ...points, stepSeconds };
  if (total > LIMITS.seriesPoints) {
    const [from, to] = [widest, widest + 1].map((index) => formatTime(times[index], points.clock === "epoch"));
    const message = `With its gaps filled, the series has more than the limit of ${plural(LIMITS.seriesPoints, "point")}.`;
    throw inputError("limit", message, `The longest gap runs from ${from} to ${to}: check those times.`, at);
  }
  const seconds: number[] = [];
  const values: number[] = [];
  for (let index = 0; index < times.length; index++) {
    for (let slot = 0, count = skipped(index); slot <= count; slot++) {
      seconds.push(times[index] + slot * stepSeconds);
      values.push(slot === 0 ? points.values[index] : Number.NaN);
    }
  }
  return { ...points, seconds, values, stepSeconds };
}

/** The gaps of some series together, as far as they lie in the span. */
export function countGaps(all: Stepped[], { fromSeconds, toSeconds }: Span): Gaps {
  const gaps: Gaps = { count: 0, points: 0, longestSeconds: 0 };
  for (const { seconds, values, stepSeconds } of all) {
    const endOf = (index: number): number => seconds[index + 1] ?? seconds[index] + stepSeconds;
    const isGap = (index: number): boolean =>
      Number.isNaN(values[index]) && endOf(index) > fromSeconds && seconds[index] < toSeconds;
    for (let index = 0; index < values.length; index++) {
      if (!isGap(index)) continue;
      const start = index;
      while (isGap(index)) index++;
      const from = Math.max(seconds[start], fromSeconds);
      const length = Math.min(endOf(index - 1), toSeconds) - from;
      gaps.count++;
      gaps.points += index - start;
      if (length > gaps.longestSeconds) [gaps.longestSeconds, gaps.longestAtSeconds] = [length, from];
    }
  }
  return gaps;
}

/** NaN remains where the metric is missing, which includes a gap with nothing before it to hold. */
export function fillGaps(values: number[], policy: SeriesOptions["gaps"] = "hold"): number[] {
  let held = policy === "zero" ? 0 : Number.NaN;
  return values.map((value) => {
    if (Number.isNaN(value)) return held;
    if (policy === "hold") held = value;
    return value;
  });
}

export function describeGaps(name: string, gaps: Gaps, dated: boolean): string {
  const longest = `${Number(gaps.longestSeconds.toFixed(3))} s from ${formatTime(gaps.longestAtSeconds ?? 0, dated)}`;
  const where = gaps.count > 1 ? `in ${plural(gaps.count, "gap")}, the longest ${longest}` : `for ${longest}`;
  return `${quote(name)} has no value at ${plural(gaps.points, "point")}, ${where}.`;
}

export function warnOfGaps(
  summary: string,
  startsEmpty: boolean,
  options: SeriesOptions,
  problems: Problems,
  at: Place,
): void {
  const start = startsEmpty ? " Before the first value, the metric is missing." : "";
  const outcomes = {
    hold: `Each gap is filled with the value before it.${start}`,
    zero: "They are read as zero.",
    missing: "The metric is missing there.",
  };
  const hint = `Set ${setting("gaps", "zero")} if no data means no work, or ${setting("gaps", "missing")} for an outage.`;
  problems.warn("gaps", `${summary} ${outcomes[options.gaps ?? "hold"]}`, options.gaps ? undefined : hint, at);
}
