// One number says how much a `tune` may simulate, and each of its steps gets a share.

import { clamp } from "es-toolkit";
import { estimateSeconds } from "../../engine/engine-limits.js";
import type { Engine, Scenario } from "../../engine/scenario.js";
import { DAY } from "../../sim/span.js";

/** In whole runs. A long scenario gets fewer, for each is slow and chance plays a smaller part in it. */
const USUAL_RUNS = 1000;
const USUAL_DAYS = 2100;

/** With fewer runs than this, a recommendation only descends from today's policy. */
const RUNS_FOR_A_GRID = 200;
/** About what it takes to build a run's scenario. */
const RESOLVING_SECONDS = 0.01;

export interface Shares {
  /** Whether the default grid is worth searching as a whole. */
  explores: boolean;
  /** The whole runs for looking through the grid, with those of the guards. */
  searchRuns: number;
  /** How many rejected policies run on all seeds, to say what a guard cost or what came nearest. */
  runnersUp: number;
  freshSeeds: number;
  /** The most seeds on which a finalist meets each of the guards' conditions. */
  guardSeeds: number;
  /** Whether a finalist meets the guards on the whole of a long scenario, and not only on the days that were searched. */
  guardsOnWhole: boolean;
  /** How many steps each way the safe range looks. */
  reach: number;
  /** How often the winner may be chosen anew, after its neighbours have run. */
  moves: number;
}

export function usualBudget({ durationSeconds }: Scenario): number {
  return clamp((USUAL_DAYS * DAY) / durationSeconds, 120, USUAL_RUNS);
}

/** `budget` is in whole runs. Each share has a floor, below which the answer would not be safe. */
export function sharesOf(budget: number, seeds: number): Shares {
  const oneFor = (runs: number, least: number, most: number): number => clamp(Math.round(budget / runs), least, most);
  return {
    explores: budget >= RUNS_FOR_A_GRID,
    searchRuns: budget / 2,
    runnersUp: oneFor(100, 1, 4),
    freshSeeds: Math.max(seeds, oneFor(20, 2, 5)),
    guardSeeds: oneFor(120, 1, Infinity),
    guardsOnWhole: budget >= 100,
    moves: oneFor(300, 1, 3),
    reach: oneFor(300, 1, 2),
  };
}

/** The runs that fit in this many seconds of one core. The time is an estimate, so it is the same on every machine. */
export function runsWithin(seconds: number, scenario: Scenario, engine: Engine): number {
  return Math.min(usualBudget(scenario), seconds / (RESOLVING_SECONDS + estimateSeconds(scenario, engine)));
}
