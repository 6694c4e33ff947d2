// Parses YAML as leniently as kubectl does, and within a bounded amount of memory.

import { Composer, CST, type Document, Lexer, type LineCounter, Parser, type Scalar } from "yaml";
import { lenientTokens } from "./yaml-tokens.js";

/** What one file may take, so that it fits in a heap of 2 GB. A dump of 16 MiB from kubectl takes 1 to 1.25 GB. */
export const MOST_HEAP_BYTES = 1.3e9;
/** The memory that the parser holds for each kind of token, as measured on files of a dozen shapes. */
const TOKEN_BYTES = new Map([
  ["---", 4000],
  ["...", 4000],
  ["{", 800],
  ["[", 800],
  ["-", 800],
  ["?", 800],
  [":", 600],
  [",", 450],
  ["\n", 60],
  [CST.SCALAR, 0],
]);
const [SPACE_BYTES, OTHER_TOKEN_BYTES, MOST_BYTES_PER_CHARACTER] = [60, 280, 1100];

/** Whether parsing would take too much memory. Finding out takes none, and a fraction of the parser's time. */
export function isTooDense(text: string): boolean {
  if (text.length * MOST_BYTES_PER_CHARACTER < MOST_HEAP_BYTES) return false;
  let bytes = 0;
  for (const token of new Lexer().lex(text)) {
    bytes += token[0] === " " ? SPACE_BYTES : (TOKEN_BYTES.get(token) ?? OTHER_TOKEN_BYTES);
    if (bytes > MOST_HEAP_BYTES) return true;
  }
  return false;
}

// The library's check for repeated keys takes quadratic time, so the caller has its own.
export const PARSE_OPTIONS = { merge: true, uniqueKeys: false, prettyErrors: false, logLevel: "silent" } as const;

export function parseDocuments(text: string, lines: LineCounter): Document.Parsed[] {
  lines.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1);
  const strict = documentsOf(text, new Lexer().lex(text));
  return strict.some(({ errors }) => errors.length > 0) ? documentsOf(text, lenientTokens(text)) : strict;
}

function documentsOf(text: string, tokens: Iterable<string>): Document.Parsed[] {
  const documents = [...new Composer(PARSE_OPTIONS).compose(syntaxOf(text, tokens))];
  // kubectl needs no space before a comment that follows a quote or a bracket.
  for (const document of documents)
    document.errors = document.errors.filter(({ code, pos }) => code !== "MISSING_CHAR" || text[pos[0]] !== "#");
  return documents;
}

function* syntaxOf(text: string, tokens: Iterable<string>): Generator<CST.Token> {
  const parser = new Parser();
  // `kubectl -o json` and jq print one JSON object after another, with no `---` between them.
  const json = /^\s*\{\s*"/.test(text);
  let [depth, closed] = [0, false];
  for (const token of tokens) {
    if (json && token === "{" && closed) {
      yield* parser.end();
      yield* parser.next(CST.DOCUMENT);
    }
    if (json && token.trim() !== "") {
      depth += +(token === "{") - +(token === "}");
      closed = token === "}" && depth === 0;
    }
    yield* parser.next(token);
  }
  yield* parser.end();
}

/** kubectl reads YAML 1.1, in which `yes` and `off` are booleans, `1_000` is a number and `010` is eight. */
export function readAsKubectl(scalar: Scalar): void {
  if (scalar.type !== "PLAIN" || scalar.tag) return;
  const source = scalar.source ?? "";
  if (/^(y|Y|yes|Yes|YES|on|On|ON)$/.test(source)) scalar.value = true;
  else if (/^(n|N|no|No|NO|off|Off|OFF)$/.test(source)) scalar.value = false;
  else if (/^0[0-7]+$/.test(source)) scalar.value = Number.parseInt(source, 8);
  else if (/^[1-9]\d*(_\d+)+$/.test(source)) scalar.value = Number(source.replaceAll("_", ""));
}
