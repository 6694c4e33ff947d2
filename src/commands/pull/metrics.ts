// Gives each metric its source in a pulled scenario: a measure of the simulated work, or its own recording.

import { type DraftEntry, guess, known, timeText, unknownTriggerEntries } from "../../draft/entries.js";
import type { MetricSetup, Setup } from "../../input/manifest/setup.js";
import { podsOf } from "../../input/recording/recording.js";
import { clipped, mapped, meanOver, type Series, valueAt } from "../../input/recording/series.js";
import { inputError, type Problems } from "../../messages/problems.js";
import { isPerPod } from "../../models/hpa/spec.js";
import type { Measure } from "../../models/metrics/feed.js";
import { meanOfKnown, roughly, sum } from "../../sim/statistics.js";
import { type History, type Traffic, trafficReadBy } from "../../sources/history.js";
import { podRequestOf } from "./cpu.js";
import type { PulledLoad } from "./load.js";
import { Tables } from "./tables.js";

export interface MetricSources {
  entries: DraftEntry[];
  /** The metrics that come from their recordings, and so do not respond to the simulated pods. */
  replayed: string[];
  /** Set if a metric that should follow the traffic does not. */
  objection?: string;
}

interface Match {
  measure: Measure;
  scale: number;
  /** The mean difference from the metric, as a share of the metric. */
  error: number;
}

/** Long enough that a pipeline's delay and smoothing matter little. */
const BLOCK_SECONDS = 300;
const GOOD_MATCH = 0.3;

export function metricSourcesOf(
  history: History,
  setup: Setup,
  load: PulledLoad | undefined,
  tables: Tables,
  problems: Problems,
): MetricSources {
  const replayed: string[] = [];
  let objection: string | undefined;
  const entries = setup.metrics.flatMap((each) => {
    const { spec, trigger } = each.metric;
    if (trigger?.cron) return [];
    const simulated = load && simulatedEntries(each, history, setup, load);
    if (simulated && "objection" in simulated) {
      ({ objection } = simulated);
      problems.warn(
        "metric-mismatch",
        objection,
        "Check that the traffic's series are those of this workload. A scan recommends nothing from them.",
      );
    } else if (simulated) return [...simulated, ...unknownTriggerEntries(each)];
    replayed.push(spec.name);
    return [...replayEntries(each, history, tables), ...unknownTriggerEntries(each)];
  });
  if (load && replayed.length > 0) {
    const message = `The simulation cannot calculate ${replayed.join(" or ")}, so it is replayed as it was recorded, and does not react to the pods.`;
    problems.warn(
      "metric-replayed",
      message,
      "If it measures this queue or its arrivals, write its `measure` in the scenario.",
    );
  }
  return { entries, replayed, objection };
}

function replayEntries(each: MetricSetup, history: History, tables: Tables): DraftEntry[] {
  const { metric, measure } = each;
  const { spec, trigger } = metric;
  const own =
    measure === "backlog" || measure === "visible" ? trafficReadBy(each, history.traffic)?.[measure] : undefined;
  const direct = own && clipped(own, history.span);
  const series = history.seen.get(spec.name) ?? (isPerPod(spec) ? undefined : direct);
  if (!series) {
    const wanted =
      trigger && !spec.resource
        ? "keda_scaler_metrics_value, which KEDA's operator exports"
        : "kube_horizontalpodautoscaler_status_target_metric, which kube-state-metrics exports from 2.6";
    throw inputError(
      "no-metric-history",
      `There is no history of the metric ${spec.name} in ${history.from.join(" or ")}, and nothing from which to simulate it.`,
      `It needs ${wanted}. ${spec.resource ? "The containers' own use, from cAdvisor, would also do." : "Or give the traffic with --query arrivals=SELECTOR."}`,
    );
  }
  const at = (key: string): string[] => ["metrics", spec.name, key];
  const pods = podsOf(history);
  // With no pods the HPA reads nothing, which is not a failure of the metric.
  const read = series.values.some(Number.isNaN)
    ? mapped(series, (value, seconds) => (Number.isNaN(value) && valueAt(history.replicas, seconds) === 0 ? 0 : value))
    : series;
  return [
    known(at("replay"), [Tables.term(tables.metricFile(spec.name, read), read)], "as the autoscaler saw it"),
    ...(isPerPod(spec)
      ? [known(at("recordedReplicas"), { file: tables.fileFor(history.ready ? "ready" : "replicas", pods) })]
      : []),
    known(at("via"), "direct"),
  ];
}

