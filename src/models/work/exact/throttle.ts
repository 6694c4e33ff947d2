import { MinHeap } from "../../../sim/heap.js";

/** Work that is this near its end, in slot-seconds, is not made to wait a whole period by a rounding error. */
const ROUNDING = 1e-9;

/**
 * The CPU of a pod that can run short of it. Its jobs share what there is equally and advance at one speed, so they
 * keep their order on a clock of the pod's own, and only the first needs a place among the station's finishes.
 *
 * A limit is a quota for each period: jobs run at full speed until it is used up, and then not at all until the next.
 */
export class Throttle {
  readonly finishes = new MinHeap();
  clock = 0;
  /** The id of the job that now stands among the station's finishes, or -1. */
  listed = -1;
  /** Its part of the station's `throttledSlots`. */
  throttledSlots = 0;
  /** The slots that the process, and the pod's share of its node, let run at full speed. Call `catchUp` before it changes. */
  mostSlots = Infinity;
  /** The slot-seconds that jobs have spent waiting for CPU. */
  withheldSeconds = 0;
  private readonly quota: number;
  private quotaLeft: number;
  private periodEnd: number;

  /** `periodSeconds` is 0 for a limit that acts as a slower CPU. `phase` is the share of the first period to come. */
  constructor(
    private readonly limitSlots: number,
    private readonly periodSeconds: number,
    phase: number,
    private stationClock: number,
    private seconds: number,
    private readonly counts: { throttledSeconds: number },
  ) {
    this.quota = limitSlots * periodSeconds;
    this.quotaLeft = this.quota;
    this.periodEnd = stationClock + phase * periodSeconds;
  }

  /** The speed of each job, as a mean over many periods. */
  meanSpeed(busy: number): number {
    const slots = Math.min(this.limitSlots, this.mostSlots);
    return busy > slots ? slots / busy : 1;
  }

  /** Call it before `busy` changes. */
  catchUp(busy: number, stationClock: number, nowSeconds: number): void {
    const elapsed = stationClock - this.stationClock;
    if (elapsed > 0) {
      const speed =
        this.periodSeconds === 0
          ? this.meanSpeed(busy)
          : this.spendQuota(Math.min(busy, this.mostSlots), elapsed) / (Math.max(1, busy) * elapsed);
      this.clock += elapsed * speed;
      this.withheldSeconds += busy * (1 - speed) * (nowSeconds - this.seconds);
    }
    this.stationClock = stationClock;
    this.seconds = nowSeconds;
  }

  /** How long it takes, on the station's clock, until the first job ends. */
  secondsToFirstFinish(busy: number): number {
    const work = Math.max(0, this.finishes.keys[0] - this.clock);
    const { periodSeconds } = this;
    if (periodSeconds === 0) return work / this.meanSpeed(busy);
    const rate = Math.min(busy, this.mostSlots);
    const toEnd = this.periodEnd - this.stationClock;
    const later = work * busy - Math.min(this.quotaLeft, rate * toEnd);
    if (later <= ROUNDING) return (work * busy) / rate;
    const perPeriod = Math.min(this.quota, rate * periodSeconds);
    const periods = Math.ceil((later - ROUNDING) / perPeriod) - 1;
    return toEnd + periods * periodSeconds + (later - periods * perPeriod) / rate;
  }

  /** Returns the slot-seconds that the quota grants in this time, to jobs that can use `rate` of them a second. */
  private spendQuota(rate: number, elapsed: number): number {
    const { periodSeconds, quota } = this;
    const toEnd = this.periodEnd - this.stationClock;
    const first = Math.min(this.quotaLeft, rate * Math.min(elapsed, toEnd));
    if (first > 0 && first === this.quotaLeft) this.counts.throttledSeconds += periodSeconds;
    this.quotaLeft -= first;
    if (elapsed < toEnd) return first;
    const periods = Math.floor((elapsed - toEnd) / periodSeconds);
    const last = Math.min(quota, rate * Math.max(0, elapsed - toEnd - periods * periodSeconds));
    this.quotaLeft = quota - last;
    if (rate * periodSeconds > quota)
      this.counts.throttledSeconds += (last === quota ? periods + 1 : periods) * periodSeconds;
    this.periodEnd += (periods + 1) * periodSeconds;
    return first + periods * Math.min(quota, rate * periodSeconds) + last;
  }
}
