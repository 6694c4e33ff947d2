import { toMilli } from "../../models/hpa/observation.js";
import { type Behavior, DEFAULT_BEHAVIOR, type MetricSpec, type TargetType } from "../../models/hpa/spec.js";
import { COMPOSITE_METRIC, type ScaledObjectSpec, type Trigger } from "../../models/keda/spec.js";
import type { Release } from "../../models/release.js";
import { Problems } from "../diagnostics.js";
import { type Field, formatPath } from "../field.js";
import { parseQuantityMilli } from "../units.js";
import { type Autoscaler, type DeclaredMetric, separateNames } from "./autoscaler.js";
import { BEHAVIOR_SHAPE, readBehavior } from "./behavior.js";
import { checkRange, choiceOf, decode, refuse, refuseValue, requiredName, type Shape } from "./decode.js";
import { parseFormula } from "./formula.js";
import type { KubeObject } from "./objects.js";
import { Metadata, scalerOf } from "./triggers.js";

const COUNTS = [
  "pollingInterval",
  "cooldownPeriod",
  "initialCooldownPeriod",
  "minReplicaCount",
  "maxReplicaCount",
  "idleReplicaCount",
];
const SPEC: Shape = {
  ...Object.fromEntries(COUNTS.map((key) => [key, "integer"])),
  scaleTargetRef: {
    apiVersion: "string",
    kind: "string",
    name: "string",
    envSourceContainerName: "any",
    deploymentName: "string",
    containerName: "any",
  },
  fallback: { failureThreshold: "integer", replicas: "integer", behavior: "string" },
  advanced: {
    restoreToOriginalReplicaCount: "any",
    horizontalPodAutoscalerConfig: { name: "any", behavior: BEHAVIOR_SHAPE },
    scalingModifiers: { formula: "string", target: "any", activationTarget: "any", metricType: "string" },
  },
  triggers: [
    {
      type: "string",
      name: "string",
      metadata: "any",
      authenticationRef: "any",
      metricType: "string",
      useCachedMetrics: "boolean",
    },
  ],
};
const FALLBACK_BEHAVIORS = [
  "static",
  "currentReplicas",
  "currentReplicasIfHigher",
  "currentReplicasIfLower",
  "scalingModifiers",
] as const;

/** What a scenario adds for a trigger whose type is not modelled, by the trigger's name. */
export type TriggerTargets = (name: string) => { target?: number; activation?: number } | undefined;

interface ReadTrigger extends DeclaredMetric {
  target: Field;
  polled?: Omit<Trigger, "name">;
}

/** Reads a ScaledObject as its two halves: the HPA that KEDA generates, and what KEDA does itself. */
export function readScaledObject(
  object: KubeObject,
  release: Release,
  outer: Problems,
  given?: TriggerTargets,
): Autoscaler | undefined {
  const problems = new Problems();
  const spec = object.field.get("spec");
  decode(spec, SPEC, problems);
  requiredName(object.field.get("metadata", "name"), problems);
  for (const key of COUNTS)
    if (spec.get(key).present) checkRange(spec.get(key), +/^(polling|max)/.test(key), Infinity, problems);
  const modifiers = spec.get("advanced", "scalingModifiers");
  const hasFormula = Boolean(modifiers.get("formula").text);
  if (spec.get("triggers").items.length === 0)
    refuse(spec.get("triggers"), "is empty", "A ScaledObject needs at least one trigger.", problems);
  const triggers = spec.get("triggers").items.map((field) => readTrigger(field, hasFormula, given, problems));
  separateNames(triggers);

  const keda = readOwnSettings(object, triggers, problems);
  let scaled: Pick<ReadTrigger, "spec" | "target">[] = triggers;
  if (hasFormula) {
    const metadata = new Metadata(modifiers, problems);
    const names = keda.triggers.map(({ name }) => name);
    const formula = problems.attempt(
      () => parseFormula(metadata.required("formula"), names),
      modifiers.get("formula").place,
    );
    keda.modifiers = formula && { formula, activationTarget: metadata.number("activationTarget") ?? 0 };
    metadata.required("target");
    const composite = externalSpec(
      COMPOSITE_METRIC,
      modifiers.get("metricType"),
      modifiers.get("target"),
      metadata.number("target") ?? 1,
      problems,
    );
    scaled = [...triggers.filter(({ polled }) => !polled), { spec: composite, target: modifiers.get("target") }];
  }

  if (!hasFormula && keda.fallback?.behavior === "scalingModifiers")
    refuse(
      spec.get("fallback", "behavior"),
      "needs a formula",
      "Add advanced.scalingModifiers, or use static.",
      problems,
    );

  const [min, max] = [spec.get("minReplicaCount"), spec.get("maxReplicaCount")];
  const maxReplicas = max.integer ?? 100;
  if (keda.minReplicaCount > maxReplicas)
    refuse(min, `is above maxReplicaCount (${maxReplicas})`, "Lower it, or raise the maximum.", problems);
  const behaviorField = spec.get("advanced", "horizontalPodAutoscalerConfig", "behavior");
  const behavior = withPauses(readBehavior(behaviorField, release, problems), keda);
  const reference = spec.get("scaleTargetRef");
  const name = requiredName(
    reference.get(reference.get("deploymentName").present ? "deploymentName" : "name"),
    problems,
  );
  if (object.apiVersion.startsWith("keda.k8s.io")) {
    problems.warn(
      "not-modelled",
      "This is a KEDA 1 object, and is simulated with the rules of KEDA 2.",
      "Move it to keda.sh/v1alpha1.",
      object.field.get("apiVersion").place,
    );
  }
  outer.add(...problems.all);
  if (problems.errors.length > 0) return undefined;
  return {
    name: object.name,
    object,
    scaleTargetRef: { kind: reference.get("kind").text ?? "Deployment", name },
    policy: {
      hpa: {
        minReplicas: Math.max(1, keda.minReplicaCount),
        maxReplicas,
        metrics: scaled.map((metric) => metric.spec),
        behavior,
      },
      keda,
    },
    metrics: triggers,
    fields: {
      minReplicas: min,
      maxReplicas: max,
      behavior: behaviorField,
      targets: scaled.map(({ target }) => target),
    },
  };
}

