import { parse } from "yaml";
import { inputError } from "../../messages/problems.js";
import type { Edit, Field, Path } from "../files/field.js";

const STEP = /\.?(?:\["([^"]*)"\]|\['([^']*)'\]|\[([^\]]+)\]|"([^"]*)"|([^.[\]"=]+))/y;

/** Reads `metrics["a.b"].via` or `load[0].scale` from the start of the text, and returns what follows it. */
export function readPath(text: string): { path: Path; rest: string } {
  const path: Path = [];
  let end = 0;
  for (STEP.lastIndex = 0; ; end = STEP.lastIndex) {
    const step = STEP.exec(text);
    if (!step) return { path, rest: text.slice(end) };
    const bare = (step[3] ?? step[5])?.trim();
    path.push(/^\d+$/.test(bare ?? "") ? Number(bare) : (bare ?? step[1] ?? step[2] ?? step[4]));
  }
}

/** Splits the argument of `--set` or `--vary`. */
export function splitSetting(argument: string, flag: string): { key: string; text: string } {
  const { path, rest } = readPath(argument);
  if (path.length === 0 || !rest.startsWith("=")) {
    throw inputError("usage", `${flag} ${argument} is not KEY=VALUE.`, `For example: ${flag} hpa.maxReplicas=20`);
  }
  return { key: argument.slice(0, -rest.length), text: rest.slice(1) };
}

/** A value typed on the command line, read as YAML. */
export function parseValue(text: string): unknown {
  try {
    return parse(text, { logLevel: "error" });
  } catch {
    return text;
  }
}

/** Settings by key, as `--set` and the library take them. Null removes a key. */
export type Settings = Record<string, unknown>;

export function editsOf(settings: Settings): Edit[] {
  return Object.entries(settings).map(([key, value]) => {
    const { path, rest } = readPath(key);
    const at = { file: "--set", excerpt: `${key}=${typeof value === "string" ? value : JSON.stringify(value)}` };
    if (rest !== "" || path.length === 0)
      throw inputError(
        "usage",
        `${key} is not a key.`,
        'Write it as pods.startup, load[0].scale or metrics["a.b"].via.',
        at,
      );
    return { path, value: value ?? undefined, at };
  });
}

const LISTS_OF_PATHS = ["manifests", "file", "apply"];
const NAMED_LISTS = ["stages", "targets"];

/** Changes a scenario. What is written in a short form is first written out, so that the edit loses none of it. */
export function applyEdit(root: Field, edit: Edit): Field {
  let current = root;
  const path: Path = [];
  for (const key of edit.path) {
    const parent = current.get(...path);
    const value = path.length > 0 && parent.present ? longForm(parent, key) : undefined;
    if (value !== undefined) current = current.edited([{ path: parent.path, value }]);
    const holder = current.get(...path);
    path.push(Array.isArray(holder.value) ? indexIn(holder, key, edit) : key);
  }
  return current.edited([{ ...edit, path }]);
}

/** An item is picked by its index, and a stage or a target also by its name. */
function indexIn({ items, name, path }: Field, key: string | number, { at }: Edit): number {
  const named = NAMED_LISTS.includes(String(path.at(-1)));
  const names = named ? items.map((item) => item.text ?? item.get("name").text ?? "") : [];
  const index = typeof key === "number" ? key : names.indexOf(key);
  if (index >= 0 && index <= items.length) return index;
  const byIndex = `by its index, counting from 0: ${name}[0]`;
  const hint = named ? `Pick one by its name (${names.join(", ")}), or ${byIndex}` : `Pick one ${byIndex}`;
  throw inputError("unknown-key", `${name} is a list of ${items.length}, and has no item ${key}.`, hint, at);
}

/** A preset or a target by name as a mapping, or a lone item as a list. Undefined for what can take `key` as it is. */
function longForm({ value, path, text }: Field, key: string | number): unknown {
  const name = String(path.at(-1));
  if (name === "via" && text) return { preset: text };
  if (path.at(-2) === "targets" && text) return { name: text };
  if (typeof key !== "number" || Array.isArray(value) || name === "points" || name === "metrics") return undefined;
  return [typeof value === "object" || LISTS_OF_PATHS.includes(name) ? value : { constant: value }];
}
