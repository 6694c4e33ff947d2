import type { MetricSpec } from "./spec.js";

/** A pod as the controller sees it. */
export interface ObservedPod {
  phase: "Pending" | "Running" | "Failed";
  ready: boolean;
  deleting: boolean;
  startedAtSeconds: number;
  readyChangedAtSeconds: number;
}

export interface PodSample {
  milli: number;
  atSeconds: number;
  windowSeconds: number;
}

/** A metrics API's answer. Values are whole thousandths. */
export type Reading =
  | { kind: "error"; why: string }
  | { kind: "total"; milli: number; ageSeconds: number }
  /** A sample for each pod of the observation, in its order. */
  | { kind: "pods"; samples: (PodSample | undefined)[]; ageSeconds: number }
  /** Every pod has this sample, and was ready before the sample's window began. */
  | { kind: "alike"; milli: number; ageSeconds: number };

export type PodReading = Extract<Reading, { kind: "pods" | "alike" }>;

/** Everything that one sync looks at. */
export interface Observation {
  seconds: number;
  /** The target's `spec.replicas`. */
  currentReplicas: number;
  /** The target's `status.replicas`. */
  existingReplicas: number;
  pods: readonly ObservedPod[];
  read(metric: MetricSpec): Reading;
}

/** Rounds up to thousandths as a quantity does, but not for a double's last bits: 0.07 is 70, not 71. */
export function toMilli(value: number): number {
  const milli = value * 1000;
  const nearest = Math.round(milli);
  return Math.abs(milli - nearest) <= 1e-7 + Math.abs(milli) * 1e-15 ? nearest : Math.ceil(milli);
}
