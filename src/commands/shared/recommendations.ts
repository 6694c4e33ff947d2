// Reads what `tune`, `scan`, `plan` or `verify` recommended, from its output folder.

import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, compact } from "es-toolkit";
import { globSync } from "tinyglobby";
import { z } from "zod";
import { type Risk, riskText } from "../../checks/risks/risk.js";
import { CALIBRATED, SCENARIO_FILE } from "../../draft/scenario-text.js";
import { childAt, isRecord } from "../../input/files/field.js";
import { isFolder } from "../../input/files/folders.js";
import { readTextFile } from "../../input/files/text.js";
import { readYaml } from "../../input/files/yaml.js";
import type { ObjectEdit } from "../../input/manifest/object-edits.js";
import { hasListPrices } from "../../input/scenario/price.js";
import { formatNumber, listed } from "../../messages/format.js";
import { inputError } from "../../messages/problems.js";
import { type FigureChange, figureChanges } from "../../output/pull-request.js";
import { costLines } from "../../output/words/costs.js";

export interface Recommendation {
  name: string;
  /** Where its scenario and its other files are. */
  folder: string;
  /** Empty if it recommends no change. */
  edits: ObjectEdit[];
  /** The documents of its patch.yaml. */
  patches: unknown[];
  saving: number | null;
  /** In the model. */
  figures: FigureChange[];
  /** Why, and what limits it. */
  notes: string[];
}

const FILES = ["scan.json", "tune.json", "plan.json", "verify.json"];
const amount = z.number().nullish();
const texts = z.array(z.string()).default([]);
const EDITS = z.array(
  z.object({
    object: z.object({
      apiVersion: z.string().default(""),
      kind: z.string(),
      name: z.string(),
      namespace: z
        .string()
        .nullish()
        .transform((text) => text ?? undefined),
    }),
    path: z.string(),
    from: z.unknown().default(null),
    to: z.unknown().default(null),
  }),
);
const SCORE = z.object({
  figures: z.record(z.string(), amount).default({}),
  ci95: z.record(z.string(), z.number()).default({}),
  costPerMonth: amount,
});
const INPUTS = z.array(z.object({ key: z.string(), origin: z.string() })).default([]);
const SAVING = { edits: EDITS, saving: amount, savingPerMonth: amount };
const TUNED = z.object({
  name: z.string(),
  waitKey: z.string().default(""),
  waitingChecked: z.boolean().default(true),
  doubts: texts,
  inputs: INPUTS,
  today: SCORE.prefault({}),
  best: SCORE.extend({ ...SAVING, savingMayBeChance: z.boolean().optional() }).nullable(),
});
const PLANNED = z.object({
  name: z.string(),
  edits: EDITS,
  waitKey: z.string().default(""),
  inputs: INPUTS,
  costs: z
    .object({ seconds: z.number(), today: z.number(), planned: z.number().nullable(), listPrices: z.boolean() })
    .nullish(),
  load: z
    .object({ multiple: z.number(), today: SCORE, needed: SCORE.extend({ alsoLift: z.array(z.unknown()) }).nullable() })
    .nullable(),
});
const ENTRY = z.object({
  ...SAVING,
  name: z.string(),
  folder: z
    .string()
    .regex(/^\w[\w.-]*$/)
    .optional(),
  reason: z.string().optional(),
  doubts: texts,
  risks: z.array(z.custom<Risk>(isRecord)).default([]),
  costPerMonth: amount,
  listPrices: z.boolean().optional(),
});
const CLUSTER = z.object({ workloads: z.array(PLANNED) });
const LISTED = z.object({ autoscalers: z.array(ENTRY) });

/** `path` is one of those files, its folder, or the folder above several such. */
export function recommendationsAt(path: string): Recommendation[] {
  if (!isFolder(path)) return readFrom(path);
  // The folder of one autoscaler of a scan.
  const above = join(path, "..", FILES[0]);
  const own = existsSync(above) ? readFrom(above).filter(({ folder }) => resolve(folder) === resolve(path)) : [];
  const found = own.length > 0 ? own : inFolder(path);
  const all =
    found.length > 0
      ? found
      : globSync("*", { cwd: path, onlyDirectories: true })
          .sort()
          .flatMap((name) => inFolder(join(path, name)));
  if (all.length === 0)
    throw inputError(
      "no-results",
      `${path} has no tune.json, scan.json or plan.json.`,
      "Give the folder that the command wrote, such as out/.",
    );
  return all;
}

/** The calibrated one, where there is one. */
export function scenarioIn(folder: string): string | undefined {
  return [CALIBRATED, SCENARIO_FILE].map((name) => join(folder, name)).find(existsSync);
}

export function hasResults(folder: string): boolean {
  return [...FILES.slice(0, 3), `../${FILES[0]}`].some((name) => existsSync(join(folder, name)));
}

