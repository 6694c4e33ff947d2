// Finds the expectations whose outcome could turn on the batched engine's error.

import { judge, type Outcome } from "../../checks/judge.js";
import { figureAt } from "../../engine/figures.js";
import type { EngineCheck, Result } from "../../engine/result.js";
import type { Expectation } from "../../engine/scenario.js";
import type { Simulation } from "../../engine/simulate.js";
import { scopeOf } from "../../engine/summary.js";
import { Problems } from "../../messages/problems.js";
import { sum } from "../../sim/statistics.js";
import { gapOf } from "./exact-check.js";
import { toleranceOf } from "./tolerance.js";

/** The share of messages beyond a percentile's limit may be wrong by this factor. */
const TAIL_FACTOR = 1.5;

export interface BatchedRun {
  simulation: Simulation;
  result: Result;
  check: EngineCheck;
}

/** The texts of those that are near their limits. One that cannot be judged here, for lack of a baseline, counts too. */
export function nearLimit(own: BatchedRun, baseline?: BatchedRun): string[] {
  const isNear = (expectation: Expectation): boolean => {
    const { key, value, baselineFactor, operator } = expectation;
    const { near, floor } = toleranceOf(key);
    const measured = [own, baseline].flatMap((run) => run?.check.figures.filter((each) => each.key === key) ?? []);
    const factor = 1 + near + sum(measured.map((each) => Math.min(1, gapOf(each))));
    const judged = (limit: Partial<Expectation>): Outcome =>
      judge({ ...expectation, ...limit }, own.result, baseline?.result);
    const { actual, bound } = judged({});
    const [low, high] = [-1, 1].map((side) => ({
      value: value * factor ** side + side * floor,
      baselineFactor: baselineFactor && baselineFactor * factor ** side,
    }));
    // What never happened, here or with the exact engine on the hardest stretches, is not near to happening.
    if (bound === 0 && judged({ operator: "==" }).passed && measured.length === 0) return false;
    if (operator === "==" || operator === "!=")
      return actual === null || (actual <= bound * factor + floor && actual >= bound / factor - floor);
    return judged(low).passed !== judged(high).passed || isAtCliff(own.simulation, key, bound / factor, bound * factor);
  };
  return own.simulation.world.scenario.expect
    .filter((each) => new Problems().attempt(() => isNear(each)) ?? true)
    .map(({ text }) => text);
}

/** If about 1% of the messages met an overload, the p99 is far from its limit, and yet a few more would take it past. */
function isAtCliff({ scopes }: Simulation, key: string, low: number, high: number): boolean {
  const { figure, part } = figureAt(key) ?? {};
  const { of, percent = 100 } = figure?.delay ?? {};
  const scope = scopeOf(scopes, part);
  if (!of || !scope || percent === 100) return false;
  const above = (seconds: number): number =>
    sum(scope.histogramsOf(of).map((histogram) => histogram.countAbove(seconds)));
  const allowed = (1 - percent / 100) * sum(scope.histogramsOf(of).map(({ count }) => count));
  return above(low) > allowed / TAIL_FACTOR && above(high) < allowed * TAIL_FACTOR;
}
