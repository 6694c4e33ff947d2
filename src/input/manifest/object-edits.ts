// A recommendation as edits to Kubernetes objects, and as the patches that make them.

import { isEqual, union, uniqWith } from "es-toolkit";
import { atPath } from "../../engine/backtest.js";
import { safeText, shellQuote } from "../../messages/text.js";
import { Field, formatPath, isRecord, type Path } from "../files/field.js";
import { yamlText } from "../files/yaml-write.js";
import { REDACTED, withBareAddresses } from "./credentials.js";
import { keysReadBy } from "./keda/scalers.js";
import type { KubeObject } from "./objects.js";

export interface ChangedObject {
  before: KubeObject;
  after: KubeObject;
}

export interface ObjectEdit {
  object: Pick<KubeObject, "apiVersion" | "kind" | "name" | "namespace">;
  /** From the object's root. A container stands by its name, and any other item of a list by its index. */
  path: string;
  /** Null where the field is absent. */
  from: unknown;
  to: unknown;
}

export interface FieldChange {
  path: Path;
  from: unknown;
  to: unknown;
}

/** These are the kinds whose containers `kubectl patch` merges by name. In any other, a list is replaced whole. */
const BUILT_IN = /^(apps|batch)\//;

export function editsIn({ before, after }: ChangedObject): ObjectEdit[] {
  const { apiVersion, kind, name, namespace } = before;
  return differences(before.field.value, after.field.value, []).map(({ path, from, to }) => ({
    object: { apiVersion, kind, name, namespace },
    path: formatPath(path.map((key, depth) => containerAt(before, path.slice(0, depth + 1)) ?? key)),
    from: from ?? null,
    to: to ?? null,
  }));
}

/** The name of the container at this path, if it is one. */
function containerAt({ field }: KubeObject, path: Path): string | undefined {
  return /^(initC|c)ontainers$/.test(String(path.at(-2))) ? field.get(...path, "name").text : undefined;
}

/** What tells an item of a list, such as a metric, from the others. */
export function identityOf(item: unknown): unknown {
  return isRecord(item) && [item.type, item.name, atPath(item, ["resource", "name"])];
}

/** In an order in which they can be made one after another. */
function differences(from: unknown, to: unknown, path: Path): FieldChange[] {
  if (isEqual(from, to)) return [];
  if (isRecord(to) && (isRecord(from) || ((from ?? null) === null && typeof path.at(-1) !== "number"))) {
    const old = isRecord(from) ? from : {};
    return union(Object.keys(old), Object.keys(to)).flatMap((key) => differences(old[key], to[key], [...path, key]));
  }
  // A rate's type, value and period mean something only together.
  if (!Array.isArray(from) || !Array.isArray(to) || path.at(-1) === "policies") return [{ path, from, to }];
  const [changed, removed]: FieldChange[][] = [[], []];
  const left = [...to];
  for (const [index, item] of from.entries()) {
    const twin = left.findIndex((other) => isEqual(identityOf(item), identityOf(other)));
    if (twin >= 0) changed.push(...differences(item, left.splice(twin, 1)[0], [...path, index]));
    else removed.unshift({ path: [...path, index], from: item, to: undefined });
  }
  const kept = to.length - left.length;
  const added = left.map((item, index) => ({ path: [...path, kept + index], from: undefined, to: item }));
  return [...changed, ...removed, ...added];
}

/** A document for each object, with only the fields that change. */
export function patchText(objects: ChangedObject[]): string {
  return objects.map(patchOf).join("---\n");
}

function patchOf(changed: ChangedObject): string {
  const { before, after } = changed;
  const { apiVersion, kind, name, namespace } = before;
  const all = differences(before.field.value, after.field.value, []);
  let patch = new Field({ apiVersion, kind, metadata: { name, namespace } }, before.field.origin);
  const doubts = new Set<string>();
  for (const { path, to } of all) {
    const depth = path.findIndex((key) => typeof key === "number");
    const list = path.slice(0, depth);
    const container = depth >= 0 && containerAt(before, path.slice(0, depth + 1));
    const put = (at: Path, value: unknown): void => {
      patch = patch.edited([{ path: at, value }]);
    };
    if (depth < 0) put(path, to ?? null);
    else if (container) {
      put([...list, 0, "name"], container);
      put([...list, 0, ...path.slice(depth + 1)], to ?? null);
      if (!BUILT_IN.test(apiVersion))
        doubts.add(`A merge patch would replace the whole container of a ${kind}, unless Kustomize has its schema.`);
    } else if (list.at(-1) !== "triggers" || after.field.get(...list).items.every(isPublic))
      put(list, after.field.get(...list).value);
    else doubts.add("The triggers are left out: a patch must repeat them whole, and they may hold a credential.");
  }
  const comments =
    doubts.size > 0 ? [...doubts, "This command makes the whole change:", patchCommand(changed, all)] : [];
  return comments.map((line) => `# ${safeText(line)}\n`).join("") + yamlText(patch.value);
}

/** Whether each of its values is one that the simulation reads, or only names something. A copy with some struck out is not. */
function isPublic(trigger: Field): boolean {
  const read = keysReadBy(trigger.get("type").text ?? "");
  const metadata = trigger.get("metadata");
  return metadata.keys.every((key) => {
    const text = String(metadata.get(key).value);
    const isPlain = withBareAddresses(text) === text && !text.includes(REDACTED);
    return (
      isPlain &&
      (read.includes(key) ||
        /FromEnv$|^(awsRegion|protocol|vhostName|identityOwner|metricName|bootstrapServers|serverAddress)$/.test(key))
    );
  });
}

/** The changes as the operations of a JSON patch. */
export function operationsOf(
  { before, after }: Record<"before" | "after", { field: Field }>,
  all: FieldChange[],
): object[] {
  const operations = all.map(({ path, from, to }) => {
    // A JSON patch adds nothing below a parent that is missing.
    const missing = path.findIndex((_, depth) => !before.field.get(...path.slice(0, depth + 1)).present);
    const at = missing < 0 || to === undefined ? path : path.slice(0, missing + 1);
    return {
      op: to === undefined ? "remove" : from === undefined ? "add" : "replace",
      path: pointerTo(at),
      value: at.length === path.length ? to : after.field.get(...at).value,
    };
  });
  return uniqWith(operations, isEqual);
}

export function pointerTo(path: Path): string {
  return path.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

function patchCommand({ before, after }: ChangedObject, all: FieldChange[]): string {
  const words = [before.kind.toLowerCase(), before.name, ...(before.namespace ? ["-n", before.namespace] : [])];
  const json = JSON.stringify(operationsOf({ before, after }, all));
  return `kubectl patch ${[...words, "--type", "json", "-p", json].map(shellQuote).join(" ")}`;
}
