import { countUpTo } from "../../../sim/signal.js";
import type { Chance } from "./chance.js";

/** A message's latency is drawn from this many samples that arrived at about its time. */
const NEIGHBOURS = 32;

export interface Passage {
  latencySeconds: number;
  failed: boolean;
  /** Whether a pod let it in. */
  admitted: boolean;
}

/** What one stage's messages met, as samples. */
export class Passages {
  /** The arrivals from outside: from when, until when, and how many. */
  readonly starts: [number, number, number][] = [];
  private samples: (Passage & { count: number; arrivedAt: number })[] = [];
  private times: Float64Array | undefined;
  private totals = new Float64Array(0);

  begin(fromSeconds: number, toSeconds: number, count: number): void {
    if (count > 0) this.starts.push([fromSeconds, toSeconds, count]);
  }

  add(count: number, arrivedAt: number, latencySeconds: number, failed: boolean, admitted = true): void {
    if (count > 0) this.samples.push({ count, arrivedAt, latencySeconds, failed, admitted });
  }

  /** What became of a message that arrived at about this time. Call it once the run has ended. */
  draw(seconds: number, chance: Chance): Passage {
    const { samples } = this;
    if (samples.length === 0) return { latencySeconds: 0, failed: false, admitted: true };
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
    return samples[Math.min(last, place)];
  }
}
