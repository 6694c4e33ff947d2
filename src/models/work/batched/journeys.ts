import { Histogram } from "../../../sim/histogram.js";
import type { Flow } from "../../../sim/kernel.js";
import { sum } from "../../../sim/statistics.js";
import { Chance } from "./chance.js";
import type { Passage, Passages } from "./passages.js";
import type { BatchedStation } from "./station.js";

/** The journeys that are drawn, and the most messages that are followed from one completion to one stage. */
const JOURNEYS = 20_000;
const MOST_BRANCHES = 16;
/** A stage sees its arrivals as spread evenly over a step, so no step is longer than this while they may bunch. */
const STEP_SECONDS = 5;

export interface BatchedStage {
  station: BatchedStation;
  passages: Passages;
  next: { stage: number; count: number }[];
  /** Whether chance decides the fraction of a `count`. */
  byChance: boolean;
}

/** Moves the stages through the same steps, and passes each one's completions on as arrivals. */
export class BatchedJourneys implements Flow {
  readonly endToEnd = new Histogram();
  readonly stages: BatchedStage[] = [];
  private readonly chance: Chance;
  /** For each stage, the completions that it has passed on. */
  private readonly passed: number[] = [];

  constructor(seed: number) {
    this.chance = new Chance(seed, "journeys");
  }

  advance(untilSeconds: number): number {
    const { stages, chance, passed } = this;
    // A step of no length would still draw random numbers, and so a pause in the run would change it.
    if (untilSeconds === stages[0].station.now && untilSeconds > 0) return untilSeconds;
    for (;;) {
      let stop = Math.min(untilSeconds, stages[0].station.now + STEP_SECONDS);
      for (const { station } of stages) stop = station.nextStop(stop);
      const [counts, rates] = [stages.map(() => 0), stages.map(() => 0)];
      for (const [index, { station, next, byChance }] of stages.entries()) {
        station.step(stop, counts[index], rates[index]);
        const completed = station.completed - (passed[index] ?? 0);
        passed[index] = station.completed;
        for (const { stage, count } of next) {
          counts[stage] += completed * Math.floor(count) + chance.part(completed, count % 1, byChance);
          rates[stage] += count * station.throughput;
        }
      }
      if (stop >= untilSeconds || stages.some(({ station }) => station.scheduled)) return stop;
    }
  }

  /** Draws journeys from the stages' samples. One that is still open counts at its age. */
  close(endSeconds: number): void {
    const { stages, chance } = this;
    const all = sum(stages.map(({ passages }) => sum(passages.starts.map(([, , count]) => count))));
    const weight = Math.ceil(all / JOURNEYS);
    let owed = weight / 2;
    for (const stage of stages) {
      for (const [from, to, count] of stage.passages.starts) {
        for (owed += count; owed >= weight; owed -= weight) {
          const start = from + chance.uniform() * (to - from);
          const first = stage.passages.draw(start, chance);
          if (first.admitted) this.endToEnd.addMany(this.endOf(first, stage, start, endSeconds) - start, weight);
        }
      }
    }
    // The slowest message of any stage was part of some journey.
    for (const { station } of stages) if (all > 0) this.endToEnd.addMany(station.latency.percentiles().max ?? 0, 0);
  }

  private endOf(
    { latencySeconds, failed }: Passage,
    { next }: BatchedStage,
    seconds: number,
    endSeconds: number,
  ): number {
    const done = Math.min(endSeconds, seconds + latencySeconds);
    let end = done;
    for (const { stage, count } of done < endSeconds && !failed ? next : []) {
      const later = this.stages[stage];
      for (let left = Math.min(MOST_BRANCHES, this.chance.round(count)); left > 0; left--)
        end = Math.max(end, this.endOf(later.passages.draw(done, this.chance), later, done, endSeconds));
    }
    return end;
  }
}
