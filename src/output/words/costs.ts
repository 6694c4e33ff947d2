// What a peak costs, in words.

import { formatDuration, listed, roundShare } from "../../messages/format.js";
import { moneyOf } from "../pull-request.js";

export interface Costs {
  /** The time that the amounts are for. */
  seconds: number;
  today: number;
  /** Null with no planned load. */
  planned: number | null;
  listPrices: boolean;
  /** Of the planned cost, or else of today's. The largest comes first. */
  shares: { name: string; share: number }[];
}

const MOST_NAMED = 4;

export function costLines(costs: Costs | null): string[] {
  if (!costs) return [];
  const { seconds, today, planned, listPrices, shares } = costs;
  const money = (amount: number): string => moneyOf(amount, listPrices);
  const named = shares.slice(0, MOST_NAMED).map(({ name, share }) => `${name} ${roundShare(share)}`);
  const amounts =
    planned === null
      ? `${money(today)} at today's load`
      : `${money(planned)} at the planned load, and ${money(today)} at today's`;
  return [
    `Over ${spanOfCosts(seconds)}, the cost is ${amounts}${listPrices ? ", at list prices" : ""}.${shares.length > 1 ? ` The ${shares.length > MOST_NAMED ? "largest " : ""}shares are ${listed(named)}.` : ""}`,
  ];
}

/** A recording of a day lacks a few seconds of it. */
export function spanOfCosts(seconds: number): string {
  return formatDuration(seconds > 3600 ? 60 * Math.round(seconds / 60) : seconds);
}
