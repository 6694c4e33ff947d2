// What to ask a monitoring system for, to get one metric's history or the arrivals behind it.

import { mapKeys } from "es-toolkit";
import { looksLikeDatadog, metricStatsOf } from "../input/manifest/meaning.js";
import {
  type CloudWatchSeries,
  cloudWatchSeriesOf,
  type DefinedMetric,
  type Matcher,
  queueOf,
  regionOf,
  selectorOf,
  settingOf,
} from "../input/manifest/queues.js";
import { parseDuration } from "../input/units.js";
import type { Measure } from "../models/metrics/feed.js";
import { textOf } from "./datadog/reader.js";
import {
  type PrometheusNames,
  podMatcher,
  replicaSeries,
  resourceQuery,
  triggerQuery,
} from "./prometheus/kubernetes.js";
import { promql, selector } from "./prometheus/promql.js";
import { kafkaOffsets } from "./prometheus/queues/exporters.js";
import type { Subject } from "./source.js";

export type Request =
  /** `basis` says where the series' name comes from, when it is not the manifest's own query or a standard one. */
  | { system: "prometheus"; query: string; basis?: "adapter" | "keda" }
  | ({ system: "cloudwatch"; series: CloudWatchSeries[]; region?: string; caution?: string } & Statistic)
  | { system: "datadog"; query: string }
  | { system: "google"; filter: string };

interface Statistic {
  statistic: string;
  periodSeconds: number;
}

type MeasuredMetric = DefinedMetric & { measure?: Measure };

const RATE_WINDOW_SECONDS = 120;
const SQS_NAMES = {
  visible: ["ApproximateNumberOfMessagesVisible"],
  inFlight: ["ApproximateNumberOfMessagesNotVisible"],
  backlog: ["ApproximateNumberOfMessagesVisible", "ApproximateNumberOfMessagesNotVisible"],
  oldestAge: ["ApproximateAgeOfOldestMessage"],
  arrivalRate: ["NumberOfMessagesSent"],
};

/** What the autoscaler asks CloudWatch for. Undefined for a metric that does not come from there. */
export function cloudWatchStatisticOf(each: DefinedMetric): Statistic | undefined {
  const { trigger } = each.metric;
  if (trigger?.type === "aws-cloudwatch")
    return {
      statistic: settingOf(each, "metricStat") ?? "Average",
      periodSeconds: trigger.pipeline?.periodSeconds ?? 300,
    };
  const stat = metricStatsOf(each.definition).at(0);
  const periodSeconds = parseDuration(stat?.get("period").value) || 60;
  return stat && { statistic: stat.get("stat").text ?? "Average", periodSeconds };
}

/** CloudWatch gives a count for each minute, and the others a rate a second. */
export function arrivalsRequest(each: MeasuredMetric, subject: PrometheusNames): Request | undefined {
  const queue = queueOf(each);
  const counts = { statistic: "Sum", periodSeconds: 60 };
  if (queue?.broker === "sqs") return sqsRequest(each, SQS_NAMES.arrivalRate, counts);
  if (queue?.broker === "kafka" && queue.name) {
    const rates = `rate(${promql(kafkaOffsets(queue))}[${RATE_WINDOW_SECONDS}s])`;
    return { system: "prometheus", query: `sum(max by (topic, partition) (${rates}))` };
  }
  const { type, targetType } = each.metric.spec;
  if (each.measure !== "arrivalRate" || targetType === "Value") return undefined;
  if (type === "Pods") return adapterRequest("sum", each, { namespace: subject.namespace }, podMatcher(subject));
  const level = metricRequest(each, subject);
  if (level.system !== "cloudwatch") return level;
  return level.statistic === "Sum" ? { ...level, ...counts } : undefined;
}

