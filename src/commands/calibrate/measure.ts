// What a recording shows directly, with no search. The search starts from these values, and they stay close to them.

import type { Table } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { cpuUseOf } from "../../input/recording/cpu.js";
import { podsOf, type Recording } from "../../input/recording/recording.js";
import { mapped, type Series, valueAt } from "../../input/recording/series.js";
import { heldAtLeast, heldWhenFull } from "../../input/recording/slots.js";
import { startupSeconds } from "../../input/recording/startup.js";
import { FEWEST_STEPS, stepsIn } from "../../input/recording/steps.js";
import { messageSeconds, quietLatency } from "../../input/recording/work-time.js";
import { footprintOf } from "../../models/pods/template.js";
import { podCpuOf } from "../../models/work/settings.js";
import { cpuCapOf } from "../../models/work/usage.js";
import { meanSeconds } from "../../sim/distribution.js";
import { countUpTo } from "../../sim/signal.js";
import { countUp, meanOfKnown, quantile, sum } from "../../sim/statistics.js";
import { readAt, type Samples } from "./comparison.js";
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

const LONGEST_DELAY_SECONDS = 1200;
/** Long enough that chance does not make the highest rate of completions. */
const CEILING_STEP_SECONDS = 120;
/** Between two pieces, so that nothing is measured across their ends. */
const GAP_STEPS = 2;

/** The `given` values are taken as they are. Only a scenario with one target has series that belong to one set of inputs. */
export function measure(unknowns: Unknown[], all: RecordedPiece[], given: Values = new Map()): Values {
  const values: Values = new Map(given);
  const { targets, stages, cluster } = all[0].scenario;
  if (targets.length > 1) return values;
  const unknown = (name: InputName): Unknown | undefined => unknowns.find((each) => each.name === name);
  /** Gives what the later measurements are to build on: the measured value, or else the scenario's. */
  const take = (own: Unknown | undefined, value = Number.NaN, otherwise = Number.NaN): number => {
    if (own && given.has(own.id)) return given.get(own.id) ?? otherwise;
    if (!own || !(value >= own.low && value <= own.high)) return otherwise;
    values.set(own.id, own.unit === "count" ? Math.round(value) : value);
    return value;
  };
  const recording = recordingOf(all);
  // With a pool of nodes, a pod that is not ready may be waiting for one.
  if (!cluster.nodes) take(unknown("pods.startup"), startupSeconds(recording));
  if (stages.length === 0) return values;
  for (const own of unknowns.filter(({ name }) => name === "via.delay")) take(own, delaySeconds(own.metric ?? "", all));

  const [{ worker }, { queue, workTime }] = [targets[0], stages[0]];
  const held = heldWhenFull(recording)?.value ?? Number.NaN;
  const [prefetch, slotsUnknown] = [queue?.prefetch ?? 0, unknown("work.concurrency")];
  const slots = take(slotsUnknown, held - prefetch, slotsUnknown ? Number.NaN : worker.concurrency);
  const rest =
    !slotsUnknown || given.has(slotsUnknown.id) ? take(unknown("queue.prefetch"), held - slots, prefetch) : prefetch;
  const littlesLaw = messageSeconds(recording, slots, given.size > 0 ? rest : prefetch)?.value;
  // The latency of a pod with a CPU limit holds its throttling, which the model would add again.
  const latency = worker.cpuLimitMillicores ? undefined : quietLatency(recording);
  const seconds = take(
    unknown("work.time"),
    recording.inFlight ? (littlesLaw ?? latency) : (latency ?? littlesLaw),
    meanSeconds(workTime),
  );
  take(
    unknown("work.ceiling"),
    quantile(
      stepsIn(recording, CEILING_STEP_SECONDS).map(({ completions }) => completions),
      0.98,
    ),
  );
  const { coreSecondsEach } = cpuUseOf(recording, podCpuOf(worker).steadyMillicores / 1000) ?? {};
  take(unknown("work.cpu"), coreSecondsEach && coreSecondsEach.value / seconds);
  return values;
}

