// What the log of a load-testing tool offers, beyond what any table does: it has known columns in known units.
import type { DurationColumn, RequestLog, Source } from "../source.js";
import type { Column, Table } from "../table/layout.js";

export interface LoadTest {
  format: string;
  /** The requests that `series` picks. */
  requests(): RequestLog;
  durations(): DurationColumn[];
  /** Its metrics over time. Throws if it has none. */
  source(): Source;
}

export const MILLISECOND = 0.001;
export const LOAD_TEST_HINT =
  "Use it as a load with `unit: events`. For its response times, use it as `work.time: { file: ... }`.";

export function columnNamed({ columns }: Table, name: string): Column | undefined {
  const fold = (text: string): string => text.toLowerCase().replace(/[ _]/g, "");
  return columns.find((column) => fold(column.name) === fold(name));
}

/** The table's rows by a key, in the order in which the keys first appear. */
export function rowsBy({ rows }: Table, keyOf: (row: number) => string): Map<string, number[]> {
  const groups = new Map<string, number[]>();
  for (const row of rows) {
    const key = keyOf(row).normalize();
    const group = groups.get(key);
    if (group) group.push(row);
    else groups.set(key, [row]);
  }
  return groups;
}
