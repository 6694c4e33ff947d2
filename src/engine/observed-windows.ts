import { HistogramWindow, quantileInBuckets } from "../sim/histogram.js";
import { type Signal, SignalReader, signalMean } from "../sim/signal.js";
import { LATENCY_STATISTICS, type LatencyStatistic } from "./observed.js";
import type { World } from "./world.js";

/** A shorter window holds too few requests for a percentile. */
const SHORTEST_WINDOW_SECONDS = 60;
const SHARES = { p50: 0.5, p95: 0.95, p99: 0.99 };

/** Gives the measurement of the last window that has closed, as a dashboard does. Windows end where the recording's steps do. */
function perWindow<T>(
  { scenario, kernel }: World,
  steps: Signal,
  measure: (fromSeconds: number, toSeconds: number, elapsedSeconds: number) => T,
): () => T | undefined {
  const reader = new SignalReader(steps, scenario.seed, "windows");
  const endAfter = (seconds: number): number => {
    const end = reader.steadyUntil(seconds + SHORTEST_WINDOW_SECONDS - 1);
    return end < Infinity ? end : seconds + SHORTEST_WINDOW_SECONDS;
  };
  let [fromSeconds, toSeconds, closedAtSeconds] = [0, endAfter(0), 0];
  let last: T | undefined;
  return () => {
    const { nowSeconds } = kernel;
    // A window closes at the row that is nearest to its end.
    const reachSeconds = nowSeconds + scenario.cluster.syncPeriodSeconds / 2;
    if (toSeconds > reachSeconds || nowSeconds === closedAtSeconds) return last;
    while (endAfter(toSeconds) <= reachSeconds) toSeconds = endAfter(toSeconds);
    last = measure(fromSeconds, toSeconds, nowSeconds - closedAtSeconds);
    [fromSeconds, toSeconds, closedAtSeconds] = [toSeconds, endAfter(toSeconds), nowSeconds];
    return last;
  };
}

/** All of a run's latencies share the windows of the first that is recorded. */
export function latencySteps({ scenario }: World): Signal {
  return LATENCY_STATISTICS.map((key) => scenario.observed.latency?.[key]).find(Boolean) ?? [];
}

export function recordedPerWindow(world: World, signal: Signal, steps: Signal): () => number {
  const reader = new SignalReader(signal, world.scenario.seed, "recorded");
  const read = perWindow(world, steps, (from, to) => signalMean(reader, from, to));
  return () => read() ?? Number.NaN;
}

/** How fast a total grows, in the windows of one recorded series. */
export function rateProbe(world: World, steps: Signal, total: () => number): () => number {
  let before = 0;
  const read = perWindow(world, steps, (_, __, elapsedSeconds) => {
    const growth = total() - before;
    before += growth;
    return growth / elapsedSeconds;
  });
  return () => read() ?? Number.NaN;
}

type Latencies = Record<LatencyStatistic, number>;
const latencyReaders = new WeakMap<World, () => Latencies | undefined>();

export function latencyProbe(world: World, statistic: LatencyStatistic): () => number {
  const read = latencyReaders.get(world) ?? latencyReader(world);
  latencyReaders.set(world, read);
  return () => read()?.[statistic] ?? Number.NaN;
}

function latencyReader(world: World): () => Latencies | undefined {
  const window = new HistogramWindow(world.journeys?.endToEnd ?? world.stages[0].station.latency);
  const buckets = world.scenario.observed.latency?.bucketSeconds;
  const bounds = buckets && [...buckets, Infinity];
  return perWindow(world, latencySteps(world), () => {
    const { values, cumulative, mean } = window.take();
    const counts = bounds?.map((bound) => cumulative[values.findLastIndex((value) => value <= bound)] ?? 0);
    const at = (share: number): number =>
      bounds && counts
        ? quantileInBuckets(bounds, counts, share)
        : (values[cumulative.findIndex((count) => count >= share * cumulative[cumulative.length - 1])] ?? Number.NaN);
    return { mean, p50: at(SHARES.p50), p95: at(SHARES.p95), p99: at(SHARES.p99) };
  });
}
