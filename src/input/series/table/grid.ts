// Splits text into rows and cells, with the separator found from the content.

import { CsvError, parse } from "csv-parse/sync";
import { plural } from "../../../messages/format.js";
import { LIMITS } from "../../limits.js";
import { parseClock, parseStamp } from "../cells/dates.js";
import { parseNumeral } from "../cells/numbers.js";
import { parseUnit } from "../cells/units.js";
import { checkPointCount, lineAt, refuse, type SeriesInput, setting } from "../source.js";

const CELL_LIMIT = 3 * LIMITS.seriesPoints;
const COLUMN_LIMIT = 20_000;
const DECORATION = /^(?:[-=+|: ─┼]{3,}|```.*)$/;

/** The rows that hold anything, trimmed. One flat list takes a third of the memory of a list for each row. */
export class Grid {
  readonly lines: number[] = [];
  private readonly cells: string[] = [];
  private readonly starts: number[] = [0];

  constructor(
    readonly input: SeriesInput,
    readonly separator: string,
    /** Set if the rows were made from a file that is no table. */
    readonly format?: string,
  ) {}

  get length(): number {
    return this.lines.length;
  }

  add(cells: string[], line: number): void {
    let width = cells.length;
    while (width > 0 && cells[width - 1].trim() === "") width--;
    if (width === 0) return;
    if (width > COLUMN_LIMIT || this.cells.length + width > CELL_LIMIT) throw tooManyCells(this.input);
    for (let column = 0; column < width; column++) this.cells.push(cells[column].trim());
    this.starts.push(this.cells.length);
    this.lines.push(line);
  }

  width(row: number): number {
    return this.starts[row + 1] - this.starts[row];
  }

  cell(row: number, column: number): string {
    return column < this.width(row) ? this.cells[this.starts[row] + column] : "";
  }

  row(row: number): string[] {
    return this.cells.slice(this.starts[row], this.starts[row + 1]);
  }
}

/** `oneColumn` says that a lone column of numbers would make sense, so `0,45` may be one number. */
export function splitGrid(input: SeriesInput, oneColumn = false): Grid {
  let text = input.file.text.replace(/\r\n?/g, "\n");
  let lineCount = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lineCount++;
  // A header and a few titles do not count.
  checkPointCount(lineCount - 100, { file: input.file.name }, "row");
  const stated = /^"?sep=(.)"?[,;\t ]*\n/i.exec(text);
  if (stated) text = text.slice(stated[0].length - 1);
  const grid = new Grid(input, stated?.[1] ?? findSeparator(input, sampleLines(text), oneColumn));
  if (grid.separator === " " || grid.separator === "\n") addLines(grid, text);
  else addRecords(grid, text);
  return grid;
}

function tooManyCells(input: SeriesInput): Error {
  const limits = `${plural(COLUMN_LIMIT, "column")} or ${plural(CELL_LIMIT, "cell")}`;
  return refuse(input, "limit", `The table has more than the limit of ${limits}.`, "Export fewer series.");
}

/** A table that is aligned with spaces, or a lone column, is not CSV. */
function addLines(grid: Grid, text: string): void {
  for (const [index, row] of text.split("\n").entries())
    if (!DECORATION.test(row)) grid.add(grid.separator === " " ? splitAtSpaces(row) : [unquote(row.trim())], index + 1);
}

function addRecords(grid: Grid, text: string): void {
  let line = 1;
  const add = (cells: string[]): null => {
    if (!DECORATION.test(cells.join("|"))) grid.add(cells, line);
    line++;
    for (const cell of cells) if (cell.includes("\n")) line += lineAt(cell, cell.length) - 1;
    return null;
  };
  try {
    parse(text, {
      delimiter: grid.separator,
      record_delimiter: "\n",
      relax_quotes: true,
      relax_column_count: true,
      // Trimming would swallow the tabs around an empty cell.
      ltrim: grid.separator !== "\t" && text.includes(' "'),
      max_record_size: 2 ** 24,
      on_record: add,
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const hint = "Close the quote. If the file was cut short, export it again.";
    throw refuse(grid.input, "bad-table", "A quoted cell in this row does not end.", hint, line);
  }
}

// Both ends, so that a long preamble does not outvote the data.
function sampleLines(text: string): string[] {
  const size = 1 << 17;
  const ends = text.length > 2 * size ? `${text.slice(0, size)}\n${text.slice(-size)}` : text;
  const lines = ends.split("\n").filter((line) => /[^\s,;|]/.test(line) && !DECORATION.test(line) && line[0] !== "#");
  return lines.length > 200 ? [...lines.slice(0, 50), ...lines.slice(-150)] : lines;
}

function findSeparator(input: SeriesInput, lines: string[], oneColumn: boolean): string {
  const bare = lines.map((line) => line.replace(/"[^"]*"/g, "0"));
  const numbered = bare.filter((line) => /\d/.test(line));
  const most = (test: (line: string) => boolean): boolean => numbered.filter(test).length * 2 > numbered.length;
  // A comma comes last: it also turns up inside the numbers and dates of the other kinds of table.
  const separator = ["\t", ";", "|"].find((mark) => most((line) => line.includes(mark)));
  if (separator) return separator;
  if (lines.some((line) => line.includes('","'))) return ",";
  const header = bare.findLast((line, index) => index < 20 && !/^\s*[\d+-]/.test(line));
  if (!header?.includes(",")) {
    if (most((line) => !/\d,\d/.test(line) && parseStamp(line.trim(), "dmy") !== undefined)) return "\n";
    if (oneColumn && most((line) => parseNumeral(line.trim()) !== undefined)) {
      if (header !== undefined || input.options.decimal || !most((line) => line.includes(","))) return "\n";
      const hint = `If it is a decimal comma, set ${setting("decimal", '","')}. Otherwise add a header row.`;
      throw refuse(
        input,
        "ambiguous-number",
        "The comma could separate two columns, or be part of one number.",
        hint,
        1,
      );
    }
    if (header !== undefined && most((line) => splitAtSpaces(line).length > 1 && !/,\s|\D,/.test(line))) {
      if (splitAtSpaces(header).length === splitAtSpaces(numbered.at(-1) ?? "").length) return " ";
    }
  }
  if (header?.includes(",") || most((line) => line.includes(","))) return ",";
  return most((line) => splitAtSpaces(line).length > 1) ? " " : ",";
}

// Spaces also lie inside `2026-03-02 9:00 AM`, `1.5 K` and, in an aligned table, a column's name.
function splitAtSpaces(line: string): string[] {
  const trimmed = line.trim();
  if (!/^[\d+-]/.test(trimmed) && /\s\s/.test(trimmed) && !/\s\d/.test(trimmed))
    return trimmed.split(/\s{2,}/, COLUMN_LIMIT + 1);
  const words = trimmed.split(/\s+/, COLUMN_LIMIT + 1);
  const cells: string[] = [];
  for (let at = 0; at < words.length; ) {
    let count = Math.min(6, words.length - at);
    while (count > 1 && !isOneCell(words.slice(at, at + count))) count--;
    cells.push(unquote(words.slice(at, at + count).join(" ")));
    at += count;
  }
  return cells;
}

function isOneCell(words: string[]): boolean {
  const last = words[words.length - 1];
  const text = unquote(words.join(" "));
  if (words.length === 2 && parseUnit(last) && parseNumeral(text)) return true;
  if (words.length === 2 && (parseClock(text) !== undefined || /^\(.*\)$/.test(last))) return true;
  // A value such as -5 or 1500 after a time is neither its offset nor, if the date has one, its year.
  if (/^[+-]?\d{1,3}$/.test(last)) return false;
  const stamp = parseStamp(text, "dmy") ?? parseStamp(text, "mdy");
  return stamp !== undefined && !stamp.vagueZone;
}

function unquote(text: string): string {
  return text.replace(/^"(.*)"$/, "$1");
}
