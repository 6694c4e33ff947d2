import { clamp } from "es-toolkit";
import { formatDuration } from "../../messages/format.js";
import type { Problems } from "../../messages/problems.js";
import type { PipelineSettings, Statistic } from "../../models/metrics/pipeline.js";
import type { Field } from "../files/field.js";
import type { AnyAutoscaler, DeclaredMetric } from "../manifest/autoscaler.js";
import { CLOUDWATCH_DELAY_SECONDS, CLOUDWATCH_STATISTICS } from "../manifest/keda/cloudwatch.js";
import { definitionOf, metricStatsOf } from "../manifest/meaning.js";
import type { KubeObject } from "../manifest/objects.js";
import { parseDuration } from "../units.js";
import { measuredAge, type Preset, type Truth } from "./metric-age.js";
import type { PipelineData } from "./schema.js";

const FINE_SAMPLE_SECONDS = 5;
const PROMETHEUS_RATE_WINDOW_SECONDS = 300;
/** Datadog's crawler has AWS's metrics this late. */
const AWS_TO_DATADOG_SECONDS = 600;
const DATADOG_ROLLUPS = new Map<string, Statistic>([
  ["max", "maximum"],
  ["min", "minimum"],
]);

/** A preset's settings, for a period that the user or a manifest may have changed. */
const PRESET_SETTINGS: Record<Preset, (period?: number) => Partial<PipelineSettings>> = {
  direct: () => ({}),
  "cloudwatch-adapter": (periodSeconds = 60) => ({
    periodSeconds,
    sampleSeconds: 60,
    statistic: "average",
    delaySeconds: CLOUDWATCH_DELAY_SECONDS,
    refreshSeconds: 60,
    rounding: "whole",
    // The adapter needs one published minute among the last five, and reads an empty result as 0.
    maxAgeSeconds: 180 + periodSeconds,
    missing: 0,
  }),
  datadog: (periodSeconds = 30) => ({ periodSeconds, statistic: "average", refreshSeconds: 30, maxAgeSeconds: 120 }),
  prometheus: (periodSeconds = 60) => ({
    periodSeconds,
    sampleSeconds: periodSeconds,
    rounding: "thousandths",
    maxAgeSeconds: 300,
  }),
  "metrics-server": (periodSeconds = 15) => ({ periodSeconds, sampleSeconds: periodSeconds }),
};

/** What the manifests say of a metric's pipeline. */
export interface Implied {
  preset?: Preset;
  settings: Partial<PipelineSettings>;
}

export function impliedPipeline(
  metric: DeclaredMetric,
  autoscaler: AnyAutoscaler,
  objects: KubeObject[],
  problems: Problems,
): Implied {
  const definition = definitionOf(metric, autoscaler, objects);
  if (!definition) return { settings: metric.trigger?.pipeline ?? {} };
  if (definition.kind === "DatadogMetric")
    return { preset: "datadog", settings: datadogSettings(definition.field.get("spec"), problems) };
  const stat = metricStatsOf(definition).at(0);
  const statistic = CLOUDWATCH_STATISTICS.get(stat?.get("stat").text ?? "Average");
  if (!statistic)
    problems.warn(
      "not-modelled",
      `The statistic ${stat?.get("stat").text} is not modelled, and Average is used.`,
      "Set `statistic` under the metric's `via`.",
      stat?.get("stat").place,
    );
  return {
    preset: "cloudwatch-adapter",
    settings: { periodSeconds: parseDuration(stat?.get("period").value) || undefined, statistic },
  };
}

