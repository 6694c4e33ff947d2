import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Check, Study } from "../analysis/study.js";
import type { Diagnostic } from "../engine/diagnostic.js";
import type { Summary } from "../engine/result.js";
import type { LoadedScenario } from "../input/scenario/build.js";
import { type Contents, writeFolder } from "./folder.js";
import { jsonText } from "./terminal.js";

export const OUTPUTS = ["summary", "timeline", "decisions", "pods", "chart", "report", "png"] as const;
export type Output = (typeof OUTPUTS)[number];

/** One scenario as `run` or `test` left it: all that any output may show. */
export interface RunRecord {
  command: "run" | "test";
  loaded: LoadedScenario;
  study: Study;
  /** From lint. */
  findings: Diagnostic[];
  /** The command that runs this again; for a check, on the seed and sync phase on which it failed. */
  replayCommand(check?: Check): string;
}

const RUN_FILE = /^(summary\.json|(timeline|decisions|pods)\.csv|chart\.(svg|png|vl\.json))$/;

export function needsDetail(outputs: Output[]): boolean {
  return outputs.some((output) => output !== "summary" && output !== "timeline");
}

/** The contents of summary.json: the figures, and how each expectation came out. */
export function summaryJson({
  summary,
  checks,
}: Pick<Study, "summary" | "checks">): Summary & { expectations: object[] } {
  const { inputs, warnings, ...figures } = summary;
  const expectations = checks.map(({ passed, seedsPassed, seed, outcome, cause }) => ({
    text: outcome.expectation.text,
    passed,
    seedsPassed,
    seed,
    actual: outcome.actual,
    bound: outcome.bound,
    seconds: outcome.seconds ?? cause?.seconds ?? null,
    target: outcome.target ?? cause?.target ?? null,
    cause: cause?.text ?? null,
  }));
  return { ...figures, expectations, inputs, warnings };
}

/** Writes the chosen outputs, and returns the names of the files. What is not chosen is not even loaded. */
export async function writeRunFiles(record: RunRecord, folder: string, outputs: Output[]): Promise<string[]> {
  const { scenario, result } = record.study;
  const wants = (...names: Output[]): boolean => names.some((name) => outputs.includes(name));
  const summary = jsonText(summaryJson(record.study));
  const files: Record<string, Contents> = wants("summary") ? { "summary.json": summary } : {};
  if (wants("timeline", "decisions", "pods")) {
    const { timelineCsv, decisionsCsv, podsCsv } = await import("./csv.js");
    if (wants("timeline")) files["timeline.csv"] = timelineCsv(scenario, result);
    if (wants("decisions")) files["decisions.csv"] = decisionsCsv(scenario, result);
    if (wants("pods")) files["pods.csv"] = podsCsv(result);
  }
  if (wants("chart", "png", "report"))
    Object.assign(files, await (await import("./pictures.js")).runPictures(record, outputs));
  // Files of another run would be taken for this one's. Those of the very same run may stay.
  writeFolder(
    folder,
    files,
    (name) =>
      (RUN_FILE.test(name) || isReportOf(["run", "test"], folder, name)) &&
      readIfPresent(join(folder, "summary.json")) !== summary,
  );
  return Object.keys(files);
}

/** Every command's report has the same name, so its head says whose it is. */
export function isReportOf(commands: string[], folder: string, name: string): boolean {
  const head = name === "report.html" ? readIfPresent(join(folder, name))?.slice(0, 1000) : undefined;
  return commands.some((command) => head?.includes(`<meta name="generator" content="hpa-sim ${command}">`));
}

function readIfPresent(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}
