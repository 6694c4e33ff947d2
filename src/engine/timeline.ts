import { measureOf } from "../models/metrics/feed.js";
import type { Fleet } from "../models/work/fleet.js";
import { usefulSlots } from "../models/work/settings.js";
import { meanSeconds } from "../sim/distribution.js";
import { invariant } from "../sim/invariant.js";
import { SignalReader } from "../sim/signal.js";
import { mean } from "../sim/statistics.js";
import type { Scenario, Target, Traffic } from "./scenario.js";
import type { TargetRun } from "./target-run.js";
import type { World } from "./world.js";

type Probe = () => number;

const POD_COLUMNS = ["desired", "pending", "starting", "ready", "terminating"] as const;
const POLICY_COLUMNS = ["proposed", "minReplicas", "maxReplicas", "killed"] as const;
const SHARED_WORK_COLUMNS = [
  "arrivalRate",
  "visible",
  "inFlight",
  "oldestAge",
  "backlog",
  "completionRate",
  "waitMax",
  "latencyMax",
  "failed",
  "demand",
] as const;
export const OBSERVED_COLUMNS = {
  replicas: "observedReplicas",
  backlog: "observedBacklog",
  visible: "observedVisible",
} as const;

export function rowCount({ durationSeconds, cluster }: Scenario): number {
  return Math.ceil((durationSeconds - cluster.syncPhaseSeconds) / cluster.syncPeriodSeconds - 1e-9);
}

/** The names of a target's metrics: those of the HPA, and those that KEDA or a later policy reads. */
function metricNames({ name, policy, sources }: Target, { events }: Scenario): string[] {
  const later = events.flatMap(({ action, target }) =>
    action.kind === "setPolicy" && target === name ? [action.policy] : [],
  );
  return [
    ...new Set([...[policy, ...later].flatMap(({ hpa }) => hpa.metrics), ...sources].map((metric) => metric.name)),
  ];
}

/** The columns of one target's timeline, in order. They are known before the run. */
export function columnsOf(scenario: Scenario, target: Target): string[] {
  return [
    "seconds",
    ...POD_COLUMNS,
    ...metricNames(target, scenario).map((name) => `metric:${name}`),
    ...(scenario.traffic ? [...SHARED_WORK_COLUMNS, "interrupted"] : []),
    ...POLICY_COLUMNS,
    ...(scenario.cluster.nodes ? ["nodes"] : []),
    ...Object.entries(OBSERVED_COLUMNS).flatMap(([key, column]) => (key in scenario.observed ? [column] : [])),
  ];
}

/** Takes a row for each target after each sync, and checks that nothing has been lost or made up. */
export class Timeline {
  /** For each target. The columns that targets share are the same arrays. */
  readonly tables: Record<string, Float64Array>[];
  private rows = 0;
  private readonly columns: { values: Float64Array; probe: Probe }[] = [];

  constructor(
    private readonly world: World,
    private readonly runs: TargetRun[],
  ) {
    const { scenario } = world;
    const column = (probe: Probe | undefined): Float64Array => {
      invariant(probe !== undefined, "every column has a probe");
      const values = new Float64Array(rowCount(scenario));
      this.columns.push({ values, probe });
      return values;
    };
    const shared = new Map(Object.entries(sharedProbes(world)).map(([name, probe]) => [name, column(probe)]));
    this.tables = runs.map((run) => {
      const own: Record<string, Probe | undefined> = targetProbes(run);
      const probeOf = (name: string): Probe | undefined => {
        const metric = name.slice("metric:".length);
        return name.startsWith("metric:") ? () => run.seenValue(metric) : own[name];
      };
      return Object.fromEntries(
        columnsOf(scenario, run.target).map((name) => [name, shared.get(name) ?? column(probeOf(name))]),
      );
    });
  }

  addRow(): void {
    for (const { values, probe } of this.columns) values[this.rows] = probe();
    this.rows++;
    const { fleet } = this.world;
    if (fleet) checkBalance(fleet, fleet.visible + fleet.inFlight);
    for (const { workload } of this.runs) {
      const { counts, live, created } = workload.pods;
      const alive = counts.pending + counts.starting + counts.ready + counts.terminating;
      invariant(alive === live.length && alive + counts.gone === created, "every pod is in exactly one state");
    }
  }
}

