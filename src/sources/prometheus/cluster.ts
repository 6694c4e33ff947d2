// What Kubernetes' own series say of a workload: its counts, its pods, and the metrics that its autoscaler saw.

import type { DeclaredMetric } from "../../input/manifest/autoscaler.js";
import type { Setup } from "../../input/manifest/setup.js";
import { mapped, type Series, valueAt } from "../../input/recording/series.js";
import { isPerPod, isShared, type MetricSpec } from "../../models/hpa/spec.js";
import { minOf } from "../../sim/statistics.js";
import {
  hpaSeries,
  ofOwnPods,
  type PrometheusNames,
  podSeries,
  readySeries,
  replicaSeries,
  resourceQuery,
  triggerIndexOf,
  triggerSeries,
  USAGE_COUNTERS,
  usageSeries,
} from "./kubernetes.js";
import { narrowed, promql, selector } from "./promql.js";
import { type Cadence, type Labelled, once, type SeriesReader } from "./reader.js";

export interface PodCounts extends Cadence {
  replicas: Series;
  ready?: Series;
}

/** The HPA's own series. Each list is empty if Prometheus does not have it. */
export interface HpaHistory {
  minReplicas: Labelled[];
  maxReplicas: Labelled[];
  targets: Labelled[];
  generation: Labelled[];
  currentReplicas: Labelled[];
  status: Labelled[];
  /** 1 while the condition ScalingActive is false. */
  inactive: Labelled[];
}

const TARGET_TYPES = { Utilization: "utilization", AverageValue: "average", Value: "value" };
/** A rate needs two samples, and four scrapes are sure to hold them. */
const SCRAPES_IN_A_RATE = 4;

export async function countsOf(reader: SeriesReader, subject: PrometheusNames): Promise<PodCounts | undefined> {
  const found = await reader.find(replicaSeries(subject).map((each) => ({ selector: each })));
  if (!found) return undefined;
  const { scrapeSeconds, phaseSeconds } = found;
  const queries = [found.candidate.selector, ...readySeries(subject)].map((each) => once(each));
  const [[replicas], ...ready] = await reader.levels(found, ...queries);
  return replicas && { scrapeSeconds, phaseSeconds, replicas, ready: ready.flat().at(0) };
}

export async function hpaHistoryOf(
  reader: SeriesReader,
  subject: PrometheusNames,
  cadence: Cadence,
): Promise<HpaHistory> {
  const fetch = async (old: boolean): Promise<HpaHistory> => {
    const series = (rest: string): ReturnType<typeof hpaSeries> => hpaSeries(subject, rest, old);
    const ofMetric = ["metric_name", "metric_target_type", "container"];
    const inactive = selector("", { condition: "ScalingActive", status: "false" }).matchers;
    const [minReplicas, maxReplicas, targets, generation, currentReplicas, status, conditions] = await reader.levels(
      cadence,
      once(series("spec_min_replicas")),
      once(series("spec_max_replicas")),
      once(series("spec_target_metric"), ...ofMetric),
      once(series("metadata_generation")),
      once(series("status_current_replicas")),
      once(series("status_target_metric"), ...ofMetric),
      once(narrowed(series("status_condition"), ...inactive)),
    );
    return { minReplicas, maxReplicas, targets, generation, currentReplicas, status, inactive: conditions };
  };
  const history = await fetch(false);
  return Object.values(history).flat().length > 0 ? history : fetch(true);
}

/** Of the HPA's series of targets or of values, the one for this metric. Undefined if two metrics share it. */
export function seriesFor(all: Labelled[], spec: MetricSpec, { autoscaler }: Setup): Series | undefined {
  const declared = autoscaler.metrics.find((metric) => metric.spec === spec);
  const exportedName = (metric: DeclaredMetric): string => metric.spec.resource ?? metric.query.name;
  const twins = autoscaler.metrics.filter(
    (other) =>
      declared &&
      other.spec.name !== spec.name &&
      other.spec.targetType === spec.targetType &&
      exportedName(other) === exportedName(declared),
  );
  const isNamed = (name = ""): boolean =>
    declared?.trigger && !spec.resource
      ? name.startsWith(`s${triggerIndexOf(declared)}-`)
      : name === (declared ? exportedName(declared) : spec.name);
  const named = all.filter(
    ({ labels }) => isNamed(labels.metric_name) && labels.metric_target_type === TARGET_TYPES[spec.targetType],
  );
  if (twins.length === 0) return merged(named);
  // `container` is also the label of the exporter's own container, so it is read only where it must be.
  return spec.container === undefined ? undefined : named.find(({ labels }) => labels.container === spec.container);
}

function merged(all: Series[]): Series | undefined {
  return all.length > 0
    ? mapped(all[0], (_, __, index) => all.map(({ values }) => values[index]).find(Number.isFinite) ?? Number.NaN)
    : undefined;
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
    const fromKeda = polled && (await reader.levels(polled, once(polled.candidate.selector)))[0].at(0);
    const status = seriesFor(hpa.status, spec, setup);
    // The status and its count are written together, whereas the workload's count has moved on by the next scrape.
    const pods = (seconds: number): number =>
      valueAt(hpa.currentReplicas.at(0), seconds) || valueAt(counts.replicas, seconds);
    const fromStatus = status && isShared(spec) ? mapped(status, (value, seconds) => value * pods(seconds)) : status;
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
  const grid = reader.overview(14);
  const earliest = (name: string): string => {
    const least = `min_over_time(${promql(podSeries(subject, name))}[${grid.stepSeconds}s])`;
    return `min by (pod, uid) (${ofOwnPods(subject, least, grid.stepSeconds)})`;
  };
  const created = `(${earliest("kube_pod_created")} >= ${reader.span.fromSeconds})`;
  const [pods] = await reader.together([`${earliest("kube_pod_status_ready_time")} - ${created} >= 0`], grid);
  return pods.map(({ values }) => minOf(values)).sort((a, b) => a - b);
}
