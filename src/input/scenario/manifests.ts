// The objects of a run: those that the scenario lists, or those that a flag puts in their place.
import { Problems } from "../../messages/problems.js";
import { type Field, isRecord } from "../files/field.js";
import { isAutoscaler } from "../manifest/autoscalers.js";
import { indexOf } from "../manifest/object-index.js";
import { type KubeObject, objectsIn } from "../manifest/objects.js";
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
  const inline = objectsIn(
    entries.filter(({ value }) => isRecord(value)),
    problems,
  );
  const paths = entries.flatMap((entry) =>
    entry.text === undefined ? [] : [{ path: context.pathOf(entry.text, entry), at: entry.place }],
  );
  if (paths.length === 0) return inline;
  const { objects, diagnostics } = context.files.manifests(paths, inline.some(isAutoscaler));
  for (const diagnostic of diagnostics) problems.add(diagnostic);
  // The same list each time lets a sweep keep its index.
  if (inline.length === 0) return objects;
  return isRecord(entries[0].value) ? [...inline, ...objects] : [...objects, ...inline];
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
  const { objects: fresh, diagnostics } = context.files.manifests(
    swapped.map((path) => ({ path })),
    false,
  );
  for (const diagnostic of diagnostics) problems.add(diagnostic);
  const kept = own.filter(
    (object) => !isAutoscaler(object) && indexOf(fresh).named(object.kind, object.name, object.namespace).length === 0,
  );
  const whole = fresh.some(isWorkload);
  for (const error of ownProblems.errors) {
    // A chart's rendered output is often not kept, so the scenario's own files need not exist.
    const missing = error.code === "unreadable-file";
    const hint = "The run continues without it, and uses the manifests that were given instead.";
    if (!missing && !whole) problems.add(error);
    else problems.add({ ...error, severity: missing && whole ? "note" : "warning", hint });
  }
  const borrowed = kept.map(({ kind, name }) => `${kind} ${name}`).join(", ");
  if (kept.length > 0 && fresh.some(isAutoscaler))
    context.record("manifests", `${swapped.join(", ")}, with the scenario's ${borrowed}`, "flag");
  return { objects: kept.length > 0 ? [...fresh, ...kept] : fresh, own };
}
