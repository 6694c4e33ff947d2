// The user's own files: read as they are, edited in their own text, and shown as a diff.

import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { diffArrays, structuredPatch } from "diff";
import writeFileAtomic from "write-file-atomic";
import { type Edit, Field } from "../../input/files/field.js";
import { readDocuments } from "../../input/files/yaml.js";
import { rewrittenInPlace } from "../../input/files/yaml-rewrite.js";
import { yamlText } from "../../input/files/yaml-write.js";
import { writeError } from "../../messages/files.js";
import { inputError } from "../../messages/problems.js";
import { maskedLines } from "./private-values.js";
import type { Texts } from "./repository.js";

/** Undefined for a file that does not exist yet. A byte order mark stays in the text. */
export function ownText(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  const bytes = readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0))
    throw inputError("unknown-format", `${path} is not in UTF-8, so it cannot be edited.`, "Save it as UTF-8.");
  return bytes.toString();
}

/** Edits one document of a file, by default the first. Undefined if its comments and layout could not be kept. */
export function editedText(text: string, edits: Edit[], index = 0): string | undefined {
  const plain = text.replace(/\r\n/g, "\n").replace(/^\ufeff/, "");
  const documents = readDocuments({ name: "", text: plain });
  if (documents.length === 0) {
    const added = yamlText(new Field({}, { locate: () => ({ file: "" }) }).edited(edits).value);
    return withLineEnds(text, `${plain.trimEnd()}${plain.trim() && "\n"}${added}`);
  }
  const start = documents
    .slice(0, index + 1)
    .reduce((from, each, place) => plain.indexOf(each.text, from) + (place < index ? each.text.length : 0), 0);
  const own = documents[index].text;
  const edited = rewrittenInPlace(own, edits);
  return edited && withLineEnds(text, plain.slice(0, start) + edited + plain.slice(start + own.length));
}

/** A line that stays keeps its own ending, and a new one gets the file's first. */
function withLineEnds(original: string, edited: string): string {
  const [mark] = /^\ufeff?/.exec(original) ?? [""];
  const [before, after] = [original.slice(mark.length), edited].map((text) => text.split(/(?<=\n)/));
  const ending = /\r?\n/.exec(original)?.[0] ?? "\n";
  const parts = diffArrays(
    before.map((line) => line.replace(/\r\n$/, "\n")),
    after,
  );
  return (
    mark +
    parts
      .flatMap(({ added, removed, value }) => {
        if (added) return value.map((line) => line.replace(/\n$/, ending));
        const own = before.splice(0, value.length);
        return removed ? [] : own;
      })
      .join("")
  );
}

/** `known` are the values of the edits, which may be shown. */
export function diffLinesOf(path: string, before: string | undefined, after: string, known: Set<string>): string[] {
  const { hunks } = structuredPatch(path, path, before ?? "", after, undefined, undefined, { context: 3 });
  // A new file holds only the edits.
  const [old, now] =
    before === undefined ? [[], after.split("\n")] : [before, after].map((text) => maskedLines(text, known));
  return [
    `--- ${before === undefined ? "/dev/null" : path}`,
    `+++ ${path}`,
    ...hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => {
      let [oldRow, newRow] = [oldStart - 1, newStart - 1];
      const shown = ([sign]: string): string[] => {
        if (sign === " ") oldRow++;
        return sign === "\\" ? [] : [sign + (sign === "-" ? old[oldRow++] : now[newRow++])];
      };
      return [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...lines.flatMap(shown)];
    }),
  ];
}

/** If one cannot be written, those before it are put back. */
export function writeTexts(texts: Texts, originals: Map<string, string | undefined>): void {
  const changed = [...texts.keys()].find((path) => ownText(path) !== originals.get(path));
  if (changed)
    throw inputError("file-changed", `${changed} was changed while patch was at work.`, "Run the command again.");
  const written: string[] = [];
  for (const [path, text] of texts) {
    try {
      writeFileAtomic.sync(path, text);
      written.push(path);
    } catch (error) {
      for (const each of written) {
        const original = originals.get(each);
        if (original === undefined) rmSync(each);
        else writeFileAtomic.sync(each, original);
      }
      throw writeError(path, error);
    }
  }
}
