// An evenly spaced recording, and the arithmetic on it. NaN is a gap.

export interface Span {
  fromSeconds: number;
  toSeconds: number;
}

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
