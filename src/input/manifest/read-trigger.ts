// One entry of a ScaledObject's `triggers`, as a metric for its HPA and for its poll.
import { toMilli } from "../../models/hpa/observation.js";
import type { MetricSpec, TargetType } from "../../models/hpa/spec.js";
import type { Trigger } from "../../models/keda/spec.js";
import type { Problems } from "../diagnostics.js";
import { type Field, formatPath } from "../field.js";
import { parseQuantityMilli } from "../units.js";
import type { DeclaredMetric } from "./autoscaler.js";
import { choiceOf, refuse, refuseValue, requiredName } from "./decode.js";
import { Metadata, scalerOf } from "./triggers.js";

/** What a scenario adds for a trigger whose type is not modelled, by the trigger's name. */
export type TriggerTargets = (name: string) => { target?: number; activation?: number } | undefined;

export interface ReadTrigger extends DeclaredMetric {
  target: Field;
  polled?: Omit<Trigger, "name">;
}

export function readTrigger(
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

export function externalSpec(
  name: string,
  type: Field,
  target: Field,
  threshold: number,
  problems: Problems,
): MetricSpec {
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
