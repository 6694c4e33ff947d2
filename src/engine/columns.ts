// The columns of the timeline, in order. To add one, add a row.

import { measureOf } from "../models/metrics/feed.js";
import type { Pod } from "../models/pods/pod.js";
import type { PodSet } from "../models/pods/pod-set.js";
import { Rollout } from "../models/pods/rollout.js";
import { usefulSlots } from "../models/work/settings.js";
import { failedOf, lagOf } from "../models/work/station.js";
import { memoryBytesOf } from "../models/work/usage.js";
import { meanSeconds } from "../sim/distribution.js";
import { type Signal, SignalReader } from "../sim/signal.js";
import { maxOf, mean, sum } from "../sim/statistics.js";
import type { Meaning } from "./meaning.js";
import {
  isWindowed,
  type LatencyStatistic,
  METRIC_PREFIX,
  OBSERVED_METRIC_PREFIX,
  SERIES,
  type SeriesKey,
  signalOf,
} from "./observed.js";
import { latencyProbe, latencySteps, rateProbe, recordedPerWindow } from "./observed-windows.js";
import { boundsOf, metricsOf } from "./policy.js";
import { hasRollout, type Scenario, type Target, targetsOf } from "./scenario.js";
import type { StageRun } from "./stages.js";
import type { TargetRun } from "./target-run.js";
import type { World } from "./world.js";

/** Gives the cell of the row that is being taken. */
export type CellReader = () => number;

export type Column = Meaning & {
  /** An empty cell means that nothing happened. In any other column it means a failure. */
  sparse?: boolean;
  /** The metric that it shows. */
  metric?: string;
  when?: (scenario: Scenario, target: Target) => boolean;
} & (
    | { of: "run"; probe: (world: World) => CellReader }
    | { of: "stage"; probe: (stage: StageRun, world: World) => CellReader }
    | { of: "target"; probe: (run: TargetRun) => CellReader }
  );

type Traits = Partial<Meaning> & Pick<Column, "sparse" | "when">;

function ofTarget(label: string, probe: (run: TargetRun) => CellReader, traits: Traits = { about: "fleet" }): Column {
  return { unit: "count", label, ...traits, of: "target", probe };
}

function ofStage(label: string, probe: (stage: StageRun, world: World) => CellReader, traits: Traits = {}): Column {
  return { unit: "count", label, closedLoop: true, ...traits, of: "stage", probe };
}

function gauge(label: string, name: "visible" | "inFlight" | "backlog" | "oldestAge", traits: Traits): Column {
  return ofStage(label, (stage, { kernel }) => measureOf(name, stage, kernel), traits);
}

function rate(label: string, total: (stage: StageRun) => number, traits: Traits = {}): Column {
  const probe = (stage: StageRun, { kernel }: World): CellReader => {
    const before = { total: 0, seconds: 0 };
    return () => rateSince(before, total(stage), kernel.nowSeconds);
  };
  return ofStage(label, probe, { unit: "rate", ...traits });
}

/** A column that a run has only if that series is recorded. */
function beside(key: SeriesKey, label: string, probe: (world: World) => CellReader): Column {
  const when = ({ observed }: Scenario): boolean => signalOf(observed, key) !== undefined;
  return { unit: SERIES[key].unit, label, about: "backtest", sparse: true, when, of: "run", probe };
}

function recordedProbe({ scenario, kernel }: World, signal: Signal, name: string): CellReader {
  const reader = new SignalReader(signal, scenario.seed, name);
  return () => reader.valueAt(kernel.nowSeconds);
}

function observed(key: SeriesKey): Column {
  const { kind, label, observedColumn } = SERIES[key];
  return beside(key, `Recorded ${label}`, (world) => {
    const signal = signalOf(world.scenario.observed, key) ?? [];
    if (kind === "latency") return recordedPerWindow(world, signal, latencySteps(world));
    return isWindowed(SERIES[key])
      ? recordedPerWindow(world, signal, signal)
      : recordedProbe(world, signal, observedColumn);
  });
}

