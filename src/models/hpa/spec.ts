import type { Release } from "../release.js";

export type MetricType = "Resource" | "ContainerResource" | "Pods" | "Object" | "External";
export type TargetType = "Utilization" | "AverageValue" | "Value";

export interface MetricSpec {
  /** Its key under `metrics` in a scenario, and in the timeline's `metric:<name>`. */
  name: string;
  type: MetricType;
  /** `cpu` or `memory`, for the two resource types. */
  resource?: string;
  container?: string;
  targetType: TargetType;
  /** Thousandths of the target's unit, which is a percent for Utilization. */
  targetMilli: number;
  /** Set where KEDA takes only a whole number as the target. */
  wholeTarget?: boolean;
  /** Why the controller can never compute this metric, though the API server took it. */
  unusable?: string;
}

export interface ScalingPolicy {
  type: "Pods" | "Percent";
  value: number;
  periodSeconds: number;
}

export interface ScalingRules {
  /** Unset on the way down: the controller's flag applies. */
  stabilizationWindowSeconds?: number;
  selectPolicy: "Max" | "Min" | "Disabled";
  policies: ScalingPolicy[];
  tolerance?: number;
}

export interface Behavior {
  scaleUp: ScalingRules;
  scaleDown: ScalingRules;
}

/** An HPA after the API server's defaults. */
export interface HpaSpec {
  minReplicas: number;
  maxReplicas: number;
  metrics: MetricSpec[];
  /** Its absence selects a different algorithm, not a set of defaults. */
  behavior?: Behavior;
}

/** The flags of kube-controller-manager that bear on a decision. */
export interface ControllerSettings extends Release {
  tolerance: number;
  downscaleStabilizationSeconds: number;
  cpuInitializationSeconds: number;
  initialReadinessDelaySeconds: number;
}

export const DEFAULT_CONTROLLER: ControllerSettings = {
  featureGates: {},
  tolerance: 0.1,
  downscaleStabilizationSeconds: 300,
  cpuInitializationSeconds: 300,
  initialReadinessDelaySeconds: 30,
};

/** What the API server fills in once an HPA has any `behavior`. */
export const DEFAULT_BEHAVIOR: Behavior = {
  scaleUp: {
    stabilizationWindowSeconds: 0,
    selectPolicy: "Max",
    policies: [
      { type: "Pods", value: 4, periodSeconds: 15 },
      { type: "Percent", value: 100, periodSeconds: 15 },
    ],
  },
  scaleDown: { selectPolicy: "Max", policies: [{ type: "Percent", value: 100, periodSeconds: 15 }] },
};

export function isPerPod({ type }: MetricSpec): boolean {
  return type !== "External" && type !== "Object";
}

/** Whether the metric is one total that the target shares out among the pods. */
export function isShared(metric: MetricSpec): boolean {
  return metric.targetType === "AverageValue" && !isPerPod(metric);
}

export interface Tolerance {
  down: number;
  up: number;
}

export function toleranceOf({ behavior }: HpaSpec, { tolerance }: ControllerSettings): Tolerance {
  return { down: behavior?.scaleDown.tolerance ?? tolerance, up: behavior?.scaleUp.tolerance ?? tolerance };
}

export function downWindowSeconds({ behavior }: HpaSpec, settings: ControllerSettings): number {
  return behavior?.scaleDown.stabilizationWindowSeconds ?? settings.downscaleStabilizationSeconds;
}
