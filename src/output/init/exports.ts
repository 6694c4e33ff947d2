// The commands that export one autoscaler's history. Everything from a manifest is quoted for the shell.

import { join } from "node:path";
import { formatInstant } from "../../engine/format.js";
import { Field } from "../../input/field.js";
import { withoutCredentials } from "../../input/manifest/credentials.js";
import { looksLikeDatadog, metricStatsOf } from "../../input/manifest/meaning.js";
import { safeText, shellQuote } from "../terminal.js";
import { fileOf, type MetricPlan, type Plan } from "./plan.js";

export interface Export {
  file: string;
  /** What the file holds, and where it goes in the scenario. */
  purpose: string;
  command: string;
}

interface Span {
  fromSeconds: number;
  toSeconds: number;
}

interface CloudWatchSeries {
  Namespace: string;
  MetricName: string;
  Dimensions: { Name: string; Value: string }[];
}

const RENAMED = ". An adapter may have renamed the series: check its name";
const SQS_NAMES = {
  visible: ["ApproximateNumberOfMessagesVisible"],
  inFlight: ["ApproximateNumberOfMessagesNotVisible"],
  backlog: ["ApproximateNumberOfMessagesVisible", "ApproximateNumberOfMessagesNotVisible"],
  oldestAge: ["ApproximateAgeOfOldestMessage"],
  arrivalRate: ["NumberOfMessagesSent"],
};

/** The exports for the last whole day in UTC before `nowSeconds`. */
export function exportsFor(plan: Plan, folder: string, nowSeconds: number): Export[] {
  const toSeconds = Math.floor(nowSeconds / 86_400) * 86_400;
  const span = { fromSeconds: toSeconds - 86_400, toSeconds };
  const { autoscaler } = plan;
  const metrics = plan.metrics.filter(({ metric }) => !metric.trigger?.cron);
  const { kind, name } = autoscaler.scaleTargetRef;
  const { namespace } = autoscaler.object;
  const hpaName = autoscaler.policy.keda
    ? (autoscaler.object.field.get("spec", "advanced", "horizontalPodAutoscalerConfig", "name").text ??
      `keda-hpa-${autoscaler.name}`)
    : autoscaler.name;
  const replicas =
    kind === "Deployment"
      ? `max(kube_deployment_spec_replicas${labels({ namespace, deployment: name })})`
      : `max(kube_horizontalpodautoscaler_status_desired_replicas${labels({ namespace, horizontalpodautoscaler: hpaName })})`;
  const arrivals = plan.work && metrics.map((metric) => arrivalsOf(metric, plan, span)).find(Boolean);
  const levels = metrics.map((metric) => ({
    file: fileOf(plan, metric.metric.spec.name),
    ...levelOf(metric, plan, span),
  }));
  return [
    ...(arrivals ? [{ file: fileOf(plan, "arrivals"), ...arrivals }] : []),
    ...levels.filter(({ command }) => command !== arrivals?.command),
    {
      file: fileOf(plan, "replicas"),
      purpose: `The real count, to check the model against: observed: { replicas: [{ file: ${fileOf(plan, "replicas")} }] }`,
      command: prometheus(replicas, span),
    },
  ].map(({ file, purpose, command }) => {
    const path = join(folder, file);
    return { file: path, purpose, command: `${command} > ${shellQuote(safeText(path))}` };
  });
}

type Source = Omit<Export, "file">;

/** CloudWatch gives counts for each minute, and the others a rate. Undefined if no command exports arrivals. */
export function arrivalUnitOf(plan: Plan): string | undefined {
  const first = plan.metrics.find((metric) => arrivalsOf(metric, plan, { fromSeconds: 0, toSeconds: 0 }));
  return first && (sqsQueueOf(first) ? "count" : "/s");
}

function arrivalsOf(each: MetricPlan, plan: Plan, span: Span): Source | undefined {
  const sqs = sqsQueueOf(each);
  const setting = (key: string): string | undefined => each.metric.field.get("metadata", key).text;
  const rate = (query: string): Source => ({
    purpose: "Arrivals a second, for `load`",
    command: prometheus(query, span),
  });
  if (sqs) {
    const purpose = `Arrivals in each minute, for \`load\`${sqs.name ? "" : ". Put the queue's name in place of QUEUE"}`;
    return { purpose, command: cloudWatch([sqsSeries("NumberOfMessagesSent", sqs.name)], "Sum", sqs.region, span) };
  }
  if (each.metric.trigger?.type === "kafka")
    return rate(`sum(rate(kafka_topic_partition_current_offset${labels({ topic: setting("topic") })}[2m]))`);
  const { type, targetType } = each.metric.spec;
  if (each.measure !== "arrivalRate" || targetType === "Value") return undefined;
  if (type === "Pods") {
    const { purpose, command } = rate(`sum(${seriesOf(each, podLabels(plan, selectorOf(each)))})`);
    return { purpose: purpose + RENAMED, command };
  }
  const source = levelOf(each, plan, span);
  return source.command.startsWith("aws")
    ? undefined
    : { ...source, purpose: "Arrivals, for `load`. Check the series' name, and that it is a rate a second" };
}

