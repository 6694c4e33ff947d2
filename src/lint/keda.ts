// The checks on what only a ScaledObject has.

import type { Field } from "../input/files/field.js";
import type { DeclaredMetric } from "../input/manifest/autoscaler.js";
import { missingKeys } from "../input/manifest/keda/scalers.js";
import { cronShape } from "../input/scenario/cron.js";
import { formatDuration, formatNumber, formatShare } from "../messages/format.js";
import { Problems } from "../messages/problems.js";
import { negativeOverflows } from "../models/hpa/proposal.js";
import { downWindowSeconds, type MetricSpec, toleranceOf } from "../models/hpa/spec.js";
import { evaluate, FormulaError } from "../models/keda/formula.js";
import { DAY } from "../sim/span.js";
import { decideAfresh, UniformFleet } from "./ask-controller.js";
import { type AnySubject, type Finding, listOf, type Subject } from "./rule.js";

const SYNC_SECONDS = 15;
const LONGEST_COOLDOWN_SECONDS = 7 * DAY;
const ANY_TOTAL: MetricSpec = { name: "any", type: "External", targetType: "AverageValue", targetMilli: 1000 };

/** What a cluster refuses, and has no bearing on a simulation. */
export function refusedTriggers({ autoscaler }: AnySubject): Finding[] {
  const schedules = autoscaler.metrics.flatMap(({ trigger, field }) => {
    const problems = new Problems();
    const cron = trigger?.cron;
    if (cron) problems.attempt(() => cronShape(cron, 0, 1));
    return problems.all.map(({ message, hint = "" }) => ({ field: field.get("metadata"), message, hint }));
  });
  const triggers = autoscaler.object.field.get("spec", "triggers").items.flatMap((trigger) => {
    const metadata = trigger.get("metadata");
    const unquoted = metadata.keys
      .map((key) => metadata.get(key))
      .filter(({ value }) => typeof value === "number" || typeof value === "boolean")
      .map((value) => ({
        field: value,
        message: `${value.name} must be text, so the API server refuses a ${typeof value.value}.`,
        hint: "Put its value in quotes.",
      }));
    return [...unquoted, ...lacking(trigger, "required", "Add what is missing to the trigger's metadata.")];
  });
  return [...triggers, ...schedules];
}

export function missingConnection({ autoscaler }: AnySubject): Finding[] {
  const hint =
    "Add what is missing to the trigger's metadata, or give the trigger an authenticationRef that provides it.";
  return autoscaler.metrics
    .filter(({ trigger, field }) => trigger && !field.get("authenticationRef").present)
    .flatMap(({ field }) => lacking(field, "credentials", hint));
}

function lacking(trigger: Field, kind: "required" | "credentials", hint: string): Finding[] {
  const missing = missingKeys(trigger, kind).map((choices) => choices.join(" or "));
  const message = `This ${trigger.get("type").text} trigger has no ${missing.join(" and no ")}, so KEDA cannot build its scaler.`;
  return missing.length > 0 ? [{ field: trigger.get("metadata"), message, hint }] : [];
}

export function idleAboveZero({ autoscaler }: Subject): Finding[] {
  const { idleReplicaCount: idle = 0, minReplicaCount: min } = autoscaler.policy.keda ?? {};
  if (idle === 0) return [];
  return [
    {
      field: autoscaler.object.field.get("spec", "idleReplicaCount"),
      message: `While no trigger is active, KEDA sets the count to ${idle} and the HPA raises it to its minimum of ${min} again. Pods flap between ${idle} and ${min}.`,
      hint: `Set idleReplicaCount to 0, or remove it and set minReplicaCount to ${idle}.`,
    },
  ];
}

export function cannotWake({ autoscaler }: Subject): Finding[] {
  const { keda } = autoscaler.policy;
  if (!keda || keda.forceActivation || (keda.idleReplicaCount ?? keda.minReplicaCount) > 0) return [];
  const polled = autoscaler.metrics.filter(({ spec }) => !spec.resource);
  const needsPod = ({ trigger }: DeclaredMetric): boolean =>
    trigger?.measure === "inFlight" || trigger?.rule?.kind === "DeliverGetRate";
  if (polled.length === 0 || !polled.every(needsPod)) return [];
  return [
    {
      field: polled[0].field,
      message: `${polled[0].spec.name} counts only messages that a pod has taken. At 0 pods it stays at 0, so KEDA never starts the workload.`,
      hint: "Set minReplicaCount to 1, or add a trigger that counts waiting messages. On a Redis stream, use lagCount.",
    },
  ];
}

export function cooldownUnused({ autoscaler, settings }: Subject): Finding[] {
  const { hpa, keda } = autoscaler.policy;
  const field = autoscaler.object.field.get("spec", "cooldownPeriod");
  if (!keda || !field.present || keda.minReplicaCount === 0 || keda.idleReplicaCount !== undefined) return [];
  return [
    {
      field,
      message: `cooldownPeriod: ${keda.cooldownPeriodSeconds} has no effect. It delays only the step to 0, and the minimum is ${keda.minReplicaCount}. Scale-down waits for the HPA's window of ${formatDuration(downWindowSeconds(hpa, settings))}.`,
      hint: "Remove it. To delay scale-down, set advanced.horizontalPodAutoscalerConfig.behavior.scaleDown.stabilizationWindowSeconds.",
    },
  ];
}

