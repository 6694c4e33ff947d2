// The figures of summary.json, in order. To add one, add it to `Figures` in result.ts, and the compiler asks for its row.

import { failedOf, type Station, type Tally } from "../models/work/station.js";
import type { Percentiles } from "../sim/histogram.js";
import { maxOf, meanOfKnown, sum } from "../sim/statistics.js";
import { atPath } from "./backtest.js";
import { type ColumnName, columnNamed } from "./columns.js";
import { summedColumn } from "./fit.js";
import type { Meaning } from "./meaning.js";
import { metricSeries, observedSeries, SERIES, type SeriesKey, type SeriesKind, signalOf } from "./observed.js";
import type { Backtest, Elasticity, Figures, Fit } from "./result.js";
import type { Scenario } from "./scenario.js";
import type { Delay, Scope, ScopeLevel } from "./scope.js";
import type { TargetRun } from "./target-run.js";

export interface Figure extends Meaning {
  /** The smallest part of a run that has it. The larger parts have it too. */
  of: ScopeLevel;
  /** It never falls during a run, so a bound that it has passed stays passed. */
  grows?: boolean;
  /** It is a statistic of how long messages took. `percent` is 100 for the longest, and unset for the mean. */
  delay?: { of: Delay; statistic: keyof Percentiles; percent?: number };
  /** How the figures of several stretches make one. Default: their sum. */
  pooled?: "max" | "mean";
  /** Where on the timeline it went wrong: at a column's peak, or at one of these. Default: the peak of `desired`. */
  moment?: ColumnName | "end" | "fewestReplicas" | "failedMetric";
  when?: (scenario: Scenario) => boolean;
  read: (scope: Scope) => number | null;
}

type Paths<T> = {
  [K in keyof T & string]-?: NonNullable<T[K]> extends number ? K : `${K}.${Paths<NonNullable<T[K]>>}`;
}[keyof T & string];

export type FigureKey = Paths<Omit<Figures, "backtest"> & { backtest: Omit<Backtest, "metrics"> }>;

const METRIC_BACKTESTS = "backtest.metrics.";

type Traits = Partial<Omit<Figure, "label" | "read">>;
type Family<Prefix extends string, T> = Record<`${Prefix}.${keyof T & string}`, Figure>;

const FLEET = { about: "fleet", better: "lower" } as const;
const FLEET_PEAK = { ...FLEET, pooled: "max" } as const;
const FLEET_LEVEL = { ...FLEET, pooled: "mean" } as const;
const LOSS = { about: "loss", better: "lower", grows: true } as const;
const WAITING = { about: "waiting", better: "lower" } as const;
const WORK = { of: "stage", closedLoop: true, moment: "backlog" } as const;
const NODES = { ...FLEET, of: "run", grows: true, moment: "nodes", when: hasNodes } as const;

function hasNodes({ cluster }: Scenario): boolean {
  return cluster.nodes !== undefined;
}

function figure(label: string, read: Figure["read"], traits: Traits): Figure {
  return { unit: "count", of: "target", label, read, ...traits };
}

function overTargets(label: string, read: (run: TargetRun) => number, traits: Traits): Figure {
  return figure(label, ({ runs }) => sum(runs.map(read)), traits);
}

function tallied(label: string, key: keyof Tally, traits: Traits): Figure {
  return overTargets(label, ({ tally }) => tally[key], { ...WORK, of: "target", ...traits });
}

function counted(label: string, read: (station: Station) => number, traits: Traits = {}): Figure {
  return figure(label, ({ stations }) => sum(stations.map(read)), { ...WORK, ...traits });
}

function failures(label: string, cause: keyof Station["failedBy"], blames?: Figure["blames"]): Figure {
  return counted(label, ({ failedBy }) => failedBy[cause], { ...LOSS, failure: cause, blames, moment: "failed" });
}

function delays<D extends Delay>(of: D, label: string, traits: Traits = {}): Family<D, Percentiles> {
  const percents = { mean: undefined, p50: 50, p95: 95, p99: 99, max: 100 };
  const rows = (Object.keys(percents) as (keyof Percentiles)[]).map((name) => [
    `${of}.${name}`,
    figure(`${label}, ${name === "max" ? "longest" : name}`, (scope) => scope.percentilesOf(of)[name], {
      ...WORK,
      ...WAITING,
      unit: "seconds",
      moment: of === "wait" ? "waitMax" : "latencyMax",
      delay: { of, statistic: name, percent: percents[name] },
      ...traits,
    }),
  ]);
  return Object.fromEntries(rows);
}

