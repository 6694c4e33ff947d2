// A whole scan as an answer, for `scan` and for `merge`.

import { VERSION } from "../../engine/version.js";
import { jsonText } from "../../messages/text.js";
import type { Answer } from "../../output/answer.js";
import type { ScanEntry } from "./entry.js";
import { ranked } from "./entry.js";
import { scanPage } from "./page.js";
import { scanCsv, scanLines } from "./table.js";
import { totalsOf } from "./words.js";

export const SCAN_FILES = ["index.html", "scan.csv", "scan.json"];

export function scanAnswer(unranked: ScanEntry[], folder: string): Answer {
  const entries = ranked(unranked);
  const json = { versions: { hpaSim: VERSION }, totals: totalsOf(entries), autoscalers: entries };
  const [page, table, data] = SCAN_FILES;
  const contents = { [page]: scanPage(entries), [table]: scanCsv(entries), [data]: jsonText(json) };
  return { json, lines: scanLines(entries), files: { folder, contents } };
}
