import type { ObservedPod } from "../hpa/observation.js";
import type { NodeCpu } from "../work/exact/node-cpu.js";

/** `starting` is any running pod that is not ready, so also one that has crashed or lost its readiness. */
export type PodState = "pending" | "starting" | "ready" | "terminating" | "gone";

export type DeletionCause = "scale-down" | "rollout" | "eviction" | "node-scale-down" | "spot-reclaim" | "job-ended";

/** Pods that exist when a run starts were made this long before it. */
export const WARM_AGE_SECONDS = 3600;

export interface Interruption {
  seconds: number;
  jobs: number;
  by: "crash" | "deletion";
}

/** A pod's process ended, or the pod turned unready, without being deleted. */
export interface Setback {
  seconds: number;
  /** `crash` and `unready` are scripted. */
  kind: "oomKilled" | "livenessProbe" | "readinessProbe" | "crash" | "unready";
  /** When the pod was ready again, if it was. */
  untilSeconds?: number;
}

export class Pod implements ObservedPod {
  state: PodState = "pending";
  phase: ObservedPod["phase"] = "Pending";
  ready = false;
  deleting = false;
  /** False until it has a node. With no node pool, every pod has one from the start. */
  scheduled = false;
  node: number | undefined;
  /** Set if it shares its node with the pods of other scenarios. */
  nodeCpu: NodeCpu | undefined;
  /** Breaks ties on scale-down, as a UID does. */
  uid: number;
  restarts = 0;
  /** Crashes since it last ran ten minutes without one. It sets the restart delay. */
  recentCrashes = 0;
  /** Counts the lives of its process, so that an event meant for an earlier one is dropped. */
  life = 0;
  startedAtSeconds = Number.NaN;
  /** Negative infinity for a pod that is long past its start-up, and NaN while no process runs. */
  runningSinceSeconds = Number.NaN;
  readyChangedAtSeconds = Number.NaN;
  readyAtSeconds: number | undefined;
  deletedAtSeconds: number | undefined;
  sigtermAtSeconds: number | undefined;
  goneAtSeconds: number | undefined;
  cause: DeletionCause | undefined;
  killed = false;
  /** For a Job's pod: its process calls this, with the time, when it has done all that it will. */
  onDone: ((seconds: number) => void) | undefined;
  /** Its process calls this, with the time, when it passes the memory limit. */
  onOutOfMemory: ((seconds: number) => void) | undefined;
  setbacks: Setback[] | undefined;
  interrupted = 0;
  wastedSeconds = 0;
  /** Each time that its process ended with work in hand. */
  interruptions: Interruption[] | undefined;

  constructor(
    readonly id: number,
    readonly createdAtSeconds: number,
    readonly revision: number,
    readonly ordinal: number,
  ) {
    // Until it is ready, the newest loses a tie. Then a replay with a fixed start-up does not depend on the seed.
    this.uid = -id;
  }

  setBack(kind: Setback["kind"], seconds: number): void {
    this.setbacks ??= [];
    this.setbacks.push({ seconds, kind });
  }

  interrupt(jobs: number, seconds: number): void {
    this.interrupted += jobs;
    this.interruptions ??= [];
    this.interruptions.push({ seconds, jobs, by: this.deleting ? "deletion" : "crash" });
  }
}

/** The process inside the pods. A replay has none. */
export interface PodProcess {
  /** The pod can work: it turned ready, for the first time or again, or it pulls work and is about to. */
  ready(pod: Pod): void;
  /** The pod lost its readiness or was deleted: a load balancer will stop sending to it. */
  leaveEndpoints(pod: Pod): void;
  /** It must call `done`, with the time, once it holds no more work. */
  sigterm(pod: Pod, done: (seconds: number) => void): void;
  /** The process ended, and whatever it held is lost. */
  exit(pod: Pod): void;
  busySlots(pod: Pod): number;
  /** Only a service on the exact engine can keep a probe waiting. It calls `answer` within the timeout. */
  probe?(pod: Pod, timeoutSeconds: number, answer: (passed: boolean) => void): void;
  /** Sends this share of the requests to the pods of one revision, and the rest to the others. */
  route?(revision: number, share: number): void;
}

/** Finds nodes for pods. */
export interface Placement {
  /** Calls `bound` now, or when there is room. */
  place(pod: Pod, bound: () => void): void;
  release(pod: Pod): void;
}
