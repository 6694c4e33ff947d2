// What the stations of both engines share: their counts, and the life of the process in a pod.
import type { Pod, PodProcess } from "../pods/pod.js";
import type { OnSigterm } from "../pods/settings.js";

/** Totals since the start of the run, but for `backingOff`. */
export class Counts {
  readonly failedBy = { refused: 0, stoppedPod: 0, timedOut: 0, cutOff: 0 };
  arrived = 0;
  completed = 0;
  redelivered = 0;
  retried = 0;
  deadLettered = 0;
  expired = 0;
  backingOff = 0;
  throttledSeconds = 0;
}

/** What a station does with its own record of a process, at each turn of that life. */
export interface ProcessHooks<Own> {
  /** Those that have begun to work. `start` adds one. */
  living: Map<Pod, Own>;
  start(pod: Pod): Own;
  join(own: Own): void;
  leaveEndpoints(own: Own): void;
  stopTaking(own: Own): void;
  dropWork(own: Own, released: boolean): void;
  hasWork(own: Own): boolean;
  busySlots(own: Own): number;
  exited?(own: Own): void;
  now(): number;
}

export function processOf<Own extends { onDrained?: (seconds: number) => void }>(
  onSigterm: OnSigterm,
  hooks: ProcessHooks<Own>,
): PodProcess {
  const { living } = hooks;
  return {
    ready: (pod) => hooks.join(living.get(pod) ?? hooks.start(pod)),
    leaveEndpoints: (pod) => {
      const own = living.get(pod);
      if (own) hooks.leaveEndpoints(own);
    },
    sigterm: (pod, done) => {
      const own = living.get(pod);
      if (own) hooks.stopTaking(own);
      if (own && onSigterm !== "drain") hooks.dropWork(own, onSigterm === "release");
      if (own && hooks.hasWork(own)) own.onDrained = done;
      else done(hooks.now());
    },
    exit: (pod) => {
      const own = living.get(pod);
      if (!own) return;
      living.delete(pod);
      hooks.stopTaking(own);
      hooks.dropWork(own, false);
      hooks.exited?.(own);
    },
    busySlots: (pod) => {
      const own = living.get(pod);
      return own ? hooks.busySlots(own) : 0;
    },
  };
}
