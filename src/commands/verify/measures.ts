// The recorded figures that can show harm, and the limit of each.

import { bisectLeft, cumsum } from "d3-array";
import { clamp, sortBy, sumBy } from "es-toolkit";
import { saturationOf } from "../../checks/risks/strain.js";
import { arrivalsOf, sampledIn, simulatedTrack, type Track } from "../../checks/risks/track.js";
import type { LatencyStatistic } from "../../engine/observed.js";
import { mapped, meanOver, type Series, totalOf, valueAt } from "../../input/recording/series.js";
import { stepAt } from "../../sim/signal.js";
import { meanOfKnown, quantile } from "../../sim/statistics.js";
import { atCeiling, type CappedTrack } from "./ceiling.js";
import type { Run } from "./what-if.js";

/** A figure is the sum of `amount` over the sum of `weight`. */
export interface Reading {
  amount: Series;
  weight: Series;
}

export interface Measure {
  key: string;
  label: string;
  unit: "seconds" | "share" | "count";
  read(track: CappedTrack): Reading | undefined;
  /** The model's figure that it grows with. Without one, the same is read from the model's run, and its growth is added. */
  follows?(run: Run): number | null;
  /** The most that is no harm. `weight` is the total since the change. */
  limit(expected: number, weight: number): number;
  /** It says nothing more where the waiting itself was recorded. */
  isIndirect?: boolean;
  /** It is a part of another figure, whose chart shows it. */
  isPart?: boolean;
  /** A change can hurt only the busiest hours, which hardly moves a mean. So the slowest twentieth counts too. */
  slowest?: Pick<Measure, "key" | "label" | "follows"> & {
    of(reading: Reading): number;
    resolution?(reading: Reading): number;
  };
}

/** A recommendation may raise latency by a tenth, and a recording is a little noisy. */
const SLOWER = 1.15;
/** A percentile that is read from a histogram jumps from one bucket to the next. */
const SLOWER_PERCENTILE = 1.3;
/** Fewer do not show what one usually loses. */
const FEWEST_RESTARTS = 3;

const weighted = (values: Series | undefined, weight: Series): Reading | undefined =>
  values && { weight, amount: mapped(weight, (each, seconds) => each * valueAt(values, seconds)) };
const latencyOf = (track: Track, statistic: LatencyStatistic): Reading | undefined => {
  const signal = track.scenario.observed.latency?.[statistic];
  return weighted(signal && sampledIn(track.scenario, signal), arrivalsOf(track.scenario));
};
const overTime = (amount: Series | undefined): Reading | undefined =>
  amount && { amount, weight: mapped(amount, () => 1) };
/** The pods are taken to lie evenly around `use`, up to `busiest` times it. */
const aboveRequest = (track: Track, use: Series | undefined, resource: string, busiest = 1): Reading | undefined => {
  const request = (track.container?.requestsMilli[resource] ?? 0) / 1000;
  const shareAbove = (value: number): number =>
    clamp(0.5 + (1 - request / value) / (2 * Math.max(1e-9, busiest - 1)), 0, 1);
  return request && use ? weighted(mapped(use, shareAbove), track.ready) : undefined;
};
/** For events that come by chance. `slack` is a count. */
const beyondChance =
  (slack: number) =>
  (expected: number, seconds: number): number =>
    expected + (slack + 2 * Math.sqrt(expected * seconds)) / seconds;

