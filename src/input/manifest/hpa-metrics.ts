import type { Problems } from "../../messages/problems.js";
import type { MetricSpec, MetricType, TargetType } from "../../models/hpa/spec.js";
import { atLeast, isEnabled, type Release } from "../../models/release.js";
import type { Field } from "../files/field.js";
import { parseQuantityMilli } from "../units.js";
import type { DeclaredMetric } from "./autoscaler.js";
import { choiceOf, type FieldShape, refuse, requiredName } from "./decode.js";

export const REFERENCE_SHAPE: FieldShape = { apiVersion: "string", kind: "string", name: "string" };
const SELECTOR: FieldShape = { matchLabels: "any", matchExpressions: "any" };
const TARGET: FieldShape = {
  type: "string",
  value: "quantity",
  averageValue: "quantity",
  averageUtilization: "integer",
};
const NAMED: FieldShape = { name: "string", selector: SELECTOR };
const FLAT_RESOURCE = { name: "string", targetAverageUtilization: "integer", targetAverageValue: "quantity" } as const;

/** autoscaling/v2 and v2beta2. */
export const NESTED_METRIC: FieldShape = {
  type: "string",
  resource: { name: "string", target: TARGET },
  containerResource: { name: "string", container: "string", target: TARGET },
  pods: { metric: NAMED, target: TARGET },
  object: { describedObject: REFERENCE_SHAPE, metric: NAMED, target: TARGET },
  external: { metric: NAMED, target: TARGET },
};

/** autoscaling/v2beta1, and the annotation of v1. */
export const FLAT_METRIC: FieldShape = {
  type: "string",
  resource: FLAT_RESOURCE,
  containerResource: { ...FLAT_RESOURCE, container: "string" },
  pods: { metricName: "string", selector: SELECTOR, targetAverageValue: "quantity" },
  object: {
    target: REFERENCE_SHAPE,
    metricName: "string",
    selector: SELECTOR,
    targetValue: "quantity",
    averageValue: "quantity",
  },
  external: { metricName: "string", metricSelector: SELECTOR, targetValue: "quantity", targetAverageValue: "quantity" },
};

const TARGET_TYPES = ["Utilization", "AverageValue", "Value"] as const;

/** For each type: the key of its block, and the targets that it can use, the one that wins first. */
export const SOURCES: Record<MetricType, { key: string; targets: TargetType[] }> = {
  Resource: { key: "resource", targets: ["AverageValue", "Utilization"] },
  ContainerResource: { key: "containerResource", targets: ["AverageValue", "Utilization"] },
  Pods: { key: "pods", targets: ["AverageValue"] },
  Object: { key: "object", targets: ["AverageValue", "Value"] },
  External: { key: "external", targets: ["AverageValue", "Value"] },
};

export type HpaMetric = DeclaredMetric & { target: Field };

export function cpuUtilization(target: Field, percent: number): HpaMetric {
  const spec: MetricSpec = {
    name: "cpu",
    type: "Resource",
    resource: "cpu",
    targetType: "Utilization",
    targetMilli: percent * 1000,
  };
  return { spec, aliases: [], field: target, query: { name: "cpu" }, declaredType: "Utilization", target };
}

