import { metricsOf } from "../../engine/policy.js";
import type { Place } from "../../messages/diagnostic.js";
import { didYouMean, inputError, Problems } from "../../messages/problems.js";
import { DEFAULT_BEHAVIOR } from "../../models/hpa/spec.js";
import { type Edit, Field, formatPath, type Path } from "../files/field.js";
import { parseNumber, parseQuantityMilli } from "../units.js";
import type { AnyAutoscaler } from "./autoscaler.js";
import { annotation } from "./hpa.js";
import type { KubeObject } from "./objects.js";
import { resourceTrigger, withSchedule } from "./schedule.js";

const KEDA_KEYS = ["cooldownPeriod", "pollingInterval", "idleReplicaCount", "fallback", "paused"];
const KEYS = ["target", "metrics", "schedule", "minReplicas", "maxReplicas", "behavior", ...KEDA_KEYS];
/** A ScaledJob's own settings, which `hpa.` names as its spec does. */
const JOB_KEYS = [
  "pollingInterval",
  "scalingStrategy.strategy",
  "scalingStrategy.multipleScalersCalculation",
  "scalingStrategy.customScalingQueueLengthDeduction",
  "scalingStrategy.customScalingRunningJobPercentage",
  "scalingStrategy.pendingPodConditions",
  "rollout.strategy",
  "jobTargetRef.parallelism",
  "jobTargetRef.completions",
  "jobTargetRef.backoffLimit",
  "jobTargetRef.activeDeadlineSeconds",
];
const BEHAVIOR_KEYS = [
  ["scaleUp", "scaleDown"],
  ["stabilizationWindowSeconds", "selectPolicy", "policies", "tolerance"],
  [],
  ["type", "value", "periodSeconds"],
];

/** The autoscaler's manifest with one `hpa.` setting changed, in whatever way its API version writes that. */
export function editManifest(autoscaler: AnyAutoscaler, setting: Edit): KubeObject {
  if (setting.path.join() === "schedule") return withSchedule(autoscaler, setting);
  const { object } = autoscaler;
  const edits = editsFor(autoscaler, setting).map((edit) => ({ ...insideAnnotation(object, edit), at: setting.at }));
  return { ...object, field: object.field.edited(edits) };
}

function editsFor(autoscaler: AnyAutoscaler, { path, value, at }: Edit): Edit[] {
  const { fields, policy, object } = autoscaler;
  const [key, ...rest] = path;
  if (key === "target") return targetEdits(autoscaler, rest, value, at);
  if (key === "metrics" && rest.length > 0) return metricEdits(autoscaler, rest.join("."), value, at);
  if (rest.length === 0 && (key === "minReplicas" || key === "maxReplicas")) return [{ path: fields[key].path, value }];
  if (policy.job) return jobEdits(autoscaler, { path, value, at });
  if (key === "behavior") return behaviorEdits(autoscaler, rest, value, at);
  const kedaKey = rest.length === 0 && KEDA_KEYS.includes(String(key));
  if (kedaKey && policy.keda && key === "paused") return pauseEdits(object, value);
  if (kedaKey && policy.keda) return [{ path: object.field.get("spec", key).path, value }];
  const hint = kedaKey ? "Only KEDA has it." : didYouMean(String(key), KEYS);
  throw inputError("unknown-key", `hpa.${formatPath(path)} is not a setting of ${autoscaler.name}.`, hint, at);
}

/** `true` pauses it where it is, and any other value but `false` is the count to pause it at. */
function pauseEdits({ field }: KubeObject, value: unknown): Edit[] {
  const count = value === undefined || typeof value === "boolean" ? undefined : String(value);
  const values = { paused: value === true ? "true" : undefined, "paused-replicas": count };
  return Object.entries(values).map(([name, text]) => ({
    path: field.get("metadata", "annotations", `autoscaling.keda.sh/${name}`).path,
    value: text,
  }));
}

function jobEdits({ name, object }: AnyAutoscaler, { path, value, at }: Edit): Edit[] {
  const key = formatPath(path);
  if (!JOB_KEYS.includes(key)) {
    const hint = didYouMean(key, ["target", "minReplicas", "maxReplicas", ...JOB_KEYS]);
    throw inputError("unknown-key", `hpa.${key} is not a setting of the ScaledJob ${name}.`, hint, at);
  }
  const spec = object.field.get("spec");
  // The older key wins if both are set.
  const field =
    key === "rollout.strategy" && spec.get("rolloutStrategy").present ? spec.get("rolloutStrategy") : spec.get(...path);
  const isText = key === "scalingStrategy.customScalingRunningJobPercentage" && value !== undefined;
  return [{ path: field.path, value: isText ? String(value) : value }];
}

