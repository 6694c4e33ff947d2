import { MinHeap } from "../../sim/heap.js";
import type { Pod } from "../pods/pod.js";
import type { Job } from "./jobs.js";
import { slotsAtFullSpeed, type WorkerSettings } from "./settings.js";

/** What the pods of one target did. */
export class Tally {
  completed = 0;
  interrupted = 0;
  wastedSeconds = 0;
}

/** One life of the process in a pod. */
export class Worker {
  readonly concurrency: number;
  /** Whether it accepts more work. */
  taking = false;
  busy = 0;
  /** Jobs that wait inside the pod, as a list linked through `Job.next`. */
  buffered = 0;
  bufferHead: Job | undefined = undefined;
  bufferTail: Job | undefined = undefined;
  /** The messages that it waits for, in the queue's line of idle receivers. */
  receivers = 0;
  /** The sum of finish times less start times, so that no update needs the time of the last one. */
  busyBalance = 0;
  onDrained: ((seconds: number) => void) | undefined = undefined;
  /** Present only if the CPU limit can bind. */
  readonly throttle: Throttle | undefined;

  constructor(
    readonly id: number,
    readonly pod: Pod,
    settings: WorkerSettings,
    readonly tally: Tally,
  ) {
    this.concurrency = settings.concurrency;
    const slots = slotsAtFullSpeed(settings);
    this.throttle = slots < settings.concurrency ? new Throttle(slots) : undefined;
  }

  /** The slot-seconds of work so far, less those that the CPU limit withheld. */
  workedSeconds(nowSeconds: number): number {
    return this.busyBalance + this.busy * nowSeconds - (this.throttle?.withheldSeconds(this.busy, nowSeconds) ?? 0);
  }
}

/**
 * A pod at its CPU limit shares the CPU equally among its jobs. They all advance at one speed, so they keep their
 * order on a clock of the pod's own, and only the first needs a place among the fleet's finishes.
 */
export class Throttle {
  readonly finishes = new MinHeap();
  clock = 0;
  /** The job that now stands among the fleet's finishes. */
  listed: Job | undefined = undefined;
  /** Its part of the fleet's `throttledSlots`. */
  throttledSlots = 0;
  private fleetClock = 0;
  private seconds = 0;
  private withheld = 0;

  constructor(private readonly slots: number) {}

  speed(busy: number): number {
    return busy > this.slots ? this.slots / busy : 1;
  }

  /** Call it before `busy` changes. */
  catchUp(busy: number, fleetClock: number, nowSeconds: number): void {
    this.clock += (fleetClock - this.fleetClock) * this.speed(busy);
    this.withheld = this.withheldSeconds(busy, nowSeconds);
    this.fleetClock = fleetClock;
    this.seconds = nowSeconds;
  }

  withheldSeconds(busy: number, nowSeconds: number): number {
    return this.withheld + Math.max(0, busy - this.slots) * (nowSeconds - this.seconds);
  }
}
