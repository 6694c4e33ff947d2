// The checks on keys that have no effect where they are written.

import type { Field } from "../input/files/field.js";
import { repeatedKeysIn } from "../input/files/yaml.js";
import { SOURCES } from "../input/manifest/hpa-metrics.js";
import { isLiveDump } from "../input/manifest/objects.js";
import { runningContainers } from "../input/manifest/pod-template.js";
import type { WorkloadManifest } from "../input/manifest/workload.js";
import { nearestName } from "../messages/problems.js";
import { isEnabled, type Release } from "../models/release.js";
import type { AnySubject, Finding, Subject } from "./rule.js";

/** The levels of a workload, how a hint names each, and its keys that bear on scaling. */
const LEVELS = {
  workload: {
    where: "under the workload's own spec",
    keys: ["replicas", "minReadySeconds", "strategy", "updateStrategy", "podManagementPolicy"],
  },
  pod: {
    where: "under the pod's spec, beside `containers`",
    keys: ["terminationGracePeriodSeconds", "initContainers"],
  },
  container: {
    where: "in a container, beside `image`",
    keys: ["resources", "lifecycle", "readinessProbe", "startupProbe", "livenessProbe"],
  },
  resources: { where: "under a container's `resources`", keys: ["requests", "limits"] },
  amounts: { where: "under a container's `resources.requests`", keys: ["cpu", "memory"] },
  lifecycle: { where: "under a container's `lifecycle`", keys: ["preStop"] },
  probe: { where: "in a probe, beside its handler", keys: ["initialDelaySeconds"] },
  strategy: { where: "under `strategy`", keys: ["rollingUpdate"] },
  rollingUpdate: { where: "under `strategy.rollingUpdate`", keys: ["maxSurge", "maxUnavailable"] },
  autoscaler: {
    where: "in the autoscaler",
    keys: ["minReplicas", "maxReplicas", "behavior", "targetCPUUtilizationPercentage"],
  },
};
type Level = keyof typeof LEVELS;
const HOME = new Map(Object.entries(LEVELS).flatMap(([level, { keys }]) => keys.map((key) => [key, level as Level])));

/** These are read from pods alone. */
const POD_ANNOTATION =
  /^(cluster-autoscaler\.kubernetes\.io\/safe-to-evict|karpenter\.sh\/do-not-disrupt|sidecar\.istio\.io\/proxy(CPU|Memory))/;

function mappingsOf({ object, podField }: WorkloadManifest): [Level | undefined, Field][] {
  const spec = object.field.get("spec");
  // The specs of other kinds have keys of their own.
  const builtIn: [Level | undefined, Field][] = /^apps\//.test(object.apiVersion)
    ? [
        ["workload", spec],
        ["strategy", spec.get("strategy")],
        [undefined, object.field],
        [undefined, podField],
      ]
    : [];
  const ofContainers = runningContainers(podField.get("spec")).flatMap(({ field }): [Level, Field][] => [
    ["container", field],
    ["resources", field.get("resources")],
    ["amounts", field.get("resources", "requests")],
    ["amounts", field.get("resources", "limits")],
    ["lifecycle", field.get("lifecycle")],
  ]);
  return [...builtIn, ["pod", podField.get("spec")], ...ofContainers];
}

/** The keys of a workload that bear on scaling, and that are misspelt or at the wrong level. */
export function strayKeys(workload: WorkloadManifest, release: Release): (Finding & { meant: string })[] {
  return mappingsOf(workload).flatMap(([level, mapping]) =>
    mapping.keys.flatMap((key) => {
      const field = mapping.get(key);
      const home = HOME.get(key);
      const podLevel = level === "pod" && key === "resources" && isEnabled(release, "PodLevelResources");
      if (podLevel || (home && home === level)) return [];
      const message = `${field.name} has no effect: the API server drops it, or refuses the object.`;
      if (home) return { field, meant: key, message, hint: `Move it: it belongs ${LEVELS[home].where}.` };
      const meant = level && nearestName(key, LEVELS[level].keys);
      // The hint's own measure is too generous here, where most keys are right and unknown to us.
      const slip = meant && Math.abs(meant.length - key.length) <= 1 && meant[0] === key[0].toLowerCase();
      return slip ? { field, meant, message, hint: `Did you mean "${meant}"?` } : [];
    }),
  );
}

