import { SignalReader } from "../../../sim/signal.js";
import { type Bursts, burstsOf } from "../arrivals.js";
import type { Demand } from "../settings.js";
import type { StationContext } from "../station.js";
import { Chance } from "./chance.js";

/** A step ends where the load has moved by this share. */
const STEADY_WITHIN = 0.03;
/** Smaller bursts, such as the rows of a log, count as ordinary arrivals of their second. */
const SMALLEST_BURST = 2;
/** The load of a log is its mean over this many seconds. */
const LOG_WINDOW_SECONDS = 10;
const BLOCK = 600;

/**
 * The arrivals of a load, as a count for each second. They are drawn for whole seconds, wherever the steps end, so they
 * depend on the load and the seed alone.
 */
export class ArrivalCounts {
  negativeAtSeconds: number | undefined;
  readonly startingRate: number;
  /** The arrivals a second that the load called for, over the last `take`. */
  rate = 0;
  private readonly load: SignalReader;
  private readonly chance: Chance;
  private readonly bursts: Bursts[];
  private readonly logs: Bursts[];
  private readonly counts = new Float64Array(BLOCK);
  private readonly rates = new Float64Array(BLOCK);
  /** Whether the rate hardly moves in the whole block. */
  private isLevel = false;
  private blockSeconds = -BLOCK;
  private seconds = 0;
  /** Of the second that `seconds` lies in. */
  private taken = 0;
  private stretchEndSeconds = 0;
  private stretchRate = 0;
  private owed = 0.5;

  constructor(
    private readonly demand: Pick<Demand, "load" | "arrivals">,
    private readonly context: Pick<StationContext, "seed" | "streamPrefix" | "endSeconds">,
  ) {
    const { seed, streamPrefix } = context;
    this.load = new SignalReader(demand.load, seed, `${streamPrefix}load`);
    this.chance = new Chance(seed, `${streamPrefix}arrivals`);
    this.startingRate = Math.max(0, this.load.valueAt(0)) || 0;
    const bursts = burstsOf(this.load);
    this.bursts = bursts.filter(({ meanCount }) => meanCount >= SMALLEST_BURST);
    this.logs = bursts.filter(({ meanCount }) => meanCount < SMALLEST_BURST);
    this.refill();
  }

  /** Whether the load now is nearly what it was in the last `take`. */
  get goesOn(): boolean {
    return (
      Math.abs(this.rates[Math.floor(this.seconds) - this.blockSeconds] - this.rate) <= (STEADY_WITHIN / 3) * this.rate
    );
  }

  /** How far the next step can go, up to `limitSeconds`, with no burst and little change of load. */
  steadyUntil(limitSeconds: number): number {
    const { rates, blockSeconds } = this;
    let until = Math.min(limitSeconds, blockSeconds + BLOCK);
    for (const { nextSeconds } of this.bursts) until = Math.min(until, nextSeconds);
    if (this.isLevel) return until;
    const first = Math.floor(this.seconds) - blockSeconds;
    const margin = STEADY_WITHIN * rates[first];
    for (let cell = first + 1; blockSeconds + cell < until; cell++)
      if (Math.abs(rates[cell] - rates[first]) > margin) return blockSeconds + cell;
    return until;
  }

  /** The arrivals up to a time that `steadyUntil` allows, without the bursts. */
  take(untilSeconds: number): number {
    const { counts, rates, blockSeconds, seconds } = this;
    const first = Math.floor(seconds) - blockSeconds;
    const last = Math.floor(untilSeconds) - blockSeconds;
    let count = -this.taken;
    let expected = -rates[first] * (seconds - blockSeconds - first);
    for (let cell = first; cell < last; cell++) {
      count += counts[cell];
      expected += rates[cell];
    }
    const part = untilSeconds - blockSeconds - last;
    this.taken = part > 0 ? Math.round(counts[last] * part) : 0;
    this.rate =
      first === last ? rates[first] : (expected + (part > 0 ? rates[last] * part : 0)) / (untilSeconds - seconds);
    this.seconds = untilSeconds;
    if (last === BLOCK) this.refill();
    return count + this.taken;
  }

  /** The arrivals of the bursts that are due now. */
  takeBursts(): number {
    let count = 0;
    if (this.seconds >= this.context.endSeconds) return 0;
    for (const bursts of this.bursts) while (bursts.nextSeconds <= this.seconds) count += bursts.take();
    return count;
  }

  /** All the arrivals that are still to come. It uses them up. */
  takeAll(): number {
    const { endSeconds } = this.context;
    let count = 0;
    while (this.seconds < endSeconds) count += this.takeBursts() + this.take(this.steadyUntil(endSeconds));
    return count;
  }

  private refill(): void {
    const { counts, rates, chance } = this;
    const even = this.demand.arrivals === "even";
    this.blockSeconds += BLOCK;
    const cells = Math.min(BLOCK, Math.ceil(this.context.endSeconds - this.blockSeconds));
    this.isLevel = this.logs.length === 0;
    for (let cell = 0, end = 0; cell < cells; cell = end) {
      const from = this.blockSeconds + cell;
      const isWhole = from + 1 <= this.stretchEndSeconds;
      const rate = isWhole ? this.stretchRate : this.meanRate(from);
      end = isWhole ? Math.min(cells, Math.floor(this.stretchEndSeconds) - this.blockSeconds) : cell + 1;
      for (let each = cell; each < end; each++) rates[each] = rate;
      this.isLevel &&= Math.abs(rate - rates[0]) <= (STEADY_WITHIN / 3) * rates[0];
      if (!even) chance.fillPoisson(counts, cell, end, rate);
      for (let each = cell; even && each < end; each++) {
        counts[each] = Math.floor(this.owed + rate);
        this.owed += rate - counts[each];
      }
    }
    for (const log of this.logs) this.addLog(log);
  }

  private addLog(log: Bursts): void {
    const { counts, rates, blockSeconds } = this;
    for (let first = 0; first < BLOCK; first += LOG_WINDOW_SECONDS) {
      let total = 0;
      while (log.nextSeconds < blockSeconds + first + LOG_WINDOW_SECONDS) {
        const cell = Math.floor(log.nextSeconds) - blockSeconds;
        const count = log.take();
        counts[cell] += count;
        total += count;
      }
      for (let cell = first; cell < first + LOG_WINDOW_SECONDS; cell++) rates[cell] += total / LOG_WINDOW_SECONDS;
    }
  }

  /** Over the second that begins here. */
  private meanRate(fromSeconds: number): number {
    const { load } = this;
    const { endSeconds } = this.context;
    const to = Math.min(fromSeconds + 1, endSeconds);
    let total = 0;
    for (let at = fromSeconds; at < to; at = this.stretchEndSeconds) {
      if (at >= this.stretchEndSeconds) {
        this.stretchEndSeconds = Math.min(endSeconds, load.steadyUntil(at));
        const rate = load.valueAt((at + this.stretchEndSeconds) / 2);
        if (rate < -1e-9) this.negativeAtSeconds ??= at;
        this.stretchRate = Math.max(0, rate) || 0;
      }
      total += this.stretchRate * (Math.min(to, this.stretchEndSeconds) - at);
    }
    return total / (to - fromSeconds);
  }
}
