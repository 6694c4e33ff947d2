// Writes and prints the answer of `compare`, `sweep`, `merge`, `tune` or `plan`.

import { join } from "node:path";
import { type CommonFlags, outputsOf } from "../commands/shared/flags.js";
import { jsonText, safeText } from "../messages/text.js";
import { type Contents, checkFiles, saveFiles } from "./files/folder.js";
import { isReportOf } from "./files/recognise.js";
import { dropFromIndex } from "./report/index-page.js";
import type { Page } from "./report/page.js";
import type { Output } from "./run/record.js";
import { wroteLine } from "./run/text.js";
import { paint, printDiagnostics, printJson, printLines, tableLines } from "./terminal.js";

export interface Delivery {
  page: Page;
  /** The contents of `<command>.json`. */
  json: object;
  /** Written whatever `--outputs` says. */
  files?: Record<string, Contents>;
  /** For the terminal, below the verdict. */
  table?: string[][];
  caption?: string;
  replay?: string;
  /** The files that an earlier answer of this command may have left. */
  owned: RegExp;
}

/** Refuses a folder that cannot take the answer, before the long work of finding it. */
export function checkFolder(command: string, folder: string, flags: CommonFlags, always: string[] = []): void {
  const chart = command === "compare" ? "chart" : command;
  const names: Partial<Record<Output, string[]>> = {
    summary: [`${command}.json`],
    chart: [`${chart}.svg`, `${chart}.vl.json`],
    png: [`${chart}.png`],
    report: ["report.html"],
  };
  checkFiles(folder, [...always, ...outputsOf(flags).flatMap((output) => names[output] ?? [])]);
}

export async function deliver(
  { page, json, files: always, table, caption, replay, owned }: Delivery,
  folder: string,
  flags: CommonFlags,
): Promise<void> {
  const outputs = outputsOf(flags);
  const files = { ...always, ...(outputs.includes("summary") && { [`${page.command}.json`]: jsonText(json) }) };
  if (outputs.some((output) => ["chart", "png", "report"].includes(output)))
    Object.assign(files, await (await import("./pictures.js")).pagePictures(page, outputs));
  await saveFiles(folder, files, (name) => owned.test(name) || isReportOf([page.command], join(folder, name)));
  if (outputs.includes("report")) await dropFromIndex(folder);
  printDiagnostics(page.warnings);
  const absent = flags.outputs?.filter((output) => ["timeline", "decisions", "pods"].includes(output)) ?? [];
  const message = `${page.command} writes no ${absent.join(" or ")}.`;
  if (absent.length > 0) printDiagnostics([{ severity: "note", code: "no-such-output", message, hint: "`run` does." }]);
  if (flags.json) return printJson(json);
  const [headline, ...rest] = page.verdict.map(safeText);
  printLines([
    paint("bold", headline),
    ...rest,
    ...(table && table.length > 1 ? ["", ...(caption ? [caption] : []), ...tableLines(table)] : []),
    "",
    ...(replay ? [`  ${paint("dim", "replay".padEnd(9))} ${safeText(replay)}`] : []),
    wroteLine(folder, Object.keys(files)),
  ]);
}