export const MEASURES: Measure[] = [
  {
    key: "latency.mean",
    label: "mean latency",
    unit: "seconds",
    follows: ({ figures }) => figures["latency.mean"],
    read: (track) => latencyOf(track, "mean"),
    limit: (expected) => SLOWER * expected + 0.001,
    slowest: {
      key: "latency.slowest",
      label: "latency in the slowest minutes",
      of: (reading) => slowestOf(ratioOf(reading), reading.weight),
    },
  },
  {
    key: "latency.p95",
    label: "usual p95 latency",
    unit: "seconds",
    follows: ({ figures }) => figures["latency.p95"],
    read: (track) => latencyOf(track, "p95"),
    limit: (expected) => SLOWER_PERCENTILE * expected + 0.001,
  },
  {
    key: "timeInQueue",
    label: "mean time from arrival to completion",
    unit: "seconds",
    follows: ({ figures }) => figures["latency.mean"],
    // By Little's law.
    read: (track) => {
      const depth = track.scenario.observed.backlog ?? track.scenario.observed.visible;
      return depth && { amount: sampledIn(track.scenario, depth), weight: arrivalsOf(track.scenario) };
    },
    limit: (expected) => SLOWER * expected + 0.05,
    slowest: {
      key: "timeInQueue.slowest",
      label: "time in the queue in the slowest minutes",
      // A depth swings by chance, and more so with less traffic. The model's own depth allows for that.
      follows: (run) => slowestInLine(queueIn(run)),
      of: slowestInLine,
      // A depth is a whole number, so it tells nothing finer than the time between a few messages.
      resolution: ({ weight }) => 2 / meanOfKnown(weight.values),
    },
  },
  {
    key: "failed",
    label: "share of failed requests",
    unit: "share",
    read: (track) => track.traffic.failed && { amount: track.traffic.failed, weight: arrivalsOf(track.scenario) },
    limit: (expected, requests) => 1.1 * expected + 10 / requests,
  },
  {
    // Restarts come by chance, which hides in the total that each loses more when there are fewer pods.
    key: "failedAtRestarts",
    label: "number of requests that failed at restarts",
    unit: "count",
    isPart: true,
    follows: ({ figures }) => (figures["work.arrived"] ?? Number.NaN) / (figures["pods.hours"] ?? Number.NaN),
    read: failedAtRestarts,
    limit: (expected, restarts) => 1.1 * expected + 10 / restarts,
  },
  {
    key: "oomKilled",
    label: "number of OOM kills",
    unit: "count",
    read: ({ oomKills }) => overTime(oomKills),
    limit: beyondChance(1.5),
  },
  {
    key: "restarts",
    label: "number of restarts",
    unit: "count",
    read: ({ restarts }) => overTime(restarts),
    limit: beyondChance(2.5),
  },
  {
    key: "throttled",
    label: "share of the time throttled",
    unit: "share",
    isIndirect: true,
    read: ({ throttled, ready }) => weighted(throttled, ready),
    limit: (expected) => expected + 0.1,
  },
  {
    key: "saturated",
    label: "share of the time at the CPU limit",
    unit: "share",
    isIndirect: true,
    read: (track) => track.cores && overTime(saturationOf(track)),
    limit: (expected) => 1.5 * expected + 0.003,
  },
  {
    key: "atCeiling",
    label: "share of the time with the CPU flat at its highest",
    unit: "share",
    isIndirect: true,
    read: (track) => overTime(atCeiling(track)),
    limit: (expected) => 1.5 * expected + 0.003,
  },
  {
    key: "aboveCpuRequest",
    label: "share of the time above the CPU request",
    unit: "share",
    read: (track) => aboveRequest(track, track.cores, "cpu", track.busiest?.factor),
    limit: (expected) => Math.max(0.05, 1.2 * expected),
  },
  {
    key: "aboveMemoryRequest",
    label: "share of the time above the memory request",
    unit: "share",
    read: (track) => aboveRequest(track, track.memoryMax, "memory"),
    limit: (expected) => 2 * expected + 0.002,
  },
];

/** Beyond the share that fails anyway. A restart and its failures may be counted a minute apart. */
function failedAtRestarts({ traffic: { failed, arrivals }, restarts }: Track): Reading | undefined {
  if (!failed || !arrivals || !restarts || Math.round(totalOf(restarts)) < FEWEST_RESTARTS) return undefined;
  const usual = quantile(ratioOf({ amount: failed, weight: arrivals }).values, 0.5);
  const beyond = (rate: number, seconds: number): number => Math.max(0, rate - usual * valueAt(arrivals, seconds));
  const amount = mapped(failed, (rate, at) => (meanOver(restarts, at - 60, at + 120) > 0 ? beyond(rate, at) : 0));
  return { amount, weight: restarts };
}

export function ratioOf({ amount, weight }: Reading): Series {
  return mapped(amount, (value, seconds) => value / valueAt(weight, seconds));
}

function queueIn({ scenario, timeline }: Run): Reading {
  const weight = simulatedTrack(scenario, timeline)?.traffic.arrivals ?? arrivalsOf(scenario);
  return { weight, amount: mapped(weight, (_, seconds) => timeline.backlog[stepAt(timeline.seconds, seconds + 30)]) };
}

function slowestInLine(queue: Reading): number {
  return slowestOf(timesInLine(queue), queue.weight);
}

/** For the messages of each minute, the time until as many have left the queue as had come by then. */
function timesInLine({ amount: depth, weight: rate }: Reading): Series {
  const { stepSeconds } = rate;
  const arrived = cumsum(rate.values).map((total, step) => stepSeconds * (total - rate.values[step] / 2));
  let [most, held] = [-Infinity, 0];
  const left = arrived.map((count, step) => {
    // The depth holds through a gap.
    if (depth.values[step] >= 0) held = depth.values[step];
    most = Math.max(most, count - held);
    return most;
  });
  return mapped(depth, (own, _, step) => {
    const end = bisectLeft(left, arrived[step], step + 1);
    const steps = end - step - (left[end] - arrived[step]) / (left[end] - left[end - 1]);
    return own > 0 ? steps * stepSeconds : own;
  });
}

/** The value that a twentieth of the weight is above. */
function slowestOf({ values }: Series, weight: Series): number {
  const minutes = sortBy(
    [...values.entries()].filter(([, value]) => value >= 0),
    [([, value]) => -value],
  );
  let left = 0.05 * sumBy(minutes, ([index]) => weight.values[index]);
  const found = minutes.find(([index]) => {
    left -= weight.values[index];
    return left <= 0;
  });
  return found?.[1] ?? Number.NaN;
}
