// A station is a queue or a service together with the work inside its pods. The rest of a run sees no more of it than this.

import type { Histogram } from "../../sim/histogram.js";
import type { Flow, Kernel } from "../../sim/kernel.js";
import type { PartitionLag } from "../kafka/settings.js";
import type { Pod, PodProcess } from "../pods/pod.js";
import type { OnSigterm } from "../pods/settings.js";
import type { NodeCpu } from "./exact/node-cpu.js";
import type { WorkerSettings } from "./settings.js";
import type { PodUse } from "./usage.js";

export interface Station extends Flow, Counters, Gauges {
  /** From arrival to first start. */
  readonly wait: Histogram;
  /** From arrival to completion. */
  readonly latency: Histogram;
  /** The load at 0 s, in arrivals a second. */
  readonly startingRate: number;
  /** When the load first came to less than zero, if it did. */
  readonly negativeLoadAtSeconds: number | undefined;

  /** Takes an arrival that an earlier stage has made, at a time that this station has not passed yet. */
  accept(seconds: number, journey: number): void;
  /** Present only for a Kafka topic. */
  partitionLags?(): PartitionLag[];
  /** The process that runs in one target's pods. It adds what those pods do to `tally`. */
  processFor(settings: WorkerSettings, onSigterm: OnSigterm, tally: Tally): PodProcess;
  /** Undefined while the pod's process has not begun to work. */
  useOf(pod: Pod): PodUse | undefined;
  /** Since when all the pods that take work have done the same amount of it. Unset if they are followed one by one. */
  readonly alikeSinceSeconds?: number;
  /** Present only for a service whose clients keep their connections: the pods that take requests and have none. */
  unconnectedPods?(): number;
  /** Makes all work, running or yet to come, take `factor` times as long. */
  slowDown(factor: number): void;
  /** Counts what is left at the end into the waiting times, and returns how much that is. */
  close(): number;
}

/** Totals since the start of the run. */
export interface Counters {
  readonly arrived: number;
  readonly completed: number;
  readonly redelivered: number;
  readonly retried: number;
  readonly deadLettered: number;
  readonly expired: number;
  readonly failedBy: Readonly<FailedBy>;
  readonly offeredSeconds: number;
  /** The length of the periods in which a pod used up its CPU quota, over all pods. */
  readonly throttledSeconds: number;
}

export interface FailedBy {
  refused: number;
  stoppedPod: number;
  timedOut: number;
  cutOff: number;
}

/** The state at this moment. */
export interface Gauges {
  /** Waiting for a slot, where a metric can see it. */
  readonly visible: number;
  readonly inFlight: number;
  /** Requests whose clients are waiting to try again. */
  readonly backingOff: number;
  /** As the broker reports it, and 0 if nothing is open. */
  readonly oldestAgeSeconds: number;
  /** The age of the oldest work that has not yet started, or NaN if there is none. */
  readonly longestWaitSeconds: number;
  /** The age of the oldest work that is not yet completed or lost, or NaN if there is none. */
  readonly longestLatencySeconds: number;
}

/** What the pods of one target did. */
export class Tally {
  completed = 0;
  interrupted = 0;
  wastedSeconds = 0;
}

/** The id of the first arrival that a message stems from, in a run with one stage, where nothing follows it. */
export const NO_JOURNEY = -1;

/** How a station announces what became of each message, in a run with several stages. */
export interface Outlet {
  /** A message arrived from outside. Returns the id of its journey. */
  begin(seconds: number): number;
  /** The message was completed, or else lost for good. */
  end(journey: number, seconds: number, completed: boolean): void;
  /** No pod let the request in. If it came from outside, its journey has no time. */
  turnAway(journey: number, seconds: number): void;
}

export interface StationContext {
  kernel: Kernel;
  seed: number;
  /** Goes before the name of each of its random streams, so that stages draw apart. */
  streamPrefix: string;
  endSeconds: number;
  /** Unset in a run with one stage. */
  outlet?: Outlet;
  /** Where the times go, if not to new histograms. */
  delays?: { wait: Histogram; latency: Histogram };
  /** The CPU of a pod's node. Unset if pods cannot want more than their node has. */
  nodeCpuOf?: (pod: Pod) => NodeCpu;
}

export function failedOf({ failedBy }: Counters): number {
  return failedBy.refused + failedBy.stoppedPod + failedBy.timedOut + failedBy.cutOff;
}

/** The backlog as the broker reports it. Kafka counts a message until its offset is committed, which is after it is done. */
export function lagOf(station: Station): number {
  return station.partitionLags?.().reduce((total, { lag }) => total + lag, 0) ?? station.visible + station.inFlight;
}
