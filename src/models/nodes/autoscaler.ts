import { Phase } from "../phase.js";
import type { Workload } from "../pods/workload.js";
import { fits, type Node, type NodePool, occupy, type Room, type Tenant } from "./pool.js";

const SCAN_SECONDS = 10;
const CLUSTER_AUTOSCALER = { youngPodSeconds: 2, drainsAtOnce: 1, removalsAtOnce: 10 };
const KARPENTER = { batchSeconds: 1, recheckSeconds: 15, budgetShare: 0.1 };

/** Adds nodes for pods that fit nowhere, and drains nodes whose pods fit elsewhere. It sees requests, never use. */
export class NodeAutoscaler {
  private readonly karpenter: boolean;
  private lastAddSeconds = -Infinity;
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
    for (const tenant of pool.waiting.values()) {
      const young =
        !this.karpenter && kernel.nowSeconds - tenant.pod.createdAtSeconds < CLUSTER_AUTOSCALER.youngPodSeconds;
      if (young || tenant.pod.deleting || pack(coming, tenant)) continue;
      if (nodes.length >= settings.max) return;
      pool.add(false);
      coming.push(pool.emptyRoom());
      pack(coming, tenant);
      this.lastAddSeconds = kernel.nowSeconds;
    }
  }

  private shrink(): void {
    const { kernel, nodes, settings } = this.pool;
    const now = kernel.nowSeconds;
    const ready = nodes.filter(({ state }) => state === "ready");
    if (ready.length <= settings.min) {
      for (const node of ready) node.unneededSinceSeconds = undefined;
      return;
    }
    const open = this.pool.nodesWithRoom();
    for (const node of ready)
      node.unneededSinceSeconds = this.isRemovable(node, open) ? (node.unneededSinceSeconds ?? now) : undefined;
    if (now - this.lastAddSeconds < settings.delayAfterAddSeconds) return;
    const waitSeconds = settings.unneededSeconds + (this.karpenter ? KARPENTER.recheckSeconds : 0);
    const due = ready.filter(({ unneededSinceSeconds = Infinity }) => now - unneededSinceSeconds >= waitSeconds);
    for (const node of due.sort((a, b) => a.tenants.size - b.tenants.size).slice(0, ready.length - settings.min)) {
      // An earlier drain in this same pass may have taken the room that this one counted on.
      if (this.withinBudget(node) && this.isRemovable(node, this.pool.nodesWithRoom())) this.drain(node);
    }
  }

  private withinBudget(node: Node): boolean {
    const { nodes, size } = this.pool;
    const draining = nodes.filter(({ state }) => state === "draining").length;
    if (this.karpenter) {
      const unready = nodes.filter(({ state }) => state === "starting").length;
      return draining + unready < Math.ceil(KARPENTER.budgetShare * size.value);
    }
    return draining < (node.tenants.size > 0 ? CLUSTER_AUTOSCALER.drainsAtOnce : CLUSTER_AUTOSCALER.removalsAtOnce);
  }

  private isRemovable(node: Node, open: Node[]): boolean {
    const { settings } = this.pool;
    const used =
      1 - Math.min(node.room.cpuMillicores / settings.cpuMillicores, node.room.memoryBytes / settings.memoryBytes);
    if (used >= (settings.utilizationThreshold ?? Infinity)) return false;
    const elsewhere = open.filter((other) => other !== node).map(({ room }) => ({ ...room }));
    const evictions = new Map<Workload, number>();
    for (const tenant of node.tenants.values()) {
      const { pod, workload } = tenant;
      // Karpenter's do-not-disrupt ends once the pod is terminating.
      if (workload.spec.protectedFrom.includes(settings.autoscaler) && !(this.karpenter && pod.deleting)) return false;
      if (pod.deleting) continue;
      if (!pack(elsewhere, tenant)) return false;
      if (pod.ready) evictions.set(workload, (evictions.get(workload) ?? 0) + 1);
    }
    // Karpenter starts with one eviction to spare, and retries the rest. cluster-autoscaler wants room for all.
    return [...evictions].every(([workload, count]) => workload.disruptionsAllowed() >= (this.karpenter ? 1 : count));
  }

  private drain(node: Node): void {
    const { maxGraceSeconds } = this.pool.settings;
    const tenants = [...node.tenants.values()];
    this.onDrain(node, tenants.length);
    this.pool.cordon(node);
    for (const { pod, workload } of tenants) {
      if (!pod.deleting) workload.evict(pod, "node-scale-down", maxGraceSeconds);
      else if (maxGraceSeconds !== undefined) workload.pods.killAfter(pod, maxGraceSeconds);
    }
  }
}

function pack(rooms: Room[], tenant: Tenant): boolean {
  const room = rooms.find((candidate) => fits(candidate, tenant));
  if (room) occupy(room, tenant);
  return room !== undefined;
}
