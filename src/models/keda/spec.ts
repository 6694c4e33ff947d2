import type { Formula } from "./formula.js";

/** The one External metric that stands for all triggers when there is a formula. */
export const COMPOSITE_METRIC = "composite-metric";

/** A trigger that KEDA reads itself, so any but cpu and memory. */
export interface Trigger {
  /** The name of its metric. */
  name: string;
  type: string;
  /** Its target, as a plain number. */
  threshold: number;
  activation: number;
  cached: boolean;
  /** Kafka cuts the lag that it reports to this many times the threshold. */
  partitionCap?: number;
}

export type FallbackBehavior =
  "static" | "currentReplicas" | "currentReplicasIfHigher" | "currentReplicasIfLower" | "scalingModifiers";

/** What KEDA does itself. The rest of a ScaledObject becomes an HPA. */
export interface ScaledObjectSpec {
  minReplicaCount: number;
  idleReplicaCount?: number;
  pollingIntervalSeconds: number;
  cooldownPeriodSeconds: number;
  initialCooldownPeriodSeconds: number;
  triggers: Trigger[];
  fallback?: { failureThreshold: number; replicas: number; behavior: FallbackBehavior };
  modifiers?: { formula: Formula; activationTarget: number };
  /** With no `replicas`, the count stays where it is. */
  paused?: { replicas?: number };
  pausedScaleIn: boolean;
  pausedScaleOut: boolean;
  forceActivation: boolean;
}

export function isCron(spec: ScaledObjectSpec | undefined, metric: string): boolean {
  return spec?.triggers.some(({ name, type }) => name === metric && type === "cron") ?? false;
}
