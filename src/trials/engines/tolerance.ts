// How far the two engines may differ in a figure or a column, by what it stands for.
import { figureAt, meaningOf } from "../../engine/figures.js";

/** Amounts differ if they are more than `share` of the smaller apart, and also more than `floor`. */
export interface Tolerance {
  /** Beyond this, the engines disagree on a stretch. One seed leaves much to chance, so it is wide. */
  agreed: number;
  /** Within this of its limit, a whole run's figure is near it, even if no error was measured. */
  near: number;
  floor: number;
}

export function toleranceOf(key: string): Tolerance {
  const { about, unit, better } = meaningOf(key);
  const found = figureAt(key);
  const { delay, grows } = found?.figure ?? {};
  if (about === "fleet" && (unit === "hours" || found?.key === "cost")) return { agreed: 0.05, near: 0.05, floor: 0 };
  if (about === "fleet" && unit === "count") return { agreed: 0.1, near: 0.1, floor: 1 };
  if (delay && delay.percent !== 100) return { agreed: 0.25, near: 0.15, floor: 0.005 };
  // The batched engine estimates what is rare or extreme: a few lost messages, or the longest wait.
  if (about === "loss" || (grows && better === "lower")) return { agreed: 0.25, near: 1, floor: 10 };
  if (about === "waiting" || better === "lower") return { agreed: 1, near: 1, floor: unit === "count" ? 10 : 0.05 };
  return { agreed: 0.1, near: 0.1, floor: unit === "count" ? 1 : 0 };
}
