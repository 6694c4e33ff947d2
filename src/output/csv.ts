import { stringify } from "csv-stringify/sync";
import { tidy } from "../sim/statistics.js";

export type Cell = string | number | boolean | null | undefined;

const ROWS_AT_ONCE = 200;

/** Numbers and plain words go round the library, which would take most of a long run's time over them. */
function cellText(cell: Cell): string {
  if (typeof cell === "number") return Number.isFinite(cell) ? String(tidy(cell)) : "";
  const text = String(cell ?? "");
  if (/^(\w[\w.:-]*)?$/.test(text)) return text;
  // A spreadsheet would run text that starts like a formula.
  return stringify([[/^\s*[=+\-@]|^[\t\r]/.test(text) ? `'${text}` : text]], { eof: false });
}

/** A table as CSV, a piece at a time, so that a long run never needs the whole text in memory. */
export function* csvText(header: string[], rows: Iterable<Cell[]>): Generator<string> {
  let [above, texts]: [Cell[], string[]] = [header, header.map(cellText)];
  let lines = [`${texts.join()}\n`];
  for (const row of rows) {
    // Most cells repeat the one above.
    texts = row.map((cell, column) =>
      cell === above[column] && column < texts.length ? texts[column] : cellText(cell),
    );
    above = row;
    if (lines.push(`${texts.join()}\n`) < ROWS_AT_ONCE) continue;
    yield lines.join("");
    lines = [];
  }
  yield lines.join("");
}
