// The settings under `pods` that stand for a field of the workload's manifest.

import { type Field, startsWith } from "../files/field.js";
import { parseDuration } from "../units.js";
import type { ChangedObject } from "./object-edits.js";
import { indexOf } from "./object-index.js";
import type { KubeObject } from "./objects.js";
import { runningContainers } from "./pod-template.js";

const FIELDS: Record<string, (podSpec: Field, container: Field) => Field> = {
  "pods.requests.cpu": (_, container) => container.get("resources", "requests", "cpu"),
  "pods.requests.memory": (_, container) => container.get("resources", "requests", "memory"),
  "pods.limits.cpu": (_, container) => container.get("resources", "limits", "cpu"),
  "pods.limits.memory": (_, container) => container.get("resources", "limits", "memory"),
  "pods.gracePeriod": (podSpec) => podSpec.get("terminationGracePeriodSeconds"),
};

export function isOfWorkload(key: string): boolean {
  return Object.hasOwn(FIELDS, key);
}

/** The object that holds the workload's pod template, before and after these settings. Undefined if they change nothing in it. */
export function editWorkload(
  workload: KubeObject,
  objects: KubeObject[],
  containerName: string,
  settings: Record<string, unknown>,
): ChangedObject | undefined {
  const pod = indexOf(objects).podOf(workload);
  // A Rollout may take its template from a Deployment.
  const before = [workload, ...objects].find(
    ({ field }) => field.origin === pod.origin && startsWith(pod.path, field.path),
  );
  const container = runningContainers(pod.get("spec")).find(({ field }) => field.get("name").text === containerName);
  if (!before || !container) return undefined;
  // A request that is left out follows its limit, and the run kept it as it was.
  const kept = ["cpu", "memory"].flatMap((resource) => {
    const [request, limit] = ["requests", "limits"].map((key) => container.field.get("resources", key, resource));
    return `pods.limits.${resource}` in settings && limit.present && !request.present
      ? [[`pods.requests.${resource}`, limit.value]]
      : [];
  });
  const edits = Object.entries({ ...Object.fromEntries(kept), ...settings }).flatMap(([key, value]) =>
    isOfWorkload(key)
      ? {
          path: FIELDS[key](pod.get("spec"), container.field).path,
          value: key === "pods.gracePeriod" ? parseDuration(value) : value,
        }
      : [],
  );
  return edits.length > 0 ? { before, after: { ...before, field: before.field.edited(edits) } } : undefined;
}
