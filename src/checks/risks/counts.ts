// Counts of what went wrong, or nearly did, in a workload's series.

import { boundsOf, type Policy } from "../../engine/policy.js";
import { type Series, secondsWhere, timeOf, totalOf, valueAt } from "../../input/recording/series.js";

/** Null is a figure for which there is no series. */
export interface Risks {
  /** 0 for a fleet whose minimum is its maximum. */
  secondsAtMax: number | null;
  /** With pods running, and a metric that the HPA could not read. */
  secondsMetricFailed: number | null;
  restarts: number | null;
  oomKilled: number | null;
  failedRequests: number | null;
  /** All the requests or messages that came. */
  requests: number | null;
  replicaChanges: number | null;
  /** Scale-ups that came within five minutes of a scale-down. */
  flaps: number | null;
}

const FLAP_SECONDS = 300;

/** All but the counts of replicas are rates a second. */
export interface Counted {
  replicas: Series;
  /** The replicas were not recorded, and so show nothing. */
  replicasEstimated?: boolean;
  maxReplicas?: Series;
  restarts?: Series;
  oomKills?: Series;
  traffic: { arrivals?: Series; failed?: Series };
  secondsMetricFailed?: number;
}

export function risksOf(history: Counted, policy: Policy): Risks {
  const { replicas, maxReplicas, restarts, oomKills, traffic } = history;
  const bounds = boundsOf(policy);
  const atMax = (count: number, seconds: number): boolean => {
    const most = valueAt(maxReplicas, seconds) || bounds.maxReplicas;
    return count >= most && most > bounds.minReplicas;
  };
  let [replicaChanges, flaps, last, downSeconds] = [0, 0, Number.NaN, -Infinity];
  for (const [index, count] of replicas.values.entries()) {
    if (Number.isNaN(count) || count === last) continue;
    if (!Number.isNaN(last)) replicaChanges++;
    if (count > last && timeOf(replicas, index) - downSeconds <= FLAP_SECONDS) flaps++;
    [last, downSeconds] = [count, count < last ? timeOf(replicas, index) : -Infinity];
  }
  return {
    secondsAtMax: secondsWhere(replicas, atMax),
    secondsMetricFailed: history.secondsMetricFailed ?? null,
    restarts: countOf(restarts),
    oomKilled: countOf(oomKills),
    failedRequests: countOf(traffic.failed),
    requests: countOf(traffic.arrivals),
    replicaChanges,
    // Jobs start and end by themselves.
    flaps: policy.job ? null : flaps,
    ...(history.replicasEstimated && { secondsAtMax: null, replicaChanges: null, flaps: null }),
  };
}

function countOf(rates: Series | undefined): number | null {
  return rates ? Math.round(totalOf(rates)) : null;
}
