/// <reference path="./statistics-libraries.d.ts" />
import jStat from "jstat";
import { quantileNormal } from "vega-statistics";

/** A mean over independent runs, with its 95% confidence interval. */
export interface Interval {
  mean: number;
  low: number;
  high: number;
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** The largest value that is not NaN, without the stack that spreading a long series needs. */
export function maxOf(values: Iterable<number>, least = -Infinity): number {
  let max = least;
  for (const value of values) if (value > max) max = value;
  return max;
}

export function minOf(values: Iterable<number>, most = Infinity): number {
  let min = most;
  for (const value of values) if (value < min) min = value;
  return min;
}

/** The value below which this share of the numbers lie. NaN if there are none. */
export function quantile(values: ArrayLike<number>, share: number): number {
  const sorted = Float64Array.from(values).filter(Number.isFinite).sort();
  return sorted[Math.round(share * (sorted.length - 1))] ?? Number.NaN;
}

/** Student's interval. One value gives an interval of no width. */
export function intervalOf(values: readonly number[]): Interval {
  const centre = mean(values);
  const freedom = values.length - 1;
  if (freedom === 0) return { mean: centre, low: centre, high: centre };
  const t = jStat.studentt.inv(0.975, freedom);
  const half = t * Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / freedom / values.length);
  return { mean: centre, low: centre - half, high: centre + half };
}

/** Drops the noise of floating point, so that 0.1 + 0.2 is written, and compared, as 0.3. */
export function tidy(value: number): number {
  return Math.abs(value) < 1e9 ? Math.round(value * 1e6) / 1e6 + 0 : value;
}

/** The value below which this share of a standard normal distribution lies. */
export function normalQuantile(share: number): number {
  // The message loop calls this, and jStat's takes three times as long.
  return quantileNormal(share);
}

export function countUp(count: number, from = 0): number[] {
  return Array.from({ length: count }, (_, index) => from + index);
}