export function zeroBypasses({ autoscaler, settings }: Subject): Finding[] {
  const { hpa, keda } = autoscaler.policy;
  const field = autoscaler.fields.behavior.get("scaleDown");
  if (!keda || !field.present || keda.pausedScaleIn || (keda.idleReplicaCount ?? keda.minReplicaCount) > 0) return [];
  const cooldown = keda.cooldownPeriodSeconds;
  const probe = new UniformFleet({ ...hpa, metrics: [ANY_TOTAL] }, settings);
  let replicas = hpa.maxReplicas;
  const end = Math.min(cooldown, LONGEST_COOLDOWN_SECONDS);
  for (let seconds = 0; seconds < end + SYNC_SECONDS && replicas > hpa.minReplicas; seconds += SYNC_SECONDS)
    replicas = probe.sync(seconds, replicas, [0]).desired;
  if (replicas <= hpa.minReplicas) return [];
  return [
    {
      field,
      message: `After ${formatDuration(cooldown)} with no active trigger, KEDA scales straight to 0 and ignores this policy. If the scale-down began at ${hpa.maxReplicas} pods, the policy would still keep ${replicas} pods at that time.`,
      hint: "Lengthen cooldownPeriod, or keep a minimum of 1 with no idleReplicaCount.",
    },
  ];
}

export function lowFallback({ autoscaler }: Subject): Finding[] {
  const { hpa, keda } = autoscaler.policy;
  const { fallback } = keda ?? {};
  if (fallback?.behavior !== "static") return [];
  const count = Math.max(fallback.replicas, hpa.minReplicas);
  if (count > hpa.maxReplicas / 4 || hpa.maxReplicas - count < 5) return [];
  return [
    {
      field: autoscaler.object.field.get("spec", "fallback", "replicas"),
      message: `After ${fallback.failureThreshold + 1} failed reads in a row, the fallback asks for ${fallback.replicas}. A metric outage at the maximum of ${hpa.maxReplicas} can remove ${hpa.maxReplicas - count} busy pods.`,
      hint: "Set fallback.behavior: currentReplicasIfHigher (KEDA 2.17 and later), or raise fallback.replicas.",
    },
  ];
}

export function defaultMax({ autoscaler: { policy, fields, metrics } }: Subject): Finding[] {
  if (!policy.keda || fields.maxReplicas.present) return [];
  // A cron trigger asks for its own count and no more.
  const bounded = ({ trigger, spec }: DeclaredMetric): boolean =>
    (trigger?.cron?.desiredReplicas ?? Infinity) <= policy.hpa.maxReplicas && spec.targetType === "AverageValue";
  if (!policy.keda.modifiers && metrics.every(bounded)) return [];
  return [
    {
      field: fields.maxReplicas,
      message: `With no maxReplicaCount, KEDA scales up to ${policy.hpa.maxReplicas} pods.`,
      hint: "Set it to a number that your nodes, and the services that the pods call, can support.",
    },
  ];
}

export function cronMissed({ autoscaler, settings }: Subject): Finding[] {
  const { hpa } = autoscaler.policy;
  return autoscaler.metrics.flatMap(({ trigger, spec, field }) => {
    const wanted = trigger?.cron?.desiredReplicas ?? 0;
    if (!Number.isInteger(wanted) || wanted > hpa.maxReplicas || !hpa.metrics.includes(spec)) return [];
    const sticksAt = (replicas: number): boolean =>
      decideAfresh({ ...hpa, metrics: [spec] }, settings, replicas, [wanted * 1000]).proposed === replicas;
    let lowest = wanted;
    while (lowest > hpa.minReplicas && wanted - lowest < 1000 && sticksAt(lowest - 1)) lowest--;
    if (lowest === wanted) return [];
    const counts = lowest === wanted - 1 ? `${lowest}` : `${lowest} to ${wanted - 1}`;
    return {
      field: field.get("metadata", "desiredReplicas"),
      message: `At ${counts} pods, ${wanted} is within the HPA's tolerance of ${formatShare(toleranceOf(hpa, settings).up)}, so the HPA does not scale up to it.`,
      hint: `If you need at least ${wanted} pods, ask for ${Math.ceil(wanted * (1 + toleranceOf(hpa, settings).up))}.`,
    };
  });
}

const TRIGGER_LEVELS = [0, 1, 100, 1e6];

export function negativeFormula({ autoscaler, settings }: Subject): Finding[] {
  const { hpa, keda } = autoscaler.policy;
  if (!keda?.modifiers || !negativeOverflows(keda.modifiers.metric, settings)) return [];
  const { formula } = keda.modifiers;
  const names = keda.triggers.map(({ name }) => name);
  const resultOf = (values: Map<string, number>): number => {
    try {
      return Number(evaluate(formula, values));
    } catch (error) {
      if (error instanceof FormulaError) return Number.NaN;
      throw error;
    }
  };
  // Each trigger is tried at each level, with all the others at each level too.
  const cases = TRIGGER_LEVELS.flatMap((others) =>
    TRIGGER_LEVELS.flatMap((own) =>
      names.map((one) => new Map(names.map((name) => [name, name === one ? own : others]))),
    ),
  );
  const found = cases.find((values) => resultOf(values) < 0 && Number.isFinite(resultOf(values)));
  if (!found) return [];
  const values = listOf([...found], ([name, value]) => `${name} is ${formatNumber(value)}`);
  return [
    {
      field: autoscaler.object.field.get("spec", "advanced", "scalingModifiers", "formula"),
      message: `The formula gives ${formatNumber(resultOf(found))} when ${values}. From Kubernetes 1.34, the HPA takes a negative value for an overflow, and scales to the maximum of ${hpa.maxReplicas}.`,
      hint: "Keep it at 0 or more: max(a - b, 0).",
    },
  ];
}
