// How a variant did over several seeds. This is the one place that says whether it passes.

import { isEqual } from "es-toolkit";
import { closely, formatFigure } from "../checks/judge.js";
import { isFloor, LOSSES, upperBounds } from "../checks/objectives.js";
import { figureAt } from "../engine/figures.js";
import type { Expectation, Scenario } from "../engine/scenario.js";
import { InputError } from "../messages/problems.js";
import { intervalOf } from "../sim/interval.js";
import { tidy } from "../sim/statistics.js";
import type { FigureValues, Trial } from "./trial.js";
import type { Ceiling } from "./watch.js";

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
  figures: FigureValues;
  /** Half the width of each 95% interval that has one. */
  ci95: Record<string, number>;
  expectations: ExpectationScore[];
}

/** One expectation over the seeds that have run. */
export interface SeedTally {
  /** The places of the trials that fail it. */
  failed: number[];
  passed: boolean;
}

/** A run outgrew the simulator. It has failed every expectation, and has no figures. */
export class Overwhelmed extends InputError {}

export function throwIfErrors(trials: Trial[]): Trial[] {
  const { errors, overwhelmed } = trials.find((trial) => trial.errors) ?? {};
  if (errors) throw overwhelmed ? new Overwhelmed(errors) : new InputError(errors);
  return trials;
}

/** On how many of these seeds an expectation may fail. */
function failuresAllowed({ passShare }: Scenario, seeds: number): number {
  return Math.floor((1 - passShare) * seeds + 1e-9);
}

/** The bounds at which a run may stop, because the variant then cannot pass on this many seeds. */
export function ceilingsOf(scenario: Scenario, seeds = 1): Ceiling[] {
  return failuresAllowed(scenario, seeds) > 0 ? [] : upperBounds(scenario).map(({ key, value }) => ({ key, value }));
}

/** A tally for each expectation. The trials may be only the first of `outOf`. */
export function talliesOf(scenario: Scenario, trials: Trial[], outOf = trials.length): SeedTally[] {
  return scenario.expect.map(({ key, value }, index) => {
    const fails = ({ overwhelmed, stopped, outcomes }: Trial): boolean =>
      overwhelmed || (stopped ? isEqual(stopped.ceiling, { key, value }) : !outcomes[index].passed);
    const failed = trials.flatMap((trial, place) => (fails(trial) ? place : []));
    return { failed, passed: failed.length <= failuresAllowed(scenario, outOf) };
  });
}

export function failsAny({ overwhelmed, stopped, outcomes }: Trial): boolean {
  return overwhelmed || stopped !== undefined || outcomes.some(({ passed }) => !passed);
}

/** The first expectation that can no longer pass on `outOf` seeds, with its worst figure if every run has one. */
export function failureIn(scenario: Scenario, trials: Trial[], outOf: number): string | undefined {
  const index = talliesOf(scenario, trials, outOf).findIndex(({ passed }) => !passed);
  if (index < 0) return undefined;
  const expectation = scenario.expect[index];
  const outcomes = trials.flatMap((trial) => trial.outcomes[index] ?? []);
  if (outcomes.length < trials.length) return expectation.text;
  return describeExpectation({ ...expectation, ...worstOf(expectation, outcomes) });
}

function worstOf({ operator }: Expectation, outcomes: Trial["outcomes"]): Pick<ExpectationScore, "actual" | "bound"> {
  const sign = isFloor({ operator }) ? -1 : 1;
  const badness = ({ actual, bound }: Trial["outcomes"][number]): number => {
    const gap = actual === null ? Infinity * sign : actual - bound;
    return operator === "==" ? Math.abs(gap) : gap * sign;
  };
  const [{ actual, bound }] = outcomes.toSorted((a, b) => +a.passed - +b.passed || badness(b) - badness(a));
  return { actual, bound };
}

/** The trials must have come to their end. */
export function scoreOf(scenario: Scenario, trials: Trial[]): Score {
  const expectations = talliesOf(scenario, trials).map(({ passed, failed }, index): ExpectationScore => {
    const expectation = scenario.expect[index];
    const { text, key } = expectation;
    const outcomes = trials.map((trial) => trial.outcomes[index]);
    return { text, key, passed, seedsPassed: trials.length - failed.length, ...worstOf(expectation, outcomes) };
  });
  const figures: FigureValues = {};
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

export function describeExpectation({
  text,
  key,
  actual,
  bound,
}: Omit<ExpectationScore, "passed" | "seedsPassed">): string {
  const found = formatFigure(key, actual);
  return `${text} (${found === formatFigure(key, bound) && actual !== bound ? closely(key, actual, bound) : found})`;
}

export function describeFailures(scores: ExpectationScore[]): string {
  return scores.flatMap((each) => (each.passed ? [] : [describeExpectation(each)])).join(" and ");
}

/** The kinds of work that one variant loses more of than another. */
export function extraLosses(figures: FigureValues, than: FigureValues, keys: string[] = LOSSES): string[] {
  return keys.filter((key) => (figures[key] ?? 0) > (than[key] ?? 0));
}
