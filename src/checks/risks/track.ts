// What one workload did, minute by minute: as its scenario has recorded it, or else in a run.

import { max } from "d3-array";
import { METRIC_PREFIX } from "../../engine/observed.js";
import { metricsOf } from "../../engine/policy.js";
import type { Table } from "../../engine/result.js";
import type { Scenario, Target } from "../../engine/scenario.js";
import { mapped, meanOver, type Series, valueAt } from "../../input/recording/series.js";
import { isPerPod, type MetricSpec } from "../../models/hpa/spec.js";
import { type Container, findRequest } from "../../models/pods/template.js";
import { coresWith, cpuCapOf, memoryBytesOf } from "../../models/work/usage.js";
import { meanSeconds } from "../../sim/distribution.js";
import { type Signal, SignalReader } from "../../sim/signal.js";
import { maxOf, meanOfKnown, quantile } from "../../sim/statistics.js";
import type { Counted } from "./counts.js";

export interface Track extends Counted {
  scenario: Scenario;
  target: Target;
  /** The one that does the work. Unset if its requests are not known. */
  container?: Container;
  recorded: boolean;
  ready: Series;
  /** The working container's, as the mean over the pods. */
  cores?: Series;
  /** How many times the mean the busiest pod usually has, and the most cores by which it has ever been above that. */
  busiest?: { factor: number; spikeCores: number };
  memoryMax?: Series;
  throttled?: Series;
  /** What the autoscaler saw, by the metric's name. */
  seen: Map<string, Series>;
}

const STEP_SECONDS = 60;

/** Undefined unless the scenario has one autoscaler, and has recorded its replicas. */
export function recordedTrack(scenario: Scenario): Track | undefined {
  const { observed, targets } = scenario;
  const subject = subjectOf(scenario);
  if (!subject || !observed.replicas) return undefined;
  const sampled = sampledIn.bind(null, scenario);
  const means = (signal: Signal | undefined): Series | undefined => signal && sampled(signal);
  const peaks = (signal: Signal | undefined): Series | undefined =>
    signal && sampled(signal, (values) => max(values) ?? Number.NaN);
  const replayed = targets[0].sources.flatMap((source): [string, Signal][] =>
    source.kind === "replay" ? [[source.name, source.signal]] : [],
  );
  const seen = new Map(
    [...replayed, ...Object.entries(observed.metrics ?? {})].map(([name, signal]) => [name, sampled(signal)]),
  );
  const replicas = sampled(observed.replicas, ([first]) => first, scenario.cluster.syncPeriodSeconds);
  const use = (resource: "cpu" | "memory"): Series | undefined => useAsSeen(subject, seen, resource);
  const [cores, asSeen] = [means(observed.cpu), use("cpu")];
  return {
    ...subject,
    recorded: true,
    replicas,
    ready: sampled(observed.ready ?? observed.replicas),
    restarts: means(observed.restarts),
    oomKills: means(observed.oomKilled),
    traffic: { arrivals: observed.failed && arrivalsOf(scenario), failed: means(observed.failed) },
    cores: cores && asSeen ? scaledTo(cores, asSeen) : (cores ?? asSeen),
    busiest: cores && observed.cpuMax && busiestOf(cores, sampled(observed.cpuMax)),
    memoryMax: peaks(observed.memoryMax) ?? fullestOf(peaks(observed.memory) ?? use("memory")),
    throttled: means(observed.throttled),
    seen,
  };
}

/** A signal of the scenario, by default as the mean of each minute. */
export function sampledIn(
  { seed, durationSeconds }: Scenario,
  signal: Signal,
  join: (values: number[]) => number = meanOfKnown,
  step = STEP_SECONDS,
): Series {
  const reader = new SignalReader(signal, seed, "recorded");
  return stepwise(
    durationSeconds,
    (from) => {
      const values: number[] = [];
      for (let at = from; at < from + step; at = Math.max(at + 1, reader.steadyUntil(at)))
        values.push(reader.valueAt(at));
      return join(values);
    },
    step,
  );
}

/** The load, a second, in each minute. */
export function arrivalsOf(scenario: Scenario): Series {
  return sampledIn(scenario, scenario.stages[0]?.load ?? []);
}

/** A monitoring system averages over minutes, which hides a short saturation. The autoscaler's figure is finer, but may hold sidecars. */
function scaledTo(cores: Series, asSeen: Series): Series {
  const factor = quantile(mapped(cores, (own, seconds) => own / valueAt(asSeen, seconds)).values, 0.5);
  return mapped(cores, (own, seconds) => {
    const finer = Math.min(1, factor) * valueAt(asSeen, seconds);
    // Its figure is rounded to a whole percent, and is noisier, so it counts only where it is clearly higher.
    return finer > 1.1 * own ? finer : own;
  });
}

