// An autoscaler as a flat list of what it means: one spelling for each thing, with every default filled in.

import { metricsOf } from "../../engine/policy.js";
import { type Behavior, DEFAULT_CONTROLLER, type MetricSpec } from "../../models/hpa/spec.js";
import type { ScaledObjectSpec } from "../../models/keda/spec.js";
import { Field, formatPath } from "../files/field.js";
import type { AnyAutoscaler } from "./autoscaler.js";
import { keysReadBy } from "./keda/scalers.js";
import { jobSettings, triggerSettings } from "./keda/settings.js";

/** Values by key. A key that has no value and no default is absent. */
export type ManifestValues = Record<string, string | undefined>;

/** A metric or a trigger. Their order in a manifest means nothing, so they are matched by `label`. */
export interface MetricSettings {
  label: string;
  settings: ManifestValues;
  /** Whether a setting is one that the simulation does not read, and so may hold a credential. */
  unread?: (key: string) => boolean;
}

export function settingsOf({ object, scaleTargetRef, policy: { hpa, keda, job } }: AnyAutoscaler): ManifestValues {
  if (job) return jobSettings(job, object);
  const annotations = object.field.get("metadata", "annotations");
  // kube-metrics-adapter takes a metric's query from these.
  const adapter = annotations.keys.filter((key) => key.startsWith("metric-config."));
  const group = object.field.get("spec", "scaleTargetRef", "apiVersion").text?.replace(/\/?[^/]*$/, "");
  return {
    kind: object.kind,
    // KEDA 1 and KEDA 2 are different programs, while the versions of an HPA are spellings of one object.
    group: keda && object.apiVersion.split("/")[0],
    name: object.name,
    namespace: object.namespace,
    scaleTargetRef: `${scaleTargetRef.kind} ${scaleTargetRef.name}`,
    "scaleTargetRef.group": group ?? (keda && "apps"),
    minReplicas: String(keda?.minReplicaCount ?? hpa.minReplicas),
    maxReplicas: String(hpa.maxReplicas),
    behavior: hpa.behavior ? "set" : "none",
    ...(hpa.behavior && behaviorSettings(hpa.behavior)),
    ...(keda && kedaSettings(keda, object.field.get("spec"))),
    ...(keda?.modifiers && {
      "scalingModifiers.target": targetOf(hpa.metrics[hpa.metrics.length - 1]),
    }),
    ...Object.fromEntries(
      adapter.map((key) => [formatPath(["annotations", key]), String(annotations.get(key).value).trim()]),
    ),
  };
}

export function behaviorSettings(behavior: Behavior): ManifestValues {
  const entries = (["scaleUp", "scaleDown"] as const).flatMap((direction) => {
    const { stabilizationWindowSeconds, selectPolicy, policies, tolerance } = behavior[direction];
    const rates = policies.map(
      ({ type, value, periodSeconds }) => `${value}${type === "Pods" ? " pods" : "%"} in ${periodSeconds} s`,
    );
    const settings = {
      stabilizationWindowSeconds: stabilizationWindowSeconds ?? DEFAULT_CONTROLLER.downscaleStabilizationSeconds,
      selectPolicy,
      policies: [...new Set(rates)].sort().join(", "),
      tolerance: tolerance ?? DEFAULT_CONTROLLER.tolerance,
    };
    return Object.entries(settings).map(([key, value]) => [`behavior.${direction}.${key}`, String(value)]);
  });
  return Object.fromEntries(entries);
}

function kedaSettings(keda: ScaledObjectSpec, spec: Field): ManifestValues {
  const { fallback, paused, modifiers } = keda;
  const settings = {
    idleReplicaCount: keda.idleReplicaCount,
    pollingInterval: keda.pollingIntervalSeconds,
    cooldownPeriod: keda.cooldownPeriodSeconds,
    initialCooldownPeriod: keda.initialCooldownPeriodSeconds,
    "fallback.failureThreshold": fallback?.failureThreshold,
    "fallback.replicas": fallback?.replicas,
    "fallback.behavior": fallback?.behavior,
    "fallback.ignored": fallback?.ignored,
    paused: paused ? `at ${paused.replicas ?? "the current count"}` : false,
    pausedScaleIn: keda.pausedScaleIn,
    pausedScaleOut: keda.pausedScaleOut,
    forceActivation: keda.forceActivation,
    restoreToOriginalReplicaCount: spec.get("advanced", "restoreToOriginalReplicaCount").value ?? false,
    envSourceContainerName: spec.get("scaleTargetRef", "envSourceContainerName").text,
    "scalingModifiers.formula": modifiers && spec.get("advanced", "scalingModifiers", "formula").text?.trim(),
    "scalingModifiers.activationTarget": modifiers?.activationTarget,
  };
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, value?.toString()]));
}

/** Every digit, with no suffix that could hide a difference. */
function targetOf({ targetType, targetMilli, unusable }: MetricSpec): string {
  return `${targetType} ${targetMilli / 1000}${unusable ? ` (fails, because ${unusable})` : ""}`;
}

export function metricSettingsOf({ metrics, policy }: AnyAutoscaler): MetricSettings[] {
  return metrics.map((metric) => {
    const { spec, query, trigger } = metric;
    // Under a formula, a trigger's own target has no effect.
    const target = metricsOf(policy).includes(spec) ? targetOf(spec) : undefined;
    if (trigger) {
      const settings = { target, container: spec.container, ...triggerSettings(metric, trigger.type) };
      const read = keysReadBy(trigger.type).map((key) => `metadata.${key}`);
      const unread = (key: string): boolean => key.startsWith("metadata.") && !read.includes(key);
      return { label: formatPath(["triggers", trigger.type]), settings, unread };
    }
    const { describedObject } = query;
    const settings = {
      type: spec.type,
      target,
      container: spec.container,
      selector: selectorOf(new Field(query.selector, metric.field.origin)),
      describedObject: describedObject && `${describedObject.kind} ${describedObject.name}`,
    };
    return { label: formatPath(["metrics", query.name]), settings };
  });
}

/** As kubectl writes a selector, in a fixed order. */
function selectorOf(selector: Field): string | undefined {
  const labels = selector.get("matchLabels");
  const terms = [
    ...labels.keys.map((key) => `${key}=${labels.get(key).value ?? ""}`),
    ...selector.get("matchExpressions").items.map((term) => {
      const values = term.get("values").items.map(({ value }) => String(value));
      return `${term.get("key").value} ${term.get("operator").value} (${values.sort().join(",")})`;
    }),
  ];
  return terms.sort().join(", ") || undefined;
}
