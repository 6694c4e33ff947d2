import { Problems } from "../diagnostics.js";
import type { TextFile } from "../files.js";
import { seriesInputs } from "./catalog.js";
import { open } from "./detect.js";
import { checkPointCount, type Points, quote, refuse, type SeriesInput, warn } from "./source.js";
import { looksSampled } from "./spacing.js";
import type { Table } from "./table/layout.js";
import { readTimes } from "./table/times.js";
import { formatOf } from "./table/tracks.js";
import type { RecordedEvents, SeriesOptions } from "./types.js";

const OTHER_UNITS = "If the rows hold counts or rates, use `unit: count` or `unit: /s`.";

/** Reads files with one row for each request. `series` keeps only the rows that have it in a cell. */
export function readEvents(files: TextFile[], options: SeriesOptions): RecordedEvents {
  const problems = new Problems();
  const all = seriesInputs(files, options, problems);
  const logs = all.map(readLog);
  const { clock, format } = logs[0];
  const odd = logs.findIndex((log) => (log.clock === "epoch") !== (clock === "epoch"));
  if (odd >= 0) {
    const message = `This file and ${files[0].name} do not go together: one has dates, the other elapsed times.`;
    throw refuse(all[odd], "mixed-clocks", message, "Give both the same kind of time.");
  }
  checkPointCount(
    logs.reduce((count, log) => count + log.seconds.length, 0),
    { file: files[0].name },
    "row",
  );
  const sorted = Float64Array.from(logs.flatMap((log) => log.seconds)).sort();
  if (sorted.length === 0)
    throw refuse(all[0], "unknown-series", `No row has ${quote(options.series ?? "")} in a cell.`, "Check `series`.");
  const origin = clock === "floating" ? sorted[0] : 0;
  const seconds = Array.from(sorted, (time) => time - origin);
  if (looksSampled(seconds)) {
    const message = "The rows are evenly spaced, like samples of a metric, but each is counted as one request.";
    warn(all[0], "not-events", message, OTHER_UNITS);
  }
  return { format, dated: clock === "epoch", seconds, warnings: problems.all };
}

function readLog(input: SeriesInput): Pick<Points, "clock" | "seconds"> & { format: string } {
  const table = open(input, true);
  if (Array.isArray(table)) {
    const message = "This is an export of a metric, not a file with one row for each request.";
    throw refuse(input, "not-events", message, OTHER_UNITS);
  }
  const time = readTimes(table, true);
  return { format: formatOf(table), clock: time.clock, seconds: time.of(chosenRows(table, input.options.series)) };
}

function chosenRows({ grid, rows }: Table, series?: string): number[] {
  const indices = rows.map((_, index) => index);
  if (series === undefined) return indices;
  const wanted = series.toLowerCase();
  const having = (test: (cell: string) => boolean): number[] =>
    indices.filter((index) => grid.row(rows[index]).some((cell) => test(cell.toLowerCase())));
  const exact = having((cell) => cell === wanted);
  return exact.length > 0 ? exact : having((cell) => !/^\d/.test(cell) && cell.includes(wanted));
}
