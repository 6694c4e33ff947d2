import { formatMetric } from "../checks/decision-words.js";
import type { MetricSpec } from "../models/hpa/spec.js";

/** Every digit down to thousandths, which is all that the controller sees. */
export function formatExact(value: number): string {
  const [whole, fraction] = String(Number(value.toFixed(3))).split(".");
  return `${whole.replace(/\B(?=(\d{3})+$)/g, ",")}${fraction ? `.${fraction}` : ""}`;
}

/** A level of the metric in its target's unit. Unlike `formatMetric`, it keeps the digits that a threshold needs. */
export function formatLevel(metric: Pick<MetricSpec, "targetType" | "resource">, value: number): string {
  return formatMetric(metric, value, formatExact);
}

export function formatTarget(metric: MetricSpec): string {
  return formatLevel(metric, metric.targetMilli / 1000);
}

/**
 * The total behind a status's share for one pod. The share was rounded up to thousandths, so several totals fit it.
 * Most metrics count things, so a whole number among them is taken; failing that, the largest.
 */
export function totalOf(shareMilli: number, pods: number): number {
  const most = shareMilli * pods;
  const whole = Math.floor(most / 1000) * 1000;
  return whole > most - pods ? whole : most;
}
