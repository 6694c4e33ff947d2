// What a source gives of one autoscaler's past. It is plain series, and nothing in it is particular to one system.

import { type BrokerQueue, type DefinedMetric, queueOf } from "../input/manifest/queues.js";
import { type Series, secondsWhere } from "../input/recording/series.js";
import type { Span } from "../sim/span.js";
import { maxOf } from "../sim/statistics.js";

export interface History extends Pods {
  /** The names of the sources that gave a part of it. */
  from: string[];
  /** No source has the pods, so `replicas` is only what the policy would have made of the queue. */
  replicasEstimated: boolean;
  maxReplicas?: Series;
  traffic: Traffic;
  /** Why nothing should be recommended from the traffic that the user named. */
  objection?: string;
  policy: PolicyHistory;
  /** With pods running, and a metric that the HPA could not read. */
  secondsMetricFailed?: number;
}

/** What Kubernetes recorded of the workload. */
export interface Pods {
  /** The part of the range that has data. */
  span: Span;
  namespace?: string;
  /** `spec.replicas`, or a ScaledJob's active pods. */
  replicas: Series;
  ready?: Series;
  /** How often the counts of pods are sampled. */
  scrapeSeconds: number;
  hpa: HpaHistory;
  /** What the autoscaler saw, by the metric's name in a scenario. */
  seen: Map<string, Series>;
  usage: Usage;
  startupSeconds: number[];
  /** Rates a second. The restarts include those after an OOM kill. */
  restarts?: Series;
  oomKills?: Series;
}

/** The HPA's settings and status. */
export interface HpaHistory {
  minReplicas?: Series;
  maxReplicas?: Series;
  generation?: Series;
  currentReplicas?: Series;
  targets: MetricSeries[];
  status: MetricSeries[];
  /** 1 while the condition ScalingActive is false. */
  inactive?: Series;
}

/** A target or a value of one of the HPA's metrics, under the names that kube-state-metrics gives them. */
export interface MetricSeries extends Series {
  name: string;
  /** `utilization`, `average` or `value`. */
  targetType: string;
  container?: string;
}

export type SeriesRole =
  "arrivals" | "completions" | "failed" | "latency" | "backlog" | "visible" | "inFlight" | "oldestAge" | "partitions";

/** Arrivals, completions and failures are rates a second. */
export interface Traffic extends Partial<Record<Exclude<SeriesRole, "latency" | "partitions">, Series>> {
  latency?: Latency;
  partitions?: number;
  /** What the exporter, or a depth, shows the workload to be. */
  kind?: "queue" | "service";
  queue?: BrokerQueue;
  /** Each queue's own, if this is the sum of several. */
  queues?: Traffic[];
  /** The values of `--traffic` that single it out. */
  choice?: Record<string, string>;
  /** How often the depth, or else the arrivals, are scraped. */
  scrapeSeconds?: number;
  /** The name of each series in its source, and the query that it came from. */
  origins: Partial<Record<SeriesRole, { name: string; query: string }>>;
}

/** Undefined if the metric reads a queue that is not among these. */
export function trafficReadBy(metric: DefinedMetric, traffic: Traffic): Traffic | undefined {
  const name = queueOf(metric)?.name;
  return name === undefined || traffic.queue?.isStated
    ? traffic
    : (traffic.queues ?? [traffic]).find(({ queue }) => (queue?.name ?? name) === name);
}

/** Each is by container. */
export interface Usage {
  /** Over all pods. */
  cores: Map<string, Series>;
  /** As the mean over the pods, and in the pod that used the most. */
  meanCores: Map<string, Series>;
  busiestCores: Map<string, Series>;
  /** The share of the time in periods in which the quota ran out, as the mean over the pods. */
  throttled: Map<string, Series>;
  /** Bytes, as the mean over the pods. */
  memory: Map<string, Series>;
  /** The most in any pod, at any scrape of the step. */
  memoryMax: Map<string, Series>;
  /** The requests of one pod, in cores and in bytes. */
  requests: Map<string, Series>;
  memoryRequests: Map<string, Series>;
}

/** An init container shows only while a pod starts. */
export function lasting<T extends Series>(containers: T[]): T[] {
  const longest = maxOf(containers.map((series) => secondsWhere(series, Number.isFinite)));
  return containers.filter((series) => secondsWhere(series, Number.isFinite) > longest / 2);
}

export const NO_USAGE: Usage = {
  cores: new Map(),
  meanCores: new Map(),
  busiestCores: new Map(),
  throttled: new Map(),
  memory: new Map(),
  memoryMax: new Map(),
  requests: new Map(),
  memoryRequests: new Map(),
};

/** In seconds. There is no mean if the histogram's `_sum` is not stored. */
export interface Latency {
  mean?: Series;
  p50?: Series;
  p95?: Series;
  p99?: Series;
  /** The finite upper bounds of the histogram. Empty if the percentiles do not come from fixed buckets. */
  buckets: number[];
}

/** `generation` is any other edit of the HPA. Kubernetes counts those from 1.37. */
export type PolicySetting =
  | { setting: "minReplicas" | "maxReplicas" | "generation" }
  | { setting: "target"; metric: string }
  | { setting: "cpuRequest" | "memoryRequest"; container: string };

export type PolicyChange = PolicySetting & { atSeconds: number; from: number; to: number };

export interface PolicyHistory {
  changes: PolicyChange[];
  /** Null if the source has none of the HPA's settings. */
  matchesManifest: boolean | null;
  /** The longest stretch in which the manifests' policy ran. If it never did, the whole recording. */
  span: Span;
}
