import { didYouMean, Problems } from "../../messages/problems.js";
import { isPerPod } from "../../models/hpa/spec.js";
import { atLeast, isEnabled, type Release } from "../../models/release.js";
import { Field, isRecord } from "../files/field.js";
import { type Autoscaler, separateNames } from "./autoscaler.js";
import { BEHAVIOR_SHAPE, readBehavior } from "./behavior.js";
import { checkRange, decode, type FieldShape, isUnrendered, refuse, refuseValue, requiredName } from "./decode.js";
import {
  cpuUtilization,
  FLAT_METRIC,
  type HpaMetric,
  NESTED_METRIC,
  REFERENCE_SHAPE,
  readMetric,
} from "./hpa-metrics.js";
import type { KubeObject } from "./objects.js";

const COMMON = { scaleTargetRef: REFERENCE_SHAPE, minReplicas: "integer", maxReplicas: "integer" } as const;
const NESTED: FieldShape = { ...COMMON, metrics: [NESTED_METRIC], behavior: BEHAVIOR_SHAPE };

/** Each API version, newest first: the releases that serve it, and its spec. */
export const HPA_VERSIONS = new Map<string, { first: number; last: number; shape: FieldShape }>([
  ["autoscaling/v2", { first: 23, last: Infinity, shape: NESTED }],
  ["autoscaling/v2beta2", { first: 12, last: 25, shape: NESTED }],
  ["autoscaling/v2beta1", { first: 8, last: 24, shape: { ...COMMON, metrics: [FLAT_METRIC] } }],
  ["autoscaling/v1", { first: 2, last: Infinity, shape: { ...COMMON, targetCPUUtilizationPercentage: "integer" } }],
]);

const ANNOTATION_PREFIX = "autoscaling.alpha.kubernetes.io/";
const TOP_LEVEL: FieldShape = { apiVersion: "any", kind: "any", metadata: "any", status: "any" };

/** Reads an HPA as the release's API server would: the same defaults, and undefined where it would refuse. */
export function readHpa(object: KubeObject, release: Release, outer: Problems): Autoscaler | undefined {
  const problems = new Problems();
  const autoscaler = read(object, release, problems);
  outer.add(...problems.all);
  return problems.errors.length === 0 ? autoscaler : undefined;
}

function read(object: KubeObject, release: Release, problems: Problems): Autoscaler | undefined {
  const { field } = object;
  const shape = servedShape(object, release, problems);
  if (!shape) return undefined;
  const spec = field.get("spec");
  decode(field, Object.assign({ spec: shape }, TOP_LEVEL), problems);
  requiredName(field.get("metadata", "name"), problems);

  const flat = shape !== NESTED;
  const behaviorField = flat ? annotation(object, "behavior", BEHAVIOR_SHAPE, problems) : spec.get("behavior");
  const metrics = readMetrics(object, flat, release, problems);
  const [min, max] = [spec.get("minReplicas"), spec.get("maxReplicas")];
  const minReplicas = min.integer ?? 1;
  checkRange(max, 1, Infinity, problems);
  if (min.present) checkRange(min, 0, Infinity, problems);
  if (max.integer && minReplicas > max.integer)
    refuse(max, `is below minReplicas (${minReplicas})`, "Raise it, or lower the minimum.", problems);
  if (minReplicas === 0 && !isEnabled(release, "HPAScaleToZero")) {
    refuse(
      min,
      `cannot be 0 in Kubernetes 1.${release.minor}`,
      "It needs the feature gate HPAScaleToZero, which is on by default from 1.37. If your cluster has it, state it with --feature-gates or under cluster.featureGates. Otherwise use KEDA.",
      problems,
    );
  } else if (minReplicas === 0 && metrics.every((metric) => isPerPod(metric.spec))) {
    refuse(
      min,
      "can be 0 only with an Object or External metric",
      "With no pods, other metrics have no value, so the workload could never start again.",
      problems,
    );
  }

  const reference = spec.get("scaleTargetRef");
  const scaleTargetRef = {
    kind: properKind(requiredName(reference.get("kind"), problems)),
    name: requiredName(reference.get("name"), problems),
  };
  const hasGroup =
    /.\/./.test(reference.get("apiVersion").text ?? "") || scaleTargetRef.kind === "ReplicationController";
  if ((release.minor ?? 0) >= 34 && !hasGroup)
    refuse(
      reference.get("apiVersion"),
      "must name an API group from Kubernetes 1.34",
      "For a Deployment, write apps/v1.",
      problems,
    );

  const behavior = readBehavior(behaviorField, release, problems);
  return {
    name: object.name,
    object,
    scaleTargetRef,
    policy: {
      hpa: { minReplicas, maxReplicas: max.integer ?? 1, metrics: metrics.map((metric) => metric.spec), behavior },
    },
    metrics,
    fields: {
      minReplicas: min,
      maxReplicas: max,
      behavior: behaviorField,
      targets: metrics.map(({ target }) => target),
    },
    statusReplicas: statusReplicasOf(field, minReplicas),
  };
}

