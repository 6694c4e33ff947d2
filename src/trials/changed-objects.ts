// The Kubernetes objects that some settings change.

import { isEqual } from "es-toolkit";
import type { AnyAutoscaler } from "../input/manifest/autoscaler.js";
import type { ChangedObject } from "../input/manifest/object-edits.js";
import { isSameObject, type KubeObject } from "../input/manifest/objects.js";
import { findWorkload } from "../input/manifest/workload.js";
import { editWorkload } from "../input/manifest/workload-edits.js";
import type { Settings } from "../input/scenario/overrides.js";
import { inTurn, withoutObserved } from "../input/scenario/settings.js";
import type { Variants } from "./variants.js";

export function changedObjects(variants: Variants, settings: Settings): ChangedObject[] {
  const { autoscalers, objects, scenario } = variants.load(inTurn(withoutObserved(variants.loaded), settings));
  const [only, ...others] = scenario.targets;
  return objectsChangedBy(settings, autoscalers, objects, others.length === 0 ? only.worker.container : undefined);
}

/** `autoscalers` have the settings made already. With the name of a `container`, the first one's workload is edited too. */
export function objectsChangedBy(
  settings: Settings,
  autoscalers: AnyAutoscaler[],
  objects: KubeObject[],
  container: string | undefined,
): ChangedObject[] {
  const workload = container && autoscalers.length > 0 && findWorkload(autoscalers[0], objects);
  const edited = workload && editWorkload(workload, objects, container, settings);
  return [...pairedWithOriginals(autoscalers, objects), ...(edited ? [edited] : [])].filter(
    ({ before, after }) => !isEqual(before.field.value, after.field.value),
  );
}

export function pairedWithOriginals(autoscalers: AnyAutoscaler[], objects: KubeObject[]): ChangedObject[] {
  return autoscalers.map(({ object: after }) => ({
    before: objects.find((other) => isSameObject(other, after)) ?? after,
    after,
  }));
}
