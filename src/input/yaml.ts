import {
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  type YAMLError,
} from "yaml";
import type { Place } from "../engine/diagnostic.js";
import { LIMITS } from "../sim/limits.js";
import { inputError, Problems } from "./diagnostics.js";
import { type Edit, Field, type Path } from "./field.js";
import type { TextFile } from "./files.js";
import { rewritten } from "./yaml-rewrite.js";

const HELM_ACTION =
  /^[^#\n"']*?\{\{-?\s*(?:\.|\$|if\b|range\b|with\b|end\b|include\b|template\b|toYaml\b|define\b|\/\*)/m;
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
const EXCERPT_LENGTH = 160;

/** The documents of a YAML or JSON file, without the empty ones. */
export function readYaml(file: TextFile): Field[] {
  const { name } = file;
  if (file.text.length > LIMITS.yamlBytes) {
    const message = `${name} is larger than the limit of ${LIMITS.yamlBytes / 2 ** 20} MiB for YAML.`;
    throw inputError("limit", message, "Keep only the autoscaler and its workload, and put long series in a CSV file.");
  }
  const text = file.text.replace(/\r\n?/g, "\n");
  const lines = new LineCounter();
  // The library's check for repeated keys takes quadratic time, so `check` has its own.
  const documents = parseAllDocuments(text, {
    lineCounter: lines,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "silent",
  });
  const problems = new Problems();
  const fields = documents.map((document, index) => {
    const [start, end] = [documents[index - 1]?.range[2] ?? 0, document.range[2]];
    const own = text.slice(start, end);
    // No line of a document that holds a Secret is ever shown.
    const secret = SECRET.test(document.errors.length > 0 && !/^kind/m.test(own) ? text : own);
    const placeAt = (offset: number): Place => {
      const { line, col } = lines.linePos(offset);
      const excerpt = text.slice(offset - col + 1, offset - col + 2 + EXCERPT_LENGTH).split("\n")[0];
      return {
        file: name,
        line,
        column: col,
        excerpt: secret || excerpt.length > EXCERPT_LENGTH ? undefined : excerpt,
      };
    };
    const value = problems.attempt(() => {
      const helm = HELM_ACTION.exec(own);
      const fault = document.errors[0] ?? check(document.contents, 0);
      if (helm && fault) {
        const hint = "Render it first: helm template . > rendered.yaml";
        throw inputError(
          "helm-template",
          "This is a Helm template that has not been rendered.",
          hint,
          placeAt(start + helm.index + helm[0].indexOf("{{")),
        );
      }
      if (fault) throw syntaxError(fault, own, secret, placeAt(fault.pos[0]));
      return toData(document, placeAt(start));
    });
    const rewrite = secret ? undefined : (edits: Edit[]): string => rewritten(own, edits);
    return new Field(value, { locate: (path) => placeAt(offsetOf(document, path)), rewrite });
  });
  problems.throwIfErrors();
  return fields.filter(({ present }) => present);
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

function check(node: unknown, depth: number): Fault | undefined {
  if (!isCollection(node)) return undefined;
  const faultAt = (at: unknown, message: string, code?: string): Fault => {
    const offset = (isNode(at) ? at : node).range?.[0] ?? 0;
    return { message, code, pos: [offset, offset] };
  };
  if (depth > LIMITS.yamlDepth) return faultAt(node, "", "RESOURCE_EXHAUSTION");
  const seen = new Set<unknown>();
  for (const { key } of isMap(node) ? node.items : []) {
    if (isCollection(key)) return faultAt(key, "a key must be plain text");
    const name = isScalar(key) && typeof key.value !== "symbol" ? String(key.value) : key;
    if (seen.has(name)) return faultAt(key, `the key ${name} appears twice`);
    seen.add(name);
  }
  for (const child of isMap(node) ? node.items.map(({ value }) => value) : node.items) {
    const fault = check(child, depth + 1);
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

/** Where a path's key stands, or else its nearest parent's. */
function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && String(key.value) === String(step))
      : undefined;
    const found = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(found)) break;
    offset = found.range?.[0] ?? offset;
    node = pair ? pair.value : found;
  }
  return offset;
}
