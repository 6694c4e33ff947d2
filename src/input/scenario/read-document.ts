// The first steps of `resolve`: the edits are made, the manifests are read, and the targets are chosen.

import { inputError, Problems } from "../../messages/problems.js";
import type { Release } from "../../models/release.js";
import { type Edit, type Field, isRecord } from "../files/field.js";
import type { AnyAutoscaler } from "../manifest/autoscaler.js";
import { parseKubernetesMinor } from "../units.js";
import { Context } from "./context.js";
import type { ScenarioDocument } from "./document.js";
import { type Manifests, readManifests } from "./manifests.js";
import { applyEdit, editsOf, type Settings } from "./overrides.js";
import { type Selected, selectTargets } from "./selection.js";
import { type StageEntry, stageEntries } from "./stages.js";
import { type Validated, validateScenario } from "./validate.js";

export interface LoadOptions {
  /** Changes by key, as `--set` takes them: `{ "hpa.maxReplicas": 20, "pods.startup": "90s" }`. */
  set?: Settings;
  /** Paths of manifests to use in place of the scenario's. Its other objects stay, unless these have one of the same kind and name. */
  manifests?: string[];
}

interface ReadDocument extends Manifests, Validated {
  context: Context;
  entries: StageEntry[];
  selected: Selected[];
}

/** The autoscalers that a document would simulate, without the rest of it. */
export function autoscalersOf(document: ScenarioDocument, set: Settings): AnyAutoscaler[] {
  const { context } = edited(document, set);
  const entries = stageEntries({ manifests: [] }, context);
  const selected = selectTargets(entries, readManifests(context, []), { featureGates: {} }, [], context);
  context.problems.throwIfErrors();
  return selected.flatMap(({ autoscaler }) => autoscaler ?? []);
}

/** The same for a whole scenario, with its `hpa.` settings made. It reads no recording. */
export function editedAutoscalers(document: ScenarioDocument, options: LoadOptions): AnyAutoscaler[] {
  const { context, selected } = readDocument(document, options);
  context.problems.throwIfErrors();
  return selected.flatMap(({ autoscaler }) => autoscaler ?? []);
}

export function readDocument(document: ScenarioDocument, { set = {}, manifests = [] }: LoadOptions): ReadDocument {
  const { context, hpaEdits } = edited(document, set);
  const { root, problems } = context;
  const { objects, own } = readManifests(context, manifests);
  const { data, isConsequence } = validateScenario(root, problems);
  const entries = stageEntries(data, context);
  const selected = selectTargets(entries, { objects, own }, releaseIn(root), hpaEdits, context);
  return { context, objects, own, data, isConsequence, entries, selected };
}

/** Edits under `hpa` are to the manifests, and wait until those are read. */
function edited(document: ScenarioDocument, set: Settings): { context: Context; hpaEdits: Edit[] } {
  const edits = editsOf(set);
  const base = edits.find(({ path }) => path[0] === "extends");
  if (base)
    throw inputError("usage", "A setting cannot change `extends`.", "Change it in the scenario's file.", base.at);
  const root = edits.filter(({ path }) => path[0] !== "hpa").reduce(applyEdit, document.root);
  return {
    context: new Context(root, new Problems(), document),
    hpaEdits: edits.flatMap((edit) => (edit.path[0] === "hpa" ? [{ ...edit, path: edit.path.slice(1) }] : [])),
  };
}

function releaseIn(root: Field): Release {
  const gates = root.get("cluster", "featureGates").value;
  const featureGates = Object.fromEntries(
    Object.entries(isRecord(gates) ? gates : {}).map(([gate, on]) => [gate, on === true]),
  );
  return { minor: parseKubernetesMinor(root.get("cluster", "version").value), featureGates };
}