function strayAnnotations({ autoscaler, workload }: Subject): Finding[] {
  const matching = (holder: Field | undefined, map: string, pattern: RegExp): Field[] => {
    const entries = holder?.get("metadata", map);
    return entries?.keys.filter((key) => pattern.test(key)).map((key) => entries.get(key)) ?? [];
  };
  const finding = (field: Field, why: string, hint: string): Finding => ({
    field,
    message: `${field.path.at(-1)} has no effect here: ${why}.`,
    hint,
  });
  const [own, pod, scaler] = [workload?.object.field, workload?.podField, autoscaler.object.field];
  // Charts often give the same annotations to several objects, which does no harm if the right one has them too.
  const absentFrom = (holder: Field | undefined) => (field: Field) =>
    !holder?.get("metadata", "annotations", field.path.at(-1) ?? "").present;
  const forPods = [
    matching(own, "annotations", POD_ANNOTATION),
    matching(pod, "labels", POD_ANNOTATION),
    workload ? matching(scaler, "annotations", POD_ANNOTATION) : [],
  ];
  const isKeda = autoscaler.object.kind !== "HorizontalPodAutoscaler";
  const paused = /^autoscaling\.keda\.sh\/paused/;
  const forKeda = isKeda
    ? [matching(own, "annotations", paused), matching(pod, "annotations", paused), matching(scaler, "labels", paused)]
    : [];
  const hasFields = /^autoscaling\/v2(beta2)?$/.test(autoscaler.object.apiVersion) && !isLiveDump(autoscaler.object);
  const forOldVersions = hasFields
    ? matching(scaler, "annotations", /^autoscaling\.alpha\.kubernetes\.io\/(metrics|behavior)$/)
    : [];
  return [
    ...forPods
      .flat()
      .filter(absentFrom(pod))
      .map((field) =>
        finding(
          field,
          "it is read from a pod's annotations",
          "Move it to spec.template.metadata.annotations of the workload.",
        ),
      ),
    ...forKeda
      .flat()
      .filter(absentFrom(scaler))
      .map((field) =>
        finding(
          field,
          `KEDA reads it from the annotations of the ${autoscaler.object.kind}`,
          `Move it to metadata.annotations of ${autoscaler.name}.`,
        ),
      ),
    ...forOldVersions.map((field) =>
      finding(
        field,
        `${autoscaler.object.apiVersion} has a field for it, and ignores the annotation`,
        "Write the setting under spec, and remove the annotation.",
      ),
    ),
  ];
}

/** A target has room for three values, and each type of metric reads only some of them. */
function unreadTargets({ autoscaler }: Subject): Finding[] {
  const keys = { Utilization: "averageUtilization", AverageValue: "averageValue", Value: "value" };
  return autoscaler.metrics.flatMap(({ spec, field, trigger }) => {
    const target = field.get(SOURCES[spec.type].key, "target");
    const unread = Object.values(keys).filter(
      (key) => key !== keys[spec.targetType] && Number(target.get(key).value ?? 0) !== 0,
    );
    return (trigger ? [] : unread).map((key) => ({
      field: target.get(key),
      message: `${key} has no effect on this ${spec.type} metric, which uses ${keys[spec.targetType]}.`,
      hint: `Remove ${key}.`,
    }));
  });
}

export function misplacedKey(subject: Subject): Finding[] {
  const { workload, settings } = subject;
  return [...(workload ? strayKeys(workload, settings) : []), ...strayAnnotations(subject), ...unreadTargets(subject)];
}

export function repeatedKey({ autoscaler, workload }: AnySubject): Finding[] {
  return [autoscaler.object, workload?.object].flatMap((object) =>
    (object ? repeatedKeysIn(object.field.get("spec")) : []).map((field) => ({
      field,
      message: `${field.name} is written twice. kubectl keeps this last one and drops the first, and stricter tools refuse the file.`,
      hint: "Merge the two, or remove one.",
    })),
  );
}
