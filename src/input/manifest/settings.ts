// An autoscaler as a flat list of what it means: one spelling for each thing, with every default filled in.
import { type Behavior, DEFAULT_CONTROLLER, type MetricSpec } from "../../models/hpa/spec.js";
import type { ScaledObjectSpec } from "../../models/keda/spec.js";
import { Problems } from "../diagnostics.js";
import { canonicalJson, Field, formatPath } from "../field.js";
import { parseNumber } from "../units.js";
import type { Autoscaler, DeclaredMetric } from "./autoscaler.js";
import { Metadata, scalerOf } from "./triggers.js";

/** Values by key. A key that has no value and no default is absent. */
export type Settings = Record<string, string | undefined>;

/** A metric or a trigger. Their order in a manifest means nothing, so they are matched by `label`. */
export interface MetricSettings {
  label: string;
  settings: Settings;
}

/** The defaults of scalers' keys that manifests often spell out. Targets and activations are handled apart. */
const METADATA_DEFAULTS = new Map(
  Object.entries<Record<string, string>>({
    "aws-sqs-queue": { scaleOnInFlight: "true", scaleOnDelayed: "false" },
    "aws-cloudwatch": {
      metricStat: "Average",
      metricStatPeriod: "300",
      metricCollectionTime: "300",
      metricEndTimeOffset: "0",
      ignoreNullValues: "true",
    },
    prometheus: { ignoreNullValues: "true" },
    datadog: { age: "90", timeWindowOffset: "0", lastAvailablePointOffset: "0", useClusterAgentProxy: "false" },
    rabbitmq: {
      mode: "QueueLength",
      protocol: "auto",
      excludeUnacknowledged: "false",
      useRegex: "false",
      operation: "sum",
    },
    kafka: {
      offsetResetPolicy: "latest",
      allowIdleConsumers: "false",
      excludePersistentLag: "false",
      limitToPartitionsWithLag: "false",
      scaleToZeroOnInvalidOffset: "false",
      ensureEvenDistributionOfPartitions: "false",
    },
  }),
);

export function settingsOf({ object, scaleTargetRef, policy: { hpa, keda } }: Autoscaler): Settings {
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

export function behaviorSettings(behavior: Behavior): Settings {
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

function kedaSettings(keda: ScaledObjectSpec, spec: Field): Settings {
  const { fallback, paused, modifiers } = keda;
  const settings = {
    idleReplicaCount: keda.idleReplicaCount,
    pollingInterval: keda.pollingIntervalSeconds,
    cooldownPeriod: keda.cooldownPeriodSeconds,
    initialCooldownPeriod: keda.initialCooldownPeriodSeconds,
    "fallback.failureThreshold": fallback?.failureThreshold,
    "fallback.replicas": fallback?.replicas,
    "fallback.behavior": fallback?.behavior,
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
  return `${targetType} ${targetMilli / 1000}${unusable ? ` (fails, as ${unusable})` : ""}`;
}

export function metricSettingsOf({ metrics, policy }: Autoscaler): MetricSettings[] {
  return metrics.map((metric) => {
    const { spec, query, trigger } = metric;
    // Under a formula, a trigger's own target has no effect.
    const target = policy.hpa.metrics.includes(spec) ? targetOf(spec) : undefined;
    if (trigger) {
      const settings = { target, container: spec.container, ...triggerSettings(metric, trigger.type) };
      return { label: formatPath(["triggers", trigger.type]), settings };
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

function triggerSettings({ field, spec }: DeclaredMetric, type: string): Settings {
  const metadata = new Metadata(field.get("metadata"), new Problems());
  const { targetKeys = [], activationKeys = [] } = scalerOf(type, metadata) ?? {};
  const firstSet = (keys: string[]): string => keys.find((key) => metadata.text(key) !== undefined) ?? "";
  const covered = spec.resource ? ["value", "type", "containerName"] : [firstSet(targetKeys), firstSet(activationKeys)];
  const written = metadata.field.keys.flatMap((key) => {
    const { value } = metadata.field.get(key);
    const text = typeof value === "object" ? canonicalJson(value) : metadata.text(key)?.trim();
    return text && !covered.includes(key) ? [[key, /^(true|false)$/i.test(text) ? text.toLowerCase() : text]] : [];
  });
  const values: Settings = { ...METADATA_DEFAULTS.get(type), ...Object.fromEntries(written) };
  const credentials = field.get("authenticationRef");
  return {
    name: field.get("name").text,
    activation:
      activationKeys.length > 0 ? String(parseNumber(metadata.text(firstSet(activationKeys))) ?? 0) : undefined,
    useCachedMetrics: String(field.get("useCachedMetrics").value ?? false),
    authenticationRef: credentials.get("name").present
      ? `${credentials.get("kind").text ?? "TriggerAuthentication"} ${credentials.get("name").value}`
      : undefined,
    ...Object.fromEntries(Object.entries(values).map(([key, value]) => [`metadata.${key}`, value])),
  };
}
