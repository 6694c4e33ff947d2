// Whether the policy in the manifests is the one that ran, and when it changed.

import { hasHpa } from "../input/manifest/autoscaler.js";
import type { Setup } from "../input/manifest/setup.js";
import { mapped, type Series, timeOf, valueAt } from "../input/recording/series.js";
import { formatInstant, formatNumber } from "../messages/format.js";
import type { Problems } from "../messages/problems.js";
import type { Span } from "../sim/span.js";
import type { HpaHistory, PolicyChange, PolicyHistory, PolicySetting, Usage } from "./history.js";
import { seriesFor } from "./hpa-status.js";

export interface Tracked {
  what: PolicySetting;
  series: Series;
  /** The manifests' value. */
  wanted: number;
}

/** The edits that make up one change of policy do not all show at the same scrape. */
const SETTLING_SECONDS = 120;

export function policyOf(
  setup: Setup,
  hpa: HpaHistory,
  usage: Usage,
  replicas: Series,
  span: Span,
  problems: Problems,
  more: Tracked[] = [],
): PolicyHistory {
  const tracked = [...settingsOf(setup, hpa, usage, replicas), ...more];
  if (tracked.length === 0) return { changes: [], matchesManifest: null, span };
  const all = tracked
    .flatMap(changesOf)
    .filter(({ atSeconds }) => atSeconds > span.fromSeconds && atSeconds < span.toSeconds);
  const explained = ({ atSeconds }: PolicyChange): boolean =>
    all.some((other) => other.setting !== "generation" && Math.abs(other.atSeconds - atSeconds) <= SETTLING_SECONDS);
  const changes = all
    .filter((change) => change.setting !== "generation" || !explained(change))
    .sort((a, b) => a.atSeconds - b.atSeconds);
  const edges = [...new Set([span.fromSeconds, ...changes.map(({ atSeconds }) => atSeconds), span.toSeconds])];
  const differencesAt = (seconds: number): Tracked[] =>
    tracked.filter(({ series, wanted }) => Math.abs(valueAt(series, seconds) - wanted) > 1e-6 * wanted);
  // What an edit of unknown kind replaced cannot be the manifests' policy.
  const lastEdit = changes.findLast(({ setting }) => setting === "generation")?.atSeconds ?? span.fromSeconds;
  const [longest] = edges
    .slice(1)
    .map((toSeconds, index) => ({ fromSeconds: edges[index], toSeconds }))
    .filter(({ fromSeconds }) => fromSeconds >= lastEdit && differencesAt(fromSeconds).length === 0)
    .sort((a, b) => b.toSeconds - b.fromSeconds - (a.toSeconds - a.fromSeconds));
  if (changes.length > 0) {
    const listed = changes
      .slice(0, 3)
      .map(
        (change) =>
          `${nameOf(change)} went from ${formatNumber(change.from)} to ${formatNumber(change.to)} at ${formatInstant(change.atSeconds)}`,
      );
    const more = changes.length > 3 ? `, and there were ${changes.length - 3} more changes` : "";
    const hint =
      longest &&
      `The run is compared with the recording only from ${formatInstant(longest.fromSeconds)} to ${formatInstant(longest.toSeconds)}, when the manifests' policy was in force.`;
    problems.warn("policy-changed", `The policy changed within the range: ${listed.join("; ")}${more}.`, hint);
  }
  if (!longest) {
    const end = span.toSeconds - 1;
    const listed = differencesAt(end).map(
      ({ what, series, wanted }) =>
        `${nameOf(what)} is ${formatNumber(wanted)} in the manifests, and was ${formatNumber(valueAt(series, end))}`,
    );
    const hint =
      "A backtest or a calibration would give wrong results. Pull with the manifests that ran, or state the values with --set hpa.KEY=VALUE.";
    problems.warn("policy-differs", `The manifests' policy did not run in this range: ${listed.join("; ")}.`, hint);
  }
  return { changes, matchesManifest: longest !== undefined, span: longest ?? span };
}

function settingsOf(setup: Setup, hpa: HpaHistory, { requests }: Usage, replicas: Series): Tracked[] {
  if (!hasHpa(setup.autoscaler)) return [];
  const { minReplicas, maxReplicas, metrics } = setup.autoscaler.policy.hpa;
  const track = trackerOn(replicas);
  const shareOfRequest = metrics.some(({ resource, targetType }) => resource === "cpu" && targetType === "Utilization");
  const containers = shareOfRequest ? (setup.workload?.spec.template.containers ?? []) : [];
  return [
    ...track({ setting: "minReplicas" }, hpa.minReplicas, minReplicas),
    ...track({ setting: "maxReplicas" }, hpa.maxReplicas, maxReplicas),
    ...track({ setting: "generation" }, hpa.generation, Number.NaN),
    ...metrics.flatMap((spec) => {
      const series = seriesFor(hpa.targets, spec, setup);
      const hasTwin = metrics.some(
        (other) => other !== spec && other.resource === spec.resource && other.targetType === spec.targetType,
      );
      if (hpa.targets.length === 0 || (!series && hasTwin)) return [];
      const targets = recordedTargets(series, hpa, replicas);
      const assumed = setup.metrics.some(({ metric, unknown }) => metric.spec === spec && unknown);
      return track({ setting: "target", metric: spec.name }, targets, assumed ? Number.NaN : spec.targetMilli / 1000);
    }),
    ...containers.flatMap(({ name, requestsMilli }) =>
      track({ setting: "cpuRequest", container: name }, requests.get(name), (requestsMilli.cpu ?? Number.NaN) / 1000),
    ),
  ];
}

export function trackerOn(
  replicas: Series,
): (what: PolicySetting, series: Series | undefined, wanted: number) => Tracked[] {
  return (what, series, wanted) =>
    series ? [{ what, wanted, series: held(mapped(replicas, (_, seconds) => valueAt(series, seconds))) }] : [];
}

/** While the HPA has targets and none is this metric's, it was scaling on something else. That counts as 0. */
export function recordedTargets(own: Series | undefined, hpa: HpaHistory, replicas: Series): Series {
  return mapped(replicas, (_, seconds) => {
    const value = valueAt(own, seconds);
    return Number.isNaN(value) && hpa.targets.some((other) => valueAt(other, seconds) > 0) ? 0 : value;
  });
}

/** A setting stays as it was through a gap, and was as it is first seen before that. */
function held(series: Series): Series {
  let last = series.values.find(Number.isFinite) ?? Number.NaN;
  return mapped(series, (value) => {
    if (!Number.isNaN(value)) last = value;
    return last;
  });
}

function changesOf({ what, series }: Tracked): PolicyChange[] {
  return [...series.values].flatMap((to, index) => {
    const from = series.values[index - 1];
    return Math.abs(to - from) > 0 ? [{ ...what, atSeconds: timeOf(series, index), from, to }] : [];
  });
}

function nameOf(what: PolicySetting): string {
  if (what.setting === "target") return `the target of ${what.metric}`;
  if (what.setting === "cpuRequest") return `the CPU request of ${what.container}`;
  if (what.setting === "memoryRequest") return `the memory request of ${what.container}`;
  return what.setting === "generation" ? "the HPA's generation" : what.setting;
}
