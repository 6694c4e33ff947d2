// Finds the header, the data rows and the time column among titles, units, totals and notes.
import { plural } from "../../../messages/format.js";
import { epochSeconds, parseClock, parseStamp } from "../cells/dates.js";
import { isMissing, numeralValue, parseNumber, parseNumeral } from "../cells/numbers.js";
import { headerWords, isTimeUnit, parseElapsed } from "../cells/units.js";
import { placeAt, quote, refuse, warn } from "../source.js";
import type { Grid } from "./grid.js";

export interface Column {
  index: number;
  /** Empty if the table has no header. */
  name: string;
  /** What most of its cells are. */
  type: "date" | "clock" | "epoch" | "number" | "text" | "empty";
}

export interface Table {
  grid: Grid;
  columns: Column[];
  /** The grid's rows above the data. */
  preamble: string[][];
  headerLine?: number;
  /** The grid's rows that hold data. */
  rows: number[];
}

const SAMPLE_ROWS = 200;
const TIME_WORD = /^(?:time|timestamp|datetime|date|t|ts|epoch|unix|unixtime|elapsed|offset|when|zeit|datum|fecha)$/;
const TIME_FILLER = /^(?:stamp|utc|local|start|since|from|in|of|at|event|sample|arrival|relative|period|mm|ss|hh)$/;
const SUMMARY = /^(?:grand |sub)?(?:totals?|sum|summe|gesamt|average|avg|mean|median|min(?:imum)?|max(?:imum)?):?$/i;

/** Whether a header names the time of a row, as `time (mins)` does and `response time` does not. */
export function isTimeName(name: string): boolean {
  const words = headerWords(name);
  const names = (word: string): boolean => TIME_WORD.test(word) || isTimeUnit(word);
  return words.some(names) && words.every((word) => names(word) || TIME_FILLER.test(word));
}

export function findTable(grid: Grid): Table {
  const columns = typeColumns(grid);
  const anchor = ["date", "clock", "epoch", "number"]
    .map((type) => columns.find((column) => column.type === type))
    .find(Boolean);
  if (!anchor) throw noData(grid);
  const first = firstDataRow(grid, columns, anchor);
  const preamble = Array.from({ length: first }, (_, row) => grid.row(row));
  const header = findHeader(preamble, columns, anchor);
  const table: Table = { grid, columns, preamble, headerLine: grid.lines[header], rows: [] };
  if (header >= 0) nameColumns(table, header);
  const names = preamble[header] ?? [];
  if (!names.some(isTimeName) && names.some((name) => isNumeric(typeOf(name)))) {
    const hint = "If it is data, correct its time.";
    warn(grid.input, "odd-header", "This row has a number, but is read as the header.", hint, table.headerLine);
  }
  collectRows(table, anchor, header);
  return table;
}

function typeOf(text: string): Column["type"] {
  if (isMissing(text)) return "empty";
  if (!/\p{Nd}/u.test(text)) return "text";
  const numeral = parseNumeral(text);
  // 02.03.2026 and 10.0.0.1 are digits and marks too.
  const isNumber = numeral && (numeralValue(numeral, ".") ?? numeralValue(numeral, ",")) !== undefined;
  if (isNumber) return /^[\d.e+]+$/i.test(text) && epochSeconds(parseNumber(text) ?? 0) ? "epoch" : "number";
  if (parseStamp(text, "dmy") ?? parseStamp(text, "mdy")) return "date";
  if (parseClock(text) !== undefined) return "clock";
  return parseElapsed(text) === undefined ? "text" : "number";
}

function isNumeric(type: Column["type"]): boolean {
  return type === "number" || type === "epoch";
}

