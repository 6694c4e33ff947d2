// What a load asks of the cluster: its peaks, and how long its queue lasts.

import type { Table } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { countUpTo } from "../../sim/signal.js";
import { maxOf, minOf, sum } from "../../sim/statistics.js";
import type { Runner } from "../../trials/runner.js";
import { type Score, scoreOf, throwIfErrors } from "../../trials/score.js";
import type { Trial } from "../../trials/trial.js";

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
): Promise<{ level: LoadLevel; trials: Trial[] }> {
  const runs = await Promise.all(
    seeds.map(async (seedIndex) => {
      const [{ result, ...trial }] = throwIfErrors([await runner.run({ scenario, seedIndex, keep: "timeline" })]);
      const stages = scenario.stages.map((_, stage) =>
        (result?.targets ?? [])
          .filter((_, index) => scenario.targets[index].stage === stage)
          .map(({ timeline }) => timeline),
      );
      const [[{ seconds }]] = stages;
      const visible = seconds.map((_, row) => sum(stages.map(([table]) => table.visible[row])));
      const lead =
        preScaleAtSeconds === null ? Infinity : minOf(stages.map((tables) => leadOf(tables, preScaleAtSeconds)));
      return { trial, depth: maxOf(visible, 0), drain: drainOf(seconds, visible), lead };
    }),
  );
  const trials = runs.map(({ trial }) => trial);
  const highest = (key: string): number | null => maxOf(trials.map(({ figures }) => figures[key] ?? 0)) || null;
  const [drain, lead] = [maxOf(runs.map((run) => run.drain)), minOf(runs.map((run) => run.lead))];
  const level = {
    ...scoreOf(scenario, trials),
    peak: {
      pods: highest("peak.pods"),
      vcpu: highest("peak.vcpu"),
      memoryGiB: highest("peak.memoryGiB"),
      nodes: highest("nodes.max"),
      visible: maxOf(runs.map(({ depth }) => depth)),
    },
    drainSeconds: drain < Infinity ? drain : null,
    leadSeconds: lead < Infinity ? lead : null,
  };
  return { level, trials };
}

function drainOf(seconds: Float64Array, visible: Float64Array): number {
  const depth = maxOf(visible);
  const deepest = visible.indexOf(depth);
  const drained = visible.findIndex((value, row) => row >= deepest && value <= DRAINED * depth);
  return drained < 0 ? Infinity : seconds[drained] - seconds[deepest];
}

/** `tables` are those of one stage's targets. */
function leadOf(tables: Table[], fromSeconds: number): number {
  const [{ seconds, demand }] = tables;
  const before = Math.max(0, countUpTo(seconds, fromSeconds) - 2);
  const ready = sum(tables.map((table) => table.ready[before]));
  const outgrown = seconds.findIndex(
    (at, row) => at >= fromSeconds && demand.subarray(row, row + SUSTAINED_SYNCS).every((pods) => pods > ready),
  );
  return outgrown < 0 ? Infinity : seconds[outgrown] - fromSeconds;
}
