// An evenly spaced recording, and the arithmetic on it. NaN is a gap.

import type { Span } from "../../sim/span.js";

/** Each value holds from its own instant to the next: a gauge's reading, or the mean rate over that step. */
export interface Series {
  firstSeconds: number;
  stepSeconds: number;
  values: Float64Array;
}

export function timeOf({ firstSeconds, stepSeconds }: Series, index: number): number {
  return firstSeconds + index * stepSeconds;
}

export function valueAt(series: Series | undefined, seconds: number): number {
  return series?.values[Math.floor((seconds - series.firstSeconds) / series.stepSeconds)] ?? Number.NaN;
}

/** A series on the same instants as `like`. */
export function mapped(like: Series, compute: (value: number, seconds: number, index: number) => number): Series {
  return { ...like, values: like.values.map((value, index) => compute(value, timeOf(like, index), index)) };
}

/** The mean of the values that there are, each weighted by its time within the span. */
export function meanOver(series: Series | undefined, fromSeconds: number, toSeconds: number): number {
  if (!series) return Number.NaN;
  let [total, seconds] = [0, 0];
  const first = Math.max(0, Math.floor((fromSeconds - series.firstSeconds) / series.stepSeconds));
  for (let index = first; index < series.values.length && timeOf(series, index) < toSeconds; index++) {
    if (Number.isNaN(series.values[index])) continue;
    const length = Math.min(toSeconds, timeOf(series, index + 1)) - Math.max(fromSeconds, timeOf(series, index));
    total += series.values[index] * length;
    seconds += length;
  }
  return total / seconds;
}

/** A rate's count over the whole series. */
export function totalOf({ values, stepSeconds }: Series): number {
  return values.reduce((total, value) => total + (value || 0), 0) * stepSeconds;
}

export function secondsWhere(series: Series, holds: (value: number, seconds: number) => boolean): number {
  return totalOf(mapped(series, (value, seconds) => +holds(value, seconds)));
}

/** From the first value to the end of the last. Undefined if there is none. */
export function extentOf(series: Series): Span | undefined {
  const [first, last] = [series.values.findIndex(Number.isFinite), series.values.findLastIndex(Number.isFinite)];
  return first < 0 ? undefined : { fromSeconds: timeOf(series, first), toSeconds: timeOf(series, last + 1) };
}

/** The steps that overlap the span. A series that starts or ends up to two steps short of it is stretched to cover it. */
export function clipped(series: Series, { fromSeconds, toSeconds }: Span): Series {
  const { stepSeconds, values } = series;
  const from = Math.floor((fromSeconds - series.firstSeconds) / stepSeconds);
  const to = Math.ceil((toSeconds - series.firstSeconds) / stepSeconds);
  const [first, last] = [values.findIndex(Number.isFinite), values.findLastIndex(Number.isFinite)];
  const [least, most] = [first - from <= 2 ? first : -Infinity, to - 1 - last <= 2 ? last : Infinity];
  const compute = (_: unknown, index: number): number =>
    values[Math.min(most, Math.max(least, from + index))] ?? Number.NaN;
  return { firstSeconds: timeOf(series, from), stepSeconds, values: Float64Array.from({ length: to - from }, compute) };
}

/** What two spans have in common. */
export function within(part: Span | undefined, whole: Span): Span | undefined {
  const fromSeconds = Math.max(part?.fromSeconds ?? Infinity, whole.fromSeconds);
  const toSeconds = Math.min(part?.toSeconds ?? -Infinity, whole.toSeconds);
  return fromSeconds < toSeconds ? { fromSeconds, toSeconds } : undefined;
}

/** Gaps throughout, on the multiples of the step that cover the span. */
export function blankSeries({ fromSeconds, toSeconds }: Span, stepSeconds: number): Series {
  const firstSeconds = Math.floor(fromSeconds / stepSeconds) * stepSeconds;
  const values = new Float64Array(Math.ceil((toSeconds - firstSeconds) / stepSeconds)).fill(Number.NaN);
  return { firstSeconds, stepSeconds, values };
}

/** On the instants of the first, with a gap only where all have one. */
export function joined(all: Series[], join: (values: number[]) => number): Series | undefined {
  if (all.length < 2) return all.at(0);
  return mapped(all[0], (_, seconds) => {
    const known = all.map((series) => valueAt(series, seconds)).filter(Number.isFinite);
    return known.length > 0 ? join(known) : Number.NaN;
  });
}

/** The means of two series in each block of time, over the steps at which both have a value. */
export function pairedMeans(a: Series, b: Series, blockSeconds: number): [number, number][] {
  const sides = [
    mapped(a, (value, seconds) => value + 0 * valueAt(b, seconds)),
    mapped(a, (value, seconds) => 0 * value + valueAt(b, seconds)),
  ];
  const pairs: [number, number][] = [];
  for (let from = a.firstSeconds; from < timeOf(a, a.values.length); from += blockSeconds) {
    const [first, second] = sides.map((side) => meanOver(side, from, from + blockSeconds));
    if (Number.isFinite(first)) pairs.push([first, second]);
  }
  return pairs;
}
