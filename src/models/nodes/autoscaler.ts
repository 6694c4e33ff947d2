import { Phase } from "../phase.js";
import { amountOf } from "../pods/settings.js";
import type { Workload } from "../pods/workload.js";
import { drain } from "./drain.js";
import { fits, type Node, type NodePool, occupy, type Room, type Tenant } from "./pool.js";
import type { NodeBudget } from "./settings.js";

export const SCAN_SECONDS = 10;
const CLUSTER_AUTOSCALER = {
  youngPodSeconds: 2,
  drainsAtOnce: 1,
  removalsAtOnce: 10,
  delayAfterFailureSeconds: 180,
};
const KARPENTER = { batchSeconds: 1, recheckSeconds: 15 };
const DEFAULT_BUDGETS: NodeBudget[] = [{ nodes: { percent: 10 }, empty: true, underutilized: true }];

/** For each workload, the evictions that the nodes found removable so far in a scan would take. */
type Evictions = Map<Workload, number>;

/** Adds nodes for pods that fit nowhere, and drains nodes whose pods fit elsewhere. It sees requests, never use. */
export class NodeAutoscaler {
  private readonly karpenter: boolean;
  private lastAddSeconds = -Infinity;
  private lastFailureSeconds = -Infinity;
  private batching = false;

  constructor(
    private readonly pool: NodePool,
    private readonly onDrain: (node: Node, pods: number) => void,
  ) {
    const { kernel, settings } = pool;
    this.karpenter = settings.autoscaler === "karpenter";
    kernel.every(SCAN_SECONDS, 0, Phase.podChange, () => {
      this.grow();
      this.shrink();
    });
    if (!this.karpenter) return;
    pool.onWaiting = () => {
      if (this.batching) return;
      this.batching = true;
      kernel.after(KARPENTER.batchSeconds, Phase.podChange, () => {
        this.batching = false;
        this.grow();
      });
    };
  }

  private grow(): void {
    const { pool } = this;
    const { kernel, nodes, settings } = pool;
    while (nodes.length < settings.min) pool.add(false);
    if (pool.waiting.size === 0 || nodes.length >= settings.max) return;
    const coming = nodes.filter(({ state }) => state === "starting").map(() => pool.emptyRoom());
    // A node that one pod of a workload did not fit on has no room for the next either.
    const firstOpen = new Map<Workload, number>();
    const packed = (tenant: Tenant): boolean => {
      let index = firstOpen.get(tenant.workload) ?? 0;
      while (index < coming.length && !fits(coming[index], tenant)) index++;
      firstOpen.set(tenant.workload, index);
      if (index < coming.length) occupy(coming[index], tenant);
      return index < coming.length;
    };
    for (const tenant of pool.waiting.values()) {
      const young =
        !this.karpenter && kernel.nowSeconds - tenant.pod.createdAtSeconds < CLUSTER_AUTOSCALER.youngPodSeconds;
      if (young || tenant.pod.deleting || packed(tenant)) continue;
      if (nodes.length >= settings.max) return;
      pool.add(false);
      coming.push(pool.emptyRoom());
      packed(tenant);
      this.lastAddSeconds = kernel.nowSeconds;
    }
  }

  private shrink(): void {
    const { kernel, nodes, settings } = this.pool;
    const now = kernel.nowSeconds;
    // Most scans of a long run find every node well used.
    if (!nodes.some((node) => node.unneededSinceSeconds !== undefined || this.isCandidate(node))) return;
    const ready = nodes.filter(({ state }) => state === "ready");
    if (ready.length <= settings.min || settings.consolidates === "none") {
      for (const node of ready) node.unneededSinceSeconds = undefined;
      return;
    }
    const open = this.pool.nodesWithRoom();
    const evictions: Evictions = new Map();
    // Nodes that are already waiting to go keep their claim on a disruption budget.
    const waiting = ready.filter(({ unneededSinceSeconds }) => unneededSinceSeconds !== undefined);
    const others = ready.filter((node) => node.unneededSinceSeconds === undefined && this.isCandidate(node));
    for (const node of [...waiting, ...others])
      node.unneededSinceSeconds = this.isUnneeded(node, open, evictions)
        ? (node.unneededSinceSeconds ?? now)
        : undefined;
    if (now - this.lastAddSeconds < settings.delayAfterAddSeconds) return;
    if (now - this.lastFailureSeconds < CLUSTER_AUTOSCALER.delayAfterFailureSeconds) return;
    const waitSeconds = settings.unneededSeconds + (this.karpenter ? KARPENTER.recheckSeconds : 0);
    const due = ready.filter(({ unneededSinceSeconds = Infinity }) => now - unneededSinceSeconds >= waitSeconds);
    let starting = 0;
    for (const { state } of nodes) starting += +(state === "starting");
    let readyCount = ready.length;
    for (const node of due.sort((a, b) => a.tenants.size - b.tenants.size).slice(0, ready.length - settings.min)) {
      // Nodes that are still starting count neither toward a budget nor against it.
      const started = nodes.length - starting;
      if (started - readyCount >= this.mostAtOnce(node, started)) continue;
      // An earlier drain in this same pass may have taken the room that this one counted on.
      if (!this.isCandidate(node) || !this.canMovePods(node, open, new Map())) continue;
      this.onDrain(node, node.tenants.size);
      drain(this.pool, node, () => {
        node.unneededSinceSeconds = undefined;
        this.lastFailureSeconds = kernel.nowSeconds;
      });
      readyCount--;
    }
  }

