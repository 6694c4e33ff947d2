import type { Problems } from "../../messages/problems.js";
import type { Release } from "../../models/release.js";
import type { AnyAutoscaler, Autoscaler } from "./autoscaler.js";
import { readHpa, statusReplicasOf } from "./hpa.js";
import { readScaledJob } from "./keda/scaled-job.js";
import { readScaledObject } from "./keda/scaled-object.js";
import type { TriggerTargets } from "./keda/trigger.js";
import { indexOf } from "./object-index.js";
import type { KubeObject } from "./objects.js";

export function isAutoscaler({ kind }: Pick<KubeObject, "kind">): boolean {
  return ["HorizontalPodAutoscaler", "ScaledObject", "ScaledJob"].includes(kind);
}

/** The autoscalers among the objects. An HPA that KEDA made from one of them is not another. */
export function autoscalerObjects(objects: KubeObject[]): KubeObject[] {
  const generated = new Set(objects.map((object) => generatedHpa(object, objects)));
  return objects.filter((object) => isAutoscaler(object) && !generated.has(object));
}

/** Undefined, with errors, for one that the cluster would refuse or that cannot be simulated. */
export function readAnyAutoscaler(
  object: KubeObject,
  objects: KubeObject[],
  release: Release,
  problems: Problems,
  given?: TriggerTargets,
): AnyAutoscaler | undefined {
  if (object.kind === "ScaledJob") return readScaledJob(object, problems, given);
  return readAutoscaler(object, objects, release, problems, given);
}

/** The same, for a command that needs an HPA. */
export function readAutoscaler(
  object: KubeObject,
  objects: KubeObject[],
  release: Release,
  problems: Problems,
  given?: TriggerTargets,
): Autoscaler | undefined {
  if (object.kind === "HorizontalPodAutoscaler") return readHpa(object, release, problems);
  if (object.kind === "ScaledJob") {
    const message = `${object.name} is a ScaledJob. It starts Jobs, and has no HPA for this command to read.`;
    problems.error(
      "scaled-job",
      message,
      "Write a scenario for it with `hpa-sim init`.",
      object.field.get("kind").place,
    );
    return undefined;
  }
  const autoscaler = readScaledObject(object, release, problems, given);
  const hpa = generatedHpa(object, objects);
  return autoscaler && { ...autoscaler, statusReplicas: hpa && statusReplicasOf(hpa.field, 1) };
}

function generatedHpa(scaled: KubeObject, objects: KubeObject[]): KubeObject | undefined {
  if (scaled.kind !== "ScaledObject") return undefined;
  const name =
    scaled.field.get("spec", "advanced", "horizontalPodAutoscalerConfig", "name").text ?? `keda-hpa-${scaled.name}`;
  return indexOf(objects).find("HorizontalPodAutoscaler", name, scaled);
}
