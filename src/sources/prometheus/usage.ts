// What a workload's containers used and requested, and how often they were killed.

import type { Series } from "../../input/recording/series.js";
import { mapped, secondsWhere, totalOf, valueAt } from "../../input/recording/series.js";
import { QUOTA_PERIOD_SECONDS } from "../../models/work/settings.js";
import { maxOf } from "../../sim/statistics.js";
import type { History, Usage } from "../history.js";
import { fromCadvisor } from "./cluster.js";
import { rateOf } from "./counters.js";
import type { PrometheusNames } from "./kubernetes.js";
import { ofOwnPods, peakMemoryQuery, podSeries, requestsQuery, usageQuery } from "./kubernetes.js";
import { narrowed, promql, selector } from "./promql.js";
import type { Cadence, Labelled, SeriesReader } from "./reader.js";

export async function usageOf(reader: SeriesReader, subject: PrometheusNames, cadence: Cadence): Promise<Usage> {
  const used = (across: string, resource: string, factor = 1): Promise<Labelled[]> =>
    fromCadvisor(
      reader,
      subject,
      { resource },
      (windowSeconds) => `${factor} * ${across} by (container) (${usageQuery(subject, { resource }, windowSeconds)})`,
    );
  const requested =
    (resource: string) =>
    (windowSeconds: number): string =>
      `max by (container) (${ofOwnPods(subject, requestsQuery(subject, resource), windowSeconds)})`;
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

/** An init container shows only while a pod starts. */
function lasting(all: Labelled[]): Labelled[] {
  const longest = maxOf(all.map((series) => secondsWhere(series, Number.isFinite)));
  return all.filter((series) => secondsWhere(series, Number.isFinite) > longest / 2);
}

/** An OOM kill is a restart with that reason. cAdvisor's own count of them goes away with the container. */
export async function restartsOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  cadence: Cadence,
): Promise<Pick<History, "restarts" | "oomKills">> {
  const counted = (narrow: (query: string) => string): Promise<Series | undefined> =>
    rateOf(reader, {
      ...cadence,
      selector: podSeries(subject, "kube_pod_container_status_restarts_total"),
      identity: ["pod", "uid", "container"],
      filter: (query, windowSeconds) => ofOwnPods(subject, narrow(query), windowSeconds),
      alwaysFromZero: true,
    });
  const restarts = await counted((query) => query);
  if (!restarts || totalOf(restarts) === 0) return { restarts, oomKills: restarts };
  const reasons = podSeries(subject, "kube_pod_container_status_last_terminated_reason");
  if (!(await reader.find([{ selector: reasons }]))) return { restarts };
  const killed = promql(narrowed(reasons, ...selector("", { reason: "OOMKilled" }).matchers));
  const kills = await counted((query) => `(${query} and on (pod, container) (${killed} == 1))`);
  return { restarts, oomKills: mapped(restarts, (rate, seconds) => rate && (valueAt(kills, seconds) || 0)) };
}
