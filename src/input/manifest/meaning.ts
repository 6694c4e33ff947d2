// What a metric measures, as far as the manifests tell.
import type { Measure } from "../../models/metrics/feed.js";
import type { Field } from "../files/field.js";
import type { AnyAutoscaler, DeclaredMetric } from "./autoscaler.js";
import { indexOf } from "./object-index.js";
import type { KubeObject } from "./objects.js";

/** The adapter's own object that defines an External metric: an ExternalMetric or a DatadogMetric. */
export function definitionOf(
  { spec, query, trigger }: DeclaredMetric,
  { object }: AnyAutoscaler,
  objects: KubeObject[],
): KubeObject | undefined {
  if (trigger || spec.type !== "External") return undefined;
  const [, namespace, name] = /^datadogmetric@([^:]*):(.*)$/.exec(query.name) ?? [];
  const index = indexOf(objects);
  if (name === undefined) return index.find("ExternalMetric", query.name, object);
  return index.find("DatadogMetric", name, { ...object, namespace });
}

/** The CloudWatch series that an ExternalMetric reads. */
export function metricStatsOf(definition: KubeObject | undefined): Field[] {
  const queries = definition?.field.get("spec", "queries").items ?? [];
  return queries.map((query) => query.get("metricStat")).filter(({ present }) => present);
}

/** The most telling words for a metric: its query where the manifests hold that, else its name. */
export function queryTextOf({ query, trigger, field }: DeclaredMetric, definition: KubeObject | undefined): string {
  const texts = trigger
    ? ["query", "expression", "metricName"].map((key) => field.get("metadata", key).text)
    : [
        definition?.field.get("spec", "query").text,
        metricStatsOf(definition)
          .map((stat) => stat.get("metric", "metricName").text)
          .join(" "),
      ];
  return texts.find(Boolean) ?? (trigger ? trigger.type : query.name);
}

/** By the words of a name or a query. The first that fits counts, and `undefined` is none of the measures. */
const WORDS: [RegExp, Measure | undefined][] = [
  [/\b(oldest|age)\b/, "oldestAge"],
  [
    /\b(latency|duration|time|seconds|quantile|p\d\d|utili[sz]ation|usage|percent|ratio|cpu|memory|bytes|errors?)\b/,
    undefined,
  ],
  [/\bper (pod|worker|replica|instance|task|consumer)\b/, undefined],
  [/\b(i?rate|rps|qps|per s|per sec|per second|messages sent|request count)\b/, "arrivalRate"],
  [
    /(?<!not )\bvisible\b.*\bnot ?visible\b|\bnot ?visible\b.*(?<!not )\bvisible\b|\bready\b.*\bunack|\bunack.*\bready\b/,
    "backlog",
  ],
  [/\b(not ?visible|in ?flight|unacked|unacknowledged)\b/, "inFlight"],
  [/\b(visible|messages ready)\b/, "visible"],
  [/\b(deleted|received|processed|total)\b/, undefined],
  [/\b(queue|queued|backlog|lag|depth|undelivered|pending|waiting|messages|sqs)\b/, "backlog"],
  [/\brequests?\b/, "arrivalRate"],
];

/** What KEDA's scaler is known to read, else what the metric's words suggest. */
export function likelyMeasure(metric: DeclaredMetric, definition: KubeObject | undefined): Measure | undefined {
  if (metric.spec.resource || metric.trigger?.cron) return undefined;
  if (metric.trigger?.measure) return metric.trigger.measure;
  return measureIn(wordsOf(queryTextOf(metric, definition)));
}

export function measureIn(words: string): Measure | undefined {
  return WORDS.find(([pattern]) => pattern.test(words))?.[1];
}

/** A query or a series' name, as words in lower case. */
export function wordsOf(text: string): string {
  return (
    text
      // Labels name a queue or a job, and say nothing of what is measured.
      .replace(/\{[^{}]*\}/g, " ")
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .replace(/[^a-z\d]+/gi, " ")
      .toLowerCase()
      .slice(0, 2000)
  );
}

/** Datadog's names have dots. Google's have dots too, but also bars. */
export function looksLikeDatadog({ spec, query, trigger }: DeclaredMetric): boolean {
  return !trigger && spec.type === "External" && /^[a-z]\w*(\.\w+)+$/i.test(query.name);
}
