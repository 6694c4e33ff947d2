// Reads a column of dates: the order of day and month, the zone, and the hour that daylight saving repeats.

import { leadingPair, parseStamp } from "../cells/dates.js";
import type { DateOrder } from "../cells/days.js";
import { findZone, type Zone } from "../cells/zones.js";
import { type Points, placeAt, quote, refuse, setting, warn } from "../source.js";
import type { Column, Table } from "./layout.js";

export interface TimeColumn {
  columns: Column[];
  clock: Points["clock"];
  /** The times of some data rows. It takes one series at a time, since the order of its rows can settle a doubt. */
  of(indices: number[]): number[];
}

const SET_ZONE = setting("timezone", "Europe/Berlin");

export function badTime({ grid, rows }: Table, index: number, text: string): Error {
  const message = text === "" ? "This row has no time." : `${quote(text)} is not a time like the others in its column.`;
  const hint = "Correct or remove the row. A time can be written 2026-03-02T09:00:00Z.";
  return refuse(grid.input, "bad-time", message, hint, grid.lines[rows[index]]);
}

export function readCalendar(table: Table, columns: Column[], cells: string[], events: boolean): TimeColumn {
  const { input, lines } = table.grid;
  const lineOf = (index: number): number => lines[table.rows[index]];
  const order = settleOrder(table, cells);
  const { timezone, defaultTimezone } = input.options;
  const inHeader = zoneInHeader(columns);
  const zoneName = timezone ?? inHeader ?? defaultTimezone;
  const zone: Zone | undefined = zoneName === undefined ? undefined : findZone(zoneName);
  const wall = parseStamp(cells[0] ?? "", order)?.wallSeconds ?? 0;
  if (inHeader && findZone(inHeader)?.(wall)[0] !== zone?.(wall)[0]) {
    const message = `The header says that the times are in ${inHeader}, but they are read as ${zoneName}.`;
    warn(input, "zone-overridden", message, "Remove `timezone` to follow the header.");
  }
  // The later reading of each time that the clocks showed twice.
  const later = new Map<number, number>();
  let zoneless: number | undefined;
  let zoned = false;
  const seconds = cells.map((cell, index) => {
    const stamp = parseStamp(cell, order);
    if (!stamp) throw unreadable(table, index, cell, order);
    if (stamp.offset !== undefined) {
      zoned = true;
      return stamp.wallSeconds - stamp.offset;
    }
    if (!zone && stamp.vagueZone) {
      const message = `${quote(stamp.vagueZone)} does not name one time zone.`;
      throw refuse(input, "ambiguous-time", message, `Name the zone, as in ${SET_ZONE}.`, lineOf(index));
    }
    zoneless ??= index;
    if (!zone) return stamp.wallSeconds;
    const instants = zone(stamp.wallSeconds);
    if (instants.length === 0) {
      const message = `${quote(cell)} never happened in ${zoneName}: the clocks skipped that hour.`;
      const hint = `The file is probably in another zone, such as ${setting("timezone", "UTC")}.`;
      throw refuse(input, "bad-time", message, hint, lineOf(index));
    }
    if (instants.length > 1) later.set(index, instants[1]);
    return instants[0];
  });
  if (!zone && zoneless !== undefined) {
    const message = `${zoned ? "Some times" : "The times"} have no time zone, and are read as UTC.`;
    const hint = `If they are local times, name the zone, as in ${SET_ZONE}.`;
    if (zoned) warn(input, "assumed-utc", message, hint, lineOf(zoneless));
    else input.problems.note("assumed-utc", message, hint, placeAt(input.file));
  }
  const of = (indices: number[]): number[] => {
    const times = indices.map((index) => seconds[index]);
    if (later.size === 0) return times;
    const doubt = placeRepeatedHours(times, indices, later, events);
    if (doubt !== undefined) {
      const message = `${quote(cells[doubt])} occurred twice in ${zoneName}, and the order of the rows does not say which is meant.`;
      const hint = "The first row at such a time is read as the earlier. To be sure, export in UTC or with offsets.";
      warn(input, "repeated-hour", message, hint, lineOf(doubt));
    }
    return times;
  };
  return { columns, clock: "epoch", of };
}

function unreadable(table: Table, index: number, cell: string, order?: DateOrder): Error {
  if (!order || !parseStamp(cell, order === "dmy" ? "mdy" : "dmy")) return badTime(table, index, cell);
  const message = `${quote(cell)} is not a date when the ${order === "dmy" ? "day" : "month"} comes first.`;
  const hint = `Write every date the same way, and check ${setting("dateOrder", order)}.`;
  return refuse(table.grid.input, "bad-time", message, hint, table.grid.lines[table.rows[index]]);
}

function zoneInHeader(columns: Column[]): string | undefined {
  const header = columns.map(({ name }) => name).join(" ");
  const names = header.match(/(?<![a-z])(?:utc|gmt)(?: ?[+-][\d:]+)?(?![a-z])|\b[A-Z]\w+(?:\/[A-Z]\w+)+/gi) ?? [];
  return names.find((name) => findZone(name));
}

function settleOrder({ grid, rows }: Table, cells: string[]): DateOrder | undefined {
  const { input } = grid;
  let order = input.options.dateOrder;
  let doubt: number | undefined;
  let seen = false;
  for (let index = 0; index < cells.length; index++) {
    const pair = leadingPair(cells[index]);
    if (!pair) continue;
    if (!seen && pair.shortYear) {
      const message = `In dates such as ${quote(cells[index])}, the last number is read as the year.`;
      warn(input, "short-year", message, "If it is not, write years with four digits.", grid.lines[rows[index]]);
    }
    seen = true;
    // No country writes the month first with dots.
    if (pair.second > 12) order ??= "mdy";
    else if (pair.first > 12 || pair.mark === ".") order ??= "dmy";
    else if (pair.first !== pair.second) doubt ??= index;
    if (order) return order;
  }
  if (doubt === undefined) return seen ? "dmy" : undefined;
  const message = `${quote(cells[doubt])} could have the day or the month first, and no other row says which.`;
  const hint = `Set ${setting("dateOrder", "dmy")} or ${setting("dateOrder", "mdy")}.`;
  throw refuse(input, "ambiguous-date", message, hint, grid.lines[rows[doubt]]);
}

/** Moves the second pass through each repeated hour to its later instants. Returns a row that stays in doubt. */
function placeRepeatedHours(
  times: number[],
  indices: number[],
  later: Map<number, number>,
  events: boolean,
): number | undefined {
  let rises = 0;
  for (let at = 1; at < times.length; at++) rises += Math.sign(times[at] - times[at - 1]);
  const hours = new Map<number, { first: number; previous: number; turns: number; seen: Set<number> }>();
  for (let count = 0; count < times.length; count++) {
    const at = rises < 0 ? times.length - 1 - count : count;
    const alternative = later.get(indices[at]);
    if (alternative === undefined) continue;
    const time = times[at];
    const year = new Date(time * 1000).getUTCFullYear();
    const hour = hours.get(year) ?? { first: indices[at], previous: time, turns: 0, seen: new Set<number>() };
    hours.set(year, hour);
    // A log is only roughly in order, so a small step back is no turn of the clock.
    if (time < hour.previous - (events ? 60 : 0)) hour.turns++;
    if (events ? hour.turns > 0 : hour.turns === 1 || hour.seen.has(time)) times[at] = alternative;
    hour.previous = time;
    hour.seen.add(time);
  }
  return [...hours.values()].find(({ turns }) => turns !== 1)?.first;
}
