// The output folder of a command whose answer is a page: compare, sweep, tune, plan or calibrate.

import { join } from "node:path";
import type { Diagnostic } from "../messages/diagnostic.js";
import { jsonText, safeText } from "../messages/text.js";
import type { Answer, AnswerFiles } from "./answer.js";
import { type Contents, checkFiles, obstaclesTo } from "./files/folder.js";
import { fileNamesOf, isReportOf, type Output, outputsOf } from "./files/outputs.js";
import type { Page } from "./report/page.js";
import { tableLines } from "./table.js";
import { labelledLines, paint, printDiagnostics } from "./terminal.js";

export interface PageAnswer {
  page: Page;
  /** The contents of `<command>.json`. */
  json: object;
  /** Written whatever `--outputs` says. */
  files?: Record<string, Contents>;
  /** For the terminal, below the verdict. */
  table?: string[][];
  caption?: string;
  replay?: string;
  exitCode?: number;
}

export interface OwnFiles {
  /** The name of its chart's files. Default: the command's. */
  chart?: string;
  /** Besides those that are named after it, the command writes these each time, or if it has the answer for them. */
  always?: string[];
  sometimes?: string[];
}

const PAGE_OUTPUTS: Output[] = ["summary", "chart", "report", "png"];

export class PageFolder {
  readonly path: string;
  private readonly outputs: Output[];

  /** Refuses a folder that cannot take the answer, before the long work of finding it. */
  constructor(
    private readonly command: string,
    name: string,
    private readonly flags: { out: string; outputs?: Output[] },
    private readonly own: OwnFiles = {},
  ) {
    const { chart = command, always = [], sometimes = [] } = own;
    this.path = join(flags.out, name);
    this.outputs = outputsOf(flags).filter((output) => PAGE_OUTPUTS.includes(output));
    checkFiles(this.path, [...always, ...fileNamesOf(this.outputs, command, chart)]);
    for (const obstacle of obstaclesTo(this.path, sometimes))
      printDiagnostics([
        { ...obstacle, severity: "warning", message: `${obstacle.message} An answer that needs it cannot be saved.` },
      ]);
  }

  async answer({
    page,
    json,
    files,
    table = [],
    caption,
    replay,
    exitCode,
  }: PageAnswer): Promise<Answer & { files: AnswerFiles }> {
    const { command, path, outputs } = this;
    const contents = { ...files, ...(outputs.includes("summary") && { [`${command}.json`]: jsonText(json) }) };
    if (outputs.some((output) => output !== "summary"))
      Object.assign(contents, await (await import("./pictures.js")).pagePictures(page, outputs));
    // A chart that shares its name with that of `run` takes its place only if one is drawn.
    const drawn = outputs.includes("chart") || outputs.includes("png") ? (this.own.chart ?? command) : command;
    const namedAfterIt = new RegExp(`^(${command}|${drawn})(-\\w+)?\\.(json|csv|vl\\.json|svg|png)$`);
    const isOutdated = (name: string): boolean =>
      namedAfterIt.test(name) || this.own.sometimes?.includes(name) || isReportOf([command], join(path, name));
    const absent = this.flags.outputs?.filter((output) => !PAGE_OUTPUTS.includes(output)) ?? [];
    const message = `${command} writes no ${absent.join(" or ")}.`;
    const notes: Diagnostic[] =
      absent.length > 0 ? [{ severity: "note", code: "no-such-output", message, hint: "`run` does." }] : [];
    const [headline, ...rest] = page.verdict.map(safeText);
    return {
      json,
      lines: [
        paint("bold", headline),
        ...rest,
        ...(table.length > 1 ? ["", ...(caption ? [caption] : []), ...tableLines(table)] : []),
        ...(page.method?.length ? ["", ...page.method.map((line) => paint("dim", safeText(line)))] : []),
        "",
        ...labelledLines(replay ? [["replay", replay]] : []),
      ],
      diagnostics: [...page.warnings, ...notes],
      files: { folder: path, contents, isOutdated },
      exitCode,
    };
  }
}
