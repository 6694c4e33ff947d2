// The checks on an autoscaler's API version, metrics and targets.

import { canonicalJson, isRecord } from "../input/files/field.js";
import type { Autoscaler, DeclaredMetric } from "../input/manifest/autoscaler.js";
import { HPA_VERSIONS } from "../input/manifest/hpa.js";
import {
  definitionOf,
  likelyMeasure,
  looksLikeDatadog,
  metricStatsOf,
  queryTextOf,
} from "../input/manifest/meaning.js";
import { isLiveDump } from "../input/manifest/objects.js";
import { parseNumber } from "../input/units.js";
import { formatDuration } from "../messages/format.js";
import { downWindowSeconds, isShared } from "../models/hpa/spec.js";
import { atLeast } from "../models/release.js";
import { formatExact, formatLevel, formatTarget } from "./amounts.js";
import { thresholdsOf, UniformFleet } from "./ask-controller.js";
import { type Grouping, workloadKey } from "./peers.js";
import { type Finding, listOf, type Subject } from "./rule.js";

const DEPRECATED_SINCE = new Map([
  ["autoscaling/v2beta1", 22],
  ["autoscaling/v2beta2", 23],
]);
const CLOUDWATCH_LEVEL = /^Approximate|Utilization$|(Lag|Age|Depth|Backlog)(Milliseconds)?$/;

/** The metrics whose own target counts. Under a KEDA formula, a trigger's does not. */
function targeted({ metrics, policy }: Autoscaler): DeclaredMetric[] {
  return metrics.filter(({ spec }) => policy.hpa.metrics.includes(spec));
}

function leastOf({ policy: { hpa, keda } }: Autoscaler): number {
  return keda?.idleReplicaCount ?? keda?.minReplicaCount ?? hpa.minReplicas;
}

export function deprecatedVersion({ autoscaler: { object }, settings }: Subject): Finding[] {
  const { apiVersion } = object;
  const field = object.field.get("apiVersion");
  if (apiVersion.startsWith("keda.k8s.io/"))
    return [
      { field, message: `${apiVersion} is KEDA 1's API, which KEDA 2 does not read.`, hint: "Use keda.sh/v1alpha1." },
    ];
  const since = DEPRECATED_SINCE.get(apiVersion);
  // A dump is in whatever version kubectl asked for.
  if (since === undefined || !atLeast(settings, since) || isLiveDump(object)) return [];
  return [
    {
      field,
      message: `${apiVersion} is deprecated since Kubernetes 1.${since}, and cannot be applied from 1.${(HPA_VERSIONS.get(apiVersion)?.last ?? 0) + 1}.`,
      hint: `Use ${atLeast(settings, 23) ? "autoscaling/v2" : "autoscaling/v2beta2"}. \`hpa-sim diff\` checks that the new manifest means the same.`,
    },
  ];
}

export function typeMismatch({ autoscaler }: Subject): Finding[] {
  return autoscaler.metrics.flatMap(({ spec, declaredType }, index) => {
    if (declaredType === undefined || declaredType === spec.targetType) return [];
    const field = autoscaler.fields.targets[index];
    const unit = { Utilization: "of the request", AverageValue: "per pod", Value: "in total" }[spec.targetType];
    const effect = spec.unusable
      ? `The controller cannot compute ${spec.name} (FailedGetObjectMetric)`
      : `The controller uses that field, so ${spec.name} is kept at ${formatTarget(spec)} ${unit}`;
    return {
      field,
      message: `The target's type is ${declaredType}, but ${field.path.at(-1)} is set. ${effect}.`,
      hint: `Write type: ${spec.targetType}, or set the field that goes with ${declaredType}.`,
    };
  });
}

export function valueOnBacklog({ autoscaler, objects, settings }: Subject): Finding[] {
  const { hpa } = autoscaler.policy;
  return targeted(autoscaler).flatMap((metric) => {
    const { spec } = metric;
    const measure = likelyMeasure(metric, definitionOf(metric, autoscaler, objects));
    if (spec.targetType !== "Value" || spec.unusable || (measure !== "visible" && measure !== "backlog")) return [];
    const probe = new UniformFleet({ ...hpa, metrics: [spec], behavior: undefined }, settings);
    const counts = [Math.max(1, hpa.minReplicas)];
    while (counts.length < 5 && counts[counts.length - 1] < hpa.maxReplicas)
      counts.push(probe.sync(15 * counts.length, counts[counts.length - 1], [2 * spec.targetMilli]).desired);
    const rest = counts.at(-1) === hpa.maxReplicas ? "" : ` and on to ${hpa.maxReplicas}`;
    const pace = hpa.behavior ? "as its behavior allows" : "as the pods turn ready";
    return {
      field: autoscaler.fields.targets[hpa.metrics.indexOf(spec)],
      message: `A Value target multiplies the ready pods by backlog / ${formatTarget(spec)} at every sync. A backlog that stays at ${formatExact(spec.targetMilli / 500)} takes the count through ${counts.join(", ")}${rest}, ${pace}.`,
      hint: `Use ${metric.trigger ? "metricType: " : ""}AverageValue, and set it to the backlog that you want per pod.`,
    };
  });
}

