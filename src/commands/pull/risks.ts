// What went wrong, or nearly did, in the recording itself. No model is involved.
import type { Setup } from "../../input/manifest/setup.js";
import { secondsWhere, timeOf, totalOf, valueAt } from "../../input/recording/series.js";
import { seriesFor } from "../../sources/prometheus/cluster.js";
import type { ClusterHistory } from "../../sources/prometheus/history.js";

/** Null is a figure that Prometheus does not have the series for. */
export interface Risks {
  /** 0 for a fleet whose minimum is its maximum. */
  secondsAtMax: number;
  /** With pods running, and a metric that the HPA could not read. */
  secondsMetricFailed: number | null;
  restarts: number | null;
  failedRequests: number | null;
  /** All the requests or messages that came. */
  requests: number | null;
  replicaChanges: number;
  /** Scale-ups that came within five minutes of a scale-down. */
  flaps: number;
}

const FLAP_SECONDS = 300;

export function risksOf(history: ClusterHistory, setup: Setup): Risks {
  const { replicas, hpa, restarts, traffic } = history;
  const { policy } = setup.autoscaler;
  const fewest = policy.keda?.minReplicaCount ?? policy.hpa.minReplicas;
  const atMax = (count: number, seconds: number): boolean => {
    const most = valueAt(hpa.maxReplicas.at(0), seconds) || policy.hpa.maxReplicas;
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
    secondsMetricFailed: secondsMetricFailed(history, setup),
    restarts: restarts ?? null,
    failedRequests: traffic.failed ? Math.round(totalOf(traffic.failed)) : null,
    requests: traffic.arrivals ? Math.round(totalOf(traffic.arrivals)) : null,
    replicaChanges,
    flaps,
  };
}

/** A metric that has a target and no value has failed. A new HPA has no value before its first sync. */
function secondsMetricFailed({ replicas, hpa }: ClusterHistory, setup: Setup): number | null {
  if (hpa.status.length + hpa.inactive.length === 0) return null;
  const watched = hpa.status.length > 0 ? setup.autoscaler.policy.hpa.metrics : [];
  const metrics = watched.map((spec) => [hpa.targets, hpa.status].map((all) => seriesFor(all, spec, setup)));
  return secondsWhere(replicas, (count, seconds) => {
    const unread = metrics.some(
      ([target, status]) =>
        valueAt(target ?? (status && replicas), seconds) > 0 && Number.isNaN(valueAt(status, seconds)),
    );
    const synced = valueAt(hpa.currentReplicas.at(0), seconds) !== 0;
    return count > 0 && ((unread && synced) || valueAt(hpa.inactive.at(0), seconds) === 1);
  });
}