function typeColumns(grid: Grid): Column[] {
  const tallies: Map<Column["type"], number>[] = [];
  const stride = Math.max(1, grid.length / SAMPLE_ROWS);
  for (let at = grid.length - 1; at >= 0; at -= stride) {
    const cells = grid.row(Math.floor(at));
    const types = cells.map(typeOf);
    if (types.every((type) => type === "text" || type === "empty")) continue;
    types.forEach((type, index) => {
      tallies[index] ??= new Map();
      if (type !== "empty") tallies[index].set(type, (tallies[index].get(type) ?? 0) + 1);
    });
  }
  return tallies.map((tally, index) => {
    const count = (type: Column["type"]): number => tally.get(type) ?? 0;
    const numeric = count("number") + count("epoch");
    const most = Math.max(count("date"), count("clock"), numeric);
    let type: Column["type"] = count("epoch") > count("number") ? "epoch" : "number";
    if (most === 0 || count("text") > 2 * most + 1) type = tally.size > 0 ? "text" : "empty";
    else if (count("date") === most) type = "date";
    else if (count("clock") === most) type = "clock";
    return { index, name: "", type };
  });
}

function fits(text: string, { type }: Column): boolean {
  const found = typeOf(text);
  return found === type || (isNumeric(found) && isNumeric(type));
}

function firstDataRow(grid: Grid, columns: Column[], anchor: Column): number {
  const isData = (row: number): boolean => fits(grid.cell(row, anchor.index), anchor);
  let first = 0;
  while (first < grid.length && !isData(first)) first++;
  // `Exported,2026-03-02` above the header has a date in the right column, but no number where the data has one.
  const numeric = columns.filter(({ type }) => isNumeric(type));
  const isWhole = (row: number): boolean =>
    isData(row) && numeric.every(({ index }) => typeOf(grid.cell(row, index)) !== "text");
  for (let row = first; row < Math.min(grid.length - 1, first + 30) && !isWhole(row); row++) {
    const cells = grid.row(row + 1);
    if (cells.some(isTimeName) && cells.every((cell) => !/^\d/.test(cell))) {
      for (first = row + 1; first < grid.length && !isData(first); ) first++;
      break;
    }
  }
  // A first row with a broken time must be reported, not taken for a title.
  const isBroken = (row: number): boolean => {
    const cell = grid.cell(row, anchor.index);
    if (cell.startsWith("#") || grid.width(row) < Math.min(2, columns.length)) return false;
    return /^\d[\d\W]{3}/.test(cell);
  };
  while (first > 0 && isBroken(first - 1)) first--;
  return first;
}