  /** How many nodes may be on their way out, this one included. */
  private mostAtOnce(node: Node, nodeCount: number): number {
    const empty = node.tenants.size === 0;
    if (!this.karpenter) return empty ? CLUSTER_AUTOSCALER.removalsAtOnce : CLUSTER_AUTOSCALER.drainsAtOnce;
    const { budgets = DEFAULT_BUDGETS } = this.pool.settings;
    const applying = budgets.filter((budget) => (empty ? budget.empty : budget.underutilized));
    return Math.min(...applying.map(({ nodes }) => amountOf(nodes, nodeCount, Math.ceil)));
  }

  private isUnneeded(node: Node, open: Node[], evictions: Evictions): boolean {
    const { nowSeconds } = this.pool.kernel;
    if (nowSeconds < (node.recheckAtSeconds ?? 0) || !this.isCandidate(node)) return false;
    const movable = this.canMovePods(node, open, this.karpenter ? new Map() : evictions);
    if (!movable && !this.karpenter) node.recheckAtSeconds = nowSeconds + (this.pool.settings.recheckSeconds ?? 0);
    return movable;
  }

  /** Whether the node is empty enough for its pods to be looked at. */
  private isCandidate({ room, tenants }: Node): boolean {
    const { cpuMillicores, memoryBytes, consolidates, utilizationThreshold = Infinity } = this.pool.settings;
    if (tenants.size === 0) return true;
    if (consolidates === "empty") return [...tenants.keys()].every(({ deleting }) => deleting);
    const used = Math.max(
      (cpuMillicores - room.cpuMillicores) / cpuMillicores,
      (memoryBytes - room.memoryBytes) / memoryBytes,
    );
    return this.pool.settings.removesAtThreshold ? used <= utilizationThreshold : used < utilizationThreshold;
  }

  /** Whether nothing keeps the pods here, and all fit on other nodes. If so, their evictions are added to `evictions`. */
  private canMovePods(node: Node, open: Node[], evictions: Evictions): boolean {
    const tenants = [...node.tenants.values()];
    if (tenants.some((tenant) => this.isProtected(tenant))) return false;
    const moving = tenants.filter(({ pod }) => !pod.deleting);
    // One disruption to spare is enough to start: the other evictions are retried.
    const blocked = ({ pod, workload }: Tenant): boolean =>
      pod.ready &&
      (this.karpenter || !workload.spec.safeToEvict) &&
      workload.disruptionsAllowed() - (evictions.get(workload) ?? 0) < 1;
    if (moving.some(blocked) || !fitElsewhere(moving, node, open)) return false;
    for (const { pod, workload } of moving) evictions.set(workload, (evictions.get(workload) ?? 0) + +pod.ready);
    return true;
  }

  private isProtected({ pod, workload: { spec } }: Tenant): boolean {
    if (!this.karpenter) return spec.protectedFrom.includes("cluster-autoscaler");
    // Karpenter's do-not-disrupt ends once the pod is terminating.
    if (pod.deleting) return false;
    const ageSeconds = this.pool.kernel.nowSeconds - pod.startedAtSeconds;
    return spec.protectedFrom.includes("karpenter") || ageSeconds < (spec.doNotDisruptSeconds ?? 0);
  }
}

/** Tries each pod on the first node that has room. Only the rooms that get a pod are copied. */
function fitElsewhere(tenants: Tenant[], from: Node, open: Node[]): boolean {
  const rooms = new Map<Node, Room>();
  return tenants.every((tenant) => {
    const node = open.find(
      (other) => other !== from && other.state === "ready" && fits(rooms.get(other) ?? other.room, tenant),
    );
    if (!node) return false;
    const room = rooms.get(node) ?? { ...node.room };
    occupy(room, tenant);
    rooms.set(node, room);
    return true;
  });
}
