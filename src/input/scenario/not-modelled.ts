import type { Cluster } from "../../engine/scenario.js";
import type { Problems } from "../../messages/problems.js";
import type { Field } from "../files/field.js";
import type { AnyAutoscaler } from "../manifest/autoscaler.js";
import { type KubeObject, sameNamespace } from "../manifest/objects.js";
import type { WorkloadManifest } from "../manifest/workload.js";

const MODELLED_KINDS = ["Deployment", "StatefulSet", "ScaledJob", "Rollout"];
const SCHEDULING_KEYS = ["affinity", "topologySpreadConstraints", "nodeSelector", "priorityClassName", "overhead"];
const OTHER_OBJECTS = new Map([
  ["VerticalPodAutoscaler", "State the requests that it sets under pods.requests."],
  ["ResourceQuota", "Use a `quota` event for the number of pods that it allows."],
  ["LimitRange", "State the requests and limit that it fills in under pods.requests and pods.limits."],
]);

/** Names whatever in the manifests affects scaling and is left out of the model. */
export function noteWorkloadGaps(
  autoscaler: AnyAutoscaler | undefined,
  workload: WorkloadManifest | undefined,
  objects: KubeObject[],
  cluster: Cluster,
  problems: Problems,
): void {
  const subject = autoscaler?.object ?? workload?.object;
  if (!subject) return;
  const { kind, name } = autoscaler?.scaleTargetRef ?? subject;
  const reference = subject.field.get("spec", "scaleTargetRef").place;
  if (!MODELLED_KINDS.includes(kind))
    problems.note("other-kind", `A ${kind} is simulated as a Deployment.`, undefined, reference);
  const others = workload
    ? []
    : objects.filter(({ field }) => field.get("spec", "template", "spec", "containers").present);
  if (others.length > 0) {
    const message = `The manifests contain no ${kind} named ${name}, so its requests and grace period are not known.`;
    const held = others.slice(0, 5).map((other) => `${other.kind} ${other.name}`);
    problems.warn(
      "workload-not-found",
      message,
      `They contain ${held.join(", ")}. Check the name and namespace.`,
      reference,
    );
  }
  for (const object of objects) {
    const hint = OTHER_OBJECTS.get(object.kind);
    if (hint && sameNamespace(object, subject)) {
      problems.warn(
        "not-modelled",
        `The ${object.kind} ${object.name} can affect scaling, and is not modelled.`,
        hint,
        object.field.get("kind").place,
      );
    }
  }
  if (!workload) return;

  const spec = workload.object.field.get("spec");
  const pod = workload.podField;
  const fields: Field[] = [
    spec.get("paused"),
    spec.get("updateStrategy", "rollingUpdate", "partition"),
    spec.get("updateStrategy", "rollingUpdate", "maxUnavailable"),
    spec.get("leaderWorkerTemplate", "size"),
    ...(spec.get("updateStrategy", "type").text === "OnDelete" ? [spec.get("updateStrategy", "type")] : []),
    ...(cluster.nodes ? schedulingFields(pod) : []),
  ];
  for (const field of fields.filter(({ value }) => value && JSON.stringify(value) !== "{}")) {
    problems.warn("not-modelled", `${field.name} can affect scaling, and is not modelled.`, undefined, field.place);
  }
}

/** What decides where a pod fits, or whether its node can go, beyond its containers' CPU and memory. */
function schedulingFields(pod: Field): Field[] {
  const resources = pod
    .get("spec", "containers")
    .items.flatMap((container) => ["requests", "limits"].map((key) => container.get("resources", key)));
  return [
    ...SCHEDULING_KEYS.map((key) => pod.get("spec", key)),
    ...resources.flatMap((field) => field.keys.filter((key) => key.includes("/")).map((key) => field.get(key))),
  ];
}