function findHeader(preamble: string[][], columns: Column[], anchor: Column): number {
  const used = columns.filter(({ type }) => type !== "empty");
  const isWide = (cells: string[]): boolean => cells.length >= Math.min(2, used.length);
  const isUnits = (cells: string[]): boolean =>
    cells.every(
      (cell) => /^(?:|[([].*[)\]]|utc|%|#|-)$/i.test(cell) || isTimeUnit(cell) || /^\w*\/\w{1,3}$/.test(cell),
    );
  const isWords = (cells: string[]): boolean => cells.every((cell) => !isNumeric(typeOf(cell)));
  const near = (test: (cells: string[]) => boolean): number =>
    preamble.findLastIndex((cells, row) => row >= preamble.length - 4 && isWide(cells) && test(cells));
  const candidates = [
    near((cells) => !isUnits(cells) && isTimeName(cells[anchor.index] ?? "")),
    near((cells) => !isUnits(cells) && isWords(cells)),
    near(() => true),
  ];
  return candidates.find((row) => row >= 0) ?? -1;
}

function nameColumns({ columns, preamble }: Table, header: number): void {
  const below = preamble[header + 1] ?? [];
  const units = below.some((cell) => isNumeric(typeOf(cell))) || below[0]?.startsWith("# ") ? [] : below;
  preamble[header].forEach((cell, index) => {
    // A column with a name but no cell in the sample may still have some.
    columns[index] ??= { index, name: "", type: "empty" };
    const name = (index === 0 ? cell.replace(/^#\s*(?=\w)/, "") : cell).replace(/\s+/g, " ");
    const unit = units[index]?.replace(/^[([](.*)[)\]]$/, "$1");
    columns[index].name = unit && unit !== "-" ? `${name} (${unit})` : name;
  });
}

function collectRows(table: Table, anchor: Column, header: number): void {
  const { grid, preamble, rows, columns } = table;
  const { input } = grid;
  const repeated = new Set(preamble.map((cells) => cells.join("\n")));
  const hasNumbers = (row: number): boolean =>
    columns.some((column) => isNumeric(column.type) && fits(grid.cell(row, column.index), column));
  let last = grid.length - 1;
  while (last > preamble.length && !/^[\d+-]/.test(grid.cell(last, anchor.index)) && !hasNumbers(last)) {
    const cell = grid.cell(last, anchor.index);
    // In a lone column, a footer cannot be told from a bad value, except for psql's.
    if (fits(cell, anchor) || (columns.length === 1 && !/^\(\d+ rows?\)$|^#/.test(cell))) break;
    last--;
  }
  if (last < grid.length - 1) {
    const message = `Left out ${plural(grid.length - 1 - last, "line")} of text below the table.`;
    input.problems.note("footer", message, undefined, placeAt(input.file, grid.lines[last + 1]));
  }
  const width = header >= 0 ? preamble[header].length : usualWidth(grid);
  // Between the header and the first good row, numbers are data whose time is missing.
  let first = preamble.length;
  while (header >= 0 && first > header + 1 && hasNumbers(first - 1)) repeated.delete(grid.row(--first).join("\n"));
  for (let row = first; row <= last; row++) {
    const code = grid.cell(row, anchor.index).charCodeAt(0);
    const startsWithDigit = code >= 48 && code <= 57;
    if (!startsWithDigit || (anchor.index > 0 && anchor.type === "number")) {
      const cells = grid.row(row);
      if (repeated.has(cells.join("\n")) || (cells[0].startsWith("#") && !isMissing(cells[0]))) continue;
      const summary = row > last - 5 ? cells.find((cell) => SUMMARY.test(cell)) : undefined;
      if (summary && (anchor.type === "number" || !fits(grid.cell(row, anchor.index), anchor))) {
        const at = placeAt(input.file, grid.lines[row]);
        input.problems.note("summary-row", `The ${quote(summary)} row is left out.`, undefined, at);
        continue;
      }
    }
    if (grid.width(row) > width && /^\d/.test(grid.cell(row, width))) {
      const message = `This row has ${plural(grid.width(row), "cell")}, but the table has ${plural(width, "column")}.`;
      const hint = 'Put quotes around a number that contains the separator, as in "1,500", and name every column.';
      throw refuse(input, "bad-table", message, hint, grid.lines[row]);
    }
    rows.push(row);
  }
  if (rows.length === 0) throw noData(grid);
  columns.length = Math.min(columns.length, width);
}

// With no header, `1,500` in some rows of a comma table shows only as rows that are wider than others.
function usualWidth(grid: Grid): number {
  const counts = new Map<number, number>();
  for (let row = 0; row < grid.length; row++) counts.set(grid.width(row), (counts.get(grid.width(row)) ?? 0) + 1);
  const widths = [...counts].filter(([width]) => width > 1 || counts.size === 1);
  return widths.reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0];
}

function noData(grid: Grid): Error {
  if (grid.length <= 1 || grid.row(grid.length - 1).some(isTimeName) || grid.cell(grid.length - 1, 0) === "Label") {
    const message = "The file has no rows of data.";
    return refuse(grid.input, "empty-series", message, "Check the export's query and time range.", grid.lines[0]);
  }
  const message = "This is neither a known metric export nor a table of times and numbers.";
  return refuse(grid.input, "unknown-format", message, "Write rows such as `2026-03-02T09:00:00Z,12`.");
}
