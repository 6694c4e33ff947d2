import { Histogram } from "../../sim/histogram.js";
import type { Flow } from "../../sim/kernel.js";
import { countUpTo } from "../../sim/signal.js";
import { sum } from "../../sim/statistics.js";
import { Chance } from "./chance.js";
import type { BatchedStation } from "./station.js";

/** The journeys that are drawn, and the most messages that are followed from one completion to one stage. */
const JOURNEYS = 40_000;
const MOST_BRANCHES = 16;
/** A message's latency is drawn from this many samples that arrived at about its time. */
const NEIGHBOURS = 32;
/** A stage sees its arrivals as spread evenly over a step, so no step is longer than this while they may bunch. */
const STEP_SECONDS = 5;

/** What one stage's messages met, as samples. */
export class Passages {
  /** The arrivals from outside: from when, until when, and how many. */
  readonly starts: [number, number, number][] = [];
  private samples: { count: number; arrivedAt: number; latencySeconds: number }[] = [];
  private times: Float64Array | undefined;
  private totals = new Float64Array(0);

  begin(fromSeconds: number, toSeconds: number, count: number): void {
    if (count > 0) this.starts.push([fromSeconds, toSeconds, count]);
  }

  add(count: number, arrivedAt: number, latencySeconds: number): void {
    if (count > 0) this.samples.push({ count, arrivedAt, latencySeconds });
  }

  /** The latency that this share of the nearby samples exceed is as likely as any. Call it once the run has ended. */
  drawLatency(seconds: number, chance: Chance): number {
    const { samples } = this;
    if (samples.length === 0) return 0;
    if (!this.times) {
      samples.sort((a, b) => a.arrivedAt - b.arrivedAt);
      this.times = Float64Array.from(samples, ({ arrivedAt }) => arrivedAt);
      let total = 0;
      this.totals = Float64Array.from(samples, ({ count }) => (total += count));
    }
    const { times, totals } = this;
    const after = countUpTo(times, seconds);
    const first = Math.max(0, Math.min(countUpTo(times, seconds - 1e-3), after - NEIGHBOURS / 2));
    const last = Math.min(samples.length - 1, after + NEIGHBOURS / 2);
    const before = totals[first] - samples[first].count;
    const place = countUpTo(totals, before + chance.uniform() * (totals[last] - before));
    return samples[Math.min(last, place)].latencySeconds;
  }
}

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
          this.endToEnd.addMany(this.drawEnd(stage, start, endSeconds) - start, weight);
        }
      }
    }
    // The slowest message of any stage was part of some journey.
    for (const { station } of stages) if (all > 0) this.endToEnd.addMany(station.latency.percentiles().max ?? 0, 0);
  }

  private drawEnd({ passages, next }: BatchedStage, seconds: number, endSeconds: number): number {
    const done = Math.min(endSeconds, seconds + passages.drawLatency(seconds, this.chance));
    let end = done;
    for (const { stage, count } of done < endSeconds ? next : [])
      for (let left = Math.min(MOST_BRANCHES, this.chance.round(count)); left > 0; left--)
        end = Math.max(end, this.drawEnd(this.stages[stage], done, endSeconds));
    return end;
  }
}
