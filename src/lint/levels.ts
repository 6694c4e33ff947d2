// A metric that does not add up over the pods, under a target that takes it for their total.

import type { DeclaredMetric } from "../input/manifest/autoscaler.js";
import { definitionOf, likelyMeasure, queryTextOf, wordsOf } from "../input/manifest/meaning.js";
import type { KubeObject } from "../input/manifest/objects.js";
import { plural } from "../messages/format.js";
import { isShared } from "../models/hpa/spec.js";
import { formatTarget } from "./amounts.js";
import type { Finding, Subject } from "./rule.js";

const OUTER_MEAN = /^[\s(]*(?:[\d.]+\s*\*[\s(]*)?(?:(?:scalar|ceil|round)\s*\(\s*)?avg\s*(?:\(|by\b|without\b|:)/;
const LEVEL = /\b(ratio|percent(age)?|pct|perc|utili[sz]ation|saturation|quantile|percentile|latency|p\d\d)\b/;
const BY_PODS = /\/[\s(]*(?:scalar\s*\(\s*)?(?:count\s*(?:\(|by\b)|(?:\w+\s*\(\s*)?kube_\w*replicas)/;

/** Undefined if it is a total, or may be one. */
function whatItIs(metric: DeclaredMetric, definition: KubeObject | undefined): string | undefined {
  const query = queryTextOf(metric, definition)
    .replace(/\{[^{}]*\}/g, "")
    .slice(0, 2000);
  if (BY_PODS.test(query)) return "is already divided by the pods";
  // The mean of a queue's depth over its exporters is still the whole queue.
  if (
    likelyMeasure(metric, definition) !== undefined &&
    !/\b(i?rate\b.*\b(http|requests?)|(http|requests?)\b.*\bi?rate)\b/.test(wordsOf(query))
  )
    return undefined;
  if (OUTER_MEAN.test(query))
    return /^[\s(]*avg:(?:aws|gcp|azure)\./.test(query) && !LEVEL.test(wordsOf(query))
      ? undefined
      : "is already a mean";
  const isSum = /^[\s(]*sum\b/.test(query) && !query.includes("/");
  return LEVEL.test(wordsOf(query)) && !isSum ? "is a share or a latency, and no total" : undefined;
}

export function dividedAgain({ autoscaler, objects }: Subject): Finding[] {
  const { hpa } = autoscaler.policy;
  return autoscaler.metrics.flatMap((metric) => {
    const { spec, trigger } = metric;
    if (
      !hpa.metrics.includes(spec) ||
      !isShared(spec) ||
      spec.targetType !== "AverageValue" ||
      trigger?.measure ||
      trigger?.cron
    )
      return [];
    const what = whatItIs(metric, definitionOf(metric, autoscaler, objects));
    if (!what) return [];
    const target = spec.targetMilli / 1000;
    const isShare =
      target < 1 && /\b(ratio|usage|utili[sz]ation|saturation)\b/.test(wordsOf(queryTextOf(metric, undefined)));
    const effect = isShare
      ? `A share of at most 1 never asks for more than ${plural(Math.ceil(1 / target), "pod")}`
      : `At twice the target of ${formatTarget(spec)}, it asks for only 2 pods, however many there are`;
    return {
      field: autoscaler.fields.targets[hpa.metrics.indexOf(spec)],
      message: `${spec.name} ${what}, and ${trigger ? "KEDA's default, AverageValue," : "AverageValue"} divides it by the pods again. ${effect}.`,
      hint: `Use ${trigger ? "metricType" : "type"}: Value, or a query that adds up all the pods with sum.`,
    };
  });
}
