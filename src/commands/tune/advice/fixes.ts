// The change that cures each risk, worked out from what the workload did.

import { clamp, range } from "es-toolkit";
import { lasted, type Risk } from "../../../checks/risks/risk.js";
import {
  heldByMemory,
  isThrottled,
  mostCoresOf,
  SURGE_SECONDS,
  saturationOf,
  surgesOf,
  wantedAtMax,
} from "../../../checks/risks/strain.js";
import type { Track } from "../../../checks/risks/track.js";
import { boundsOf, metricsOf } from "../../../engine/policy.js";
import { formatPath } from "../../../input/files/field.js";
import { secondsWhere, totalOf, valueAt } from "../../../input/recording/series.js";
import type { Settings } from "../../../input/scenario/overrides.js";
import { formatQuantity } from "../../../input/units.js";
import { downWindowSeconds } from "../../../models/hpa/spec.js";
import { findRequest, isGuaranteed } from "../../../models/pods/template.js";
import { usefulSlots } from "../../../models/work/settings.js";
import { quantileOf } from "../../../sim/distribution.js";
import { maxOf, quantile } from "../../../sim/statistics.js";
import { CPU_REQUEST, MEMORY_REQUEST, roundMemory, targetKeyOf, utilizationOf } from "./requests.js";

export interface Fix {
  cures: Risk["kind"][];
  settings: Settings;
  /** The keys that a saving may lower again. */
  free?: string[];
}

export const MINIMUM = "hpa.minReplicas";
const MAXIMUM = "hpa.maxReplicas";
/** A fleet that is sized for a surge uses this share of its CPU in it. */
const USE_IN_A_SURGE = 0.85;
/** Pods that are saturated for this share of the time have too high a target, and not only a sudden load. */
const CHRONIC_SHARE = 0.05;
const USUAL_UTILIZATION = 70;
const ROOM = 1.25;
const LONGEST_WINDOW_SECONDS = 900;

/** `editsWorkload` says whether the workload's manifest is at hand. */
export function fixesFor(track: Track, risks: Risk[], editsWorkload: boolean): Fix[] {
  const has = (kind: Risk["kind"]): boolean => risks.some((risk) => risk.kind === kind && risk.serious);
  const unpinning = has("pinnedByMemory") && withoutMemoryMetric(track);
  const fixes = [
    unpinning,
    !has("pinnedByMemory") && (has("atMax") || has("atCpuLimit")) && higherMaximum(track),
    has("atCpuLimit") && forSaturation(track),
    has("atCpuLimit") && editsWorkload && higherCpuLimit(track),
    (has("oomKilled") || has("aboveMemoryRequest")) && editsWorkload && moreMemory(track, has("oomKilled")),
    has("killedWork") && editsWorkload && longerGrace(track),
    has("flapping") && longerWindow(track),
  ];
  return fixes.flatMap((fix) => fix || []);
}

/** The minimum takes the metric's place, so nothing changes until a search finds how far it can fall. */
function withoutMemoryMetric(track: Track): Fix | undefined {
  const held = heldByMemory(track);
  if (!held) return undefined;
  const isAlone = metricsOf(track.target.policy).length === 1;
  const settings = {
    ...(isAlone && { "hpa.metrics.cpu": USUAL_UTILIZATION }),
    [formatPath(["hpa", "metrics", held.metric.name])]: null,
    [MINIMUM]: quantile(held.pods.values, 0.95),
  };
  return { cures: ["pinnedByMemory", "atMax"], settings, free: [MINIMUM] };
}

function higherMaximum(track: Track): Fix | undefined {
  const { target, scenario } = track;
  const { maxReplicas } = boundsOf(target.policy);
  const atMax = wantedAtMax(track);
  if (atMax.length === 0) return undefined;
  // Saturated pods hide how much more is wanted, and a backlog asks for far more than is of use.
  const isHidden = totalOf(saturationOf(track)) > 0;
  const factor = clamp((ROOM * quantile(atMax, 0.99)) / maxReplicas, isHidden ? 2 : ROOM, 2);
  const partitions = scenario.stages.at(0)?.queue?.kafka?.shares.length ?? Infinity;
  const value = Math.min(partitions, Math.ceil(factor * maxReplicas));
  return value > maxReplicas
    ? { cures: ["atMax", "atCpuLimit", "failedRequests"], settings: { [MAXIMUM]: value } }
    : undefined;
}