function levelOf(each: MetricPlan, plan: Plan, span: Span): Source {
  const { metric, definition, measure } = each;
  const { spec, query, trigger } = metric;
  const setting = (key: string): string | undefined => metric.field.get("metadata", key).text;
  const use = each.source === "replay" ? "for its `replay`" : "to compare with the run";
  const purpose = `${spec.name}, ${use}`;
  const fromPrometheus = (text: string, remark = ""): Source => ({
    purpose: purpose + remark,
    command: prometheus(text, span),
  });

  if (spec.resource) return fromPrometheus(resourceQuery(each, plan));
  const series = cloudWatchSeriesOf(each);
  const sqs = sqsQueueOf(each);
  if (series.length > 0 || sqs) {
    const all = series.length > 0 ? series : SQS_NAMES[measure ?? "visible"].map((name) => sqsSeries(name, sqs?.name));
    const stat =
      setting("metricStat") ??
      metricStatsOf(definition)[0]?.get("stat").text ??
      (trigger?.type === "aws-cloudwatch" ? "Average" : "Maximum");
    const region = setting("awsRegion") ?? definition?.field.get("spec", "region").text ?? sqs?.region;
    return {
      purpose: `${purpose}${all.length > 1 ? ", with `sum: true`" : ""}`,
      command: cloudWatch(all, stat, region, span),
    };
  }
  if (trigger?.type === "prometheus") return { purpose, command: prometheus(setting("query") ?? "", span) };
  const datadog = trigger?.type === "datadog" ? setting("query") : definition?.field.get("spec", "query").text;
  if (datadog || looksLikeDatadog(metric)) {
    const tags = Object.entries(selectorOf(each)).map(([key, value]) => `${key}:${value}`);
    return { purpose, command: datadogCommand(datadog ?? `avg:${query.name}{${tags.join(",") || "*"}}`, span) };
  }
  if (trigger) {
    const { name } = plan.autoscaler;
    const index = plan.autoscaler.metrics.indexOf(metric);
    return fromPrometheus(
      `max(keda_scaler_metrics_value${labels({ scaledObject: name, triggerIndex: String(index) })})`,
      ", as KEDA reports it",
    );
  }
  if (query.name.includes(".googleapis.com|"))
    return { purpose, command: googleCommand(query.name, selectorOf(each), span) };
  if (spec.type === "Pods") return fromPrometheus(`avg(${seriesOf(each, podLabels(plan, selectorOf(each)))})`, RENAMED);
  const described = query.describedObject && { [query.describedObject.kind.toLowerCase()]: query.describedObject.name };
  return fromPrometheus(`sum(${seriesOf(each, labels({ ...described, ...selectorOf(each) }))})`, RENAMED);
}

/** By convention, prometheus-adapter serves the rate of the counter `x_total` as `x` or `x_per_second`. */
function seriesOf({ metric, measure }: MetricPlan, matchers: string): string {
  const name = metric.query.name.replace(/[^\w:]+/g, "_");
  const counter = measure === "arrivalRate" && /^([^:]+?)(_per_second|(?<=requests))$/.exec(name)?.[1];
  return counter ? `rate(${counter}_total${matchers}[2m])` : name + matchers;
}

function selectorOf({ metric: { query, field, trigger } }: MetricPlan): Record<string, string> {
  const wanted = new Field(trigger ? undefined : query.selector, field.origin).get("matchLabels");
  return Object.fromEntries(wanted.keys.map((key) => [key, String(wanted.get(key).value)]));
}

