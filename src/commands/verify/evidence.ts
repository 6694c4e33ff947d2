// Sets what was recorded since a change beside what was recorded before it, allowing for the change in traffic.

import { chunk, clamp, sortBy, sumBy } from "es-toolkit";
import { saturationOf } from "../../checks/risks/strain.js";
import { sampledIn, simulatedTrack, type Track } from "../../checks/risks/track.js";
import { figureAt } from "../../engine/figures.js";
import type { LatencyStatistic } from "../../engine/observed.js";
import { mapped, type Series, totalOf, valueAt } from "../../input/recording/series.js";
import { sum } from "../../sim/statistics.js";
import type { WhatIf } from "./what-if.js";

export interface Evidence {
  key: string;
  label: string;
  unit: "seconds" | "share" | "count";
  /** A count is scaled to the length of the time since the change. */
  before: number;
  /** What the old policy would have given on the new traffic, and what the shipped one should. */
  expected: number;
  predicted: number | null;
  actual: number;
  isWorse: boolean;
  /** The share of the traffic, or of the time, since the change for which it is recorded. */
  coverage: number;
  /** By the minute, for the chart. */
  series: [before: Series, since: Series];
}

/** A figure is the sum of `amount` over the sum of `weight`. */
interface Reading {
  amount: Series;
  weight: Series;
}

interface Measure extends Pick<Evidence, "key" | "label" | "unit"> {
  read(track: Track): Reading | undefined;
  /** The model's figure that it grows with. Without one, the same is read from the model's run, and its growth is added. */
  follows?: string;
  /** The most that is no harm. `weight` is the total since the change. */
  limit(expected: number, weight: number): number;
  /** It says nothing more where the waiting itself was recorded. */
  isIndirect?: boolean;
}

/** A recommendation may raise latency by a tenth, and a recording is a little noisy. */
const SLOWER = 1.15;
/** A percentile that is read from a histogram jumps from one bucket to the next. */
const SLOWER_PERCENTILE = 1.3;
/** Fewer minutes than this have no slowest twentieth. */
const FEWEST_MINUTES = 200;
const LEAST_COVERAGE = 0.8;

const arrivalsOf = ({ scenario }: Track): Series => sampledIn(scenario, scenario.stages[0]?.load ?? []);
const weighted = (values: Series | undefined, weight: Series): Reading | undefined =>
  values && { weight, amount: mapped(weight, (each, seconds) => each * valueAt(values, seconds)) };
const latencyOf = (track: Track, statistic: LatencyStatistic): Reading | undefined => {
  const signal = track.scenario.observed.latency?.[statistic];
  return weighted(signal && sampledIn(track.scenario, signal), arrivalsOf(track));
};
const overTime = (amount: Series | undefined): Reading | undefined =>
  amount && { amount, weight: mapped(amount, () => 1) };
const aboveRequest = (track: Track, use: Series | undefined, resource: string): Reading | undefined => {
  const request = track.container?.requestsMilli[resource];
  return request && use
    ? weighted(
        mapped(use, (value) => 0 * value + +(1000 * value > request)),
        track.ready,
      )
    : undefined;
};
/** For events that come by chance. `slack` is a count. */
const beyondChance =
  (slack: number) =>
  (expected: number, seconds: number): number =>
    expected + (slack + 2 * Math.sqrt(expected * seconds)) / seconds;

const MEASURES: Measure[] = [
  {
    key: "latency.mean",
    label: "mean latency",
    unit: "seconds",
    follows: "latency.mean",
    read: (track) => latencyOf(track, "mean"),
    limit: (expected) => SLOWER * expected + 0.001,
  },
  {
    key: "latency.p95",
    label: "usual p95 latency",
    unit: "seconds",
    follows: "latency.p95",
    read: (track) => latencyOf(track, "p95"),
    limit: (expected) => SLOWER_PERCENTILE * expected + 0.001,
  },
  {
    key: "timeInQueue",
    label: "mean time from arrival to completion",
    unit: "seconds",
    follows: "latency.mean",
    // By Little's law.
    read: (track) => {
      const depth = track.scenario.observed.backlog ?? track.scenario.observed.visible;
      return depth && { amount: sampledIn(track.scenario, depth), weight: arrivalsOf(track) };
    },
    limit: (expected) => SLOWER * expected + 0.05,
  },
  {
    key: "failed",
    label: "share of failed requests",
    unit: "share",
    read: (track) => track.traffic.failed && { amount: track.traffic.failed, weight: arrivalsOf(track) },
    limit: (expected, requests) => 1.1 * expected + 10 / requests,
  },
  {
    key: "oomKilled",
    label: "number of OOM kills",
    unit: "count",
    read: ({ oomKills }) => overTime(oomKills),
    limit: beyondChance(1.5),
  },
  {
    key: "restarts",
    label: "number of restarts",
    unit: "count",
    read: ({ restarts }) => overTime(restarts),
    limit: beyondChance(2.5),
  },
  {
    key: "throttled",
    label: "share of the time throttled",
    unit: "share",
    isIndirect: true,
    read: ({ throttled, ready }) => weighted(throttled, ready),
    limit: (expected) => expected + 0.1,
  },
  {
    key: "saturated",
    label: "share of the time at the CPU limit",
    unit: "share",
    isIndirect: true,
    read: (track) => track.cores && overTime(saturationOf(track)),
    limit: (expected) => 1.5 * expected + 0.003,
  },
  {
    key: "aboveCpuRequest",
    label: "share of the time above the CPU request",
    unit: "share",
    read: (track) => aboveRequest(track, track.cores, "cpu"),
    limit: (expected) => Math.max(0.05, 1.2 * expected),
  },
  {
    key: "aboveMemoryRequest",
    label: "share of the time above the memory request",
    unit: "share",
    read: (track) => aboveRequest(track, track.memoryMax, "memory"),
    limit: (expected) => 2 * expected + 0.002,
  },
];

