// A whole sweep as an answer, for `sweep` and for `merge`.
import { join } from "node:path";
import { deliver } from "../../output/answer.js";
import type { CommonFlags } from "../shared/flags.js";
import { sweepCsv } from "./csv.js";
import { savedText } from "./journal.js";
import { frontTable, sweepPage } from "./page.js";
import type { SavedSweep } from "./saved.js";
import { tabulate } from "./table.js";

export async function deliverSweep(saved: SavedSweep, flags: CommonFlags, save = true): Promise<void> {
  const table = tabulate(saved);
  const files = { "sweep.csv": sweepCsv(table), ...(save && { "sweep.jsonl": savedText(saved) }) };
  const owned = /^sweep(-heatmap)?\.(json|vl\.json|svg|png)$/;
  await deliver(
    {
      page: sweepPage(table),
      json: table,
      files,
      caption: "The Pareto front; sweep.csv has every point.",
      table: frontTable(table),
      owned,
    },
    join(flags.out, table.name),
    flags,
  );
}