function datadogSettings(spec: Field, problems: Problems): Partial<PipelineSettings> {
  const [, method = "", seconds] = /\.rollup\(\s*([a-z]+)?[\s,]*(\d+)?\s*\)/.exec(spec.get("query").text ?? "") ?? [];
  if (!["", "avg", ...DATADOG_ROLLUPS.keys()].includes(method)) {
    const message = `A rollup by ${method} depends on how often the source reports, so it is simulated as an average.`;
    const hint = "Set `statistic` and `sampleEvery` under the metric's `via`.";
    problems.warn("not-modelled", message, hint, spec.get("query").place);
  }
  const maxAgeSeconds = parseDuration(spec.get("maxAge").value);
  // An autoscaler that works gets its points within their maximum age, which is why people raise that.
  const isCrawled = /(^|[\s:(])aws\./.test(spec.get("query").text ?? "") && maxAgeSeconds !== undefined;
  const leastAgeSeconds = 2 * (Number(seconds) || 30) + 30;
  return {
    maxAgeSeconds,
    delaySeconds: isCrawled ? clamp(maxAgeSeconds - leastAgeSeconds - 30, 0, AWS_TO_DATADOG_SECONDS) : undefined,
    periodSeconds: Number(seconds) || undefined,
    statistic: DATADOG_ROLLUPS.get(method),
  };
}

const defined = <T extends object>(value: T): Partial<T> =>
  Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as Partial<T>;

/** The preset, under its measured age, under what the manifests say, under what the scenario says. */
export function buildPipeline(
  via: PipelineData,
  implied: Implied,
  metric: DeclaredMetric,
  measure: Truth,
  syncPeriodSeconds: number,
): { preset: Preset; settings: PipelineSettings; ownDelaySeconds: number } {
  const preset = via.preset ?? implied.preset ?? (measure === "usage" ? "metrics-server" : "direct");
  const fromManifest = defined(implied.preset === undefined || implied.preset === preset ? implied.settings : {});
  if (measure !== "arrivalRate") fromManifest.windowSeconds = undefined;
  // A recording has been through its statistic already.
  if (measure === "recording" && fromManifest.statistic) fromManifest.statistic = "last";
  const stated = defined<Partial<PipelineSettings>>({
    periodSeconds: via.period,
    sampleSeconds: via.sampleEvery,
    windowSeconds: via.window,
    statistic: via.statistic,
    delaySeconds: via.delay,
    refreshSeconds: via.refresh,
    rounding: via.rounding,
    maxAgeSeconds: via.maxAge,
    missing: via.missing === "zero" ? 0 : via.missing,
  });
  const given = {
    ...PRESET_SETTINGS[preset](via.period ?? fromManifest.periodSeconds),
    ...measuredAge(preset, via, metric, measure),
    ...fromManifest,
    ...stated,
  };
  // A rate, and anything that looks into the past, needs samples.
  const needsSamples =
    measure === "arrivalRate" ||
    measure === "usage" ||
    given.delaySeconds ||
    given.refreshSeconds ||
    given.windowSeconds ||
    (given.statistic ?? "last") !== "last";
  const periodSeconds = given.periodSeconds ?? (needsSamples ? syncPeriodSeconds : 0);
  const isCpu = measure === "usage" && metric.spec.resource === "cpu";
  const isRate = measure === "arrivalRate" || (isCpu && preset === "prometheus");
  const statistic = given.statistic ?? (isRate || via.window ? "average" : "last");
  // A sum of a rate is of one sample a minute, so that `scale: 60` makes it a count, as its default does.
  const step = statistic === "sum" && measure === "arrivalRate" ? 60 : FINE_SAMPLE_SECONDS;
  const fine = statistic === "last" || periodSeconds % step !== 0 ? periodSeconds : step;
  const rateWindow = preset === "prometheus" && isRate ? PROMETHEUS_RATE_WINDOW_SECONDS : 0;
  const settings: PipelineSettings = {
    periodSeconds,
    // A recording's points are the pipeline's own.
    phaseSeconds: via.phase === undefined ? (measure === "recording" ? 0 : undefined) : via.phase % periodSeconds || 0,
    sampleSeconds: Math.min(periodSeconds, given.sampleSeconds ?? fine),
    windowSeconds: given.windowSeconds ?? Math.max(periodSeconds, rateWindow),
    statistic,
    // The Cluster Agent skips the newest point, and uses the one before.
    delaySeconds: (given.delaySeconds ?? 0) + (preset === "datadog" ? periodSeconds : 0),
    refreshSeconds: given.refreshSeconds ?? 0,
    rounding: given.rounding ?? "none",
    maxAgeSeconds: given.maxAgeSeconds,
    // A stated maximum age takes the place of the query that the manifest implies.
    query: via.maxAge === undefined ? given.query : undefined,
    missing: given.missing ?? "error",
  };
  return { preset, settings, ownDelaySeconds: given.delaySeconds ?? 0 };
}

export function describePipeline(
  preset: Preset,
  { periodSeconds, windowSeconds, statistic, delaySeconds, maxAgeSeconds, missing, query }: PipelineSettings,
): string {
  const parts = [
    periodSeconds > 0 &&
      `${statistic}${statistic === "last" ? " value" : ` of ${formatDuration(windowSeconds)}`} every ${formatDuration(periodSeconds)}`,
    delaySeconds > 0 && `${formatDuration(delaySeconds)} late`,
    query && `from the last ${formatDuration(query.spanSeconds)}`,
    query?.endOffsetSeconds && `ending ${formatDuration(query.endOffsetSeconds)} ago`,
    maxAgeSeconds !== undefined && `at most ${formatDuration(maxAgeSeconds)} old`,
    missing !== "error" && `missing data is ${missing === "last" ? "the last value" : missing}`,
  ].filter(Boolean);
  return parts.length > 0 ? `${preset}: ${parts.join(", ")}` : preset;
}