function busiestOf(cores: Series, most: Series): Track["busiest"] {
  const against = (compare: (busiest: number, mean: number) => number): Float64Array =>
    mapped(most, (busiest, seconds) => compare(busiest, valueAt(cores, seconds))).values;
  return {
    factor:
      quantile(
        against((busiest, mean) => busiest / mean),
        0.5,
      ) || 1,
    spikeCores: maxOf(
      against((busiest, mean) => busiest - mean),
      0,
    ),
  };
}

/** Without a recording of it, the fullest pod is taken to have this many times the mean. */
const FULLEST = 1.1;

function fullestOf(mean: Series | undefined): Series | undefined {
  return mean && mapped(mean, (bytes) => FULLEST * bytes);
}

/** Undefined unless the scenario has one autoscaler. */
export function simulatedTrack(scenario: Scenario, timeline: Table): Track | undefined {
  const subject = subjectOf(scenario);
  if (!subject) return undefined;
  const { durationSeconds, cluster, stages } = scenario;
  const { worker, policy } = subject.target;
  const columnOf = (values: Float64Array): Series => ({
    firstSeconds: 0,
    stepSeconds: cluster.syncPeriodSeconds,
    values,
  });
  const means = (values: Float64Array, factor = 1): Series =>
    stepwise(durationSeconds, (from) => factor * meanOver(columnOf(values), from, from + STEP_SECONDS));
  const rates = (counts: Float64Array): Series => means(counts, 1 / cluster.syncPeriodSeconds);
  const ready = means(timeline.ready);
  // An overloaded service completes little, and spends its CPU on requests that then time out.
  const rate = stages[0].service ? timeline.arrivalRate : timeline.completionRate;
  const busySlots = means(rate, meanSeconds(stages[0].workTime));
  const coresIn = (slots: number, seconds: number): number =>
    Math.min(
      cpuCapOf(worker) / 1000,
      coresWith(worker, Math.min(worker.concurrency, slots / (valueAt(ready, seconds) || Number.NaN))),
    );
  // Nothing says that a pod never has every slot busy.
  const bytes = memoryBytesOf(worker, worker.concurrency);
  return {
    ...subject,
    recorded: false,
    replicas: columnOf(timeline.desired),
    maxReplicas: columnOf(timeline.maxReplicas),
    ready,
    restarts: rates(timeline.restarts),
    oomKills: rates(timeline.oomKilled),
    traffic: { arrivals: means(timeline.arrivalRate), failed: rates(timeline.failed) },
    cores: worker.perSlot.cpuMillicores > 0 ? mapped(busySlots, coresIn) : undefined,
    memoryMax: bytes > 0 ? mapped(ready, () => bytes) : undefined,
    seen: new Map(
      metricsOf(policy).flatMap(({ name }) =>
        timeline[METRIC_PREFIX + name] ? [[name, means(timeline[METRIC_PREFIX + name])]] : [],
      ),
    ),
  };
}

type Subject = Pick<Track, "scenario" | "target" | "container">;

function subjectOf(scenario: Scenario): Subject | undefined {
  const [target, ...others] = scenario.targets;
  if (others.length > 0 || target.policy.fixed) return undefined;
  const { template, requestsKnown } = target.workload;
  return {
    scenario,
    target,
    container: template.containers.find(({ name }) => requestsKnown && name === target.worker.container),
  };
}

function stepwise(durationSeconds: number, read: (fromSeconds: number) => number, stepSeconds = STEP_SECONDS): Series {
  const values = new Float64Array(Math.ceil(durationSeconds / stepSeconds)).map((_, step) => read(step * stepSeconds));
  return { firstSeconds: 0, stepSeconds, values };
}

/** In cores or bytes. It may hold the sidecars' use too. */
function useAsSeen(
  { scenario, target, container }: Subject,
  seen: Map<string, Series>,
  resource: string,
): Series | undefined {
  const metric = metricsOf(target.policy).find(
    (each) => each.resource === resource && (each.container ?? container?.name) === container?.name,
  );
  const series = metric && seen.get(metric.name);
  if (!series || metric.targetType !== "Utilization") return series;
  const request = findRequest(target.workload.template, metric, scenario.cluster);
  return container && typeof request === "number"
    ? mapped(series, (percent) => (percent * request) / 100_000)
    : undefined;
}

/** The pods that a metric asks for, before any window or limit. */
export function wantedBy({ seen, ready, replicas }: Track, metric: MetricSpec): Series | undefined {
  const series = seen.get(metric.name);
  const pods = (seconds: number): number =>
    isPerPod(metric) ? valueAt(ready, seconds) : metric.targetType === "Value" ? valueAt(replicas, seconds) : 1;
  return series && mapped(series, (value, seconds) => (1000 * value * pods(seconds)) / metric.targetMilli);
}

/** The most that any of these metrics asks for, and 0 where none is known. */
export function wantedByAll(track: Track, metrics: MetricSpec[]): Series {
  const all = metrics.map((metric) => wantedBy(track, metric));
  return mapped(track.ready, (_, seconds) =>
    maxOf(
      all.map((series) => valueAt(series, seconds)),
      0,
    ),
  );
}
