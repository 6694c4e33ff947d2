// A trigger as a flat list of what it means, with the defaults of its scaler filled in.
import { Problems } from "../../diagnostics.js";
import { canonicalJson } from "../../field.js";
import { parseNumber } from "../../units.js";
import type { DeclaredMetric } from "../autoscaler.js";
import { readScaler, SCALERS } from "./scalers.js";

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