/** What `verify` would undo is read only if its own file is named. */
function inFolder(folder: string): Recommendation[] {
  const files = FILES.slice(0, 3)
    .map((name) => join(folder, name))
    .filter(existsSync);
  if (files.length > 1)
    throw inputError(
      "several-results",
      `${folder} has both ${listed(files.map((file) => basename(file)))}.`,
      `Name the one to use, such as ${files[0]}.`,
    );
  return files.flatMap(readFrom);
}

function readFrom(file: string): Recommendation[] {
  const { text } = readTextFile(file);
  const [, data] = attempt(() => JSON.parse(text));
  const folder = dirname(file);
  const [listing, tuned, planned] = [
    LISTED.safeParse(data).data,
    TUNED.safeParse(data).data,
    PLANNED.safeParse(data).data,
  ];
  if (listing)
    return listing.autoscalers.map((entry) =>
      ofEntry(entry, join(folder, entry.folder ?? ""), basename(file) !== "verify.json"),
    );
  if (tuned) return [ofTuning(tuned, folder)];
  const plans = planned ? [planned] : CLUSTER.safeParse(data).data?.workloads;
  if (plans) return plans.map((each) => ofPlan(each, folder));
  throw inputError(
    "no-results",
    `${file} has no list of edits, or is damaged.`,
    "Run `tune`, `scan` or `plan` again with this release, and give its output folder.",
  );
}

function patchesIn(folder: string, name = "patch.yaml"): unknown[] {
  const path = join(folder, name);
  return existsSync(path) ? readYaml(readTextFile(path)).map(({ value }) => value) : [];
}

function ofTuning({ name, best, today, doubts, ...rest }: z.output<typeof TUNED>, folder: string): Recommendation {
  const { edits = [], saving = null } = best ?? {};
  const after = best && { ...best, costPerMonth: costAfter({ ...best, costPerMonth: today.costPerMonth }) };
  const keys = { waitKey: rest.waitingChecked ? rest.waitKey : undefined, isListPrice: hasListPrices(rest.inputs) };
  const figures = after
    ? figureChanges(today, after, keys, (key) =>
        key === "cost" || key === "pods.hours" ? !best.savingMayBeChance : areApart(today, after, key),
      )
    : [];
  return { name, folder, edits, saving, figures, notes: doubts, patches: patchesIn(folder) };
}

function ofEntry(entry: z.output<typeof ENTRY>, folder: string, isOfScan: boolean): Recommendation {
  const { name, edits, saving = null, reason, doubts, risks } = entry;
  const cured = risks.filter(({ serious, fix }) => serious && fix).map((risk) => `It fixes a risk: ${riskText(risk)}.`);
  const searched = join(folder, "tune.json");
  const [tuned] = isOfScan && edits.length > 0 && existsSync(searched) ? readFrom(searched) : [];
  const sides = [entry.costPerMonth, costAfter(entry)].map((costPerMonth) => ({ costPerMonth, figures: {} }));
  const figures =
    tuned?.figures ?? figureChanges(sides[0], sides[1], { isListPrice: entry.listPrices ?? false }, () => true);
  return {
    name,
    folder,
    edits,
    saving,
    figures,
    notes: isOfScan ? [...cured, ...doubts] : compact([reason]),
    patches: patchesIn(folder, isOfScan ? undefined : "revert.yaml"),
  };
}

function ofPlan(
  { name, edits, load, waitKey, inputs, costs }: z.output<typeof PLANNED>,
  folder: string,
): Recommendation {
  const { today, needed, multiple } = load ?? {};
  const figures =
    today && needed
      ? figureChanges(today, needed, { waitKey, isListPrice: hasListPrices(inputs) }, (key) =>
          areApart(today, needed, key),
        )
      : [];
  const notes = [
    `Both sides are at ${formatNumber(multiple ?? 1)} times today's load.`,
    ...costLines(costs ? { ...costs, shares: [] } : null),
    ...(needed?.alsoLift.length
      ? ["The plan also needs limits lifted that are not in these manifests. Its report names them."]
      : []),
  ];
  return { name, folder, edits, saving: null, figures, notes, patches: [] };
}

function costAfter({
  costPerMonth,
  savingPerMonth,
}: {
  costPerMonth?: number | null;
  savingPerMonth?: number | null;
}): number | null {
  return typeof costPerMonth === "number" ? costPerMonth - (savingPerMonth ?? 0) : null;
}

/** Whether the two 95% intervals do not overlap. */
function areApart(a: z.output<typeof SCORE>, b: z.output<typeof SCORE>, key: string): boolean {
  const gap = Math.abs((a.figures[key] ?? 0) - (b.figures[key] ?? 0));
  return gap > (a.ci95[key] ?? Infinity) + (b.ci95[key] ?? Infinity);
}

export function patchFor({ patches }: Recommendation, { kind, name }: ObjectEdit["object"]): unknown {
  return patches.find((patch) => childAt(patch, ["kind"]) === kind && childAt(patch, ["metadata", "name"]) === name);
}
