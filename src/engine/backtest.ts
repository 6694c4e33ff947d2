// A finished run against the recordings under `observed`.

import type { Diagnostic } from "../messages/diagnostic.js";
import { maxOf } from "../sim/statistics.js";
import { summedColumn } from "./fit.js";
import { metricSeries, type ObservedSeries, observedSeries, SERIES, SERIES_KEYS, type SeriesKind } from "./observed.js";
import type { Backtest, Fit, Table } from "./result.js";
import type { Scenario } from "./scenario.js";

/** The model's timing is searched this far either side of the recording's. */
const LONGEST_LAG_SECONDS = 1800;
/** A long run's lag is read from about this many of its rows. */
const LAG_ROWS = 4000;
/** A few waiting messages, or a few failures in a thousand arrivals, come and go by chance. */
const FEW_MESSAGES = 10;
const FEW_FAILURES = 0.005;
/** Restarts also have causes that no model knows, and a little throttling does no harm. */
const FEW_RESTARTS_PER_SECOND = 1 / 3600;
const LITTLE_THROTTLING = 0.1;

export function atPath(data: unknown, path: string[]): unknown {
  return path.reduce((parent, key) => (parent ? Reflect.get(parent, key) : undefined), data);
}

export function setValueAt(data: object, path: string[], value: unknown): void {
  const parent = path.slice(0, -1).reduce<object>((above, step) => {
    if (!Object.hasOwn(above, step)) Reflect.set(above, step, {});
    return Reflect.get(above, step);
  }, data);
  Reflect.set(parent, path[path.length - 1], value);
}

/** What the model has in place of a recorded series. `stageTables` holds one timeline for each stage. */
export function simulatedColumn({ kind, column }: SeriesKind, tables: Table[], stageTables: Table[]): Float64Array {
  // What is recorded of a Kafka topic is its lag, which also holds what was done since the last commit.
  if (column === "backlog" && stageTables.every((table) => "lag" in table)) return summedColumn(stageTables, "lag");
  if (kind === "pods" || kind === "depth") return summedColumn(kind === "pods" ? tables : stageTables, column);
  if (kind !== "metric" && kind !== "memory") return tables[0][column];
  const readers = tables.filter((table) => column in table);
  return summedColumn(readers, column).map((total) => total / readers.length);
}

/** Errors are shares of at least this amount, since next to nothing any difference looks huge. */
export function smallAmount({ kind }: SeriesKind, [{ arrivalRate }]: Table[]): number {
  if (kind === "failed") return (FEW_FAILURES * arrivalRate.reduce((a, b) => a + b, 0)) / arrivalRate.length;
  const amounts: Partial<Record<typeof kind, number>> = {
    depth: FEW_MESSAGES,
    pods: 1,
    restarts: FEW_RESTARTS_PER_SECOND,
    throttled: LITTLE_THROTTLING,
  };
  return amounts[kind] ?? 0;
}

export function backtestOf(tables: Table[], stageTables: Table[], { observed, cluster, rough }: Scenario): Backtest {
  const period = cluster.syncPeriodSeconds;
  const backtest: Backtest = { worstError: null };
  const fitOfSeries = (series: ObservedSeries): Fit =>
    fitOf(
      simulatedColumn(series, tables, stageTables),
      tables[0][series.observedColumn],
      period,
      rough ? 0 : LONGEST_LAG_SECONDS,
      smallAmount(series, stageTables),
      // One restart is a peak, and says nothing.
      series.kind !== "restarts",
    );
  for (const series of observedSeries(observed)) setValueAt(backtest, series.path, fitOfSeries(series));
  const { replicas } = backtest;
  if (replicas) {
    const hours = (tables[0].observedReplicas.filter(Number.isFinite).length * period) / 3600;
    replicas.podHours = (replicas.mean ?? 0) * hours;
    replicas.observedPodHours = (replicas.observedMean ?? 0) * hours;
    replicas.podHoursError = replicas.meanError;
    replicas.maxReplicas = maxOf(summedColumn(tables, "maxReplicas"));
  }
  const worst = fitsOf(backtest).at(0)?.fit.error ?? null;
  return { ...backtest, worstError: worst === null ? null : Math.abs(worst) };
}

