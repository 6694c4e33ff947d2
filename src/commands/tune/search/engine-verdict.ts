// A search on the batched engine only finds the finalists. Whether one passes is not left to that engine.

import { pick } from "es-toolkit";
import { costKeyOf } from "../../../checks/figures.js";
import { canBatch } from "../../../engine/engine-limits.js";
import type { Scenario } from "../../../engine/scenario.js";
import { countUp } from "../../../sim/statistics.js";
import { seedsToJudge } from "../../../trials/engines/search.js";
import type { Runner } from "../../../trials/runner.js";
import type { TuneRequest } from "../request.js";
import type { Candidate } from "./candidate.js";

/** Corrects the outcomes of a policy's first runs, or rejects it. */
export type Judge = (candidate: Candidate, seeds: number, isToday: boolean) => Promise<void>;

export function judgeFor({ variants, options }: TuneRequest, runner: Runner): Judge {
  // Range that were taken from the batched engine's own figures share its error, so being near them says nothing.
  const onlyChecks = variants.today.engine === "batched" || options.boundsFromToday;
  return async (candidate, seeds, isToday) => {
    const scenario = variants.scenarioOf(candidate.settings);
    if (scenario.engine === "auto" && !canBatch(scenario)) return;
    if (!onlyChecks) return judgeAsTest(candidate, scenario, seeds, runner);
    if (candidate.judged) return;
    const expect = options.boundsFromToday ? [] : scenario.expect;
    const { engineCheck: check } = await runner.run({ scenario: { ...scenario, expect }, seedIndex: 0, keep: "check" });
    candidate.judged = { engine: "batched", check, seeds };
    if (!check?.agrees && !isToday) candidate.rejected = { by: "engine" };
  };
}

/** Runs it as `test` would. Its cost stays the batched engine's, so that it can still be set against the others'. */
async function judgeAsTest(candidate: Candidate, scenario: Scenario, seeds: number, runner: Runner): Promise<void> {
  const indexes = seedsToJudge(scenario, countUp(seeds)).slice(candidate.judged?.seeds ?? 0);
  const judged = await Promise.all(indexes.map((seedIndex) => runner.run({ scenario, seedIndex })));
  const keys = scenario.expect.map(({ key }) => key).filter((key) => key !== costKeyOf(scenario));
  for (const [place, { errors, engine = "exact", engineCheck, outcomes, figures }] of judged.entries()) {
    if (errors) {
      candidate.rejected = { by: "invalid", message: errors[0].message };
      return;
    }
    const trial = candidate.trials[indexes[place]];
    candidate.trials[indexes[place]] = { ...trial, outcomes, figures: { ...trial.figures, ...pick(figures, keys) } };
    candidate.judged = { engine, check: engineCheck, seeds };
  }
}
