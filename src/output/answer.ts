// What every command gives back, and the one place that writes and prints it.

import type { Diagnostic } from "../messages/diagnostic.js";
import { type Contents, saveFiles } from "./files/folder.js";
import { printDiagnostics, printJson, printLines, wroteLine } from "./terminal.js";

export interface Answer {
  /** What `--json` prints. */
  json: unknown;
  /** What is printed otherwise. Users' text in them has been through `safeText`. */
  lines: string[];
  /** They go to standard error. */
  diagnostics?: Diagnostic[];
  files?: AnswerFiles;
  exitCode?: number;
}

export interface AnswerFiles {
  folder: string;
  contents: Record<string, Contents>;
  /** Picks the files of an earlier answer that must not stay beside these. */
  isOutdated?: (name: string) => boolean;
  /** Those that the command has saved there by itself. */
  saved?: string[];
}

export async function deliver(
  { json, lines, diagnostics = [], files, exitCode }: Answer,
  asJson = false,
): Promise<void> {
  const names = Object.keys(files?.contents ?? {});
  if (files && names.length > 0) await saveFiles(files.folder, files.contents, files.isOutdated);
  if (files && names.includes("report.html"))
    await (await import("./report/index-page.js")).dropFromIndex(files.folder);
  printDiagnostics(diagnostics);
  if (asJson) printJson(json);
  else printLines([...lines, ...(files ? [wroteLine(files.folder, [...names, ...(files.saved ?? [])])] : [])]);
  if (exitCode) process.exitCode = exitCode;
}