export function visibleOnly({ autoscaler, workload, objects }: Subject): Finding[] {
  const measures = autoscaler.metrics.map((metric) => likelyMeasure(metric, definitionOf(metric, autoscaler, objects)));
  // Another metric that sees the work in progress keeps the pods.
  if (measures.includes("inFlight") || measures.includes("backlog")) return [];
  // Pods that were given time to finish their work lose none of it when they are removed.
  const longGrace = (workload?.gracePeriodSeconds ?? 0) > 30;
  const drains = longGrace && leastOf(autoscaler) > 0;
  return autoscaler.metrics.flatMap((metric, index) => {
    const { direct, skipsInFlight: setting } = metric.trigger ?? {};
    // Some scalers, such as that of a Redis list, have nothing else to count.
    if (measures[index] !== "visible" || (direct && !setting) || (drains && !setting?.chosen)) return [];
    return {
      field: setting ? metric.field.get("metadata", setting.key) : metric.field,
      holder: definitionOf(metric, autoscaler, objects),
      message: `${metric.spec.name} counts only the messages that wait. When every message is being worked on, it reads 0, and the count falls toward ${leastOf(autoscaler)} while the pods are busy.`,
      hint:
        setting?.hint ??
        `Add the messages in flight, which on SQS are ApproximateNumberOfMessagesNotVisible. ${longGrace ? "Or keep a minimum of 1" : "Or set terminationGracePeriodSeconds above the longest job"}.`,
    };
  });
}

export function memoryTarget({ autoscaler, settings }: Subject): Finding[] {
  const { hpa } = autoscaler.policy;
  const least = Math.max(1, hpa.minReplicas);
  return hpa.metrics.flatMap((metric, index) => {
    if (metric.resource !== "memory" || least >= hpa.maxReplicas) return [];
    const steps = [...new Set([hpa.maxReplicas, least + 1])].flatMap((pods) => {
      const { down } = thresholdsOf(hpa, metric, settings, pods);
      return down ? `${formatLevel(metric, down.milli / 1000)} to scale down from ${pods} pods` : [];
    });
    const needed =
      steps.length > 0
        ? ` With a target of ${formatTarget(metric)}, memory must fall to ${steps.join(", and to ")}.`
        : "";
    return {
      field: autoscaler.fields.targets[index],
      message: `Most processes keep their memory when load falls, and more pods do not lower it.${needed}`,
      hint: hpa.metrics.some(({ resource }) => resource !== "memory")
        ? "Remove this metric and rely on the others, unless a pod's memory does follow its load."
        : "Scale on CPU, a rate or a backlog, unless a pod's memory does follow its load.",
    };
  });
}

