// The checks on cpu and memory metrics, and on what else acts on them.
import { indexOf } from "../input/manifest/object-index.js";
import type { KubeObject } from "../input/manifest/objects.js";
import { formatTarget } from "./amounts.js";
import { type Finding, type Subject, titleOf } from "./rule.js";
import { verticalAutoscalersOf } from "./vertical.js";

const MIB_MILLI = 2 ** 20 * 1000;
/** A target of this many cores for one pod was more likely meant as a percentage or as millicores. */
const UNLIKELY_CORES = 30;

export function unknownResource({ autoscaler }: Subject): Finding[] {
  return autoscaler.metrics.flatMap(({ spec: { resource, type }, field }) => {
    if (resource === undefined || resource === "cpu" || resource === "memory") return [];
    const meant = ["cpu", "memory"].find((name) => name === resource.toLowerCase());
    return {
      field: field.get(type === "Resource" ? "resource" : "containerResource", "name"),
      message: `The resource metrics API reports only cpu and memory, so the metric ${resource} always fails (FailedGet${type}Metric).`,
      hint: meant ? `Write ${meant}, in lower case.` : "Use a Pods or External metric from a metrics adapter.",
    };
  });
}

export function targetUnit({ autoscaler, workload }: Subject): Finding[] {
  const { hpa } = autoscaler.policy;
  const requested =
    workload?.spec.template.containers.reduce((total, { requestsMilli }) => total + (requestsMilli.cpu ?? 0), 0) ?? 0;
  return hpa.metrics.flatMap((metric, index) => {
    const field = autoscaler.fields.targets[index];
    const { resource, targetType, targetMilli } = metric;
    if (targetType !== "AverageValue") return [];
    if (resource === "memory" && targetMilli < MIB_MILLI) {
      const message = `A memory target of ${field.value} is ${targetMilli / 1000} bytes for each pod. Every pod uses more, so the count stays at the maximum of ${hpa.maxReplicas}.`;
      return {
        field,
        message,
        hint: "Give it a unit, such as 500Mi. A lower-case m means thousandths. For a percentage, use a Utilization target.",
      };
    }
    if (resource !== "cpu" || targetMilli < Math.max(UNLIKELY_CORES * 1000, 2 * requested)) return [];
    const message = `A CPU target of ${field.value} is ${targetMilli / 1000} whole cores for each pod, so CPU is unlikely ever to add a pod.`;
    return {
      field,
      message,
      hint: `For millicores, write ${targetMilli / 1000}m. For a percentage, use a Utilization target.`,
    };
  });
}

export function verticalConflict({ autoscaler, workload, objects }: Subject): Finding[] {
  const { scaleTargetRef, object, policy } = autoscaler;
  const target: KubeObject = workload?.object ?? { ...object, ...scaleTargetRef };
  return policy.hpa.metrics.flatMap((metric) => {
    if (metric.targetType !== "Utilization") return [];
    return verticalAutoscalersOf(target, metric.resource ?? "", indexOf(objects))
      .filter(({ field }) => field.get("spec", "updatePolicy", "updateMode").text !== "Initial")
      .map((holder) => ({
        field: holder.field.get("spec", "targetRef"),
        holder,
        message: `${titleOf(holder)} changes the ${metric.resource} request, and ${autoscaler.name} has a target of ${formatTarget(metric)} of that request. Each reacts to the other's changes, so neither becomes stable.`,
        hint: `Leave ${metric.resource} out of its controlledResources, or set its updateMode to "Off".`,
      }));
  });
}
