import { Problems } from "../../../messages/problems.js";
import { type Behavior, DEFAULT_BEHAVIOR } from "../../../models/hpa/spec.js";
import type { Fallback, ScaledObjectSpec } from "../../../models/keda/spec.js";
import type { Release } from "../../../models/release.js";
import type { Field } from "../../files/field.js";
import type { Autoscaler } from "../autoscaler.js";
import { BEHAVIOR_SHAPE, readBehavior } from "../behavior.js";
import { checkRange, choiceOf, decode, type FieldShape, refuse, requiredName } from "../decode.js";
import type { KubeObject } from "../objects.js";
import { checkNameLength, DEFAULT_MAX_REPLICAS, DEFAULT_POLLING_SECONDS, isAnnotated } from "./common.js";
import { digestOf } from "./digest.js";
import { Metadata, warnRefused } from "./metadata.js";
import { readModifiers } from "./modifiers.js";
import { polledAmong, type ReadTrigger, readTriggers, TRIGGER_SHAPE, type TriggerTargets } from "./trigger.js";

const COUNTS = [
  "pollingInterval",
  "cooldownPeriod",
  "initialCooldownPeriod",
  "minReplicaCount",
  "maxReplicaCount",
  "idleReplicaCount",
];
const SPEC: FieldShape = {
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
  triggers: [TRIGGER_SHAPE],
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
  const ownHpaName = spec.get("advanced", "horizontalPodAutoscalerConfig", "name").present;
  checkNameLength(object, ownHpaName ? "" : "keda-hpa-", problems);
  const read = readTriggers(spec.get("triggers"), { hasFormula, given, problems });
  const triggers = hasFormula ? withoutContainerTriggers(read, problems) : read;

  const keda = readOwnSettings(object, triggers, problems);
  let scaled: Pick<ReadTrigger, "spec" | "target">[] = triggers;
  if (hasFormula) keda.modifiers = readModifiers(modifiers, triggers, keda.fallback, problems);
  else if (modifiers.keys.some((key) => modifiers.get(key).value))
    warnRefused(modifiers, "has no formula", "Add a formula, or remove scalingModifiers.", problems);
  if (keda.modifiers) {
    const composite = { spec: keda.modifiers.metric, target: modifiers.get("target") };
    scaled = [...triggers.filter(({ polled }) => !polled), composite];
  }

  if (!hasFormula && keda.fallback?.behavior === "scalingModifiers")
    refuse(
      spec.get("fallback", "behavior"),
      "needs a formula",
      "Add advanced.scalingModifiers, or use static.",
      problems,
    );

  const [min, max] = [spec.get("minReplicaCount"), spec.get("maxReplicaCount")];
  const maxReplicas = max.integer ?? DEFAULT_MAX_REPLICAS;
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

/** Beside a formula's metric, the HPA that KEDA generates keeps only those of the whole pod. */
function withoutContainerTriggers(triggers: ReadTrigger[], problems: Problems): ReadTrigger[] {
  for (const { spec, field } of triggers.filter(({ spec }) => spec.container)) {
    const message = `With a formula, KEDA leaves this ${spec.resource} trigger out of the HPA, because it names a container. It never scales anything.`;
    const hint = "Remove containerName to scale on the whole pod, or remove the formula.";
    problems.warn("keda-formula-drops-trigger", message, hint, field.get("metadata", "containerName").place);
  }
  return triggers.filter(({ spec }) => !spec.container);
}

function readOwnSettings(object: KubeObject, triggers: ReadTrigger[], problems: Problems): ScaledObjectSpec {
  const { field } = object;
  const spec = field.get("spec");
  const annotations = new Metadata(field.get("metadata", "annotations"), problems);
  const flag = (name: string): boolean => isAnnotated(object, name);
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
  // KEDA compares with the HPA's minimum, which is at least 1, but only if minReplicaCount is written out.
  if (idle.integer !== undefined && idle.integer >= (min.present ? Math.max(1, minReplicaCount) : 0)) {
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
      "With only cpu or memory triggers, nothing could scale the workload up from 0, so KEDA refuses the object.",
      "Set minReplicaCount to 1 or more, or add another trigger.",
      min.place,
    );
  }
  return {
    minReplicaCount,
    idleReplicaCount: idle.integer,
    pollingIntervalSeconds: spec.get("pollingInterval").integer ?? DEFAULT_POLLING_SECONDS,
    cooldownPeriodSeconds: spec.get("cooldownPeriod").integer ?? 300,
    initialCooldownPeriodSeconds: spec.get("initialCooldownPeriod").integer ?? 0,
    triggers: polledAmong(triggers),
    fallback: fallback.present ? readFallback(fallback, triggers, problems) : undefined,
    paused: pausedReplicas !== undefined || flag("paused") ? { replicas: pausedReplicas } : undefined,
    pausedScaleIn: flag("paused-scale-in"),
    pausedScaleOut: flag("paused-scale-out"),
    forceActivation: flag("force-activation"),
    specDigest: digestOf(spec),
  };
}

function readFallback(field: Field, triggers: ReadTrigger[], problems: Problems): Fallback {
  for (const key of ["failureThreshold", "replicas"]) checkRange(field.get(key), 0, Infinity, problems);
  if (triggers.every(({ polled }) => !polled))
    warnRefused(field, "is set with only cpu or memory triggers", "Remove it: they have no fallback.", problems);
  const behavior = field.get("behavior");
  return {
    failureThreshold: field.get("failureThreshold").integer ?? 0,
    replicas: field.get("replicas").integer ?? 0,
    behavior: (behavior.present ? choiceOf(behavior, FALLBACK_BEHAVIORS, problems) : undefined) ?? "static",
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
