// k6's CSV and JSON outputs: a row for each value of each metric, so about ten rows for each request.
import { didYouMean } from "../../../messages/problems.js";
import { type Fields, fields, text } from "../json/fields.js";
import {
  checkPointCount,
  type DurationColumn,
  type Points,
  placeAt,
  quote,
  type RequestLog,
  refuse,
  type SeriesInput,
  type Track,
} from "../source.js";
import { spreadEvenly } from "../spacing.js";
import { Grid } from "../table/grid.js";
import type { Column, Table } from "../table/layout.js";
import { requestLog, rowsHaving } from "../table/requests.js";
import { readTimes } from "../table/times.js";
import { readDurations, readValues } from "../table/values.js";
import { columnNamed, type LoadTest, MILLISECOND, rowsBy } from "./load-test.js";

/** Each has one row for each request, and the durations say the most. */
const REQUEST_METRICS = ["http_req_duration", "http_reqs", "grpc_req_duration", "ws_sessions"];
const TAGS = ["name", "method", "status", "scenario", "group"];
const BUILT_IN: [MetricKind, RegExp][] = [
  ["counter", /^(?:http_reqs|(?:dropped_)?iterations|data_(?:sent|received)|ws_(?:sessions|msgs_\w+))$/],
  ["gauge", /^vus(?:_max)?$/],
  ["time", /^(?:http_req_(?!failed)\w+|(?:iteration|group|grpc_req|ws_session)_duration|ws_(?:connecting|ping))$/],
];

type MetricKind = "counter" | "gauge" | "time" | "other";

interface Metric {
  name: string;
  kind: MetricKind;
  /** Its own rows. */
  table: Table;
  time: Column;
  value: Column;
}

export function k6(table: Table): LoadTest | undefined {
  const [name, time, value] = ["metric_name", "timestamp", "metric_value"].map((title) => columnNamed(table, title));
  if (!name || !time || !value) return undefined;
  const { grid } = table;
  const stated = columnNamed(table, "metric_type");
  const metrics = [...rowsBy(table, (row) => grid.cell(row, name.index))].map(([metric, rows]): Metric => {
    const declared = BUILT_IN.find(([kind]) => stated && grid.cell(rows[0], stated.index) === kind);
    const [kind = "other"] = declared ?? BUILT_IN.find(([, pattern]) => pattern.test(metric)) ?? [];
    return { name: metric, kind, table: { ...table, rows }, time, value };
  });
  const format = grid.separator === "" ? "k6 JSON" : "k6 CSV";
  const named = (wanted?: string): Metric | undefined => metrics.find((metric) => metric.name === wanted);
  const [usual] = REQUEST_METRICS.flatMap((wanted) => named(wanted) ?? []);
  const chosen = named(grid.input.options.series);
  return {
    format,
    requests: () => {
      if (chosen) return requestsOf(format, chosen);
      if (usual) return requestsOf(format, { ...usual, table: rowsHaving(usual.table, grid.input.options.series) });
      const hint = `Name a metric with one row for each request as \`series\`. ${didYouMean(
        "",
        metrics.map((metric) => metric.name),
      )}`;
      throw refuse(grid.input, "unknown-series", "This k6 log has no rows of http_reqs.", hint);
    },
    durations: () =>
      metrics
        .filter(({ kind }) => kind === "time" || kind === "other")
        .flatMap((metric) => durationsOf(metric, metric === usual)),
    source: () => ({
      format,
      tracks: metrics.map(trackOf),
      isRequestLog: chosen ? chosen.name === "http_reqs" : usual !== undefined,
    }),
  };
}

