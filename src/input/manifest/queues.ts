// Which queue a metric reads, as far as the manifests tell.

import { attempt, escapeRegExp, uniq } from "es-toolkit";
import { Field } from "../files/field.js";
import type { DeclaredMetric } from "./autoscaler.js";
import { REDACTED } from "./credentials.js";
import type { Environment } from "./environment.js";
import { metricStatsOf, queryTextOf } from "./meaning.js";
import type { KubeObject } from "./objects.js";

/** A metric, with the adapter's object that defines it. */
export interface DefinedMetric {
  metric: DeclaredMetric;
  definition?: KubeObject;
  environment: Environment;
}

export interface CloudWatchSeries {
  Namespace: string;
  MetricName: string;
  Dimensions: { Name: string; Value: string }[];
}

/** A condition on a label, as PromQL writes it. */
export interface Matcher {
  label: string;
  operator: "=" | "!=" | "=~" | "!~";
  value: string;
}

export interface BrokerQueue {
  /** Unset where only a label names the queue. */
  broker?: "sqs" | "kafka" | "rabbitmq";
  /** Of the queue, or of Kafka's topic. */
  name?: string;
  /** The name is a regular expression, and the queues that match it count together. */
  isPattern?: boolean;
  /** The user gave the name, in place of any in the manifests. */
  isStated?: boolean;
  region?: string;
  account?: string;
  consumerGroup?: string;
  vhost?: string;
  /** The broker's, with no port and no user. */
  host?: string;
  /** What else the autoscaler's query demands of the exporter's series. */
  matchers?: Matcher[];
}

const QUEUE_LABEL = /(queue(_?name)?|^topic)$/i;
const EXPORTED = /\b(rabbitmq_(detailed_)?queue|kafka_consumergroup|aws_sqs)_/;

export function settingOf({ metric, environment }: DefinedMetric, key: string): string | undefined {
  const [own, variable] = [key, `${key}FromEnv`].map((each) => metric.field.get("metadata", each).text);
  return own ?? (variable && environment(variable));
}

/** A pattern that matches just these texts. */
export function literal(...texts: string[]): string {
  return texts.map(escapeRegExp).join("|");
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
  const { type, broker } = each.metric.trigger ?? {};
  const region = regionOf(each);
  if (type === "aws-sqs-queue") {
    const parts = (setting("queueURL") ?? "").split("?")[0].split("/").filter(Boolean);
    const inHost = /^sqs\.([a-z\d-]+)\.amazonaws\./.exec(parts[1] ?? "")?.[1];
    return { broker: "sqs", name: parts.at(-1), region: region ?? inHost, account: parts.find(isAccount) };
  }
  if (broker === "kafka") {
    const topics = (setting("topic") ?? "").split(",").flatMap((topic) => topic.trim() || []);
    const host = setting("bootstrapServers")?.split(/[:,]/)[0].trim();
    return { broker, ...namesAmong(topics, []), consumerGroup: setting("consumerGroup"), host };
  }
  if (broker === "rabbitmq") {
    const [name, address = ""] = [setting("queueName"), setting("host")];
    const [, host, path] = /^\w+:\/\/(?:.*@)?([\w.-]+)(?::\d+)?((?:\/[\w%.-]*)*)(?:\?.*)?$/.exec(address) ?? [];
    // The management API looks for a pattern anywhere in a name.
    const names = name && /^true$/i.test(setting("useRegex") ?? "") ? namesAmong([], [`.*(${name}).*`]) : { name };
    // A scenario's copy has no address.
    if (host === REDACTED) return { broker, ...names, vhost: setting("vhostName") };
    const inAddress = host && (attempt(() => decodeURIComponent(path.split("/").at(-1) ?? ""))[1] || "/");
    return { broker, ...names, vhost: setting("vhostName") ?? inAddress, host };
  }
  const series = cloudWatchSeriesOf(each);
  if (series.length === 0) return queueInQuery(each);
  const names = series
    .filter(({ Namespace }) => Namespace === "AWS/SQS")
    .map(({ Dimensions }) => Dimensions.find(({ Name }) => Name === "QueueName")?.Value ?? []);
  return names.length > 0 ? { broker: "sqs", ...namesAmong(names.flat(), []), region } : undefined;
}

function isAccount(text: string): boolean {
  return /^\d{12}$/.test(text);
}

function namesAmong(names: string[], patterns: string[]): Pick<BrokerQueue, "name" | "isPattern"> {
  if (uniq(names).length <= 1 && patterns.length === 0) return { name: names.at(0) };
  return { name: uniq([...names.map((name) => literal(name)), ...patterns]).join("|"), isPattern: true };
}

/** From the labels of a metric's selector, of a query in PromQL, or from the tags of one for Datadog. */
function queueInQuery(each: DefinedMetric): BrokerQueue | undefined {
  const query = `${each.metric.query.name} ${queryTextOf(each.metric, each.definition)}`;
  const inQuery = [
    ...query.matchAll(/(\w+)\s*(=~|!~|!=|=|:)\s*(?:"((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`|([\w./:-]+))/g),
  ];
  const all = [
    ...Object.entries(selectorOf(each)).map(([label, value]): Matcher => ({ label, operator: "=", value })),
    ...inQuery.map(([, label, operator, double, single, raw, bare]) => ({
      label,
      operator: operator.replace(":", "=") as Matcher["operator"],
      value: raw ?? bare ?? (double ?? single).replace(/\\(["\\])/g, "$1"),
    })),
  ];
  const values = (key: RegExp, wanted = "="): string[] =>
    all.filter(({ label, operator }) => key.test(label) && operator === wanted).map(({ value }) => value);
  const names = namesAmong(values(QUEUE_LABEL), values(QUEUE_LABEL, "=~"));
  const [vhost, consumerGroup, region] = [/^vhost$/, /group$/i, /^region$/].map((key) => values(key).at(0));
  const isOnlyOne = (matcher: Matcher): boolean =>
    all.every((other) => other.label !== matcher.label || other.value === matcher.value);
  const isName = ({ label, operator }: Matcher): boolean => QUEUE_LABEL.test(label) && operator.startsWith("=");
  // A query of an exporter's own series that names no queue adds up all of them.
  const ofExporter = EXPORTED.test(query) &&
    each.metric.trigger && {
      ...(!names.name && !consumerGroup && namesAmong([], [".+"])),
      matchers: all.filter((matcher) => !isName(matcher) && isOnlyOne(matcher)),
    };
  const known = { ...names, ...ofExporter };
  if (/sqs|approximate_?number_?of_?messages/i.test(query))
    return { broker: "sqs", ...known, region: regionOf(each) ?? region, account: values(/account/).find(isAccount) };
  if (/rabbit/i.test(query)) return { broker: "rabbitmq", ...known, vhost };
  if (/kafka/i.test(query)) return { broker: "kafka", ...known, consumerGroup };
  return values(/queue(_?name)?$/i).length + values(/queue(_?name)?$/i, "=~").length > 0 ? names : undefined;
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
