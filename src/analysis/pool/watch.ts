// Proves, part of the way through a run, that a figure will end above a bound. It never guesses.

import type { Scenario } from "../../engine/scenario.js";
import type { Simulation } from "../../engine/simulate.js";
import { Arrivals } from "../../models/work/arrivals.js";
import { sum } from "../../sim/statistics.js";
import { costKeyOf } from "./score.js";

export interface Ceiling {
  /** A key of the summary. */
  key: string;
  value: number;
}

const PERCENTILE = /^(wait|latency)\.(?:p(\d+)|max)$/;
/** A summary is rounded to this, so less than this above a bound is not above it. */
const ROUNDING = 1e-6;

/** The upper bounds among a scenario's expectations. */
export function ceilingsOf({ expect }: Scenario): Ceiling[] {
  return expect
    .filter(({ form, operator }) => form === "summary" && ["<", "<=", "=="].includes(operator))
    .map(({ key, value }) => ({ key, value }));
}

export class Watch {
  private messages: number | undefined;

  constructor(private readonly simulation: Simulation) {}

  hasPassed({ key, value }: Ceiling): boolean {
    const { fleet } = this.simulation.world;
    const [, name, percent] = PERCENTILE.exec(key) ?? [];
    if (!fleet || !name) return this.soFar(key) > value + ROUNDING;
    const late = (name === "wait" ? fleet.wait : fleet.latency).countAbove(Math.max(0, value) + ROUNDING);
    const allowed = (count: number): number => count - Math.ceil((Number(percent ?? 100) * count) / 100);
    return late > allowed(fleet.arrived) && (percent === undefined || late > allowed(this.allMessages()));
  }

  cost(): number {
    return this.soFar(costKeyOf(this.simulation.world.scenario));
  }

  /** A figure that can only grow. Any other is NaN. */
  private soFar(key: string): number {
    const { totals, world } = this.simulation;
    const { fleet, pool, scenario, kernel } = world;
    const seconds = kernel.nowSeconds;
    const { price } = scenario;
    const figures: Record<string, number | undefined> = {
      cost: price && totals.cost(price, seconds) + (price.nodeHour * (pool?.size.integral(seconds) ?? 0)) / 3600,
      "pods.hours": totals.pods.integral(seconds) / 3600,
      "pods.killed": sum(totals.runs.map(({ workload }) => workload.pods.killed)),
      "replicas.max": totals.replicas.max,
      "work.interrupted": sum(totals.runs.map(({ tally }) => tally.interrupted)),
      "work.failed": fleet?.failed,
      "work.expired": fleet?.expired,
      "work.deadLettered": fleet?.deadLettered,
      "work.redelivered": fleet?.redelivered,
    };
    return figures[key] ?? Number.NaN;
  }

  /** Arrivals depend on no policy, so they can be counted ahead. Only a run that looks lost pays for it. */
  private allMessages(): number {
    const { scenario, seed } = this.simulation.world;
    const { traffic, durationSeconds } = scenario;
    if (this.messages !== undefined || !traffic) return this.messages ?? 0;
    const arrivals = new Arrivals(traffic.load, traffic.arrivals, seed, durationSeconds);
    let count = traffic.queue?.backlog ?? 0;
    for (; arrivals.nextSeconds <= durationSeconds; arrivals.step()) count++;
    this.messages = count;
    return count;
  }
}
