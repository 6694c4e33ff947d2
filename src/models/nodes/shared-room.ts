// A node pool as one workload meets it, when the others that share it are simulated apart.

import { minBy } from "es-toolkit";
import type { Kernel } from "../../sim/kernel.js";
import { stepAt } from "../../sim/signal.js";
import { Phase } from "../phase.js";
import type { Placement, Pod } from "../pods/pod.js";
import type { Workload } from "../pods/workload.js";
import { type NodesOverTime, SharedNodes } from "./shared-nodes.js";

/** Steps, of which the first is at 0 s or before. */
export interface RoomOverTime {
  seconds: number[];
  /** How many of the workload's pods the ready nodes hold. */
  pods: number[];
  /** The pool is at its maximum. */
  isFull: boolean[];
  /** How long a new node takes to come. */
  waitSeconds: number;
  /** Whether one of its pods had to wait for a node. */
  hasWaited: boolean;
  /** When the node autoscaler evicted each of its pods, and how old that pod was. None is evicted in its first `safeSeconds`. */
  evictions: { seconds: number[]; ageSeconds: number[]; graceSeconds?: number; safeSeconds?: number };
  /** Set if some pods in the pool can use more CPU than they request. */
  shared?: NodesOverTime;
}

/** If not, the workload runs as it would with no pool. */
export function isFelt({ hasWaited, evictions, shared }: RoomOverTime): boolean {
  return hasWaited || evictions.seconds.length > 0 || Boolean(shared?.isCrowded);
}

/** The same, for a run that starts this much later. */
export function roomFrom(room: RoomOverTime, fromSeconds: number): RoomOverTime {
  const moved = <T extends { seconds: number[] }>(steps: T): T => ({
    ...steps,
    seconds: steps.seconds.map((at) => at - fromSeconds),
  });
  const { shared } = room;
  return {
    ...moved(room),
    evictions: moved(room.evictions),
    shared: shared && { ...shared, nodes: shared.nodes.map(moved) },
  };
}

/** A pod beyond the room waits until there is some, or until a node that was started for it would be ready. */
export class SharedRoom implements Placement {
  private readonly placed = new Set<Pod>();
  private readonly waiting = new Map<Pod, () => void>();
  private readonly nodes?: SharedNodes;
  private isWatching = false;

  constructor(
    private readonly kernel: Kernel,
    private readonly room: RoomOverTime,
    workload: Workload,
  ) {
    this.nodes = room.shared && new SharedNodes(kernel, room.shared);
    const { seconds, ageSeconds, graceSeconds, safeSeconds = 0 } = room.evictions;
    for (const [index, at] of seconds.entries())
      if (at >= 0)
        kernel.at(at, Phase.podChange, () => {
          const staying = [...this.placed].filter((pod) => !pod.deleting && !(at - pod.startedAtSeconds < safeSeconds));
          const pod = minBy(staying, ({ createdAtSeconds }) => Math.abs(at - createdAtSeconds - ageSeconds[index]));
          if (pod) workload.evict(pod, "node-scale-down", graceSeconds);
        });
  }

  place(pod: Pod, bound: () => void): void {
    this.waiting.set(pod, bound);
    this.admit();
    if (this.waiting.has(pod))
      this.kernel.after(this.room.waitSeconds, Phase.podChange, () => this.room.isFull[this.step] || this.bind(pod));
  }

  release(pod: Pod): void {
    this.waiting.delete(pod);
    if (!this.placed.delete(pod)) return;
    this.nodes?.remove(pod);
    this.admit();
  }

  private get step(): number {
    return stepAt(this.room.seconds, this.kernel.nowSeconds);
  }

  private bind(pod: Pod): void {
    const bound = this.waiting.get(pod);
    this.waiting.delete(pod);
    if (!bound || pod.deleting) return;
    this.placed.add(pod);
    this.nodes?.add(pod);
    bound();
  }

  private admit(): void {
    const { room, step } = this;
    for (const pod of this.waiting.keys()) {
      if (this.placed.size >= room.pods[step]) break;
      this.bind(pod);
    }
    if (this.waiting.size === 0 || this.isWatching || step + 1 === room.seconds.length) return;
    this.isWatching = true;
    this.kernel.at(room.seconds[step + 1], Phase.podChange, () => {
      this.isWatching = false;
      this.admit();
    });
  }
}
