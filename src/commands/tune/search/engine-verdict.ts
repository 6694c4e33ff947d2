// A search on the batched engine only finds the finalists. Whether one passes is not left to that engine.

import { pick } from "es-toolkit";
import { costKeyOf } from "../../../checks/figures.js";
import { upperBounds } from "../../../checks/objectives.js";
import { canBatch, estimateSeconds } from "../../../engine/engine-limits.js";
import type { Expectation, Scenario } from "../../../engine/scenario.js";
import { NEAR_FAILURE } from "../../../engine/warnings.js";
import { countUp } from "../../../sim/statistics.js";
import { QUICK_SECONDS } from "../../../trials/engines/rule.js";
import { seedsToJudge } from "../../../trials/engines/search.js";
import { toleranceOf } from "../../../trials/engines/tolerance.js";
import type { Runner } from "../../../trials/runner.js";
import type { Trial } from "../../../trials/trial.js";
import { isUnchecked } from "../advice/evidence.js";
import type { TuneRequest } from "../request.js";
import type { Candidate, RunRule } from "./candidate.js";

/** The difference between the engines that their check usually finds, which widens what counts as near. */
const ENGINES_DIFFER = 0.1;

/** Corrects the outcomes of a policy's first runs, or rejects it. */
export type Judge = (candidate: Candidate, seeds: number, isToday: boolean) => Promise<void>;

export function judgeFor({ variants, loaded, objectivesStated }: TuneRequest, runner: Runner): Judge | undefined {
  if (!objectivesStated && isUnchecked(loaded, false)) return undefined;
  // Bounds that were taken from the batched engine's own figures share its error, so being near them says nothing.
  const onlyChecks = variants.today.engine === "batched" || !objectivesStated;
  return async (candidate, seeds, isToday) => {
    const scenario = variants.scenarioOf(candidate.settings);
    if (scenario.engine === "auto" && !canBatch(scenario)) return;
    if (!onlyChecks) return judgeAsTest(candidate, scenario, seeds, runner);
    // Today's policy has been checked already, when the engine was chosen.
    if (candidate.judged || (isToday && !objectivesStated)) return;
    const expect = objectivesStated ? scenario.expect : [];
    const { engineCheck: check } = await runner.run({ scenario: { ...scenario, expect }, seedIndex: 0, keep: "check" });
    candidate.judged = { engine: "batched", check, seeds };
    if (!check?.agrees && !isToday)
      candidate.rejected = {
        by: "engine",
        why: "passes with the batched engine, which the exact one does not confirm",
      };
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

/** Where an exact run is too slow for a search, a policy must keep clear of all that would need one, if today's does. */
export function engineRule({ variants, engine, objectivesStated, options }: TuneRequest): RunRule | undefined {
  const isSlow = estimateSeconds(variants.today, "exact") > QUICK_SECONDS.verdict;
  if (engine !== "batched" || variants.today.engine !== "auto" || options.axes || (objectivesStated && !isSlow))
    return undefined;
  const nearFailure = (trials: Trial[]): boolean =>
    trials.some(({ warnings }) => warnings.some(({ code }) => code === NEAR_FAILURE));
  return (scenario, trials, base) => {
    if (nearFailure(trials) && !nearFailure(base))
      return { by: "engine", why: "comes near an OOM kill or a failed probe" };
    const isNear = ({ key, value }: Expectation, own: Trial[]): boolean => {
      const { near, floor } = toleranceOf(key);
      return own.some(({ figures }) => (figures[key] ?? 0) * (1 + near + ENGINES_DIFFER) + floor > value);
    };
    const near = upperBounds(scenario).find((each) => objectivesStated && isNear(each, trials) && !isNear(each, base));
    return near && { by: "engine", why: `comes too near \`${near.text}\` for the batched engine to settle` };
  };
}
