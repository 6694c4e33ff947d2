// JMeter's results as CSV: a row for each sample, with its times in milliseconds.
import { plural } from "../../../messages/format.js";
import { type DurationColumn, placeAt, quote, refuse, warn } from "../source.js";
import type { Column, Table } from "../table/layout.js";
import { requestLog, rowsHaving } from "../table/requests.js";
import { readValues } from "../table/values.js";
import { columnNamed, LOAD_TEST_HINT, type LoadTest, MILLISECOND, rowsBy } from "./load-test.js";

/** What follows these depends on JMeter's version and settings. */
const FIRST_COLUMNS = [
  "timeStamp",
  "elapsed",
  "label",
  "responseCode",
  "responseMessage",
  "threadName",
  "dataType",
  "success",
];
const TIMES = ["elapsed", "Latency", "Connect", "IdleTime"];

export function jmeter(found: Table): LoadTest | undefined {
  const table = withDefaultHeader(found);
  const [time, elapsed] = [columnNamed(table, "timeStamp"), columnNamed(table, "elapsed")];
  if (!time || !elapsed) return undefined;
  const telltales = ["responseCode", "threadName", "allThreads", "grpThreads"];
  if (time.name !== "timeStamp" && !telltales.some((name) => columnNamed(table, name))) return undefined;
  const { input, format = "JMeter results" } = table.grid;
  const times = TIMES.flatMap((name) => columnNamed(table, name) ?? []);
  return {
    format,
    requests: () => {
      const chosen = withoutTransactions(rowsHaving(table, input.options.series));
      warnOfMiscounts(chosen);
      return requestLog(format, chosen, time, (column) => (times.includes(column) ? MILLISECOND : undefined));
    },
    durations: () => times.flatMap((column) => durationsOf(table, column, column === elapsed)),
    source: () => {
      throw refuse(
        input,
        "events-file",
        `This is a ${table.grid.format ?? "JMeter log"}, with one row for each request.`,
        LOAD_TEST_HINT,
      );
    },
  };
}

// Before version 3, and with print_field_names=false, JMeter writes no header.
function withDefaultHeader(table: Table): Table {
  const { columns, grid, rows } = table;
  const isResult = (row: number): boolean =>
    /^\d+$/.test(grid.cell(row, 1)) && /^(?:true|false)$/i.test(grid.cell(row, 7)) && /\d-\d+$/.test(grid.cell(row, 5));
  if (columns.some(({ name }) => name) || !isResult(rows[0])) return table;
  return { ...table, columns: columns.map((column) => ({ ...column, name: FIRST_COLUMNS[column.index] ?? "" })) };
}

function cellsOf(table: Table, name: string): (row: number) => string {
  const column = columnNamed(table, name);
  return (row) => (column ? table.grid.cell(row, column.index) : "");
}

/** A Transaction Controller adds a row that sums up the requests inside it. */
function withoutTransactions(table: Table): Table {
  const { grid, rows } = table;
  const messageOf = cellsOf(table, "responseMessage");
  const isTransaction = (row: number): boolean => messageOf(row).startsWith("Number of samples in transaction");
  const requests = rows.filter((row) => !isTransaction(row));
  if (requests.length === rows.length) return table;
  const at = placeAt(grid.input.file, grid.lines[rows.find(isTransaction) ?? 0]);
  if (requests.length === 0) {
    const message = "Each row is a transaction, which may contain several requests, and is counted as one.";
    grid.input.problems.warn("transactions", message, undefined, at);
    return table;
  }
  const message = `Left out ${plural(rows.length - requests.length, "row")} of transactions, because their requests have rows of their own.`;
  grid.input.problems.note("transactions", message, "To use a transaction, give its label as `series`.", at);
  return { ...table, rows: requests };
}

function warnOfMiscounts(table: Table): void {
  const { grid, rows } = table;
  const [labelOf, countOf] = [cellsOf(table, "label"), cellsOf(table, "SampleCount")];
  const summed = rows.find((row) => Number(countOf(row)) > 1);
  if (summed !== undefined) {
    const message = `This row stands for ${countOf(summed)} samples, but each row is counted as one request.`;
    warn(grid.input, "summed-rows", message, "Run the test with a mode other than Statistical.", grid.lines[summed]);
  }
  const labels = new Set(rows.map(labelOf));
  const part = rows.find((row) => labelOf(row).endsWith("-0") && labels.has(labelOf(row).slice(0, -2)));
  if (part === undefined) return;
  const message = `${quote(labelOf(part))} looks like a redirect or an embedded resource of another sample. Both rows are counted.`;
  const hint = "Choose one label with `series`, or run the test with jmeter.save.saveservice.subresults=false.";
  warn(grid.input, "sub-results", message, hint, grid.lines[part]);
}

function durationsOf(table: Table, column: Column, isElapsed: boolean): DurationColumn[] {
  const successOf = cellsOf(table, "success");
  const of = (name: string, aliases: string[], rows: number[], secondary: boolean): DurationColumn => ({
    name,
    aliases,
    secondary,
    read: () => {
      const chosen = withoutTransactions({ ...table, rows });
      const { input, lines } = table.grid;
      const failed = chosen.rows.filter((row) => /^false$/i.test(successOf(row)));
      if (failed.length > 0) {
        const message = `${failed.length} of the ${plural(chosen.rows.length, "request")} failed, and their times are used too.`;
        warn(
          input,
          "failed-requests",
          message,
          "Remove their rows if they are timeouts or quick errors.",
          lines[failed[0]],
        );
      }
      return { values: readValues(chosen, column, MILLISECOND), lines: chosen.rows.map((row) => lines[row]) };
    },
  });
  const byLabel = [...rowsBy(table, cellsOf(table, "label"))].filter(([label]) => label);
  return [
    of(column.name, [], table.rows, !isElapsed),
    ...byLabel.map(([label, rows]) => of(`${label} ${column.name}`, isElapsed ? [label] : [], rows, true)),
  ];
}
