// The status of an HPA that was read back from a cluster, in any API version.

import type { Problems } from "../../messages/problems.js";
import type { MetricType } from "../../models/hpa/spec.js";
import { canonicalJson, type Field } from "../files/field.js";
import { parseQuantityMilli } from "../units.js";
import type { Autoscaler, DeclaredMetric } from "./autoscaler.js";
import { decode } from "./decode.js";
import { annotation } from "./hpa.js";
import { SOURCES } from "./hpa-metrics.js";

export interface HpaStatus {
  /** The count that the last sync found, and that its metrics were worked out on. */
  currentReplicas: number;
  desiredReplicas?: number;
  lastScaleTime?: string;
  /** Whether the spec has been edited since the status was written. */
  outdated: boolean;
  conditions: StatusCondition[];
  /** One for each metric of the spec, in its order. */
  readings: (StatusReading | undefined)[];
}

export interface StatusCondition {
  type: string;
  status: string;
  reason: string;
  message: string;
}

export interface StatusReading {
  /** As the dump writes it. */
  text: string;
  /** In thousandths of the target's unit. For an AverageValue target it is one pod's share. */
  milli: number;
  /** Beside a utilization, one pod's usage. */
  usageMilli?: number;
  /** A field that is filled in, though this kind of target does not use it. */
  unused?: string;
}

interface Entry {
  type: string;
  name?: string;
  container?: string;
  selector: string;
  Utilization: Field;
  AverageValue: Field;
  Value: Field;
}

/** Undefined if no controller has written one: a generated manifest carries a status of zeros. */
export function readStatus({ object, metrics }: Autoscaler, problems: Problems): HpaStatus | undefined {
  const status = object.field.get("status");
  const listOf = (key: string, name: string): Field[] =>
    (status.get(key).present ? status.get(key) : annotation(object, name, "any", problems)).items;
  const conditions = listOf("conditions", "conditions").map((condition) => {
    const text = (key: string): string => String(condition.get(key).value ?? "");
    // YAML reads an unquoted True as a boolean.
    const held = text("status").replace(/^./, (first) => first.toUpperCase());
    return { type: text("type"), status: held, reason: text("reason"), message: text("message") };
  });
  const [current, desired] = [status.get("currentReplicas"), status.get("desiredReplicas")];
  for (const count of [current, desired]) decode(count, "integer", problems);
  if (!current.integer && !desired.integer && conditions.length === 0) return undefined;

  const entries = listOf("currentMetrics", "current-metrics").map(entryOf);
  const percent = status.get("currentCPUUtilizationPercentage");
  const none = percent.get("none");
  if (percent.present)
    entries.push({
      type: "Resource",
      name: "cpu",
      selector: "",
      Utilization: percent,
      AverageValue: none,
      Value: none,
    });
  const [generation, observed] = [object.field.get("metadata", "generation"), status.get("observedGeneration")];
  return {
    // The API server leaves out a count of 0.
    currentReplicas: current.integer ?? 0,
    desiredReplicas: desired.integer,
    lastScaleTime: status.get("lastScaleTime").text,
    outdated: (observed.integer ?? Infinity) < (generation.integer ?? 0),
    conditions,
    readings: metrics.map((metric, index) => {
      const matches = entries.filter((entry) => describes(entry, metric, metrics));
      const entry = matches.includes(entries[index]) ? entries[index] : matches[0];
      return entry && readingOf(entry, metric, problems);
    }),
  };
}

function entryOf(field: Field): Entry {
  const type = field.get("type").text ?? "";
  const block = field.get(Object.hasOwn(SOURCES, type) ? SOURCES[type as MetricType].key : "");
  const first = (...paths: string[][]): Field =>
    paths.map((path) => block.get(...path)).find(({ present }) => present) ?? block.get(...paths[0]);
  return {
    type,
    name: first(["metric", "name"], ["metricName"], ["name"]).text,
    container: block.get("container").text,
    selector: canonicalJson(first(["metric", "selector"], ["metricSelector"], ["selector"]).value),
    Utilization: first(["current", "averageUtilization"], ["currentAverageUtilization"]),
    AverageValue: first(["current", "averageValue"], ["currentAverageValue"], ["averageValue"]),
    Value: first(["current", "value"], ["currentValue"]),
  };
}

function describes(entry: Entry, { spec, query }: DeclaredMetric, all: DeclaredMetric[]): boolean {
  const alone = all.filter((other) => other.query.name === query.name).length === 1;
  return (
    entry.type === spec.type &&
    entry.name === query.name &&
    entry.container === spec.container &&
    (entry.selector === canonicalJson(query.selector) || (alone && entry.selector === "")) &&
    entry[spec.targetType].present
  );
}

function readingOf(
  entry: Entry,
  { spec: { targetType } }: DeclaredMetric,
  problems: Problems,
): StatusReading | undefined {
  const field = entry[targetType];
  decode(field, "quantity", problems);
  const milli = parseQuantityMilli(field.value);
  if (milli === undefined) return undefined;
  const filler = targetType === "AverageValue" && entry.Value.present;
  return {
    text: String(field.value),
    milli,
    usageMilli: targetType === "Utilization" ? parseQuantityMilli(entry.AverageValue.value) : undefined,
    unused: filler ? `${entry.Value.path.at(-1)}: ${entry.Value.value}` : undefined,
  };
}
