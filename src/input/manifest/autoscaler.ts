import type { AutoscalerPolicy, HpaPolicy, JobPolicy } from "../../engine/policy.js";
import type { MetricSpec } from "../../models/hpa/spec.js";
import type { Field } from "../files/field.js";
import type { TriggerDetails } from "./keda/scaler.js";
import type { KubeObject } from "./objects.js";

export type { TriggerDetails };

/** An HPA or a ScaledObject as the cluster would store it, whatever API version it was written in. */
export interface Autoscaler<P extends AutoscalerPolicy = HpaPolicy> {
  name: string;
  object: KubeObject;
  scaleTargetRef: { kind: string; name: string };
  policy: P;
  /** The metrics that need a source. They are the HPA's own, unless a KEDA formula stands between. */
  metrics: DeclaredMetric[];
  /** Where each setting stands in the manifest, or would stand. `targets` goes with `metricsOf(policy)`. */
  fields: { minReplicas: Field; maxReplicas: Field; behavior: Field; targets: Field[] };
  /** The count in a live dump's status. */
  statusReplicas?: number;
}

/** The same, or a ScaledJob. */
export type AnyAutoscaler = Autoscaler<AutoscalerPolicy>;

export function isScaledJob(autoscaler: AnyAutoscaler): autoscaler is Autoscaler<JobPolicy> {
  return autoscaler.policy.job !== undefined;
}

export function hasHpa(autoscaler: AnyAutoscaler): autoscaler is Autoscaler {
  return autoscaler.policy.hpa !== undefined;
}

/** A metric with what the manifest says of it beyond what the controller needs. */
export interface DeclaredMetric {
  spec: MetricSpec;
  /** Other names under which a scenario may give its source. */
  aliases: string[];
  /** The entry of `metrics` or `triggers`. */
  field: Field;
  /** The name in the manifest, with its selector and object. Two metrics with one query are one series. */
  query: { name: string; selector?: unknown; describedObject?: { kind: string; name: string } };
  /** The target's `type` as written, which may disagree with the field that is set. */
  declaredType?: string;
  trigger?: TriggerDetails;
}

/** Gives metrics that would share a name, yet are different series, names of their own. */
export function separateNames(metrics: DeclaredMetric[]): void {
  const identities = new Map<string, string[]>();
  const identityOf = ({ spec, query }: DeclaredMetric): string => JSON.stringify([spec.type, spec.container, query]);
  for (const metric of metrics) {
    const known = identities.get(metric.spec.name) ?? [];
    if (!known.includes(identityOf(metric))) identities.set(metric.spec.name, [...known, identityOf(metric)]);
  }
  for (const metric of metrics) {
    const { spec } = metric;
    const rivals = identities.get(spec.name) ?? [];
    const index = rivals.indexOf(identityOf(metric));
    const qualified = `${spec.container}/${spec.name}`;
    if (spec.container && rivals.length === 1) metric.aliases.push(qualified);
    else if (spec.container) spec.name = qualified;
    else if (index > 0 && !spec.resource) spec.name = `${spec.name}#${index + 1}`;
  }
}
