/// <reference path="./statistics-libraries.d.ts" />
// A mean over independent runs, and how sure it is.

import jStat from "jstat";
import { mean, sum } from "./statistics.js";

/** A mean over independent runs, with its 95% confidence interval. */
export interface Interval {
  mean: number;
  low: number;
  high: number;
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
