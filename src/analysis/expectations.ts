import type { Diagnostic } from "../engine/diagnostic.js";
import { formatDuration, formatNumber, formatShare } from "../engine/format.js";
import type { Result } from "../engine/result.js";
import type { Expectation, Operator, Scenario } from "../engine/scenario.js";
import { simulate } from "../engine/simulate.js";
import { didYouMean, inputError, Problems } from "../input/diagnostics.js";
import { rowsOf, unitOf } from "../input/scenario/expectations.js";
import { tidy } from "../sim/statistics.js";
import { figuresOf } from "./figures.js";

/** One expectation against one run. */
export interface Outcome {
  expectation: Expectation;
  passed: boolean;
  /** The figure; or the column where it first failed, was reached, or came nearest. Null for an empty cell. */
  actual: number | null;
  bound: number;
  /** For a timeline column: whose row that was, and when. */
  target?: string;
  seconds?: number;
}

const HOLDS: Record<Operator, (actual: number, bound: number) => boolean> = {
  "<=": (actual, bound) => actual <= bound,
  "<": (actual, bound) => actual < bound,
  ">=": (actual, bound) => actual >= bound,
  ">": (actual, bound) => actual > bound,
  "==": (actual, bound) => actual === bound,
  "!=": (actual, bound) => actual !== bound && !Number.isNaN(actual),
};

/** In these an empty cell means that nothing happened. In any other it means a failure, which meets no expectation. */
const SPARSE_COLUMN = /^(waitMax|latencyMax|observed)/;

/** A figure or a cell in its unit, for people. */
export function formatFigure(key: string, value: number | null): string {
  if (value === null) return "empty";
  const unit = unitOf(key);
  if (unit === "seconds") return formatDuration(value);
  return unit === "share" ? formatShare(value) : `${formatNumber(value)}${unit === "rate" ? "/s" : ""}`;
}

/** Refuses an expectation on a figure that this scenario will not have, before any time is spent on the run. */
export function checkFigureKeys(scenario: Scenario): void {
  const named = scenario.expect.filter(({ form }) => form === "summary");
  if (named.length === 0) return;
  const moment = { ...scenario, durationSeconds: 0.001, cluster: { ...scenario.cluster, syncPhaseSeconds: 0 } };
  const figures = figuresOf(simulate(moment, { detail: false }).summary);
  const problems = new Problems();
  for (const { key, at } of named.filter(({ key }) => !figures.has(key))) {
    const hint = /^(desired|ready|pending|starting|terminating|visible|inFlight|oldestAge|metric:.*)$/.test(key)
      ? `That is a column of the timeline: write { always: ${key} ... } or { by: 5m, reach: ${key} ... }.`
      : didYouMean(key, [...figures.keys()]);
    problems.error("invalid-expectation", `The summary has no figure ${key}.`, hint, at);
  }
  problems.throwIfErrors();
}

/** Throws an InputError for an expectation that cannot be judged: it must never pass by default. */
export function judge(expectation: Expectation, result: Result, baseline?: Result): Outcome {
  if (expectation.baselineFactor !== undefined && !baseline) {
    throw cannotJudge(
      expectation,
      "it refers to a baseline, and there is none",
      "Pass the base branch's manifests with --baseline FILE.",
    );
  }
  return expectation.form === "summary"
    ? judgeFigure(expectation, result, baseline)
    : judgeColumn(expectation, result, baseline);
}

function cannotJudge({ text, at }: Expectation, why: string, hint: string): Error {
  return inputError("invalid-expectation", `"${text}" cannot be checked: ${why}.`, hint, at);
}

function judgeFigure(expectation: Expectation, result: Result, baseline?: Result): Outcome {
  const { key, operator, value, baselineFactor } = expectation;
  const figureIn = ({ summary }: Result, run: string): number => {
    const figures = figuresOf(summary);
    const figure = figures.get(key);
    if (figure === undefined)
      throw cannotJudge(expectation, `${run} has no figure ${key}`, didYouMean(key, [...figures.keys()]));
    if (figure === null)
      throw cannotJudge(
        expectation,
        `${key} has no samples in ${run}`,
        "Check that the load brings work, and that what the figure needs is stated.",
      );
    return figure;
  };
  const actual = figureIn(result, "the run");
  const bound = tidy(
    value + (baseline && baselineFactor !== undefined ? baselineFactor * figureIn(baseline, "the baseline") : 0),
  );
  return { expectation, passed: HOLDS[operator](actual, bound), actual, bound };
}

