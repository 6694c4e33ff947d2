// Users' text, made safe to show, to store and to paste into a shell.

/** The characters that turn the rest of a line around. */
export const REVERSING = /[\u202a-\u202e\u2066-\u2069]/gu;
/** Those, and the ones that move the cursor, change colours or start a line. */
export const CONTROLS = new RegExp(`[\\p{Cc}\\u2028\\u2029]|${REVERSING.source}`, "gu");

/** Users' text with no way to move the cursor, change colours, reverse the line or start a new one. */
export function safeText(text: string): string {
  return text.replace(/[\t\n\r]/g, " ").replace(CONTROLS, "\ufffd");
}

export function jsonText(value: unknown): string {
  // JSON leaves these control characters as they are, and a terminal may obey them.
  const escaped = (character: string): string =>
    character === "\n" ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value, null, 2).replace(CONTROLS, escaped)}\n`;
}

/** An argument as a shell must be given it. */
export function shellQuote(argument: string): string {
  return /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`;
}
