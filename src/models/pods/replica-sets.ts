import { isEnabled } from "../release.js";
import type { Pod } from "./pod.js";
import { type DeletionCandidate, scaleDownOrder } from "./scale-down-order.js";
import { amountOf } from "./settings.js";
import { Workload } from "./workload.js";

export interface ReplicaSet {
  revision: number;
  size: number;
}

/** A workload that keeps its pods in ReplicaSets, one for each revision. */
export abstract class ReplicaSetOwner extends Workload {
  get existingReplicas(): number {
    return this.pods.live.length - this.pods.counts.terminating;
  }

  protected createWarmPods(): void {
    for (let count = 0; count < this.replicas.value; count++) this.pods.create(0, 0, true);
  }

  protected surgeAt(replicas: number): number {
    return this.strategy.recreate ? 0 : amountOf(this.strategy.maxSurge, replicas, Math.ceil);
  }

  /** The fewest available pods that a rollout may leave. */
  protected minAvailableAt(replicas: number): number {
    const unavailable = amountOf(this.strategy.maxUnavailable, replicas, Math.floor);
    return Math.max(0, replicas - (unavailable || (this.surgeAt(replicas) === 0 ? 1 : 0)));
  }

  protected availableIn(set: ReplicaSet): number {
    return this.podsOf(set).filter((pod) => this.isAvailable(pod)).length;
  }

  protected podsOf({ revision }: ReplicaSet): Pod[] {
    return this.pods.live.filter((pod) => pod.revision === revision && !pod.deleting);
  }

  /** The ReplicaSet controller: makes the pods match the size. */
  protected manage(set: ReplicaSet, cause: "scale-down" | "rollout"): void {
    const pods = this.podsOf(set);
    for (let count = pods.length; count < set.size && this.mayCreate(set.revision); count++) {
      this.pods.create(set.revision, 0, false);
    }
    if (pods.length <= set.size) return;
    for (const { pod } of this.rank(pods).slice(0, pods.length - set.size)) this.pods.delete(pod, cause);
  }

  private rank(pods: Pod[]): (DeletionCandidate & { pod: Pod })[] {
    const { kernel, release, settings, process, live } = this.pods;
    const costed = settings.deletionCost === "busy" && isEnabled(release, "PodDeletionCost") ? process : undefined;
    const onNode = new Map<number | undefined, number>();
    for (const { node, deleting } of live) {
      if (node !== undefined && !deleting) onNode.set(node, (onNode.get(node) ?? 0) + 1);
    }
    return pods
      .map((pod) => ({
        pod,
        uid: pod.uid,
        scheduled: pod.scheduled,
        running: pod.phase === "Running",
        ready: pod.ready,
        deletionCost: costed?.busySlots(pod) ?? 0,
        siblings: onNode.get(pod.node) ?? 0,
        readyForSeconds: kernel.nowSeconds - pod.readyChangedAtSeconds,
        restarts: pod.restarts,
        ageSeconds: kernel.nowSeconds - pod.createdAtSeconds,
      }))
      .sort(scaleDownOrder(isEnabled(release, "LogarithmicScaleDown")));
  }
}
