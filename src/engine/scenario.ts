// The engine's input. It is plain JSON, so it can go to a worker or into a page, and be hashed.
import type { ControllerSettings, HpaSpec } from "../models/hpa/spec.js";
import type { ScaledObjectSpec } from "../models/keda/spec.js";
import type { MetricSource, OutageKind } from "../models/metrics/feed.js";
import type { NodeSettings } from "../models/nodes/pool.js";
import type { Amount, PodSettings, RolloutStrategy, WorkloadSpec } from "../models/pods/settings.js";
import type { QueueSettings } from "../models/queue/queue.js";
import type { ServiceSettings } from "../models/service/service.js";
import type { Demand, WorkerSettings } from "../models/work/settings.js";
import type { Signal } from "../sim/signal.js";
import type { Diagnostic, Place } from "./diagnostic.js";

/** A scenario with its files read and its defaults filled in. */
export interface Scenario {
  name: string;
  seed: number;
  /** Seconds since the Unix epoch, if the run has a date. */
  startEpochSeconds?: number;
  durationSeconds: number;
  cluster: Cluster;
  targets: Target[];
  /** Present in a closed loop. */
  traffic?: Traffic;
  events: ScriptedEvent[];
  observed: Observed;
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
  nodes?: NodeSettings;
}

/** An autoscaler: an HPA, and for a ScaledObject also what KEDA does beside it. */
export interface Policy {
  hpa: HpaSpec;
  keda?: ScaledObjectSpec;
}

export interface Target {
  /** The autoscaler's name. */
  name: string;
  policy: Policy;
  workload: WorkloadSpec;
  initialReplicas: number;
  pods: PodSettings;
  worker: WorkerSettings;
  /** One for each metric of the policy, and of any that an event brings in. */
  sources: MetricSource[];
}

export type Traffic = Demand &
  ({ queue: QueueSettings; service?: undefined } | { service: ServiceSettings; queue?: undefined });

export type Action =
  | { kind: "setReplicas"; replicas: number }
  | { kind: "setPolicy"; policy: Policy }
  /** Back to the policy that the target started with. */
  | { kind: "resetPolicy" }
  | { kind: "metricOutage"; metric?: string; as: OutageKind }
  | { kind: "rollout"; strategy: Partial<RolloutStrategy>; badSpec: boolean }
  | { kind: "quota"; pods: number }
  | { kind: "crash" | "unready" | "evict"; pods: Amount }
  | { kind: "spotReclaim"; of: "pods" | "nodes"; amount: Amount; noticeSeconds: number }
  | { kind: "slowWork"; factor: number };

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
export type Observed = Partial<Record<"replicas" | "backlog" | "visible", Signal>>;

export interface Price {
  podHour: number;
  vcpuHour: number;
  gibHour: number;
  nodeHour: number;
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
