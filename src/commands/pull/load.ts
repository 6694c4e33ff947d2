// Where a closed loop's load comes from: a count of arrivals, or an inference where one is sound.

import { type DraftEntry, known } from "../../draft/entries.js";
import type { Setup } from "../../input/manifest/setup.js";
import { podsOf } from "../../input/recording/recording.js";
import { mapped, type Series, secondsWhere, valueAt } from "../../input/recording/series.js";
import { formatQuantity } from "../../input/units.js";
import { formatShare } from "../../messages/format.js";
import type { Problems } from "../../messages/problems.js";
import { isPerPod } from "../../models/hpa/spec.js";
import type { History } from "../../sources/history.js";
import { coresOf, cpuLimitOf, mainContainerOf, podRequestOf } from "./cpu.js";
import type { Stated } from "./settings.js";
import type { Tables } from "./tables.js";

export interface PulledLoad {
  /** `metric`: the autoscaler's own metric is a rate of arrivals. */
  basis: "arrivals" | "completions" | "metric" | "depth" | "cpu";
  entry: DraftEntry;
  /** A rate a second. Unset where it follows from the work's settings when the scenario is loaded. */
  arrivals?: Series;
}

/** A pod that uses this share of its CPU limit cannot show any more load. */
const SATURATED = 0.9;
const MOST_SATURATED_SHARE = 0.1;

/** The queue's depth, from its exporter or else as the autoscaler saw it. */
export function depthsOf(
  { traffic, seen }: History,
  { metrics }: Setup,
): Partial<Record<"backlog" | "visible" | "inFlight", Series>> {
  const asSeen = (wanted: string): Series | undefined => {
    const each = metrics.find(
      ({ measure, metric }) => measure === wanted && !isPerPod(metric.spec) && !metric.trigger?.capsAtPartitions,
    );
    return each && seen.get(each.metric.spec.name);
  };
  const { backlog, visible, inFlight } = traffic;
  return backlog || visible
    ? { backlog, visible, inFlight }
    : { backlog: asSeen("backlog"), visible: asSeen("visible") };
}

/** Undefined if nothing that was recorded settles the load, which leaves a replay. */
export function loadOf(
  history: History,
  setup: Setup,
  stated: Stated,
  tables: Tables,
  problems: Problems,
): PulledLoad | undefined {
  const { traffic, seen } = history;
  const { backlog, visible } = depthsOf(history, setup);
  const recorded = (basis: PulledLoad["basis"], arrivals: Series, remark: string): PulledLoad => ({
    basis,
    arrivals,
    entry: known("load", [{ file: tables.fileFor("arrivals", arrivals), unit: "/s" }], remark),
  });
  const inferred = (
    basis: PulledLoad["basis"],
    series: Record<string, Series | undefined>,
    more: object = {},
  ): PulledLoad => {
    const files = Object.entries(series).flatMap(([key, each]) => {
      const name = key === "replicas" && history.ready ? "ready" : key;
      return each ? [[key, { file: tables.fileFor(name, each), ...(key === "completions" && { unit: "/s" }) }]] : [];
    });
    return {
      basis,
      entry: known(
        "load",
        [{ infer: { ...Object.fromEntries(files), ...more } }],
        "inferred, since no arrivals are recorded",
      ),
    };
  };
  const depth = backlog ? { backlog } : { visible };

  if (traffic.arrivals) return recorded("arrivals", traffic.arrivals, "measured");
  if (traffic.completions && (backlog || visible))
    return inferred("completions", { ...depth, completions: traffic.completions });
  if (traffic.completions && !setup.kind.certain)
    return recorded("completions", traffic.completions, "the completions, since a request does not wait long");
  const rate = setup.metrics.find(({ measure, metric }) => measure === "arrivalRate" && seen.has(metric.spec.name))
    ?.metric.spec;
  const rates = rate && seen.get(rate.name);
  if (rates) {
    const message = `No count of arrivals was found, so the load is the metric ${rate.name}, read as a rate a second.`;
    problems.warn(
      "inferred-load",
      message,
      "It is smoother and later than the real load. Give a counter with --query arrivals=SELECTOR.",
    );
    const arrivals = mapped(
      rates,
      (value, seconds) => value * (isPerPod(rate) ? valueAt(podsOf(history), seconds) : 1),
    );
    return recorded("metric", arrivals, "the autoscaler's own metric");
  }
  // A depth shows how busy the pods were, but not how much they completed.
  if (backlog && stated.workSeconds && stated.concurrency && !history.replicasEstimated) {
    const throughput = `${Number((stated.concurrency / stated.workSeconds).toPrecision(4))}/s`;
    return inferred("depth", { backlog, replicas: podsOf(history) }, { throughput });
  }
  const cores = cpuShowingLoad(history, setup, stated, problems);
  const request = podRequestOf(history, setup, stated.requestMillicores);
  if (!cores || !request) return undefined;
  const cpu = mapped(
    cores,
    (value, seconds) => (100 * value) / request / (valueAt(podsOf(history), seconds) || Number.NaN),
  );
  return inferred(
    "cpu",
    { cpu, replicas: podsOf(history) },
    { recordedRequest: formatQuantity(Math.round(1000 * request)) },
  );
}

/** CPU stands for load only if the autoscaler goes by nothing but CPU and memory, and the pods had CPU to spare. */
function cpuShowingLoad(history: History, setup: Setup, stated: Stated, problems: Problems): Series | undefined {
  const specs = setup.metrics.filter(({ metric }) => !metric.trigger?.cron).map(({ metric }) => metric.spec);
  const cores = coresOf(history, setup);
  if (!cores || specs.length === 0 || specs.some(({ resource }) => !resource)) return undefined;
  const limit = cpuLimitOf(setup);
  const own = history.usage.cores.get(mainContainerOf(setup) ?? "") ?? cores;
  const saturated = secondsWhere(
    cores,
    (_, seconds) => valueAt(own, seconds) >= SATURATED * limit * valueAt(podsOf(history), seconds),
  );
  const share = saturated / secondsWhere(cores, Number.isFinite);
  if (share <= MOST_SATURATED_SHARE || stated.infersAtLimit) return cores;
  problems.note(
    "saturated-cpu",
    `The pods were at their CPU limit for ${formatShare(share)} of the time, so the load cannot be inferred from CPU.`,
  );
  return undefined;
}
