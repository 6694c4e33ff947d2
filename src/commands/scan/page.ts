// index.html of a scan: one ranked table, and below it a section for each autoscaler.

import { formatFigure } from "../../checks/judge.js";
import { monthlyText } from "../../checks/money.js";
import { riskText } from "../../checks/risks/risk.js";
import type { ObjectEdit } from "../../input/manifest/object-edits.js";
import { isOfWorkload } from "../../input/manifest/workload-edits.js";
import { formatNumber, listed, plural, roundShare } from "../../messages/format.js";
import { moneyOf } from "../../output/pull-request.js";
import { documentOf, script } from "../../output/report/document.js";
import { type Content, type Html, html } from "../../output/report/html.js";
import { copyable, diagnosticList, header, prose, section, table, tiles } from "../../output/report/parts.js";
import { cautionFor } from "../../output/report/shown-manifest.js";
import { shortValue } from "../../output/words/settings.js";
import { isWide } from "../tune/doubts.js";
import { headroomText, spanText } from "../tune/verdict.js";
import { isAtRisk, type ScanEntry, type Standing } from "./entry.js";
import { CALIBRATION_REPORT, TUNED_FILE } from "./files.js";
import { briefChange, costText, fullNameOf, savingText, scanHeadline, totalSavingLine, totalsOf } from "./words.js";

const TRUST_BADGES: Record<ScanEntry["trust"], string> = { high: "pass", medium: "warning", low: "fail", none: "note" };
const LINKS: Record<string, string> = {
  "report.html": "the recommendation beside today's policy",
  [CALIBRATION_REPORT]: "the model against the recording",
};

const COLUMNS = ["Autoscaler", "At risk", "Recommendation", "Cost", "Saving", "Trust"];
const SHOWN = { "": "All", risk: "At risk", change: "To change", keep: "To keep", unknown: "Not judged" };

export function scanPage(entries: ScanEntry[]): string {
  const { atRisk, change, keep, unknown, podsSaved, vcpuSaved, costPerMonth, savingPerMonth } = totalsOf(entries);
  const isListPrice = entries.some(({ listPrices }) => listPrices);
  const count = plural(entries.length, "autoscaler");
  const saved = totalSavingLine(entries);
  const rows = entries.map((entry, index) => [
    html`<a href="#autoscaler-${index + 1}" data-is="${entry.outcome}${isAtRisk(entry) && " risk"}">${fullNameOf(entry)}</a>`,
    riskCell(entry),
    adviceOf(entry),
    sortedBy(entry.costPerMonth, costText(entry)),
    sortedBy(entry.savingPerMonth ?? entry.podsSaved, savingText(entry)),
    sortedBy(-Object.keys(TRUST_BADGES).indexOf(entry.trust), trustBadge(entry)),
  ]);
  const body = [
    header(
      "hpa-sim scan",
      count,
      atRisk > 0 ? "fail" : change + keep > 0 ? "pass" : "neutral",
      scanHeadline(entries),
      saved && html`<p>${saved}</p>`,
    ),
    tiles([
      { label: "At risk", value: String(atRisk) },
      { label: "To change", value: String(change), detail: `${keep} to keep, ${unknown} unknown` },
      costPerMonth > 0
        ? {
            label: savingPerMonth < 0 ? "Extra cost a month" : "Saved a month",
            value: moneyOf(Math.abs(savingPerMonth), isListPrice),
            detail: `${savingPerMonth < 0 ? "on" : "of"} ${monthlyText(costPerMonth, isListPrice)}${isListPrice ? ", at list prices" : ""}`,
          }
        : { label: "Pods saved", value: formatNumber(podsSaved), detail: "on average" },
      {
        label: vcpuSaved < 0 ? "vCPU added" : "vCPU saved",
        value: formatNumber(Math.abs(vcpuSaved)),
        detail: "in requests, on average",
      },
    ]),
    html`<div id="autoscalers">${entries.length > 1 && listTools()}${table([COLUMNS, ...rows], "Autoscalers", true)}</div>`,
    entries.map(entrySection),
  ];
  return documentOf("scan", `${count}: hpa-sim scan`, body, script("page"));
}

/** The page's script brings these to life. */
function listTools(): Html {
  const options = (entries: [string | number, string][]): Content =>
    entries.map(([value, label]) => html`<option value="${value}">${label}</option>`);
  return html`<p class="note">Those at risk come first, then the largest savings, and last those that could not be judged.</p>
<form class="tools" hidden><label>Find<input type="search" name="find"></label>
<label>Show<select name="show">${options(Object.entries(SHOWN))}</select></label>
<label>Sort by<select name="sort">${options([["", "Rank"], ...COLUMNS.entries()])}</select></label><output class="note"></output></form>`;
}