function judgeColumn(expectation: Expectation, result: Result, baseline?: Result): Outcome {
  const { key, operator, value, baselineFactor, form } = expectation;
  const outcomes = result.targets.flatMap(({ name, timeline }, index): Outcome[] => {
    if ((expectation.target ?? name) !== name || !(key in timeline)) return [];
    const base = baselineFactor === undefined ? undefined : baseline?.targets[index]?.timeline[key];
    if (baselineFactor !== undefined && !base)
      throw cannotJudge(expectation, `the baseline has no column ${key}`, "Compare a column that both have.");
    const boundAt = (row: number): number => tidy(value + (base ? base[row] * (baselineFactor ?? 0) : 0));
    let [chosen, chosenGap, passed] = [-1, Infinity, form === "always"];
    const { 0: phase, 1: second = phase + result.summary.durationSeconds, length } = timeline.seconds;
    const { first, last } = rowsOf(expectation, phase, tidy(second - phase), length);
    for (let row = first; row <= last; row++) {
      const [actual, bound] = [tidy(timeline[key][row]), boundAt(row)];
      if (Number.isNaN(actual + bound) && SPARSE_COLUMN.test(key)) continue;
      // A breach settles `always`, and a hit settles `reach`.
      if (HOLDS[operator](actual, bound) !== passed) {
        [chosen, passed] = [row, !passed];
        break;
      }
      const gap = Math.abs(actual - bound);
      if (chosen < 0 || gap <= chosenGap) [chosen, chosenGap] = [row, Number.isNaN(gap) ? Infinity : gap];
    }
    if (chosen < 0) throw cannotJudge(expectation, `${key} has no value in that window`, "Widen the window.");
    const actual = tidy(timeline[key][chosen]);
    return [
      {
        expectation,
        passed,
        actual: Number.isNaN(actual) ? null : actual,
        bound: boundAt(chosen),
        target: name,
        seconds: timeline.seconds[chosen],
      },
    ];
  });
  if (outcomes.length === 0) throw cannotJudge(expectation, `the timeline has no column ${key}`, "Check its name.");
  return outcomes.find(({ passed }) => !passed) ?? outcomes[0];
}

/** What was expected and what was found, in a few words. */
export function describeOutcome({ expectation, actual, bound, seconds, passed }: Outcome): string {
  const { key, operator, form } = expectation;
  const [found, wanted] = [formatFigure(key, actual), formatFigure(key, bound)];
  // Rounded alike, a near miss would read as "expected <= 1m, got 1m".
  const shown = found === wanted && actual !== bound ? String(actual) : found;
  const when = seconds === undefined ? "" : ` at ${formatDuration(seconds)}`;
  const against = expectation.baselineFactor === undefined ? "" : `, against ${wanted}`;
  if (passed) return `${key} was ${shown}${when}${against}`;
  return `expected ${key} ${operator} ${wanted}, ${form === "reach" ? "but the nearest was" : "got"} ${shown}${when}`;
}

/** The scenario without the expectations that need a baseline, and with a note for each. */
export function dropBaselineExpectations(scenario: Scenario): Scenario {
  const relative = scenario.expect.filter(({ baselineFactor }) => baselineFactor !== undefined);
  const notes = relative.map(
    ({ text, at }): Diagnostic => ({
      severity: "note",
      code: "no-baseline",
      message: `"${text}" is left out: only \`test --baseline\` has a baseline.`,
      at,
    }),
  );
  return {
    ...scenario,
    expect: scenario.expect.filter((expectation) => !relative.includes(expectation)),
    warnings: [...scenario.warnings, ...notes],
  };
}
