// Writes and prints a whole scan, for `scan` and for `merge`.
import { ranked, type ScanEntry } from "../../analysis/scan/entry.js";
import { saveFiles } from "../../output/folder.js";
import { wroteLine } from "../../output/run-text.js";
import { SCAN_FILES, scanJson } from "../../output/scan/files.js";
import { scanPage } from "../../output/scan/page.js";
import { scanCsv, scanLines } from "../../output/scan/table.js";
import { jsonText, printJson, printLines } from "../../output/terminal.js";

export async function deliverScan(
  unranked: ScanEntry[],
  { out, json }: { out: string; json?: boolean },
): Promise<void> {
  const entries = ranked(unranked);
  const [page, table, data] = SCAN_FILES;
  await saveFiles(out, { [page]: scanPage(entries), [table]: scanCsv(entries), [data]: jsonText(scanJson(entries)) });
  if (json) printJson(scanJson(entries));
  else printLines([...scanLines(entries), wroteLine(out, SCAN_FILES)]);
}
