import type { Chance } from "./chance.js";
import type { WorkTimes } from "./work-times.js";

/** One line with its slots, under a load. */
export class Load {
  /** The pods that take from the line. */
  pods = 0;
  slots = 0;
  /** The slots that can run at full speed. Any more jobs share them. */
  servers = 0;
  /** How many times as long as usual a job takes. */
  slowdown = 1;
  /** How long a job holds a slot at full speed, on average. */
  jobSeconds = 0;
  /** Arrivals a second, over the completions that it is capable of. */
  utilization = 0;
  dispersion = 1;
  /** Roughly how long the line takes to forget the state that it is in. */
  settleSeconds = 0;

  /** Whether jobs share the servers before any has to wait. The spread of the work times then plays no part. */
  get isShared(): boolean {
    return this.slots > this.servers + 1;
  }

  /** Completions a second while every server is busy. */
  get capacity(): number {
    return this.servers / this.jobSeconds;
  }
}

export interface Held {
  running: number;
  waiting: number;
}

/** How a line behaves once it has settled under a load. */
export interface Steady {
  readonly refusedShare: number;
  readonly timedOutShare: number;
  /** Of the time, in periods in which a pod uses up its CPU quota. */
  readonly throttledShare: number;
  /** How many times as long jobs take because they share their servers, on average. */
  readonly stretch: number;
  readonly meanWaitSeconds: number;
  /** The wait that this share of the messages exceed. */
  waitExceededBy(share: number): number;
  /** How far the messages in this many pods lie from their means, at a moment. */
  drawDeviation(into: Held, pods: number, chance: Chance): void;
  /** Beside a wait that was drawn with `waitExceededBy(share)`. */
  drawLatency(share: number, waitSeconds: number, chance: Chance): number;
}

/** The chance that an arrival finds every server busy, by the bound of Janssen, van Leeuwaarden and Zwart on Erlang's C. */
export function chanceOfWaiting({ servers, utilization, dispersion }: Load, work: WorkTimes): number {
  if (utilization >= 1) return 1;
  // Hayward's rule: smoother arrivals act as Poisson arrivals do on more servers.
  const count = servers / Math.max(0.01, work.peakednessOf(dispersion));
  const spare = (1 - utilization) * Math.sqrt(count);
  if (spare > 6 || utilization === 0) return 0;
  const alpha = Math.sqrt(Math.max(0, -2 * count * (1 - utilization + Math.log(utilization))));
  const millsRatio = 2 / (alpha + Math.sqrt(alpha * alpha + 8 / Math.PI));
  const odds = Math.sqrt(2 * Math.PI) * Math.exp((alpha * alpha) / 2) - millsRatio;
  return Math.min(1, 1 / (utilization + spare * (odds + 2 / (3 * Math.sqrt(count)))));
}

/** Many servers on one line that turns nobody away. A wait is rare and exponential, and the formulas are close. */
export class ManyServers implements Steady {
  readonly refusedShare = 0;
  readonly throttledShare = 0;
  timedOutShare = 0;
  stretch = 1;
  meanWaitSeconds = 0;
  private waitingShare = 0;
  /** The mean time that the jobs beyond the servers are worth, when there are any. */
  private excessSeconds = 0;
  /** The part of that which fits in slots, and so slows all jobs instead of waiting. */
  private sharedSeconds = 0;
  private slowdown = 1;
  private jobSeconds = 0;
  private load = new Load();

  constructor(
    private readonly work: WorkTimes,
    private readonly patienceSeconds: number,
    /** Of the number of jobs that run in the whole station. */
    private readonly peakedness: number,
  ) {}

  take(load: Load, waitingShare: number): void {
    const { work } = this;
    const { servers, slots, utilization, capacity, jobSeconds, slowdown } = load;
    this.waitingShare = waitingShare;
    const shared = load.isShared;
    const spellSeconds = work.meanSeconds / (servers * (1 - utilization) ** 2);
    const variance = load.dispersion + (shared ? 1 : work.dispersionOver(spellSeconds));
    this.excessSeconds = variance / (2 * capacity * (1 - utilization));
    this.sharedSeconds = (slots - servers) / capacity;
    this.load = load;
    this.slowdown = slowdown;
    this.jobSeconds = jobSeconds;
    const beyondSlots = shared ? Math.exp(-this.sharedSeconds / this.excessSeconds) : 1;
    this.meanWaitSeconds = waitingShare * beyondSlots * this.excessSeconds;
    this.stretch = 1 + (waitingShare * (1 - beyondSlots) * this.excessSeconds) / jobSeconds;
    this.timedOutShare = work.shareAbove((this.patienceSeconds - this.meanWaitSeconds) / (slowdown * this.stretch));
  }

  waitExceededBy(share: number): number {
    return Math.max(0, this.excessExceededBy(share) - this.sharedSeconds);
  }

  drawDeviation(into: Held, pods: number, chance: Chance): void {
    const { servers, slots, utilization, capacity } = this.load;
    const lines = pods / this.load.pods;
    const mean = lines * servers * utilization;
    const rate = capacity * utilization;
    const excessSeconds = lines === 1 ? this.excessExceededBy(chance.uniform()) : 0;
    // Those beyond the servers are the arrivals of one wait. If there are none, a server is free.
    let count = excessSeconds > 0 ? servers + chance.poisson(rate * excessSeconds) : Infinity;
    for (let tries = 0; excessSeconds === 0 && count >= lines * servers && tries < 4; tries++)
      count = mean + (chance.poisson(mean) - mean) * Math.sqrt(this.peakedness);
    into.running = Math.min(count, lines * slots) - mean * this.stretch;
    into.waiting = lines === 1 ? Math.max(0, count - slots) - rate * this.meanWaitSeconds : 0;
  }

  drawLatency(share: number, waitSeconds: number, chance: Chance): number {
    const stretch = 1 + Math.min(this.sharedSeconds, this.excessExceededBy(share)) / this.jobSeconds;
    // Where hardly any wait, the share that spreads the samples evenly is better spent on the work.
    const workShare = this.waitingShare < (this.load.isShared ? 0.01 : 1e-4) ? share : chance.uniform();
    return waitSeconds + stretch * this.slowdown * this.work.exceededBy(workShare);
  }

  private excessExceededBy(share: number): number {
    return share < this.waitingShare ? this.excessSeconds * Math.log(this.waitingShare / share) : 0;
  }
}
