import { groupBy, uniq } from "es-toolkit";
import { onExit } from "signal-exit";
import type { Diagnostic } from "../messages/diagnostic.js";
import { listed } from "../messages/format.js";
import { formatPlace } from "../messages/problems.js";
import { jsonText, safeText } from "../messages/text.js";

const COLOURS = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
const SEVERITY_COLOURS = { error: "red", warning: "yellow", note: "cyan" } as const;

const MOST_ALIKE = 2;

export function paint(colour: keyof typeof COLOURS, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && !process.env.NO_COLOR ? `\u001b[${COLOURS[colour]}m${text}\u001b[0m` : text;
}

/** The place, the message, the line itself and the hint. `brief` keeps it to one line. */
export function formatDiagnostic(
  { severity, code, message, hint, at }: Diagnostic,
  stream: NodeJS.WriteStream,
  brief = false,
): string {
  const label = paint(SEVERITY_COLOURS[severity], `${severity} [${code}]`, stream);
  const lines = [`${at ? `${safeText(formatPlace(at))}: ` : ""}${label} ${safeText(message)}`];
  if (brief) return lines[0];
  if (at?.excerpt) {
    const gutter = String(at.line ?? "");
    lines.push(`  ${gutter} | ${safeText(at.excerpt)}`);
    if (at.column && at.column <= at.excerpt.length + 1)
      lines.push(`  ${" ".repeat(gutter.length)} | ${" ".repeat(at.column - 1)}^`);
  }
  return [...lines, ...(hint ? [`  ${safeText(hint)}`] : [])].join("\n");
}

/** Every error is printed. Of the warnings and notes of one kind, only the first few are. */
export function printDiagnostics(diagnostics: Diagnostic[], brief = false): void {
  const kinds = groupBy(diagnostics, ({ severity, code }) => `${severity} ${code}`);
  for (const diagnostic of diagnostics) {
    const { severity, code } = diagnostic;
    const alike = kinds[`${severity} ${code}`];
    const place = severity === "error" || brief || alike.length <= MOST_ALIKE + 1 ? 0 : alike.indexOf(diagnostic);
    const rest = {
      severity,
      code,
      message: `There are ${alike.length - MOST_ALIKE} more of this kind${placesOf(alike.slice(MOST_ALIKE))}.`,
    };
    if (place <= MOST_ALIKE)
      process.stderr.write(`${formatDiagnostic(place < MOST_ALIKE ? diagnostic : rest, process.stderr, brief)}\n`);
  }
}

function placesOf(diagnostics: Diagnostic[]): string {
  const places = uniq(diagnostics.flatMap(({ at }) => (at ? formatPlace(at) : [])));
  return places.length > 0 ? `, in ${listed(places)}` : "";
}

/** Prints lines whose users' text has been through `safeText`. */
export function printLines(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(jsonText(value));
}

/** If a signal ends the process before the result is called, the user is told what that left. */
export function sayIfStopped(what: () => Pick<Diagnostic, "message" | "hint">): () => void {
  return onExit((_, signal) => {
    if (signal) printDiagnostics([{ severity: "note", code: "interrupted", ...what() }]);
  });
}

/** For the terminal: a dim label, and then users' text. */
export function labelledLines(lines: [string, string][]): string[] {
  return lines.map(([label, text]) => `  ${paint("dim", safeText(label).padEnd(9))} ${safeText(text)}`);
}

export function wroteLine(folder: string, files: string[]): string {
  return labelledLines([["wrote", `${folder}/ (${files.join(", ")})`]])[0];
}
