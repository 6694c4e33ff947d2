// The engine's input. It is plain JSON, so it can go to a worker or into a page, and be hashed.

import type { Diagnostic, Place } from "../messages/diagnostic.js";
import type { ControllerSettings } from "../models/hpa/spec.js";
import type { MetricSource } from "../models/metrics/feed.js";
import type { NodeSettings } from "../models/nodes/pool.js";
import type { RoomOverTime } from "../models/nodes/shared-room.js";
import type { PodSettings, WorkloadSpec } from "../models/pods/settings.js";
import type { QueueSettings } from "../models/work/queue-settings.js";
import type { ServiceSettings } from "../models/work/service-settings.js";
import type { Demand, WorkerSettings } from "../models/work/settings.js";
import { RandomStream } from "../sim/random.js";
import type { Signal } from "../sim/signal.js";
import type { Action } from "./actions.js";
import type { Policy } from "./policy.js";

export type { Policy };

/** `exact` follows every message, and `batched` moves counts of them. */
export type Engine = "exact" | "batched";

/** A scenario with its files read and its defaults filled in. */
export interface Scenario {
  name: string;
  seed: number;
  /** Seconds since the Unix epoch, if the run has a date. */
  startEpochSeconds?: number;
  durationSeconds: number;
  engine: Engine | "auto";
  /** The batched engine may be noisier, and so quicker. It is for a run that is only one of many samples. */
  rough?: boolean;
  cluster: Cluster;
  /** Those with an autoscaler come first. */
  targets: Target[];
  /** None in a replay. Each comes after those that feed it. */
  stages: Stage[];
  events: ScriptedEvent[];
  observed: Observed;
  calibration?: Calibration;
  price?: Price;
  expect: Expectation[];
  /** The share of seeds on which each expectation must hold. */
  passShare: number;
  inputs: InputRecord[];
  warnings: Diagnostic[];
}

export interface Cluster extends ControllerSettings {
  syncPeriodSeconds: number;
  /** When the first sync comes. */
  syncPhaseSeconds: number;
  /** Whether each seed has a sync phase of its own, because none is stated. */
  drawsSyncPhase: boolean;
  /** Whether the other loops all start at 0 s, or each at a time drawn from the seed. */
  phases: "aligned" | "random";
  /** A CPU limit is a quota for each period of this length. With 0, it acts as a slower CPU. */
  cpuQuotaPeriodSeconds: number;
  nodes?: NodeSettings;
}

export interface Target {
  /** The autoscaler's name, or else the workload's. */
  name: string;
  /** Its place in `stages`, and 0 in a replay. */
  stage: number;
  policy: Policy;
  workload: WorkloadSpec;
  initialReplicas: number;
  pods: PodSettings;
  worker: WorkerSettings;
  /** One for each metric of the policy, and of any that an event brings in. */
  sources: MetricSource[];
  /** In place of `cluster.nodes`, where the pool is shared with other scenarios. */
  room?: RoomOverTime;
}

/** A queue or a service, with the work that comes to it. */
export type Stage = Demand & {
  /** Unset for the one stage of a scenario that lists none. */
  name?: string;
  /** Each completion makes `count` arrivals at the stage in that place. */
  next: { stage: number; count: number }[];
} & ({ queue: QueueSettings; service?: undefined } | { service: ServiceSettings; queue?: undefined });

export interface ScriptedEvent {
  atSeconds: number;
  /** How long each occurrence lasts. Unset: an instant, or to the end for what is a state. */
  forSeconds?: number;
  everySeconds?: number;
  /** When the repeats stop. */
  untilSeconds?: number;
  /** Unset: every target. */
  target?: string;
  action: Action;
  /** What the chart calls it. */
  label: string;
}

/** What the real cluster did, for a backtest. */
export interface Observed
  extends Partial<
    Record<
      "replicas" | "ready" | "backlog" | "visible" | "failed" | "memory" | "throttled" | "restarts" | "oomKilled",
      Signal
    >
  > {
  /** `bucketSeconds` are the bounds of the histogram that the percentiles were read from. */
  latency?: Partial<Record<"mean" | "p50" | "p95" | "p99", Signal>> & { bucketSeconds?: number[] };
  metrics?: Record<string, Signal>;
  /** These size the requests, and are compared with nothing. */
  cpu?: Signal;
  cpuMax?: Signal;
  memoryMax?: Signal;
}

/** How well the inputs fit a recording, as `calibrate` found. */
export interface Calibration {
  fit: "good" | "rough" | "poor";
  /** The typical error of the recorded series, as a share. */
  error?: number;
  /** Whether a recorded latency or backlog was among them. */
  waitingChecked?: boolean;
  /** The keys of the inputs that the recording could not settle. */
  undetermined?: string[];
}

export interface Price {
  podHour: number;
  vcpuHour: number;
  gibHour: number;
  nodeHour: number;
  /** The run pays for its nodes alone. */
  nodesCoverPods?: boolean;
}

export type Operator = "<=" | "<" | ">=" | ">" | "==" | "!=";

export interface Expectation {
  /** As the user would write it. */
  text: string;
  /** `summary` reads a figure; the others read a timeline column from `fromSeconds` to `toSeconds`, both included. */
  form: "summary" | "always" | "reach";
  key: string;
  operator: Operator;
  /** The bound is `value + baselineFactor × the baseline's figure`. */
  value: number;
  baselineFactor?: number;
  fromSeconds: number;
  toSeconds: number;
  target?: string;
  at?: Place;
}

/** One input of the run, and where its value came from. */
export interface InputRecord {
  key: string;
  value: string;
  origin: "manifest" | "scenario" | "flag" | "recording" | "default";
  /** Nobody has confirmed it, and the result depends on it. */
  guess?: boolean;
}

export function targetsOf({ targets }: Scenario, stage: number): Target[] {
  return targets.filter((target) => target.stage === stage);
}

/** Undefined in a replay. */
export function stageOf({ stages }: Scenario, target: Target): Stage | undefined {
  return stages.at(target.stage);
}

/** The scenario on another seed. */
export function withSeed(scenario: Scenario, seed: number): Scenario {
  const { cluster, durationSeconds } = scenario;
  if (!cluster.drawsSyncPhase) return { ...scenario, seed };
  const latestSeconds = Math.floor(Math.min(cluster.syncPeriodSeconds, durationSeconds));
  const syncPhaseSeconds = new RandomStream(seed, "sync-phase").below(latestSeconds);
  return { ...scenario, seed, cluster: { ...cluster, syncPhaseSeconds } };
}

/** For each stage, the timeline of one of its targets, which holds the columns that they share. */
export function stageTablesOf<T>({ stages, targets }: Scenario, timelines: T[]): T[] {
  return stages.map((_, stage) => timelines[targets.findIndex((each) => each.stage === stage)]);
}

export function hasRollout({ events }: Pick<Scenario, "events">, { name }: Target): boolean {
  return events.some(({ action, target = name }) => action.kind === "rollout" && target === name);
}
