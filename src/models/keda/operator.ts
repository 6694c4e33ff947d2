import { INSTANT_SECONDS } from "../../sim/kernel.js";
import { toMilli } from "../hpa/observation.js";
import type { MetricSpec } from "../hpa/spec.js";
import type { LagCap } from "../kafka/settings.js";
import type { MetricAnswer } from "../metrics/pipeline.js";
import type { Workload } from "../pods/workload.js";
import { evaluate, FormulaError } from "./formula.js";
import { TriggerReader, type TriggerReading } from "./reading.js";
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
  /** By metric, how the last answer to the HPA was capped, if it was. */
  readonly caps = new Map<string, LagCap | undefined>();
  private readonly reader = new TriggerReader();
  /** What the last poll found. In fallback that is the substitute value, which then passes for a good read. */
  private readonly cache = new Map<string, TriggerReading | "substitute">();
  /** The version of the object whose `paused-replicas` has been written. */
  private pausedSpec: ScaledObjectSpec | undefined;

  constructor(
    public spec: ScaledObjectSpec,
    private readonly workload: Workload,
    private readonly fetch: (name: string) => MetricAnswer,
    private readonly onFailure: (name: string, why: string, fallingBack: boolean) => void,
  ) {}

  poll(seconds: number): KedaAction | undefined {
    const { spec } = this;
    const { minReplicaCount: min, idleReplicaCount: idle, paused } = spec;
    const replicas = this.workload.replicas.value;
    if (paused) {
      // The count is written once, when the object changes. After that, KEDA leaves the workload alone.
      const written = this.pausedSpec === spec;
      this.pausedSpec = spec;
      return paused.replicas === undefined || written ? undefined : { replicas: paused.replicas, why: "it is paused" };
    }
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
  serve(metric: MetricSpec, peek = false): MetricAnswer {
    const answer = this.answer(metric, peek);
    // An error makes KEDA build its scalers anew, so reads are live until the next poll.
    if (answer.kind === "error" && !peek) this.cache.clear();
    return answer;
  }

  private answer(metric: MetricSpec, peek: boolean): MetricAnswer {
    const { modifiers, triggers } = this.spec;
    const used = modifiers ? triggers : triggers.filter(({ name }) => name === metric.name);
    const found = used.map((trigger) => {
      const reading = (trigger.cached && this.cache.get(trigger.name)) || this.read(trigger, peek);
      if (!peek) this.countFailure(trigger, reading);
      return reading;
    });
    const readings = found.filter((reading) => reading !== "substitute");
    const [first] = readings;
    if (!peek) this.caps.set(metric.name, !modifiers && first?.kind === "value" ? first.cap : undefined);
    if (readings.length < found.length) return this.madeUpValue(metric);
    const failing = used.filter((trigger, index) => readings[index].kind === "error" && !this.entersAsNil(trigger));
    if (failing.some((trigger) => this.inFallback(trigger))) return this.madeUpValue(metric);
    const reading = failing.length > 0 ? readings[used.indexOf(failing[0])] : this.combine(readings);
    if (reading.kind === "error") return reading;
    const { value, ageSeconds } = reading;
    // KEDA reports a trigger's own negative value as 0, but passes on that of a formula.
    const reported = Number.isFinite(value) && (value > 0 || modifiers) ? value : 0;
    return { kind: "total", milli: Math.sign(reported) * -toMilli(-Math.abs(reported)) + 0, ageSeconds };
  }

  /** A trigger in fallback no longer counts as failed. */
  private look(): { active: boolean; failed: boolean } {
    const { triggers, modifiers, forceActivation } = this.spec;
    const readings = triggers.map((trigger) => {
      const reading = this.read(trigger);
      this.cache.set(trigger.name, reading);
      this.countFailure(trigger, reading);
      return reading;
    });
    const failing = triggers.filter((trigger, index) => readings[index].kind === "error" && !this.entersAsNil(trigger));
    const fallingBack = failing.filter((trigger) => this.inFallback(trigger) && this.canMakeUpValue(trigger));
    for (const { name } of fallingBack) this.cache.set(name, "substitute");
    const failed = failing.length > fallingBack.length;
    const isActive = (reading: TriggerReading): boolean => reading.kind === "value" && reading.active;
    let active: boolean;
    if (!modifiers) active = fallingBack.length > 0 || readings.some(isActive);
    else if (failed) active = false;
    else if (fallingBack.length === 0) active = isActive(this.combine(readings));
    else {
      const madeUp = this.madeUpValue(modifiers.metric);
      active = madeUp.kind === "total" && madeUp.milli / 1000 > modifiers.activationTarget;
    }
    // With cpu and memory triggers alone, there is nothing to poll and the object is always active.
    return { active: active || forceActivation || triggers.length === 0, failed };
  }

  private read(trigger: Trigger, peek = false): TriggerReading {
    return this.reader.read(trigger, this.fetch(trigger.name), peek);
  }

  /** The formula's result, in which a failed trigger is nil. With no formula, it is the one reading. */
  private combine(readings: TriggerReading[]): TriggerReading {
    const { triggers, modifiers, fallback } = this.spec;
    if (!modifiers) return readings[0];
    const values = readings.map((reading) => (reading.kind === "value" ? reading.value : null));
    try {
      const result = evaluate(modifiers.formula, new Map(triggers.map(({ name }, index) => [name, values[index]])));
      const number =
        result === null ? ((fallback?.replicas ?? 0) * modifiers.metric.targetMilli) / 1000 : Number(result);
      const value = Number.isFinite(number) ? number : 0;
      const ageSeconds = Math.max(0, ...readings.map((reading) => (reading.kind === "value" ? reading.ageSeconds : 0)));
      return { kind: "value", value, active: value > modifiers.activationTarget, ageSeconds };
    } catch (error) {
      if (error instanceof FormulaError) return { kind: "error", why: `the formula fails, because ${error.message}` };
      throw error;
    }
  }

  private countFailure(trigger: Trigger, reading: TriggerReading | "substitute"): void {
    const { name } = trigger;
    const error = reading !== "substitute" && reading.kind === "error" ? reading : undefined;
    this.failures.set(name, error ? (this.failures.get(name) ?? 0) + 1 : 0);
    if (error) this.onFailure(name, error.why, this.inFallback(trigger));
  }

  private inFallback({ name }: Trigger): boolean {
    const { fallback } = this.spec;
    return fallback !== undefined && !fallback.ignored && (this.failures.get(name) ?? 0) > fallback.failureThreshold;
  }

  private entersAsNil(trigger: Trigger): boolean {
    return this.spec.fallback?.behavior === "scalingModifiers" && this.inFallback(trigger);
  }

  /** The fallback for a Value target divides by the ready pods, and fails if there are none. */
  private canMakeUpValue(trigger: Pick<Trigger, "targetType">): boolean {
    const { targetType } = this.spec.modifiers?.metric ?? trigger;
    return targetType !== "Value" || this.workload.pods.counts.ready > 0;
  }

  /** KEDA does not set the fallback count. It reports the value that would lead the HPA there. */
  private madeUpValue(metric: MetricSpec): MetricAnswer {
    if (!this.canMakeUpValue(metric))
      return { kind: "error", why: "KEDA's fallback for a Value target needs a ready pod" };
    const { replicas = 0, behavior } = this.spec.fallback ?? {};
    const current = this.workload.replicas.value;
    let wanted = behavior === "currentReplicas" ? current : replicas;
    if (behavior === "currentReplicasIfHigher") wanted = Math.max(current, replicas);
    if (behavior === "currentReplicasIfLower") wanted = Math.min(current, replicas);
    const divisor = metric.targetType === "Value" ? this.workload.pods.counts.ready : 1;
    return { kind: "total", milli: Math.floor((metric.targetMilli * wanted) / divisor), ageSeconds: 0 };
  }
}
