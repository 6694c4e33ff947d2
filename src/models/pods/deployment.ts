import { sum } from "../../sim/statistics.js";
import { isEnabled } from "../release.js";
import type { Pod } from "./pod.js";
import { type DeletionCandidate, scaleDownOrder } from "./scale-down-order.js";
import { amountOf } from "./settings.js";
import { Workload } from "./workload.js";

interface ReplicaSet {
  revision: number;
  size: number;
}

/** A Deployment and its ReplicaSets. */
export class Deployment extends Workload {
  /** Oldest first. The last is the current revision's. */
  private sets: ReplicaSet[] = [{ revision: 0, size: this.replicas.value }];
  /** The replicas that the sets were last sized for. */
  private sizedFor = this.replicas.value;

  get existingReplicas(): number {
    return this.pods.live.length - this.pods.counts.terminating;
  }

  protected get waitsOnPods(): boolean {
    return this.sets.length > 1;
  }

  protected createWarmPods(): void {
    for (let count = 0; count < this.replicas.value; count++) this.pods.create(0, 0, true);
  }

  reconcile(): void {
    if (this.newest.revision !== this.revision) this.sets.push({ revision: this.revision, size: 0 });
    const scaled = this.sizedFor !== this.replicas.value;
    if (scaled) this.rescale();
    this.sizedFor = this.replicas.value;
    for (const set of this.sets) this.manage(set, scaled ? "scale-down" : "rollout");
    while (this.sets.length > 1 && (this.strategy.recreate ? this.recreateStep() : this.rollStep())) {
      for (const set of this.sets) this.manage(set, "rollout");
    }
  }

  private get newest(): ReplicaSet {
    return this.sets[this.sets.length - 1];
  }

  private get totalSize(): number {
    return sum(this.sets.map(({ size }) => size));
  }

  private surgeAt(replicas: number): number {
    return this.strategy.recreate ? 0 : amountOf(this.strategy.maxSurge, replicas, Math.ceil);
  }

  /** Applies a new `spec.replicas`: in one step, or in mid-rollout in proportion to each set's size. */
  private rescale(): void {
    const replicas = this.replicas.value;
    const active = this.sets.filter(({ size }) => size > 0);
    if (active.length <= 1) {
      if (this.sets.length === 1 || !this.strategy.recreate) (active[0] ?? this.newest).size = replicas;
      return;
    }
    const total = replicas > 0 ? replicas + this.surgeAt(replicas) : 0;
    const previousTotal = this.sizedFor + this.surgeAt(this.sizedFor);
    let left = total - this.totalSize;
    const growing = left > 0;
    active.sort((a, b) => b.size - a.size || (growing ? b.revision - a.revision : a.revision - b.revision));
    for (const set of active) {
      const wanted = Math.round((set.size * total) / previousTotal) - set.size;
      const change = left === 0 ? 0 : growing ? Math.min(wanted, left) : Math.max(wanted, left);
      set.size += change;
      left -= change;
    }
    active[0].size = Math.max(0, active[0].size + left);
  }

  /** One pass of a rolling update. It says whether anything changed. */
  private rollStep(): boolean {
    const replicas = this.replicas.value;
    const { newest } = this;
    const old = this.sets.slice(0, -1);
    if (old.every(({ size }) => size === 0)) return this.finishRollout();
    const surge = this.surgeAt(replicas);
    const grown = Math.min(replicas, newest.size + Math.max(0, replicas + surge - this.totalSize));
    if (grown !== newest.size) {
      newest.size = grown;
      return true;
    }

    const unavailable = amountOf(this.strategy.maxUnavailable, replicas, Math.floor) || (surge === 0 ? 1 : 0);
    const minAvailable = Math.max(0, replicas - unavailable);
    const available = (set: ReplicaSet): number => this.podsOf(set).filter((pod) => this.isAvailable(pod)).length;
    const before = this.totalSize;
    const shrinkOld = (budget: number, most: (set: ReplicaSet) => number): void => {
      for (const set of old) {
        const cut = Math.max(0, Math.min(budget, most(set)));
        set.size -= cut;
        budget -= cut;
      }
    };
    const room = before - minAvailable - (newest.size - available(newest));
    if (room <= 0) return false;
    shrinkOld(room, (set) => set.size - available(set));
    shrinkOld(sum(this.sets.map(available)) - minAvailable, (set) => set.size);
    return this.totalSize !== before;
  }

  private recreateStep(): boolean {
    const old = this.sets.slice(0, -1).filter(({ size }) => size > 0);
    for (const set of old) set.size = 0;
    return (
      old.length > 0 || (this.pods.live.every(({ revision }) => revision === this.revision) && this.finishRollout())
    );
  }

  private finishRollout(): true {
    this.sets = [{ revision: this.revision, size: this.replicas.value }];
    return true;
  }

  private podsOf({ revision }: ReplicaSet): Pod[] {
    return this.pods.live.filter((pod) => pod.revision === revision && !pod.deleting);
  }

  /** The ReplicaSet controller: makes the pods match the size. */
  private manage(set: ReplicaSet, cause: "scale-down" | "rollout"): void {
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