function riskCell({ risks, outcome }: ScanEntry): Html {
  const serious = risks.filter((risk) => risk.serious);
  const left = serious.filter(
    ({ fix, kind }) => outcome !== "change" || !(fix?.changes.length || kind === "failsObjectives"),
  );
  const cure =
    left.length === 0
      ? `The change cures ${serious.length > 1 ? "these" : "this"}.`
      : `No cure was found${left.length < serious.length ? ` for: ${left.map(riskText).join("; ")}` : ""}.`;
  const lines = serious.map((risk) => html`<div class="problem">${riskText(risk)}</div>`);
  return sortedBy(serious.length, serious.length > 0 && [lines, html`<div class="note">${cure}</div>`]);
}

function sortedBy(value: number | null, content: Content): Html {
  return html`<div data-sort="${value ?? ""}">${content}</div>`;
}

function adviceOf(entry: ScanEntry): Content {
  if (entry.outcome === "change") return entry.changes.map((change) => html`<div>${briefChange(change)}</div>`);
  if (entry.outcome === "unknown")
    return html`No recommendation <div class="note">${prose(entry.obstacle ?? entry.reason)}</div>`;
  return isAtRisk(entry) ? "No cure was found" : "Keep it as it is";
}

function trustBadge({ trust, fit }: ScanEntry): Html {
  return html`<span class="badge ${TRUST_BADGES[trust]}">${trust}</span>${fit !== null && html` <span class="note">${fit}&nbsp;fit</span>`}`;
}

function entrySection(entry: ScanEntry, index: number): Html {
  const { reason, risks, doubts, objectives, objectivesStated, savingRange, from, to, folder, files, manifest } = entry;
  const line = (label: string, content: Content): Content => content && html`<dt>${label}</dt><dd>${content}</dd>`;
  const range =
    savingRange &&
    !isWide(savingRange) &&
    savingRange.high - savingRange.low >= 0.001 &&
    spanText(savingRange.high < 0 ? { low: -savingRange.high, high: -savingRange.low } : savingRange, roundShare);
  const link = (file: string): Html =>
    html`<a href="./${folder.split("/").map(encodeURIComponent).join("/")}/${file}">${LINKS[file] ?? file}</a>`;
  const lines = [
    line(isAtRisk(entry) ? "At risk" : "Seen", risks.map(riskText).join("; ")),
    line("Findings", entry.findings.length > 0 && entry.findings.map(({ text }) => html`<div>${prose(text)}</div>`)),
    line(
      "Saving",
      savingText(entry) && `${savingText(entry)}${range ? `; ${range} over the seeds and plausible values` : ""}`,
    ),
    line("Trust", html`${trustBadge(entry)} ${prose(doubts.join(" "))}`),
    line(
      "Objectives",
      objectives.length > 0 &&
        (objectivesStated || entry.today?.wait !== null) &&
        `${listed(objectives)}${objectivesStated ? "" : ", which is service no worse than today's"}`,
    ),
    line("Recording", from !== null && `${from} to ${to}`),
    line("Open", files.length > 0 && files.map((file, place) => [place > 0 && ", ", link(file)])),
  ];
  const isPart = entry.changes.some(({ key }) => isOfWorkload(key));
  const diagnostics = entry.diagnostics.filter(({ severity }) => severity !== "note");
  return section(
    `autoscaler-${index + 1}`,
    fullNameOf(entry),
    html`<p>${prose(reason)}</p><dl class="lines">${lines}</dl>`,
    standingTable(entry),
    isPart &&
      html`<details><summary>The edits</summary>${table([["Object", "Field", "From", "To"], ...entry.edits.map(editCells)], "The edits", true)}</details>`,
    manifest !== null &&
      !isPart &&
      html`<details><summary>The changed manifest</summary>${copyable(manifest.text, {
        changedLines: manifest.changedLines,
        caution: manifest.redacted ? cautionFor(TUNED_FILE) : undefined,
      })}</details>`,
    diagnostics.length > 0 &&
      html`<details><summary>${plural(diagnostics.length, "warning")}</summary>${diagnosticList(diagnostics)}</details>`,
  );
}

function editCells({ object, path, from, to }: ObjectEdit): string[] {
  return [object.kind, path, ...[from, to].map((value) => (value === null ? "not set" : shortValue(value)))];
}

function standingTable({ today, tuned, waitKey }: ScanEntry): Content {
  if (!today || waitKey === null) return false;
  const figures: [string, (standing: Standing) => string][] = [
    ["Mean pods", ({ meanPods }) => formatNumber(meanPods)],
    [waitKey, ({ wait }) => formatFigure(waitKey, wait)],
    ["Pods started", ({ podsStarted }) => formatNumber(podsStarted)],
    ["Replica changes", ({ replicaChanges }) => formatNumber(replicaChanges)],
    ["Peak replicas", ({ peakReplicas }) => formatNumber(peakReplicas)],
    ["Headroom", ({ headroom }) => headroomText(headroom, { headroom: { most: 1, setAside: [] } })],
  ];
  const policies = tuned ? [today, tuned] : [today];
  const rows = figures
    .filter(([label]) => today.wait !== null || ![waitKey, "Headroom"].includes(label))
    .map(([label, read]) => [label, ...policies.map(read)]);
  return table([["In the model", "Today", ...(tuned ? ["Tuned"] : [])], ...rows], "Today's policy and the tuned one");
}