/** The controller also knows each kind by its name in lower case. */
function properKind(kind: string): string {
  return ["Deployment", "StatefulSet", "ReplicaSet", "Rollout"].find((known) => known.toLowerCase() === kind) ?? kind;
}

/** Generated manifests carry a status of zeros, which is no count. A real zero comes with a condition. */
export function statusReplicasOf(field: Field, minReplicas: number): number | undefined {
  const status = field.get("status");
  const count = status.get("currentReplicas").integer || status.get("desiredReplicas").integer;
  if (count !== undefined && count > 0) return count;
  const disabled = status
    .get("conditions")
    .items.some((condition) => condition.get("reason").text === "ScalingDisabled");
  return disabled || (minReplicas === 0 && status.get("conditions").present) ? 0 : undefined;
}

function servedShape(
  { field, apiVersion }: KubeObject,
  { minor }: Release,
  problems: Problems,
): FieldShape | undefined {
  const at = field.get("apiVersion").place;
  const version = HPA_VERSIONS.get(apiVersion);
  if (isUnrendered(field.get("apiVersion"))) {
    refuseValue(field.get("apiVersion"), "an API version", "", problems);
    return undefined;
  }
  if (!version) {
    const message = apiVersion ? `There is no API version ${apiVersion} for an HPA.` : "This HPA has no apiVersion.";
    problems.error("invalid-manifest", message, didYouMean(apiVersion, [...HPA_VERSIONS.keys()]), at);
    return undefined;
  }
  if (minor !== undefined && (minor < version.first || minor > version.last)) {
    const [served] = [...HPA_VERSIONS].find(([, { first, last }]) => first <= minor && minor <= last) ?? [];
    const span =
      minor < version.first ? `it is first served by 1.${version.first}` : `it was removed in 1.${version.last + 1}`;
    problems.error(
      "api-version-not-served",
      `Kubernetes 1.${minor} does not serve ${apiVersion}: ${span}.`,
      `Use ${served}, which 1.${minor} serves.`,
      at,
    );
  }
  return version.shape;
}

function readMetrics(object: KubeObject, flat: boolean, release: Release, problems: Problems): HpaMetric[] {
  const spec = object.field.get("spec");
  const v1 = object.apiVersion === "autoscaling/v1";
  const list = v1 ? annotation(object, "metrics", [FLAT_METRIC], problems) : spec.get("metrics");
  const metrics = list.items.flatMap((item) => readMetric(item, flat, release, problems) ?? []);
  const v1Target = spec.get("targetCPUUtilizationPercentage");
  if (v1 && v1Target.present) {
    checkRange(v1Target, 1, Infinity, problems);
    metrics.push(cpuUtilization(v1Target, v1Target.integer ?? 1));
  } else if (list.items.length === 0) {
    const path = flat ? ["targetAverageUtilization"] : ["target", "averageUtilization"];
    metrics.push(cpuUtilization(v1 ? v1Target : list.get(0, "resource", ...path), 80));
  }
  separateNames(metrics);
  if (atLeast(release, 27)) return metrics;

  // Older servers store an HPA as v1, which has room for one CPU utilization and reads it back last.
  const cpu = metrics.filter(
    ({ spec }) => spec.type === "Resource" && spec.resource === "cpu" && spec.targetType === "Utilization",
  );
  for (const { field } of cpu.slice(1)) {
    problems.warn(
      "dropped-field",
      "Before Kubernetes 1.27 the API server keeps only the first CPU utilization metric.",
      "Remove this one.",
      field.place,
    );
  }
  return [...metrics.filter((metric) => !cpu.includes(metric)), ...cpu.slice(0, 1)];
}

/** The JSON inside one of the annotations that carry what an old API version has no field for. */
export function annotation({ field }: KubeObject, name: string, shape: FieldShape, problems: Problems): Field {
  const holder = field.get("metadata", "annotations", ANNOTATION_PREFIX + name);
  let value: unknown;
  try {
    // Go reads keys in any case, and writes these with capitals.
    const lowerFirst = (key: string): string => key.charAt(0).toLowerCase() + key.slice(1);
    value = holder.present
      ? JSON.parse(holder.text ?? "", (key, inner: unknown) =>
          isRecord(inner) && key !== "matchLabels"
            ? Object.fromEntries(Object.entries(inner).map(([k, v]) => [lowerFirst(k), v]))
            : inner,
        )
      : undefined;
  } catch {
    problems.warn(
      "dropped-field",
      `The annotation ${ANNOTATION_PREFIX}${name} is not JSON, so the API server ignores it.`,
      "Fix the JSON, or use autoscaling/v2.",
      holder.place,
    );
  }
  const inner = new Field(value, { locate: () => holder.place }, holder.path);
  decode(inner, shape, problems);
  return inner;
}
