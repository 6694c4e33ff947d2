// What a load asks of the cluster: its peaks, and how long its queue lasts.
import type { Scenario } from "../../engine/scenario.js";
import { countUpTo } from "../../sim/signal.js";
import { maxOf } from "../../sim/statistics.js";
import type { Pool } from "../pool/pool.js";
import { type Score, scoreOf, trialsOf } from "../pool/score.js";
import type { Trial } from "../pool/trial.js";

/** Each peak is the highest on any seed, and null if it is not known. */
export interface Footing extends Score {
  peak: { pods: number | null; vcpu: number | null; memoryGiB: number | null; nodes: number | null; waiting: number };
  /** From the deepest queue until 95% of it is gone, on the slowest seed. Null if the run ends first. */
  drainSeconds: number | null;
  /** From a pre-scale until the load is half way to its peak, on the earliest seed. */
  leadSeconds: number | null;
}

const DRAINED = 0.05;

export async function footingOf(
  pool: Pool,
  scenario: Scenario,
  seeds: number[],
  preScaleAtSeconds: number | null = null,
): Promise<Footing> {
  const trials = await trialsOf(pool, scenario, seeds, ["seconds", "visible", "demand"]);
  const highest = (key: string): number | null => maxOf(trials.map(({ figures }) => figures[key] ?? 0)) || null;
  const drain = maxOf(trials.map(drainOf));
  const lead =
    preScaleAtSeconds === null ? Infinity : Math.min(...trials.map((trial) => leadOf(trial, preScaleAtSeconds)));
  return {
    ...scoreOf(scenario, trials),
    peak: {
      pods: highest("peak.pods"),
      vcpu: highest("peak.vcpu"),
      memoryGiB: highest("peak.memoryGiB"),
      nodes: highest("nodes.max"),
      waiting: maxOf(trials.map(({ columns }) => maxOf(columns.visible, 0))),
    },
    drainSeconds: drain < Infinity ? drain : null,
    leadSeconds: lead < Infinity ? lead : null,
  };
}

function drainOf({ columns: { seconds, visible } }: Trial): number {
  const depth = maxOf(visible);
  const deepest = visible.indexOf(depth);
  const drained = visible.findIndex((value, row) => row >= deepest && value <= DRAINED * depth);
  return drained < 0 ? Infinity : seconds[drained] - seconds[deepest];
}

function leadOf({ columns: { seconds, demand } }: Trial, fromSeconds: number): number {
  const from = Math.max(0, countUpTo(seconds, fromSeconds) - 1);
  const after = demand.subarray(from);
  const halfWay = (after[0] + maxOf(after)) / 2;
  return Math.max(0, seconds[from + after.findIndex((pods) => pods >= halfWay)] - fromSeconds);
}