function readOwnSettings({ field }: KubeObject, triggers: ReadTrigger[], problems: Problems): ScaledObjectSpec {
  const spec = field.get("spec");
  const annotations = new Metadata(field.get("metadata", "annotations"), problems);
  const flag = (name: string): boolean => annotations.flag(`autoscaling.keda.sh/${name}`, false);
  const pausedReplicas = annotations.number("autoscaling.keda.sh/paused-replicas");
  if (pausedReplicas !== undefined && !(Number.isInteger(pausedReplicas) && pausedReplicas >= 0)) {
    refuse(
      annotations.field.get("autoscaling.keda.sh/paused-replicas"),
      "is not a count",
      "Give a whole number, 0 or more.",
      problems,
    );
  }
  const [min, idle, fallback] = [spec.get("minReplicaCount"), spec.get("idleReplicaCount"), spec.get("fallback")];
  const minReplicaCount = min.integer ?? 0;
  if (idle.integer !== undefined && idle.integer >= minReplicaCount) {
    problems.error(
      "keda-idle-not-below-min",
      `idleReplicaCount (${idle.integer}) is not below minReplicaCount (${minReplicaCount}), so KEDA refuses the object.`,
      "Remove idleReplicaCount, or raise the minimum.",
      idle.place,
    );
  }
  if (minReplicaCount === 0 && triggers.length > 0 && triggers.every(({ polled }) => !polled)) {
    problems.error(
      "keda-zero-with-resource-triggers",
      "With only cpu or memory triggers, nothing could wake the workload from 0, so KEDA refuses the object.",
      "Set minReplicaCount to 1 or more, or add another trigger.",
      min.place,
    );
  }
  if (fallback.present)
    for (const key of ["failureThreshold", "replicas"]) checkRange(fallback.get(key), 0, Infinity, problems);
  const behavior = fallback.get("behavior").present
    ? choiceOf(fallback.get("behavior"), FALLBACK_BEHAVIORS, problems)
    : undefined;
  return {
    minReplicaCount,
    idleReplicaCount: idle.integer,
    pollingIntervalSeconds: spec.get("pollingInterval").integer ?? 30,
    cooldownPeriodSeconds: spec.get("cooldownPeriod").integer ?? 300,
    initialCooldownPeriodSeconds: spec.get("initialCooldownPeriod").integer ?? 0,
    triggers: triggers.flatMap(({ polled, spec: { name } }) => (polled ? [{ ...polled, name }] : [])),
    fallback: fallback.present
      ? {
          failureThreshold: fallback.get("failureThreshold").integer ?? 0,
          replicas: fallback.get("replicas").integer ?? 0,
          behavior: behavior ?? "static",
        }
      : undefined,
    paused: pausedReplicas !== undefined || flag("paused") ? { replicas: pausedReplicas } : undefined,
    pausedScaleIn: flag("paused-scale-in"),
    pausedScaleOut: flag("paused-scale-out"),
    forceActivation: flag("force-activation"),
  };
}