export function emptyAsZero({ autoscaler, objects, settings }: Subject): Finding[] {
  const { hpa, keda } = autoscaler.policy;
  const least = leastOf(autoscaler);
  const wait = keda && least === 0 ? keda.cooldownPeriodSeconds : downWindowSeconds(hpa, settings);
  return autoscaler.metrics.flatMap((metric) => {
    const definition = definitionOf(metric, autoscaler, objects);
    const filler = /\bvector\(\s*0\s*\)|\bdefault_zero\b|\bfill\(\s*zero\b/.exec(queryTextOf(metric, definition))?.[0];
    if ((!filler && metric.trigger?.pipeline?.missing !== 0) || least >= hpa.maxReplicas) return [];
    const key = metric.trigger?.type === "datadog" ? "metricUnavailableValue" : "ignoreNullValues";
    const fix = key === "ignoreNullValues" ? 'Set ignoreNullValues: "false"' : `Remove ${key}`;
    const falls = autoscaler.metrics.length > 1 ? "can fall" : "falls";
    return {
      field: definition?.field.get("spec", "query") ?? metric.field.get("metadata", filler ? "query" : key),
      holder: definition,
      message: `An empty result for ${metric.spec.name} is read as 0. If the series goes missing for ${formatDuration(wait)}, the count ${falls} toward ${least}, whatever the load.`,
      hint: `${filler ? `Take ${filler} out of the query` : fix}, so that no data is an error and the count stays as it is.`,
    };
  });
}

export function sumOfGauge({ autoscaler, objects }: Subject): Finding[] {
  return autoscaler.metrics.flatMap((metric) => {
    const definition = definitionOf(metric, autoscaler, objects);
    const metadata = metric.field.get("metadata");
    const series =
      metric.trigger?.type === "aws-cloudwatch"
        ? [[metadata.get("metricStat"), metadata.get("metricName"), metadata.get("metricStatPeriod")]]
        : metricStatsOf(definition).map((stat) => [
            stat.get("stat"),
            stat.get("metric", "metricName"),
            stat.get("period"),
          ]);
    return series.flatMap(([field, name, period]) => {
      if (field.text !== "Sum" || !CLOUDWATCH_LEVEL.test(name.text ?? "")) return [];
      const seconds = parseNumber(period.value) ?? 300;
      const effect =
        seconds > 60
          ? `Its Sum over ${formatDuration(seconds)} is about ${formatExact(seconds / 60)} times its real value, so the target of ${formatTarget(metric.spec)} acts like ${formatExact(((metric.spec.targetMilli / 1000) * 60) / seconds)}`
          : `Its Sum is its real value times the number of samples in the period, so the target of ${formatTarget(metric.spec)} is right only while there is just one sample`;
      return {
        field,
        holder: definition,
        message: `${name.text} is a gauge, not a count. ${effect}.`,
        hint: "Use Maximum or Average.",
      };
    });
  });
}

/** The same for two metrics that read one series, whatever their targets. */
function seriesOf({ spec, query, trigger }: DeclaredMetric): string {
  if (!trigger) return canonicalJson([spec.type, query]);
  const entries = Object.entries(isRecord(query.selector) ? query.selector : {});
  const source = entries.filter(([key]) => !/^(activation|target)|threshold|length$|value$|count$/i.test(key));
  return canonicalJson([trigger.type, Object.fromEntries(source)]);
}

const BY_DATADOG_QUERY: Grouping = {
  keysOf: ({ metrics }) => metrics.filter(looksLikeDatadog).map(seriesOf),
  acrossNamespaces: true,
};

export function duplicateQuery({ autoscaler, peers }: Subject): Finding[] {
  return autoscaler.metrics.filter(looksLikeDatadog).flatMap((metric) => {
    const group = peers.sharing(BY_DATADOG_QUERY, seriesOf(metric), autoscaler);
    if (group.length < 2) return [];
    return {
      field: metric.field,
      message: `${listOf(group, ({ name }) => name)} have the same query for ${metric.query.name}. With a Datadog Cluster Agent before 1.9, the metric fails for all ${group.length} (FailedGetExternalMetric).`,
      hint: "Use Cluster Agent 1.9 or later, or name one DatadogMetric object in each HPA.",
    };
  });
}

/** These scalers count pods or other objects, which is no work that their followers share. */
const FOLLOWERS = ["kubernetes-workload", "kubernetes-resource"];

/** A queue or topic that each workload names in its own environment may differ between them. */
const SOURCE_FROM_ENV = /^(queue|topic|list|stream|subscription|consumerGroup|query|eventHub).*FromEnv$/i;

function totalsOf(autoscaler: Autoscaler): DeclaredMetric[] {
  return targeted(autoscaler).filter((metric) => {
    const { spec, trigger, field } = metric;
    // A level such as a latency or an age is no total: each autoscaler may well keep it at the same target.
    const total =
      spec.targetType === "AverageValue" || /^(backlog|visible)$/.test(likelyMeasure(metric, undefined) ?? "");
    const unknown = field.get("metadata").keys.some((key) => SOURCE_FROM_ENV.test(key));
    return isShared(spec) && total && !unknown && !trigger?.cron && !FOLLOWERS.includes(trigger?.type ?? "");
  });
}

const BY_TOTAL: Grouping = { keysOf: (autoscaler) => totalsOf(autoscaler).map(seriesOf), identityOf: workloadKey };

export function sharedTotal({ autoscaler, peers }: Subject): Finding[] {
  return totalsOf(autoscaler).flatMap((metric) => {
    const group = peers.sharing(BY_TOTAL, seriesOf(metric), autoscaler);
    const count = group.length;
    if (count < 2) return [];
    return {
      field: metric.field,
      message: `${listOf(group, ({ name }) => name)} each scale as if they had to handle all of ${metric.spec.name}. Every increase of ${formatTarget(metric.spec)} adds a pod here, and also adds pods to the ${count === 2 ? "other" : `${count - 1} others`}.`,
      hint: `If they share the work, multiply each target by ${count}, or give each its own series.`,
    };
  });
}
