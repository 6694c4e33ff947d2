// Which engine runs the many trials of one search.
import { batchedObstacles, estimateSeconds } from "../../engine/engine-choice.js";
import type { Engine, Scenario } from "../../engine/scenario.js";

/** A search makes hundreds of runs, so it cannot wait this long for one. */
export const SLOW_RUN_SECONDS = 5;

/** Whether the batched engine can run it at all, if perhaps less accurately. */
export function canBatch(scenario: Scenario): boolean {
  return scenario.stages.length > 0 && batchedObstacles(scenario).every(({ kind }) => kind !== "unmodelled");
}

/**
 * Settles `engine: auto` for one trial of a search that uses this engine. A trial for which the batched engine is
 * less accurate keeps its own choice, unless that would stall the search.
 */
export function onEngine(scenario: Scenario, engine: Engine): Scenario {
  if (scenario.engine !== "auto") return scenario;
  const isSlow = (): boolean => estimateSeconds(scenario, "exact") > SLOW_RUN_SECONDS;
  const takesIt = engine === "exact" || batchedObstacles(scenario).length === 0 || (canBatch(scenario) && isSlow());
  return takesIt ? { ...scenario, engine } : scenario;
}
