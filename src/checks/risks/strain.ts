// The times at which a workload was short of CPU, or was held up by memory.

import { boundsOf, metricsOf } from "../../engine/policy.js";
import { mapped, type Series, timeOf, valueAt } from "../../input/recording/series.js";
import type { MetricSpec } from "../../models/hpa/spec.js";
import { cpuCapOf } from "../../models/work/usage.js";
import { maxOf, quantile } from "../../sim/statistics.js";
import { type Track, wantedBy, wantedByAll } from "./track.js";

/** A pod that uses this share of all that it may use is saturated, and one that is throttled this often is held back. */
const SATURATED = 0.95;
const THROTTLED = 0.25;
const MANY_FAIL = 0.01;
/** Saturation within this time of the last belongs to the same surge. */
export const SURGE_SECONDS = 900;
/** The other metrics ask for at most this share of the pods that memory holds. */
const FAR_FEWER = 2 / 3;

/** The most cores that the working container is allowed, or is thought able, to use. */
export function mostCoresOf({ target }: Track): number {
  return cpuCapOf(target.worker) / 1000;
}

/** 1 in each step in which the pods used all the CPU that they could. */
export function saturationOf(track: Track): Series {
  const { cores, ready, traffic, recorded, target } = track;
  // The process's own limit may be a guess, which only failures confirm.
  const isSure = !recorded || cpuCapOf({ ...target.worker, maxCpuMillicores: undefined }) === cpuCapOf(target.worker);
  const failing = (seconds: number): number => valueAt(traffic.failed, seconds) / valueAt(traffic.arrivals, seconds);
  // A worker that takes its next message at once is saturated whenever one waits, and loses nothing by it.
  const isService = track.scenario.stages.every(({ service }) => service);
  const most = SATURATED * mostCoresOf(track);
  return mapped(ready, (_, seconds) => {
    const fails = failing(seconds) > MANY_FAIL;
    // A surge can be over within a step, so the requests that failed count as if they had been served.
    const wanted = valueAt(cores, seconds) / (fails ? 1 - Math.min(0.5, failing(seconds)) : 1);
    return +(isService && wanted >= most && (isSure || fails));
  });
}

export function isThrottled({ throttled }: Track, seconds: number): boolean {
  return valueAt(throttled, seconds) >= THROTTLED;
}

/** When each surge that saturated the pods began. */
export function surgesOf(track: Track): number[] {
  const saturation = saturationOf(track);
  const times = [...saturation.values].flatMap((isOn, step) => (isOn ? timeOf(saturation, step) : []));
  return times.filter((seconds, index) => index === 0 || seconds - times[index - 1] > SURGE_SECONDS);
}

/** Where memory that does not follow the load keeps a fleet up, the pods that it holds in each step. */
export function heldByMemory(track: Track): { metric: MetricSpec; pods: Series; others: Series } | undefined {
  const { replicas, cores, container, target, scenario } = track;
  const metrics = metricsOf(target.policy);
  const metric = metrics.find(({ resource }) => resource === "memory");
  const wanted = metric && wantedBy(track, metric);
  if (!wanted || !target.policy.hpa) return undefined;
  const { minReplicas, maxReplicas } = boundsOf(target.policy);
  const rest = metrics.filter((each) => each !== metric);
  const request = (container?.requestsMilli.cpu ?? Number.NaN) / 1000;
  const others =
    rest.length > 0
      ? wantedByAll(track, rest)
      : mapped(track.ready, (count, seconds) => (count * valueAt(cores, seconds)) / request);
  const pods = mapped(wanted, (own, seconds) => {
    const count = valueAt(replicas, seconds);
    const holds = own >= (1 - scenario.cluster.tolerance) * count && valueAt(others, seconds) <= FAR_FEWER * count;
    return holds && count > minReplicas ? count : Number.NaN;
  });
  // Memory that follows the load keeps the load of each pod the same.
  const loads = pods.values.map((count, step) => others.values[step] / count);
  const isLoose = quantile(loads, 0.95) >= 1.3 * quantile(loads, 0.05) || quantile(pods.values, 0.05) >= maxReplicas;
  return isLoose ? { metric, pods, others } : undefined;
}

/** The pods that the metrics asked for in each step at the maximum. Empty if they never asked for as many as that. */
export function wantedAtMax(track: Track): Float64Array {
  const { target, scenario, replicas } = track;
  const { maxReplicas } = boundsOf(target.policy);
  const wanted = wantedByAll(track, metricsOf(target.policy));
  const atMax = wanted.values.filter((_, step) => valueAt(replicas, timeOf(wanted, step)) >= maxReplicas);
  return maxOf(atMax) >= (1 - scenario.cluster.tolerance) * maxReplicas ? atMax : new Float64Array();
}