/** A lower target, if the pods are often saturated. If only a surge does it, the pods must be there before it. */
function forSaturation(track: Track): Fix | undefined {
  const { target, scenario, replicas, cores, ready } = track;
  const { minReplicas, maxReplicas } = boundsOf(target.policy);
  const cures: Fix["cures"] = ["atCpuLimit", "failedRequests"];
  const isBelowMax = (seconds: number): boolean => valueAt(replicas, seconds) < maxReplicas;
  const share =
    secondsWhere(saturationOf(track), (isOn, seconds) => isOn > 0 && isBelowMax(seconds)) / scenario.durationSeconds;
  const metric = utilizationOf(target, "cpu");
  const request = metric && findRequest(target.workload.template, metric, scenario.cluster);
  if (share >= CHRONIC_SHARE && metric && typeof request === "number") {
    const percent = 5 * Math.floor((USUAL_UTILIZATION * 1000 * mostCoresOf(track)) / request / 5);
    if (1000 * percent < metric.targetMilli && percent > 0)
      return { cures, settings: { [targetKeyOf(target, metric)]: percent } };
  }
  const needs = surgesOf(track)
    .filter((seconds) => isBelowMax(seconds - 2 * ready.stepSeconds))
    .map((from) => {
      const times = range(from, from + SURGE_SECONDS, ready.stepSeconds);
      // The first minutes also work off what has piled up.
      return (
        quantile(
          times.map((at) => valueAt(cores, at) * valueAt(ready, at)),
          0.75,
        ) /
        (USE_IN_A_SURGE * mostCoresOf(track))
      );
    });
  const value = Math.min(maxReplicas, Math.ceil(quantile(needs, 0.75)));
  return value > minReplicas ? { cures, settings: { [MINIMUM]: value } } : undefined;
}

/** For pods that are throttled in bursts, while their mean use is below the limit. */
function higherCpuLimit(track: Track): Fix | undefined {
  const { container, target, scenario } = track;
  const limit = container?.limitsMilli.cpu;
  const seconds = secondsWhere(saturationOf(track), (isOn, at) => isOn === 0 && isThrottled(track, at));
  if (!limit || !lasted("atCpuLimit", seconds, scenario.durationSeconds).serious) return undefined;
  const doubled = formatQuantity(2 * limit);
  if (!isGuaranteed(target.workload.template))
    return { cures: ["atCpuLimit"], settings: { "pods.limits.cpu": doubled } };
  const metric = utilizationOf(target, "cpu");
  const samePoint = metric && { [targetKeyOf(target, metric)]: Math.ceil(metric.targetMilli / 2000) };
  return { cures: ["atCpuLimit"], settings: { "pods.limits.cpu": doubled, [CPU_REQUEST]: doubled, ...samePoint } };
}

/** A pod that is killed at its limit never shows how much more it needed. */
function moreMemory({ container, memoryMax, target }: Track, wasKilled: boolean): Fix | undefined {
  if (!container) return undefined;
  const [request, limit] = [container.requestsMilli.memory ?? 0, container.limitsMilli.memory ?? Infinity].map(
    (milli) => milli / 1000,
  );
  const peak = maxOf(memoryMax?.values ?? [], 0);
  const newLimit = wasKilled && limit < Infinity ? roundMemory(Math.max(peak, 1.3 * limit)) : limit;
  const covers = Math.min(newLimit, roundMemory(wasKilled && limit < Infinity ? Math.max(peak, limit) : peak));
  const newRequest = request === limit ? newLimit : wasKilled || peak > request ? Math.max(request, covers) : request;
  // A memory target is a share of the request, and would add pods later than it does now.
  const metric = utilizationOf(target, "memory");
  const settings = {
    ...(newLimit > limit && { "pods.limits.memory": formatQuantity(1000 * newLimit) }),
    ...(newRequest > request && { [MEMORY_REQUEST]: formatQuantity(1000 * newRequest) }),
    ...(newRequest > request &&
      metric && { [targetKeyOf(target, metric)]: Math.round((metric.targetMilli * request) / newRequest / 1000) }),
  };
  return Object.keys(settings).length > 0 ? { cures: ["oomKilled", "aboveMemoryRequest"], settings } : undefined;
}

/** Long enough for all but one job in a thousand, on a pod that is new or throttled. */
function longerGrace({ scenario, target: { pods, worker } }: Track): Fix | undefined {
  const slowdown = Math.max(1, worker.concurrency / usefulSlots(worker));
  const longest = slowdown * quantileOf(scenario.stages[0].workTime)(0.999);
  const seconds = 30 * Math.ceil((ROOM * longest + pods.preStopSeconds + pods.shutdownSeconds) / 30);
  return seconds > pods.gracePeriodSeconds
    ? { cures: ["killedWork"], settings: { "pods.gracePeriod": seconds } }
    : undefined;
}

function longerWindow({ target: { policy }, scenario }: Track): Fix | undefined {
  const today = policy.hpa ? downWindowSeconds(policy.hpa, scenario.cluster) : Infinity;
  const seconds = today < 300 ? 300 : today < 600 ? 600 : LONGEST_WINDOW_SECONDS;
  const settings = { "hpa.behavior.scaleDown.stabilizationWindowSeconds": seconds };
  return seconds > today ? { cures: ["flapping"], settings } : undefined;
}
