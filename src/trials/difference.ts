// How much two policies differ in a figure, and whether that is more than chance.
import type { Summary } from "../engine/result.js";
import { type Interval, intervalOf } from "../sim/interval.js";
import { tidy } from "../sim/statistics.js";

/**
 * Each value less the base's on the same seed, so that the luck of the traffic cancels. It is in multiples of `unit`.
 * A seed on which either has no value is left out. Null if that leaves too few for an interval.
 */
export function differenceOf(values: (number | null)[], base: (number | null)[], unit = 1): Interval | null {
  const known = pairedDifferences(values, base);
  if (known.length < (values.length > 1 ? 2 : 1)) return null;
  const { mean, low, high } = intervalOf(known.map((difference) => difference / unit));
  return { mean: tidy(mean), low: tidy(low), high: tidy(high) };
}

export function pairedDifferences(values: (number | null)[], base: (number | null)[]): number[] {
  return values.map((value, seed) => (value ?? Number.NaN) - (base[seed] ?? Number.NaN)).filter(Number.isFinite);
}

/** Whether its 95% interval leaves out 0. One seed gives no interval, which only a replay can do without. */
export function isClear(difference: Interval | null, { seeds, mode }: Pick<Summary, "seeds" | "mode">): boolean {
  return difference !== null && (seeds > 1 || mode === "replay") && (difference.low > 0 || difference.high < 0);
}
