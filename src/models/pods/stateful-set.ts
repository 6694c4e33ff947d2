import { Workload } from "./workload.js";

/** A StatefulSet: pods with ordinals, added from the lowest and removed from the highest. */
export class StatefulSet extends Workload {
  /** Unlike a Deployment, it counts terminating pods. */
  get existingReplicas(): number {
    return this.pods.live.length;
  }

  protected get waitsOnPods(): boolean {
    return true;
  }

  protected createWarmPods(): void {
    for (let ordinal = 0; ordinal < this.replicas.value; ordinal++) this.pods.create(0, ordinal, true);
  }

  reconcile(): void {
    const ordered = this.spec.controller === "OrderedReady";
    const replicas = this.replicas.value;
    const byOrdinal = new Map(this.pods.live.map((pod) => [pod.ordinal, pod]));
    let settled = true;
    for (let ordinal = 0; ordinal < replicas; ordinal++) {
      const pod = byOrdinal.get(ordinal);
      if (pod && this.isAvailable(pod)) continue;
      if (!pod && this.mayCreate(this.revision)) this.pods.create(this.revision, ordinal, false);
      if (ordered) return;
      settled = false;
    }

    const highestFirst = [...byOrdinal.values()].sort((a, b) => b.ordinal - a.ordinal);
    for (const pod of highestFirst.filter(({ ordinal }) => ordinal >= replicas)) {
      this.pods.delete(pod, "scale-down");
      if (ordered) return;
    }

    // An update takes one pod at a time, and only once scaling has nothing left to do.
    const outdated = highestFirst.find((pod) => pod.ordinal < replicas && pod.revision !== this.revision);
    if (settled && outdated) this.pods.delete(outdated, "rollout");
  }
}
