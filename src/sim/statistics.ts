/// <reference path="./statistics-libraries.d.ts" />
import { mean as d3Mean, max, min, range } from "d3-array";
import { quantileNormal, regressionLinear } from "vega-statistics";

// With these two, a NaN spreads to the result. `meanOfKnown` leaves it out.
export { mean, sum } from "es-toolkit";

export function meanOfKnown(values: Iterable<number>): number {
  return d3Mean(values) ?? Number.NaN;
}

/** The largest value that is not NaN, and at least `least`. */
export function maxOf(values: Iterable<number>, least = -Infinity): number {
  return Math.max(least, max(values) ?? least);
}

export function minOf(values: Iterable<number>, most = Infinity): number {
  return Math.min(most, min(values) ?? most);
}

export function countUp(count: number, from = 0): number[] {
  return range(from, from + count);
}

/** The value below which this share of the numbers lie. NaN if there are none. */
export function quantile(values: ArrayLike<number>, share: number): number {
  const sorted = Float64Array.from(values).filter(Number.isFinite).sort();
  return sorted[Math.round(share * (sorted.length - 1))] ?? Number.NaN;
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

/** The least-squares line, and the share of the variance that it explains. */
export function lineThrough(xs: number[], ys: number[]): { intercept: number; slope: number; explained: number } {
  const { coef, rSquared } = regressionLinear(
    countUp(xs.length),
    (index) => xs[index],
    (index) => ys[index],
  );
  return { intercept: coef[0], slope: coef[1], explained: rSquared };
}

/** Two significant digits: a guess should not look measured. */
export function roughly(value: number): number {
  return Number(value.toPrecision(2));
}
