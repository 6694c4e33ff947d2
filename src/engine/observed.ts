// The series that a scenario may have recordings of, each with the column of the timeline that it is compared with.
import type { Signal } from "../sim/signal.js";
import type { Meaning } from "./meaning.js";
import type { Observed } from "./scenario.js";

export const LATENCY_STATISTICS = ["mean", "p50", "p95", "p99"] as const;
export type LatencyStatistic = (typeof LATENCY_STATISTICS)[number];

export interface SeriesKind {
  kind: "pods" | "depth" | "latency" | "failed" | "memory" | "throttled" | "restarts" | "metric";
  /** For people. */
  label: string;
  unit: Meaning["unit"];
  /** The model's column, and the recording's. */
  column: string;
  observedColumn: string;
}

export interface ObservedSeries extends SeriesKind {
  /** Under `observed` in the scenario, and under `backtest` in the summary. */
  path: string[];
  signal: Signal;
}

const UNITS: Record<SeriesKind["kind"], Meaning["unit"]> = {
  pods: "count",
  depth: "count",
  latency: "seconds",
  failed: "rate",
  memory: "bytes",
  throttled: "share",
  restarts: "rate",
  metric: "metric",
};

/** Whether a value sums up a window of time, and is not that of a moment. */
export function isWindowed({ kind }: SeriesKind): boolean {
  return ["latency", "failed", "throttled", "restarts"].includes(kind);
}

function series(kind: SeriesKind["kind"], label: string, column: string, observedColumn: string): SeriesKind {
  return { kind, label, unit: UNITS[kind], column, observedColumn };
}

export const SERIES = {
  replicas: series("pods", "replicas", "desired", "observedReplicas"),
  ready: series("pods", "ready pods", "ready", "observedReady"),
  backlog: series("depth", "backlog", "backlog", "observedBacklog"),
  visible: series("depth", "waiting messages", "visible", "observedVisible"),
  failed: series("failed", "failures", "failureRate", "observedFailureRate"),
  "latency.mean": series("latency", "mean latency", "latencyMean", "observedLatencyMean"),
  "latency.p50": series("latency", "p50 latency", "latencyP50", "observedLatencyP50"),
  "latency.p95": series("latency", "p95 latency", "latencyP95", "observedLatencyP95"),
  "latency.p99": series("latency", "p99 latency", "latencyP99", "observedLatencyP99"),
  memory: series("memory", "memory of a pod", "memory", "observedMemory"),
  throttled: series("throttled", "CPU throttling", "throttled", "observedThrottled"),
  restarts: series("restarts", "restarts", "restartRate", "observedRestartRate"),
  oomKilled: series("restarts", "OOM kills", "oomKillRate", "observedOomKillRate"),
};

export type SeriesKey = keyof typeof SERIES;
export const SERIES_KEYS = Object.keys(SERIES) as SeriesKey[];

export const METRIC_PREFIX = "metric:";
export const OBSERVED_METRIC_PREFIX = "observedMetric:";

export function metricSeries(name: string): SeriesKind {
  return series("metric", `metric ${name}`, METRIC_PREFIX + name, OBSERVED_METRIC_PREFIX + name);
}

export function signalOf(observed: Observed, key: SeriesKey): Signal | undefined {
  const [first, second] = key.split(".");
  const found = Reflect.get(observed, first);
  return second === undefined ? found : found?.[second];
}

/** The series that a scenario has recordings of. */
export function observedSeries(observed: Observed): ObservedSeries[] {
  return [
    ...SERIES_KEYS.flatMap((key) => {
      const signal = signalOf(observed, key);
      return signal ? [{ ...SERIES[key], path: key.split("."), signal }] : [];
    }),
    ...Object.entries(observed.metrics ?? {}).map(([name, signal]) => ({
      ...metricSeries(name),
      path: ["metrics", name],
      signal,
    })),
  ];
}
