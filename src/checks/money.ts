// Cost as money a month.

import type { Scenario } from "../engine/scenario.js";
import { formatNumber } from "../messages/format.js";

const MONTH_SECONDS = 730 * 3600;

/** `cost` is that of the whole scenario. */
export function perMonth(cost: number, { durationSeconds }: Pick<Scenario, "durationSeconds">): number {
  return Math.round((100 * cost * MONTH_SECONDS) / durationSeconds) / 100 + 0;
}

/** A price that the user states has no currency. */
export function monthlyText(amount: number, isListPrice: boolean): string {
  const size = Math.abs(amount);
  return `${isListPrice ? "$" : ""}${size < 10 ? size.toFixed(2) : formatNumber(Math.round(size))} a month`;
}