function sqsQueueOf(each: MetricPlan): { name?: string; region?: string } | undefined {
  const { metric, definition } = each;
  const setting = (key: string): string | undefined => metric.field.get("metadata", key).text;
  const region = setting("awsRegion") ?? definition?.field.get("spec", "region").text;
  if (metric.trigger?.type === "aws-sqs-queue")
    return { name: setting("queueURL")?.split("/").findLast(Boolean), region };
  const series = cloudWatchSeriesOf(each);
  if (series.length > 0) {
    const queue = series.find(({ Namespace }) => Namespace === "AWS/SQS");
    return queue && { name: queue.Dimensions.find(({ Name }) => Name === "QueueName")?.Value, region };
  }
  const query = `${metric.query.name} ${setting("query") ?? definition?.field.get("spec", "query").text ?? ""}`;
  if (!/sqs|approximate_?number_?of_?messages/i.test(query)) return undefined;
  const labelled = Object.entries(selectorOf(each)).find(([key]) => /queue/i.test(key))?.[1];
  return { name: labelled ?? /queue_?name\s*[:=]\s*"?([\w.-]+)/i.exec(query)?.[1], region: selectorOf(each).region };
}

function sqsSeries(MetricName: string, queue = "QUEUE"): CloudWatchSeries {
  return { Namespace: "AWS/SQS", MetricName, Dimensions: [{ Name: "QueueName", Value: queue }] };
}

function cloudWatchSeriesOf({ metric, definition }: MetricPlan): CloudWatchSeries[] {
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

/** One pod's mean, in the target's unit, from cAdvisor and kube-state-metrics. */
function resourceQuery({ metric: { spec } }: MetricPlan, plan: Plan): string {
  const container = spec.container === undefined ? 'container!=""' : `container=${JSON.stringify(spec.container)}`;
  const pods = podLabels(plan, {}).replace(/\}$/, `,${container}`);
  const usage =
    spec.resource === "cpu"
      ? `rate(container_cpu_usage_seconds_total${pods}}[2m])`
      : `container_memory_working_set_bytes${pods}}`;
  if (spec.targetType !== "Utilization") return `avg(sum by (pod) (${usage}))`;
  return `100 * sum(${usage}) / sum(kube_pod_container_resource_requests${pods},resource=${JSON.stringify(spec.resource)}})`;
}

function labels(values: Record<string, string | undefined>, ...more: string[]): string {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  const terms = [...given.map(([key, value]) => `${key.replace(/\W/g, "_")}=${JSON.stringify(value)}`), ...more];
  return terms.length > 0 ? `{${terms.join(",")}}` : "";
}

/** The pattern leaves out the pods of a workload whose name only starts with this one's. */
function podLabels({ autoscaler: { scaleTargetRef, object } }: Plan, selector: Record<string, string>): string {
  const suffix = scaleTargetRef.kind === "StatefulSet" ? "[0-9]+" : "[a-z0-9]+-[a-z0-9]{5}";
  return labels(
    { namespace: object.namespace, ...selector },
    `pod=~${JSON.stringify(`${scaleTargetRef.name}-${suffix}`)}`,
  );
}

/** One line, so that it can be pasted. */
function quoted(text: string): string {
  return shellQuote(safeText(withoutCredentials("", text.replace(/\s*\n\s*/g, " ").trim())));
}

function cloudWatch(
  series: CloudWatchSeries[],
  Stat: string,
  region: string | undefined,
  { fromSeconds, toSeconds }: Span,
): string {
  const queries = series.map((Metric, index) => ({ Id: `m${index + 1}`, MetricStat: { Period: 60, Stat, Metric } }));
  return [
    `aws cloudwatch get-metric-data --output json${region && /^[a-z\d-]+$/.test(region) ? ` --region ${region}` : ""}`,
    `--start-time ${formatInstant(fromSeconds)} --end-time ${formatInstant(toSeconds)}`,
    `--metric-data-queries ${quoted(JSON.stringify(queries))}`,
  ].join(" \\\n  ");
}

function prometheus(query: string, { fromSeconds, toSeconds }: Span): string {
  // On one line, a comment would swallow the rest of the query.
  const bare = query.replace(/("(?:\\.|[^"\\])*"|'[^']*'|`[^`]*`)|#.*/g, "$1").trim();
  return [
    'curl -sG "$PROMETHEUS/api/v1/query_range"',
    `--data-urlencode ${quoted(`query=${bare}`)}`,
    `-d start=${formatInstant(fromSeconds)} -d end=${formatInstant(toSeconds)} -d step=15s`,
  ].join(" \\\n  ");
}

/** Four hours, since Datadog rolls a longer range up. */
function datadogCommand(query: string, { toSeconds }: Span): string {
  return [
    'curl -sG https://api.datadoghq.com/api/v1/query -H "DD-API-KEY: $DD_API_KEY" -H "DD-APPLICATION-KEY: $DD_APP_KEY"',
    `--data-urlencode ${quoted(`query=${query}`)}`,
    `-d from=${toSeconds - 4 * 3600} -d to=${toSeconds}`,
  ].join(" \\\n  ");
}

function googleCommand(name: string, selector: Record<string, string>, { fromSeconds, toSeconds }: Span): string {
  const terms = Object.entries({ "metric.type": name.replaceAll("|", "/"), ...selector });
  return [
    'curl -sG "https://monitoring.googleapis.com/v3/projects/$PROJECT/timeSeries"',
    '-H "Authorization: Bearer $(gcloud auth print-access-token)"',
    `--data-urlencode ${quoted(`filter=${terms.map(([key, value]) => `${key}=${JSON.stringify(value)}`).join(" AND ")}`)}`,
    `-d interval.startTime=${formatInstant(fromSeconds)} -d interval.endTime=${formatInstant(toSeconds)}`,
  ].join(" \\\n  ");
}
