// A latency histogram as its mean and percentiles over time.
import { sum } from "../../sim/statistics.js";
import { type Counter, ratesOf } from "./counters.js";
import type { Reader } from "./reader.js";
import { mapped, meanOver, type Series } from "./series.js";

/** In seconds. There is no mean if the histogram's `_sum` is not stored. */
export interface Latency {
  mean?: Series;
  p50: Series;
  p95: Series;
  p99: Series;
}

/** A shorter window holds too few requests for a percentile. */
const SHORTEST_WINDOW_SECONDS = 60;

export async function latencyOf(reader: Reader, counter: Counter, unitSeconds: number): Promise<Latency | undefined> {
  const buckets = (await ratesOf(reader, counter, "le"))
    .map((rates) => ({ bound: Number(rates.labels.le?.replace("Inf", "Infinity")) * unitSeconds, rates }))
    .filter(({ bound }) => !Number.isNaN(bound));
  // Prometheus 3 writes the bound 1 as 1.0, so one bucket may have had two names.
  const bounds = [...new Set(buckets.map(({ bound }) => bound))].sort((a, b) => a - b);
  if (bounds.length < 2) return undefined;
  const { firstSeconds, stepSeconds: fine, values } = buckets[0].rates;
  const stepSeconds = fine * Math.ceil(SHORTEST_WINDOW_SECONDS / fine);
  const windows = {
    firstSeconds,
    stepSeconds,
    values: new Float64Array(Math.ceil((values.length * fine) / stepSeconds)),
  };
  const cumulative = bounds.map((bound) => {
    const parts = buckets.filter((bucket) => bucket.bound === bound);
    return mapped(windows, (_, at) => sum(parts.map(({ rates }) => meanOver(rates, at, at + stepSeconds) || 0))).values;
  });
  const percentile = (share: number): Series =>
    mapped(windows, (_, __, index) =>
      percentileOf(
        bounds,
        cumulative.map((rates) => rates[index]),
        share,
      ),
    );
  const { name, matchers } = counter.selector;
  const [seconds] = await ratesOf(reader, {
    ...counter,
    selector: { name: name.replace(/_bucket$/, "_sum"), matchers },
  });
  const requests = cumulative[cumulative.length - 1];
  const mean =
    seconds &&
    mapped(windows, (_, at, index) =>
      requests[index] > 0 ? (meanOver(seconds, at, at + stepSeconds) * unitSeconds) / requests[index] : Number.NaN,
    );
  return { mean, p50: percentile(0.5), p95: percentile(0.95), p99: percentile(0.99) };
}

/** Interpolates within a bucket as histogram_quantile does, so that the figures match the team's dashboards. */
function percentileOf(bounds: number[], cumulative: number[], share: number): number {
  const rank = share * cumulative[cumulative.length - 1];
  if (!(rank > 0)) return Number.NaN;
  const index = cumulative.findIndex((count) => count >= rank);
  const [lower, below] = [bounds[index - 1] ?? 0, cumulative[index - 1] ?? 0];
  return bounds[index] === Infinity
    ? lower
    : lower + ((bounds[index] - lower) * (rank - below)) / (cumulative[index] - below);
}
