/** A mean over independent runs, with its 95% confidence interval. */
export interface Interval {
  mean: number;
  low: number;
  high: number;
}

const STUDENT_T = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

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

/** Student's interval. One value gives an interval of no width. */
export function intervalOf(values: readonly number[]): Interval {
  const centre = mean(values);
  const freedom = values.length - 1;
  if (freedom === 0) return { mean: centre, low: centre, high: centre };
  // Past the table, the first terms of the quantile's expansion in 1 / freedom are within 0.1%.
  const t = STUDENT_T[freedom - 1] ?? 1.96 + 2.372 / freedom + 2.823 / freedom ** 2;
  const half = t * Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / freedom / values.length);
  return { mean: centre, low: centre - half, high: centre + half };
}

/** Drops the noise of floating point, so that 0.1 + 0.2 is written, and compared, as 0.3. */
export function tidy(value: number): number {
  return Math.abs(value) < 1e9 ? Math.round(value * 1e6) / 1e6 + 0 : value;
}
