// KEDA's objects as flat lists of what they mean, with the defaults filled in.

import { Problems } from "../../../messages/problems.js";
import type { ScaledJobSpec } from "../../../models/keda/scaled-job.js";
import { canonicalJson } from "../../files/field.js";
import { parseNumber } from "../../units.js";
import type { DeclaredMetric } from "../autoscaler.js";
import type { KubeObject } from "../objects.js";
import { readScaler, SCALERS } from "./scalers.js";

export function jobSettings(
  spec: ScaledJobSpec,
  { kind, name, namespace, field }: KubeObject,
): Record<string, string | undefined> {
  const { strategy, job } = spec;
  const custom = strategy.name === "custom" ? strategy : undefined;
  const settings = {
    kind,
    name,
    namespace,
    minReplicas: spec.minReplicaCount,
    maxReplicas: spec.maxReplicaCount,
    pollingInterval: spec.pollingIntervalSeconds,
    paused: spec.paused,
    envSourceContainerName: field.get("spec", "envSourceContainerName").text,
    "rollout.strategy": spec.gradualRollout ? "gradual" : "immediate",
    "scalingStrategy.strategy": strategy.name,
    "scalingStrategy.customScalingQueueLengthDeduction": custom?.queueLengthDeduction,
    "scalingStrategy.customScalingRunningJobPercentage": custom?.runningJobShare,
    "scalingStrategy.multipleScalersCalculation": spec.multipleScalersCalculation,
    "scalingStrategy.pendingPodConditions": `until ${spec.pendingUntil}`,
    ...Object.fromEntries(Object.entries(job).map(([key, value]) => [`jobTargetRef.${key}`, value])),
  };
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, value?.toString()]));
}

export function triggerSettings({ field, spec }: DeclaredMetric, type: string): Record<string, string | undefined> {
  const scaler = SCALERS.get(type) ?? {};
  const { behavior, metadata } = readScaler(scaler, field.get("metadata"), new Problems());
  const { target, activation } = behavior;
  const shownApart = spec.resource ? Object.keys(scaler.options ?? {}) : [target?.key, activation?.key];
  const settingOf = (key: string): string | undefined => {
    const { value } = metadata.field.get(key);
    const text = (value && typeof value === "object" ? canonicalJson(value) : metadata.text(key)?.trim()) || undefined;
    if (scaler.options?.[key]?.type === "flag") return String(metadata.flag(key));
    if (scaler.options?.[key]?.type === "number") return parseNumber(text)?.toString() ?? text;
    return text && /^(true|false)$/i.test(text) ? text.toLowerCase() : text;
  };
  const keys = [...Object.keys(scaler.options ?? {}), ...metadata.field.keys].filter(
    (key) => !shownApart.includes(key),
  );
  const credentials = field.get("authenticationRef");
  return {
    name: field.get("name").text,
    activation: activation && String(metadata.number(activation.key)),
    useCachedMetrics: String(field.get("useCachedMetrics").value ?? false),
    authenticationRef: credentials.get("name").present
      ? `${credentials.get("kind").text ?? "TriggerAuthentication"} ${credentials.get("name").value}`
      : undefined,
    ...Object.fromEntries(keys.map((key) => [`metadata.${key}`, settingOf(key)])),
  };
}
