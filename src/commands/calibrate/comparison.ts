// A run beside its recording: each recorded series and the model's, as means over the same short spans of time.

import { simulatedColumn, smallAmount } from "../../engine/backtest.js";
import { isWindowed, type ObservedSeries, observedSeries, type SeriesKind } from "../../engine/observed.js";
import type { Result } from "../../engine/result.js";
import { type Scenario, stageTablesOf } from "../../engine/scenario.js";
import { countUpTo, type Signal, SignalReader } from "../../sim/signal.js";
import { maxOf, meanOfKnown, quantile } from "../../sim/statistics.js";

/** One series, with a value for each bin. NaN is a bin with nothing to compare. */
export interface Pair {
  /** Under `observed`, or the name of a difference between two series. */
  key: string;
  /** Unset for a difference, which helps the search but is not judged. */
  series?: SeriesKind;
  simulated: Float64Array;
  recorded: Float64Array;
  /** Errors are shares of at least this amount. */
  small: number;
}

/** The part of a run that is compared, in bins of equal length. */
export interface Bins {
  fromSeconds: number;
  binSeconds: number;
  count: number;
}

/** A recorded gauge, at the moments when it was sampled. */
export interface Samples {
  seconds: number[];
  values: number[];
}

/** Two series that mostly move together show more by their difference than each does alone. */
const DIFFERENCES = [
  { key: "starting", whole: "replicas", part: "ready" },
  { key: "inFlight", whole: "backlog", part: "visible" },
];

export class RecordingComparison {
  readonly series: ObservedSeries[];
  /** By key. A latency or a rate of failures has none, for it covers a window and not a moment. */
  readonly samples: Map<string, Samples>;

  constructor(
    readonly scenario: Scenario,
    readonly bins: Bins,
  ) {
    this.series = observedSeries(scenario.observed);
    const gauges = this.series.filter((each) => !isWindowed(each));
    this.samples = new Map(gauges.map((each) => [each.path.join("."), samplesOf(each, scenario)]));
  }

  /** A series that is rolled up does not say when in its step anything happened. */
  get timingDoubtSeconds(): number {
    const rolledUp = this.series.filter(({ signal }) => isRolledUp(signal));
    const times = rolledUp.map(({ path }) => this.samples.get(path.join("."))?.seconds ?? []);
    return maxOf(
      times.map(([first, second]) => (second - first) / 2 || 0),
      0,
    );
  }

  pairsOf({ targets }: Result): Pair[] {
    const { scenario } = this;
    const tables = targets.map(({ timeline }) => timeline);
    const stageTables = stageTablesOf(scenario, tables);
    const rowSeconds = tables[0].seconds;
    const pairs = this.series.map((series): Pair => {
      const key = series.path.join(".");
      const column = simulatedColumn(series, tables, stageTables);
      const samples = this.samples.get(key);
      // The autoscaler's own figures change only at a sync. The others move in between.
      const held = key === "replicas" || series.kind === "metric";
      const binned = samples
        ? this.binned(
            samples.seconds,
            samples.seconds.map((at) => readAt(rowSeconds, column, at, held)),
            samples.values,
          )
        : this.binned(rowSeconds, column, tables[0][series.observedColumn]);
      return { key, series, small: smallAmount(series, stageTables), ...binned };
    });
    const differences = DIFFERENCES.flatMap(({ key, ...keys }): Pair[] => {
      const [whole, part] = [keys.whole, keys.part].map((each) => pairs.find((pair) => pair.key === each));
      if (!whole || !part) return [];
      const less = (side: "simulated" | "recorded"): Float64Array =>
        whole[side].map((value, bin) => Math.max(0, value - part[side][bin]));
      return [{ key, small: 1, simulated: less("simulated"), recorded: less("recorded") }];
    });
    return [...pairs, ...differences];
  }

  private binned(
    seconds: ArrayLike<number>,
    own: ArrayLike<number>,
    real: ArrayLike<number>,
  ): Pick<Pair, "simulated" | "recorded"> {
    const { fromSeconds, binSeconds, count } = this.bins;
    const [simulated, recorded, counts] = [0, 0, 0].map(() => new Float64Array(count));
    for (let index = 0; index < seconds.length; index++) {
      const bin = Math.floor((seconds[index] - fromSeconds) / binSeconds);
      if (bin < 0 || bin >= count || Number.isNaN(own[index] + real[index])) continue;
      simulated[bin] += own[index];
      recorded[bin] += real[index];
      counts[bin]++;
    }
    const means = (totals: Float64Array): Float64Array => totals.map((total, bin) => total / counts[bin]);
    return { simulated: means(simulated), recorded: means(recorded) };
  }
}

/**
 * A signal holds each sample until the next, which would make the recording half a step late. So a series with
 * evenly spaced points is read at those points, or midway between them if it is rolled up. One that lists only its
 * changes is true in between as well.
 */
function samplesOf({ signal }: Pick<ObservedSeries, "signal">, { durationSeconds, cluster, seed }: Scenario): Samples {
  const reader = new SignalReader(signal, seed, "recorded");
  const points: number[] = [];
  for (let at = reader.steadyUntil(-1e-3); at < durationSeconds; at = reader.steadyUntil(at)) points.push(at);
  const gaps = points.slice(1).map((at, index) => at - points[index]);
  const usual = quantile(gaps, 0.5);
  const even = gaps.filter((gap) => Math.abs(gap - usual) < 0.1 * usual).length > Math.max(10, 0.8 * gaps.length);
  const period = cluster.syncPeriodSeconds;
  const offset = isRolledUp(signal) ? usual / 2 : 0;
  const seconds = even
    ? points.map((at) => at + offset).filter((at) => at < durationSeconds)
    : Array.from({ length: Math.floor(durationSeconds / period) }, (_, row) => (row + 0.5) * period);
  return { seconds, values: seconds.map((at) => reader.valueAt(at)) };
}

function isRolledUp(signal: Signal): boolean {
  return signal.some(({ shape }) => shape.kind === "steps" && shape.isRolledUp);
}

/** A column's value at any moment. Before its first row, it is NaN. */
export function readAt(seconds: ArrayLike<number>, values: ArrayLike<number>, at: number, held = false): number {
  const row = countUpTo(seconds, at) - 1;
  if (row < 0) return Number.NaN;
  if (held || row + 1 === seconds.length) return values[row];
  return values[row] + ((values[row + 1] - values[row]) * (at - seconds[row])) / (seconds[row + 1] - seconds[row]);
}

/** How far the model is from the recording in each bin, as the logarithm of a ratio. NaN is a bin with nothing to compare. */
export function residualsOf({ simulated, recorded, small }: Pair): Float64Array {
  // Near 0, ratios are wild and matter little.
  const known = recorded.filter(Number.isFinite);
  const offset = Math.max(0.2 * quantile(known, 0.5), 0.02 * meanOfKnown(known), small / 2) || 1e-6;
  return simulated.map((value, bin) => Math.log((Math.max(0, value) + offset) / (Math.max(0, recorded[bin]) + offset)));
}
