// How hard one pod of a stage worked during a run, in a form that is small enough to keep for every trial.

import { summedColumn } from "../engine/fit.js";
import type { Table } from "../engine/result.js";
import type { Scenario } from "../engine/scenario.js";
import { meanSeconds } from "../sim/distribution.js";
import { maxOf, sum } from "../sim/statistics.js";

/** A level of load, with the time that pods spent at it and the work that they did there. */
export interface LoadLevel {
  /** The slots that one pod keeps busy, as a mean over the ready pods. */
  slots: number;
  seconds: number;
  work: number;
}

export interface PodLoad {
  levels: LoadLevel[];
  /** In the fullest pod, and 0 if the work uses no memory. */
  peakMemoryBytes: number;
}

/** Load is averaged over a minute, or over this many jobs in a row if that is longer. */
const JOBS_IN_A_WINDOW = 10;
const LEVEL_RATIO = 1.01;

/** One for each stage. `timelines` has one for each target. */
export function podLoadsOf(scenario: Scenario, timelines: Table[]): PodLoad[] {
  const { syncPeriodSeconds } = scenario.cluster;
  return scenario.stages.map(({ workTime }, stage) => {
    const own = timelines.filter((_, index) => scenario.targets[index].stage === stage);
    const [ready, { completionRate }] = [summedColumn(own, "ready"), own[0]];
    const workSeconds = meanSeconds(workTime);
    const rows = Math.ceil(Math.max(60, JOBS_IN_A_WINDOW * workSeconds) / syncPeriodSeconds);
    const levels = new Map<number, LoadLevel>();
    for (let first = 0; first + rows <= ready.length; first += rows) {
      let [work, pods] = [0, 0];
      for (let row = first; row < first + rows; row++) {
        work += completionRate[row] * workSeconds;
        pods += ready[row];
      }
      if (pods === 0) continue;
      const step = Math.round(Math.log(work / pods) / Math.log(LEVEL_RATIO));
      const level = levels.get(step) ?? { slots: LEVEL_RATIO ** step, seconds: 0, work: 0 };
      level.seconds += rows * syncPeriodSeconds;
      level.work += work * syncPeriodSeconds;
      levels.set(step, level);
    }
    return { levels: [...levels.values()], peakMemoryBytes: maxOf(own[0].memoryMax ?? [], 0) };
  });
}

/** As if the runs were one. */
export function joinedLoad(loads: PodLoad[]): PodLoad {
  return {
    levels: loads.flatMap(({ levels }) => levels),
    peakMemoryBytes: maxOf(
      loads.map(({ peakMemoryBytes }) => peakMemoryBytes),
      0,
    ),
  };
}

/** The load that this share of the time, or of the work, does not exceed. */
export function loadAt(levels: LoadLevel[], share: number, by: "seconds" | "work"): number {
  let left = share * sum(levels.map((level) => level[by]));
  for (const level of levels.toSorted((a, b) => a.slots - b.slots)) {
    left -= level[by];
    if (left <= 0) return level.slots;
  }
  return maxOf(
    levels.map(({ slots }) => slots),
    0,
  );
}

/** The mean of a function of the load, over the time or over the work. */
export function meanOverLoad(levels: LoadLevel[], by: "seconds" | "work", of: (slots: number) => number): number {
  return sum(levels.map((level) => level[by] * of(level.slots))) / (sum(levels.map((level) => level[by])) || 1);
}
