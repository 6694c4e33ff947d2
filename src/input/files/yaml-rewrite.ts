// Edits a YAML or JSON document in its own text, so that a diff shows the changed values and nothing else.

import { isEqual } from "es-toolkit";
import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  parseDocument,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { type Edit, Field, isRecord } from "./field.js";
import { yamlText } from "./yaml-write.js";

type Splice = [from: number, to: number, text: string];

const OPTIONS = { merge: true, logLevel: "silent", keepSourceTokens: true } as const;

/** The result always reads back as the edited data. Where an anchor would spoil that, the layout gives way. */
export function rewritten(text: string, edits: Edit[]): string {
  const { spliced, after } = edits.length > 0 ? attempted(text, edits) : { spliced: text, after: undefined };
  return spliced ?? `${/^\s*---/.test(text) ? "---\n" : ""}${yamlText(after)}`;
}

/** Undefined where the layout cannot be kept. A list keeps its comments only if its items go or come in edits of their own. */
export function rewrittenInPlace(text: string, edits: Edit[]): string | undefined {
  return edits.reduce<string | undefined>((done, edit) => done && attempted(done, [edit]).spliced, text);
}

function attempted(text: string, edits: Edit[]): { spliced?: string; after: unknown } {
  const document = parseDocument(text, OPTIONS);
  const before: unknown = document.toJS({ maxAliasCount: -1 });
  const after: unknown = JSON.parse(
    JSON.stringify(new Field(before, { locate: () => ({ file: "" }) }).edited(edits).value),
  );
  const spliced = new Splicer(text, document)
    .changes(document.contents, before, after)
    .sort(([a], [b]) => a - b)
    .reduceRight((result, [from, to, piece]) => result.slice(0, from) + piece + result.slice(to), text);
  const again = parseDocument(spliced, OPTIONS);
  return { after, spliced: again.errors.length === 0 && readsAs(again, after) ? spliced : undefined };
}

function readsAs(document: Document, data: unknown): boolean {
  try {
    return isEqual(JSON.parse(JSON.stringify(document.toJS({ maxAliasCount: -1 }))), data);
  } catch {
    return false;
  }
}

function isFilled(value: unknown): boolean {
  return typeof value === "object" && Object.keys(value ?? {}).length > 0;
}

class Splicer {
  private readonly json: boolean;
  private readonly indent: number;
  /** kubectl starts a list in its key's column, and most people indent it. */
  private readonly indentSeq: boolean;

