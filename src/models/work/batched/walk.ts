import type { Chance } from "./chance.js";
import type { Inflow } from "./lane.js";
import type { Load } from "./steady.js";
import type { WorkTimes } from "./work-times.js";

/** How long a stride is: at least, near an end of the line, and far from both. */
export const STRIDE_SECONDS = { shortest: 0.02, near: 1, far: 5 };
/** The time over which the variance of the completions is taken. A line that settles faster needs no walk. */
const SPELL_SECONDS = 15;
/** Erlang's C falls by this much for each square root of the servers that is spare. */
const SPARE_ROOTS = Math.sqrt(Math.PI / 2);

/**
 * The number of messages in a lane that has not settled. It moves as Brownian motion with the drift and the variance
 * of the arrivals and completions, turns back where servers go idle, and stops at the queue limit.
 */
export class Walk {
  /** Messages a second: how fast the number grows, and its variance. */
  drift = 0;
  variance = 0;
  // The last stride.
  after = 0;
  refused = 0;
  /** The completions that busy servers would have made, on average. */
  able = 0;
  wentIdle = false;
  wasFull = false;
  private serviceDispersion = 1;
  private floor = 0;
  private top = Infinity;
  private nearSeconds = STRIDE_SECONDS.near;

  constructor(
    private readonly load: Load,
    private readonly chance: Chance,
    private readonly work: WorkTimes,
  ) {}

  /** Call it when the load has changed. `places` is how many messages may wait. */
  prepare({ rate, dispersion }: Inflow, places: number): void {
    const { load, work } = this;
    const { servers, capacity, slots } = load;
    this.serviceDispersion = load.isShared ? 1 : work.dispersionOver(SPELL_SECONDS / load.slowdown);
    this.variance = rate * dispersion + capacity * this.serviceDispersion;
    this.drift = rate - capacity;
    this.top = slots + places;
    // Turning back this far below the servers leaves the walk above them for the share of time that Erlang's C gives.
    const below = SPARE_ROOTS * Math.sqrt(servers * work.peakednessOf(dispersion));
    this.floor = Math.max(0, Math.min(servers - below, rate * load.jobSeconds));
    // One stride must not reach both ends.
    const crossingSeconds = (this.top - this.floor) ** 2 / (9 * this.variance);
    this.nearSeconds = Math.max(STRIDE_SECONDS.near / 4, Math.min(STRIDE_SECONDS.near, crossingSeconds));
  }

  /** A stride that the drift carries to an end stops there. The last one of a step takes what is left. */
  strideSeconds(held: number, leftSeconds: number): number {
    const { drift, variance, top } = this;
    const { servers } = this.load;
    const ahead = drift < 0 ? held - servers : top - held;
    const isFar = Math.min(held - servers, top - held) > 3 * Math.sqrt(variance * STRIDE_SECONDS.far);
    const toEnd = ahead * Math.abs(drift) > 2 * variance ? ahead / Math.abs(drift) : Infinity;
    const seconds = Math.max(STRIDE_SECONDS.shortest, Math.min(isFar ? STRIDE_SECONDS.far : this.nearSeconds, toEnd));
    return leftSeconds < 1.2 * seconds ? leftSeconds : seconds;
  }

  stride(before: number, arrivals: number, seconds: number): void {
    const { chance, floor } = this;
    const { capacity, jobSeconds } = this.load;
    // While slots are still filling, fewer jobs end than the capacity allows.
    const empty = Math.max(0, floor - before);
    const fillSeconds = empty / Math.max(1e-9, this.drift + capacity - before / jobSeconds);
    this.able = Math.max(0, capacity * seconds - (Math.min(seconds, fillSeconds / 2) * empty) / jobSeconds);
    const change = arrivals - this.able - Math.sqrt(this.able * this.serviceDispersion) * chance.normal();
    const top = Math.max(this.top, before);
    const idle = Math.max(0, Math.min(floor, before) - (before + (change - this.reach(change, seconds)) / 2));
    const over = top === Infinity ? 0 : before + (change + this.reach(change, seconds)) / 2 - top;
    this.refused = over > 0 ? Math.min(arrivals, chance.round(over)) : 0;
    const after = chance.round(before + change + idle - this.refused);
    this.after = Math.max(0, Math.min(after, top, before + arrivals - this.refused));
    this.wentIdle = idle > 0 || this.after <= floor;
    this.wasFull = over > 0;
  }

  /** How far the path is from the straight line between its ends, at this share of a stride. */
  detour(along: number, seconds: number): number {
    return Math.sqrt(this.variance * seconds * along * (1 - along)) * this.chance.normal();
  }

  /** A wait that is held at a limit keeps coming back to it. This is how far below the limit it is. */
  belowLimitSeconds(seconds: number): number {
    const { variance, drift } = this;
    const messages = Math.min(Math.sqrt(variance * seconds), drift > 0 ? variance / (2 * drift) : Infinity);
    return (this.chance.exponential() * messages) / this.load.capacity;
  }

  /** A wait that met its limit in mid-stride was cut back there. This is how far below the limit that leaves it at the end. */
  overshootSeconds(firstWait: number, lastWait: number, limitSeconds: number, seconds: number): number {
    if (!(2 * lastWait > limitSeconds)) return 0;
    const { capacity } = this.load;
    const longest = (firstWait + lastWait + this.reach((lastWait - firstWait) * capacity, seconds) / capacity) / 2;
    return longest > limitSeconds ? longest - lastWait : 0;
  }

  /** A Brownian path with this change reaches `(change ± reach) / 2` at its highest and its lowest. */
  private reach(change: number, seconds: number): number {
    return Math.sqrt(change * change + 2 * this.variance * seconds * this.chance.exponential());
  }
}
