// calibrated.yaml: the user's own file, with the fitted values, made to run from the folder that it is written to.

import { isAbsolute, relative, resolve, sep } from "node:path";
import { isEqual } from "es-toolkit";
import { parseDocument } from "yaml";
import { timeText } from "../../draft/entries.js";
import { type Edit, type Field, isRecord, type Path } from "../../input/files/field.js";
import { rewritten } from "../../input/files/yaml-rewrite.js";
import { yamlText } from "../../input/files/yaml-write.js";
import { inlineCopy } from "../../input/manifest/copy.js";
import { essenceOf, withObjects } from "../../input/manifest/essence.js";
import { applyEdit, editsOf, type Settings } from "../../input/scenario/overrides.js";
import type { Unit } from "../../input/scenario/parameters.js";
import { memoryText } from "../../messages/format.js";
import { tidy } from "../../sim/statistics.js";
import type { Calibrated } from "./findings.js";
import type { RecordedScenario } from "./recording.js";
import type { Amounts } from "./unknowns.js";

/** An amount in its base unit, as a scenario writes it. */
export function writtenAmount(unit: Unit | undefined, amount: number): string | number {
  if (unit === "seconds") return timeText(amount, 6);
  if (unit === "millicores") return `${Number(tidy(amount * 1000).toPrecision(6))}m`;
  if (unit === "bytes") return memoryText(amount);
  return unit === "perSecond" ? `${amount}/s` : amount;
}

/** `folder` is where the file will lie. */
export function calibratedText({ changes, recordings: [recording] }: Calibrated, folder: string): string {
  const { document } = recording.source;
  const { root } = document;
  const written = (amounts: Amounts): Settings =>
    Object.fromEntries(
      Object.entries(amounts).map(([key, amount]) => [key, writtenAmount(changes.units[key], amount)]),
    );
  const edits = [
    // The file's name would otherwise become the scenario's.
    { path: ["name"], value: recording.loaded.scenario.name },
    ...editsOf(recording.options.set ?? {}).filter(({ path }) => path[0] !== "hpa"),
    ...editsOf(written(changes.settings)),
    ...inlineEdits(root),
    ...manifestEdits(recording),
  ];
  const edited = edits.reduce(applyEdit, root);
  const moved = pathsIn(edited).map((field) => {
    const { file } = field.place;
    const [text = "", inherited] = [field.text, document.paths.indexOf(file) > 0];
    const path = document.paths.includes(file) ? document.files.pathFrom(file, text) : text;
    const value = isAbsolute(text) || text === "-" ? text : relative(folder, resolve(path)).replaceAll(sep, "/") || ".";
    return { path: field.path, value, inherited };
  });
  const final = edited.edited(moved);
  const touched = [...edits, ...moved.filter(({ inherited }) => !inherited)].map(({ path }) => wholeAt(root, path));
  // Null removes a key that a base would hand down.
  const absent = root.get("extends").present ? null : undefined;
  const own = touched.map((path): Edit => ({ path, value: final.get(...path).value ?? absent }));
  const cleared = ["calibration", "plausible"].map((key) => ({ path: [key], value: undefined }));
  const all = [...own, ...cleared];
  const text = root.origin.rewrite?.(all) ?? yamlText(root.edited(all).value);
  return withFindings(text, changes.calibration, changes.plausible.map(written));
}

/** The objects that are written out in the user's scenario may hold more than a result should. */
function inlineEdits(root: Field): Edit[] {
  return ["manifests", "events"].flatMap((key) => {
    const { path, value } = root.get(key);
    const kept = withObjects(value, essenceOf);
    return isEqual(kept, value) ? [] : { path, value: kept };
  });
}

/** `--manifest` and `--set hpa.` make another policy, which the file must then hold itself. */
function manifestEdits({ options: { manifests = [], set = {} }, loaded }: RecordedScenario): Edit[] {
  if (manifests.length === 0 && !editsOf(set).some(({ path }) => path[0] === "hpa")) return [];
  const objects = loaded.objects.map((object) => {
    const { kind, name, namespace } = object;
    const edited = loaded.autoscalers.find(
      ({ object: own }) => own.kind === kind && own.name === name && own.namespace === namespace,
    );
    return edited?.object ?? object;
  });
  const copies = objects.filter(({ kind }) => kind !== "Secret" && kind !== "ConfigMap").map(inlineCopy);
  return [{ path: ["manifests"], value: JSON.parse(JSON.stringify(copies)) }];
}

/** Only mappings merge with a base's, so a list, or a short form that is written out, is written whole. */
function wholeAt(root: Field, path: Path): Path {
  const depth = path.findIndex((_, index) => !isRecord(root.get(...path.slice(0, index + 1)).value));
  return depth < 0 ? path : path.slice(0, depth + 1);
}

/** Every path of a file in a scenario. What is inside a manifest, or a policy's edit, is not the scenario's. */
function pathsIn(field: Field): Field[] {
  const key = String(field.path.at(-1));
  const texts = [field, ...field.items].filter(({ text }) => text !== undefined);
  if (["manifests", "apply", "extends"].includes(key) || (key === "file" && texts.length > 0)) return texts;
  if (key === "setPolicy" || key === "plausible") return [];
  return [...field.items, ...field.keys.map((own) => field.get(own))].flatMap(pathsIn);
}

const HEADING = "# Written by hpa-sim calibrate: how well these values fit, and others that fit about as well.";

/** One line for each entry, where the file's own layout allows it. */
function withFindings(text: string, calibration: object, plausible: Settings[]): string {
  const flow = (value: unknown): string => yamlText(value, { collectionStyle: "flow" }).trimEnd();
  const list =
    plausible.length > 0 ? ["plausible:", ...plausible.map((entry) => `  - ${flow(entry)}`)] : ["plausible: []"];
  const lines = [text.replace(HEADING, "").trimEnd(), "", HEADING, `calibration: ${flow(calibration)}`, ...list, ""];
  if (parseDocument(lines.join("\n")).errors.length === 0) return lines.join("\n");
  return rewritten(text, [
    { path: ["calibration"], value: calibration },
    { path: ["plausible"], value: plausible },
  ]);
}
