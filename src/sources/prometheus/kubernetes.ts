// The series of kube-state-metrics, cAdvisor and KEDA's operator. `init` prints these queries, and `pull` runs them.

import type { DeclaredMetric } from "../../input/manifest/autoscaler.js";
import { literal, type Matcher } from "../../input/manifest/queues.js";
import type { MetricSpec } from "../../models/hpa/spec.js";
import { COMPOSITE_METRIC } from "../../models/keda/spec.js";
import { triggerIndexOf } from "../hpa-status.js";
import type { Subject } from "../source.js";
import type { Labels } from "./client.js";
import { instant, latest, like, other, promql, type Selector, same, selector, unlike } from "./promql.js";

/** What an autoscaler and its workload are called in a Prometheus. */
export interface PrometheusNames extends Subject {
  /** Added to every selector, such as the label that picks one cluster. */
  scope: Matcher[];
  /** Set where the scrape of kube-state-metrics pushes the objects' labels aside. */
  aliases?: Record<string, string>;
  /** Set where it is scraped more than once. */
  preferred?: Matcher[];
  /** The ReplicaSets or the StatefulSet that own the pods, where Prometheus knows them. */
  owners?: string[];
}

/** Kubernetes cuts the start of a generated name to this length, and then adds five characters. */
const LONGEST_PREFIX = 58;
const LONGEST_HASH = 10;

export function inNamespace(
  { namespace, scope, aliases, preferred }: PrometheusNames,
  name: string,
  labels: Record<string, string | undefined>,
  ...more: Matcher[]
): Selector {
  return { ...selector(name, { namespace, ...labels }, ...more, ...scope), aliases, preferred };
}

/** An operator's series has the object's namespace as `exported_namespace`, unless Prometheus honours labels. */
function placesOf({ namespace }: PrometheusNames): Labels[] {
  return namespace === undefined ? [{}] : [{ exported_namespace: namespace }, { namespace, exported_namespace: "" }];
}

/** One of the HPA's series. `old` gives its name before kube-state-metrics 2.0. */
export function hpaSeries(subject: PrometheusNames, rest: string, old = false): Selector {
  const kind = old ? "hpa" : "horizontalpodautoscaler";
  return inNamespace(subject, `kube_${kind}_${rest}`, { [kind]: subject.hpa });
}

/** The series that can hold `spec.replicas`, the best first. A ScaledJob has one for each of its jobs. */
export function replicaSeries(subject: PrometheusNames): Selector[] {
  if (subject.kind === "ScaledJob") return [jobSeries(subject, "kube_job_status_active")];
  const own = workloadSeries(subject, { Deployment: "spec_replicas", StatefulSet: "replicas" });
  return [...own, ...[false, true].map((old) => hpaSeries(subject, "status_desired_replicas", old))];
}

export function jobSeries(subject: PrometheusNames, name: string, ...more: Matcher[]): Selector {
  const prefix = `${subject.name}-`.slice(0, LONGEST_PREFIX);
  return inNamespace(subject, name, {}, like("job_name", `${literal(prefix)}[a-z0-9]{5}`), ...more);
}

export function readySeries(subject: PrometheusNames): Selector[] {
  const { kind, name, scope } = subject;
  if (kind === "Rollout")
    return placesOf(subject).map((place) => selector("rollout_info_replicas_available", { ...place, name }, ...scope));
  return ["status_replicas_ready", "status_replicas_available"].flatMap((rest) =>
    workloadSeries(subject, { Deployment: rest, StatefulSet: rest }),
  );
}

/** `status.replicas`, which includes a rollout's surge. */
export function existingSeries(subject: PrometheusNames): Selector[] {
  return workloadSeries(subject, { Deployment: "status_replicas", StatefulSet: "status_replicas" });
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

/** Leaves out the pods that fit the pattern on names, but that another workload owns. */
export function ofOwnPods(subject: PrometheusNames, query: string, windowSeconds: number): string {
  if (!subject.owners) return query;
  const strangers = podSeries(subject, "kube_pod_owner", unlike("owner_name", literal(...subject.owners)));
  // The two series are scraped at different times, and perhaps at different intervals.
  return `(${query} unless on (pod) ${latest(strangers, Math.max(300, windowSeconds))})`;
}

/** cAdvisor's counters. Memory is a level. */
export const USAGE_COUNTERS = new Map<string | undefined, string>([
  ["cpu", "container_cpu_usage_seconds_total"],
  ["throttled", "container_cpu_cfs_throttled_periods_total"],
]);

/** An empty `container` is the pod's total, and POD is its sandbox. */
export function usageSeries(subject: PrometheusNames, { resource, container }: Partial<MetricSpec>): Selector {
  const name = USAGE_COUNTERS.get(resource) ?? "container_memory_working_set_bytes";
  const which =
    container === undefined ? [other("container", ""), other("container", "POD")] : [same("container", container)];
  return podSeries({ ...subject, aliases: undefined }, name, ...which);
}

/** Two jobs may scrape one container, so each counts once. */
function perContainer(query: string): string {
  return `max by (namespace, pod, container) (${query})`;
}

/** Cores or bytes, for each container of each pod. */
export function usageQuery(
  subject: PrometheusNames,
  spec: Partial<MetricSpec>,
  windowSeconds: number,
  slope = "rate",
): string {
  const series = promql(usageSeries(subject, spec));
  const usage = USAGE_COUNTERS.has(spec.resource) ? `${slope}(${series}[${windowSeconds}s])` : series;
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
    instant(podSeries(subject, `kube_pod_${kind}_resource_requests`, ...selector("", { resource }).matchers)),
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

/** The ways in which KEDA's operator may publish a trigger's total. The index was `scalerIndex` before 2.13. */
export function triggerSeries(subject: PrometheusNames, metric: DeclaredMetric): Selector[] {
  const { autoscaler, scope, kind } = subject;
  return ["triggerIndex", "scalerIndex"].flatMap((index) =>
    placesOf(subject).map((place) =>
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
