import type { Place } from "../../messages/diagnostic.js";
import type { MetricType, TargetType } from "../../models/hpa/spec.js";
import type { KubeObject } from "../manifest/objects.js";
import type { StatusCondition } from "../manifest/status.js";

/** What kubectl's text shows of one HPA. A row shows little, and a paste can start or end anywhere. */
export interface ShownHpa {
  from: "describe" | "get";
  at: Place;
  name?: string;
  namespace?: string;
  reference?: { kind: string; name: string };
  metrics: ShownMetric[];
  hiddenMetrics: number;
  minReplicas?: number;
  maxReplicas?: number;
  /** As a manifest has it. Null if the text shows that there is none. */
  behavior?: Record<string, Record<string, unknown>> | null;
  currentReplicas?: number;
  desiredReplicas?: number;
  conditions: StatusCondition[];
  events: HpaEvent[];
  /** A row's AGE, and its TARGETS as they were printed. */
  age?: string;
  targetsText?: string;
}

export interface ShownMetric {
  /** A row does not name most metrics. */
  name?: string;
  type: MetricType;
  /** A row prints a pod's average and a Value alike. */
  typeAssumed?: boolean;
  container?: string;
  describedObject?: { kind: string; name: string };
  targetType: TargetType;
  /** Quantities, or percentages without their sign. */
  target: string;
  current?: string;
  /** Beside a utilization, one pod's usage. */
  usage?: string;
}

export interface HpaEvent {
  type: string;
  reason: string;
  /** How long ago it last happened, as kubectl prints it. */
  age: string | null;
  count: number;
  message: string;
}

/** A pod, from its manifest or from kubectl's text. */
export interface ShownPod {
  name: string;
  namespace?: string;
  labels?: Record<string, unknown>;
  /** Its controller's name, and its manifest, where the input has them. */
  owner?: string;
  object?: KubeObject;
  /** A pod that has ended in any way is Failed. */
  phase: "Pending" | "Running" | "Failed";
  ready: boolean;
  deleting: boolean;
  /** How long after its start it last became ready or unready, if that is known. */
  readyChangedAfterSeconds?: number;
}
