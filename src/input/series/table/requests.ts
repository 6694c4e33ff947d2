// A table with one row for each request.
import { didYouMean } from "../../../messages/problems.js";
import { headerSeconds, parseElapsed } from "../cells/units.js";
import { quote, type RequestLog, refuse } from "../source.js";
import type { Column, Table } from "./layout.js";
import { readTimes } from "./times.js";
import { readValues } from "./values.js";

/** `unitOf` gives the seconds in a bare number of a column, where the format settles that. */
export function requestLog(
  format: string,
  table: Table,
  timeColumn?: Column,
  unitOf: (column: Column) => number | undefined = () => undefined,
): RequestLog {
  const { grid, rows } = table;
  const valuesOf: RequestLog["valuesOf"] = (name, indices) => {
    const column = findColumn(table, name);
    const chosen = { ...table, rows: indices.map((index) => rows[index]) };
    const values = readValues(chosen, column);
    const bad = values.findIndex((value) => !(value >= 0));
    if (bad >= 0) {
      const message = `This row's ${quote(column.name)} is ${values[bad] < 0 ? "negative" : "empty"}, and each request needs a value of 0 or more.`;
      throw refuse(grid.input, "bad-number", message, "Correct or remove the row.", grid.lines[chosen.rows[bad]]);
    }
    // Cells such as `450 ms` have been read as seconds.
    const inSeconds = chosen.rows.some((row) => parseElapsed(grid.cell(row, column.index)) !== undefined);
    return { values, unitSeconds: inSeconds ? 1 : (unitOf(column) ?? headerSeconds(column.name)) };
  };
  if (rows.length === 0) return { format, seconds: [], valuesOf };
  const { clock, of } = readTimes(timeColumn ? { ...table, columns: [timeColumn] } : table, true);
  return { format, clock, seconds: of(rows.map((_, index) => index)), valuesOf };
}

function findColumn({ columns, grid, headerLine }: Table, name: string): Column {
  const exact = columns.filter((column) => column.name === name);
  const found = exact.length > 0 ? exact : columns.filter((column) => column.name.toLowerCase() === name.toLowerCase());
  if (found.length === 1 && name) return found[0];
  const names = columns.map((column) => column.name).filter(Boolean);
  const message = `The file has ${found.length > 1 ? "several columns" : "no column"} named ${quote(name)}.`;
  const choices = names.length > 0 ? didYouMean(name, names) : "Add a header row that names the columns.";
  throw refuse(
    grid.input,
    "unknown-column",
    message,
    found.length > 1 ? "Give each a name of its own." : choices,
    headerLine,
  );
}

/** The table with only the rows that have this text in a cell. A whole cell beats a part of one. */
export function rowsHaving(table: Table, text?: string): Table {
  if (text === undefined) return table;
  const wanted = text.toLowerCase();
  const having = (test: (cell: string) => boolean): number[] =>
    table.rows.filter((row) => table.grid.row(row).some((cell) => test(cell.toLowerCase())));
  const exact = having((cell) => cell === wanted);
  return { ...table, rows: exact.length > 0 ? exact : having((cell) => !/^\d/.test(cell) && cell.includes(wanted)) };
}
