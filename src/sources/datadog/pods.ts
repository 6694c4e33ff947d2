// A workload's counts, its HPA and its containers, from Datadog's checks for kube-state-metrics and the kubelet.

import { uniq } from "es-toolkit";
import { mapped, type Series, valueAt } from "../../input/recording/series.js";
import { formatInstant } from "../../messages/format.js";
import { isShared } from "../../models/hpa/spec.js";
import { type HpaHistory, lasting, type MetricSeries, NO_USAGE, type Pods, type Usage } from "../history.js";
import { seenInStatus } from "../hpa-status.js";
import { countedSpan, type Inquiry, NoHistory, severalClusters, subjectOf } from "../source.js";
import { type DatadogReader, type Query, type Tagged, wholeMinutes } from "./reader.js";

export interface DatadogPods extends Pods {
  cluster?: string;
}

export const WORKLOAD_TAGS: Record<string, string | undefined> = {
  Deployment: "kube_deployment",
  StatefulSet: "kube_stateful_set",
  Rollout: "kube_argo_rollout",
};
const HPA_TAG = "horizontalpodautoscaler";
export const CLUSTER_TAG = "kube_cluster_name";
const NANOCORES = 1e9;
const SETTING = { isSetting: true };

/** `isCrowded` says whether other autoscalers of a namespace will be asked for too. */
export async function podsIn(
  reader: DatadogReader,
  { setup, span: asked, labels: { namespace: stated, ...labels } }: Inquiry,
  isCrowded: (namespace: string | undefined) => boolean,
): Promise<DatadogPods> {
  const subject = subjectOf(setup.autoscaler);
  const { kind, name, hpa: hpaName, namespace = stated } = subject;
  const workloadTag = WORKLOAD_TAGS[kind];
  const span = wholeMinutes(asked);
  const scope = { ...labels, ...(namespace && { kube_namespace: namespace }) };
  const queryOf = (tag: string, metric: string, rest: Partial<Query> = {}): Query => ({
    metric,
    across: "max",
    over: "max",
    tags: { ...scope, [tag]: tag === HPA_TAG ? hpaName : name },
    ...rest,
  });
  const fetch = async (tag: string | undefined, metric: string, rest?: Partial<Query>): Promise<Tagged[]> => {
    if (!tag) return [];
    const query = queryOf(tag, metric, rest);
    return isCrowded(subject.namespace) ? reader.batched(query, tag, span) : reader.series(query, span);
  };
  const countTag = kind === "Rollout" ? undefined : workloadTag;
  const counts = `kubernetes_state.${kind.toLowerCase()}`;
  const candidates = [
    ...(countTag ? [[countTag, `${counts}.replicas_desired`]] : []),
    ...(kind === "ScaledJob" ? [] : [[HPA_TAG, "kubernetes_state.hpa.desired_replicas"]]),
  ];
  for (const [tag, metric] of candidates) {
    const places = await reader.overview(queryOf(tag, metric, { by: [CLUSTER_TAG, "kube_namespace"] }), span);
    if (places.length === 0) continue;
    for (const [label, key] of [
      [CLUSTER_TAG, CLUSTER_TAG],
      ["namespace", "kube_namespace"],
    ]) {
      const values = uniq(places.flatMap(({ tags }) => tags[key] ?? [])).sort();
      if (values.length > 1) throw severalClusters("Datadog", name, label, values);
    }
    const [replicas] = await fetch(tag, metric);
    const counted = countedSpan("Datadog", replicas, asked);
    const found = namespace ?? places[0].tags.kube_namespace;
    Object.assign(scope, found && { kube_namespace: found });
    const hasTotal = setup.metrics.some(({ metric }) => isShared(metric.spec));
    const hpa = await hpaIn((rest, more) => fetch(HPA_TAG, `kubernetes_state.hpa.${rest}`, more), hasTotal);
    const [ready] = await fetch(countTag, `${counts}.replicas_ready`);
    const [existing] = hasTotal && hpa.status.length > 0 ? await fetch(countTag, `${counts}.replicas`) : [];
    const seen = setup.metrics.flatMap(({ metric: { spec, trigger } }): [string, Series][] => {
      const series = trigger?.cron ? undefined : seenInStatus(spec, setup, { hpa, replicas, existing });
      return series ? [[spec.name, series]] : [];
    });
    return {
      span: counted,
      namespace: found,
      cluster: places.map(({ tags }) => tags[CLUSTER_TAG]).find(Boolean),
      replicas,
      ready,
      scrapeSeconds: replicas.stepSeconds,
      hpa,
      seen: new Map(seen),
      usage: await usageIn((rest, more) => fetch(workloadTag, `kubernetes.${rest}`, more), ready ?? replicas),
      startupSeconds: [],
    };
  }
  const [first] = candidates;
  throw new NoHistory(
    `Datadog has no ${first ? `${first[1]} for ${name}` : "count of a ScaledJob's pods"} from ${formatInstant(span.fromSeconds)} to ${formatInstant(span.toSeconds)}.`,
    "Check that the Cluster Agent runs the check kubernetes_state_core, and that the name, the namespace and DD_SITE are right.",
  );
}

type Fetch = (metric: string, rest?: Partial<Query>) => Promise<Tagged[]>;

async function hpaIn(fetch: Fetch, hasTotal: boolean): Promise<HpaHistory> {
  const ofMetrics = async (metric: string, rest: Partial<Query>): Promise<MetricSeries[]> =>
    (await fetch(metric, { ...rest, by: ["metric_name", "metric_target_type"] })).map(({ tags, ...series }) => ({
      ...series,
      name: tags.metric_name ?? "",
      targetType: tags.metric_target_type,
    }));
  const status = await ofMetrics("status_target_metric", { over: "avg" });
  return {
    minReplicas: (await fetch("min_replicas", SETTING)).at(0),
    maxReplicas: (await fetch("max_replicas", SETTING)).at(0),
    // The mean of the count goes with the mean of the status.
    currentReplicas:
      hasTotal && status.length > 0 ? (await fetch("current_replicas", { over: "avg" })).at(0) : undefined,
    targets: await ofMetrics("spec_target_metric", SETTING),
    status,
  };
}

async function usageIn(fetch: Fetch, pods: Series): Promise<Usage> {
  const of = async (metric: string, rest: Partial<Query>, unit = 1): Promise<Map<string, Series>> => {
    const all = await fetch(metric, { by: ["kube_container_name"], isDetail: true, ...rest });
    return new Map(
      lasting(all).map((each) => [each.tags.kube_container_name ?? "", mapped(each, (value) => value / unit)]),
    );
  };
  const cores = await of("cpu.usage.total", { across: "sum", over: "avg", isDetail: false }, NANOCORES);
  const perPod = (total: Series): Series =>
    mapped(total, (value, seconds) => value / (valueAt(pods, seconds) || Number.NaN));
  return {
    ...NO_USAGE,
    cores,
    meanCores: new Map([...cores].map(([name, total]) => [name, perPod(total)])),
    busiestCores: await of("cpu.usage.total", { over: "avg", isDetail: false }, NANOCORES),
    memory: await of("memory.working_set", { across: "avg", over: "avg" }),
    memoryMax: await of("memory.working_set", {}),
    requests: await of("cpu.requests", SETTING),
    memoryRequests: await of("memory.requests", SETTING),
  };
}
