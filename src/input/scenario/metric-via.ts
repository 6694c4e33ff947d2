// How one metric reaches its autoscaler: what `via` states, over what the manifests imply, with the origin of each.

import type { Cluster } from "../../engine/scenario.js";
import { Problems } from "../../messages/problems.js";
import type { PipelineSettings } from "../../models/metrics/pipeline.js";
import type { AnyAutoscaler, DeclaredMetric } from "../manifest/autoscaler.js";
import { autoscalerObjects, readAnyAutoscaler } from "../manifest/autoscalers.js";
import type { KubeObject } from "../manifest/objects.js";
import { type Context, isMarkedGuess, type Owner, originOf } from "./context.js";
import type { Truth } from "./metric-age.js";
import { buildPipeline, describePipeline, type Implied, impliedPipeline } from "./pipelines.js";
import type { MetricData, PipelineData } from "./schema.js";

interface MetricPath {
  metric: DeclaredMetric;
  autoscaler: AnyAutoscaler;
  measure: Truth;
  stated: MetricData["via"];
  /** The metric's entry in the scenario. */
  entry: Owner;
}

export function pipelineOf(
  { metric, autoscaler, measure, stated, entry }: MetricPath,
  cluster: Cluster,
  objects: KubeObject[],
  context: Context,
): PipelineSettings {
  const { problems } = context;
  const field = entry.home;
  const via: PipelineData = typeof stated === "string" ? { preset: stated } : (stated ?? {});
  // What a scaler makes of missing data is its own doing, however the data reaches it.
  const implied: Implied =
    via.preset === "direct"
      ? { settings: { missing: metric.trigger?.pipeline?.missing } }
      : impliedPipeline(metric, autoscaler, objects, problems);
  const { preset, settings, ownDelaySeconds } = buildPipeline(via, implied, metric, measure, cluster.syncPeriodSeconds);
  const fromManifest = implied.preset !== undefined || Object.keys(implied.settings).length > 0;
  const replayed = measure === "replay" || measure === "recording";
  const guess =
    via.delay === undefined &&
    measure !== "usage" &&
    (preset !== "direct" || (stated === undefined && !replayed && !metric.trigger?.direct));
  const origin = stated ? originOf(field.get("via")) : fromManifest ? "manifest" : "default";
  const isMarked = (key: string): boolean => [field.get("via"), field.get("via", key)].some(isMarkedGuess);
  const described = describePipeline(preset, settings);
  context.record(context.inputKey(entry, "via"), described, origin, guess || isMarked("delay") || isMarked("period"));
  if (!replayed) {
    const section = context.section("via", via, entry);
    const originFor = (value: unknown): typeof origin => (value === undefined ? "default" : origin);
    const periodIsGuess = guess && via.period === undefined && !implied.preset && !implied.settings.periodSeconds;
    section.note("delay", ownDelaySeconds, originFor(via.delay), guess || isMarked("delay"));
    section.note("period", settings.periodSeconds, originFor(via.period), periodIsGuess || isMarked("period"));
  }
  if (replayed && stated === undefined && settings.delaySeconds > 0) {
    problems.note(
      "replay-delayed",
      `${metric.spec.name} reaches the autoscaler as the manifests imply (${described}).`,
      "If the recording is what the autoscaler itself saw, write `via: direct`.",
    );
  }
  const applied = ["period", "phase", "delay", ...(metric.spec.resource === "cpu" ? ["window"] : [])];
  const unused = measure === "usage" ? Object.keys(via).filter((name) => !["preset", ...applied].includes(name)) : [];
  if (unused.length > 0) {
    const message = `For ${metric.spec.resource}, only a pipeline's ${applied.join(", ")} apply, not ${unused.join(", ")}.`;
    problems.warn("not-modelled", message, undefined, field.get("via").place);
  }
  if (
    preset === "datadog" &&
    /^v?(0\.|1\.[0-8](\.|$))/.test(via.agentVersion ?? "") &&
    isQueriedTwice(metric, cluster, objects)
  ) {
    settings.fault = "another HPA has the same query, which a Datadog Cluster Agent before 1.9 cannot serve";
  }
  return settings;
}

/** Every HPA among the manifests counts, simulated or not: the agent sees them all. */
function isQueriedTwice({ query }: DeclaredMetric, cluster: Cluster, objects: KubeObject[]): boolean {
  const asks = (object: KubeObject): boolean =>
    readAnyAutoscaler(object, objects, cluster, new Problems())?.metrics.some(
      (other) => JSON.stringify(other.query) === JSON.stringify(query),
    ) ?? false;
  return !query.name.startsWith("datadogmetric@") && autoscalerObjects(objects).filter(asks).length > 1;
}
