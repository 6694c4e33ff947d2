// JSON that is no monitoring system's reply becomes a table, so that one set of rules finds its times, values and labels.
import { epochSeconds, parseInstant } from "../cells/dates.js";
import { checkPointCount, type SeriesInput } from "../source.js";
import { Grid } from "../table/grid.js";
import { fields, list, text } from "./fields.js";

export interface Document {
  value: unknown;
  /** 0 if it has no line of its own. */
  line: number;
}

/** A row for each record, or for each list of cells. */
export function recordsGrid(outer: SeriesInput, records: Document[]): Grid {
  checkPointCount(records.length, { file: outer.file.name }, "row");
  const grid = new Grid({ ...outer, options: { ...outer.options, decimal: outer.options.decimal ?? "." } }, "");
  const keys = new Set<string>();
  for (const { value } of records) for (const key of Object.keys(fields(value))) keys.add(key);
  const names = [...keys];
  grid.add(names, 0);
  for (const { value, line } of records) {
    const cells = Array.isArray(value) ? value : names.length > 0 ? names.map((key) => fields(value)[key]) : [value];
    grid.add(cells.map(text), line);
  }
  return grid;
}

/** The rows of a document that holds a table in some other way than as a list of rows. */
export function rowsIn(document: unknown): unknown[] | undefined {
  if (Array.isArray(document)) {
    // --query 'MetricDataResults[].[Timestamps,Values]', or the same with [0].
    const columns = document.length === 1 ? list(document[0]) : document;
    const [times, values] = columns.map(list);
    const isColumns = columns.length === 2 && times.length > 1 && times.length === values.length;
    return isColumns && times.every(isTime) && !values.every(isTime) ? transpose(columns) : undefined;
  }
  const record = fields(document);
  if ("apiVersion" in record) return undefined;
  const entries = Object.entries(record);
  const lists = entries.filter(([, value]) => Array.isArray(value));
  if (lists.length === 1) return list(lists[0][1]);
  // pandas' orient="split".
  const { columns, index, data } = record;
  if (Array.isArray(columns) && Array.isArray(data))
    return [["", ...columns], ...data.map((cells, row) => [list(index)[row], ...list(cells)])];
  const isColumn = (value: unknown): boolean =>
    list(value).length === list(lists[0][1]).length && !list(value).some(isNested);
  if (lists.length > 1 && lists.every(([, value]) => isColumn(value)))
    return [lists.map(([name]) => name), ...transpose(lists.map(([, value]) => value))];
  if (entries.length > 1 && entries.every(([key, value]) => isTime(key) && !isNested(value))) return entries;
  // pandas' default: each column maps the index to a value.
  const keys = Object.keys(fields(entries[0]?.[1]));
  if (keys.length === 0 || !keys.every((key) => /^\d/.test(key))) return undefined;
  return [
    ["", ...Object.keys(record)],
    ...keys.map((key) => [key, ...entries.map(([, column]) => fields(column)[key])]),
  ];
}

function isNested(value: unknown): boolean {
  return typeof value === "object" && value !== null;
}

function isTime(value: unknown): boolean {
  return (epochSeconds(Number(text(value))) ?? parseInstant(text(value))) !== undefined;
}

function transpose(columns: unknown[]): unknown[][] {
  return list(columns[0]).map((_, row) => columns.map((column) => list(column)[row]));
}
