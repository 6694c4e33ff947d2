import { sum } from "../../sim/statistics.js";
import { type ReplicaSet, ReplicaSetOwner } from "./replica-sets.js";

/** A Deployment and its ReplicaSets. */
export class Deployment extends ReplicaSetOwner {
  /** Oldest first. The last is the current revision's. */
  private sets: ReplicaSet[] = [{ revision: 0, size: this.replicas.value }];
  /** The replicas that the sets were last sized for. */
  private sizedFor = this.replicas.value;

  protected get waitsOnPods(): boolean {
    return this.sets.length > 1;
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

    const minAvailable = this.minAvailableAt(replicas);
    const available = (set: ReplicaSet): number => this.availableIn(set);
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
}