function withPauses(
  behavior: Behavior | undefined,
  { pausedScaleIn, pausedScaleOut }: ScaledObjectSpec,
): Behavior | undefined {
  if (!pausedScaleIn && !pausedScaleOut) return behavior;
  const { scaleUp, scaleDown } = behavior ?? DEFAULT_BEHAVIOR;
  return {
    scaleUp: pausedScaleOut ? { ...scaleUp, selectPolicy: "Disabled" } : scaleUp,
    scaleDown: pausedScaleIn ? { ...scaleDown, selectPolicy: "Disabled" } : scaleDown,
  };
}

function readTrigger(
  field: Field,
  hasFormula: boolean,
  given: TriggerTargets | undefined,
  problems: Problems,
): ReadTrigger {
  const type = requiredName(field.get("type"), problems);
  const name = field.get("name").text ?? type;
  const metadata = new Metadata(field.get("metadata"), problems);
  const cached = field.get("useCachedMetrics").value === true;
  if (cached && ["cpu", "memory", "cron"].includes(type))
    refuse(field.get("useCachedMetrics"), `cannot be used with a ${type} trigger`, "Remove it.", problems);
  if (type === "cpu" || type === "memory") return readResourceTrigger(field, type, name, metadata, problems);

  const known = scalerOf(type, metadata);
  const { targetKeys, defaultTarget, activationKeys, ...details } = known ?? { targetKeys: [], activationKeys: [] };
  const firstSet = (keys: string[]): string | undefined => keys.find((key) => metadata.text(key) !== undefined);
  const [targetKey, activationKey] = [firstSet(targetKeys), firstSet(activationKeys)];
  const stated = known ? undefined : given?.(name);
  const threshold = targetKey ? metadata.number(targetKey) : (defaultTarget ?? stated?.target);
  const target = targetKeys.length > 0 ? metadata.field.get(targetKey ?? targetKeys[0]) : field;
  if (threshold === undefined && !hasFormula) {
    if (known) metadata.required(targetKeys[0]);
    // Only a simulation needs the target, and only a scenario can give it.
    else if (given)
      problems.error(
        "unknown-trigger",
        `A trigger of type ${type} is not modelled, so its target is not known.`,
        `Give it in the scenario, beside the metric's source: ${formatPath(["metrics", name, "target"])}: 10`,
        field.place,
      );
  }
  if (details.cron && details.cron.start === details.cron.end) {
    problems.error(
      "keda-cron-empty",
      "This cron trigger starts when it ends, so KEDA refuses it.",
      "Give `end` a later time.",
      metadata.field.get("end").place,
    );
  }
  const activation = (activationKey ? metadata.number(activationKey) : stated?.activation) ?? 0;
  const spec = externalSpec(
    name,
    field.get("metricType"),
    target,
    hasFormula ? threshold || 1 : (threshold ?? 1),
    problems,
  );
  const polled = { type, threshold: threshold || 1, activation, cached };
  return {
    spec,
    aliases: [],
    field,
    query: { name, selector: metadata.field.value },
    trigger: { type, ...details },
    target,
    polled,
  };
}

function externalSpec(name: string, type: Field, target: Field, threshold: number, problems: Problems): MetricSpec {
  const targetType = type.present ? choiceOf<TargetType>(type, ["AverageValue", "Value"], problems) : undefined;
  const targetMilli = -toMilli(-threshold);
  if (targetMilli <= 0) refuse(target, "must be at least 0.001", "Give the level to aim for.", problems);
  return { name, type: "External", targetType: targetType ?? "AverageValue", targetMilli };
}

function readResourceTrigger(
  field: Field,
  resource: string,
  name: string,
  metadata: Metadata,
  problems: Problems,
): ReadTrigger {
  const old = metadata.field.get("type");
  const targetType = choiceOf<TargetType>(
    old.present && !field.get("metricType").present ? old : field.get("metricType"),
    ["Utilization", "AverageValue"],
    problems,
  );
  const target = metadata.field.get("value");
  const targetMilli = parseQuantityMilli(metadata.required("value") || "1") ?? 0;
  if (targetMilli <= 0 || (targetType === "Utilization" && targetMilli % 1000 !== 0)) {
    refuseValue(
      target,
      targetType === "Utilization" ? "a whole percentage above 0" : "a quantity above 0",
      'For example "60", or "500m" for AverageValue.',
      problems,
    );
  }
  const container = metadata.text("containerName");
  const spec: MetricSpec = {
    name,
    type: container ? "ContainerResource" : "Resource",
    resource,
    container,
    targetType: targetType ?? "Utilization",
    targetMilli,
  };
  return {
    spec,
    aliases: name === resource ? [] : [resource],
    field,
    query: { name: resource },
    trigger: { type: resource },
    target,
  };
}
