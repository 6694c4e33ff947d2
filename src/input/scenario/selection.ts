import { didYouMean } from "../../messages/problems.js";
import type { Release } from "../../models/release.js";
import type { Edit, Field } from "../files/field.js";
import type { AnyAutoscaler } from "../manifest/autoscaler.js";
import { autoscalerObjects, readAnyAutoscaler } from "../manifest/autoscalers.js";
import { editManifest } from "../manifest/edits.js";
import {
  fullName,
  isNamed,
  isSameObject,
  type KubeObject,
  kindsAmong,
  listedNames,
  sameNamespace,
} from "../manifest/objects.js";
import { findWorkload } from "../manifest/workload.js";
import type { Context } from "./context.js";
import { isWorkload, type Manifests } from "./manifests.js";
import type { TargetData } from "./schema.js";
import type { StageEntry } from "./stages.js";
import { parseLevel } from "./values.js";

/** An autoscaler that the scenario simulates, or a workload that it runs as a fixed fleet. */
export interface Selected extends Listing {
  name: string;
  autoscaler?: AnyAutoscaler;
  workload?: KubeObject;
  /** Reads the autoscaler again from another version of its manifest. */
  reread(object: KubeObject): AnyAutoscaler | undefined;
}

/** Where the scenario lists a target, or would. */
interface Listing {
  stage: StageEntry;
  stageIndex: number;
  entry: Field;
  /** The entry, if it is a mapping. */
  own?: TargetData;
}

/** The keys under `hpa` that have keys of their own, and so cannot stand for a target's name. */
const NESTED_KEYS = ["target", "metrics", "behavior"];

const IF_GONE = "Delete the scenario if its autoscaler was removed, or name the new one under `targets`.";

/** Picks the targets to simulate, those with an autoscaler first, and makes the `hpa.` edits to them. */
export function selectTargets(
  stages: StageEntry[],
  { objects, own }: Manifests,
  release: Release,
  edits: Edit[],
  context: Context,
): Selected[] {
  const { root, problems } = context;
  const autoscalers = autoscalerObjects(objects);
  const nameOf = (object: KubeObject, among: KubeObject[]): string =>
    among.some((other) => other !== object && other.name === object.name) ? fullName(object) : object.name;
  const listings = stages.flatMap(listingsOf);
  const chosen =
    listings.length > 0
      ? named(listings, autoscalers, { objects, own }, context)
      : onlyAutoscaler(autoscalers, objects, own, context).map((object) => ({
          object,
          listing: { stage: stages[0], stageIndex: 0, entry: root.get("targets", 0) },
        }));
  const rivals = [...autoscalers, ...chosen.map(({ object }) => object)];
  const names = chosen.map(({ object }) => nameOf(object, rivals));
  const isForOne = ({ path }: Edit): boolean =>
    path.length > 1 && names.includes(String(path[0])) && !NESTED_KEYS.includes(String(path[0]));

  const selected = chosen.flatMap(({ object, listing }, index): Selected[] => {
    const name = names[index];
    const given = (metric: string): { target?: number; activation?: number } => {
      const scopes = [listing.entry, listing.stage.field, root].map((scope) => scope.get("metrics", metric));
      const entry = scopes.find(({ present }) => present) ?? scopes[0];
      return { target: parseLevel(entry.get("target").value), activation: parseLevel(entry.get("activation").value) };
    };
    const reread = (version: KubeObject): AnyAutoscaler | undefined =>
      readAnyAutoscaler(version, objects, release, problems, given);
    if (!autoscalers.includes(object)) return [{ ...listing, name, workload: object, reread }];
    const ownEdits = edits.filter((edit) => isForOne(edit) && edit.path[0] === name);
    const mine = [
      ...edits.filter((edit) => !isForOne(edit)),
      ...ownEdits.map((edit) => ({ ...edit, path: edit.path.slice(1) })),
    ];
    const written = reread(object);
    const known = problems.all.length;
    const autoscaler = withEdits(written, mine, reread, context);
    // A user's own manifest that KEDA would refuse is simulated with a warning. An edit may not make one.
    for (const problem of problems.all.slice(known))
      if (problem.code === "invalid-manifest") problem.severity = "error";
    return autoscaler ? [{ ...listing, name, autoscaler, workload: findWorkload(autoscaler, objects), reread }] : [];
  });
  const fixed = selected.filter(({ autoscaler }) => !autoscaler);
  for (const edit of edits) {
    const meant = isForOne(edit) ? selected.filter(({ name }) => name === edit.path[0]) : selected;
    if (meant.length === 0 || !meant.every((each) => fixed.includes(each))) continue;
    const hint = "To change the size of a fixed fleet, set its `initialReplicas`.";
    problems.error("no-autoscaler", `${meant[0].name} has no autoscaler to change.`, hint, edit.at);
  }
  return [...selected.filter(({ autoscaler }) => autoscaler), ...fixed];
}

/** A stage that lists no targets has the one with its own name. */
function listingsOf(stage: StageEntry, stageIndex: number): (Listing & { name: string })[] {
  const entries = stage.field.get("targets").items;
  if (entries.length === 0 && stage.name !== undefined)
    return [{ stage, stageIndex, entry: stage.field.get("targets", 0), name: stage.name }];
  return entries.map((entry, index) => {
    const data = stage.data.targets?.[index];
    const own = typeof data === "object" ? data : undefined;
    return { stage, stageIndex, entry, own, name: entry.text ?? entry.get("name").text ?? "" };
  });
}