  constructor(
    private readonly text: string,
    { contents }: Document,
  ) {
    this.json = /^[{[]\s*["{]/.test(text.slice(contents?.range?.[0]));
    this.indent = /^( +)[^\s#]/m.exec(text)?.[1].length ?? 2;
    this.indentSeq = !/^( *)[\w.-]+:\s*\n\1- /m.test(text);
  }

  changes(node: unknown, before: unknown, after: unknown): Splice[] {
    if (isEqual(before, after) || !isNode(node) || !node.range) return [];
    if (isMap(node) && isRecord(before) && isRecord(after)) {
      const kept = Object.keys(before).every((key) => key in after);
      if (node.items.length > 0 && (kept || (!node.flow && Object.keys(after).length > 0)))
        return this.inMap(node, before, after);
    }
    if (isSeq(node) && Array.isArray(before) && Array.isArray(after) && before.length === after.length)
      return node.items.flatMap((item, index) => this.changes(item, before[index], after[index]));
    const inList =
      isSeq(node) && !this.json && Array.isArray(before) && Array.isArray(after) && this.inList(node, before, after);
    if (inList) return [inList];
    const [from] = node.range;
    const to = this.endOf(node);
    if (isCollection(node) && !node.flow) {
      if (isFilled(after)) return [[from, to, this.block(after, this.columnOf(from))]];
      const above = this.text.slice(0, from).trimEnd();
      if (above.endsWith(":")) return [[above.length, to, ` ${this.inline(after, from, false)}`]];
    }
    const quoted = isScalar(node) && node.type === "QUOTE_SINGLE" && typeof after === "string";
    const written = quoted
      ? `'${after.replaceAll("'", "''")}'`
      : this.inline(after, from, isScalar(node) && node.type === "QUOTE_DOUBLE");
    // A key with no value has no space after its colon yet.
    const gap = this.text[from - 1] === ":" && !this.json ? " " : "";
    return [[from, to, `${gap}${written}${this.text[to] === "#" ? " " : ""}`]];
  }

  /** For one item that goes, or that comes at the end. */
  private inList({ items, flow }: YAMLSeq, before: unknown[], after: unknown[]): Splice | undefined {
    const dashOf = (index: number): number => this.text.lastIndexOf("-", ((items[index] as Node).range?.[0] ?? 0) - 1);
    const endOf = (index: number): number => this.lineEnd(this.endOf(items[index] as Node));
    const gone = before.findIndex((_, index) => isEqual(before.toSpliced(index, 1), after));
    if (flow) return gone >= 0 ? this.withoutItem(items[gone] as Node) : undefined;
    if (gone >= 0 && after.length > 0) return [this.text.lastIndexOf("\n", dashOf(gone)), endOf(gone), ""];
    if (!isEqual(before, after.slice(0, -1))) return undefined;
    const [column, end] = [this.columnOf(dashOf(0)), endOf(before.length - 1)];
    return [end, end, `\n${" ".repeat(column)}${this.block(after.slice(-1), column)}`];
  }

  /** Only for an item of a flow list that has its lines to itself. Other such lists have no comments to keep. */
  private withoutItem(item: Node): Splice | undefined {
    const [from = 0] = item.range ?? [];
    const [start, end] = [this.text.lastIndexOf("\n", from), this.endOf(item)];
    const around = this.text.slice(start, from) + this.text.slice(end, this.lineEnd(end));
    return /^\s*,?\s*(#.*)?$/.test(around) ? [start, this.lineEnd(end), ""] : undefined;
  }

  private inMap(map: YAMLMap, before: Record<string, unknown>, after: Record<string, unknown>): Splice[] {
    const nameOf = (key: unknown): string => String(isScalar(key) ? key.value : key);
    const startOf = (key: unknown): number => (key as Node).range?.[0] ?? 0;
    const endOf = ({ key, value }: YAMLMap["items"][number]): number => this.endOf((value ?? key) as Node);
    const splices = map.items.flatMap((pair): Splice[] => {
      const name = nameOf(pair.key);
      const isBlank = isScalar(pair.value) && pair.value.range?.[0] === pair.value.range?.[1];
      if (isBlank && !map.flow && isFilled(after[name])) {
        const at = this.lineEnd(startOf(pair.key));
        const column =
          this.columnOf(startOf(pair.key)) + (Array.isArray(after[name]) && !this.indentSeq ? 0 : this.indent);
        return [[at, at, `\n${" ".repeat(column)}${this.block(after[name], column)}`]];
      }
      if (name in after || !(name in before)) return this.changes(pair.value, before[name], after[name]);
      return [[this.text.lastIndexOf("\n", startOf(pair.key)), this.lineEnd(endOf(pair)), ""]];
    });
    // A key that a merge brings in is overridden by one of the mapping's own.
    const own = map.items.map(({ key }) => nameOf(key));
    const added = Object.entries(after).filter(([key, value]) => !own.includes(key) && !isEqual(before[key], value));
    if (added.length === 0) return splices;
    const last = map.items[map.items.length - 1];
    const column = this.columnOf(startOf(last.key));
    if (!map.flow) {
      const at = this.lineEnd(endOf(last));
      return [...splices, [at, at, `\n${" ".repeat(column)}${this.block(Object.fromEntries(added), column)}`]];
    }
    const ownLine = this.text.slice(startOf(last.key) - column, startOf(last.key)).trim() === "";
    const space = this.json && !this.text.includes('": ') ? "" : " ";
    const pieces = added.map(
      ([key, value]) =>
        `,${ownLine ? `\n${" ".repeat(column)}` : space}${this.inline(key, 0, false)}:${space}${this.inline(value, startOf(last.key), false)}`,
    );
    return [...splices, [endOf(last), endOf(last), pieces.join("")]];
  }

  private block(value: unknown, column: number): string {
    const { indent, indentSeq } = this;
    return yamlText(value, { indent, indentSeq })
      .trimEnd()
      .replaceAll("\n", `\n${" ".repeat(column)}`);
  }

  private inline(value: unknown, near: number, quoted: boolean): string {
    if (quoted && typeof value === "string") return JSON.stringify(value);
    if (!this.json) return yamlText(value, { collectionStyle: "flow" }).trimEnd();
    if (!this.text.trim().includes("\n")) return JSON.stringify(value);
    const [margin] = /^ */.exec(this.text.slice(near - this.columnOf(near))) ?? [""];
    return JSON.stringify(value, null, this.indent).replaceAll("\n", `\n${margin}`);
  }

  /** Where a value's own text ends: a block's range runs on over the comments and blank lines after it. */
  private endOf(node: Node): number {
    if (isCollection(node) && !node.flow) {
      const last = isMap(node) ? (node.items.at(-1)?.value ?? node.items.at(-1)?.key) : node.items.at(-1);
      if (isNode(last)) return this.endOf(last);
    }
    const [from = 0, to = 0] = node.range ?? [];
    return from + this.text.slice(from, to).trimEnd().length;
  }

  private columnOf(offset: number): number {
    return offset - this.text.lastIndexOf("\n", offset - 1) - 1;
  }

  private lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end;
  }
}