function elastic(label: string, key: keyof Elasticity, traits: Traits): Figure {
  return figure(label, ({ elasticity }) => elasticity[key], { of: "stage", pooled: "mean", ...traits });
}

function fitted(path: string[], label: string, unit: Meaning["unit"], when?: Figure["when"]): Figure {
  const read = ({ backtest }: Scope): number | null => (atPath(backtest, path) as number | undefined) ?? null;
  return figure(label, read, { of: "run", about: "backtest", unit, when });
}

function fitRows(path: string[], { label, unit }: SeriesKind, when?: Figure["when"]): [string, Figure][] {
  const rows: Record<keyof Fit, [string, Meaning["unit"]]> = {
    error: ["Worst error", "share"],
    mean: ["Simulated mean", unit],
    observedMean: ["Recorded mean", unit],
    meanError: ["Error in the mean", "share"],
    peak: ["Simulated peak", unit],
    observedPeak: ["Recorded peak", unit],
    peakError: ["Error at the peak", "share"],
    meanAbsoluteError: ["Mean absolute error", unit],
    lagSeconds: ["Lag", "seconds"],
  };
  return Object.entries(rows).map(([key, [name, own]]) => [
    key,
    fitted([...path, key], `${name}, against the recorded ${label}`, own, when),
  ]);
}

function recorded(series: SeriesKey): Figure["when"] {
  return ({ observed }) => signalOf(observed, series) !== undefined;
}

function fit<S extends SeriesKey>(series: S): Family<`backtest.${S}`, Fit> {
  const rows = fitRows(series.split("."), SERIES[series], recorded(series));
  return Object.fromEntries(rows.map(([key, row]) => [`backtest.${series}.${key}`, row])) as Family<
    `backtest.${S}`,
    Fit
  >;
}

function ofReplicas(key: string, label: string, unit: Meaning["unit"]): Figure {
  return fitted(["replicas", key], `${label}, against the recorded replicas`, unit, recorded("replicas"));
}

/** The backtest of a metric stands under the metric's name, so its figures have no fixed keys. */
export function metricFigures(name: string): [keyof Fit, Figure][] {
  return fitRows(["metrics", name], metricSeries(name)) as [keyof Fit, Figure][];
}

function backlogOf({ stageTables }: Scope): Float64Array {
  return summedColumn(stageTables, "backlog");
}

