// Users' text, made safe to show, to store and to paste into a shell.

/** Users' text with no way to move the cursor, change colours, reverse the line or start a new one. */
export function safeText(text: string): string {
  return text.replace(/[\t\n\r]/g, " ").replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
}

export function jsonText(value: unknown): string {
  // JSON leaves these control characters as they are, and a terminal may obey them.
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value, null, 2).replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escaped)}\n`;
}

/** An argument as a shell must be given it. */
export function shellQuote(argument: string): string {
  return /^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`;
}