export function checkBalance(fleet: Fleet, unfinished: number): void {
  const accounted = fleet.completed + fleet.deadLettered + fleet.expired + fleet.failed + unfinished;
  invariant(fleet.arrived === accounted, "every message is in exactly one place");
}

/** Turns a running total into its growth since the row before. */
function growthOf(total: Probe): Probe {
  let before = 0;
  return () => {
    const growth = total() - before;
    before += growth;
    return growth;
  };
}

/** NaN only if both are. */
function greater(a: number, b: number): number {
  return Number.isNaN(a) || b > a ? b : a;
}

function targetProbes(
  run: TargetRun,
): Record<(typeof POD_COLUMNS | typeof POLICY_COLUMNS)[number] | "interrupted", Probe> {
  const { pods, replicas } = run.workload;
  return {
    desired: () => replicas.value,
    pending: () => pods.counts.pending,
    starting: () => pods.counts.starting,
    ready: () => pods.counts.ready,
    terminating: () => pods.counts.terminating,
    proposed: () => run.lastDecision?.proposed ?? Number.NaN,
    minReplicas: () => run.policy.keda?.minReplicaCount ?? run.policy.hpa.minReplicas,
    maxReplicas: () => run.policy.hpa.maxReplicas,
    killed: growthOf(() => pods.killed),
    interrupted: growthOf(() => run.tally.interrupted),
  };
}

function sharedProbes(world: World): Record<string, Probe> {
  const { kernel, fleet, pool, scenario, seed } = world;
  const probes: Record<string, Probe> = { seconds: () => kernel.nowSeconds };
  if (fleet && scenario.traffic) Object.assign(probes, workProbes(world, fleet, scenario.traffic));
  if (pool) probes.nodes = () => pool.size.value;
  for (const [key, column] of Object.entries(OBSERVED_COLUMNS)) {
    const signal = scenario.observed[key as keyof typeof OBSERVED_COLUMNS];
    const reader = signal && new SignalReader(signal, seed, column);
    if (reader) probes[column] = () => reader.valueAt(kernel.nowSeconds);
  }
  return probes;
}

function workProbes(
  { kernel, scenario }: World,
  fleet: Fleet,
  traffic: Traffic,
): Record<(typeof SHARED_WORK_COLUMNS)[number], Probe> {
  const completed = growthOf(() => fleet.completed);
  const elapsed = growthOf(() => kernel.nowSeconds);
  return {
    arrivalRate: measureOf("arrivalRate", fleet, kernel),
    visible: measureOf("visible", fleet, kernel),
    inFlight: measureOf("inFlight", fleet, kernel),
    oldestAge: measureOf("oldestAge", fleet, kernel),
    backlog: measureOf("backlog", fleet, kernel),
    completionRate: () => completed() / (elapsed() || Infinity),
    // Work that is still open counts at its age, or a fleet that does nothing would show no waiting.
    waitMax: () => greater(fleet.wait.takeRecentMax(), fleet.longestWaitSeconds),
    latencyMax: () => greater(fleet.latency.takeRecentMax(), fleet.longestLatencySeconds),
    failed: growthOf(() => fleet.failed),
    demand: demandProbe(scenario, traffic, fleet),
  };
}

/** The pods that would keep up with the arrivals of the last sync period, or of the last mean work time if longer. */
function demandProbe({ cluster, targets }: Scenario, traffic: Traffic, fleet: Fleet): Probe {
  const workSeconds = meanSeconds(traffic.workTime);
  const rows = Math.max(1, Math.round(workSeconds / cluster.syncPeriodSeconds));
  const podsPerArrival =
    workSeconds / (rows * cluster.syncPeriodSeconds) / mean(targets.map(({ worker }) => usefulSlots(worker)));
  const arrived: number[] = [];
  return () => {
    arrived.push(fleet.arrived);
    return Math.ceil((fleet.arrived - (arrived[arrived.length - 1 - rows] ?? 0)) * podsPerArrival - 1e-9) + 0;
  };
}
