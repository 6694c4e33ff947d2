// Files with one row for each request.
import { Problems } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import type { TextFile } from "../files/text.js";
import { seriesInputs } from "./catalog.js";
import { open } from "./detect.js";
import { loadTestOf } from "./load-tests/index.js";
import { checkPointCount, quote, type RequestLog, refuse, type SeriesInput, warn } from "./source.js";
import { looksSampled } from "./spacing.js";
import { requestLog, rowsHaving } from "./table/requests.js";
import { formatOf } from "./table/tracks.js";
import type { EventValues, RecordedEvents, SeriesOptions } from "./types.js";

const OTHER_UNITS = "If the rows contain counts or rates, use `unit: count` or `unit: /s`.";

/** Reads the time of each request. `series` keeps only the rows that have it in a cell. */
export function readEvents(files: TextFile[], options: SeriesOptions): RecordedEvents {
  const problems = new Problems();
  const inputs = seriesInputs(files, options, problems);
  const { logs, dated } = readLogs(inputs);
  const seconds = Array.from(Float64Array.from(logs.flatMap((log) => log.seconds)).sort());
  if (looksSampled(seconds) && !logs[0].evenlySpread) {
    const message = "The rows are evenly spaced, like samples of a metric, but each is counted as one request.";
    warn(inputs[0], "not-events", message, OTHER_UNITS);
  }
  return { format: logs[0].format, dated, seconds, warnings: problems.all };
}

/**
 * Reads one more column of the same files: a value for each of the times of `readEvents` that lie in the span, in
 * their order. The cells of other rows are not looked at.
 */
export function readEventValues(files: TextFile[], options: SeriesOptions, column: string, span?: Span): EventValues {
  const problems = new Problems();
  const inputs = seriesInputs(files, options, problems);
  const parts = readLogs(inputs).logs.map(({ seconds, valuesOf }) => {
    const isIn = (index: number): boolean =>
      !span || (seconds[index] >= span.fromSeconds && seconds[index] < span.toSeconds);
    const indices = seconds.map((_, index) => index).filter(isIn);
    return { seconds: indices.map((index) => seconds[index]), ...valuesOf(column, indices) };
  });
  const [first] = parts.filter(({ values }) => values.length > 0);
  const odd = parts.findIndex(({ values, unitSeconds }) => values.length > 0 && unitSeconds !== first.unitSeconds);
  if (odd >= 0) {
    const message = `The column ${quote(column)} is in another unit here than in the files before it.`;
    throw refuse(inputs[odd], "mixed-units", message, "Write it in one unit in every file.");
  }
  const [seconds, values] = [parts.flatMap((part) => part.seconds), parts.flatMap((part) => part.values)];
  const order = seconds.map((_, index) => index).sort((a, b) => seconds[a] - seconds[b]);
  return { values: order.map((index) => values[index]), unitSeconds: first?.unitSeconds, warnings: problems.all };
}

function readLogs(inputs: SeriesInput[]): { logs: RequestLog[]; dated: boolean } {
  const logs = inputs.map(readLog);
  const first = logs.findIndex(({ seconds }) => seconds.length > 0);
  if (first < 0) {
    const message = `No row has ${quote(inputs[0].options.series ?? "")} in a cell.`;
    throw refuse(inputs[0], "unknown-series", message, "Check `series`.");
  }
  const dated = logs[first].clock === "epoch";
  const odd = logs.findIndex(({ clock }) => clock && (clock === "epoch") !== dated);
  if (odd >= 0) {
    const message = `This file and ${inputs[first].file.name} cannot be joined: one has dates, and the other has elapsed times.`;
    throw refuse(inputs[odd], "mixed-clocks", message, "Give both the same kind of time.");
  }
  const count = logs.reduce((sum, { seconds }) => sum + seconds.length, 0);
  checkPointCount(count, { file: inputs[0].file.name }, "row");
  if (logs[first].clock !== "floating") return { logs, dated };
  const origin = logs.flatMap(({ seconds }) => seconds).reduce((least, time) => Math.min(least, time));
  return { logs: logs.map((log) => ({ ...log, seconds: log.seconds.map((time) => time - origin) })), dated };
}

function readLog(input: SeriesInput): RequestLog {
  const table = open(input, true);
  if (Array.isArray(table)) {
    const message = "This is an export of a metric, not a file with one row for each request.";
    throw refuse(input, "not-events", message, OTHER_UNITS);
  }
  return loadTestOf(table)?.requests() ?? requestLog(formatOf(table), rowsHaving(table, input.options.series));
}
