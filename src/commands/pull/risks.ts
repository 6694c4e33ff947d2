// What went wrong, or nearly did, in the recording itself. No model is involved.

import type { Setup } from "../../input/manifest/setup.js";
import type { Series } from "../../input/recording/series.js";
import { secondsWhere, timeOf, totalOf, valueAt } from "../../input/recording/series.js";
import type { History } from "../../sources/history.js";

/** Null is a figure that Prometheus does not have the series for. */
export interface Risks {
  /** 0 for a fleet whose minimum is its maximum. */
  secondsAtMax: number;
  /** With pods running, and a metric that the HPA could not read. */
  secondsMetricFailed: number | null;
  restarts: number | null;
  oomKilled: number | null;
  failedRequests: number | null;
  /** All the requests or messages that came. */
  requests: number | null;
  replicaChanges: number;
  /** Scale-ups that came within five minutes of a scale-down. */
  flaps: number;
}

const FLAP_SECONDS = 300;

export function risksOf(history: History, setup: Setup): Risks {
  const { replicas, maxReplicas, restarts, oomKills, traffic } = history;
  const { policy } = setup.autoscaler;
  const fewest = policy.keda?.minReplicaCount ?? policy.hpa.minReplicas;
  const atMax = (count: number, seconds: number): boolean => {
    const most = valueAt(maxReplicas, seconds) || policy.hpa.maxReplicas;
    return count >= most && most > fewest;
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
    flaps,
  };
}

function countOf(rates: Series | undefined): number | null {
  return rates ? Math.round(totalOf(rates)) : null;
}