/** The unknowns, with their ranges cut to what the recording allows. */
export function withinPossible(unknowns: Unknown[], all: RecordedPiece[]): Unknown[] {
  const { targets, stages } = all[0].scenario;
  if (targets.length > 1 || stages.length === 0) return unknowns;
  const recording = recordingOf(all);
  const [full, atLeast] = [heldWhenFull(recording), heldAtLeast(recording)];
  // Pods that are leaving still hold messages, so some readings are too high, and a slow receive makes others too low.
  const most = full?.measured
    ? full.value
    : full && full.samples >= FEWEST_STEPS
      ? Math.floor(1.2 * full.high)
      : undefined;
  const prefetches = unknowns.some(({ name }) => name === "queue.prefetch");
  const perPod =
    recording.cores && mapped(recording.cores, (cores, seconds) => cores / valueAt(podsOf(recording), seconds));
  const bounds: Partial<Record<InputName, { low?: number; high?: number }>> = {
    // A pod has no more slots than it holds messages while others wait, and none fewer than it was seen to fill.
    "work.concurrency": {
      high: most,
      low: atLeast && !prefetches && !full ? atLeast.value - 1 - (stages[0].queue?.prefetch ?? 0) : undefined,
    },
    "queue.prefetch": { high: most },
    "work.idleCpu": { high: 1.2 * quantile(perPod?.values ?? [], 0.05) || undefined },
    // One thread runs at full speed until its quota is used up, however small that is.
    "work.cpu": { high: Math.max(1, cpuCapOf(targets[0].worker) / 1000) },
  };
  return unknowns.map((unknown) => {
    const { low = unknown.low, high = unknown.high } = (!unknown.bounded && bounds[unknown.name]) || {};
    const cut = { low: Math.max(low, unknown.low), high: Math.min(high, unknown.high), isCut: high < unknown.high };
    return cut.low <= cut.high ? { ...unknown, ...cut } : unknown;
  });
}

/** The lag at which what the HPA saw best matches the depth that it measures, less the pipeline's other causes of age. */
function delaySeconds(metric: string, all: RecordedPiece[]): number {
  const source = all[0].scenario.targets[0].sources.find(({ name }) => name === metric);
  if (source?.kind !== "measure") return Number.NaN;
  const missAt = (lagSeconds: number): number =>
    meanOfKnown(
      all.flatMap(({ samples, untilSeconds }) => {
        const [seen, depth] = [samples.get(`metrics.${metric}`), samples.get(source.measure)];
        if (!seen || !depth) return [];
        return seen.seconds
          .slice(0, countUpTo(seen.seconds, untilSeconds))
          .map((at, index) =>
            Math.abs(seen.values[index] - source.scale * readAt(depth.seconds, depth.values, at - lagSeconds)),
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

/** The pieces one after another, with a step for each sync. */
function recordingOf(pieces: RecordedPiece[]): Recording {
  const [{ scenario, samples }] = pieces;
  const [{ policy, workload }] = scenario.targets;
  const stepSeconds = scenario.cluster.syncPeriodSeconds;
  const stepsOf = ({ untilSeconds }: RecordedPiece): number => Math.floor(untilSeconds / stepSeconds);
  const joined = (read: (piece: RecordedPiece, at: number) => number): Series | undefined => {
    const values = pieces.flatMap((piece) =>
      countUp(stepsOf(piece) + GAP_STEPS).map((step) =>
        step < stepsOf(piece) ? read(piece, step * stepSeconds) : Number.NaN,
      ),
    );
    return values.some(Number.isFinite)
      ? { firstSeconds: 0, stepSeconds, values: Float64Array.from(values) }
      : undefined;
  };
  const sampled = (piece: RecordedPiece, key: string, at: number): number => {
    const { seconds = [], values = [] } = piece.samples.get(key) ?? {};
    return readAt(seconds, values, at);
  };
  const gauge = (key: string): Series | undefined => joined((piece, at) => sampled(piece, key, at));
  // A row of the timeline sums up the time since the row before it.
  const column = (name: string): Series | undefined =>
    joined(({ timeline }, at) => timeline[name]?.[countUpTo(timeline.seconds, at + stepSeconds / 2)] ?? Number.NaN);
  const cpu = policy.hpa?.metrics.find(({ resource, container }) => resource === "cpu" && !container);
  const coresEach = cpu?.targetType === "Utilization" ? footprintOf(workload.template).cpuMillicores / 100_000 : 1;
  const pods = samples.has("ready") ? "ready" : "replicas";
  return {
    span: { fromSeconds: 0, toSeconds: sum(pieces.map((piece) => stepsOf(piece) + GAP_STEPS)) * stepSeconds },
    replicas: gauge("replicas"),
    ready: gauge("ready"),
    backlog: gauge("backlog"),
    visible: gauge("visible"),
    inFlight: joined((piece, at) => sampled(piece, "backlog", at) - sampled(piece, "visible", at)),
    arrivals: column("arrivalRate"),
    latency: column("observedLatencyMean") ?? column("observedLatencyP50"),
    cores: joined((piece, at) => sampled(piece, `metrics.${cpu?.name}`, at) * coresEach * sampled(piece, pods, at)),
    partitions: scenario.stages.at(0)?.queue?.kafka?.shares.length,
  };
}