function requestsOf(format: string, { name, kind, table, time, value }: Metric): RequestLog {
  const { input, lines } = table.grid;
  // The values of a request's row go by the metric's name.
  const columns = table.columns.map((column) => (column === value ? { ...value, name } : column));
  const unitOf = (column: Column): number | undefined =>
    kind === "time" && column.name === name ? MILLISECOND : undefined;
  const log = requestLog(format, { ...table, columns }, time, unitOf);
  if (log.seconds.length > 0 && log.seconds.every(Number.isInteger)) {
    const message = "The times are whole seconds, so the requests of each second are spread evenly over it.";
    const hint = "For their true times, run k6 with K6_CSV_TIME_FORMAT=unix_milli.";
    input.problems.note("whole-seconds", message, hint, placeAt(input.file, lines[table.rows[0]]));
    return { ...log, seconds: spreadEvenly(log.seconds, () => 1), evenlySpread: true };
  }
  if (kind !== "time") return log;
  // k6 writes a row when the response has come, and the load is the times at which the requests were sent.
  const durations = readValues(table, value, MILLISECOND);
  return { ...log, seconds: log.seconds.map((end, index) => end - (durations[index] || 0)) };
}

function durationsOf({ name, kind, table, value }: Metric, isUsual: boolean): DurationColumn[] {
  const of = (title: string, aliases: string[], rows: number[], secondary: boolean): DurationColumn => ({
    name: title,
    aliases,
    secondary,
    read: () => readDurations({ ...table, rows }, { ...value, name }, kind === "time" ? MILLISECOND : undefined),
  });
  const byTag = (isUsual ? TAGS : []).flatMap((tag) => {
    const column = columnNamed(table, tag);
    const groups = column ? [...rowsBy(table, (row) => table.grid.cell(row, column.index))] : [];
    return groups
      .filter(([label]) => label)
      .map(([label, rows]) => of(`${name} ${tag}=${label}`, [label, `${tag}=${label}`], rows, true));
  });
  return [of(name, [], table.rows, !isUsual), ...byTag];
}

/** A metric second by second: a counter's sum, and the mean of any other. */
function trackOf({ name, kind, table, time, value }: Metric): Track {
  const load = (): Points => {
    const times = readTimes({ ...table, columns: [time] }, true);
    const values = readValues(table, value, kind === "time" ? MILLISECOND : undefined);
    const bySecond = new Map<number, { sum: number; count: number }>();
    times.of(table.rows.map((_, index) => index)).forEach((at, index) => {
      const { sum, count } = bySecond.get(Math.floor(at)) ?? { sum: 0, count: 0 };
      bySecond.set(Math.floor(at), { sum: sum + values[index], count: count + 1 });
    });
    let seconds = [...bySecond.keys()].sort((a, b) => a - b);
    if (kind === "counter") {
      // A second with no row is one in which nothing was counted.
      const [first, length] = [seconds[0], seconds[seconds.length - 1] - seconds[0] + 1];
      checkPointCount(length, { file: table.grid.input.file.name });
      seconds = Array.from({ length }, (_, index) => first + index);
    }
    const valueAt = (at: number): number => {
      const { sum, count } = bySecond.get(at) ?? { sum: 0, count: 1 };
      return kind === "counter" ? sum : sum / count;
    };
    const spacing = kind === "counter" ? "periodic" : "on-change";
    return { seconds, values: seconds.map(valueAt), clock: times.clock, spacing, stepSeconds: 1 };
  };
  return { name, aliases: [], secondary: name !== "http_reqs", kind: kind === "counter" ? "count" : "level", load };
}

export function isK6Line({ type, metric, data }: Fields): boolean {
  return (type === "Point" || type === "Metric") && typeof metric === "string" && data !== undefined;
}

/** The JSON output as the table that the CSV output is. */
export function k6Grid(input: SeriesInput, lines: { value: unknown; line: number }[]): Grid {
  const grid = new Grid({ ...input, options: { ...input.options, decimal: "." } }, "");
  grid.add(["metric_name", "timestamp", "metric_value", "metric_type", ...TAGS], 0);
  const kinds = new Map<unknown, string>();
  for (const { value, line } of lines) {
    const { type, metric, data } = fields(value);
    const point = fields(data);
    if (type === "Metric") kinds.set(metric, point.contains === "time" ? "time" : text(point.type));
    else if (type === "Point") {
      const tags = TAGS.map((tag) => text(fields(point.tags)[tag]));
      grid.add([text(metric), text(point.time), text(point.value), kinds.get(metric) ?? "", ...tags], line);
    } else {
      const message = `A line of k6's JSON has the type Metric or Point, not ${quote(text(type))}.`;
      throw refuse(input, "bad-json", message, "Remove the line.", line);
    }
  }
  return grid;
}
