// Picks the autoscalers that get a scenario, and names each one's files.

import { autoscalerObjects } from "../input/manifest/autoscalers.js";
import { isNamed, type KubeObject, kindsAmong, listedNames } from "../input/manifest/objects.js";
import { didYouMean, inputError } from "../messages/problems.js";

export interface Chosen {
  /** The scenario's name. It is safe as a file's name, and no other autoscaler among the objects has it. */
  name: string;
  object: KubeObject;
}

/** All of them, or those that `targets` names. */
export function chooseAutoscalers(objects: KubeObject[], targets: string[]): Chosen[] {
  const all = autoscalerObjects(objects);
  if (all.length === 0) {
    const hint = "Give the file with the HorizontalPodAutoscaler, ScaledObject or ScaledJob.";
    throw inputError("no-autoscaler", `There is no autoscaler to write a scenario for.${kindsAmong(objects)}`, hint);
  }
  const unknown = targets.find((target) => !all.some((object) => isNamed(object, target)));
  if (unknown !== undefined) {
    const names = all.map(({ name }) => name);
    throw inputError("unknown-target", `There is no autoscaler named ${unknown}.`, didYouMean(unknown, names));
  }
  // Each is named as it is among them all, so that choosing one cannot put it into the place of its namesake.
  return named(all).filter(({ object }) => targets.length === 0 || targets.some((target) => isNamed(object, target)));
}

function named(objects: KubeObject[]): Chosen[] {
  const names = listedNames(objects);
  const taken = new Set<string>();
  return objects.map((object, index) => {
    const base = nameOf(names[index]);
    let name = base;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${base}-${copy}`;
    taken.add(name.toLowerCase());
    return { name, object };
  });
}

/** A name as a file or a folder can have it. */
export function nameOf(text: string): string {
  return (
    text
      .replace(/[^\w.-]+/g, "-")
      .slice(-100)
      .replace(/^[.-]+/, "") || "autoscaler"
  );
}