/** The series of a backtest, from the worst to the best. */
export function fitsOf(backtest: Backtest): { series: SeriesKind; fit: Fit }[] {
  const named = SERIES_KEYS.flatMap((key) => {
    const fit = atPath(backtest, key.split(".")) as Fit | undefined;
    return fit ? [{ series: SERIES[key], fit }] : [];
  });
  const metrics = Object.entries(backtest.metrics ?? {}).map(([name, fit]) => ({ series: metricSeries(name), fit }));
  const size = ({ error }: Fit): number => (error === null ? -1 : Math.abs(error));
  return [...named, ...metrics].sort((a, b) => size(b.fit) - size(a.fit));
}

export function bothReachMaximum({ replicas }: Backtest): boolean {
  if (!replicas || replicas.mean === replicas.maxReplicas) return false;
  return replicas.peak === replicas.maxReplicas && replicas.observedPeak === replicas.maxReplicas;
}

/** What a backtest seems to show, and does not. */
export function backtestNotes(backtest: Backtest, { stages, observed }: Scenario): Diagnostic[] {
  const notes: Diagnostic[] = [];
  if (bothReachMaximum(backtest))
    notes.push({
      severity: "note",
      code: "backtest-at-maximum",
      message: `The simulated and the recorded peak of the replicas match only because both reach the maximum of ${backtest.replicas?.maxReplicas}.`,
      hint: "Use the other figures of the backtest to judge the model.",
    });
  const compared = fitsOf(backtest).some(({ series, fit }) => series.kind === "latency" && fit.mean !== null);
  if (stages.length > 0 && observedSeries(observed).length > 0 && !compared)
    notes.push({
      severity: "note",
      code: "backtest-no-latency",
      message: "Latency was not checked against the recording. It can be far off even where the replicas match.",
      hint: "Add a recording under observed.latency, such as the p95 of each minute.",
    });
  return notes;
}

function errorOf(simulated: number, observed: number): number | null {
  return observed > 0 ? simulated / observed - 1 : null;
}

function fitOf(
  simulated: Float64Array,
  observed: Float64Array,
  periodSeconds: number,
  longestLagSeconds: number,
  small: number,
  peakCounts: boolean,
): Fit {
  const errorAt = (lagRows: number, stride: number): number => {
    let [total, rows] = [0, 0];
    const end = Math.min(observed.length, observed.length - lagRows);
    for (let row = Math.max(0, -lagRows); row < end; row += stride) {
      const miss = Math.abs(simulated[row + lagRows] - observed[row]);
      if (Number.isNaN(miss)) continue;
      total += miss;
      rows++;
    }
    return total / rows;
  };
  const meanAbsoluteError = errorAt(0, 1);
  if (Number.isNaN(meanAbsoluteError)) {
    const none = { error: null, mean: null, observedMean: null, meanError: null, peak: null, observedPeak: null };
    return { ...none, peakError: null, meanAbsoluteError: null, lagSeconds: null };
  }
  const stride = 2 * Math.floor(observed.length / LAG_ROWS / 2) + 1;
  let [bestLag, bestError] = [0, errorAt(0, stride)];
  for (let rows = 1; rows <= Math.min(longestLagSeconds / periodSeconds, observed.length / 4); rows++) {
    for (const lag of [rows, -rows]) {
      const error = errorAt(lag, stride);
      if (error < bestError) [bestLag, bestError] = [lag, error];
    }
  }
  const [[mean, peak], [observedMean, observedPeak]] = [simulated, observed].map((column) => {
    let [total, rows, most] = [0, 0, -Infinity];
    for (let row = 0; row < column.length; row++) {
      if (Number.isNaN(simulated[row] + observed[row])) continue;
      total += column[row];
      most = Math.max(most, column[row]);
      rows++;
    }
    return [total / rows, most];
  });
  const [ofMean, ofPeak] = [
    [mean, observedMean],
    [peak, observedPeak],
  ].map(([own, real]) => (own === real ? 0 : (own - real) / (Math.max(real, small) || own)));
  return {
    error: peakCounts && Math.abs(ofPeak) > Math.abs(ofMean) ? ofPeak : ofMean,
    mean,
    observedMean,
    meanError: errorOf(mean, observedMean),
    peak,
    observedPeak,
    peakError: errorOf(peak, observedPeak),
    meanAbsoluteError,
    lagSeconds: bestLag * periodSeconds,
  };
}
