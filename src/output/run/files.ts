import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { LONG_RUN_SYNCS } from "../../engine/history.js";
import type { Summary } from "../../engine/result.js";
import { headOf } from "../../input/files/head.js";
import { jsonText } from "../../messages/text.js";
import type { Study } from "../../trials/study.js";
import { type Contents, saveFiles } from "../files/folder.js";
import { fileNamesOf, isReportOf, OUTPUTS, type Output } from "../files/outputs.js";
import type { RunRecord } from "./record.js";

/** Those that no other kind of result would leave. */
const RUN_FILES = fileNamesOf(OUTPUTS.filter((output) => output !== "report"));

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

/** Writing a long run, or many short ones, makes gigabytes of garbage. Left alone, V8 lets its heap grow to four times what is in use. */
export function limitHeapGrowth(percent: number): void {
  setFlagsFromString(`--heap-growing-percent=${percent}`);
}

/** Writes the chosen outputs, and returns the names of the files. What is not chosen is not even loaded. */
export async function writeRunFiles(record: RunRecord, folder: string, outputs: Output[]): Promise<string[]> {
  const { scenario, result } = record.study;
  if (result.summary.syncs.total > LONG_RUN_SYNCS) {
    limitHeapGrowth(20);
    // Optimizing the PNG renderer takes 90 MB, and saves less than a second.
    setFlagsFromString("--liftoff-only");
  }
  const wants = (...names: Output[]): boolean => names.some((name) => outputs.includes(name));
  const summary = jsonText(summaryJson(record.study));
  const files: Record<string, Contents> = wants("summary") ? { "summary.json": summary } : {};
  if (wants("timeline", "decisions", "pods")) {
    const { timelineCsv, decisionsCsv, podsCsv } = await import("./tables.js");
    if (wants("timeline")) files["timeline.csv"] = timelineCsv(scenario, result);
    if (wants("decisions")) files["decisions.csv"] = decisionsCsv(scenario, result);
    if (wants("pods")) files["pods.csv"] = podsCsv(result);
  }
  if (wants("chart", "png", "report"))
    Object.assign(files, await (await import("../pictures.js")).runPictures(record, outputs));
  // Files of another run would be taken for this one's. Those of the very same run may stay.
  const isSameRun = headOf(join(folder, "summary.json")) === summary;
  await saveFiles(
    folder,
    files,
    (name) => !isSameRun && (RUN_FILES.includes(name) || isReportOf(["run", "test"], join(folder, name))),
  );
  return Object.keys(files);
}
