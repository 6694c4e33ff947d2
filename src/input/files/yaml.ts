import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type YAMLError,
} from "yaml";
import type { Diagnostic, Place } from "../../messages/diagnostic.js";
import { InputError, inputError, Problems } from "../../messages/problems.js";
import { LIMITS } from "../limits.js";
import { excerptAt, restOfLine } from "./excerpt.js";
import { type Edit, Field, type Origin, type Path, startsWith } from "./field.js";
import { outsideQuotes, templateIn } from "./templates.js";
import type { TextFile } from "./text.js";
import { isTooDense, MOST_HEAP_BYTES, PARSE_OPTIONS, parseDocuments, readAsKubectl } from "./yaml-parse.js";
import { rewritten } from "./yaml-rewrite.js";
import { yamlText } from "./yaml-write.js";

const SECRET = /\bkind["']?\s*:\s*["']?Secret|^\s*["']?stringData["']?\s*:/m;
/** What copying from a page or a chat leaves behind, and is hard to see. */
const PASTE_FAULTS: [RegExp, string][] = [
  [/^```/m, "Remove the ``` lines of the Markdown fence."],
  [
    /^ *(- )?([\w./-]+:)?\u00a0/m,
    "The file has a no-break space (U+00A0) where YAML needs a plain one. Type those spaces again.",
  ],
  [/^ *\t/m, "Indent with spaces, not tabs."],
];

const STRICT_RETRY_LENGTH = 2 ** 20;

/** One document of a file. If it cannot be parsed, it has an error and its field holds nothing. */
export interface YamlDocument {
  field: Field;
  text: string;
  error?: Diagnostic;
  /** The line that has the error. It is not for showing. */
  errorLine?: string;
}

interface YamlOrigin extends Origin {
  repeatedKeys?: Path[];
}

/** The documents of a YAML or JSON file, without the empty ones. */
export function readYaml(file: TextFile): Field[] {
  const documents = readDocuments(file);
  const errors = documents.flatMap(({ error }) => error ?? []);
  if (errors.length > 0) throw new InputError(errors);
  return documents.map(({ field }) => field);
}

/** The keys in and below a field of a Kubernetes object that are written twice. As for kubectl, the last one counts. */
export function repeatedKeysIn({ origin, path: prefix, value }: Field): Field[] {
  const paths = (origin as YamlOrigin).repeatedKeys?.filter((path) => startsWith(path, prefix)) ?? [];
  return paths.map((path) => new Field(value, origin, prefix).get(...path.slice(prefix.length)));
}

/** The same as `readYaml`, but a broken document does not spoil the others. */
export function readDocuments(file: TextFile): YamlDocument[] {
  checkSize(file);
  // Files that were joined with `cat` have a byte order mark at the start of each.
  const text = file.text.replace(/\r\n?/g, "\n").replace(/^\ufeff/gm, "");
  const lines = new LineCounter();
  const documents = parseDocuments(text, lines);
  const anySecret = SECRET.test(text);
  const read = documents.map((document, index): YamlDocument => {
    const start = documents[index - 1]?.range[2] ?? 0;
    // A document that is broken may end before its text does.
    const next = document.errors.length > 0 ? (documents[index + 1]?.range[0] ?? text.length) : 0;
    const own = text.slice(start, Math.max(document.range[2], next));
    // No line of a document that holds a Secret is ever shown.
    const secret = anySecret && ((document.errors.length > 0 && !/^kind/m.test(own)) || SECRET.test(own));
    const placeAt = (offset: number): Place => {
      const { line, col } = lines.linePos(offset);
      return { file: file.name, line, column: col };
    };
    // What a line of a broken manifest holds is not known, and an unquoted password is just what breaks one.
    const mayHoldMore = (): boolean => secret || /\b(kind|apiVersion|spec|metadata)["']?\s*:/.test(own);
    const faultAt = (offset: number): Place => ({
      ...placeAt(offset),
      excerpt: mayHoldMore() ? undefined : excerptAt(text, offset, undefined, []),
    });
    const { contents } = document;
    const repeatedKeys: Path[] | undefined = isMap(contents) && contents.has("kind") ? [] : undefined;
    const problems = new Problems();
    const value = problems.attempt(() => {
      const fault = firstError(document, own, start) ?? check(contents, [], repeatedKeys);
      if (fault)
        throw (
          templateError(own, (offset) => faultAt(start + offset)) ??
          syntaxError(fault, own, secret, faultAt(fault.pos[0]))
        );
      return toData(document, placeAt(start));
    });
    const placeOf = (path: Path): Place => {
      const [offset, found] = keyAt(contents, path);
      return { ...placeAt(offset), excerpt: secret ? undefined : excerptAt(text, offset, value, found) };
    };
    // Each of many scenarios asks where every object of a shared file is.
    let top: Place | undefined;
    const origin: YamlOrigin = {
      locate: (path) => {
        if (path.length > 0) return placeOf(path);
        top ??= placeOf(path);
        return top;
      },
      commentAt: (path) => restOfLine(text, keyAt(contents, path)[0]).comment,
      rewrite: secret
        ? undefined
        : (edits: Edit[]): string => rewritten(isStrictYaml(own) ? own : yamlText(value), edits),
      repeatedKeys,
    };
    const [error] = problems.errors;
    const errorLine = error?.at?.line ? restOfLine(text, lines.lineStarts[error.at.line - 1]).code : undefined;
    return { field: new Field(value, origin), text: own, error, errorLine };
  });
  return read.filter(({ field, error }) => field.present || error);
}

function checkSize({ name, text }: TextFile): void {
  const hint = "Keep only the autoscaler and its workload, and put long series in a CSV file.";
  if (text.length > LIMITS.yamlBytes)
    throw inputError("limit", `${name} is larger than the limit of ${LIMITS.yamlBytes / 2 ** 20} MiB for YAML.`, hint);
  if (isTooDense(text)) {
    const message = `${name} has too many small values. Reading it would take more than the limit of ${MOST_HEAP_BYTES / 1e9} GB of memory.`;
    throw inputError("limit", message, hint);
  }
}

/** Only such a document can be edited in its own text. */
function isStrictYaml(text: string): boolean {
  return parseDocument(text, { merge: true, logLevel: "silent" }).errors.length === 0;
}

/** A lenient reading notices a missing quote or bracket many lines later, and a strict one where it is missing. */
function firstError({ errors: [lenient] }: Document, text: string, start: number): Fault | undefined {
  const [strict] = lenient && text.length < STRICT_RETRY_LENGTH ? parseDocument(text, PARSE_OPTIONS).errors : [];
  if (!strict) return lenient;
  return { message: strict.message, code: strict.code, pos: [start + strict.pos[0], start + strict.pos[1]] };
}

function templateError(text: string, placeAt: (offset: number) => Place): Error | undefined {
  const { tool, offset = 0 } = templateIn(outsideQuotes(text)) ?? {};
  if (tool === "helm") {
    const hint = "Render it first: helm template . > rendered.yaml";
    return inputError("helm-template", "This is a Helm template that has not been rendered.", hint, placeAt(offset));
  }
  if (tool !== "jinja") return undefined;
  const hint = "Render it first with the tool that you deploy with, and pass the result.";
  return inputError(
    "invalid-yaml",
    "This is a template, such as Jinja's, that has not been rendered.",
    hint,
    placeAt(offset),
  );
}

type Fault = Pick<YAMLError, "message" | "pos"> & { code?: string };

function syntaxError({ message, code }: Fault, text: string, secret: boolean, at: Place): Error {
  if (code === "RESOURCE_EXHAUSTION") {
    return inputError(
      "limit",
      `The nesting is deeper than the limit of ${LIMITS.yamlDepth} levels.`,
      "Check for brackets that never close.",
      at,
    );
  }
  const [, hint = "Check the indentation, quotes and brackets here and just above."] =
    PASTE_FAULTS.find(([pattern]) => pattern.test(text)) ?? [];
  return inputError("invalid-yaml", `This is not valid YAML${secret ? "" : `: ${message.slice(0, 200)}`}.`, hint, at);
}

/** With `repeated`, the node is part of a Kubernetes object, and is read as kubectl would. */
function check(node: unknown, path: Path, repeated: Path[] | undefined): Fault | undefined {
  if (repeated && isScalar(node)) readAsKubectl(node);
  if (!isCollection(node)) return undefined;
  const faultAt = (at: unknown, message: string, code?: string): Fault => {
    const offset = (isNode(at) ? at : node).range?.[0] ?? 0;
    return { message, code, pos: [offset, offset] };
  };
  if (path.length > LIMITS.yamlDepth) return faultAt(node, "", "RESOURCE_EXHAUSTION");
  const children: [string | number, unknown][] = isSeq(node) ? [...node.items.entries()] : [];
  const seen = new Set<string>();
  for (const { key, value } of isMap(node) ? node.items : []) {
    if (isCollection(key)) return faultAt(key, "a key must be plain text");
    const merge = isScalar(key) && typeof key.value === "symbol";
    const name = merge ? "<<" : String(isScalar(key) ? key.value : key);
    if (seen.has(name) && !merge) {
      // kubectl would drop a whole object here, which nobody means.
      if (repeated && path.length === 0 && /^(apiVersion|kind)$/.test(name))
        return faultAt(key, `the key ${name} appears twice, so a line of --- may be missing above it`);
      if (!repeated) return faultAt(key, `the key ${name} appears twice`);
      repeated.push([...path, name]);
    }
    seen.add(name);
    children.push([name, value]);
  }
  for (const [step, child] of children) {
    const fault = check(child, isCollection(child) ? [...path, step] : path, repeated);
    if (fault) return fault;
  }
  return undefined;
}

function toData(document: Document, at: Place): unknown {
  try {
    const data: unknown = document.toJS({ maxAliasCount: LIMITS.yamlAliases });
    // An alias inside its own anchor gives a cycle, which this finds.
    JSON.stringify(data);
    return data;
  } catch (error) {
    if (/Excessive alias/.test(String(error))) {
      throw inputError(
        "limit",
        `The aliases expand past the limit of ${LIMITS.yamlAliases}.`,
        "Write the values out.",
        at,
      );
    }
    throw inputError(
      "invalid-yaml",
      "An alias (*name) or a merge (<<) cannot be resolved.",
      "Set each anchor (&name) on a mapping, before and outside its aliases.",
      at,
    );
  }
}

/** Where a path's key stands, or else its nearest parent's, with the path of that key. */
function keyAt(contents: Document["contents"], path: Path): [offset: number, found: Path] {
  let node: unknown = contents;
  let offset = contents?.range?.[0] ?? 0;
  for (const [depth, step] of path.entries()) {
    const pair = isMap(node)
      ? node.items.findLast(({ key }) => isScalar(key) && String(key.value) === String(step))
      : undefined;
    const found = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(found)) return [offset, path.slice(0, depth)];
    offset = found.range?.[0] ?? offset;
    node = pair ? pair.value : found;
  }
  return [offset, path];
}
