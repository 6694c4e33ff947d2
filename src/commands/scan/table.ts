// A scan as a table, for the terminal and for scan.csv.

import { type Risk, riskText } from "../../checks/risks/risk.js";
import { safeText } from "../../messages/text.js";
import { type Cell, csvText } from "../../output/csv.js";
import { tableLines } from "../../output/table.js";
import { paint } from "../../output/terminal.js";
import { changesText } from "../tune/advice/words.js";
import { isAtRisk, type ScanEntry, type Standing } from "./entry.js";
import { costText, fullNameOf, savingText, scanHeadline, totalSavingLine } from "./words.js";

export function scanLines(entries: ScanEntry[]): string[] {
  const rows = entries.map((entry) => [
    fullNameOf(entry),
    entry.outcome,
    costText(entry),
    savingText(entry),
    entry.fit ?? "",
    entry.trust,
    entry.risks.flatMap((risk) => (risk.serious ? [riskText(risk)] : [])).join("; "),
  ]);
  const notes = entries.map((entry) =>
    [
      `${fullNameOf(entry)}:`,
      entry.reason,
      ...entry.findings.flatMap(({ kind, text }) => (kind === "lint" ? [] : text)),
    ].join(" "),
  );
  return [
    paint("bold", scanHeadline(entries)),
    ...[totalSavingLine(entries) ?? []].flat(),
    "",
    ...tableLines([["autoscaler", "outcome", "cost", "saving", "fit", "trust", "at risk"], ...rows]),
    ...(notes.length > 0 ? ["", ...notes.map(safeText)] : []),
    "",
  ];
}

const RISK_COLUMNS: Record<Risk["kind"], string> = {
  atMax: "secondsAtMax",
  metricFailed: "secondsMetricFailed",
  failedRequests: "failedRequests",
  restarts: "restarts",
  flapping: "flaps",
  killedWork: "jobsKilled",
  failsObjectives: "objectivesFailed",
  atCpuLimit: "secondsAtCpuLimit",
  pinnedByMemory: "secondsPinnedByMemory",
  aboveMemoryRequest: "secondsAboveMemoryRequest",
  oomKilled: "oomKilled",
};
const STANDING: (keyof Standing)[] = ["meanPods", "peakReplicas", "podsStarted", "replicaChanges", "wait", "headroom"];
const PLAIN = [
  "namespace",
  "name",
  "kind",
  "outcome",
  "reason",
  "fit",
  "trust",
  "saving",
  "podsSaved",
  "vcpuSaved",
  "costPerMonth",
  "savingPerMonth",
  "listPrices",
] as const;

export function scanCsv(entries: ScanEntry[]): Generator<string> {
  const columns: [string, (entry: ScanEntry) => Cell][] = [
    ...PLAIN.map((key): [string, (entry: ScanEntry) => Cell] => [key, (entry) => entry[key]]),
    ["atRisk", isAtRisk],
    ...Object.entries(RISK_COLUMNS).map(([kind, name]): [string, (entry: ScanEntry) => Cell] => [
      name,
      ({ risks }) => risks.find((risk) => risk.kind === kind)?.amount,
    ]),
    ["changes", ({ changes }) => changesText(changes).replace(/^Change /, "")],
    ["waitKey", ({ waitKey }) => waitKey],
    ...(["today", "tuned"] as const).flatMap((policy) =>
      STANDING.map((key): [string, (entry: ScanEntry) => Cell] => [
        `${policy}.${key}`,
        (entry) => entry[policy]?.[key],
      ]),
    ),
    ["folder", ({ folder }) => folder],
  ];
  return csvText(
    columns.map(([name]) => name),
    entries.map((entry) => columns.map(([, read]) => read(entry))),
  );
}
