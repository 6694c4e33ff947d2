import { INSTANT_SECONDS } from "../../sim/kernel.js";
import { Level } from "../../sim/level.js";
import { Phase } from "../phase.js";
import type { DeletionCause, Pod } from "./pod.js";
import type { PodSet } from "./pod-set.js";
import { amountOf, type RolloutStrategy, type WorkloadSpec } from "./settings.js";

const EVICTION_RETRY_SECONDS = 10;

/** What the autoscaler scales: a controller that turns `spec.replicas` into pods. */
export abstract class Workload {
  /** `spec.replicas`. */
  readonly replicas: Level;
  /** A pod is refused while the workload has as many as the least of these. */
  readonly quotas: number[] = [];
  /** Revisions whose pods the API server refuses. */
  readonly badRevisions = new Set<number>();
  protected revision = 0;
  protected strategy: RolloutStrategy;

  constructor(
    readonly pods: PodSet,
    readonly spec: WorkloadSpec,
    initialReplicas: number,
  ) {
    this.replicas = new Level(initialReplicas);
    this.strategy = spec.strategy;
  }

  /** `status.replicas`. */
  abstract get existingReplicas(): number;

  /** Creates and deletes whatever pods the spec now calls for. */
  abstract reconcile(): void;

  /** Whether a pod that turns ready or goes can let the controller take another step. */
  protected abstract get waitsOnPods(): boolean;

  protected abstract createWarmPods(): void;

  start(): void {
    this.createWarmPods();
    this.pods.onChange = (pod) => {
      // A pod that turns ready before a rollout starts may become available during it.
      if (pod.state === "ready" && this.spec.minReadySeconds > 0) {
        this.pods.kernel.after(this.spec.minReadySeconds, Phase.podChange, () => this.reconcile());
      } else if (this.waitsOnPods || this.quotas.length > 0) {
        this.reconcile();
      }
    };
  }

  scale(replicas: number): void {
    if (replicas === this.replicas.value) return;
    this.replicas.set(replicas, this.pods.kernel.nowSeconds);
    this.reconcile();
  }

  /** Starts replacing every pod, and returns the new revision. */
  rollOut(strategy: Partial<RolloutStrategy>, badSpec: boolean): number {
    this.strategy = { ...this.spec.strategy, ...strategy };
    this.revision++;
    if (badSpec) this.badRevisions.add(this.revision);
    this.reconcile();
    return this.revision;
  }

  /** How many ready pods the disruption budget lets an eviction take now. */
  disruptionsAllowed(): number {
    const budget = this.spec.disruptionBudget;
    if (!budget) return Infinity;
    const total = this.replicas.value;
    const needed =
      "minAvailable" in budget
        ? amountOf(budget.minAvailable, total, Math.ceil)
        : total - amountOf(budget.maxUnavailable, total, Math.ceil);
    return Math.max(0, this.pods.counts.ready - needed);
  }

  /** Deletes a pod from outside, as soon as the disruption budget allows. The controller then replaces it. */
  evict(pod: Pod, cause: DeletionCause, graceCapSeconds = Infinity): void {
    if (pod.state === "ready" && this.disruptionsAllowed() === 0) {
      this.pods.kernel.after(EVICTION_RETRY_SECONDS, Phase.podChange, () => this.evict(pod, cause, graceCapSeconds));
      return;
    }
    this.pods.delete(pod, cause, graceCapSeconds);
    this.reconcile();
  }

  /** The pod's machine goes away after the notice, whatever any budget says. */
  reclaim(pod: Pod, noticeSeconds: number): void {
    this.pods.delete(pod, "spot-reclaim", noticeSeconds);
    this.pods.killAfter(pod, noticeSeconds);
    this.reconcile();
  }

  protected mayCreate(revision: number): boolean {
    return !this.badRevisions.has(revision) && this.quotas.every((quota) => this.pods.live.length < quota);
  }

  protected isAvailable(pod: Pod): boolean {
    const readyFor = this.pods.kernel.nowSeconds - pod.readyChangedAtSeconds;
    return pod.state === "ready" && readyFor + INSTANT_SECONDS >= this.spec.minReadySeconds;
  }
}
