// How a variant did over several seeds.

import { formatFigure } from "../checks/judge.js";
import { isFloor, LOSSES } from "../checks/objectives.js";
import { figureAt } from "../engine/figures.js";
import type { Scenario } from "../engine/scenario.js";
import { InputError } from "../messages/problems.js";
import { intervalOf, tidy } from "../sim/statistics.js";

import type { Figures, Task, Trial } from "./trial.js";

/** One expectation over the seeds, with the figure of the seed that did worst. */
export interface ExpectationScore {
  text: string;
  key: string;
  passed: boolean;
  seedsPassed: number;
  actual: number | null;
  bound: number;
}

export interface Score {
  passed: boolean;
  /** Means over the seeds, by the keys of summary.json. */
  figures: Figures;
  /** Half the width of each 95% interval that has one. */
  ci95: Record<string, number>;
  expectations: ExpectationScore[];
}

/** On how many of these seeds an expectation may fail. */
export function failuresAllowed({ passShare }: Scenario, seeds: number): number {
  return Math.floor((1 - passShare) * seeds + 1e-9);
}

export interface TrialRunner {
  run(task: Task): Promise<Trial>;
}

/** Whole runs on these seeds. Throws an InputError if one cannot be judged. */
export async function trialsOf(
  runner: TrialRunner,
  scenario: Scenario,
  seeds: number[],
  columns?: string[],
): Promise<Trial[]> {
  return throwIfErrors(await Promise.all(seeds.map((seedIndex) => runner.run({ scenario, seedIndex, columns }))));
}

export function throwIfErrors(trials: Trial[]): Trial[] {
  const errors = trials.find((trial) => trial.errors)?.errors;
  if (errors) throw new InputError(errors);
  return trials;
}

/** The trials must have come to their end. */
export function scoreOf(scenario: Scenario, trials: Trial[]): Score {
  const expectations = scenario.expect.map(({ text, key, operator }, index): ExpectationScore => {
    const outcomes = trials.map(({ outcomes }) => outcomes[index]);
    const failures = outcomes.filter(({ passed }) => !passed);
    const sign = isFloor({ operator }) ? -1 : 1;
    const badness = ({ actual, bound }: Trial["outcomes"][number]): number => {
      const gap = actual === null ? Infinity * sign : actual - bound;
      return operator === "==" ? Math.abs(gap) : gap * sign;
    };
    const { actual, bound } = (failures.length > 0 ? failures : outcomes).reduce((worst, next) =>
      badness(next) > badness(worst) ? next : worst,
    );
    const passed = failures.length <= failuresAllowed(scenario, trials.length);
    return { text, key, passed, seedsPassed: trials.length - failures.length, actual, bound };
  });
  const figures: Figures = {};
  const ci95: Score["ci95"] = {};
  for (const key of Object.keys(trials[0].figures)) {
    // With one target, its own figures repeat the totals.
    if (key === "durationSeconds" || (scenario.targets.length === 1 && figureAt(key)?.part?.level === "target"))
      continue;
    const values = trials.flatMap((trial) => trial.figures[key] ?? []);
    const interval = values.length > 0 ? intervalOf(values) : undefined;
    figures[key] = interval ? tidy(interval.mean) : null;
    if (interval && values.length > 1) ci95[key] = tidy(interval.high - interval.mean);
  }
  return { passed: expectations.every(({ passed }) => passed), figures, ci95, expectations };
}

export function describeExpectation({ text, key, actual, bound }: ExpectationScore): string {
  const found = formatFigure(key, actual);
  return `${text} (${found === formatFigure(key, bound) && actual !== bound ? actual : found})`;
}

export function describeFailures(scores: ExpectationScore[]): string {
  return scores.flatMap((each) => (each.passed ? [] : [describeExpectation(each)])).join(" and ");
}

/** The kinds of work that one variant loses more of than another. */
export function extraLosses(figures: Figures, than: Figures, keys: string[] = LOSSES): string[] {
  return keys.filter((key) => (figures[key] ?? 0) > (than[key] ?? 0));
}
