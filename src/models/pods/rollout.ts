import { clamp } from "es-toolkit";
import { Phase } from "../phase.js";
import type { PodSet } from "./pod-set.js";
import { type ReplicaSet, ReplicaSetOwner } from "./replica-sets.js";
import { type Amount, amountOf, type CanaryStep, type CanaryStrategy, type WorkloadSpec } from "./settings.js";

/** After its last step, a canary grows to the whole workload. */
const LAST_STEP: CanaryStep = { weightPercent: 100 };

/** An Argo Rollout with canary steps. Its `status.replicas` counts the pods of both sets, as before Argo Rollouts 1.11. */
export class Rollout extends ReplicaSetOwner {
  /** Hears each time that the canary has reached a weight. */
  onWeight: (percent: number) => void = () => {};
  private stable: ReplicaSet = { revision: 0, size: this.replicas.value };
  private canary: ReplicaSet | undefined;
  /** The last stable set, which stays for a while after the traffic has left it. */
  private retired: ReplicaSet | undefined;
  private stepIndex = 0;
  private pausedUntilSeconds: number | undefined;
  private reachedPercent = 0;
  private sizedFor = this.replicas.value;

  constructor(
    pods: PodSet,
    spec: WorkloadSpec,
    initialReplicas: number,
    private readonly plan: CanaryStrategy,
  ) {
    super(pods, spec, initialReplicas);
  }

  get canaryPods(): number {
    return this.canary ? this.podsOf(this.canary).filter(({ ready }) => ready).length : 0;
  }

  protected get waitsOnPods(): boolean {
    return this.canary !== undefined;
  }

  reconcile(): void {
    if ((this.canary ?? this.stable).revision !== this.revision) this.begin();
    let cause: "scale-down" | "rollout" = this.sizedFor === this.replicas.value ? "rollout" : "scale-down";
    this.sizedFor = this.replicas.value;
    for (let moving = true; moving; cause = "rollout") {
      const { stable, canary } = this;
      const before = `${stable.size}/${canary?.size}`;
      if (canary) this.resize(canary);
      else stable.size = this.replicas.value;
      for (const set of canary ? [stable, canary] : [stable]) this.manage(set, cause);
      moving = canary !== undefined && (this.advance(canary) || before !== `${stable.size}/${canary.size}`);
    }
  }

  private get step(): CanaryStep {
    return this.plan.steps[this.stepIndex] ?? LAST_STEP;
  }

  /** A new revision starts from the first step, and an unfinished canary goes. */
  private begin(): void {
    for (const set of [this.canary, this.retired]) if (set) this.manage({ ...set, size: 0 }, "rollout");
    this.canary = { revision: this.revision, size: 0 };
    this.retired = this.pausedUntilSeconds = undefined;
    this.stepIndex = this.reachedPercent = 0;
    if (this.plan.routing) this.pods.process?.route?.(this.revision, 0);
  }

  /** The sizes that this step ends with. */
  private wanted(): { canary: number; stable: number } {
    const replicas = this.replicas.value;
    const { routing } = this.plan;
    const { weightPercent, scale = { percent: weightPercent } } = this.step;
    if (!routing) return splitByPods(replicas, weightPercent, this.surgeAt(replicas) > 0);
    const sizeOf = (amount: Amount): number => {
      const pods = amountOf(amount, replicas, Math.ceil);
      return "percent" in amount && pods > 0 ? Math.max(pods, routing.minPods) : pods;
    };
    // The stable set shrinks only once the traffic has left it.
    const stablePercent = 100 - Math.min(weightPercent, this.reachedPercent);
    return {
      canary: sizeOf(scale),
      stable: routing.dynamicStableScale ? sizeOf({ percent: stablePercent }) : replicas,
    };
  }

  /** With a router, the sets go to their sizes at once. Without one, maxSurge and maxUnavailable set the pace. */
  private resize(canary: ReplicaSet): void {
    const { stable } = this;
    const replicas = this.replicas.value;
    const wanted = this.wanted();
    const room = (): number =>
      this.plan.routing ? Infinity : Math.max(0, replicas + this.surgeAt(replicas) - stable.size - canary.size);
    stable.size += clamp(wanted.stable - stable.size, 0, room());
    canary.size = Math.min(wanted.canary, canary.size + room());
    const needed = this.minAvailableAt(replicas) - Math.min(canary.size, this.availableIn(canary));
    stable.size = Math.min(stable.size, Math.max(wanted.stable, this.plan.routing ? 0 : needed));
  }

  /** Moves the traffic, or goes on to the next step, if the pods allow. It says whether it did. */
  private advance(canary: ReplicaSet): boolean {
    const { stable, step, pods, plan } = this;
    const wanted = this.wanted();
    const has = (set: ReplicaSet, size: number): boolean => set.size === size && this.availableIn(set) >= size;
    const canaryIsUp = has(canary, wanted.canary);
    if (canaryIsUp && this.reachedPercent !== step.weightPercent) {
      this.reachedPercent = step.weightPercent;
      if (plan.routing) pods.process?.route?.(canary.revision, step.weightPercent / 100);
      this.onWeight(step.weightPercent);
      return true;
    }
    const stableIsUp = plan.routing?.dynamicStableScale || step === LAST_STEP || has(stable, wanted.stable);
    if (step.pause === undefined ? !(canaryIsUp && stableIsUp) : !this.hasPaused(step.pause)) return false;
    this.pausedUntilSeconds = undefined;
    if (step === LAST_STEP) this.promote(canary);
    else this.stepIndex++;
    return true;
  }

  private hasPaused(pause: number | "untilPromoted"): boolean {
    const { kernel } = this.pods;
    if (pause === "untilPromoted") return false;
    if (this.pausedUntilSeconds === undefined) {
      this.pausedUntilSeconds = kernel.nowSeconds + pause;
      kernel.at(this.pausedUntilSeconds, Phase.podChange, () => this.reconcile());
    }
    return kernel.nowSeconds >= this.pausedUntilSeconds;
  }

  private promote(canary: ReplicaSet): void {
    const old = this.stable;
    [this.retired, this.stable, this.canary] = [old, canary, undefined];
    this.pods.kernel.after(this.plan.routing?.scaleDownDelaySeconds ?? 0, Phase.podChange, () =>
      this.manage({ ...old, size: 0 }, "rollout"),
    );
  }
}

/**
 * The whole numbers of pods that come nearest to a weight, with one pod extra if that is nearer and allowed. A tie goes
 * to the larger canary, and neither set is left empty at a weight between 0 and 100 if that can be helped.
 */
export function splitByPods(replicas: number, percent: number, maySurge: boolean): { canary: number; stable: number } {
  const exact = (replicas * percent) / 100;
  if (Number.isInteger(exact)) return { canary: exact, stable: replicas - exact };
  const splits = (maySurge ? [replicas, replicas + 1] : [replicas]).flatMap((total) =>
    [Math.ceil(exact), Math.floor(exact)].map((canary) => ({ canary, stable: total - canary })),
  );
  const both = splits.filter(({ canary, stable }) => canary > 0 && stable > 0);
  const missOf = ({ canary, stable }: (typeof splits)[number]): number =>
    Math.abs((100 * canary) / (canary + stable) - percent);
  return (both.length > 0 ? both : splits).reduce((best, each) => (missOf(each) < missOf(best) - 1e-9 ? each : best));
}