/** Reads and validates one decoded entry of `metrics`, in either spelling. */
export function readMetric(field: Field, flat: boolean, release: Release, problems: Problems): HpaMetric | undefined {
  const type = choiceOf(field.get("type"), Object.keys(SOURCES) as MetricType[], problems);
  const source = type && sourceOf(field, type, release, problems);
  if (!type || !source) return undefined;
  const isResource = type === "Resource" || type === "ContainerResource";
  const name = requiredName(
    isResource ? source.get("name") : flat ? source.get("metricName") : source.get("metric", "name"),
    problems,
  );
  const container = type === "ContainerResource" ? requiredName(source.get("container"), problems) : undefined;
  const reference = source.get(flat ? "target" : "describedObject");
  const describedObject =
    type === "Object"
      ? { kind: requiredName(reference.get("kind"), problems), name: requiredName(reference.get("name"), problems) }
      : undefined;
  const selector = flat
    ? source.get(type === "External" ? "metricSelector" : "selector")
    : source.get("metric", "selector");

  const fields = targetFields(source, type, flat);
  const declaredType = flat ? undefined : choiceOf(source.get("target", "type"), TARGET_TYPES, problems);
  const given = SOURCES[type].targets.filter((targetType) => fields[targetType].present);
  checkTargets(type, fields, given, flat, release, problems);
  if (given.length === 0) return undefined;

  // The field that is set decides the kind of target. Only an Object metric, from 1.27, goes by `type`.
  const byType = type === "Object" && declaredType !== undefined && atLeast(release, 27);
  const targetType = byType && given.includes(declaredType) ? declaredType : given[0];
  const target = fields[targetType];
  const spec: MetricSpec = {
    name,
    type,
    resource: isResource ? name : undefined,
    container,
    targetType,
    targetMilli: parseQuantityMilli(target.value) ?? 1,
    unusable:
      byType && targetType !== declaredType
        ? `its target's type is ${declaredType}, but ${target.path.at(-1)} is set`
        : undefined,
  };
  return {
    spec,
    aliases: [],
    field,
    query: { name, selector: selector.value ?? undefined, describedObject },
    declaredType,
    target,
  };
}

function sourceOf(field: Field, type: MetricType, release: Release, problems: Problems): Field | undefined {
  const { key } = SOURCES[type];
  const source = field.get(key);
  for (const other of Object.values(SOURCES)) {
    if (other.key !== key && field.get(other.key).present) {
      refuse(
        field.get(other.key),
        `cannot be used with type ${type}`,
        "Give each metric an entry of its own, with the matching type.",
        problems,
      );
    }
  }
  if (!source.present)
    refuse(source, `is required for type ${type}`, `Add a \`${key}\` block, or correct the type.`, problems);
  else if (type === "ContainerResource" && !isEnabled(release, "HPAContainerMetrics")) {
    refuse(
      source,
      `is not available in Kubernetes 1.${release.minor}`,
      "It needs Kubernetes 1.27. From 1.20, you can also turn on the feature gate HPAContainerMetrics.",
      problems,
    );
  } else return source;
  return undefined;
}

function targetFields(source: Field, type: MetricType, flat: boolean): Record<TargetType, Field> {
  if (!flat) {
    const target = source.get("target");
    return {
      Utilization: target.get("averageUtilization"),
      AverageValue: target.get("averageValue"),
      Value: target.get("value"),
    };
  }
  const AverageValue = source.get(type === "Object" ? "averageValue" : "targetAverageValue");
  return { Utilization: source.get("targetAverageUtilization"), AverageValue, Value: source.get("targetValue") };
}

function checkTargets(
  type: MetricType,
  fields: Record<TargetType, Field>,
  given: TargetType[],
  flat: boolean,
  release: Release,
  problems: Problems,
): void {
  const usable = SOURCES[type].targets.map((targetType) => fields[targetType]);
  const choices = usable.map(({ path }) => path.at(-1)).join(" or ");
  if (given.length === 0) refuse(usable[0], "is required", `A metric of type ${type} needs ${choices}.`, problems);
  if (given.length > 1 && type !== "Object")
    refuse(usable[0], `cannot be set together with ${usable[1].path.at(-1)}`, "Keep one of them.", problems);
  for (const targetType of flat ? given : TARGET_TYPES) {
    const milli = parseQuantityMilli(fields[targetType].value);
    // Old servers write an Object's unused value as 0, so a dump has it.
    const filler =
      type === "Object" && targetType === "Value" && given.length > 1 && milli === 0 && release.minor === undefined;
    if (milli !== undefined && milli <= 0 && !filler)
      refuse(fields[targetType], "must be above 0", "Give the value that the autoscaler should aim for.", problems);
  }
}
