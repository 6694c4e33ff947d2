import type { Diagnostic } from "../messages/diagnostic.js";
import type { Decision } from "../models/hpa/decision.js";
import type { DeletionCause, Interruption, Setback } from "../models/pods/pod.js";
import type { FailedBy } from "../models/work/station.js";
import type { Percentiles } from "../sim/histogram.js";
import type { Interval } from "../sim/interval.js";
import type { Span } from "../sim/span.js";
import type { Action } from "./actions.js";
import type { LatencyStatistic } from "./observed.js";
import type { Calibration, Engine, InputRecord } from "./scenario.js";
import type { Versions } from "./version.js";

export interface Result {
  summary: Summary;
  targets: TargetResult[];
  marks: Mark[];
}

/** Columns by name, with a value for each sync. NaN is an empty cell. */
export type Table = Record<string, Float64Array>;

export interface TargetResult {
  name: string;
  /** The columns of timeline.csv. */
  timeline: Table;
  /** One for each row of the timeline, unless the run was made without `detail`. */
  decisions: Decision[];
  pods: PodRecord[];
}

export interface PodRecord {
  name: string;
  createdAtSeconds: number;
  readyAtSeconds?: number;
  deletedAtSeconds?: number;
  sigtermAtSeconds?: number;
  goneAtSeconds?: number;
  cause?: DeletionCause;
  killed: boolean;
  interrupted: number;
  interruptions?: Interruption[];
  wastedSeconds: number;
  restarts: number;
  setbacks?: Setback[];
  node?: number;
}

/** Something that happened outside the HPA's own decisions. */
export interface Mark {
  seconds: number;
  untilSeconds?: number;
  /** Unset if it concerns every target. */
  target?: string;
  /** `heldBack` is only in the charts of a calibration. */
  by: "event" | "keda" | "nodes" | "canary" | "heldBack";
  text: string;
  /** What a scripted event did. */
  action?: Action["kind"];
  /** What KEDA did, and whether a trigger had been active before. */
  scaled?: { from: number; to: number; everActive: boolean };
}

/** The figures that each target has for itself. */
export interface TargetFigures {
  replicas: { min: number; max: number; mean: number; final: number; changes: number; secondsAtMax: number };
  pods: { hours: number; started: number; killed: number; oomKilled: number; restarts: number };
  /** The most at one time, starting and terminating pods included. The sizes are requests, and null if unknown. */
  peak: { pods: number; vcpu: number | null; memoryGiB: number | null };
  syncs: { total: number; metricFailed: number };
  cost?: number;
}

export interface TargetWork {
  completed: number;
  interrupted: number;
  wastedSeconds: number;
}

export interface WorkFigures extends TargetWork {
  arrived: number;
  redelivered: number;
  deadLettered: number;
  expired: number;
  failed: number;
  failedBy: FailedBy;
  unfinished: number;
  offeredSeconds: number;
  retried: number;
}

/** Ready pods against demand, as SPEC defines elasticity: means in pods, and shares of the time. */
export interface Elasticity {
  meanShortfall: number | null;
  meanSurplus: number | null;
  shortfallShare: number | null;
  surplusShare: number | null;
}

/** A simulated column against its recording. An error is a share of the recorded figure; above 0, the model is higher. */
export interface Fit {
  /** The larger of the errors of the mean and of the peak. A recorded figure near 0 counts as a small amount here. */
  error: number | null;
  mean: number | null;
  observedMean: number | null;
  meanError: number | null;
  peak: number | null;
  observedPeak: number | null;
  peakError: number | null;
  meanAbsoluteError: number | null;
  /** Above 0, the model moves later than the recording. */
  lagSeconds: number | null;
}

export interface Backtest {
  /** The size of the largest `error` of any series. */
  worstError: number | null;
  replicas?: Fit & {
    podHours: number;
    observedPodHours: number;
    podHoursError: number | null;
    /** The most that the autoscalers allow. A peak there says nothing about the model. */
    maxReplicas: number;
  };
  ready?: Fit;
  backlog?: Fit;
  visible?: Fit;
  failed?: Fit;
  memory?: Fit;
  throttled?: Fit;
  restarts?: Fit;
  oomKilled?: Fit;
  latency?: Partial<Record<LatencyStatistic, Fit>>;
  metrics?: Record<string, Fit>;
}

/** The figures that each stage has for itself. */
export interface StageFigures extends TargetFigures {
  work?: WorkFigures;
  wait?: Percentiles;
  latency?: Percentiles;
  /** Visible plus in flight, as seen at the syncs. */
  backlog?: { mean: number; max: number };
  elasticity: Elasticity;
}

/** The figures of a whole run. Each has a row in figures.ts. */
export interface Figures extends StageFigures {
  durationSeconds: number;
  /** From a first arrival to the last completion that stems from it, in a scenario with `stages`. */
  endToEnd?: Percentiles;
  nodes?: { hours: number; max: number };
  backtest?: Backtest;
}

export interface Range {
  low: number;
  high: number;
}

export type PodFailure = "oomKilled" | "readinessProbe" | "livenessProbe";

/** The batched engine against the exact one, on the hardest stretches of a run. */
export interface EngineCheck {
  stretches: Span[];
  /** On the stretch where each differs most. `error` is the batched engine's, as a share of the exact figure, and null if that is 0. */
  figures: { key: string; batched: number; exact: number; error: number | null; agrees: boolean }[];
  /** The expectations that pass on a stretch with the batched engine, and fail there with the exact one. */
  failsOnlyExact: string[];
  agrees: boolean;
  /** The expectations that were too near their limits, over the whole run, for the batched engine to decide. */
  nearLimit: string[];
  /** The failures that pods came near to, and that only the exact engine simulates. */
  nearFailures: PodFailure[];
}

/** The contents of summary.json. */
export interface Summary extends Figures {
  name: string;
  mode: "replay" | "closed-loop";
  /** The engine that ran. A replay has no messages, and counts as exact. */
  engine: Engine;
  /** Present if `auto` tried the batched engine. */
  engineCheck?: EngineCheck;
  seed: number;
  /** How many seeds the figures are the mean of, counting up from `seed`. */
  seeds: number;
  versions: Versions;
  start: string | null;
  stages?: Record<string, StageFigures>;
  targets: Record<string, TargetFigures & { work?: TargetWork }>;
  /** With several seeds, by the figure's key, such as `wait.p99`. */
  intervals?: Record<string, Interval>;
  /** Where the seeds drew on `plausible`: each figure's lowest and highest value on any of them. */
  ranges?: Record<string, Range>;
  calibration?: Calibration;
  inputs: InputRecord[];
  warnings: Diagnostic[];
}