function targetEdits(
  { name, policy, fields, object, metrics }: AnyAutoscaler,
  rest: Path,
  value: unknown,
  at?: Place,
): Edit[] {
  const names = metricsOf(policy).map((metric) => metric.name);
  const keda = policy.keda ?? policy.job;
  if (rest.length === 0 && names.length > 1) {
    const choices = names.map((metric) => `hpa.target[${JSON.stringify(metric)}]`).join(" or ");
    throw inputError(
      "ambiguous-target",
      `${name} has ${names.length} metrics, so hpa.target must say which.`,
      `Use ${choices}.`,
      at,
    );
  }
  const index = rest.length === 0 ? 0 : names.indexOf(rest.join("."));
  if (index < 0)
    throw inputError(
      "unknown-key",
      `${name} has no metric named ${rest.join(".")}.`,
      didYouMean(rest.join("."), names),
      at,
    );
  const field = fields.targets[index];
  if (typeof field.value === "object" && field.present) {
    const hint = `If the scenario gives its target, change ${formatPath(["metrics", names[index], "target"])} or remove it.`;
    throw inputError(
      "unknown-key",
      `The target of the trigger ${names[index]} does not come from its manifest.`,
      hint,
      at,
    );
  }
  const { targetType, type } = metricsOf(policy)[index];
  let plain = targetType === "Utilization" ? (parseNumber(String(value).replace(/%$/, "")) ?? value) : value;
  // KEDA's scalers read no units, so 2500m is written as 2.5.
  const milli = keda && type === "External" ? parseQuantityMilli(value) : undefined;
  if (milli !== undefined) plain = milli / 1000;
  // KEDA takes only strings, and a quantity with a fraction must be one too.
  const quoted =
    keda || (targetType !== "Utilization" && (typeof field.value === "string" || !Number.isInteger(plain)));
  const edit = { path: field.path, value: quoted ? String(plain) : plain };
  const declared = metrics.find(({ spec }) => spec === metricsOf(policy)[index]);
  const needs = Object.entries(declared?.trigger?.targetNeeds ?? {});
  if (keda) return [...needs.map(([key, value]) => ({ path: [...field.path.slice(0, -1), key], value })), edit];
  if (field.present || object.apiVersion === "autoscaling/v1") return [edit];

  // The metric is the default one, and must be written out before it can be changed.
  const resource = {
    name: "cpu",
    ...(object.apiVersion !== "autoscaling/v2beta1" && { target: { type: "Utilization" } }),
  };
  return [{ path: object.field.get("spec", "metrics").path, value: [{ type: "Resource", resource }] }, edit];
}

/** Removes a metric, or adds CPU with this target of utilization. */
function metricEdits(
  { name, object, policy, metrics }: AnyAutoscaler,
  metric: string,
  value: unknown,
  at?: Place,
): Edit[] {
  const refuse = (message: string, hint: string): Error => inputError("invalid-value", message, hint, at);
  const own = metrics.find(({ spec }) => spec.name === metric);
  const list = object.field.get("spec", policy.keda ? "triggers" : "metrics");
  if (!policy.hpa || object.apiVersion === "autoscaling/v1")
    throw refuse(
      `The metrics of ${name} cannot be changed by a setting.`,
      "Edit the manifest, and give it with --manifest.",
    );
  if (value === undefined) {
    if (!own)
      throw refuse(
        `${name} has no metric named ${metric}.`,
        didYouMean(
          metric,
          metrics.map(({ spec }) => spec.name),
        ),
      );
    if (metrics.length === 1)
      throw refuse(`${metric} is the only metric of ${name}.`, "Add another first, with hpa.metrics.cpu=70.");
    return [{ path: own.field.path, value }];
  }
  if (metric !== "cpu" || own || !Number.isInteger(value))
    throw refuse(
      "hpa.metrics can remove a metric with null, or add a missing cpu with a whole percentage.",
      "To change a target, use hpa.target.",
    );
  const target =
    object.apiVersion === "autoscaling/v2beta1"
      ? { targetAverageUtilization: value }
      : { target: { type: "Utilization", averageUtilization: value } };
  const added = policy.keda
    ? resourceTrigger({ resource: "cpu", targetType: "Utilization", targetMilli: 1000 * Number(value) })
    : { type: "Resource", resource: { name: "cpu", ...target } };
  return [{ path: [...list.path, list.items.length], value: added }];
}

function behaviorEdits({ fields, policy }: AnyAutoscaler, rest: Path, value: unknown, at?: Place): Edit[] {
  rest.forEach((key, depth) => {
    const known = BEHAVIOR_KEYS[depth] ?? [];
    if (depth === 2 ? /^\d+$/.test(String(key)) : known.includes(String(key))) return;
    throw inputError(
      "unknown-key",
      `hpa.behavior.${formatPath(rest)} is not a setting.`,
      didYouMean(String(key), known),
      at,
    );
  });
  const { behavior } = fields;
  const current = policy.hpa?.behavior ?? DEFAULT_BEHAVIOR;
  const edit = { path: [...behavior.path, ...rest], value };
  // The API server fills in no defaults inside an annotation, so there the whole behavior is written.
  if (behavior.path.includes("annotations") && rest.length > 0) {
    return [{ path: behavior.path, value: new Field(current, behavior.origin).edited([{ path: rest, value }]).value }];
  }
  const policies = behavior.get(...rest.slice(0, 2));
  if (rest.length <= 2 || policies.present) return [edit];
  return [{ path: policies.path, value: current[rest[0] === "scaleUp" ? "scaleUp" : "scaleDown"].policies }, edit];
}

/** Turns an edit of the JSON inside an annotation into an edit of the annotation's text. */
function insideAnnotation(object: KubeObject, edit: Edit): Edit {
  const [parent, holder, key] = edit.path.slice(object.field.path.length);
  if (parent !== "metadata" || holder !== "annotations" || object.kind !== "HorizontalPodAutoscaler") return edit;
  const inner = annotation(object, String(key).split("/")[1], "any", new Problems());
  return { path: inner.path, value: JSON.stringify(inner.edited([edit]).value) };
}
