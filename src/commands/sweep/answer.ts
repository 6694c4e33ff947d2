// A whole sweep as an answer, for `sweep` and for `merge`.

import type { Answer } from "../../output/answer.js";
import { PageFolder } from "../../output/page-folder.js";
import type { CommonFlags } from "../shared/flags.js";
import { sweepCsv } from "./csv.js";
import { frontTable, sweepPage } from "./page.js";
import type { Header, SavedPoint } from "./saved.js";
import { tabulate } from "./table.js";

export function sweepFolder(name: string, flags: CommonFlags): PageFolder {
  return new PageFolder("sweep", name, flags, { always: ["sweep.csv"] });
}

/** `saved` names the saved sweep, if this command has written it. */
export async function sweepAnswer(
  header: Header,
  points: SavedPoint[],
  folder: PageFolder,
  saved: string[],
): Promise<Answer> {
  const table = tabulate(header, points);
  const answer = await folder.answer({
    page: sweepPage(table),
    json: table,
    files: { "sweep.csv": sweepCsv(table) },
    caption: "The Pareto front; sweep.csv has every point.",
    table: frontTable(table),
  });
  return { ...answer, files: { ...answer.files, saved } };
}
