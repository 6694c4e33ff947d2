// What a workload's containers used and requested, and how often they were killed.

import { mapped, type Series, totalOf, valueAt } from "../../input/recording/series.js";
import { QUOTA_PERIOD_SECONDS } from "../../models/work/settings.js";
import { lasting, type Pods, type Usage } from "../history.js";
import { fromCadvisor } from "./cluster.js";
import { rateOf } from "./counters.js";
import {
  ofOwnPods,
  type PrometheusNames,
  peakMemoryQuery,
  podSeries,
  requestsQuery,
  usageQuery,
  usageSeries,
} from "./kubernetes.js";
import { instant, latest, like, narrowed, promql, same } from "./promql.js";
import type { Cadence, Labelled, LevelQuery, SeriesReader } from "./reader.js";

export async function usageOf(reader: SeriesReader, subject: PrometheusNames, cadence: Cadence): Promise<Usage> {
  // A rate spreads a pod's use over the whole window, which is right for a total, but not for one short-lived pod.
  const slopeFor = (across: string): string => (subject.kind === "ScaledJob" && across !== "sum" ? "deriv" : "rate");
  const used = (across: string, resource: string, factor = 1): Promise<Labelled[]> =>
    fromCadvisor(
      reader,
      subject,
      { resource },
      (windowSeconds) =>
        `${factor} * ${across} by (container) (${usageQuery(subject, { resource }, windowSeconds, slopeFor(across))})`,
    );
  // An evicted pod keeps its requests until it is collected, and may be of an older version.
  const ended = instant(podSeries(subject, "kube_pod_status_phase", like("phase", "Failed|Succeeded")));
  const running = promql(usageSeries(subject, { resource: "cpu" }));
  const requested =
    (resource: string): LevelQuery =>
    (windowSeconds) => {
      const all = `(${ofOwnPods(subject, requestsQuery(subject, resource), windowSeconds)} unless on (pod) (${ended} == 1))`;
      return `max by (container) ((${all} and on (pod) ${running}) or (${all} unless on () ${running}))`;
    };
  const [requests, memoryRequests] = await reader.levels(cadence, requested("cpu"), requested("memory"));
  return {
    cores: byContainer(lasting(await used("sum", "cpu"))),
    meanCores: byContainer(await used("avg", "cpu")),
    busiestCores: byContainer(await used("max", "cpu")),
    throttled: byContainer(await used("avg", "throttled", QUOTA_PERIOD_SECONDS)),
    memory: byContainer(lasting(await used("avg", "memory"))),
    memoryMax: byContainer(
      await fromCadvisor(
        reader,
        subject,
        { resource: "memory" },
        (windowSeconds) => `max by (container) (${peakMemoryQuery(subject, windowSeconds)})`,
      ),
    ),
    requests: byContainer(requests),
    memoryRequests: byContainer(memoryRequests),
  };
}

function byContainer(all: Labelled[]): Map<string, Series> {
  return new Map(all.map((series) => [series.labels.container, series]));
}

/** An OOM kill is a restart with that reason. cAdvisor's own count of them goes away with the container. */
export async function restartsOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  cadence: Cadence,
): Promise<Pick<Pods, "restarts" | "oomKills">> {
  const counted = (narrow: (query: string, windowSeconds: number) => string): Promise<Series | undefined> =>
    rateOf(reader, {
      ...cadence,
      selectors: [podSeries(subject, "kube_pod_container_status_restarts_total")],
      identity: ["pod", "uid", "container"],
      filter: (query, windowSeconds) => ofOwnPods(subject, narrow(query, windowSeconds), windowSeconds),
      ignoresFirstValues: true,
    });
  const restarts = await counted((query) => query);
  if (!restarts || totalOf(restarts) === 0) return { restarts, oomKills: restarts };
  const reasons = podSeries(subject, "kube_pod_container_status_last_terminated_reason");
  if (!(await reader.find([{ selector: reasons }]))) return { restarts };
  const killed = narrowed(reasons, same("reason", "OOMKilled"));
  const kills = await counted(
    (query, seconds) => `(${query} and on (pod, container) (${latest(killed, seconds)} == 1))`,
  );
  return { restarts, oomKills: mapped(restarts, (rate, seconds) => rate && (valueAt(kills, seconds) || 0)) };
}
