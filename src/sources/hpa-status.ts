// Reads the HPA's status, which every source has from kube-state-metrics.

import { metricsOf } from "../engine/policy.js";
import type { DeclaredMetric } from "../input/manifest/autoscaler.js";
import type { Setup } from "../input/manifest/setup.js";
import { joined, mapped, type Series, secondsWhere, valueAt } from "../input/recording/series.js";
import { isShared, type MetricSpec } from "../models/hpa/spec.js";
import type { HpaHistory, MetricSeries, Pods } from "./history.js";

const TARGET_TYPES = { Utilization: "utilization", AverageValue: "average", Value: "value" };

/** Of the HPA's series of targets or of values, the one for this metric. Undefined if two metrics share it. */
export function seriesFor(all: MetricSeries[], spec: MetricSpec, { autoscaler }: Setup): Series | undefined {
  const declared = autoscaler.metrics.find((metric) => metric.spec === spec);
  // Datadog keeps its tags in lower case, and has no room for some characters.
  const plain = (name: string): string => name.toLowerCase().replace(/[^a-z\d]+/g, "_");
  const exportedName = (metric: DeclaredMetric): string => plain(metric.spec.resource ?? metric.query.name);
  const twins = autoscaler.metrics.filter(
    (other) =>
      declared &&
      other.spec.name !== spec.name &&
      other.spec.targetType === spec.targetType &&
      exportedName(other) === exportedName(declared),
  );
  const isNamed = (name: string): boolean =>
    declared?.trigger && !spec.resource
      ? name.startsWith(`s${triggerIndexOf(declared)}-`)
      : plain(name) === (declared ? exportedName(declared) : plain(spec.name));
  const named = all.filter(({ name, targetType }) => isNamed(name) && targetType === TARGET_TYPES[spec.targetType]);
  if (twins.length === 0) return joined(named, ([first]) => first);
  // `container` is also the label of the exporter's own container, so it is read only where it must be.
  return spec.container === undefined ? undefined : named.find(({ container }) => container === spec.container);
}

/** A trigger's place in the ScaledObject, which is how KEDA numbers it. */
export function triggerIndexOf({ field }: DeclaredMetric): string {
  return String(field.path.at(-1));
}

/** One pod's figure, or the total of an External or Object metric. `existing` is the workload's `status.replicas`. */
export function seenInStatus(
  spec: MetricSpec,
  setup: Setup,
  { hpa, replicas, existing }: Pick<Pods, "hpa" | "replicas"> & { existing?: Series },
): Series | undefined {
  const status = seriesFor(hpa.status, spec, setup);
  if (!status || !isShared(spec)) return status;
  const extra = (seconds: number): number => Math.max(0, valueAt(existing, seconds) - valueAt(replicas, seconds));
  return mapped(status, (value, seconds) => {
    // The status and its count are written together, whereas the workload's count has moved on by the next scrape.
    const wanted = valueAt(hpa.currentReplicas, seconds) || valueAt(replicas, seconds);
    // The controller also divides by a rollout's surge pods. Those of a scale-down are gone by the next scrape.
    const [now, before] = [extra(seconds), extra(seconds - replicas.stepSeconds)];
    const surge = Number.isNaN(before) ? now : Math.min(now, before);
    return value * (wanted + (surge || 0));
  });
}

/** A metric that has a target and no value has failed. A new HPA has no value before its first sync. */
export function secondsMetricFailed(replicas: Series, hpa: HpaHistory, setup: Setup): number | undefined {
  if (hpa.status.length === 0 && !hpa.inactive) return undefined;
  const watched = hpa.status.length > 0 ? metricsOf(setup.autoscaler.policy) : [];
  const metrics = watched.map((spec) => [hpa.targets, hpa.status].map((all) => seriesFor(all, spec, setup)));
  return secondsWhere(replicas, (count, seconds) => {
    const unread = metrics.some(
      ([target, status]) =>
        valueAt(target ?? (status && replicas), seconds) > 0 && Number.isNaN(valueAt(status, seconds)),
    );
    const synced = valueAt(hpa.currentReplicas, seconds) !== 0;
    return count > 0 && ((unread && synced) || valueAt(hpa.inactive, seconds) === 1);
  });
}
