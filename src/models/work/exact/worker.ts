import type { Pod } from "../../pods/pod.js";
import type { WorkerSettings } from "../settings.js";
import { NO_JOURNEY, type Tally } from "../station.js";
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

  constructor(
    readonly id: number,
    readonly pod: Pod,
    readonly settings: WorkerSettings,
    readonly tally: Tally,
  ) {
    this.concurrency = settings.concurrency;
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
