// Which queue a metric reads, as far as the manifests tell.
import { Field } from "../files/field.js";
import type { DeclaredMetric } from "./autoscaler.js";
import { metricStatsOf, queryTextOf } from "./meaning.js";
import type { KubeObject } from "./objects.js";

/** A metric, with the adapter's object that defines it. */
export interface DefinedMetric {
  metric: DeclaredMetric;
  definition?: KubeObject;
}

export interface CloudWatchSeries {
  Namespace: string;
  MetricName: string;
  Dimensions: { Name: string; Value: string }[];
}

export interface BrokerQueue {
  /** Unset where only a label names the queue. */
  broker?: "sqs" | "kafka" | "rabbitmq";
  /** Of the queue, or of Kafka's topic. */
  name?: string;
  region?: string;
  consumerGroup?: string;
  vhost?: string;
}

export function settingOf({ metric }: DefinedMetric, key: string): string | undefined {
  return metric.field.get("metadata", key).text;
}

export function selectorOf({ metric: { query, field, trigger } }: DefinedMetric): Record<string, string> {
  const wanted = new Field(trigger ? undefined : query.selector, field.origin).get("matchLabels");
  return Object.fromEntries(wanted.keys.map((key) => [key, String(wanted.get(key).value)]));
}

export function regionOf(each: DefinedMetric): string | undefined {
  return settingOf(each, "awsRegion") ?? each.definition?.field.get("spec", "region").text ?? selectorOf(each).region;
}

export function queueOf(each: DefinedMetric): BrokerQueue | undefined {
  const setting = (key: string): string | undefined => settingOf(each, key);
  const { type, broker, queue: named } = each.metric.trigger ?? {};
  const region = regionOf(each);
  if (type === "aws-sqs-queue") return { broker: "sqs", name: setting("queueURL") && named, region };
  if (broker === "kafka") return { broker: "kafka", name: setting("topic"), consumerGroup: setting("consumerGroup") };
  if (broker === "rabbitmq") return { broker: "rabbitmq", name: setting("queueName"), vhost: setting("vhostName") };
  const series = cloudWatchSeriesOf(each);
  if (series.length > 0) {
    const queue = series.find(({ Namespace }) => Namespace === "AWS/SQS");
    return queue && { broker: "sqs", name: queue.Dimensions.find(({ Name }) => Name === "QueueName")?.Value, region };
  }

  const query = `${each.metric.query.name} ${queryTextOf(each.metric, each.definition)}`;
  const inQuery = [...query.matchAll(/(\w+)\s*[:=]\s*["']?([\w./:-]+)/g)].map(([, key, value]) => [key, value]);
  const labels = [...Object.entries(selectorOf(each)), ...inQuery];
  const label = (key: RegExp): string | undefined => labels.find(([name]) => key.test(name))?.[1];
  const name = label(/queue(_?name)?$/i);
  if (/sqs|approximate_?number_?of_?messages/i.test(query)) return { broker: "sqs", name, region };
  if (/rabbit/i.test(query)) return { broker: "rabbitmq", name, vhost: label(/^vhost$/) };
  if (/kafka/i.test(query)) return { broker: "kafka", name: label(/^topic$/), consumerGroup: label(/group$/i) };
  return name === undefined ? undefined : { name };
}

export function cloudWatchSeriesOf({ metric, definition }: DefinedMetric): CloudWatchSeries[] {
  const text = (field: Field, key: string): string => String(field.get(key).value ?? "");
  const metadata = metric.field.get("metadata");
  if (metric.trigger?.type === "aws-cloudwatch" && metadata.get("metricName").present) {
    const values = text(metadata, "dimensionValue").split(";");
    const names = text(metadata, "dimensionName").split(";").filter(Boolean);
    const Dimensions = names.map((Name, index) => ({ Name, Value: values[index] ?? "" }));
    return [{ Namespace: text(metadata, "namespace"), MetricName: text(metadata, "metricName"), Dimensions }];
  }
  return metricStatsOf(definition).map((stat) => ({
    Namespace: text(stat.get("metric"), "namespace"),
    MetricName: text(stat.get("metric"), "metricName"),
    Dimensions: stat
      .get("metric", "dimensions")
      .items.map((item) => ({ Name: text(item, "name"), Value: text(item, "value") })),
  }));
}
