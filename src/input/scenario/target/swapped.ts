// A scenario may override its own workload. That must not hide a change that `--manifest` makes to the same value.

import type { Cluster } from "../../../engine/scenario.js";
import { Problems } from "../../../messages/problems.js";
import { Field } from "../../files/field.js";
import { indexOf } from "../../manifest/object-index.js";
import type { KubeObject } from "../../manifest/objects.js";
import { readPreStop, readWorkload, type WorkloadManifest } from "../../manifest/workload.js";
import { originOf } from "../context.js";
import type { TargetSetup } from "./setup.js";

export interface Replaced {
  /** Undefined if the scenario had no such workload. */
  before?: WorkloadManifest;
}

type StatedPods = TargetSetup["stated"]["pods"];

/** The workload that the scenario was written for, if the one under test has replaced it. `reference` holds that one. */
export function replacedWorkload(
  manifest: WorkloadManifest | undefined,
  reference: KubeObject[],
  cluster: Cluster,
): Replaced | undefined {
  if (!manifest || reference.includes(manifest.object)) return undefined;
  const { kind, name, namespace } = manifest.object;
  const [object] = indexOf(reference).named(kind, name, namespace);
  return { before: object && readWorkload(object, reference, cluster, new Problems()) };
}

/** What the scenario states under `pods`, without the values that the manifest under test has changed. Flags still win. */
export function statedPodsFor(setup: TargetSetup, container: string, replaced: Replaced | undefined): StatedPods {
  const { manifest, stated, pods, cluster, context } = setup;
  if (!manifest || !replaced) return stated.pods;
  const { before } = replaced;
  const valuesIn = (workload: WorkloadManifest | undefined): Record<string, number | undefined> => {
    const main = workload?.spec.template.containers.find((each) => each.name === container);
    return {
      gracePeriod: workload?.gracePeriodSeconds,
      preStop: workload && readPreStop(workload, container, cluster, new Problems())?.seconds,
      probeDelay: workload?.probes.leastStartup?.seconds,
      "requests.cpu": main?.requestsMilli.cpu,
      "requests.memory": main?.requestsMilli.memory,
      "limits.cpu": main?.limitsMilli.cpu,
      "limits.memory": main?.limitsMilli.memory,
    };
  };
  const [was, is] = [valuesIn(before), valuesIn(manifest)];
  // The scenario says how long a hook takes just because its manifest does not show that.
  const hidesHook = readPreStop(manifest, container, cluster, new Problems())?.certain === false;
  const overtaken = Object.keys(is).flatMap((key) => {
    const [first, ...rest] = key.split(".");
    const field = pods.field(first as keyof StatedPods, ...rest);
    if (is[key] === was[key] || !field.present || originOf(field) === "flag" || (key === "preStop" && hidesHook))
      return [];
    const message = `The manifest under test changes what pods.${key} stands for, so the run uses the manifest's value.`;
    context.problems.note(
      "manifest-changed",
      message,
      `To keep the scenario's value, give it with --set.`,
      field.place,
    );
    return { path: [first, ...rest], value: undefined };
  });
  // `pods.startup` was found with the old probes. A pod that misses a slower probe's first turn waits for its second.
  const { leastStartup, periodSeconds } = manifest.probes;
  const isSlower =
    before && periodSeconds > before.probes.periodSeconds && originOf(pods.field("probeDelay")) !== "flag";
  const slower = isSlower ? [{ path: ["probeDelay"], value: (leastStartup?.seconds ?? 0) + periodSeconds }] : [];
  return new Field(stated.pods, context.root.origin).edited([...overtaken, ...slower]).value as StatedPods;
}
