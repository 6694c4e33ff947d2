import { stringify } from "csv-stringify/sync";
import { tidy } from "../sim/statistics.js";

export type Cell = string | number | boolean | null | undefined;

const ROWS_AT_ONCE = 100;

const OPTIONS = {
  // A spreadsheet would run text that starts like a formula.
  escape_formulas: true,
  cast: { boolean: String, number: (value: number): string => (Number.isFinite(value) ? String(tidy(value)) : "") },
};

/** A table as CSV, a piece at a time, so that a long run never needs the whole text in memory. */
export function* csvText(header: string[], rows: Iterable<Cell[]>): Generator<string> {
  let piece: Cell[][] = [header];
  for (const row of rows) {
    if (piece.push(row) < ROWS_AT_ONCE) continue;
    yield stringify(piece, OPTIONS);
    piece = [];
  }
  yield stringify(piece, OPTIONS);
}
