// The series of kube-state-metrics, cAdvisor and KEDA's operator. `init` prints these queries, and `pull` runs them.

import type { AnyAutoscaler, DeclaredMetric } from "../../input/manifest/autoscaler.js";
import type { MetricSpec } from "../../models/hpa/spec.js";
import { COMPOSITE_METRIC } from "../../models/keda/spec.js";
import { like, literal, type Matcher, other, promql, type Selector, selector } from "./promql.js";

/** What an autoscaler and its workload are called in a Prometheus. */
export interface PrometheusNames {
  namespace?: string;
  kind: string;
  name: string;
  autoscaler: string;
  hpa: string;
  /** Added to every selector, such as the label that picks one cluster. */
  scope: Matcher[];
  /** The ReplicaSets or the StatefulSet that own the pods, where Prometheus knows them. */
  owners?: string[];
}

/** Kubernetes cuts the start of a generated name to this length, and then adds five characters. */
const LONGEST_PREFIX = 58;
const LONGEST_HASH = 10;

export function subjectOf({ name, object, policy, scaleTargetRef }: AnyAutoscaler): PrometheusNames {
  const stated = object.field.get("spec", "advanced", "horizontalPodAutoscalerConfig", "name").text;
  const hpa = policy.keda ? (stated ?? `keda-hpa-${name}`) : name;
  return { ...scaleTargetRef, namespace: object.namespace, autoscaler: name, hpa, scope: [] };
}

export function inNamespace(
  { namespace, scope }: PrometheusNames,
  name: string,
  labels: Record<string, string | undefined>,
  ...more: Matcher[]
): Selector {
  return selector(name, { namespace, ...labels }, ...more, ...scope);
}

/** One of the HPA's series. `old` gives its name before kube-state-metrics 2.0. */
export function hpaSeries(subject: PrometheusNames, rest: string, old = false): Selector {
  const kind = old ? "hpa" : "horizontalpodautoscaler";
  return inNamespace(subject, `kube_${kind}_${rest}`, { [kind]: subject.hpa });
}

/** The series that can hold `spec.replicas`, the best first. */
export function replicaSeries(subject: PrometheusNames): Selector[] {
  const own = workloadSeries(subject, { Deployment: "spec_replicas", StatefulSet: "replicas" });
  return [...own, ...[false, true].map((old) => hpaSeries(subject, "status_desired_replicas", old))];
}

export function readySeries(subject: PrometheusNames): Selector[] {
  return ["status_replicas_ready", "status_replicas_available"].flatMap((rest) =>
    workloadSeries(subject, { Deployment: rest, StatefulSet: rest }),
  );
}

function workloadSeries(subject: PrometheusNames, rest: { Deployment: string; StatefulSet: string }): Selector[] {
  const { kind, name } = subject;
  if (kind !== "Deployment" && kind !== "StatefulSet") return [];
  return [inNamespace(subject, `kube_${kind.toLowerCase()}_${rest[kind]}`, { [kind.toLowerCase()]: name })];
}

/** Matches the workload's pods by name, and not those of a workload whose name only starts with this one's. */
export function podMatcher({ kind, name }: PrometheusNames): Matcher {
  if (kind === "StatefulSet") return like("pod", `${literal(name)}-[0-9]+`);
  const prefix = `${name}-`.slice(0, LONGEST_PREFIX);
  const room = LONGEST_PREFIX - prefix.length;
  const [whole, cut] = ["[a-z0-9]+-[a-z0-9]{5}", `[a-z0-9]{${room + 5}}`];
  return like("pod", literal(prefix) + (room > LONGEST_HASH ? whole : `(${whole}|${cut})`));
}

export function podSeries(subject: PrometheusNames, name: string, ...more: Matcher[]): Selector {
  return inNamespace(subject, name, {}, podMatcher(subject), ...more);
}

/** Keeps the pods that the workload owned within the window. Owners are safer than a pattern on names. */
export function ofOwnPods(subject: PrometheusNames, query: string, windowSeconds: number): string {
  if (!subject.owners) return query;
  const owned = podSeries(subject, "kube_pod_owner", like("owner_name", literal(...subject.owners)));
  return `(${query} and on (pod) last_over_time(${promql(owned)}[${windowSeconds}s]))`;
}