/** The model's side of a recorded rate, from a total that each stage has. */
function recordedRate(key: SeriesKey, label: string, total: (stage: StageRun) => number): Column {
  return beside(key, label, (world) =>
    rateProbe(world, signalOf(world.scenario.observed, key) ?? [], () => sum(world.stages.map(total))),
  );
}

function throttledProbe(world: World): CellReader {
  const { stages, scenario } = world;
  const steps = scenario.observed.throttled ?? [];
  const throttled = rateProbe(world, steps, () => sum(stages.map(({ station }) => station.throttledSeconds)));
  const podSecondsOf = ({ onNodes }: PodSet): number => onNodes.integral(world.kernel.nowSeconds);
  const pods = rateProbe(world, steps, () => sum(stages.flatMap((stage) => stage.pods.map(podSecondsOf))));
  return () => throttled() / pods();
}

/** Of the working container, over the pods in which it runs. */
function memory(label: string, ofSlots: (slots: number[]) => number): Column {
  const probe = ({ workload, stage, target: { worker } }: TargetRun): CellReader => {
    const { live, counts } = workload.pods;
    const keptIn = (pod: Pod): number => stage?.station.useOf(pod)?.keptSlots ?? 0;
    return () => {
      if (worker.perSlot.memoryBytes === 0)
        return counts.starting + counts.ready > 0 ? worker.idle.memoryBytes : Number.NaN;
      const running = live.filter(({ runningSinceSeconds }) => !Number.isNaN(runningSinceSeconds));
      return running.length > 0 ? Math.round(memoryBytesOf(worker, ofSlots(running.map(keptIn)))) : Number.NaN;
    };
  };
  const when: Column["when"] = ({ observed }, { worker }) =>
    memoryBytesOf(worker, 1) > 0 || observed.memory !== undefined;
  return ofTarget(label, probe, { unit: "bytes", closedLoop: true, sparse: true, when });
}

function latency(statistic: LatencyStatistic): Column {
  return beside(`latency.${statistic}`, `Latency, ${statistic}`, (world) => latencyProbe(world, statistic));
}

export const OBSERVED_COLUMNS = {
  replicas: SERIES.replicas.observedColumn,
  backlog: SERIES.backlog.observedColumn,
  visible: SERIES.visible.observedColumn,
};

const WAITING = { about: "waiting", better: "lower" } as const;
const LONGEST = { ...WAITING, unit: "seconds", sparse: true } as const;

const BEFORE_METRICS = {
  seconds: { unit: "seconds", label: "Time", of: "run", probe: (world) => () => world.kernel.nowSeconds },
  desired: ofTarget("Desired replicas", (run) => () => run.workload.replicas.value),
  pending: ofTarget("Pending pods", (run) => () => run.workload.pods.counts.pending),
  starting: ofTarget("Starting pods", (run) => () => run.workload.pods.counts.starting),
  ready: ofTarget("Ready pods", (run) => () => run.workload.pods.counts.ready),
  terminating: ofTarget("Terminating pods", (run) => () => run.workload.pods.counts.terminating),
} satisfies Record<string, Column>;

