// Writes a drafted scenario as YAML.

import { isAbsolute, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { Document, isCollection, isMap, isScalar, isSeq, type Node, Pair, Scalar, visit, type YAMLMap } from "yaml";
import { safeText } from "../messages/text.js";
import type { DraftEntry } from "./entries.js";

export interface Heading {
  /** The package's JSON Schema, and the folder that the scenario will lie in. */
  schemaPath: string;
  folder: string;
  comments: string[];
}

/** The names under which a pulled scenario, and its calibrated one, are written. */
export const SCENARIO_FILE = "scenario.yaml";
export const CALIBRATED = "calibrated.yaml";

export const SCHEMA_PATH = fileURLToPath(new URL("../scenario.schema.json", import.meta.url));

/** A longer list is written with one item on each line. */
const LONGEST_FLOW_LIST = 100;

export function scenarioText(entries: DraftEntry[], { schemaPath, folder, comments }: Heading): string {
  // kubectl and other readers of YAML 1.1 take an unquoted `no` or `on` for a boolean.
  const document = new Document({}, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  for (const { path, value, guess, remark, below } of entries) {
    const node = laidOut(document.createNode(value), path[0]);
    const key = document.createNode(path.at(-1));
    const parent = path.slice(0, -1);
    if (parent.length > 0 && !document.hasIn(parent)) document.setIn(parent, document.createNode({}));
    document.addIn(parent, new Pair(key, node));
    // A guess is marked on the line of its key, which is where `calibrate` looks for it.
    const mark = [guess && "guess", remark].filter(Boolean).join(": ");
    (isCollection(node) && !node.flow ? key : node).comment = commentOf(mark ? [mark] : []);
    if (below && isCollection(node)) node.comment = commentOf(below);
  }
  // The library may fold text with a line break in it so that it does not read back inside brackets.
  visit(document, {
    Scalar: (_, scalar) => {
      if (typeof scalar.value === "string" && safeText(scalar.value) !== scalar.value) scalar.type = "QUOTE_DOUBLE";
    },
  });
  let wasLong = false;
  for (const [index, pair] of (document.contents as YAMLMap<Scalar | string, Node>).items.entries()) {
    const key = isScalar(pair.key) ? pair.key : new Scalar(pair.key);
    const isLong = isCollection(pair.value) && !pair.value.flow;
    key.commentBefore = commentOf(entries.flatMap(({ path, above }) => (path[0] === key.value && above) || []));
    key.spaceBefore = index > 0 && (isLong || wasLong);
    [pair.key, wasLong] = [key, isLong];
  }
  const schema = schemaFrom(resolve(folder), schemaPath);
  const top = [...(schema ? [`yaml-language-server: $schema=${schema}`] : []), ...comments];
  return `${commentLines(top).join("\n")}\n${document.toString({ lineWidth: 0, doubleQuotedAsJSON: true })}`;
}

export function commentLines(texts: string[] = []): string[] {
  return texts.map((text) => `# ${safeText(text)}`.trimEnd());
}

function commentOf(lines: string[]): string | undefined {
  return lines.map((line) => ` ${safeText(line)}`).join("\n") || undefined;
}

/** A value stays on its key's line, but for manifests and for a long list, which has a line for each item. */
function laidOut(node: Node, key: unknown): Node {
  if (!isCollection(node)) return node;
  const items = isSeq(node) ? node.items.filter(isMap) : [];
  if (key === "manifests" && items.length > 0) return node;
  node.flow =
    !isSeq(node) || (key !== "expect" && items.length === 0 && JSON.stringify(node).length <= LONGEST_FLOW_LIST);
  for (const item of items)
    for (const inner of item.items.length === 1 ? [item.items[0].value] : [item])
      if (isCollection(inner)) inner.flow = true;
  return node;
}

/** Undefined unless the package is installed in the user's project: any other path would not work for their colleagues. */
function schemaFrom(folder: string, schemaPath: string): string | undefined {
  const [project, ...installed] = schemaPath.split(`${sep}node_modules${sep}`);
  const within = relative(project, folder);
  if (installed.length === 0 || within.startsWith("..") || isAbsolute(within)) return undefined;
  return relative(folder, schemaPath)
    .replaceAll(sep, "/")
    .replace(/^(?!\.)/, "./");
}
