// Matches a recommendation's edits with a repository's objects.

import { basename } from "node:path";
import { groupBy, uniq } from "es-toolkit";
import { placedIn } from "../../input/manifest/apply-edits.js";
import type { ObjectEdit } from "../../input/manifest/object-edits.js";
import { isSameObject } from "../../input/manifest/objects.js";
import { listed } from "../../messages/format.js";
import { inputError, Problems } from "../../messages/problems.js";
import { editValueText, shortPath } from "../../output/pull-request.js";
import { patchFor, type Recommendation } from "../shared/recommendations.js";
import type { Rendered, Step } from "./repository.js";

/** `absent` are the edits of objects that the repository does not have. */
export function stepsOf(recommendation: Recommendation, objects: Rendered[]): { steps: Step[]; absent: ObjectEdit[] } {
  const [steps, absent]: [Step[], ObjectEdit[]] = [[], []];
  for (const edits of Object.values(groupBy(recommendation.edits, ({ object }) => JSON.stringify(object)))) {
    const [{ object }] = edits;
    const alike = objects.filter((each) => isSameObject(each, object));
    const exact = alike.filter(({ namespace }) => namespace === object.namespace);
    const [own, ...others] = exact.length > 0 ? exact : alike;
    if (others.length > 0)
      throw inputError(
        "several-objects",
        `${object.kind} ${object.name} is in ${listed([own, ...others].map(({ field }) => field.place.file))}.`,
        "Give only the file or the folder that is applied to this cluster.",
      );
    if (!own) absent.push(...edits);
    else
      steps.push(
        ...placedIn(own.field, edits, patchFor(recommendation, object)).map((each) => ({
          ...each,
          id: own.id,
          recommendation,
        })),
      );
  }
  return { steps, absent };
}

export function editText({ object, path, from, to }: ObjectEdit): string {
  return `${shortPath(path)} of ${object.kind} ${object.name}, from ${editValueText(from)} to ${editValueText(to)}`;
}

/** A recommendation holds only for the values that it was made from. */
export function refuseStale(steps: Step[]): void {
  const problems = new Problems();
  for (const { edit, from } of steps.filter(({ state }) => state === "stale"))
    problems.error(
      "stale-edit",
      `The recommendation changes ${editText(edit)}, but here it is ${from === undefined ? "missing, or this version of the object has no such field" : editValueText(from)}.`,
      "No file was changed. Scan or tune again with these manifests, or leave this autoscaler out with --target.",
    );
  for (const own of Object.values(groupBy(steps, ({ id }) => id))) {
    const folders = uniq(own.map(({ recommendation }) => basename(recommendation.folder)));
    if (uniq(own.map(({ recommendation }) => recommendation)).length > 1)
      problems.error(
        "several-objects",
        `${own[0].id} has a recommendation from each of ${listed(folders)}.`,
        `Pick one, as with --target ${folders[0]}.`,
      );
  }
  problems.throwIfErrors();
}
