import { INSTANT_SECONDS } from "../../sim/kernel.js";
import { toMilli } from "../hpa/observation.js";
import type { MetricSpec } from "../hpa/spec.js";
import type { Answer } from "../metrics/pipeline.js";
import type { Workload } from "../pods/workload.js";
import { evaluate } from "./formula.js";
import type { ScaledObjectSpec, Trigger } from "./spec.js";

/** A change of replicas that KEDA makes itself, past the HPA. */
export interface KedaAction {
  replicas: number;
  why: string;
}

/** KEDA's two jobs for one ScaledObject: its own poll, to and from zero, and serving metrics to the HPA. */
export class KedaOperator {
  /** Unset until a trigger has been active. */
  lastActiveSeconds: number | undefined;
  private readonly failures = new Map<string, number>();
  private readonly cache = new Map<string, Answer>();

  constructor(
    public spec: ScaledObjectSpec,
    private readonly workload: Workload,
    private readonly fetch: (name: string) => Answer,
    private readonly onFailure: (name: string, why: string, fallingBack: boolean) => void,
  ) {}

  poll(seconds: number): KedaAction | undefined {
    const { spec } = this;
    const { minReplicaCount: min, idleReplicaCount: idle, paused } = spec;
    const replicas = this.workload.replicas.value;
    if (paused) return paused.replicas === undefined ? undefined : { replicas: paused.replicas, why: "it is paused" };
    const { active, failed } = this.look();
    if (active) {
      const asleep = replicas === 0 || (idle !== undefined && replicas < min);
      if (asleep && spec.pausedScaleOut) return undefined;
      if (asleep || !failed) this.lastActiveSeconds = seconds;
      return asleep ? { replicas: Math.max(1, min), why: "a trigger is active" } : undefined;
    }
    if (failed && spec.fallback?.replicas !== 0) return undefined;
    if (idle === undefined ? min === 0 && replicas > 0 : replicas > idle) {
      const { lastActiveSeconds: since } = this;
      const coolsAt = since === undefined ? spec.initialCooldownPeriodSeconds : since + spec.cooldownPeriodSeconds;
      if (spec.pausedScaleIn || seconds + INSTANT_SECONDS < coolsAt) return undefined;
      const why =
        since === undefined ? "no trigger has ever been active" : `no trigger has been active for ${seconds - since} s`;
      return { replicas: idle ?? 0, why };
    }
    return idle === undefined && replicas < min
      ? { replicas: min, why: "the count is below minReplicaCount" }
      : undefined;
  }

  /** Answers the HPA. A `peek` only looks, and so counts no failure. */
  serve(metric: MetricSpec, peek = false): Answer {
    const { modifiers, triggers } = this.spec;
    const used = modifiers ? triggers : triggers.filter(({ name }) => name === metric.name);
    const answers = used.map((trigger) => {
      const answer = (trigger.cached && this.cache.get(trigger.name)) || this.fetch(trigger.name);
      if (!peek) this.countFailure(trigger, answer);
      return answer;
    });
    const failures = used.filter((trigger, index) => answers[index].kind === "error" && !this.entersAsNil(trigger));
    if (failures.length > 0) {
      const failure = answers[used.indexOf(failures[0])];
      return failures.some((trigger) => this.inFallback(trigger)) ? this.madeUpValue(metric) : failure;
    }
    const value = modifiers ? this.composite(answers) : reported(used[0], answers[0]);
    const ageSeconds = Math.max(...answers.map((answer) => (answer.kind === "total" ? answer.ageSeconds : 0)));
    return { kind: "total", milli: value > 0 && value < Infinity ? -toMilli(-value) : 0, ageSeconds };
  }

  private look(): { active: boolean; failed: boolean } {
    const { triggers, modifiers, forceActivation, fallback } = this.spec;
    const answers = triggers.map((trigger) => {
      const answer = this.fetch(trigger.name);
      this.cache.set(trigger.name, answer);
      this.countFailure(trigger, answer);
      return answer;
    });
    const failing = triggers.filter((trigger, index) => answers[index].kind === "error" && !this.entersAsNil(trigger));
    const aboveActivation = modifiers
      ? failing.length === 0 && this.composite(answers) > modifiers.activationTarget
      : answers.some((answer, index) => answer.kind === "total" && answer.milli / 1000 > triggers[index].activation);
    const fallingBack = fallback?.replicas !== 0 && failing.some((trigger) => this.inFallback(trigger));
    // With cpu and memory triggers alone, there is nothing to poll and the object is always active.
    return {
      active: aboveActivation || fallingBack || forceActivation || triggers.length === 0,
      failed: failing.length > 0,
    };
  }

  private composite(answers: Answer[]): number {
    const { triggers, modifiers } = this.spec;
    const values = new Map(triggers.map((trigger, index) => [trigger.name, reported(trigger, answers[index])]));
    return modifiers ? evaluate(modifiers.formula, values) : Number.NaN;
  }

  private countFailure(trigger: Trigger, answer: Answer): void {
    const { name } = trigger;
    this.failures.set(name, answer.kind === "error" ? (this.failures.get(name) ?? 0) + 1 : 0);
    if (answer.kind === "error") this.onFailure(name, answer.why, this.inFallback(trigger));
  }

  private inFallback({ name }: Trigger): boolean {
    return (this.failures.get(name) ?? 0) > (this.spec.fallback?.failureThreshold ?? Infinity);
  }

  private entersAsNil(trigger: Trigger): boolean {
    return this.spec.fallback?.behavior === "scalingModifiers" && this.inFallback(trigger);
  }

  /** KEDA does not set the fallback count. It reports the value that would lead the HPA there. */
  private madeUpValue({ targetType, targetMilli }: MetricSpec): Answer {
    const { replicas = 0, behavior } = this.spec.fallback ?? {};
    const current = this.workload.replicas.value;
    let wanted = behavior === "currentReplicas" ? current : replicas;
    if (behavior === "currentReplicasIfHigher") wanted = Math.max(current, replicas);
    if (behavior === "currentReplicasIfLower") wanted = Math.min(current, replicas);
    const divisor = targetType === "Value" ? this.workload.pods.counts.ready : 1;
    if (divisor === 0) return { kind: "error", why: "KEDA's fallback for a Value target needs a ready pod" };
    return { kind: "total", milli: Math.floor((targetMilli * wanted) / divisor), ageSeconds: 0 };
  }
}

function reported({ partitionCap, threshold }: Trigger, answer: Answer): number {
  if (answer.kind === "error") return Number.NaN;
  const value = answer.milli / 1000;
  // The division is cut to a whole number first, so the cap leaks by one pod.
  return partitionCap !== undefined && Math.floor(value / threshold) > partitionCap ? partitionCap * threshold : value;
}
