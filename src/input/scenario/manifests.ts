// The objects of a run: those that the scenario lists, or those that a flag puts in their place.
import { Problems } from "../diagnostics.js";
import { type Field, isRecord } from "../field.js";
import { isAutoscaler } from "../manifest/autoscalers.js";
import { isSameObject, type KubeObject, objectsIn } from "../manifest/objects.js";
import type { Context } from "./context.js";

export interface Manifests {
  objects: KubeObject[];
  /** What the scenario itself lists. */
  own: KubeObject[];
}

export function isWorkload({ field }: KubeObject): boolean {
  return field.get("spec", "template", "spec").present;
}

/** The objects in a list of paths and inline manifests. */
export function readManifestList(field: Field, context: Context, problems = context.problems): KubeObject[] {
  const entries = Array.isArray(field.value) ? field.items : field.present ? [field] : [];
  const documents = entries.flatMap((entry) => {
    if (isRecord(entry.value)) return [entry];
    const { text } = entry;
    return text === undefined
      ? []
      : (problems.attempt(() => context.files.manifests(context.pathOf(text, entry)), entry.place) ?? []);
  });
  return objectsIn(documents, problems);
}

/**
 * Swapping in a lone HPA must not lose the workload's requests and grace period in silence. So the scenario's own
 * objects stay, but for its autoscalers and whatever the files at `swapped` have too.
 */
export function readManifests(context: Context, swapped: string[]): Manifests {
  const { root, problems } = context;
  const ownProblems = swapped.length > 0 ? new Problems() : problems;
  const own = readManifestList(root.get("manifests"), context, ownProblems);
  if (swapped.length === 0) return { objects: own, own };
  const fresh = objectsIn(
    swapped.flatMap((path) => problems.attempt(() => context.files.manifests(path)) ?? []),
    problems,
  );
  const kept = own.filter((object) => !isAutoscaler(object) && !fresh.some((other) => isSameObject(other, object)));
  const whole = fresh.some(isWorkload);
  for (const error of ownProblems.errors) {
    // A chart's rendered output is often not kept, so the scenario's own files need not exist.
    const missing = error.code === "unreadable-file";
    const hint = "The run goes on without it, on the manifests given in its place.";
    if (!missing && !whole) problems.add(error);
    else problems.add({ ...error, severity: missing && whole ? "note" : "warning", hint });
  }
  const borrowed = kept.map(({ kind, name }) => `${kind} ${name}`).join(", ");
  if (kept.length > 0 && fresh.some(isAutoscaler))
    context.record("manifests", `${swapped.join(", ")}, with the scenario's ${borrowed}`, "flag");
  return { objects: [...fresh, ...kept], own };
}
