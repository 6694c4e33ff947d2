// What Kubernetes' own series say of a workload: its counts, its pods, and the metrics that its autoscaler saw.

import { pick } from "es-toolkit";
import type { Setup } from "../../input/manifest/setup.js";
import { mapped, type Series } from "../../input/recording/series.js";
import { isPerPod, type MetricSpec } from "../../models/hpa/spec.js";
import { minOf } from "../../sim/statistics.js";
import type { HpaHistory } from "../history.js";
import { seenInStatus } from "../hpa-status.js";
import {
  existingSeries,
  hpaSeries,
  jobSeries,
  ofOwnPods,
  type PrometheusNames,
  podSeries,
  readySeries,
  replicaSeries,
  resourceQuery,
  triggerSeries,
  USAGE_COUNTERS,
  usageSeries,
} from "./kubernetes.js";
import { instant, narrowed, other, over, type Selector, same } from "./promql.js";
import { type Cadence, type Labelled, type SeriesReader, single } from "./reader.js";

export interface PodCounts extends Cadence {
  replicas: Series;
  ready?: Series;
  existing?: Series;
}

/** A rate needs two samples, and four scrapes are sure to hold them. */
const SCRAPES_IN_A_RATE = 4;

export async function countsOf(reader: SeriesReader, subject: PrometheusNames): Promise<PodCounts | undefined> {
  const found = await reader.find(replicaSeries(subject).map((each) => ({ selector: each })));
  if (!found) return undefined;
  const cadence = pick(found, ["scrapeSeconds", "phaseSeconds"]);
  const counted = found.candidate.selector;
  if (subject.kind === "ScaledJob") {
    const strangers = jobSeries(subject, "kube_job_owner", other("owner_kind", "ScaledJob"));
    const [[active]] = await reader.levels(
      found,
      (seconds) => `sum(${single(counted, "max", "job_name")(seconds)} unless on (job_name) ${instant(strangers)})`,
    );
    // With no job there is no series.
    return active && { ...cadence, replicas: mapped(active, (count) => count || 0) };
  }
  const [[replicas], existing] = await reader.levels(
    found,
    ...[counted, ...existingSeries(subject)].map((each) => single(each)),
  );
  return replicas && { ...cadence, replicas, existing: existing?.at(0), ready: await readyOf(reader, subject, found) };
}

/** From the workload's own count, or else from its pods. */
export async function readyOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  cadence: Cadence,
): Promise<Series | undefined> {
  // Argo's controller is scraped at its own pace.
  const own = readySeries(subject);
  const found = subject.kind === "Rollout" ? await reader.find(own.map((each) => ({ selector: each }))) : undefined;
  const [ready] = (await reader.levels(found ?? cadence, ...own.map((each) => single(each)))).flat();
  if (ready) return ready;
  const pods = single(podSeries(subject, "kube_pod_status_ready", same("condition", "true")), "max", "pod");
  const [[counted]] = await reader.levels(cadence, (seconds) => `sum(${ofOwnPods(subject, pods(seconds), seconds)})`);
  return counted;
}

export async function hpaHistoryOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  cadence: Cadence,
): Promise<HpaHistory> {
  for (const old of [false, true]) {
    const series = (rest: string): Selector => hpaSeries(subject, rest, old);
    const ofMetric = ["metric_name", "metric_target_type", "container"];
    const all = await reader.levels(
      cadence,
      single(series("spec_min_replicas")),
      single(series("spec_max_replicas")),
      single(series("metadata_generation")),
      single(series("status_current_replicas")),
      single(narrowed(series("status_condition"), same("condition", "ScalingActive"), same("status", "false"))),
      single(series("spec_target_metric"), "max", ...ofMetric),
      single(series("status_target_metric"), "avg", ...ofMetric),
    );
    if (all.flat().length === 0) continue;
    const [[minReplicas], [maxReplicas], [generation], [currentReplicas], [inactive]] = all;
    const [targets, status] = all.slice(-2).map((each) =>
      each.map(({ labels, ...values }) => ({
        ...values,
        name: labels.metric_name ?? "",
        targetType: labels.metric_target_type,
        container: labels.container,
      })),
    );
    return { minReplicas, maxReplicas, generation, currentReplicas, inactive, targets, status };
  }
  return { targets: [], status: [] };
}

/** Each metric as its autoscaler saw it: one pod's figure, or the total of an External or Object metric. */
export async function seenOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  setup: Setup,
  counts: PodCounts,
  hpa: HpaHistory,
): Promise<Map<string, Series>> {
  const seen = new Map<string, Series>();
  for (const { metric } of setup.metrics) {
    const { spec, trigger } = metric;
    if (trigger?.cron) continue;
    // KEDA's operator goes on reading at 0 pods, and the HPA does not.
    const polled =
      trigger && !isPerPod(spec)
        ? await reader.find(triggerSeries(subject, metric).map((each) => ({ selector: each })))
        : undefined;
    const fromKeda = polled && (await reader.levels(polled, single(polled.candidate.selector, "avg")))[0].at(0);
    const fromStatus = seenInStatus(spec, setup, { ...counts, hpa });
    const series = fromKeda ?? fromStatus ?? (spec.resource ? await resourceOf(reader, subject, spec) : undefined);
    if (series) seen.set(spec.name, series);
  }
  return seen;
}

/** Runs a query on cAdvisor's series. A rate is moved back to the middle of its window. */
export async function fromCadvisor(
  reader: SeriesReader,
  subject: PrometheusNames,
  spec: Partial<MetricSpec>,
  query: (windowSeconds: number) => string,
): Promise<Labelled[]> {
  const found = await reader.find([{ selector: usageSeries(subject, spec) }]);
  if (!found) return [];
  const grid = reader.gridFor(found);
  const windowSeconds = Math.max(grid.stepSeconds, SCRAPES_IN_A_RATE * found.scrapeSeconds);
  const lateSeconds = USAGE_COUNTERS.has(spec.resource) ? Math.round((windowSeconds + grid.stepSeconds) / 2) : 0;
  const [results] = await reader.together([query(windowSeconds)], {
    ...grid,
    points: grid.points + Math.ceil(lateSeconds / grid.stepSeconds),
  });
  return results.map((series) => ({ ...series, firstSeconds: series.firstSeconds - lateSeconds }));
}

async function resourceOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  spec: MetricSpec,
): Promise<Series | undefined> {
  return (await fromCadvisor(reader, subject, spec, (windowSeconds) => resourceQuery(subject, spec, windowSeconds))).at(
    0,
  );
}

/** Seconds from creation to first ready, for each pod created in the span. An older pod's ready time may be a recovery. */
export async function startupsOf(reader: SeriesReader, subject: PrometheusNames): Promise<number[]> {
  const earliest = (name: string, seconds: number): string =>
    `min by (pod, uid) (${ofOwnPods(subject, over("min_over_time", podSeries(subject, name), seconds), seconds)})`;
  const [pods] = await reader.survey(14, (seconds) => {
    const created = `(${earliest("kube_pod_created", seconds)} >= ${reader.span.fromSeconds})`;
    return `${earliest("kube_pod_status_ready_time", seconds)} - ${created} >= 0`;
  });
  return pods.map(({ values }) => minOf(values)).sort((a, b) => a - b);
}
