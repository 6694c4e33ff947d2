// What differs between two sides of a comparison, for a pull request's comment.

import { pick, uniq } from "es-toolkit";
import { waitKeyOf } from "../../checks/figures.js";
import { perMonth } from "../../checks/money.js";
import type { Scenario } from "../../engine/scenario.js";
import { Field } from "../../input/files/field.js";
import { meansSame } from "../../input/manifest/apply-edits.js";
import { inlineCopy } from "../../input/manifest/copy.js";
import { type ChangedObject, editsIn, type ObjectEdit } from "../../input/manifest/object-edits.js";
import { isSameObject, type KubeObject } from "../../input/manifest/objects.js";
import { setupOf } from "../../input/manifest/setup.js";
import { hasListPrices } from "../../input/scenario/price.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { Problems } from "../../messages/problems.js";
import { type ChangeSummary, type FigureChange, figureChanges } from "../../output/pull-request.js";
import type { Comparison } from "../../trials/comparison.js";
import { isClear } from "../../trials/difference.js";

/** Enough seeds to tell most differences from chance. */
export const COMPARED_SEEDS = 5;

export function seedsToCompare({ stages }: Scenario, plausible: number): number {
  return Math.max(stages.length > 0 ? COMPARED_SEEDS : 1, plausible + 1);
}

/** Only the fields that the simulation reads are kept, so no credential can show. */
export function relevantObjects({ autoscalers, objects }: LoadedScenario): KubeObject[] {
  return uniq(autoscalers.flatMap((each) => setupOf(each, objects, new Problems()).objects)).map((object) => ({
    ...object,
    field: new Field(inlineCopy(object), pick(object.field.origin, ["locate"])),
  }));
}

export function editsOfPair(pair: ChangedObject): ObjectEdit[] {
  return editsIn(pair).filter(
    ({ path, from, to }) => !["apiVersion", "metadata.namespace"].includes(path) && !meansSame(from, to),
  );
}

/** Undefined if the manifests that it loads do not have the scenario's autoscaler. Any other mistake is thrown. */
export function unlessAbsent<T>(load: () => T): T | undefined {
  const problems = new Problems();
  const loaded = problems.attempt(load);
  if (!problems.errors.some(({ code }) => ["no-autoscaler", "unknown-target"].includes(code))) problems.throwIfErrors();
  return loaded;
}

export function editsBetween(before: LoadedScenario | undefined, after: LoadedScenario): ChangeSummary["edits"] {
  const [old, now] = [before, after].map((side) => (side ? relevantObjects(side) : []));
  const whole = (object: KubeObject, from: string | null, to: string | null): ChangeSummary["edits"] => [
    { object, path: "the whole object", from, to },
  ];
  return [
    ...old.flatMap((object) => {
      const twin = now.find((other) => isSameObject(other, object));
      if (!twin) return whole(object, "present", null);
      return editsOfPair({ before: object, after: twin });
    }),
    ...now
      .filter((object) => !old.some((other) => isSameObject(other, object)))
      .flatMap((object) => whole(object, null, "present")),
  ];
}

/** The policy at this place of a comparison, against its first. */
export function figuresAt({ policies, figures }: Comparison, index: number): FigureChange[] {
  const [{ study }] = policies;
  const [before, after] = [0, index].map((side) => {
    const own = Object.fromEntries(figures.map(({ key, values }) => [key, values[side]]));
    return {
      figures: own,
      costPerMonth: study.scenario.price && typeof own.cost === "number" ? perMonth(own.cost, study.scenario) : null,
    };
  });
  const keys = {
    waitKey: study.scenario.stages.length > 0 ? waitKeyOf(study.scenario) : undefined,
    isListPrice: hasListPrices(study.summary.inputs),
  };
  return figureChanges(before, after, keys, (key) =>
    isClear(figures.find((each) => each.key === key)?.differences[index] ?? null, study.summary),
  );
}
