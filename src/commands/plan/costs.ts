// What a peak costs, beside the same time at today's load.

import { sortBy, sumBy } from "es-toolkit";
import type { Scenario } from "../../engine/scenario.js";
import { hasListPrices } from "../../input/scenario/price.js";
import type { Costs } from "../../output/words/costs.js";
import { tidy } from "../../sim/statistics.js";
import type { Score } from "../../trials/score.js";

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
