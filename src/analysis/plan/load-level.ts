// What a load asks of the cluster: its peaks, and how long its queue lasts.
import type { Scenario } from "../../engine/scenario.js";
import { countUpTo } from "../../sim/signal.js";
import { maxOf } from "../../sim/statistics.js";
import type { Runner } from "../trials/runner.js";
import { type Score, scoreOf, trialsOf } from "../trials/score.js";
import type { Trial } from "../trials/trial.js";

/** Each peak is the highest on any seed, and null if it is not known. */
export interface LoadLevel extends Score {
  peak: { pods: number | null; vcpu: number | null; memoryGiB: number | null; nodes: number | null; visible: number };
  /** From the deepest queue until 95% of it is gone, on the slowest seed. Null if the run ends first. */
  drainSeconds: number | null;
  /** From a pre-scale until the load outgrows the pods that were ready before it, on the earliest seed. */
  leadSeconds: number | null;
}

const DRAINED = 0.05;
/** One sync's arrivals can be high by chance, and a lead that came out too short would be the worse mistake. */
const SUSTAINED_SYNCS = 4;

export async function loadLevelOf(
  runner: Runner,
  scenario: Scenario,
  seeds: number[],
  preScaleAtSeconds: number | null = null,
): Promise<LoadLevel> {
  const trials = await trialsOf(runner, scenario, seeds, ["seconds", "visible", "demand", "ready"]);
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
      visible: maxOf(trials.map(({ columns }) => maxOf(columns.visible, 0))),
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

function leadOf({ columns: { seconds, demand, ready } }: Trial, fromSeconds: number): number {
  const before = Math.max(0, countUpTo(seconds, fromSeconds) - 2);
  const outgrown = seconds.findIndex(
    (at, row) => at >= fromSeconds && demand.subarray(row, row + SUSTAINED_SYNCS).every((pods) => pods > ready[before]),
  );
  return outgrown < 0 ? Infinity : seconds[outgrown] - fromSeconds;
}