const AFTER_METRICS = {
  arrivalRate: ofStage("Arrivals", arrivalRateProbe, { unit: "rate" }),
  visible: gauge("Waiting", "visible", WAITING),
  inFlight: gauge("In flight", "inFlight", {}),
  oldestAge: gauge("Age of the oldest message", "oldestAge", { ...WAITING, unit: "seconds" }),
  backlog: gauge("Backlog", "backlog", WAITING),
  completionRate: rate("Completions", ({ station }) => station.completed),
  // Work that is still open counts at its age, or a fleet that does nothing would show no waiting.
  waitMax: ofStage(
    "Longest wait",
    ({ station }) =>
      () =>
        greater(station.wait.takeRecentMax(), station.longestWaitSeconds),
    LONGEST,
  ),
  latencyMax: ofStage(
    "Longest latency",
    ({ station }) =>
      () =>
        greater(station.latency.takeRecentMax(), station.longestLatencySeconds),
    LONGEST,
  ),
  failed: ofStage("Failed requests", ({ station }) => growthOf(() => failedOf(station)), {
    about: "loss",
    failure: "any",
    total: "work.failed",
  }),
  demand: ofStage("Pods needed", demandProbe),
  interrupted: ofTarget("Interrupted jobs", (run) => growthOf(() => run.tally.interrupted), {
    about: "loss",
    closedLoop: true,
    blames: "lostWork",
    total: "work.interrupted",
  }),
  proposed: ofTarget("Proposed replicas", (run) => () => run.lastDecision?.proposed ?? Number.NaN),
  minReplicas: ofTarget("Minimum", (run) => () => boundsOf(run.policy).minReplicas),
  maxReplicas: ofTarget("Maximum", (run) => () => boundsOf(run.policy).maxReplicas),
  killed: ofTarget("Killed pods", (run) => growthOf(() => run.workload.pods.killed), { blames: "killedPod" }),
  nodes: {
    unit: "count",
    label: "Nodes",
    about: "fleet",
    when: ({ cluster }) => cluster.nodes !== undefined,
    of: "run",
    probe: (world) => () => world.pool?.size.value ?? Number.NaN,
  },
  observedReplicas: observed("replicas"),
  observedBacklog: observed("backlog"),
  observedVisible: observed("visible"),
  lag: ofStage(
    "Consumer lag",
    ({ station }) =>
      () =>
        lagOf(station),
    {
      ...WAITING,
      when: ({ stages }, { stage }) => stages[stage].queue?.kafka !== undefined,
    },
  ),
  retryRate: rate("Retries", ({ station }) => station.retried, {
    when: ({ stages }, { stage }) => stages[stage].service?.retries !== undefined,
  }),
  observedReady: observed("ready"),
  failureRate: recordedRate("failed", "Failures", ({ station }) => failedOf(station)),
  observedFailureRate: observed("failed"),
  latencyMean: latency("mean"),
  observedLatencyMean: observed("latency.mean"),
  latencyP50: latency("p50"),
  observedLatencyP50: observed("latency.p50"),
  latencyP95: latency("p95"),
  observedLatencyP95: observed("latency.p95"),
  latencyP99: latency("p99"),
  observedLatencyP99: observed("latency.p99"),
  restarts: ofTarget("Restarts", (run) => growthOf(() => run.workload.pods.restarts), {
    blames: "restart",
    total: "pods.restarts",
    when: ({ stages, events }) => stages.length > 0 || events.some(({ action }) => action.kind === "crash"),
  }),
  oomKilled: ofTarget("OOM kills", (run) => growthOf(() => run.workload.pods.oomKilled), {
    closedLoop: true,
    blames: "oomKill",
    total: "pods.oomKilled",
  }),
  memory: memory("Memory of a pod", mean),
  memoryMax: memory("Memory of the fullest pod", maxOf),
  unconnected: ofStage(
    "Pods with no connection",
    ({ station }) =>
      () =>
        station.unconnectedPods?.() ?? 0,
    {
      when: ({ stages }, { stage }) => stages[stage].service?.connections !== undefined,
    },
  ),
  canary: ofTarget(
    "Ready canary pods",
    ({ workload }) =>
      () =>
        workload instanceof Rollout ? workload.canaryPods : 0,
    {
      about: "fleet",
      when: (scenario, target) => target.workload.canary !== undefined && hasRollout(scenario, target),
    },
  ),
  observedMemory: observed("memory"),
  throttled: beside("throttled", "CPU throttling", throttledProbe),
  observedThrottled: observed("throttled"),
  restartRate: recordedRate("restarts", "Restarts", ({ pods }) => sum(pods.map(({ restarts }) => restarts))),
  observedRestartRate: observed("restarts"),
  oomKillRate: recordedRate("oomKilled", "OOM kills", ({ pods }) => sum(pods.map(({ oomKilled }) => oomKilled))),
  observedOomKillRate: observed("oomKilled"),
} satisfies Record<string, Column>;

const COLUMNS = new Map<string, Column>(Object.entries({ ...BEFORE_METRICS, ...AFTER_METRICS }));

