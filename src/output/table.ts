import { getBorderCharacters, table } from "table";
import { safeText } from "../messages/text.js";
import { paint } from "./terminal.js";

const PLAIN = {
  border: getBorderCharacters("void"),
  columnDefault: { paddingLeft: 0, paddingRight: 2 },
  drawHorizontalLine: (): boolean => false,
};

/** Lines up the cells of a table for the terminal. The first row is its header. */
export function tableLines(rows: string[][]): string[] {
  const cells = rows.map((row) => rows[0].map((_, column) => safeText(row[column] ?? "")));
  const [header, ...lines] = table(cells, PLAIN)
    .trimEnd()
    .split("\n")
    .map((line) => line.trimEnd());
  return [paint("bold", header), ...lines];
}
