// The old policy and the shipped one, each simulated on the traffic from before the change and on that since.

import { pick } from "es-toolkit";
import { costKeyOf } from "../../checks/figures.js";
import { dropBaselineExpectations } from "../../checks/judge.js";
import { perMonth } from "../../checks/money.js";
import type { Table } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { asInputError } from "../../messages/problems.js";
import { invariant } from "../../sim/invariant.js";
import { countUp } from "../../sim/statistics.js";
import { QUICK_SECONDS } from "../../trials/engines/rule.js";
import { onEngine, searchEngine } from "../../trials/engines/search.js";
import type { Runner } from "../../trials/runner.js";
import { scoreOf, throwIfErrors } from "../../trials/score.js";
import type { FigureValues, Task } from "../../trials/trial.js";
import type { Case } from "./cases.js";

export interface Run {
  scenario: Scenario;
  /** Means over the seeds. */
  figures: FigureValues;
  /** The first seed's. */
  timeline: Table;
  passed: boolean;
}

export interface WhatIf {
  oldBefore: Run;
  oldSince: Run;
  shippedBefore?: Run;
  /** Unset if the model cannot run it, as when its backlog grows without end. */
  shippedSince?: Run;
}

const SEEDS = 2;

export async function whatIf(
  runner: Runner,
  { old, shipped, predictedSaving }: Case,
  since: Record<"old" | "shipped", Scenario>,
): Promise<WhatIf> {
  const engine = await searchEngine(runner, withoutExpectations(old.scenario), QUICK_SECONDS.recommendation);
  const run = async (given: Scenario, isJudged = false): Promise<Run> => {
    const scenario = onEngine(isJudged ? dropBaselineExpectations(given) : withoutExpectations(given), engine);
    const tasks = countUp(SEEDS).map(
      (seedIndex): Task => ({ scenario, seedIndex, keep: seedIndex === 0 ? "timeline" : undefined }),
    );
    const trials = throwIfErrors(await Promise.all(tasks.map((task) => runner.run(task))));
    const [{ result }] = trials;
    invariant(result !== undefined, "the first seed keeps its result");
    return {
      scenario,
      timeline: result.targets[0].timeline,
      ...pick(scoreOf(scenario, trials), ["figures", "passed"]),
    };
  };
  const ifPossible = (given: Scenario): Promise<Run | undefined> =>
    run(given, true).catch((error) => void asInputError(error));
  return {
    oldBefore: await run(old.scenario),
    oldSince: await run(since.old),
    shippedBefore: predictedSaving === undefined ? await ifPossible(shipped.scenario) : undefined,
    shippedSince: await ifPossible(since.shipped),
  };
}

function withoutExpectations(scenario: Scenario): Scenario {
  return { ...scenario, expect: [] };
}

/** What the run would have cost with the recorded replicas in place of the model's. */
function asRecorded({ figures }: Run): number {
  return 1 / (1 + (figures["backtest.replicas.podHoursError"] ?? Number.NaN));
}

/** The old policy's cost is corrected by how far the model missed its own recording. NaN where it is not known. */
export function costsOf({
  oldBefore,
  oldSince,
  shippedBefore,
  shippedSince,
}: WhatIf): Record<"before" | "expected" | "predicted" | "actual" | "predictedSaving", number> {
  const key = costKeyOf(oldBefore.scenario);
  const monthly = (run: Run | undefined): number =>
    run ? perMonth(run.figures[key] ?? Number.NaN, run.scenario) : Number.NaN;
  const correction = asRecorded(oldBefore) || 1;
  return {
    before: monthly(oldBefore) * correction,
    expected: monthly(oldSince) * correction,
    predicted: monthly(shippedSince) * correction,
    actual: shippedSince ? monthly(shippedSince) * asRecorded(shippedSince) : Number.NaN,
    predictedSaving: 1 - monthly(shippedBefore) / monthly(oldBefore),
  };
}
