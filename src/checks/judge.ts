import { columnNamed } from "../engine/columns.js";
import { figureAt, meaningOf } from "../engine/figures.js";
import type { Meaning } from "../engine/meaning.js";
import type { Result } from "../engine/result.js";
import type { Expectation, Operator, Scenario } from "../engine/scenario.js";
import { rowsOf } from "../input/scenario/expectations.js";
import { hasListPrices } from "../input/scenario/price.js";
import type { Diagnostic } from "../messages/diagnostic.js";
import { formatDuration, formatNumber, formatShare, formatTime } from "../messages/format.js";
import { didYouMean, inputError } from "../messages/problems.js";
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

const COMPARISONS: Record<Operator, (actual: number, bound: number) => boolean> = {
  "<=": (actual, bound) => actual <= bound,
  "<": (actual, bound) => actual < bound,
  ">=": (actual, bound) => actual >= bound,
  ">": (actual, bound) => actual > bound,
  "==": (actual, bound) => actual === bound,
  "!=": (actual, bound) => actual !== bound && !Number.isNaN(actual),
};

/** A figure or a cell in its unit, for people. */
export function formatFigure(key: string, value: number | null): string {
  return value === null ? "empty" : formatInUnit(meaningOf(key).unit, value);
}

export function formatInUnit(unit: Meaning["unit"], value: number): string {
  if (unit === "seconds") return formatDuration(value);
  if (unit === "bytes") return `${formatNumber(value / 2 ** 20)}Mi`;
  return unit === "share" ? formatShare(value) : `${formatNumber(value)}${unit === "rate" ? "/s" : ""}`;
}

export function meets({ operator, value }: Expectation, actual: number): boolean {
  return COMPARISONS[operator](actual, value);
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
        "Check that the load is above 0, and that the scenario states the inputs that this figure needs.",
      );
    return figure;
  };
  const bound = tidy(
    value + (baseline && baselineFactor !== undefined ? baselineFactor * figureIn(baseline, "the baseline") : 0),
  );
  // A service that refused every request has no waiting times, and has not met a bound on them.
  const allRefused =
    figureAt(key)?.figure.delay && figuresOf(result.summary).get(key) === null && result.summary.work?.failed;
  if (allRefused) return { expectation, passed: false, actual: null, bound };
  const actual = figureIn(result, "the run");
  return { expectation, passed: COMPARISONS[operator](actual, bound), actual, bound };
}

function judgeColumn(expectation: Expectation, result: Result, baseline?: Result): Outcome {
  const { key, operator, value, baselineFactor, form } = expectation;
  const { sparse, about } = columnNamed(key) ?? {};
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
      if (Number.isNaN(actual + bound) && sparse) continue;
      // A breach settles `always`, and a hit settles `reach`.
      if (COMPARISONS[operator](actual, bound) !== passed) {
        [chosen, passed] = [row, !passed];
        break;
      }
      const gap = Math.abs(actual - bound);
      if (chosen < 0 || gap <= chosenGap) [chosen, chosenGap] = [row, Number.isNaN(gap) ? Infinity : gap];
    }
    const refusedAt = about === "waiting" ? timeline.failed?.subarray(first, last + 1).findIndex(Boolean) : -1;
    // Where every request was refused, there is no waiting time, and that is no pass.
    if (chosen < 0 && refusedAt >= 0) [chosen, passed] = [first + refusedAt, false];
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
export function describeOutcome(
  { expectation, actual, bound, seconds, passed }: Outcome,
  scenario: Pick<Scenario, "startEpochSeconds" | "inputs">,
): string {
  const { key, operator, form } = expectation;
  const [found, wanted] = [formatFigure(key, actual), formatFigure(key, bound)];
  // Rounded alike, a near miss would read as "expected <= 1m, got 1m".
  const shown =
    actual === null && form === "summary"
      ? "no value, because no request was served"
      : found === wanted && actual !== bound
        ? closely(key, actual, bound)
        : found;
  const prices = figureAt(key)?.key === "cost" && hasListPrices(scenario.inputs) ? " US dollars at list prices" : "";
  const when = seconds === undefined ? prices : ` at ${formatTime(scenario, seconds)}`;
  const against = expectation.baselineFactor === undefined ? "" : `, and the limit from the baseline is ${wanted}`;
  if (passed) return `${key} was ${shown}${when}${against}`;
  return `expected ${key} ${operator} ${wanted}, ${form === "reach" ? "but the nearest was" : "got"} ${shown}${when}`;
}

/** With just the digits that tell it from its bound. */
export function closely(key: string, actual: number | null, bound: number): string {
  const digits = [1, 2, 3].find(
    (count) => actual !== null && Number(actual.toFixed(count)) !== Number(bound.toFixed(count)),
  );
  return `${Number(actual?.toFixed(digits ?? 6))}${meaningOf(key).unit === "seconds" ? "s" : ""}`;
}

/** The scenario without the expectations that need a baseline, and with a note for each. */
export function dropBaselineExpectations(scenario: Scenario): Scenario {
  const relative = scenario.expect.filter(({ baselineFactor }) => baselineFactor !== undefined);
  const notes = relative.map(
    ({ text, at }): Diagnostic => ({
      severity: "note",
      code: "no-baseline",
      message: `"${text}" is not checked, because only \`test --baseline\` has a baseline to compare with.`,
      at,
    }),
  );
  return {
    ...scenario,
    expect: scenario.expect.filter((expectation) => !relative.includes(expectation)),
    warnings: [...scenario.warnings, ...notes],
  };
}
