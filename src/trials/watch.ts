import { figureAt } from "../engine/figures.js";
import type { Simulation } from "../engine/simulate.js";
import { scopeOf } from "../engine/summary.js";
import { Arrivals } from "../models/work/arrivals.js";
import { ArrivalCounts } from "../models/work/batched/arrival-counts.js";
import { sum } from "../sim/statistics.js";

export interface Ceiling {
  /** A key of the summary. */
  key: string;
  value: number;
}

/** A summary is rounded to this, so less than this above a bound is not above it. */
const ROUNDING = 1e-6;

export class Watch {
  private messages: number | undefined;

  constructor(private readonly simulation: Simulation) {}

  hasPassed({ key, value }: Ceiling): boolean {
    const { scopes, world } = this.simulation;
    const { figure, part } = figureAt(key) ?? {};
    const scope = scopeOf(scopes, part);
    if (!figure || !scope) return false;
    if (figure.grows) return (figure.read(scope) ?? 0) > value + ROUNDING;
    const { of, percent } = figure.delay ?? {};
    if (!of || percent === undefined) return false;
    const late = sum(scope.histogramsOf(of).map((histogram) => histogram.countAbove(Math.max(0, value) + ROUNDING)));
    if (percent === 100) return late > 0;
    // How many messages a later stage will get depends on the policy.
    if (world.stages.length > 1) return false;
    const allowed = (count: number): number => count - Math.ceil((percent * count) / 100);
    return late > allowed(world.stages[0].station.arrived) && late > allowed(this.allMessages());
  }

  /** Arrivals depend on no policy, so they can be counted ahead. Only a run that looks lost pays for it. */
  private allMessages(): number {
    if (this.messages !== undefined) return this.messages;
    const { scenario, stages, engine } = this.simulation.world;
    const [{ stage, streamPrefix }] = stages;
    const context = { seed: scenario.seed, streamPrefix, endSeconds: scenario.durationSeconds };
    let count = stage.queue?.backlog ?? 0;
    if (engine === "batched") count += new ArrivalCounts(stage, context).takeAll();
    else for (const each = new Arrivals(stage, context); each.nextSeconds <= context.endSeconds; each.step()) count++;
    this.messages = count;
    return count;
  }
}
