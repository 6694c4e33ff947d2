// What is to be verified: each scenario from before a change, with the manifests that were shipped.

import { dirname, join } from "node:path";
import { compact } from "es-toolkit";
import { nameOf } from "../../draft/choose.js";
import { isFolder } from "../../input/files/folders.js";
import { placedIn, withPlaced } from "../../input/manifest/apply-edits.js";
import { inlineCopy } from "../../input/manifest/copy.js";
import { fullName, isSameObject, type KubeObject, sameNamespace } from "../../input/manifest/objects.js";
import { findScenarios } from "../../input/scenario/find.js";
import type { LoadOptions } from "../../input/scenario/read-document.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { didYouMean, inputError, type Problems } from "../../messages/problems.js";
import { editsBetween, unlessAbsent } from "../shared/changes.js";
import { type CommonFlags, settingsOf } from "../shared/flags.js";
import { hasResults, patchFor, type Recommendation, recommendationsAt, scenarioIn } from "../shared/recommendations.js";

export interface Case {
  /** Its folder's. */
  name: string;
  source: ScenarioSource;
  old: LoadedScenario;
  /** Loads the scenario with the shipped manifests. */
  shippedWith: LoadOptions;
  shipped: LoadedScenario;
  /** As the recommendation stated it. */
  predictedSaving?: number | null;
}

interface Options extends Pick<CommonFlags, "manifest" | "set"> {
  target?: string[];
  namespace?: string;
}

export function casesAt(paths: string[], options: Options, problems: Problems): Case[] {
  const { manifest, target = [] } = options;
  const found = paths.flatMap((path): { path: string; recommendation?: Recommendation; isNamed: boolean }[] => {
    if (!isFolder(path) || !hasResults(path))
      return findScenarios([path], problems).map((file) => ({ path: file, isNamed: true }));
    return recommendationsAt(path).flatMap((recommendation) => {
      const file = scenarioIn(recommendation.folder);
      return file && (manifest || recommendation.edits.length > 0)
        ? { path: file, recommendation, isNamed: false }
        : [];
    });
  });
  const known: string[] = [];
  const cases = found.flatMap(({ path, recommendation, isNamed }) => {
    const source = ScenarioSource.fromFile(path);
    const set = settingsOf(options);
    const old = source.load({ set });
    const [autoscaler, ...others] = old.autoscalers;
    const { name } = old.scenario;
    if (autoscaler && !sameNamespace(autoscaler.object, options)) return [];
    const names = compact([name, autoscaler?.name, autoscaler && fullName(autoscaler.object)]);
    known.push(...names);
    if (target.length > 0 && !names.some((each) => target.includes(each))) return [];
    if (!autoscaler || others.length > 0 || old.scenario.targets.length > 1)
      throw inputError(
        "usage",
        `${path} does not have exactly one autoscaler.`,
        "Give the scenarios that `scan`, or `pull` and `calibrate`, wrote.",
      );
    const advice = manifest ? undefined : (recommendation ?? recommendationFor(path, name));
    const shippedWith = advice
      ? { set: { ...set, manifests: editedCopies(old.objects, advice) } }
      : { set, manifests: manifest };
    // A scan's folder may hold autoscalers that these manifests do not.
    const shipped = isNamed || advice ? source.load(shippedWith) : unlessAbsent(() => source.load(shippedWith));
    if (
      !shipped ||
      (!isNamed && (shipped.autoscalers[0].name !== autoscaler.name || editsBetween(old, shipped).length === 0))
    )
      return [];
    return { name: nameOf(name), source, old, shippedWith, shipped, predictedSaving: advice?.saving };
  });
  const unknown = target.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw inputError("unknown-target", `There is no change to verify for ${unknown}.`, didYouMean(unknown, known));
  if (cases.length === 0)
    throw inputError(
      "no-change",
      "There is no change to verify.",
      "Give a scan that recommended one, or the shipped manifests with --manifest. Check any --target.",
    );
  const twice = cases.find(({ name }, index) => cases.findIndex((other) => other.name === name) < index);
  if (twice)
    throw inputError("duplicate-name", `Two scenarios are named ${twice.name}.`, "Give only the calibrated one.");
  return cases;
}

/** Beside the scenario, or where `tune` puts it by default. */
function recommendationFor(path: string, name: string): Recommendation {
  const folder = [dirname(path), join("out", name)].find(hasResults);
  const found = folder && recommendationsAt(folder).find(({ edits }) => edits.length > 0);
  if (found) return found;
  throw inputError(
    "no-change",
    `No change was recommended beside ${path}.`,
    "Give the manifests that were shipped with --manifest.",
  );
}

function editedCopies(objects: KubeObject[], recommendation: Recommendation): object[] {
  return objects.map((object) => {
    const edits = recommendation.edits.filter((edit) => isSameObject(edit.object, object));
    const placed = placedIn(object.field, edits, patchFor(recommendation, object));
    const stale = placed.find(({ state }) => state === "stale");
    if (stale)
      throw inputError(
        "stale-edit",
        `The scenario's ${object.kind} ${object.name} does not have the ${stale.edit.path} that the recommendation started from.`,
        "Give the scenario from before the change, and the shipped manifests with --manifest.",
      );
    return inlineCopy({
      ...object,
      field: withPlaced(
        object.field,
        placed.filter(({ state }) => state === "pending"),
      ),
    });
  });
}
