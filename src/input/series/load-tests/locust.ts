// Locust's _stats_history.csv and _stats.csv: totals and percentiles in milliseconds, with no row for each request.

import { plural } from "../../../messages/format.js";
import { sum } from "../../../sim/statistics.js";
import { withoutClockSteps } from "../counter.js";
import { matching, severalSeries } from "../select.js";
import {
  checkPointCount,
  type DurationColumn,
  type Points,
  placeAt,
  quote,
  type RequestLog,
  refuse,
  type Track,
  warn,
} from "../source.js";
import type { Column, Table } from "../table/layout.js";
import { readTimes } from "../table/times.js";
import { readValues } from "../table/values.js";
import { columnNamed, type LoadTest, MILLISECOND, rowsBy } from "./load-test.js";

const ALL = "Aggregated";
const RATE = "Requests/s";
const PERCENTILE = /^[\d.]+%$/;
const DRAWS = 10_000;
/** Its multiples fill the range from 0 to 1 evenly, however few are taken. */
const GOLDEN_RATIO = 0.618_033_988_749_895;

/** The rows of one kind of request, or of all of them together. */
interface Endpoint {
  name: string;
  aliases: string[];
  secondary: boolean;
  table: Table;
}

export function locust(table: Table): LoadTest | undefined {
  const [name, type, time] = ["Name", "Type", "Timestamp"].map((title) => columnNamed(table, title));
  const count = columnNamed(table, "Total Request Count") ?? columnNamed(table, "Request Count");
  if (!name || !count || !columnNamed(table, RATE)) return undefined;
  const { grid } = table;
  const { input } = grid;
  const format = time ? "Locust history" : "Locust statistics";
  const groups = rowsBy(table, (row) =>
    `${type ? grid.cell(row, type.index) : ""} ${grid.cell(row, name.index)}`.trim(),
  );
  const endpoints = [...groups].map(([title, rows]): Endpoint => {
    const aliases = [grid.cell(rows[0], name.index)];
    return { name: title, aliases, secondary: title !== ALL && groups.size > 1, table: { ...table, rows } };
  });
  const timeColumn = (): Column => {
    if (time) return time;
    const message = "This is Locust's summary of a whole test, which has no times.";
    throw refuse(input, "no-time-column", message, "Use the file that ends in _stats_history.csv.");
  };
  return {
    format,
    requests: () => {
      const chosen = matching(endpoints, input.options.series, input.file.name);
      if (chosen.length > 1) throw severalSeries(chosen, input.options.series, input.file.name, false);
      return requestsOf(format, chosen[0].table, timeColumn(), count);
    },
    durations: () => endpoints.flatMap((endpoint) => durationsOf(endpoint, count)),
    source: () => ({
      format,
      tracks: endpoints.flatMap((endpoint) => tracksOf(endpoint, timeColumn(), count)),
      defaultCounter: count.name,
    }),
  };
}

function isDuration({ name }: Column): boolean {
  return PERCENTILE.test(name) || /Response Time$/i.test(name);
}

/** A column alone names the one of all requests together. */
function namesOf(endpoint: Endpoint, column: Column): Pick<Track, "name" | "aliases"> {
  return { name: `${endpoint.name} ${column.name}`, aliases: endpoint.secondary ? [] : [column.name] };
}

function pointsOf(table: Table, time: Column, column: Column, count: Column): Points {
  const times = readTimes({ ...table, columns: [time] }, true);
  const values = readValues(table, column, isDuration(column) ? MILLISECOND : undefined);
  const rowTimes = withoutClockSteps(times.of(table.rows.map((_, index) => index)), readValues(table, count));
  // The timer drifts, so two rows can fall in one second, or none.
  const latest = new Map(rowTimes.map((at, index) => [at, values[index]]));
  const seconds = [...latest.keys()].sort((a, b) => a - b);
  return {
    seconds,
    values: seconds.map((at) => latest.get(at) ?? Number.NaN),
    clock: times.clock,
    spacing: "on-change",
  };
}

function tracksOf(endpoint: Endpoint, time: Column, count: Column): Track[] {
  const { table } = endpoint;
  return table.columns
    .filter((column) => column !== time && !/^(?:type|name|)$/i.test(column.name))
    .map((column) => {
      const { name, aliases } = namesOf(endpoint, column);
      const isRate = column === columnNamed(table, RATE);
      return {
        name,
        aliases: isRate ? [...aliases, ...endpoint.aliases, endpoint.name] : aliases,
        secondary: endpoint.secondary || !isRate,
        kind: /^Total \w+ Count$/i.test(column.name) ? "counter" : "level",
        load: () => pointsOf(table, time, column, count),
      };
    });
}

