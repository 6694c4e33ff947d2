// Writes a drafted scenario as YAML. It goes line by line, because a guess is marked on the line of its key.

import { isAbsolute, relative, resolve, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parse } from "yaml";
import { isRecord } from "../input/files/field.js";
import { yamlText } from "../input/files/yaml-write.js";
import { jsonText, safeText } from "../messages/text.js";
import type { DraftEntry } from "./entries.js";

export interface Heading {
  /** The package's JSON Schema, and the folder that the scenario will lie in. */
  schemaPath: string;
  folder: string;
  comments: string[];
}

export const SCHEMA_PATH = fileURLToPath(new URL("../scenario.schema.json", import.meta.url));

/** A longer list is written with one item on each line. */
const LONGEST_FLOW_LIST = 100;

export function scenarioText(entries: DraftEntry[], { schemaPath, folder, comments }: Heading): string {
  const top = commentLines([`yaml-language-server: $schema=${schemaFrom(resolve(folder), schemaPath)}`, ...comments]);
  const blocks = groupsOf(entries, 0).map((group) => keyLines(group, 0));
  const spaced = blocks.flatMap((lines, index) =>
    index > 0 && (lines.length > 1 || blocks[index - 1].length > 1) ? ["", ...lines] : lines,
  );
  return `${[...top, ...spaced].join("\n")}\n`;
}

export function commentLines(texts: string[] = []): string[] {
  return texts.map((text) => `# ${safeText(text)}`.trimEnd());
}

function groupsOf(entries: DraftEntry[], depth: number): DraftEntry[][] {
  const keys = [...new Set(entries.map(({ path }) => path[depth]))];
  return keys.map((key) => entries.filter(({ path }) => path[depth] === key));
}

/** The lines of one key, whose entries are all at it or all below it. */
function keyLines(group: DraftEntry[], depth: number): string[] {
  const [{ path, value, guess, remark, below }] = group;
  const above = depth === 0 ? commentLines(group.flatMap((entry) => entry.above ?? [])) : [];
  const key = `${flow(String(path[depth]))}:`;
  const indented = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
  if (path.length > depth + 1)
    return [...above, key, ...indented(groupsOf(group, depth + 1).flatMap((inner) => keyLines(inner, depth + 1)))];
  const comment = [guess && "guess", remark].filter(Boolean).join(": ");
  const items = itemLines(path, value);
  const line = [key, items ? undefined : flow(value), comment && `# ${safeText(comment)}`].filter(Boolean).join(" ");
  return [...above, line, ...indented([...(items ?? []), ...commentLines(below)])];
}

/** Undefined for a value that stays on its key's line. */
function itemLines([key]: DraftEntry["path"], value: unknown): string[] | undefined {
  if (!Array.isArray(value) || value.length === 0) return undefined;
  if (key === "manifests" && value.some(isRecord)) return yamlText(value).trimEnd().split("\n");
  const short = key !== "expect" && !value.some(isRecord) && flow(value).length <= LONGEST_FLOW_LIST;
  if (short) return undefined;
  return value.map((item) => `- ${isRecord(item) && Object.keys(item).length === 1 ? pairs(item) : flow(item)}`);
}

function pairs(mapping: Record<string, unknown>): string {
  const given = Object.entries(mapping).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => `${flow(key)}: ${flow(value)}`).join(", ");
}

/** A value on one line. Users' text stays text. */
function flow(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(", ")}]`;
  if (isRecord(value)) return `{ ${pairs(value)} }`.replace("{  }", "{}");
  const simple = typeof value === "string" && /^-?[\w./]([\w./<=> -]|:\d)*$/.test(value);
  return simple && parse(value) === value && !/^(yes|no|on|off|y|n)$/i.test(value) ? value : jsonText(value).trimEnd();
}

/** Relative where the package is installed in the user's project, so that the line works for their colleagues too. */
function schemaFrom(folder: string, schemaPath: string): string {
  const [project, ...installed] = schemaPath.split(`${sep}node_modules${sep}`);
  const within = relative(project, folder);
  if (installed.length === 0 || within.startsWith("..") || isAbsolute(within)) return pathToFileURL(schemaPath).href;
  return relative(folder, schemaPath)
    .replaceAll(sep, "/")
    .replace(/^(?!\.)/, "./");
}
