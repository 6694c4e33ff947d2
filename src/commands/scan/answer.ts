// A whole scan as an answer, for `scan` and for `merge`.

import { VERSION } from "../../engine/version.js";
import { jsonText, shellQuote } from "../../messages/text.js";
import type { Answer } from "../../output/answer.js";
import { labelledLines } from "../../output/terminal.js";
import { ranked, type ScanEntry } from "./entry.js";
import { scanPage } from "./page.js";
import { scanCsv, scanLines } from "./table.js";
import { totalsOf } from "./words.js";

export const SCAN_FILES = ["index.html", "scan.csv", "scan.json"];

export function scanAnswer(unranked: ScanEntry[], folder: string): Answer {
  const entries = ranked(unranked);
  const json = { versions: { hpaSim: VERSION }, totals: totalsOf(entries), autoscalers: entries };
  const [page, table, data] = SCAN_FILES;
  const contents = { [page]: scanPage(entries), [table]: scanCsv(entries), [data]: jsonText(json) };
  const next: [string, string][] =
    json.totals.change > 0
      ? [["next", `hpa-sim patch ${shellQuote(folder)} PATH, where PATH is your manifests, overlay or chart`]]
      : [];
  return { json, lines: [...scanLines(entries), ...labelledLines(next)], files: { folder, contents } };
}
