// Copies of objects for a scenario that has no file to point to.

import { isRecord } from "../files/field.js";
import { essenceOf } from "./essence.js";
import { isLiveDump, type KubeObject } from "./objects.js";

export function inlineCopy(object: KubeObject): object {
  const copy = essenceOf(object.field.value);
  // A dump's count was the autoscaler's choice, and in a copy it would pass for the manifest's.
  if (isRecord(copy.spec) && isLiveDump(object)) delete copy.spec.replicas;
  return copy;
}
