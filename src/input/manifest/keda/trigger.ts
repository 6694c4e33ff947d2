// One entry of `triggers`, as a metric for the HPA and for KEDA's own poll.

import { nearestName, type Problems } from "../../../messages/problems.js";
import { toMilli } from "../../../models/hpa/observation.js";
import type { MetricSpec, TargetType } from "../../../models/hpa/spec.js";
import type { StatedLevels, Trigger } from "../../../models/keda/spec.js";
import { type Field, formatPath } from "../../files/field.js";
import { parseNumber, parseQuantityMilli } from "../../units.js";
import { type DeclaredMetric, separateNames } from "../autoscaler.js";
import { choiceOf, type FieldShape, refuse, refuseValue, requiredName } from "../decode.js";
import { type Metadata, warnRefused } from "./metadata.js";
import type { NumberKey, ScalerBehavior, TriggerDetails } from "./scaler.js";
import { queueNamedIn, readScaler, SCALERS } from "./scalers.js";

export const TRIGGER_SHAPE: FieldShape = {
  type: "string",
  name: "string",
  metadata: "any",
  authenticationRef: "any",
  metricType: "string",
  useCachedMetrics: "boolean",
};

/** What a scenario states for a trigger, by the trigger's name. */
export type TriggerTargets = (name: string) => StatedLevels | undefined;

export interface ReadTrigger extends DeclaredMetric {
  /** Where its target stands. It is the whole trigger if no key of the manifest decides the target. */
  target: Field;
  polled?: Omit<Trigger, "name">;
}

interface TriggerContext {
  /** Under a formula, a trigger needs no target of its own. */
  hasFormula: boolean;
  /** Unset when there is no scenario, as in lint. */
  given: TriggerTargets | undefined;
  problems: Problems;
}

export function readTriggers(list: Field, context: TriggerContext): ReadTrigger[] {
  const { problems } = context;
  if (list.items.length === 0) refuse(list, "is empty", "Add at least one trigger.", problems);
  const names = list.items.map((field) => field.get("name"));
  names.forEach((name, index) => {
    if (name.text && names.slice(0, index).some((other) => other.text === name.text))
      warnRefused(name, `repeats the name ${name.text}`, "Give each trigger a name of its own.", problems);
  });
  const triggers = list.items.map((field) => readTrigger(field, context));
  separateNames(triggers);
  return triggers;
}

/** The triggers that KEDA reads itself. */
export function polledAmong(triggers: ReadTrigger[]): Trigger[] {
  return triggers.flatMap(({ polled, spec: { name } }) => (polled ? [{ ...polled, name }] : []));
}

function readTrigger(field: Field, context: TriggerContext): ReadTrigger {
  const { hasFormula, given, problems } = context;
  const type = requiredName(field.get("type"), problems);
  const name = field.get("name").text ?? type;
  const cached = field.get("useCachedMetrics").value === true;
  if (cached && ["cpu", "memory", "cron"].includes(type))
    refuse(field.get("useCachedMetrics"), `cannot be used with a ${type} trigger`, "Remove it.", problems);
  const scaler = SCALERS.get(type);
  if (!scaler && type) warnRefused(field.get("type"), `is ${type}, which is not a scaler`, hintForType(type), problems);
  const { behavior, metadata } = readScaler(scaler ?? {}, field.get("metadata"), problems);
  if (type === "cpu" || type === "memory") return readResourceTrigger(field, type, name, metadata, problems);

  const { broker, fifo, measure, pipeline, rule, lag, skipsInFlight, cron, monitored } = behavior;
  const stated = given?.(name) ?? {};
  const level = (key: NumberKey | undefined, which: keyof StatedLevels): number | undefined => {
    const value = stated[which];
    if (key && value !== undefined) warnIfOverridden(metadata.field.get(key.key), [name, which], value, problems);
    return value ?? (key && metadata.number(key.key));
  };
  const threshold = cron ? 1 : level(behavior.target, "target");
  if (threshold === undefined && !hasFormula) reportMissingTarget(field, name, behavior, metadata, context);
  if (cron && cron.start === cron.end) {
    const message = "This cron trigger starts when it ends, so KEDA refuses it.";
    problems.error("keda-cron-empty", message, "Give `end` a later time.", metadata.field.get("end").place);
  }
  const target = behavior.target && stated.target === undefined ? metadata.field.get(behavior.target.key) : field;
  const spec = externalSpec(
    name,
    field.get("metricType"),
    target,
    hasFormula ? threshold || 1 : (threshold ?? 1),
    problems,
  );
  if (behavior.target?.type === "whole") spec.wholeTarget = true;
  const trigger: TriggerDetails = {
    type,
    lacksTarget: !behavior.target && !cron,
    targetNeeds: behavior.targetNeeds,
    broker,
    fifo,
    measure,
    pipeline,
    rule,
    skipsInFlight,
    cron,
    direct: broker !== undefined && !monitored,
    queue: scaler && queueNamedIn(scaler, metadata.field),
    capsAtPartitions: lag && (!lag.allowIdleConsumers || lag.ensureEvenDistributionOfPartitions),
  };
  const activation = level(behavior.activation, "activation") ?? 0;
  const polled = {
    type,
    threshold: threshold || 1,
    targetType: spec.targetType,
    activation,
    cached,
    broker,
    fifo,
    rule,
    lag,
    stated,
  };
  return { spec, aliases: [], field, query: { name, selector: metadata.field.value }, trigger, target, polled };
}

function hintForType(type: string): string {
  const types = [...SCALERS.keys()];
  const longer = types.find((other) => `-${other}-`.includes(`-${type.toLowerCase()}-`));
  const likely = longer ?? nearestName(type, types);
  return likely ? `Did you mean "${likely}"?` : "docs/reference/keda.md lists the scalers of KEDA 2.20.";
}

function warnIfOverridden(written: Field, path: string[], stated: number, problems: Problems): void {
  if ((parseNumber(written.value) ?? stated) === stated) return;
  const key = formatPath(["metrics", ...path]);
  const message = `The manifest sets ${written.path.at(-1)} to ${written.value}, but the run uses ${stated}, from ${key} in the scenario.`;
  problems.warn("overridden-target", message, `Remove ${key} to use the manifest's value.`, written.place);
}

function reportMissingTarget(
  field: Field,
  name: string,
  { target }: ScalerBehavior,
  metadata: Metadata,
  { given, problems }: TriggerContext,
): void {
  if (target) metadata.required(target.key);
  // Only a simulation needs the target, and only a scenario can give it.
  else if (given)
    problems.error(
      "unknown-trigger",
      `The target of a trigger of type ${field.get("type").text} cannot be read from its manifest.`,
      `Give it in the scenario, beside the metric's source, as ${formatPath(["metrics", name, "target"])}.`,
      field.place,
    );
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
  if (targetMilli <= 0)
    refuse(
      target,
      threshold > 0 ? "must be at least 0.001" : "must be above 0",
      "Give the value that the autoscaler should aim for.",
      problems,
    );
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
  metadata.removed("type", "2.18", `Write metricType: ${old.text ?? "Utilization"} beside the trigger's type instead.`);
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