/** With no `model`, nothing allows for the change in traffic. */
export function evidenceOf(before: Track, since: Track, model: WhatIf | undefined): Evidence[] {
  const runs = model && [model.oldBefore, model.oldSince, model.shippedSince];
  const tracks = runs?.map((run) => run && simulatedTrack(run.scenario, run.timeline));
  // Users who state a looser objective have agreed to wait longer.
  const isAgreed =
    model?.shippedSince?.passed && model.shippedSince.scenario.expect.some(({ key }) => figureAt(key)?.figure.delay);
  const all = MEASURES.flatMap((measure): (Evidence & Pick<Measure, "isIndirect">)[] => {
    const [old, now] = [before, since].map(measure.read);
    const [was, is] = [old, now].map((reading) => reading && totalsOf(reading));
    if (!old || !now || !was?.weight || !is?.weight) return [];
    const { follows, key, label, unit, isIndirect } = measure;
    const [base, onNew, shipped] = (tracks ?? []).map((track, index) => {
      const reading = follows || !track ? undefined : measure.read(track);
      return (follows ? runs?.[index]?.figures[follows] : reading && totalsOf(reading).figure) ?? Number.NaN;
    });
    const moved = (to: number): number => (follows ? (was.figure * to) / base : Math.max(0, was.figure + to - base));
    const expected = follows ? moved(onNew) || was.figure : Math.max(was.figure, moved(onNew) || 0);
    const predicted = moved(shipped);
    const allowed = follows && isAgreed ? Math.max(expected, predicted || 0) : expected;
    const isWorse =
      is.figure > measure.limit(allowed, is.weight) && is.figure - allowed > 2 * errorOf(old, was, is.weight);
    const scale = unit === "count" ? is.weight : 1;
    const byMinute = ({ amount, weight }: Reading): Series =>
      mapped(amount, (value, seconds) => (unit === "count" ? 60 * value : value / valueAt(weight, seconds)));
    const evidence = {
      key,
      label,
      unit,
      isIndirect,
      before: scale * was.figure,
      expected: scale * expected,
      predicted: Number.isFinite(predicted) ? scale * predicted : null,
      actual: scale * is.figure,
      isWorse,
      coverage: is.weight / totalOf(now.weight),
      series: [byMinute(old), byMinute(now)] as Evidence["series"],
    };
    return [evidence, ...(key === "latency.mean" ? slowestMinutes(evidence, old, now, allowed / was.figure) : [])];
  });
  const hasWaiting = all.some((each) => each.unit === "seconds" && isCovered(each));
  return all.map(({ isIndirect, ...each }) => ({ ...each, isWorse: each.isWorse && !(isIndirect && hasWaiting) }));
}

/** A series that stopped early may have missed the harm. */
export function isCovered({ coverage }: Evidence): boolean {
  return coverage >= LEAST_COVERAGE;
}

/** A change can hurt only the busiest hours, which hardly moves the mean. */
function slowestMinutes(mean: Evidence, old: Reading, now: Reading, growth: number): Evidence[] {
  const [before, actual] = [old, now].map(({ weight }, side) => {
    const minutes = sortBy(
      [...mean.series[side].values.entries()].filter(([, value]) => value >= 0),
      [([, value]) => -value],
    );
    let left = 0.05 * sumBy(minutes, ([index]) => weight.values[index]);
    const found = minutes.find(([index]) => {
      left -= weight.values[index];
      return left <= 0;
    });
    return minutes.length >= FEWEST_MINUTES && found ? found[1] : Number.NaN;
  });
  const of = (figure: number | null): number | null => figure && (before * figure) / mean.before;
  const isWorse = actual > SLOWER * growth * before + 0.001;
  const label = "latency in the slowest minutes";
  return before + actual >= 0
    ? [
        {
          ...mean,
          key: "latency.slowest",
          label,
          before,
          actual,
          expected: of(mean.expected) ?? before,
          predicted: of(mean.predicted),
          isWorse,
        },
      ]
    : [];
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
