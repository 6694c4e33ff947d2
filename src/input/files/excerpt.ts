// How much of a line of YAML a message may quote. Messages reach logs and summary.json, and a manifest may hold credentials.

import { isEqual } from "es-toolkit";
import { Lexer } from "yaml";
import { essenceOf, isObjectData } from "../manifest/essence.js";
import { childAt, isRecord, type Path } from "./field.js";

const LONGEST = 160;

/** The line from `offset` on, split at its comment. The lexer knows a comment from a `#` inside quotes. */
export function restOfLine(text: string, offset: number): { code: string; comment?: string } {
  const end = text.indexOf("\n", offset);
  const rest = text.slice(offset, end < 0 ? undefined : end);
  const comment = rest.includes("#") ? [...new Lexer().lex(rest)].find((token) => token.startsWith("#")) : undefined;
  return comment ? { code: rest.slice(0, -comment.length).trimEnd(), comment: comment.slice(1) } : { code: rest };
}

/** `path` leads to the key at `offset`, in the document whose data is `root`. */
export function excerptAt(text: string, offset: number, root: unknown, path: Path): string | undefined {
  const start = text.lastIndexOf("\n", offset - 1) + 1;
  const end = text.indexOf("\n", offset);
  if ((end < 0 ? text.length : end) - start > 4 * LONGEST) return undefined;
  const [before, { code }] = [text.slice(offset === 0 ? 0 : start, offset), restOfLine(text, offset)];
  const values = [root, ...path.map((_, depth) => childAt(root, path.slice(0, depth + 1)))];
  const depth = values.findIndex(isObjectData);
  const line = before + code;
  // A scenario's own lines hold nothing else, unless an object is written out in them.
  if (depth < 0 && !/\b(kind|apiVersion)\b/.test(line) && !(isRecord(root) && ("spec" in root || "kind" in root)))
    return line.length <= LONGEST ? line : undefined;
  const key = /^["']?[\w./-]+["']?:(?=\s|$)/.exec(code)?.[0];
  if (!key || !/^[\s-]*$/.test(before)) return undefined;
  const value = values[path.length];
  const isRead = depth >= 0 && isEqual(childAt(essenceOf(values[depth]), path.slice(depth)), value);
  return code === key || (isRead && line.length <= LONGEST) ? line : `${before}${key} ...`;
}
