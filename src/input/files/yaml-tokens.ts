// YAML 1.2 wants every line inside quotes or brackets indented, and kubectl does not. No indent is due at the top of a
// document, so a value that lacks one is split into tokens as if it stood there.
import { CST, Lexer } from "yaml";

/** They stand for no text. */
const MARKS: string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

interface Token {
  text: string;
  at: number;
  /** How many brackets are open after it. */
  depth: number;
  /** A bracket or a quote that was left open ends here. */
  cutShort: boolean;
}

export function* lenientTokens(text: string): Generator<string> {
  const unindented = new Map<number, string[]>();
  let offset = 0;
  const documents = text.split(/^(?=---\s)/m).map((whole) => {
    let rest = whole;
    for (let found = firstUnindented(rest); found; found = firstUnindented(rest)) {
      const { length } = found.tokens.filter((token) => !MARKS.includes(token)).join("");
      unindented.set(offset + found.at, found.tokens);
      // A string of the same length keeps its place, so that the lexer goes on rightly after it.
      rest = `${rest.slice(0, found.at)}"${"_".repeat(length - 2)}"${rest.slice(found.at + length)}`;
    }
    offset += whole.length;
    return rest;
  });
  for (const { text: token, at } of placed(documents.join("")))
    yield* (token[0] === '"' && unindented.get(at)) || [token];
}

/** Undefined if there is none, or if it never closes, which the parser then reports. */
function firstUnindented(text: string): { at: number; tokens: string[] } | undefined {
  let [at, isOpen] = [0, false];
  for (const token of placed(text)) {
    if (!isOpen) at = token.at;
    if (token.cutShort) {
      const tokens = valueAtTop(text.slice(at));
      return tokens && { at, tokens };
    }
    isOpen = token.depth > 0;
  }
  return undefined;
}

function valueAtTop(text: string): string[] | undefined {
  const tokens: string[] = [];
  for (const { text: token, depth, cutShort } of placed(text)) {
    if (cutShort) return undefined;
    if (token === CST.DOCUMENT) continue;
    tokens.push(token);
    if (depth === 0) return tokens;
  }
  return undefined;
}

function* placed(source: string): Generator<Token> {
  let [at, depth, isScalar] = [0, 0, false];
  for (const text of new Lexer().lex(source)) {
    const sign = isScalar ? "" : text[0];
    depth =
      text === CST.FLOW_END
        ? 0
        : Math.max(0, depth + +(sign === "[" || sign === "{") - +(sign === "]" || sign === "}"));
    const unescaped = sign === '"' ? text.replace(/\\./gs, "") : text;
    const isOpenQuote = (sign === '"' || sign === "'") && unescaped.split(sign).length % 2 === 0;
    yield { text, at, depth, cutShort: text === CST.FLOW_END || isOpenQuote };
    if (!MARKS.includes(text)) at += text.length;
    isScalar = text === CST.SCALAR;
  }
}
