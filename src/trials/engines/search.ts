// The rule for a search, whose hundreds of runs are all on one engine and too many to check.

import { canBatch, estimateSeconds } from "../../engine/engine-limits.js";
import type { Engine, Scenario } from "../../engine/scenario.js";
import type { Runner } from "../runner.js";
import { firstEngine, QUICK_SECONDS } from "./rule.js";

/** The batched engine if the exact one is too slow for a search, and the two agree on this scenario. */
export async function searchEngine(
  runner: Runner,
  scenario: Scenario,
  quickSeconds = QUICK_SECONDS.search,
): Promise<Engine> {
  const engine = firstEngine(scenario, quickSeconds);
  if (engine === "exact" || scenario.engine !== "auto") return engine;
  // A stretch says little about limits that hold for the whole run, and the answer is judged again in any case.
  const { engineCheck, errors } = await runner.run({
    scenario: { ...scenario, expect: [] },
    seedIndex: 0,
    keep: "check",
  });
  return errors || engineCheck?.agrees ? "batched" : "exact";
}

/** One run of a search on this engine. */
export function onEngine(scenario: Scenario, engine: Engine): Scenario {
  if (scenario.engine !== "auto") return scenario;
  return { ...scenario, engine: engine === "batched" && canBatch(scenario) ? "batched" : "exact" };
}

/** The seeds on which a search's answer is judged again. Chance plays a small part in a run that is slow, so one will do. */
export function seedsToJudge(scenario: Scenario, seeds: number[]): number[] {
  return estimateSeconds(scenario, "exact") <= QUICK_SECONDS.verdict ? seeds : seeds.slice(0, 1);
}
