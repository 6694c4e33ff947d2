import type { Release } from "../../models/release.js";
import { didYouMean } from "../diagnostics.js";
import type { Edit } from "../field.js";
import type { Autoscaler } from "../manifest/autoscaler.js";
import { autoscalerObjects, readAutoscaler } from "../manifest/autoscalers.js";
import { editManifest } from "../manifest/edits.js";
import { isSameObject, type KubeObject } from "../manifest/objects.js";
import { kindsAmong } from "../manifest/read.js";
import type { Context } from "./context.js";
import type { Manifests } from "./manifests.js";
import { parseLevel } from "./values.js";

/** An autoscaler that the scenario simulates, and its entry under `targets` if it has one. */
export interface Selected {
  name: string;
  autoscaler: Autoscaler;
  index?: number;
  /** Reads the autoscaler again from another version of its manifest. */
  reread(object: KubeObject): Autoscaler | undefined;
}

/** Picks the autoscalers to simulate, and makes the `hpa.` edits to them. */
export function selectAutoscalers(
  { objects, own }: Manifests,
  release: Release,
  edits: Edit[],
  context: Context,
): Selected[] {
  const { root, problems } = context;
  const candidates = autoscalerObjects(objects);
  const fullName = (object: KubeObject): string => `${object.namespace ?? "default"}/${object.name}`;
  const nameOf = (object: KubeObject): string =>
    candidates.some((other) => other !== object && other.name === object.name) ? fullName(object) : object.name;
  const names = candidates.map(nameOf);
  const listed = root.get("targets").items;
  if (candidates.length === 0) {
    const hint = "Add the file with the HorizontalPodAutoscaler or ScaledObject.";
    if (problems.errors.length === 0)
      problems.error(
        "no-autoscaler",
        `The manifests hold no autoscaler.${kindsAmong(objects)}`,
        hint,
        root.get("manifests").place,
      );
    return [];
  }
  // A whole chart may be swapped in for the one autoscaler that the scenario lists.
  const meant = candidates.filter((object) => own.some((other) => isSameObject(other, object)));
  if (listed.length === 0 && candidates.length > 1 && meant.length !== 1) {
    const hint = `Name one or more: \`targets: [${names[0]}]\` in a scenario, or --set 'targets=[${names[0]}]'.`;
    problems.error(
      "several-autoscalers",
      `The manifests hold ${candidates.length} autoscalers: ${names.join(", ")}.`,
      hint,
      root.get("manifests").place,
    );
    return [];
  }

  const select = (object: KubeObject, index?: number): Selected[] => {
    const metrics = root.get("targets", index ?? 0, "metrics");
    const given = (name: string): { target?: number; activation?: number } => {
      const entry = metrics.get(name).present ? metrics.get(name) : root.get("metrics", name);
      return { target: parseLevel(entry.get("target").value), activation: parseLevel(entry.get("activation").value) };
    };
    const reread = (version: KubeObject): Autoscaler | undefined =>
      readAutoscaler(version, objects, release, problems, given);
    const written = reread(object);
    const known = problems.all.length;
    const autoscaler = withEdits(written, edits, reread, context);
    // A user's own manifest that KEDA would refuse is simulated with a warning. An edit may not make one.
    for (const problem of problems.all.slice(known))
      if (problem.code === "invalid-manifest") problem.severity = "error";
    return autoscaler ? [{ name: nameOf(object), autoscaler, index, reread }] : [];
  };
  if (listed.length === 0) return select(meant[0] ?? candidates[0]);
  const taken = new Set<KubeObject>();
  return listed.flatMap((entry, index) => {
    const name = entry.text ?? entry.get("name").text ?? "";
    const matches = candidates.filter((object) => object.name === name || fullName(object) === name);
    if (matches.length === 0)
      problems.error(
        "unknown-target",
        `The manifests hold no autoscaler named ${name}.`,
        didYouMean(name, names),
        entry.place,
      );
    else if (matches.length > 1)
      problems.error(
        "unknown-target",
        `${matches.length} autoscalers are named ${name}.`,
        "Write namespace/name, or remove the copy.",
        entry.place,
      );
    else if (taken.has(matches[0]))
      problems.error("invalid-value", `${name} is listed twice.`, "Keep one entry.", entry.place);
    else return taken.add(matches[0]) && select(matches[0], index);
    return [];
  });
}

/** Edits the manifest one setting at a time. Only the last version must be valid: a new minimum may need a new maximum. */
export function withEdits(
  autoscaler: Autoscaler | undefined,
  edits: Edit[],
  reread: Selected["reread"],
  { problems }: Pick<Context, "problems">,
): Autoscaler | undefined {
  const isLimit = ({ path }: Edit): boolean => path[0] === "minReplicas" || path[0] === "maxReplicas";
  let current = autoscaler;
  for (const edit of [...edits.filter(isLimit), ...edits.filter((edit) => !isLimit(edit))]) {
    const before = current;
    const object = before && problems.attempt(() => editManifest(before, edit));
    current = object && (isLimit(edit) ? { ...before, object } : reread(object));
  }
  return edits.some(isLimit) ? current && reread(current.object) : current;
}