/** Undefined for a metric that the closed loop cannot produce. */
function simulatedEntries(
  each: MetricSetup,
  history: History,
  setup: Setup,
  load: PulledLoad,
): DraftEntry[] | { objection: string } | undefined {
  const { spec, trigger, query } = each.metric;
  const { traffic, seen, usage } = history;
  if (spec.resource) {
    const isCpu = spec.resource === "cpu";
    const requestKnown = setup.workload !== undefined || (isCpu && podRequestOf(history, setup) > 0);
    const useKnown = seen.has(spec.name) || (isCpu ? usage.cores : usage.memory).size > 0;
    return useKnown && (requestKnown || spec.targetType !== "Utilization") ? [] : undefined;
  }
  const own = trafficReadBy(each, traffic);
  if (!own) return undefined;
  const at = (...keys: string[]): string[] => ["metrics", spec.name, ...keys];
  const share =
    own === traffic ? [] : [known(at("scale"), roughly(shareOf(own, traffic)), "its queue's part of all the queues")];
  if (trigger?.measure) return share;

  const named = (["backlog", "visible", "inFlight"] as const).find((key) => traffic.origins[key]?.name === query.name);
  const matches = matchesOf(
    each,
    { ...history, traffic: own },
    own === traffic ? load : { ...load, arrivals: own.arrivals },
  );
  const [best] = matches.filter(({ error }) => error < GOOD_MATCH);
  const measure = named ?? best?.measure ?? each.measure;
  if (!measure) return undefined;
  if (!named && !best && matches.some((match) => match.measure === measure))
    return { objection: `By its name, ${spec.name} measures the ${measure}, but its recording does not follow that.` };
  const scrape = timeText(traffic.scrapeSeconds ?? history.scrapeSeconds);
  const fromPrometheus = named !== undefined || trigger?.type === "prometheus";
  // The manifests describe CloudWatch's and Datadog's pipelines themselves.
  const described = each.definition !== undefined || (trigger !== undefined && trigger.type !== "prometheus");
  const via = [
    fromPrometheus
      ? known(at("via", "period"), scrape, "measured: the scrape interval")
      : guess(at("via", "period"), scrape),
    ...(measure === "arrivalRate" && !trigger ? [guess(at("via", "window"), "2m", "the range of its rate()")] : []),
    guess(at("via", "delay"), "5s", "until the autoscaler can read a new point"),
  ];
  return [
    named || best
      ? known(at("measure"), measure, "as the recording shows")
      : guess(at("measure"), measure, "from its name"),
    ...(!named && best && best.scale !== 1 && !described
      ? [
          guess(
            at("scale"),
            own === traffic ? best.scale : roughly(best.scale * shareOf(own, traffic)),
            "the metric divided by the measure",
          ),
        ]
      : share),
    ...(described ? [] : via),
  ];
}

/** By depth, or by arrivals where the queues were always empty. */
function shareOf(part: Traffic, whole: Traffic): number {
  const shares = (["backlog", "visible", "arrivals"] as const).map(
    (role) => meanOfKnown(part[role]?.values ?? []) / meanOfKnown(whole[role]?.values ?? []),
  );
  return shares.find(Number.isFinite) ?? 1;
}

/** How well each recorded measure explains the metric, the best first. */
function matchesOf(
  { metric: { spec }, measure: likely }: MetricSetup,
  history: History,
  { arrivals }: PulledLoad,
): Match[] {
  const { seen, traffic, span } = history;
  const own = seen.get(spec.name);
  if (!own) return [];
  const total = isPerPod(spec) ? mapped(own, (value, seconds) => value * valueAt(podsOf(history), seconds)) : own;
  const count = Math.ceil((span.toSeconds - span.fromSeconds) / BLOCK_SECONDS);
  const blocksOf = (series: Series): number[] =>
    Array.from({ length: count }, (_, index) =>
      meanOver(series, span.fromSeconds + index * BLOCK_SECONDS, span.fromSeconds + (index + 1) * BLOCK_SECONDS),
    );
  const values = blocksOf(total);
  const candidates = {
    backlog: traffic.backlog,
    visible: traffic.visible,
    inFlight: traffic.inFlight,
    arrivalRate: arrivals,
  };
  return (["backlog", "visible", "inFlight", "arrivalRate"] as const)
    .flatMap((measure) => {
      const series = candidates[measure];
      const pairs = (series ? blocksOf(series) : [])
        .map((value, index) => [values[index], value])
        .filter(([a, b]) => Number.isFinite(a + b));
      const [metricSum, measureSum] = [0, 1].map((side) => sum(pairs.map((pair) => pair[side])));
      if (!(metricSum > 0 && measureSum > 0)) return [];
      const ratio = metricSum / measureSum;
      // A latency rises and falls with the load too. So any factor will do only for what the name already suggests.
      const usual = [1, ...(measure === "arrivalRate" ? [60] : [])].find(
        (factor) => Math.abs(ratio / factor - 1) < 0.2,
      );
      const scale = usual ?? (measure === likely ? roughly(ratio) : 1);
      const error = sum(pairs.map(([metric, value]) => Math.abs(metric - scale * value))) / metricSum;
      return [{ measure, scale, error }];
    })
    .sort((a, b) => a.error + +(a.scale !== 1) / 20 - (b.error + +(b.scale !== 1) / 20));
}