/** cAdvisor's counters. Memory is a level. */
export const USAGE_COUNTERS = new Map<string | undefined, string>([
  ["cpu", "container_cpu_usage_seconds_total"],
  ["throttled", "container_cpu_cfs_throttled_periods_total"],
]);

/** An empty `container` is the pod's total, and POD is its sandbox. */
export function usageSeries(subject: PrometheusNames, { resource, container }: Partial<MetricSpec>): Selector {
  const name = USAGE_COUNTERS.get(resource) ?? "container_memory_working_set_bytes";
  if (container !== undefined) return podSeries(subject, name, ...selector("", { container }).matchers);
  return podSeries(subject, name, other("container", ""), other("container", "POD"));
}

/** Two jobs may scrape one container, so each counts once. */
function perContainer(query: string): string {
  return `max by (namespace, pod, container) (${query})`;
}

/** Cores or bytes, for each container of each pod. */
export function usageQuery(subject: PrometheusNames, spec: Partial<MetricSpec>, windowSeconds: number): string {
  const series = promql(usageSeries(subject, spec));
  const usage = USAGE_COUNTERS.has(spec.resource) ? `rate(${series}[${windowSeconds}s])` : series;
  return ofOwnPods(subject, perContainer(usage), windowSeconds);
}

/** The same for the most memory within the window. */
export function peakMemoryQuery(subject: PrometheusNames, windowSeconds: number): string {
  const series = promql(usageSeries(subject, { resource: "memory" }));
  return ofOwnPods(subject, perContainer(`max_over_time(${series}[${windowSeconds}s])`), windowSeconds);
}

/** For each container of each pod. Native sidecars are init containers, which have a series of their own. */
export function requestsQuery(subject: PrometheusNames, resource: string | undefined): string {
  const series = ["container", "init_container"].map((kind) =>
    promql(podSeries(subject, `kube_pod_${kind}_resource_requests`, ...selector("", { resource }).matchers)),
  );
  return perContainer(series.join(" or "));
}

/** One pod's mean, in the target's unit. Only containers that run are counted, as the HPA counts them. */
export function resourceQuery(subject: PrometheusNames, spec: MetricSpec, windowSeconds: number): string {
  const usage = usageQuery(subject, spec, windowSeconds);
  if (spec.targetType !== "Utilization") return `avg(sum by (namespace, pod) (${usage}))`;
  const requests = requestsQuery(subject, spec.resource);
  return `100 * sum(${usage} and ${requests}) / sum(${requests} and ${usage})`;
}

/** A trigger's place in the ScaledObject, which is how KEDA numbers it. */
export function triggerIndexOf({ field }: DeclaredMetric): string {
  return String(field.path.at(-1));
}

/**
 * The ways in which KEDA's operator may publish a trigger's total. The object's namespace is `exported_namespace`
 * unless Prometheus honours labels, and the index was `scalerIndex` before 2.13.
 */
export function triggerSeries(
  { namespace, autoscaler, scope, kind }: PrometheusNames,
  metric: DeclaredMetric,
): Selector[] {
  const places =
    namespace === undefined ? [{}] : [{ exported_namespace: namespace }, { namespace, exported_namespace: "" }];
  return ["triggerIndex", "scalerIndex"].flatMap((index) =>
    places.map((place) =>
      selector(
        "keda_scaler_metrics_value",
        { ...place, scaledObject: autoscaler, [index]: triggerIndexOf(metric) },
        // A formula's result has index 0 too, and a ScaledJob may have the same name.
        other("metric", COMPOSITE_METRIC),
        other("type", kind === "ScaledJob" ? "scaledobject" : "scaledjob"),
        ...scope,
      ),
    ),
  );
}

/** With no namespace in the manifest, objects of one name stay apart as several series. */
export function triggerQuery(subject: PrometheusNames, metric: DeclaredMetric): string {
  const apart = subject.namespace === undefined ? " by (namespace, exported_namespace) " : "";
  return `max${apart}(${triggerSeries(subject, metric).map(promql).join(" or ")})`;
}
