// Figures that compare two columns of a finished timeline.
import { maxOf } from "../sim/statistics.js";
import { OBSERVED_COLUMNS } from "./columns.js";
import type { Backtest, Elasticity, Fit, Table } from "./result.js";

/** The model's timing is searched this far either side of the recording's. */
const LONGEST_LAG_SECONDS = 1800;

/** A column added up over these timelines. */
export function summedColumn(tables: Table[], name: string): Float64Array {
  if (tables.length === 1) return tables[0][name];
  return tables[0][name].map((_, row) => tables.reduce((total, table) => total + table[name][row], 0));
}

/** A replay knows no load, so there the metric's own proposal stands for demand. */
export function elasticityOf(tables: Table[], stageTables: Table[]): Elasticity {
  const demand = tables[0].demand ? summedColumn(stageTables, "demand") : summedColumn(tables, "proposed");
  const ready = summedColumn(tables, "ready");
  let [rows, shortfall, surplus, short, over] = [0, 0, 0, 0, 0];
  // Demand is read from the arrivals since the row before, and at 0 s there has been no time for any.
  const blind = tables[0].demand?.[0] === 0 && tables[0].seconds[0] === 0;
  for (let row = blind ? 1 : 0; row < demand.length; row++) {
    const gap = ready[row] - demand[row];
    if (Number.isNaN(gap)) continue;
    rows++;
    shortfall += Math.max(0, -gap);
    surplus += Math.max(0, gap);
    short += +(gap < 0);
    over += +(gap > 0);
  }
  const mean = (total: number): number | null => (rows > 0 ? total / rows : null);
  return {
    meanShortfall: mean(shortfall),
    meanSurplus: mean(surplus),
    shortfallShare: mean(short),
    surplusShare: mean(over),
  };
}

export function backtestOf(tables: Table[], stageTables: Table[], periodSeconds: number): Backtest {
  const [table] = tables;
  const backtest: Backtest = {};
  const replicas = table[OBSERVED_COLUMNS.replicas];
  if (replicas) {
    const desired = summedColumn(tables, "desired");
    const hours = (column: Float64Array): number =>
      (column.reduce((total, value, row) => (Number.isNaN(replicas[row]) ? total : total + value), 0) * periodSeconds) /
      3600;
    const [podHours, observedPodHours] = [hours(desired), hours(replicas)];
    const podHoursError = errorOf(podHours, observedPodHours);
    backtest.replicas = { podHours, observedPodHours, podHoursError, ...fitOf(desired, replicas, periodSeconds) };
  }
  for (const key of ["backlog", "visible"] as const) {
    const observed = table[OBSERVED_COLUMNS[key]];
    if (observed) backtest[key] = fitOf(summedColumn(stageTables, key), observed, periodSeconds);
  }
  return backtest;
}

function errorOf(simulated: number, observed: number): number | null {
  return observed > 0 ? simulated / observed - 1 : null;
}

function fitOf(simulated: Float64Array, observed: Float64Array, periodSeconds: number): Fit {
  const errorAt = (lagRows: number): number => {
    let [total, rows] = [0, 0];
    for (let row = Math.max(0, -lagRows); row < Math.min(observed.length, observed.length - lagRows); row++) {
      if (Number.isNaN(observed[row])) continue;
      total += Math.abs(simulated[row + lagRows] - observed[row]);
      rows++;
    }
    return total / rows;
  };
  const meanAbsoluteError = errorAt(0);
  if (Number.isNaN(meanAbsoluteError)) {
    return { peak: null, observedPeak: null, peakError: null, meanAbsoluteError: null, lagSeconds: null };
  }
  let [bestLag, bestError] = [0, meanAbsoluteError];
  for (let rows = 1; rows <= Math.min(LONGEST_LAG_SECONDS / periodSeconds, observed.length / 4); rows++) {
    for (const lag of [rows, -rows]) {
      const error = errorAt(lag);
      if (error < bestError) [bestLag, bestError] = [lag, error];
    }
  }
  const peak = maxOf(simulated.filter((_, row) => !Number.isNaN(observed[row])));
  const observedPeak = maxOf(observed);
  return {
    peak,
    observedPeak,
    peakError: errorOf(peak, observedPeak),
    meanAbsoluteError,
    lagSeconds: bestLag * periodSeconds,
  };
}
