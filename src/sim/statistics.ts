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

export function minOf(values: Iterable<number>, most = Infinity): number {
  let min = most;
  for (const value of values) if (value < min) min = value;
  return min;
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

// Peter Acklam's rational approximation, good to 1.2e-9.
const CENTRE_TOP = [
  -39.69683028665376, 220.9460984245205, -275.9285104469687, 138.357751867269, -30.66479806614716, 2.506628277459239,
];
const CENTRE_BOTTOM = [
  -54.47609879822406, 161.5858368580409, -155.6989798598866, 66.80131188771972, -13.28068155288572, 1,
];
const TAIL_TOP = [
  -0.007784894002430293, -0.3223964580411365, -2.400758277161838, -2.549732539343734, 4.374664141464968,
  2.938163982698783,
];
const TAIL_BOTTOM = [0.007784695709041462, 0.3224671290700398, 2.445134137142996, 3.754408661907416, 1];

/** The value below which this share of a standard normal distribution lies. */
export function normalQuantile(share: number): number {
  const polynomial = (factors: number[], x: number): number => factors.reduce((total, factor) => total * x + factor, 0);
  const tail = Math.min(share, 1 - share);
  if (tail < 0.02425) {
    const x = Math.sqrt(-2 * Math.log(tail));
    return (Math.sign(0.5 - share) * polynomial(TAIL_TOP, x)) / polynomial(TAIL_BOTTOM, x);
  }
  const x = share - 0.5;
  return (x * polynomial(CENTRE_TOP, x * x)) / polynomial(CENTRE_BOTTOM, x * x);
}
