// Any value in a repository may be a credential, under any name. Only the plainest are shown or copied.

import { CST, Lexer } from "yaml";
import { isSecretKey, withBareAddresses } from "../../input/manifest/credentials.js";

const AMOUNT = /^(\d{0,6}(\.\d+)?[a-zA-Z]{0,2}|true|false|null|~)$/;
const NAMING = /^(name|kind|type|op|path|apiVersion|selectPolicy)$/;

function isPlain(key: string, value: string): boolean {
  return !isSecretKey(key) && (AMOUNT.test(value) || NAMING.test(key));
}

/** Each number and text in some data, with its path. */
export function leavesOf(value: unknown, path: string[] = []): { path: string[]; text: string }[] {
  if (value === null || value === undefined) return [];
  if (typeof value !== "object") return [{ path, text: String(value) }];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}

export function privateTextsOf(value: unknown): string[] {
  return leavesOf(value)
    .filter(({ path, text }) => text && (!isPlain(path.at(-1) ?? "", text) || path.at(-3) === "env"))
    .map(({ text }) => text);
}

/** The file's lines with no comment's words, and no value but the plain and the `known` ones. */
export function maskedLines(text: string, known: Set<string>): string[] {
  const tokens = [...new Lexer().lex(text)].filter((token) => token !== CST.DOCUMENT && token !== CST.FLOW_END);
  let key = "";
  const masked = tokens.map((token, index) => {
    if (token === CST.SCALAR) return "";
    const isScalar = tokens[index - 1] === CST.SCALAR || /^["']/.test(token);
    if (!isScalar) return token.startsWith("#") ? "# …" : token;
    const value = token.replace(/^["']|["']$/g, "");
    if (tokens[index + 1] === ":") key = value;
    else if (!isPlain(key, value) && !known.has(value)) return token.replace(/\S.*/g, "…");
    return withBareAddresses(token);
  });
  return masked.join("").split(/\r?\n/);
}
