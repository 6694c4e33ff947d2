import type { LagCap } from "../kafka/settings.js";
import type { JobPoll } from "../keda/scaled-job.js";
import type { MetricSpec, MetricType, ScalingPolicy } from "./spec.js";

/** What one metric asked for, and why. */
export type Proposal = FailedProposal | ComputedProposal;

export interface FailedProposal {
  metric: MetricSpec;
  basis: "failed";
  why: string;
}

export interface ComputedProposal {
  metric: MetricSpec;
  /**
   * `ratio`: the formula. `tolerance`: too near the target to act. `doubt`: pods with no usable sample forbid it.
   * `overflow`: a negative value passes for a huge one.
   */
  basis: "ratio" | "tolerance" | "doubt" | "overflow";
  replicas: number;
  /** The total for an External or Object metric, else the figure for one pod in the target's unit. */
  value: number;
  ageSeconds: number;
  ratio: number;
  /** The pods that the ratio was taken over, or multiplied by. */
  pods: number;
  /** For per-pod metrics, the mean over the counted pods, as the status shows it. */
  averageMilli?: number;
  /** Present when pods with no usable sample were filled in for a second pass. */
  secondPass?: { ratio: number; missingPods: number; unreadyPods: number };
  /** Present when `value` is less than the lag. */
  cap?: LagCap;
}

/** The reason of each condition. A condition keeps its reason until a sync sets it again. */
export interface Conditions {
  AbleToScale:
    | "SucceededGetScale"
    | "SucceededRescale"
    | "ReadyForNewScale"
    | "ScaleUpStabilized"
    | "ScaleDownStabilized";
  ScalingActive?: "ValidMetricFound" | "ScalingDisabled" | `FailedGet${MetricType}Metric`;
  ScalingLimited?: "DesiredWithinRange" | "TooManyReplicas" | "TooFewReplicas" | "ScaleUpLimit" | "ScaleDownLimit";
}

export interface Recommendation {
  seconds: number;
  replicas: number;
}

/** One sync, with every reason for its outcome. Whatever explains a decision formats this record. */
export interface Decision {
  seconds: number;
  /** How far the sync got. `paused`: KEDA has removed the HPA. `fixed`: there is none. */
  path: "fixed" | "jobs" | "paused" | "disabled" | "outOfRange" | "metricFailed" | "computed";
  current: number;
  proposals: Proposal[];
  /** The largest proposal. */
  proposed?: number;
  /** After the stabilization windows. */
  stabilized?: number;
  /** The earlier recommendation that set `stabilized`, if one did. */
  heldBy?: Recommendation;
  /** The length of the window that held it. */
  windowSeconds?: number;
  /** What kept `desired` from `stabilized`. `doubling` is the fixed rule of an HPA with no `behavior`. */
  limitedBy?: "minReplicas" | "maxReplicas" | "doubling" | "disabled" | ScalingPolicy;
  /** After the limits: the new `spec.replicas`. */
  desired: number;
  conditions: Conditions;
  /** On the path `jobs`, that of a ScaledJob: the counts are of unfinished Jobs, and the reasons are in the last poll. */
  jobs?: { paused: boolean; poll?: JobPoll };
}

/** The proposal that set the outcome: the first that failed if that stopped the sync, else the largest. */
export function leadingProposal({ path, proposals, proposed }: Decision): Proposal | undefined {
  if (path === "metricFailed") return proposals.find(({ basis }) => basis === "failed");
  return proposals.find((proposal) => proposal.basis !== "failed" && proposal.replicas === proposed);
}

/** The status that goes with a condition's reason. */
export function conditionStatus(reason: string): "True" | "False" {
  return /^(FailedGet|ScalingDisabled|DesiredWithinRange)/.test(reason) ? "False" : "True";
}
