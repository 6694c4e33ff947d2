// What a peak costs, beside the same time at today's load.

import { sortBy, sumBy } from "es-toolkit";
import type { Scenario } from "../../engine/scenario.js";
import { hasListPrices } from "../../input/scenario/price.js";
import { formatDuration, listed, roundShare } from "../../messages/format.js";
import { moneyOf } from "../../output/pull-request.js";
import { tidy } from "../../sim/statistics.js";
import type { Score } from "../../trials/score.js";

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

export function costsOfPlan(scenario: Scenario, today: Score, planned: Score | undefined): Costs | null {
  const { cost } = today.figures;
  if (typeof cost !== "number") return null;
  const { figures } = planned ?? today;
  return {
    seconds: scenario.durationSeconds,
    today: cost,
    planned: planned?.figures.cost ?? null,
    listPrices: hasListPrices(scenario.inputs),
    shares: sharesOf(
      scenario.targets.map(({ name }) => ({ name, cost: figures[`targets.${name}.cost`] ?? figures.cost ?? 0 })),
    ),
  };
}

export function sharesOf(parts: { name: string; cost: number }[]): Costs["shares"] {
  const total = sumBy(parts, ({ cost }) => cost);
  return sortBy(
    parts.map(({ name, cost }) => ({ name, share: tidy(cost / total || 0) })),
    [({ share }) => -share],
  );
}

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
