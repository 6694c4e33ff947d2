import { describeOutcome, judge } from "../checks/judge.js";
import type { Result } from "../engine/result.js";
import type { Scenario } from "../engine/scenario.js";
import { inputError } from "../messages/problems.js";
import { testedCause } from "./causes/tested.js";
import { atOnce } from "./engines/advance.js";
import { simulate } from "./engines/rule.js";

export interface ExpectationResult {
  /** The expectation as it is written. */
  text: string;
  passed: boolean;
  /** Null for an empty cell of the timeline. */
  actual: number | null;
  /** What was found and, for a failure, what caused it. */
  message: string;
}

/** Judges a result by the scenario's `expect`. Throws an InputError if there is nothing to judge, or one cannot be. */
export function checkExpectations(
  scenario: Scenario,
  result: Result,
  options: { baseline?: Result } = {},
): ExpectationResult[] {
  if (scenario.expect.length === 0) throw noExpectations(scenario);
  let detailed = result;
  return scenario.expect.map((expectation) => {
    const outcome = judge(expectation, result, options.baseline);
    const { passed, actual } = outcome;
    if (!passed && detailed.targets[0].decisions.length === 0)
      detailed = simulate(scenario, { seed: result.summary.seed, engine: result.summary.engine });
    const cause = passed ? "" : `. ${atOnce(testedCause(outcome, scenario, detailed)).text}`;
    return {
      text: expectation.text,
      passed,
      actual,
      message: describeOutcome(outcome, { inputs: scenario.inputs }) + cause,
    };
  });
}

/** Throws an Error that lists each failed expectation with its cause. */
export function assertExpectations(scenario: Scenario, result: Result, options: { baseline?: Result } = {}): void {
  const failures = checkExpectations(scenario, result, options).filter(({ passed }) => !passed);
  if (failures.length === 0) return;
  const lines = failures.map(({ text, message }) => `  ${text}: ${message}`);
  throw new Error([`${scenario.name} failed on seed ${result.summary.seed}:`, ...lines].join("\n"));
}

export function noExpectations({ name }: Scenario, file?: string): Error {
  const hint = "Add `expect`, for example `expect: [replicas.max <= 10]`.";
  return inputError(
    "no-expectations",
    `${name} has no expectations, so there is nothing to test.`,
    hint,
    file === undefined ? undefined : { file },
  );
}
