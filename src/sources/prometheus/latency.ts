// A latency histogram as its mean and percentiles over time.

import { mapped, type Series } from "../../input/recording/series.js";
import { quantileInBuckets } from "../../sim/histogram.js";
import { sum } from "../../sim/statistics.js";
import type { Latency } from "../history.js";
import { type Counter, readingOf } from "./counters.js";
import { over } from "./promql.js";
import type { Labelled, SeriesReader } from "./reader.js";

/** A shorter window holds too few requests for a percentile. */
const SHORTEST_WINDOW_SECONDS = 60;
const SHARES = [0.5, 0.95, 0.99];

export async function latencyOf(
  reader: SeriesReader,
  buckets: Counter,
  unitSeconds: number,
): Promise<Latency | undefined> {
  const fine = reader.gridFor(buckets);
  const stepSeconds = fine.stepSeconds * Math.ceil(SHORTEST_WINDOW_SECONDS / fine.stepSeconds);
  const points = Math.ceil(((fine.points - 1) * fine.stepSeconds) / stepSeconds);
  const ends = { firstSeconds: fine.firstSeconds + stepSeconds, stepSeconds, points };
  const own = (query: string): string => buckets.filter?.(query, stepSeconds) ?? query;
  const [histogram] = buckets.selectors;
  if (histogram.native) {
    // A rate needs two samples.
    const rates = `sum(${own(over("rate", histogram, stepSeconds + 2 * buckets.scrapeSeconds))})`;
    const queries = [
      ...SHARES.map((share) => `histogram_quantile(${share}, ${rates})`),
      `histogram_sum(${rates}) / histogram_count(${rates})`,
    ];
    const [p50, p95, p99, mean] = (await reader.together(queries, ends)).map(
      ([series]) => series && { ...mapped(series, (value) => value * unitSeconds), firstSeconds: fine.firstSeconds },
    );
    return p50 && { mean, p50, p95, p99, buckets: [] };
  }
  // Only shares matter here, so a series that starts or resets within a window is left out of it. That costs the
  // server far less than keeping the total.
  const growth = (counter: Counter): string =>
    `sum by (le) (${own(readingOf(counter, stepSeconds))} - ${readingOf(counter, stepSeconds, stepSeconds)} >= 0)`;
  const sums = { ...buckets, selectors: [{ ...histogram, name: histogram.name.replace(/_bucket$/, "_sum") }] };
  const [counts, [seconds]] = await reader.together([growth(buckets), growth(sums)], ends);
  const boundOf = ({ labels }: Labelled): number => Number(labels.le?.replace("Inf", "Infinity")) * unitSeconds;
  // Prometheus 3 writes the bound 1 as 1.0, so one bucket may have had two names.
  const bounds = [...new Set(counts.map(boundOf))].filter((bound) => bound >= 0).sort((a, b) => a - b);
  if (bounds.length < 2) return undefined;
  const parts = bounds.map((bound) => counts.filter((each) => boundOf(each) === bound));
  const windows = Array.from({ length: points }, (_, index) =>
    parts.map((same) => sum(same.map(({ values }) => values[index] || 0))),
  );
  const seriesOf = (compute: (cumulative: number[], index: number) => number): Series => ({
    firstSeconds: fine.firstSeconds,
    stepSeconds,
    values: Float64Array.from(windows, compute),
  });
  const [p50, p95, p99] = SHARES.map((share) => seriesOf((cumulative) => quantileInBuckets(bounds, cumulative, share)));
  const mean =
    seconds &&
    seriesOf((cumulative, index) => (seconds.values[index] * unitSeconds) / (cumulative.at(-1) || Number.NaN));
  return { mean, p50, p95, p99, buckets: bounds.filter((bound) => bound > 0 && bound < Infinity) };
}
