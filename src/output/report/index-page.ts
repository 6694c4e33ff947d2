// index.html, for a command that ran several scenarios. It carries its rows as data, so that a later run can update one.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { figuresOf } from "../../checks/figures.js";
import { type FigureKey, meaningOf } from "../../engine/figures.js";
import { headOf } from "../../input/files/head.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import type { Study } from "../../trials/study.js";
import { obstaclesTo, saveFiles } from "../files/folder.js";
import type { Unjudged } from "../run/record.js";
import { concernsOf } from "./concerns.js";
import { dataScript, documentOf } from "./document.js";
import { figureText } from "./figures.js";
import { type Content, html, raw } from "./html.js";
import { badge, header, table } from "./parts.js";

export interface IndexEntry {
  name: string;
  outcome: "error" | "fail" | "pass" | "none";
  /** The error, or else the expectations that failed and what else went wrong. */
  notes: string[];
  figures: Partial<Record<FigureKey, number | null>>;
}

const COLUMNS: FigureKey[] = ["durationSeconds", "replicas.max", "pods.hours", "wait.p99", "pods.killed"];
const ORDER: IndexEntry["outcome"][] = ["error", "fail", "pass", "none"];
const DATA_ID = "index-data";

export function indexEntryOf(
  result: { study: Pick<Study, "summary" | "checks">; findings: Diagnostic[] } | Unjudged,
): IndexEntry {
  if ("errors" in result)
    return { name: result.name, outcome: "error", notes: [result.errors[0].message], figures: {} };
  const { summary, checks } = result.study;
  const failed = checks.filter(({ passed }) => !passed).map(({ outcome }) => `Fails ${outcome.expectation.text}.`);
  const figures = figuresOf(summary);
  return {
    name: summary.name,
    outcome: failed.length > 0 ? "fail" : checks.length > 0 ? "pass" : "none",
    notes: [...failed, ...concernsOf(summary, result.findings).map(({ text }) => text)],
    figures: Object.fromEntries(COLUMNS.map((key) => [key, figures.get(key)])),
  };
}

/** The rows of the index that `run` or `test` left in this folder. */
export function indexEntriesIn(folder: string): IndexEntry[] {
  const path = join(folder, "index.html");
  const page = obstaclesTo(folder, ["index.html"]).length === 0 ? headOf(path) : "";
  const data = new RegExp(`<script id="${DATA_ID}"[^>]*>([^<]*)`).exec(page)?.[1];
  return data ? JSON.parse(data) : [];
}

/** Scenarios that could not be judged come first, and then those that fail. */
export function indexPage(command: string, entries: IndexEntry[], folder: string): string {
  const count = (outcome: IndexEntry["outcome"]): number => entries.filter((each) => each.outcome === outcome).length;
  const [errors, failed, passed] = ORDER.map(count);
  const all = plural(entries.length, "scenario");
  const troubled = entries.filter(({ notes }) => notes.length > 0).length;
  const tone = failed + errors > 0 ? "fail" : troubled > 0 ? "warn" : passed > 0 ? "pass" : "neutral";
  const headline =
    tone === "fail"
      ? `${failed} of ${all} failed${errors > 0 ? `, and ${errors} could not be judged` : ""}`
      : `${passed > 0 ? "Every expectation passes" : "No scenario states an expectation"}${troubled > 0 ? `, but ${plural(troubled, "scenario")} ${troubled > 1 ? "have" : "has"} a warning: see below` : ""}`;
  const rows = entries
    .toSorted((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome) || b.notes.length - a.notes.length)
    .map(({ name, outcome, notes, figures }): Content[] => [
      [
        outcome !== "error" && existsSync(join(folder, name, "report.html"))
          ? html`<a href="./${encodeURIComponent(name.replace(/\p{Cs}/gu, "\ufffd"))}/report.html">${name}</a>`
          : name,
        notes.map((note) => html`<p class="note">${note}</p>`),
      ],
      {
        error: "not judged",
        fail: badge(false),
        pass: notes.length > 0 ? html`<span class="badge warning">⚠ pass</span>` : badge(true),
        none: "no expectations",
      }[outcome],
      ...COLUMNS.map((key) => (typeof figures[key] === "number" ? figureText(key, figures[key]) : "-")),
    ]);
  const head = ["Scenario", "Result", ...COLUMNS.map((key) => meaningOf(key).label)];
  const body = [header(`hpa-sim ${command}`, all, tone, headline, []), table([head, ...rows], "Scenarios")];
  const data = raw(JSON.stringify(entries).replaceAll("<", "\\u003c"));
  return documentOf(command, `${all}: hpa-sim ${command}`, body, dataScript(DATA_ID, data));
}

/** Takes a run out of the index above its folder, because another command's report has replaced that run's. */
export async function dropFromIndex(runFolder: string): Promise<void> {
  const folder = dirname(runFolder);
  const listed = indexEntriesIn(folder);
  const kept = listed.filter(({ name }) => name !== basename(runFolder));
  if (kept.length < listed.length) await saveFiles(folder, { "index.html": indexPage("run", kept, folder) });
}