export const FIGURES: Record<FigureKey, Figure> = {
  durationSeconds: figure("Duration", ({ seconds }) => seconds, { of: "run", unit: "seconds" }),
  "replicas.min": figure("Fewest replicas", ({ replicas }) => replicas.min, {
    ...FLEET_LEVEL,
    moment: "fewestReplicas",
  }),
  "replicas.max": figure("Peak replicas", ({ replicas }) => replicas.max, { ...FLEET_PEAK, grows: true }),
  "replicas.mean": figure(
    "Mean replicas",
    ({ replicas, seconds }) => replicas.integral(seconds) / seconds,
    FLEET_LEVEL,
  ),
  "replicas.final": figure("Final replicas", ({ replicas }) => replicas.value, { ...FLEET_LEVEL, moment: "end" }),
  "replicas.changes": figure("Replica changes", ({ replicas }) => replicas.changes, { ...FLEET, grows: true }),
  "replicas.secondsAtMax": figure("Time at maximum", (scope) => scope.secondsAtMax, { ...FLEET, unit: "seconds" }),
  "pods.hours": figure("Pod-hours", ({ pods, seconds }) => pods.integral(seconds) / 3600, {
    ...FLEET,
    unit: "hours",
    grows: true,
  }),
  "pods.started": overTargets("Pods started", ({ workload }) => workload.pods.created - workload.pods.warm, {
    ...FLEET,
    grows: true,
  }),
  "pods.killed": overTargets("Pods killed", ({ workload }) => workload.pods.killed, {
    better: "lower",
    grows: true,
    blames: "killedPod",
  }),
  "pods.oomKilled": overTargets("OOM kills", ({ workload }) => workload.pods.oomKilled, {
    better: "lower",
    grows: true,
    blames: "oomKill",
  }),
  "pods.restarts": overTargets("Restarts", ({ workload }) => workload.pods.restarts, {
    better: "lower",
    grows: true,
    blames: "restart",
  }),
  "peak.pods": figure("Peak pods", ({ pods }) => pods.max, FLEET_PEAK),
  "peak.vcpu": figure("Peak vCPU requested", ({ cpuMillicores }) => cpuMillicores.max / 1000 || null, FLEET_PEAK),
  "peak.memoryGiB": figure("Peak GiB requested", ({ memoryGiB }) => memoryGiB.max || null, FLEET_PEAK),
  "syncs.total": overTargets("Syncs", ({ syncs }) => syncs, {}),
  "syncs.metricFailed": overTargets("Syncs with a failed metric", ({ failedSyncs }) => failedSyncs, {
    better: "lower",
    grows: true,
    moment: "failedMetric",
  }),
  cost: figure("Cost", ({ cost }) => cost, { ...FLEET, grows: true, when: ({ price }) => price !== undefined }),
  "work.arrived": counted("Arrivals", ({ arrived }) => arrived),
  "work.completed": tallied("Completed", "completed", { better: "higher" }),
  "work.interrupted": tallied("Jobs interrupted", "interrupted", { ...LOSS, blames: "lostWork" }),
  "work.redelivered": counted("Redelivered", ({ redelivered }) => redelivered, {
    better: "lower",
    grows: true,
    blames: "lostWork",
  }),
  "work.deadLettered": counted("Dead-lettered", ({ deadLettered }) => deadLettered, { ...LOSS, blames: "lostWork" }),
  "work.expired": counted("Expired", ({ expired }) => expired, { ...LOSS, moment: "visible" }),
  "work.failed": counted("Requests failed", failedOf, { ...LOSS, failure: "any", moment: "failed" }),
  "work.unfinished": counted(
    "Unfinished at the end",
    (each) => each.arrived - each.completed - each.deadLettered - each.expired - failedOf(each),
    WAITING,
  ),
  "work.failedBy.refused": failures("Requests refused", "refused"),
  "work.failedBy.stoppedPod": failures("Requests sent to a stopped pod", "stoppedPod", "stoppedPod"),
  "work.failedBy.timedOut": failures("Requests timed out", "timedOut"),
  "work.failedBy.cutOff": failures("Requests cut off", "cutOff", "lostWork"),
  "work.wastedSeconds": tallied("Work wasted", "wastedSeconds", {
    unit: "seconds",
    better: "lower",
    blames: "lostWork",
  }),
  "work.offeredSeconds": counted("Work offered", ({ offeredSeconds }) => offeredSeconds, { unit: "seconds" }),
  "work.retried": counted("Retries", ({ retried }) => retried, { better: "lower", grows: true, moment: "visible" }),
  ...delays("wait", "Wait"),
  ...delays("latency", "Latency"),
  ...delays("endToEnd", "End to end", { of: "run", when: ({ stages }) => stages[0].name !== undefined }),
  "backlog.mean": figure("Mean backlog", (scope) => meanOfKnown(backlogOf(scope)), {
    ...WORK,
    ...WAITING,
    pooled: "mean",
  }),
  "backlog.max": figure("Peak backlog", (scope) => maxOf(backlogOf(scope)), { ...WORK, ...WAITING, pooled: "max" }),
  "nodes.hours": figure("Node-hours", ({ nodeHours }) => nodeHours, { ...NODES, unit: "hours" }),
  "nodes.max": figure("Peak nodes", ({ world }) => world.pool?.size.max ?? null, { ...NODES, pooled: "max" }),
  "elasticity.meanShortfall": elastic("Mean shortfall of pods", "meanShortfall", WAITING),
  "elasticity.meanSurplus": elastic("Mean surplus of pods", "meanSurplus", FLEET),
  "elasticity.shortfallShare": elastic("Time short of pods", "shortfallShare", { ...WAITING, unit: "share" }),
  "elasticity.surplusShare": elastic("Time with spare pods", "surplusShare", { ...FLEET, unit: "share" }),
  "backtest.worstError": fitted(
    ["worstError"],
    "Worst error against the recording",
    "share",
    ({ observed }) => observedSeries(observed).length > 0,
  ),
  "backtest.replicas.podHours": ofReplicas("podHours", "Simulated pod-hours", "hours"),
  "backtest.replicas.observedPodHours": ofReplicas("observedPodHours", "Recorded pod-hours", "hours"),
  "backtest.replicas.podHoursError": ofReplicas("podHoursError", "Error in pod-hours", "share"),
  "backtest.replicas.maxReplicas": ofReplicas("maxReplicas", "Most replicas allowed", "count"),
  ...fit("replicas"),
  ...fit("ready"),
  ...fit("backlog"),
  ...fit("visible"),
  ...fit("failed"),
  ...fit("latency.mean"),
  ...fit("latency.p50"),
  ...fit("latency.p95"),
  ...fit("latency.p99"),
  ...fit("memory"),
  ...fit("throttled"),
  ...fit("restarts"),
  ...fit("oomKilled"),
};

