import { Phase } from "../models/phase.js";
import { scheduleEvents } from "./events.js";
import type { Result } from "./result.js";
import type { Scenario } from "./scenario.js";
import { summarize } from "./summary.js";
import { TargetRun } from "./target-run.js";
import { rowCount, Timeline } from "./timeline.js";
import { Totals } from "./totals.js";
import { createWorld, type World } from "./world.js";

export interface SimulateOptions {
  /** Overrides the scenario's seed. */
  seed?: number;
  /** With false, the result has no decisions and no pods, which saves time and memory in a long run. */
  detail?: boolean;
}

/** Runs a scenario. The same scenario and seed always give the same result. */
export function simulate(scenario: Scenario, options: SimulateOptions = {}): Result {
  return new Simulation(scenario, options).finish();
}

/** A run that can be taken in stages, to show progress or to give up early. Stages do not change the result. */
export class Simulation {
  readonly world: World;
  readonly totals: Totals;
  private readonly parts: Totals[];
  private readonly runs: TargetRun[];
  private readonly timeline: Timeline;

  constructor(scenario: Scenario, { seed = scenario.seed, detail = true }: SimulateOptions) {
    const world = createWorld(scenario, seed, detail);
    const runs = scenario.targets.map((target) => new TargetRun(target, world));
    this.world = world;
    this.runs = runs;
    this.totals = new Totals(runs);
    this.parts = runs.length === 1 ? [this.totals] : runs.map((run) => new Totals([run]));
    this.timeline = new Timeline(world, runs);
    for (const { workload } of runs) workload.start();
    for (const { feeds } of runs) for (const { pipeline } of feeds.values()) pipeline?.start();
    scheduleEvents(world, runs);
    const { syncPeriodSeconds, syncPhaseSeconds } = scenario.cluster;
    const syncAll = (): void => {
      for (const run of runs) run.sync();
    };
    world.kernel.every(syncPeriodSeconds, syncPhaseSeconds, Phase.hpaSync, syncAll);
    world.kernel.every(syncPeriodSeconds, syncPhaseSeconds, Phase.timelineRow, () => this.timeline.addRow());
  }

  /** Runs up to the last sync within this share of the duration. */
  advance(share: number): void {
    const { kernel, fleet, scenario } = this.world;
    const { syncPeriodSeconds, syncPhaseSeconds } = scenario.cluster;
    const seconds = syncPhaseSeconds + Math.floor(share * (rowCount(scenario) - 1)) * syncPeriodSeconds;
    kernel.run(Math.max(kernel.nowSeconds, Math.round(seconds * 1e6) / 1e6), fleet);
  }

  finish(): Result {
    const { world, timeline } = this;
    world.kernel.run(world.scenario.durationSeconds, world.fleet);
    return {
      summary: summarize(world, timeline, this.totals, this.parts),
      targets: this.runs.map((run, index) => ({
        name: run.target.name,
        timeline: timeline.tables[index],
        decisions: run.decisions,
        pods: run.podRecords(),
      })),
      marks: world.marks,
    };
  }
}