function onlyAutoscaler(
  autoscalers: KubeObject[],
  objects: KubeObject[],
  own: KubeObject[],
  context: Context,
): KubeObject[] {
  const { root, problems } = context;
  const at = root.get("manifests").place;
  if (autoscalers.length === 0 && problems.errors.length === 0) {
    const workload = objects.find(isWorkload);
    const fixed = workload ? ` To run a fixed fleet, name it: \`targets: [${workload.name}]\`.` : "";
    const hint = `Add the file with the HorizontalPodAutoscaler or ScaledObject.${fixed}`;
    problems.error("no-autoscaler", `The manifests hold no autoscaler.${kindsAmong(objects)}`, hint, at);
  }
  // A whole chart may be swapped in for the one autoscaler that the scenario lists.
  const meant = autoscalers.filter((object) => own.some((other) => isSameObject(other, object)));
  if (meant.length === 1) return meant;
  const [gone] = meant.length === 0 ? autoscalerObjects(own) : [];
  const missing = gone && `The scenario's ${gone.kind} ${gone.name} is gone from the manifests that were given`;
  const workloadOf = ({ field }: KubeObject): string | undefined => field.get("spec", "scaleTargetRef", "name").text;
  const [only] = autoscalers;
  if (autoscalers.length === 1 && gone && gone.name !== only.name && workloadOf(gone) !== workloadOf(only))
    problems.warn("autoscaler-gone", `${missing}, so ${only.name} runs in its place.`, IF_GONE, at);
  if (autoscalers.length <= 1) return autoscalers;
  const names = listedNames(autoscalers);
  if (gone) {
    problems.error("several-autoscalers", `${missing}. They hold ${names.join(", ")}.`, IF_GONE, at);
    return [];
  }
  const hint = `Name one or more: \`targets: [${names[0]}]\` in a scenario, or --set 'targets=[${names[0]}]'.`;
  problems.error(
    "several-autoscalers",
    `The manifests hold ${names.length} autoscalers: ${names.join(", ")}.`,
    hint,
    at,
  );
  return [];
}

function named(
  listings: (Listing & { name: string })[],
  autoscalers: KubeObject[],
  { objects, own }: Manifests,
  { problems }: Context,
): { object: KubeObject; listing: Listing }[] {
  const taken = new Set<KubeObject>();
  return listings.flatMap(({ name, ...listing }) => {
    const refuse = (code: string, message: string, hint: string): [] => {
      problems.error(code, message, hint, listing.entry.place);
      return [];
    };
    const scaled = autoscalers.filter((object) => isNamed(object, name));
    const matches =
      scaled.length > 0 ? scaled : objects.filter((object) => isNamed(object, name) && isWorkload(object));
    const [object] = matches;
    if (!object && autoscalers.length === 0 && problems.errors.length > 0) return [];
    if (!object) {
      const known = [...new Set(listedNames(autoscalers).concat(listedNames(objects.filter(isWorkload))))];
      return refuse(
        "unknown-target",
        `The manifests hold no autoscaler or workload named ${name}.`,
        `${didYouMean(name, known)} If it was removed, delete this scenario.`,
      );
    }
    if (matches.length > 1) {
      const message = `${matches.length} ${scaled.length > 0 ? "autoscalers" : "workloads"} are named ${name}.`;
      return refuse("unknown-target", message, "Write namespace/name, or remove the copy.");
    }
    const scales = (other: KubeObject): boolean =>
      other.field.get("spec", "scaleTargetRef", "name").text === object.name && sameNamespace(other, object);
    const owner = scaled.length === 0 && autoscalers.find(scales);
    if (owner) {
      const message = `${object.kind} ${name} is no fixed fleet, because the autoscaler ${owner.name} scales it.`;
      return refuse("unknown-target", message, `Name the autoscaler, ${owner.name}.`);
    }
    if (taken.has(object)) return refuse("invalid-value", `${name} is listed twice.`, "Keep one entry.");
    if (scaled.length === 0 && autoscalerObjects(own).some((object) => isNamed(object, name))) {
      const message = `The autoscaler ${name} is gone from the manifests that were given, so its workload runs as a fixed fleet.`;
      problems.warn("autoscaler-gone", message, IF_GONE, listing.entry.place);
    }
    taken.add(object);
    return [{ object, listing }];
  });
}

/** Edits the manifest one setting at a time. Only the last version must be valid: a new minimum may need a new maximum. */
export function withEdits<A extends AnyAutoscaler>(
  autoscaler: A | undefined,
  edits: Edit[],
  reread: (object: KubeObject) => A | undefined,
  { problems }: Pick<Context, "problems">,
): A | undefined {
  const isLimit = ({ path }: Edit): boolean => path[0] === "minReplicas" || path[0] === "maxReplicas";
  let current = autoscaler;
  for (const edit of [...edits.filter(isLimit), ...edits.filter((edit) => !isLimit(edit))]) {
    const before = current;
    const object = before && problems.attempt(() => editManifest(before, edit));
    current = object && (isLimit(edit) ? { ...before, object } : reread(object));
  }
  return edits.some(isLimit) ? current && reread(current.object) : current;
}