const KEYS = Object.keys(FIGURES) as FigureKey[];
const SMALLER: Record<ScopeLevel, ScopeLevel[]> = {
  run: ["run", "stage", "target"],
  stage: ["stage", "target"],
  target: ["target"],
};
/** Under which key of the summary each part has its own figures. */
export const PART_KEYS = { stage: "stages", target: "targets" } as const;

/** The figures that the whole run, one of its stages or one of its targets has. They are known before the run. */
export function figureKeysAt(level: ScopeLevel, scenario: Scenario): FigureKey[] {
  return KEYS.filter((key) => {
    const { of, closedLoop, when } = FIGURES[key];
    return SMALLER[level].includes(of) && (!closedLoop || scenario.stages.length > 0) && (when?.(scenario) ?? true);
  });
}

/** A key as the user writes it, taken apart: `targets.web.replicas.max` is `replicas.max` of the target `web`. */
export interface FigurePath {
  key: FigureKey | `backtest.metrics.${string}`;
  figure: Figure;
  part?: { level: "stage" | "target"; name: string };
}

export function figureAt(path: string): FigurePath | undefined {
  if (Object.hasOwn(FIGURES, path)) return { key: path as FigureKey, figure: FIGURES[path as FigureKey] };
  if (path.startsWith(METRIC_BACKTESTS)) {
    const name = path.slice(METRIC_BACKTESTS.length, path.lastIndexOf("."));
    const [own, figure] = metricFigures(name).find(([key]) => path.endsWith(`.${key}`)) ?? [];
    return figure && { key: `${METRIC_BACKTESTS}${name}.${own}`, figure };
  }
  const level = (["stage", "target"] as const).find((each) => path.startsWith(`${PART_KEYS[each]}.`));
  const key = level && KEYS.find((each) => path.endsWith(`.${each}`));
  if (!level || !key) return undefined;
  return { key, figure: FIGURES[key], part: { level, name: path.slice(PART_KEYS[level].length + 1, -key.length - 1) } };
}

/** Every key that the summary of this scenario will have a figure under. */
export function figurePathsOf(scenario: Scenario): string[] {
  const under = (level: "stage" | "target", parts: { name?: string }[]): string[] =>
    parts.flatMap(({ name }) =>
      name === undefined ? [] : figureKeysAt(level, scenario).map((key) => `${PART_KEYS[level]}.${name}.${key}`),
    );
  const ofMetrics = Object.keys(scenario.observed.metrics ?? {}).flatMap((name) =>
    metricFigures(name).map(([key]) => `${METRIC_BACKTESTS}${name}.${key}`),
  );
  return [
    ...figureKeysAt("run", scenario),
    ...ofMetrics,
    ...under("stage", scenario.stages),
    ...under("target", scenario.targets),
  ];
}

/** What a key of the summary, or a column of the timeline, stands for. An unknown one is a plain count. */
export function meaningOf(key: string): Meaning {
  return figureAt(key)?.figure ?? columnNamed(key) ?? { unit: "count", label: key };
}
