import type { HpaSpec, MetricSpec } from "../models/hpa/spec.js";
import type { ScaledJobSpec } from "../models/keda/scaled-job.js";
import type { ScaledObjectSpec, Trigger } from "../models/keda/spec.js";

/** What sets a target's number of pods. */
export type Policy = AutoscalerPolicy | FixedPolicy;
export type AutoscalerPolicy = HpaPolicy | JobPolicy;

/** An HPA; or a ScaledObject, which is an HPA and what KEDA does beside it. */
export interface HpaPolicy {
  hpa: HpaSpec;
  keda?: ScaledObjectSpec;
  job?: undefined;
  fixed?: undefined;
}

/** A ScaledJob, whose bounds count Jobs. */
export interface JobPolicy {
  job: ScaledJobSpec;
  hpa?: undefined;
  keda?: undefined;
  fixed?: undefined;
}

/** A workload with no autoscaler. */
export interface FixedPolicy {
  fixed: { replicas: number };
  job?: undefined;
  hpa?: undefined;
  keda?: undefined;
}

/** The minimum and maximum as the user writes them. */
export function boundsOf(policy: Policy): { minReplicas: number; maxReplicas: number } {
  if (policy.fixed) return { minReplicas: policy.fixed.replicas, maxReplicas: policy.fixed.replicas };
  if (policy.job) return { minReplicas: policy.job.minReplicaCount, maxReplicas: policy.job.maxReplicaCount };
  return { minReplicas: policy.keda?.minReplicaCount ?? policy.hpa.minReplicas, maxReplicas: policy.hpa.maxReplicas };
}

/** The metrics that it holds against a target. */
export function metricsOf(policy: Policy): MetricSpec[] {
  return (policy.hpa ?? policy.job)?.metrics ?? [];
}

/** The triggers that KEDA reads for it. */
export function triggersOf(policy: Policy): Trigger[] {
  return (policy.keda ?? policy.job)?.triggers ?? [];
}
