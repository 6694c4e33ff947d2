import type { Pod } from "../../pods/pod.js";
import type { WorkerSettings } from "../settings.js";
import { NO_JOURNEY, type Tally } from "../station.js";
import { keepsMemory, type PodUse, RecentPeak, slotsInMemory } from "../usage.js";
import type { Claim, NodeCpu } from "./node-cpu.js";
import type { Throttle } from "./throttle.js";

export const NONE = -1;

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
  served = 0;
  /** Until then, it is slower than it will be. */
  warmAtSeconds = -Infinity;
  onDrained: ((seconds: number) => void) | undefined = undefined;
  /** Present only if it can run short of CPU. */
  throttle: Throttle | undefined = undefined;
  /** Present only if its node can. */
  share: NodeShare | undefined = undefined;
  /** With more slots busy than this, it is out of memory. */
  slotsInMemory: number;
  /** Present only if it keeps the memory that it has used. */
  readonly recentPeak: RecentPeak | undefined;
  /** Whatever joined its line before this time has got a slot. */
  lineClearedSeconds = -Infinity;

  constructor(
    readonly id: number,
    readonly pod: Pod,
    readonly settings: WorkerSettings,
    readonly tally: Tally,
  ) {
    this.concurrency = settings.concurrency;
    this.slotsInMemory = slotsInMemory(settings);
    this.recentPeak = keepsMemory(settings) ? new RecentPeak(settings) : undefined;
  }
}

export class WorkerUse implements PodUse {
  constructor(
    private readonly worker: Worker,
    private readonly station: { readonly now: number; readonly clock: number },
  ) {}

  get busySlots(): number {
    return this.worker.busy;
  }

  get keptSlots(): number {
    const { busy, recentPeak } = this.worker;
    return Math.max(busy, recentPeak?.at(this.station.now) ?? 0);
  }

  get workedSeconds(): number {
    const { busy, busyBalance, throttle } = this.worker;
    const { now, clock } = this.station;
    throttle?.catchUp(busy, clock, now);
    return busyBalance + busy * now - (throttle?.withheldSeconds ?? 0);
  }

  get served(): number {
    return this.worker.served;
  }
}

/** A pod's claim on its node, with what it takes to turn busy slots into CPU. */
export interface NodeShare extends Claim {
  node: NodeCpu;
  steadyMillicores: number;
  perSlotMillicores: number;
  limitSlots: number;
}

/** A message that a pod holds. Jobs are reused, so there are only ever as many as pods have held at once. */
export class Job {
  /** Whether a pod holds it now. The other fields mean nothing while none does. */
  held = false;
  /** The next in its pod's buffer, or the next unused job. */
  next: Job | undefined = undefined;
  /** NONE, unless the message has timed out, lost its pod or been retried: then the station tracks it under this id. */
  tracked = NONE;
  journey = NO_JOURNEY;
  arrivedAt = Number.NaN;
  receivedAt = Number.NaN;
  /** NaN while it waits in the buffer. */
  startedAt = Number.NaN;
  /** When its visibility or its client's patience runs out. NaN once it has. */
  deadline = Number.NaN;
  workSeconds = Number.NaN;
  /** Its key among the finishes. An entry there with any other key is stale. */
  finishKey = Number.NaN;

  constructor(
    readonly id: number,
    public worker: Worker,
  ) {}

  get running(): boolean {
    return !Number.isNaN(this.startedAt);
  }
}