export type ColumnName = keyof typeof BEFORE_METRICS | keyof typeof AFTER_METRICS;

function metricColumn(metric: string): string {
  return `${METRIC_PREFIX}${metric}`;
}

export function columnNamed(name: string): Column | undefined {
  if (name.startsWith(OBSERVED_METRIC_PREFIX)) {
    const metric = name.slice(OBSERVED_METRIC_PREFIX.length);
    const probe = (world: World): CellReader =>
      recordedProbe(world, world.scenario.observed.metrics?.[metric] ?? [], name);
    return { unit: "metric", label: `Recorded ${metric}`, about: "backtest", sparse: true, of: "run", probe };
  }
  if (!name.startsWith(METRIC_PREFIX)) return COLUMNS.get(name);
  const metric = name.slice(METRIC_PREFIX.length);
  return { ...ofTarget(metric, (run) => () => run.seenValue(metric), { unit: "metric", about: "waiting" }), metric };
}

/** The columns of one target's timeline, in order. They are known before the run. */
export function columnsOf(scenario: Scenario, target: Target): string[] {
  const has = ([, { closedLoop, when }]: [string, Column]): boolean =>
    (!closedLoop || scenario.stages.length > 0) && (when?.(scenario, target) ?? true);
  const later = Object.entries<Column>(AFTER_METRICS).filter(has);
  return [
    ...Object.keys(BEFORE_METRICS),
    ...metricNames(target, scenario).map(metricColumn),
    ...later.map(([name]) => name),
    ...Object.keys(scenario.observed.metrics ?? {}).map((name) => OBSERVED_METRIC_PREFIX + name),
  ];
}

/** The names of a target's metrics: those of the HPA, and those that KEDA or a later policy reads. */
export function metricNames({ name, policy, sources }: Target, { events }: Scenario): string[] {
  const later = events.flatMap(({ action, target }) =>
    action.kind === "setPolicy" && target === name ? [action.policy] : [],
  );
  return [...new Set([...[policy, ...later].flatMap(metricsOf), ...sources].map((metric) => metric.name))];
}

/** Turns a running total into its growth since the row before. */
function growthOf(total: CellReader): CellReader {
  let before = 0;
  return () => {
    const growth = total() - before;
    before += growth;
    return growth;
  };
}

/** How fast a total has grown since `before`, which then moves on to it. */
function rateSince(before: { total: number; seconds: number }, total: number, seconds: number): number {
  const rate = (total - before.total) / (seconds - before.seconds || Infinity);
  before.total = total;
  before.seconds = seconds;
  return rate;
}

/** NaN only if both are. */
function greater(a: number, b: number): number {
  return Number.isNaN(a) || b > a ? b : a;
}

/** A starting backlog arrived before the run, and a row at 0 s has had no time to count any. */
function arrivalRateProbe({ station, startingRate }: StageRun, { kernel }: World): CellReader {
  const before = { total: station.arrived, seconds: 0 };
  return () => (kernel.nowSeconds === 0 ? startingRate : rateSince(before, station.arrived, kernel.nowSeconds));
}

/** The pods that would keep up with the arrivals of the last sync period, or of the last mean work time if longer. */
function demandProbe({ stage, station }: StageRun, { scenario }: World): CellReader {
  const { syncPeriodSeconds } = scenario.cluster;
  const workSeconds = meanSeconds(stage.workTime);
  const rows = Math.max(1, Math.round(workSeconds / syncPeriodSeconds));
  const slots = mean(targetsOf(scenario, scenario.stages.indexOf(stage)).map(({ worker }) => usefulSlots(worker)));
  const podsPerArrival = workSeconds / (rows * syncPeriodSeconds) / slots;
  const arrivedBefore = new Float64Array(rows);
  let row = 0;
  return () => {
    const arrivals = station.arrived - arrivedBefore[row];
    arrivedBefore[row] = station.arrived;
    row = (row + 1) % rows;
    return Math.ceil(arrivals * podsPerArrival - 1e-9) + 0;
  };
}