/** The total starts again when the statistics are reset. A slight dip is two rows out of order, as after a sort by time. */
function increases(totals: number[]): number[] {
  let highest = 0;
  return totals.map((total) => {
    if (total < highest / 2) highest = 0;
    const added = Math.max(0, total - highest) || 0;
    highest += added;
    return added;
  });
}

function requestsOf(format: string, table: Table, time: Column, count: Column): RequestLog {
  const { input } = table.grid;
  const { seconds: times, values: totals, clock } = pointsOf(table, time, count, count);
  const blank = totals.findIndex((total) => !(total >= 0));
  if (blank >= 0)
    throw refuse(
      input,
      "bad-number",
      `A row has no ${quote(count.name)}.`,
      "Correct or remove it.",
      table.grid.lines[table.rows[blank]],
    );
  const seconds: number[] = [];
  increases(totals).forEach((added, index) => {
    if (index === 0) return;
    checkPointCount(seconds.length + added, { file: input.file.name }, "request");
    const [from, to] = [times[index - 1], times[index]];
    for (let request = 0; request < added; request++) seconds.push(from + ((to - from) * request) / added);
  });
  if (seconds.length === 0)
    throw refuse(input, "empty-series", "The count of requests never rises.", "Check the test.");
  const message = "Locust records counts, not each request, so the requests between two rows are spread evenly.";
  input.problems.note("spread-requests", message, "For random arrivals, use `unit: counter`.", placeAt(input.file));
  if (totals[0] > 0) {
    const early = `The first row already counts ${plural(totals[0], "request")}. Their times are not known, so they are left out.`;
    warn(input, "left-out", early, undefined, table.grid.lines[table.rows[0]]);
  }
  const valuesOf = (): never => {
    const reason = "Locust's history has no row for each request, so a request has no value of its own.";
    throw refuse(
      input,
      "not-events",
      reason,
      "Use the file as `work.time: { file: ... }` to draw from its percentiles.",
    );
  };
  return { format, clock, seconds, evenlySpread: true, valuesOf };
}

function durationsOf(endpoint: Endpoint, count: Column): DurationColumn[] {
  const { table, name, aliases, secondary } = endpoint;
  const columns = table.columns.filter(isDuration).map((column) => ({
    ...namesOf(endpoint, column),
    secondary: true,
    read: () => ({ values: readValues(table, column, MILLISECOND) }),
  }));
  return [{ name, aliases, secondary, read: () => ({ values: drawFromPercentiles(table, count) }) }, ...columns];
}

/** Response times that follow each row's percentiles, with as many from a row as its share of the requests. */
function drawFromPercentiles(table: Table, count: Column): number[] {
  const { input } = table.grid;
  const least = table.columns.find(({ name }) => /Min Response Time$/i.test(name));
  const percentiles = table.columns.filter(({ name }) => PERCENTILE.test(name));
  const levels = [...(least ? [least] : []), ...percentiles]
    .map((column) => ({
      share: column === least ? 0 : Number.parseFloat(column.name) / 100,
      seconds: readValues(table, column, MILLISECOND),
    }))
    .sort((a, b) => a.share - b.share);
  const isKnown = (row: number): boolean =>
    percentiles.length > 0 &&
    levels.every(({ seconds }) => seconds[row] >= 0) &&
    levels[levels.length - 1].seconds[row] > 0;
  const weights = increases(readValues(table, count)).map((added, row) => (isKnown(row) ? Math.max(0, added) : 0));
  const total = sum(weights);
  const draws: number[] = [];
  let passed = 0;
  weights.forEach((weight, row) => {
    passed += weight;
    while (draws.length + 0.5 < (passed / total) * DRAWS) {
      const share = (draws.length * GOLDEN_RATIO) % 1;
      const below = levels.findLast((level) => level.share <= share) ?? levels[0];
      const above = levels.find((level) => level.share > share) ?? below;
      const part = above === below ? 0 : (share - below.share) / (above.share - below.share);
      draws.push(below.seconds[row] + part * (above.seconds[row] - below.seconds[row]));
    }
  });
  const message = "Locust records percentiles, not each request's time, so the times are estimated from them.";
  warn(input, "estimated-durations", message, "The times below the median are the least certain.");
  return draws;
}