/** The metric as the autoscaler reads it, in its target's unit. */
export function metricRequest(each: MeasuredMetric, subject: PrometheusNames): Request {
  const { metric, definition, measure } = each;
  const { spec, query, trigger } = metric;
  if (spec.resource) return { system: "prometheus", query: resourceQuery(subject, spec, RATE_WINDOW_SECONDS) };
  const series = cloudWatchSeriesOf(each);
  const statistic = cloudWatchStatisticOf(each) ?? { statistic: "Maximum", periodSeconds: 60 };
  if (series.length > 0) return { system: "cloudwatch", series, region: regionOf(each), ...statistic };
  if (queueOf(each)?.broker === "sqs") return sqsRequest(each, SQS_NAMES[measure ?? "visible"], statistic);
  if (trigger?.type === "prometheus") return { system: "prometheus", query: settingOf(each, "query") ?? "" };
  const labels = selectorOf(each);
  const datadog = trigger?.type === "datadog" ? settingOf(each, "query") : definition?.field.get("spec", "query").text;
  if (datadog || looksLikeDatadog(metric)) {
    const tags = Object.entries(labels).map(([key, value]) => `${key}:${value}`);
    return { system: "datadog", query: datadog ?? `avg:${query.name}{${tags.join(",") || "*"}}` };
  }
  if (trigger) return { system: "prometheus", query: triggerQuery(subject, metric), basis: "keda" };
  if (query.name.includes(".googleapis.com|")) {
    const terms = Object.entries({ "metric.type": query.name.replaceAll("|", "/"), ...labels });
    return { system: "google", filter: terms.map(([key, value]) => `${key}=${JSON.stringify(value)}`).join(" AND ") };
  }
  if (spec.type === "Pods") return adapterRequest("avg", each, { namespace: subject.namespace }, podMatcher(subject));
  const described = query.describedObject && { [query.describedObject.kind.toLowerCase()]: query.describedObject.name };
  return adapterRequest("sum", each, { ...described });
}

/** Undefined where the system has no such count. */
export function replicasRequest(
  system: Request["system"],
  subject: PrometheusNames,
  region: string | undefined,
): Request | undefined {
  const { kind, name, namespace = "default" } = subject;
  if (kind === "ScaledJob" || system === "google") return undefined;
  if (system === "prometheus") return { system, query: `max(${promql(replicaSeries(subject)[0])})` };
  if (system === "datadog") return { system, query: datadogText("desired_replicas", subject) };
  const Dimensions = Object.entries({ ClusterName: "CLUSTER", Namespace: namespace, PodName: name }).map(
    ([Name, Value]) => ({ Name, Value }),
  );
  return {
    system,
    series: [{ Namespace: "ContainerInsights", MetricName: "replicas_desired", Dimensions }],
    region,
    statistic: "Maximum",
    periodSeconds: 60,
    caution: "Only enhanced Container Insights has it. Put the cluster's name in place of CLUSTER",
  };
}

/** CPU or memory as the HPA saw it, from Datadog. */
export function statusRequest({ metric: { spec } }: DefinedMetric, subject: Subject): Request | undefined {
  if (!spec.resource) return undefined;
  return { system: "datadog", query: datadogText("status_target_metric", subject, { metric_name: spec.resource }) };
}

function datadogText(metric: string, { namespace, hpa }: Subject, more = {}): string {
  const tags = { ...(namespace && { kube_namespace: namespace }), horizontalpodautoscaler: hpa, ...more };
  return textOf({ metric: `kubernetes_state.hpa.${metric}`, across: "max", over: "max", tags });
}

/** By convention, prometheus-adapter serves the rate of the counter `x_total` as `x` or `x_per_second`. */
function adapterRequest(
  aggregation: "sum" | "avg",
  each: MeasuredMetric,
  labels: Record<string, string | undefined>,
  ...more: Matcher[]
): Request {
  const name = each.metric.query.name.replace(/[^\w:]+/g, "_");
  const counter = each.measure === "arrivalRate" && /^([^:]+?)(_per_second|(?<=requests))$/.exec(name)?.[1];
  const stored = mapKeys({ ...labels, ...selectorOf(each) }, (_, label) => label.replace(/\W|^(?=\d)/g, "_"));
  const series = promql(selector(counter ? `${counter}_total` : name, stored, ...more));
  const query = `${aggregation}(${counter ? `rate(${series}[${RATE_WINDOW_SECONDS}s])` : series})`;
  return { system: "prometheus", query, basis: "adapter" };
}

function sqsRequest(each: DefinedMetric, names: string[], statistic: Statistic): Request {
  const { region, isPattern, ...queue } = queueOf(each) ?? {};
  const name = isPattern ? undefined : queue.name;
  const Dimensions = [{ Name: "QueueName", Value: name ?? "QUEUE" }];
  const series = names.map((MetricName) => ({ Namespace: "AWS/SQS", MetricName, Dimensions }));
  return {
    system: "cloudwatch",
    series,
    region,
    caution: name === undefined ? "Put the queue's name in place of QUEUE" : undefined,
    ...statistic,
  };
}
