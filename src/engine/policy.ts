import type { HpaSpec, MetricSpec } from "../models/hpa/spec.js";
import type { ScaledObjectSpec } from "../models/keda/spec.js";

/** What sets a target's number of pods. */
export type Policy = HpaPolicy | FixedPolicy;

/** An HPA; or a ScaledObject, which is an HPA and what KEDA does beside it. */
export interface HpaPolicy {
  hpa: HpaSpec;
  keda?: ScaledObjectSpec;
  fixed?: undefined;
}

/** A workload with no autoscaler. */
export interface FixedPolicy {
  fixed: { replicas: number };
  hpa?: undefined;
  keda?: undefined;
}

/** The minimum and maximum as the user writes them. */
export function boundsOf(policy: Policy): { minReplicas: number; maxReplicas: number } {
  if (policy.fixed) return { minReplicas: policy.fixed.replicas, maxReplicas: policy.fixed.replicas };
  return { minReplicas: policy.keda?.minReplicaCount ?? policy.hpa.minReplicas, maxReplicas: policy.hpa.maxReplicas };
}

/** The metrics that it holds against a target. */
export function metricsOf(policy: Policy): MetricSpec[] {
  return policy.hpa?.metrics ?? [];
}
