// A scenario run on one or more seeds, and judged.

import type { Cause } from "../checks/cause.js";
import { meanSummary, rangesOf } from "../checks/figures.js";
import type { Outcome } from "../checks/judge.js";
import type { Result, Summary } from "../engine/result.js";
import type { Scenario } from "../engine/scenario.js";
import type { Settings } from "../input/scenario/overrides.js";
import { invariant } from "../sim/invariant.js";
import { countUp } from "../sim/statistics.js";
import type { Plausible } from "./recipe.js";
import type { Runner } from "./runner.js";
import { talliesOf, throwIfErrors } from "./score.js";
import { runTrial, type Task, type Trial } from "./trial.js";

/** An expectation over all the seeds. `outcome` is that of the first seed to fail it, if one did. */
export interface Check {
  passed: boolean;
  seedsPassed: number;
  outcome: Outcome;
  seed: number;
  /** The plausible values that this seed ran on, if not the scenario's own. */
  settings?: Settings;
  cause?: Cause;
}

export interface Study {
  scenario: Scenario;
  /** The first seed's, in full. */
  result: Result;
  /** The mean over the seeds. */
  summary: Summary;
  summaries: Summary[];
  checks: Check[];
  /** How many sets of plausible values the later seeds drew on. */
  plausible: number;
}

export interface StudyOptions extends Pick<Task, "baseline" | "mostSeconds"> {
  seeds?: number;
  /** Whether the first seed keeps its decisions and pods. */
  detail?: boolean;
  /** The later seeds run on these in turn, and then start again from the scenario's own values. */
  plausible?: Plausible[];
}

/** Throws an InputError if a seed cannot be run or judged. */
export async function studyOn(
  runner: Pick<Runner, "run">,
  scenario: Scenario,
  options: StudyOptions = {},
): Promise<Study> {
  const steps = studySteps(scenario, options);
  let step = steps.next();
  while (!step.done) step = steps.next(await Promise.all(step.value.map((task) => runner.run(task))));
  return step.value;
}

/** The same on this thread alone, as a report's page needs it. */
export function study(scenario: Scenario, options: StudyOptions = {}): Study {
  const steps = studySteps(scenario, options);
  let step = steps.next();
  while (!step.done) step = steps.next(step.value.map((task) => runTrial(task)));
  return step.value;
}

/** Yields each round of tasks, and takes their trials. */
function* studySteps(scenario: Scenario, options: StudyOptions): Generator<Task[], Study, Trial[]> {
  const { seeds = 1, detail = true, baseline, mostSeconds, plausible = [] } = options;
  const models = [{ scenario, baseline, settings: undefined }, ...plausible];
  const modelOf = (seedIndex: number): (typeof models)[number] => models[seedIndex % models.length];
  const tasks = countUp(seeds).map((seedIndex): Task => {
    const keep = seedIndex > 0 ? "summary" : detail ? "detail" : "timeline";
    const model = modelOf(seedIndex);
    return {
      scenario: model.scenario,
      baseline: model.baseline,
      seedIndex,
      mostSeconds,
      keep,
      causes: keep === "detail",
    };
  });
  const trials = throwIfErrors(yield tasks);
  const tallies = talliesOf(scenario, trials).map(({ passed, failed }) => ({
    passed,
    seedsPassed: seeds - failed.length,
    shown: failed[0] ?? 0,
  }));
  // A failing seed is run again, this time with its decisions, to find the cause.
  const again = [...new Set(tallies.flatMap(({ passed, shown }) => (passed || tasks[shown].causes ? [] : shown)))];
  const explained = throwIfErrors(
    yield again.map(
      (seed): Task => ({
        ...tasks[seed],
        scenario: { ...tasks[seed].scenario, engine: trials[seed].engine ?? "exact" },
        keep: undefined,
        causes: true,
      }),
    ),
  );
  const checks = tallies.map(({ passed, seedsPassed, shown }, index): Check => {
    const { cause, ...outcome } = (explained[again.indexOf(shown)] ?? trials[shown]).outcomes[index];
    return {
      passed,
      seedsPassed,
      outcome: { expectation: modelOf(shown).scenario.expect[index], ...outcome },
      seed: scenario.seed + shown,
      settings: modelOf(shown).settings,
      cause: passed ? undefined : cause,
    };
  });
  const [{ result }] = trials;
  invariant(result !== undefined, "the first seed keeps its result");
  const summaries = trials.flatMap(({ summary }) => summary ?? []);
  const drawn = Math.min(plausible.length, seeds - 1);
  const { calibration } = scenario;
  // The exact engine may have decided some seeds and not others.
  const batched = summaries.find(({ engine }) => engine === "batched");
  const summary = {
    ...meanSummary(summaries),
    ...(batched && { engine: batched.engine, engineCheck: batched.engineCheck }),
    ...(drawn > 0 && { ranges: rangesOf(summaries) }),
    ...(calibration && { calibration }),
  };
  return { scenario, result, summary, summaries, checks, plausible: drawn };
}

export type StudyRequest = StudyOptions & { scenario: Scenario };
