// What a recording shows directly, with no search. The search starts from these values, and they stay close to them.
import type { Table } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { footprintOf } from "../../models/pods/template.js";
import { podCpuOf } from "../../models/work/settings.js";
import { meanSeconds } from "../../sim/distribution.js";
import { countUpTo } from "../../sim/signal.js";
import { quantile, sum } from "../../sim/statistics.js";
import { meanOf, type Samples, valueAt } from "./comparison.js";
import type { InputName } from "./inputs.js";
import type { Values } from "./space.js";
import type { Unknown } from "./unknowns.js";

/** One recording, or a stretch of it. The timeline is that of any run of it, and gives the arrivals. */
export interface RecordedPiece {
  scenario: Scenario;
  samples: Map<string, Samples>;
  timeline: Table;
  /** What comes after this is held back. */
  untilSeconds: number;
}

/** The means of the recorded series over a few minutes. NaN is a series that is not recorded. */
interface Step {
  ready: number;
  backlog: number;
  visible: number;
  leastVisible: number;
  /** A second: the arrivals, less what the depth grew by. */
  completions: number;
  latency: number;
  /** The whole pod's, from the metric that the HPA saw. */
  coresPerPod: number;
}

const STEP_SECONDS = 120;
const FEWEST_STEPS = 2;
const FEWEST_STARTS = 3;
const LONGEST_DELAY_SECONDS = 600;

/** Only a scenario with one target has series that belong to one set of inputs. */
export function measure(unknowns: Unknown[], all: RecordedPiece[]): Values {
  const values: Values = new Map();
  const { targets, stages, cluster } = all[0].scenario;
  if (targets.length > 1) return values;
  const unknown = (name: InputName): Unknown | undefined => unknowns.find((each) => each.name === name);
  /** Gives what the later measurements are to build on: the measured value, or else the scenario's. */
  const take = (own: Unknown | undefined, value: number, otherwise = Number.NaN): number => {
    if (!own || !(value >= own.low && value <= own.high)) return otherwise;
    values.set(own.id, own.unit === "count" ? Math.round(value) : value);
    return value;
  };
  // With a pool of nodes, a pod that is not ready may be waiting for one.
  if (!cluster.nodes) take(unknown("pods.startup"), startupSeconds(all));
  if (stages.length === 0) return values;
  for (const own of unknowns.filter(({ name }) => name === "via.delay")) take(own, delaySeconds(own.metric ?? "", all));

  const [{ worker }, { queue, workTime }] = [targets[0], stages[0]];
  const steps = all.flatMap(stepsOf);
  const full = steps.filter(({ leastVisible, ready }) => leastVisible > ready && ready > 0);
  const held = stepQuantile(
    full.map(({ backlog, visible, ready }) => (backlog - visible) / ready),
    0.5,
  );
  const [prefetch, slotsUnknown] = [queue?.prefetch ?? 0, unknown("work.concurrency")];
  const slots = take(slotsUnknown, held - prefetch, slotsUnknown ? Number.NaN : worker.concurrency);
  if (!slotsUnknown) take(unknown("queue.prefetch"), held - slots);

  // Little's law: the number being worked on, over the rate at which they complete.
  const littlesLaw = (some: Step[], busy: (step: Step) => number): number => {
    const known = some.filter((step) => Number.isFinite(busy(step) + step.completions));
    return known.length < FEWEST_STEPS
      ? Number.NaN
      : sum(known.map(busy)) / sum(known.map(({ completions }) => completions));
  };
  const workSeconds =
    littlesLaw(steps, ({ backlog, visible, ready }) =>
      prefetch > 0 ? Math.min(backlog - visible, ready * slots) : backlog - visible,
    ) ||
    (worker.cpuLimitMillicores
      ? Number.NaN
      : stepQuantile(
          steps.map(({ latency }) => latency),
          0.2,
        )) ||
    littlesLaw(full, ({ ready }) => ready * slots);
  const seconds = take(unknown("work.time"), workSeconds, meanSeconds(workTime));
  take(
    unknown("work.ceiling"),
    stepQuantile(
      steps.map(({ completions }) => completions),
      0.98,
    ),
  );

  const steadyCores = podCpuOf(worker).steadyMillicores / 1000;
  const withCpu = steps.filter(({ coresPerPod, ready, completions }) =>
    Number.isFinite(coresPerPod + ready + completions),
  );
  const coreSeconds = littlesLaw(withCpu, ({ coresPerPod, ready }) => (coresPerPod - steadyCores) * ready);
  take(unknown("work.cpu"), coreSeconds / seconds);
  return values;
}

