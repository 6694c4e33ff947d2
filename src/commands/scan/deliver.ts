// Writes and prints a whole scan, for `scan` and for `merge`.
import { jsonText } from "../../messages/text.js";
import { saveFiles } from "../../output/files/folder.js";
import { wroteLine } from "../../output/run/text.js";
import { printJson, printLines } from "../../output/terminal.js";
import { ranked, type ScanEntry } from "./entry.js";
import { SCAN_FILES, scanJson } from "./files.js";
import { scanPage } from "./page.js";
import { scanCsv, scanLines } from "./table.js";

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
