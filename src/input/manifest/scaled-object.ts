import { type Behavior, DEFAULT_BEHAVIOR } from "../../models/hpa/spec.js";
import { COMPOSITE_METRIC, type ScaledObjectSpec } from "../../models/keda/spec.js";
import type { Release } from "../../models/release.js";
import { Problems } from "../diagnostics.js";
import { type Autoscaler, separateNames } from "./autoscaler.js";
import { BEHAVIOR_SHAPE, readBehavior } from "./behavior.js";
import { checkRange, choiceOf, decode, refuse, requiredName, type Shape } from "./decode.js";
import { parseFormula } from "./formula.js";
import type { KubeObject } from "./objects.js";
import { externalSpec, type ReadTrigger, readTrigger, type TriggerTargets } from "./read-trigger.js";
import { Metadata } from "./triggers.js";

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
