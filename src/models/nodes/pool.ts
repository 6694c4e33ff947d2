import type { Kernel } from "../../sim/kernel.js";
import { Level } from "../../sim/level.js";
import { Phase } from "../phase.js";
import type { Placement, Pod } from "../pods/pod.js";
import { type Footprint, footprintOf } from "../pods/template.js";
import type { Workload } from "../pods/workload.js";
import { Ranking } from "./ranking.js";
import type { NodeSettings } from "./settings.js";

export type { NodeSettings };

export interface Tenant extends Footprint {
  pod: Pod;
  workload: Workload;
  bound: () => void;
}

/** Free room, in each of the things that a node runs out of. */
export interface Room extends Footprint {
  pods: number;
}

export interface Node {
  id: number;
  state: "starting" | "ready" | "draining";
  tenants: Map<Pod, Tenant>;
  room: Room;
  /** It grows whenever the room or the state changes. */
  changes: number;
  /** Since when the autoscaler has found it removable. */
  unneededSinceSeconds?: number;
  /** Until then, cluster-autoscaler does not ask again whether it can go. */
  recheckAtSeconds?: number;
}

export function fits(room: Room, { cpuMillicores, memoryBytes }: Footprint): boolean {
  return room.pods >= 1 && room.cpuMillicores >= cpuMillicores && room.memoryBytes >= memoryBytes;
}

/** Takes a pod's share out of the room, or with a `count` of -1 gives it back. */
export function occupy(room: Room, { cpuMillicores, memoryBytes }: Footprint, count = 1): void {
  room.pods -= count;
  room.cpuMillicores -= count * cpuMillicores;
  room.memoryBytes -= count * memoryBytes;
}

/** The nodes and the pods on them. A pod goes to the emptiest node that it fits, as the scheduler prefers. */
export class NodePool {
  readonly nodes: Node[] = [];
  readonly size = new Level(0);
  /** Pods that fit nowhere, oldest first. */
  readonly waiting = new Map<Pod, Tenant>();
  /** It grows whenever the room on some node changes. */
  changes = 0;
  onWaiting: () => void = () => {};
  private readonly nodeOf = new Map<Pod, Node>();
  /** For each workload, the ready nodes that one more of its pods fits on, the emptiest first. */
  private readonly choices = new Map<Workload, { footprint: Footprint; nodes: Ranking<Node> }>();
  /** Of the workloads' pods, those that are not larger than another in both ways. */
  private smallest: Footprint[] = [];
  private added = 0;

  constructor(
    readonly kernel: Kernel,
    readonly settings: NodeSettings,
  ) {
    while (this.nodes.length < (settings.initial ?? settings.min)) this.add(true);
  }

  placementFor(workload: Workload): Placement {
    const footprint = footprintOf(workload.spec.template);
    const nodes = new Ranking<Node>((a, b) => (this.freeShare(a) - this.freeShare(b) || b.id - a.id) > 0);
    this.choices.set(workload, { footprint, nodes });
    const covers = (a: Footprint, b: Footprint): boolean => fits({ ...a, pods: 1 }, b);
    if (!this.smallest.some((other) => covers(footprint, other)))
      this.smallest = [...this.smallest.filter((other) => !covers(other, footprint)), footprint];
    for (const node of this.nodes) this.rank(node);
    return {
      place: (pod, bound) => this.place({ ...footprint, pod, workload, bound }),
      release: (pod) => this.release(pod),
    };
  }

  /** The ready nodes that could take one more pod of some workload. In a packed pool they are few. */
  nodesWithRoom(): Node[] {
    return this.nodes.filter(({ state, room }) => state === "ready" && this.smallest.some((pod) => fits(room, pod)));
  }

  emptyRoom(): Room {
    const { cpuMillicores, memoryBytes, maxPods } = this.settings;
    return { cpuMillicores, memoryBytes, pods: maxPods };
  }

  /** A `warm` node was there before the run. */
  add(warm: boolean): void {
    const node: Node = {
      id: this.added++,
      state: warm ? "ready" : "starting",
      tenants: new Map(),
      room: this.emptyRoom(),
      changes: 0,
    };
    this.nodes.push(node);
    this.size.add(1, this.kernel.nowSeconds);
    this.rank(node);
    if (warm) return;
    this.kernel.after(this.settings.startupSeconds, Phase.podChange, () => this.uncordon(node));
  }

  /** Closes a node to new pods. It goes with its last one. */
  cordon(node: Node): void {
    node.state = "draining";
    this.rank(node);
    this.removeIfDrained(node);
  }

  /** Opens a node to pods. */
  uncordon(node: Node): void {
    node.state = "ready";
    this.rank(node);
    this.placeWaiting();
  }

  private place(tenant: Tenant): void {
    if (this.bind(tenant)) return;
    const { initial, max } = this.settings;
    if (tenant.pod.createdAtSeconds < 0 && initial === undefined && this.nodes.length < max) {
      this.add(true);
      if (this.bind(tenant)) return;
    }
    this.waiting.set(tenant.pod, tenant);
    this.onWaiting();
  }

  private bind(tenant: Tenant): boolean {
    const best = this.choices.get(tenant.workload)?.nodes.first;
    if (!best) return false;
    best.tenants.set(tenant.pod, tenant);
    occupy(best.room, tenant);
    this.nodeOf.set(tenant.pod, best);
    this.touch(best);
    tenant.pod.node = best.id;
    tenant.bound();
    return true;
  }

  private rank(node: Node): void {
    node.changes = ++this.changes;
    for (const { footprint, nodes } of this.choices.values()) {
      if (node.state === "ready" && fits(node.room, footprint)) nodes.set(node);
      else nodes.delete(node);
    }
  }

  private freeShare({ room }: Node): number {
    return room.cpuMillicores / this.settings.cpuMillicores + room.memoryBytes / this.settings.memoryBytes;
  }

  private release(pod: Pod): void {
    this.waiting.delete(pod);
    const node = this.nodeOf.get(pod);
    const tenant = node?.tenants.get(pod);
    if (!node || !tenant) return;
    this.nodeOf.delete(pod);
    node.tenants.delete(pod);
    occupy(node.room, tenant, -1);
    this.touch(node);
    this.removeIfDrained(node);
    this.placeWaiting();
  }

  private placeWaiting(): void {
    const full = new Set<Workload>();
    for (const [pod, tenant] of this.waiting) {
      if (full.size === this.choices.size) return;
      if (pod.deleting || full.has(tenant.workload)) continue;
      if (this.bind(tenant)) this.waiting.delete(pod);
      else full.add(tenant.workload);
    }
  }

  /** A pod joined or left the node. For Karpenter, that starts its quiet time again. */
  private touch(node: Node): void {
    this.rank(node);
    if (this.settings.autoscaler === "karpenter") node.unneededSinceSeconds = undefined;
  }

  private removeIfDrained(node: Node): void {
    if (node.state !== "draining" || node.tenants.size > 0) return;
    this.nodes.splice(this.nodes.indexOf(node), 1);
    this.size.add(-1, this.kernel.nowSeconds);
  }
}
