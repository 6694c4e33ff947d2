import { Phase } from "../models/phase.js";
import { scheduleEvents } from "./events.js";
import { LONG_RUN_SYNCS } from "./history.js";
import type { Result } from "./result.js";
import { type Scenario, withSeed } from "./scenario.js";
import { Scope, type ScopeLevel } from "./scope.js";
import { type Scopes, summarize } from "./summary.js";
import { TargetRun } from "./target-run.js";
import { rowCount, Timeline } from "./timeline.js";
import { createWorld, type World } from "./world.js";

export interface SimulateOptions {
  /** Overrides the scenario's seed. */
  seed?: number;
  /** Overrides the scenario's engine. */
  engine?: Scenario["engine"];
  /** With false, the result has no decisions and no pods, which saves time and memory in a long run. */
  detail?: boolean;
}

/** A run that can be taken in steps, to show progress or to give up early. Steps do not change the result. */
export class Simulation {
  readonly world: World;
  readonly scopes: Scopes;
  private readonly runs: TargetRun[];
  private readonly timeline: Timeline;

  /** With `mayPack`, a long run gives its decisions and pods as lazy arrays, which cannot leave this thread. */
  constructor(
    given: Scenario,
    { seed = given.seed, engine = given.engine, detail = true }: SimulateOptions,
    mayPack = false,
  ) {
    const scenario = withSeed({ ...given, engine }, seed);
    const world = createWorld(scenario, detail);
    const packed = mayPack && rowCount(scenario) * scenario.targets.length > LONG_RUN_SYNCS;
    const runs = scenario.targets.map((target) => new TargetRun(target, world, packed));
    this.world = world;
    this.runs = runs;
    this.timeline = new Timeline(world, runs);
    const scope = (level: ScopeLevel, holds: (run: TargetRun) => boolean, whole?: Scope): Scope =>
      new Scope(
        level,
        world,
        runs.filter(holds),
        this.timeline.tables.filter((_, index) => holds(runs[index])),
        whole,
      );
    const whole = scope("run", () => true);
    this.scopes = {
      run: whole,
      stage: new Map(
        scenario.stages.flatMap(({ name }, index) =>
          name === undefined ? [] : [[name, scope("stage", ({ target }) => target.stage === index, whole)]],
        ),
      ),
      target: new Map(runs.map((own) => [own.target.name, scope("target", (run) => run === own, whole)])),
    };
    for (const { workload } of runs) workload.start();
    for (const { feeds } of runs) for (const feed of feeds.values()) feed.start();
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
    const { kernel, flow, scenario } = this.world;
    const { syncPeriodSeconds, syncPhaseSeconds } = scenario.cluster;
    const seconds = syncPhaseSeconds + Math.floor(share * (rowCount(scenario) - 1)) * syncPeriodSeconds;
    const until = Math.round(seconds * 1e6) / 1e6;
    // At the start, even a step of no length draws random numbers.
    if (until > kernel.nowSeconds) kernel.run(until, flow);
  }

  finish(): Result {
    const { world, timeline } = this;
    world.kernel.run(world.scenario.durationSeconds, world.flow);
    return {
      summary: summarize(this.scopes),
      targets: this.runs.map((run, index) => ({
        name: run.target.name,
        timeline: timeline.tables[index],
        decisions: run.history.decisions(),
        pods: run.history.pods(),
      })),
      marks: world.marks,
    };
  }
}
