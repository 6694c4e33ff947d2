// The variables of a workload's container, as far as the manifests state them. KEDA's `FromEnv` settings read these.

import type { Field } from "../files/field.js";
import type { ObjectIndex } from "./object-index.js";
import type { KubeObject } from "./objects.js";

/** Undefined for a variable that is not set, or that comes from a Secret. */
export type Environment = (name: string) => string | undefined;

/** Of the container that the autoscaler names, or else of the first. */
export function environmentOf(
  autoscaler: KubeObject,
  workload: KubeObject | undefined,
  index: ObjectIndex,
): Environment {
  const spec = autoscaler.field.get("spec");
  const wanted = spec.get("scaleTargetRef", "envSourceContainerName").text ?? spec.get("envSourceContainerName").text;
  const container = (workload ? index.podOf(workload).get("spec", "containers").items : []).find(
    (each) => wanted === undefined || each.get("name").text === wanted,
  );
  const inMap = (reference: Field, key = ""): string | undefined =>
    index.find("ConfigMap", reference.get("name").text ?? "", autoscaler)?.field.get("data", key).text;
  return (name) => {
    const own = container?.get("env").items.findLast((each) => each.get("name").text === name);
    const reference = own?.get("valueFrom", "configMapKeyRef");
    if (own && reference) return own.get("value").text ?? inMap(reference, reference.get("key").text);
    return container
      ?.get("envFrom")
      .items.map((each) => {
        const prefix = each.get("prefix").text ?? "";
        return name.startsWith(prefix) ? inMap(each.get("configMapRef"), name.slice(prefix.length)) : undefined;
      })
      .findLast(Boolean);
  };
}