/** A quantile, if enough steps have a value. */
function stepQuantile(values: number[], share: number): number {
  return values.filter(Number.isFinite).length < FEWEST_STEPS ? Number.NaN : quantile(values, share);
}

/** Little's law again: the time that pods spent unready, over the pods that were added. */
function startupSeconds(all: RecordedPiece[]): number {
  let [unreadySeconds, added] = [0, 0];
  for (const { samples, untilSeconds } of all) {
    const [replicas, ready] = [samples.get("replicas"), samples.get("ready")];
    if (!replicas || !ready) continue;
    const { seconds, values } = replicas;
    for (let index = 1; index < countUpTo(seconds, untilSeconds); index++) {
      const unready = values[index] - valueAt(ready.seconds, ready.values, seconds[index]);
      if (Number.isNaN(unready + values[index - 1])) continue;
      unreadySeconds += Math.max(0, unready) * (seconds[index] - seconds[index - 1]);
      added += Math.max(0, values[index] - values[index - 1]);
    }
  }
  return added < FEWEST_STARTS ? Number.NaN : unreadySeconds / added;
}

/** The lag at which what the HPA saw best matches the depth that it measures, less the pipeline's other causes of age. */
function delaySeconds(metric: string, all: RecordedPiece[]): number {
  const source = all[0].scenario.targets[0].sources.find(({ name }) => name === metric);
  if (source?.kind !== "measure") return Number.NaN;
  const missAt = (lagSeconds: number): number =>
    meanOf(
      all.flatMap(({ samples, untilSeconds }) => {
        const [seen, depth] = [samples.get(`metrics.${metric}`), samples.get(source.measure)];
        if (!seen || !depth) return [];
        return seen.seconds
          .slice(0, countUpTo(seen.seconds, untilSeconds))
          .map((at, index) =>
            Math.abs(seen.values[index] - source.scale * valueAt(depth.seconds, depth.values, at - lagSeconds)),
          );
      }),
    );
  const misses = Array.from({ length: LONGEST_DELAY_SECONDS / 5 }, (_, index) => ({
    lag: 5 * index,
    miss: missAt(5 * index),
  }));
  const [best, worst] = [0, -1].map((place) => misses.toSorted((a, b) => a.miss - b.miss).at(place) ?? misses[0]);
  // A metric that hardly moves matches at any lag.
  if (!(best.miss < worst.miss / 2)) return Number.NaN;
  const { periodSeconds, refreshSeconds, statistic, windowSeconds } = source.pipeline;
  return Math.max(0, best.lag - (periodSeconds + refreshSeconds + (statistic === "average" ? windowSeconds : 0)) / 2);
}

function stepsOf({ scenario, samples, timeline, untilSeconds }: RecordedPiece): Step[] {
  const [{ policy, workload }] = scenario.targets;
  const cpu = policy.hpa?.metrics.find(({ resource, container }) => resource === "cpu" && !container);
  const requestCores = footprintOf(workload.template).cpuMillicores / 1000;
  const depth = samples.get("backlog") ?? samples.get("visible");
  const column = (name: string): Samples | undefined =>
    name in timeline ? { seconds: [...timeline.seconds], values: [...timeline[name]] } : undefined;
  const [arrivals, latency] = [column("arrivalRate"), column("observedLatencyMean") ?? column("observedLatencyP50")];
  return Array.from({ length: Math.floor(untilSeconds / STEP_SECONDS) }, (_, index) => {
    const [from, to] = [index * STEP_SECONDS, (index + 1) * STEP_SECONDS];
    const within = (series: Samples | undefined): number[] =>
      series?.values.slice(countUpTo(series.seconds, from), countUpTo(series.seconds, to)) ?? [];
    const mean = (key: string): number => meanOf(within(samples.get(key)));
    const growth = depth ? valueAt(depth.seconds, depth.values, to) - valueAt(depth.seconds, depth.values, from) : 0;
    const visible = within(samples.get("visible"));
    return {
      ready: samples.has("ready") ? mean("ready") : mean("replicas"),
      backlog: mean("backlog"),
      visible: meanOf(visible),
      leastVisible: visible.length > 0 ? Math.min(...visible) : Number.NaN,
      completions: meanOf(within(arrivals)) - growth / STEP_SECONDS,
      latency: meanOf(within(latency)),
      coresPerPod: mean(`metrics.${cpu?.name}`) * (cpu?.targetType === "Utilization" ? requestCores / 100 : 1),
    };
  });
}
