// Sets what was recorded since a change beside what was recorded before it, allowing for the change in traffic.

import { chunk, clamp, compact, pick, sumBy } from "es-toolkit";
import { simulatedTrack } from "../../checks/risks/track.js";
import { figureAt } from "../../engine/figures.js";
import { mapped, type Series, totalOf, valueAt } from "../../input/recording/series.js";
import { sum } from "../../sim/statistics.js";
import type { CappedTrack } from "./ceiling.js";
import { MEASURES, type Measure, type Reading, ratioOf } from "./measures.js";
import type { WhatIf } from "./what-if.js";

export interface Evidence extends Pick<Measure, "key" | "label" | "unit" | "isIndirect"> {
  /** A count is scaled to the length of the time since the change. */
  before: number;
  /** What the old policy would have given on the new traffic, and what the shipped one should. */
  expected: number;
  predicted: number | null;
  actual: number;
  /** `doubt`: it is past its limit, but chance could have put it there. */
  finding: "harm" | "doubt" | "none";
  /** The share of the traffic, or of the time, since the change for which it is recorded. */
  coverage: number;
  /** By the minute, for the chart. Unset where another figure's chart shows it. */
  series?: [before: Series, since: Series];
}

/** The model's figure for the old policy before and since, and for the shipped one since. NaN where there is none. */
type Modelled = [base: number, onNew: number, shipped: number];

/** In fewer minutes than this, the slowest twentieth is one or two bursts. */
const FEWEST_MINUTES = 200;
const LEAST_COVERAGE = 0.8;

/** With no `model`, nothing allows for the change in traffic. */
export function evidenceOf(before: CappedTrack, since: CappedTrack, model: WhatIf | undefined): Evidence[] {
  const runs = [model?.oldBefore, model?.oldSince, model?.shippedSince];
  const tracks = runs.map((run) => run && simulatedTrack(run.scenario, run.timeline));
  // Users who state a looser objective have agreed to wait longer.
  const isAgreed =
    model?.shippedSince?.passed && model.shippedSince.scenario.expect.some(({ key }) => figureAt(key)?.figure.delay);
  const modelled = ({ follows, read }: Measure): Modelled =>
    runs.map((run, index) => {
      const reading = !follows && tracks[index] && read(tracks[index]);
      return (follows ? run && follows(run) : reading && totalsOf(reading).figure) ?? Number.NaN;
    }) as Modelled;
  const judged = (measure: Measure, was: number, is: Totals, error: number): Omit<Evidence, "coverage"> => {
    const [base, onNew, shipped] = modelled(measure);
    const moved = (to: number): number => (measure.follows ? (was * to) / base : Math.max(0, was + to - base));
    const known = (figure: number): number => (Number.isFinite(figure) ? figure : 0);
    const expected = measure.follows ? known(moved(onNew)) || was : Math.max(was, known(moved(onNew)));
    const predicted = moved(shipped);
    const allowed = measure.unit === "seconds" && isAgreed ? Math.max(expected, known(predicted)) : expected;
    const scale = measure.unit === "count" ? is.weight : 1;
    const isPast = is.figure > measure.limit(allowed, is.weight);
    return {
      ...pick(measure, ["key", "label", "unit", "isIndirect"]),
      before: scale * was,
      expected: scale * expected,
      predicted: Number.isFinite(predicted) ? scale * predicted : null,
      actual: scale * is.figure,
      finding: !isPast ? "none" : is.figure - allowed > 2 * error ? "harm" : "doubt",
    };
  };
  const all = MEASURES.flatMap((measure): Evidence[] => {
    const [old, now] = [before, since].map(measure.read);
    const [was, is] = [old, now].map((reading) => reading && totalsOf(reading));
    if (!old || !now || !was?.weight || !is?.weight) return [];
    const coverage = is.weight / totalOf(now.weight);
    const byMinute = (reading: Reading): Series =>
      measure.unit === "count" ? mapped(reading.amount, (rate) => 60 * rate) : ratioOf(reading);
    const series: Evidence["series"] = measure.isPart ? undefined : [byMinute(old), byMinute(now)];
    const whole = { ...judged(measure, was.figure, is, errorOf(old, was, is.weight)), coverage, series };
    const { slowest } = measure;
    if (!slowest) return [whole];
    const [slowBefore, slow] = [old, now].map(slowest.of);
    const error = [old, now].some((reading) => ratioOf(reading).values.filter(Number.isFinite).length < FEWEST_MINUTES)
      ? Infinity
      : 0;
    const limit: Measure["limit"] = (expected, weight) =>
      Math.max(measure.limit(expected, weight), expected + (slowest.resolution?.(now) ?? 0));
    const part = judged({ ...measure, ...slowest, limit }, slowBefore, { ...is, figure: slow }, error);
    return compact([whole, slowBefore + slow >= 0 && { ...part, coverage }]);
  });
  const hasWaiting = all.some((each) => each.unit === "seconds" && isCovered(each));
  return all.map((each) => (each.isIndirect && hasWaiting ? { ...each, finding: "none" } : each));
}

/** A series that stopped early may have missed the harm. */
export function isCovered({ coverage }: Evidence): boolean {
  return coverage >= LEAST_COVERAGE;
}

interface Totals {
  figure: number;
  weight: number;
}

/** Over the minutes that have both. */
function totalsOf({ amount, weight }: Reading): Totals {
  const known = totalOf(mapped(amount, (value, seconds) => 0 * value + valueAt(weight, seconds)));
  return {
    figure: totalOf(mapped(amount, (value, seconds) => value + 0 * valueAt(weight, seconds))) / known,
    weight: known,
  };
}

/** The standard error of the difference, if nothing had changed. It is judged by how the hours before differed. */
function errorOf({ amount, weight }: Reading, { figure, weight: total }: Totals, weightSince: number): number {
  const residuals = mapped(
    amount,
    (value, seconds) => amount.stepSeconds * (value - figure * valueAt(weight, seconds)),
  );
  const blocks = chunk(
    [...residuals.values].filter(Number.isFinite),
    clamp(Math.floor(residuals.values.length / 12), 1, 60),
  );
  const variance = sumBy(blocks, (block) => sum(block) ** 2) / total;
  return Math.sqrt(variance * (1 / total + 1 / weightSince));
}
