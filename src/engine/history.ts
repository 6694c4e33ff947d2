// What a detailed run keeps of one target: every decision and every pod.
import type { Decision } from "../models/hpa/decision.js";
import type { Pod } from "../models/pods/pod.js";
import { lazyArray, PackedList } from "./packed-list.js";
import type { PodRecord } from "./result.js";

/** Over all targets. Up to here, which is a month of one target, packing would cost more time than it is worth. */
export const LONG_RUN_SYNCS = 200_000;
/** A pod is packed once this many later ones exist. By then most are gone, and their records final. */
const RECENT_PODS = 4096;

type Lifetime = Omit<PodRecord, "name"> & { suffix: number };

export interface TargetLog {
  addDecision(decision: Decision): void;
  addPod(pod: Pod): void;
  decisions(): Decision[];
  pods(): PodRecord[];
}

/** Pods are named after the target, with their ordinal if they are `ordered`, else their id. */
export function plainHistory(name: string, ordered: boolean): TargetLog {
  const decisions: Decision[] = [];
  const pods: Pod[] = [];
  return {
    addDecision: (decision) => decisions.push(decision),
    addPod: (pod) => pods.push(pod),
    decisions: () => decisions,
    pods: () => pods.map((pod) => named(name, lifetimeOf(pod, ordered))),
  };
}

/** For a long run. A year has two million decisions, which as objects would take more than a gigabyte. */
export function packedHistory(name: string, ordered: boolean): TargetLog {
  const decisions = new PackedList<Decision>(new Set(["metric", "limitedBy"]));
  const lifetimes = new PackedList<Lifetime>();
  const recent: Pod[] = [];
  /** Those that were still there when their turn came, by place. */
  const longLived = new Map<number, Pod>();
  return {
    addDecision: (decision) => decisions.push(decision),
    addPod: (pod) => {
      if (recent.push(pod) < 2 * RECENT_PODS) return;
      for (const old of recent.splice(0, RECENT_PODS)) {
        if (old.state !== "gone") longLived.set(lifetimes.length, old);
        lifetimes.push(lifetimeOf(old, ordered));
      }
    },
    decisions: () => lazyArray(decisions.length, (row) => decisions.at(row)),
    pods: () =>
      lazyArray(lifetimes.length + recent.length, (place) => {
        const pod = place < lifetimes.length ? longLived.get(place) : recent[place - lifetimes.length];
        return named(name, pod ? lifetimeOf(pod, ordered) : lifetimes.at(place));
      }),
  };
}

function named(target: string, { suffix, ...lifetime }: Lifetime): PodRecord {
  return { name: `${target}-${suffix}`, ...lifetime };
}

function lifetimeOf(pod: Pod, ordered: boolean): Lifetime {
  return {
    suffix: ordered ? pod.ordinal : pod.id,
    // To a reader, a pod from before the run starts with the run.
    createdAtSeconds: Math.max(0, pod.createdAtSeconds),
    readyAtSeconds: pod.readyAtSeconds === undefined ? undefined : Math.max(0, pod.readyAtSeconds),
    deletedAtSeconds: pod.deletedAtSeconds,
    sigtermAtSeconds: pod.sigtermAtSeconds,
    goneAtSeconds: pod.goneAtSeconds,
    cause: pod.cause,
    killed: pod.killed,
    interrupted: pod.interrupted,
    interruptions: pod.interruptions,
    wastedSeconds: pod.wastedSeconds,
    restarts: pod.restarts,
    setbacks: pod.setbacks,
    node: pod.node,
  };
}
