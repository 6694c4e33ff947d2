// The lines of a paste, without what a terminal, a chat or a web page has added to them.
import { stripVTControlCharacters } from "node:util";

export interface PastedLine {
  /** Counts from 1. */
  number: number;
  /** With its indentation, but without quote marks. */
  indented: string;
  /** Trimmed, with single spaces: a paste often loses the alignment of its columns. */
  text: string;
}

const LONGEST = 4000;
const ENTITIES: Record<string, string> = {
  "&lt;": "<",
  "&gt;": ">",
  "&quot;": '"',
  "&nbsp;": " ",
  "\\<": "<",
  "\\>": ">",
};

export function linesOf(text: string): PastedLine[] {
  // A guide often shows output as the comments of a script. In any other text, a comment is not output.
  const shown = /^[ \t]*[^\s#]/m.test(text) ? text : text.replace(/^[ \t]*# ?/gm, "");
  return shown.split(/\r\n?|\n/).map((raw, index) => {
    const indented = raw.replace(/^(?:\s*> ?)+/, "").replace(/[\u00a0\u2007\u202f]/g, " ");
    const plain = stripVTControlCharacters(indented.slice(0, LONGEST))
      .replace(/&(?:lt|gt|quot|nbsp);|\\[<>]/g, (entity) => ENTITIES[entity])
      .replace(/[“”]/g, '"')
      .replace(/`+|\*\*|\^C|[\u200b\0]/g, "")
      .replace(/\s+/g, " ");
    return { number: index + 1, indented, text: plain.trim() };
  });
}

/** A shell's prompt with a command, in any of the usual spellings of kubectl. */
export function isCommand({ text }: PastedLine): boolean {
  return /(?:^|[\s$#%>❯])(?:kubectl|oc|k|kc)(?:\.exe)? (?:\S+ ){0,6}(?:get|describe|top|events)\b/.test(text);
}

export function isFence({ indented }: PastedLine): boolean {
  return /^\s*(?:```|~~~)/.test(indented);
}

/** An AGE, as kubectl prints it. */
export const AGE = String.raw`(?:(?:\d+[smhdy])+|<invalid>|<unknown>)`;
