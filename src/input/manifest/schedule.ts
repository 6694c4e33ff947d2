// A schedule of minimums, as KEDA's cron triggers. An HPA has no such thing, and so becomes a ScaledObject.

import { z } from "zod";
import { boundsOf, metricsOf } from "../../engine/policy.js";
import { inputError } from "../../messages/problems.js";
import type { MetricSpec } from "../../models/hpa/spec.js";
import { type Edit, Field } from "../files/field.js";
import { formatQuantity } from "../units.js";
import type { AnyAutoscaler } from "./autoscaler.js";
import type { KubeObject } from "./objects.js";

const WINDOWS = z.array(
  z.strictObject({ start: z.string(), end: z.string(), timezone: z.string(), desiredReplicas: z.int().min(1) }),
);

/** `start` and `end` are cron expressions. */
export type ScheduleWindow = z.output<typeof WINDOWS>[number];

/** KEDA can take an HPA's place only if it reads nothing but CPU and memory. Under a formula, a trigger is no minimum. */
export function canSchedule({ policy }: AnyAutoscaler): boolean {
  if (policy.keda) return !policy.keda.modifiers;
  return policy.hpa !== undefined && metricsOf(policy).every(({ resource }) => resource);
}

export function withSchedule(autoscaler: AnyAutoscaler, { value, at }: Edit): KubeObject {
  const { data: windows } = WINDOWS.safeParse(value);
  if (!windows) {
    const hint = 'Write it as [{start: "0 8 * * 1-5", end: "0 18 * * 1-5", timezone: UTC, desiredReplicas: 8}].';
    throw inputError("invalid-value", "hpa.schedule must be a list of windows.", hint, at);
  }
  if (!canSchedule(autoscaler)) {
    const hint = "A schedule needs a ScaledObject with no formula, or an HPA on CPU and memory alone.";
    throw inputError("invalid-value", `${autoscaler.name} cannot take a schedule.`, hint, at);
  }
  const object = autoscaler.policy.keda ? autoscaler.object : asScaledObject(autoscaler);
  const { path, items } = object.field.get("spec", "triggers");
  const edits = windows.map((window, index) => ({
    path: [...path, items.length + index],
    value: { type: "cron", metadata: { ...window, desiredReplicas: String(window.desiredReplicas) } },
    at,
  }));
  return { ...object, field: object.field.edited(edits) };
}

function asScaledObject({ object, policy, fields }: AnyAutoscaler): KubeObject {
  const { name, namespace, field } = object;
  const type = { apiVersion: "keda.sh/v1alpha1", kind: "ScaledObject" };
  const { minReplicas, maxReplicas } = boundsOf(policy);
  const behavior = field.get("spec", "behavior").value ?? policy.hpa?.behavior;
  const value = {
    ...type,
    metadata: {
      name,
      ...(namespace && { namespace }),
      // KEDA refuses a workload that has an HPA, unless it is told to take that one over.
      annotations: { "scaledobject.keda.sh/transfer-hpa-ownership": "true" },
    },
    spec: {
      scaleTargetRef: field.get("spec", "scaleTargetRef").value,
      minReplicaCount: minReplicas,
      maxReplicaCount: maxReplicas,
      advanced: { horizontalPodAutoscalerConfig: { name, ...(fields.behavior.present && { behavior }) } },
      triggers: metricsOf(policy).map(resourceTrigger),
    },
  };
  return { ...object, ...type, field: new Field(value, { locate: () => field.place }) };
}

export function resourceTrigger({
  resource,
  container,
  targetType,
  targetMilli,
}: Pick<MetricSpec, "resource" | "container" | "targetType" | "targetMilli">): object {
  const metadata = { value: formatQuantity(targetMilli), ...(container && { containerName: container }) };
  return { type: resource, metricType: targetType, metadata };
}
