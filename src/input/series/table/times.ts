// Finds a table's time column and reads it. The whole column settles what its cells mean.
import { DAY } from "../../../sim/span.js";
import { epochSeconds, parseClock } from "../cells/dates.js";
import { isMissing } from "../cells/numbers.js";
import { headerSeconds, parseElapsed, scale } from "../cells/units.js";
import { type Points, quote, refuse, setting, warn } from "../source.js";
import { badTime, readCalendar, type TimeColumn } from "./calendar.js";
import { type Column, isTimeName, type Table } from "./layout.js";
import { readValues } from "./values.js";

const UNIT_SECONDS = { ms: 0.001, s: 1, min: 60, h: 3600 };
// Spreadsheets count days from 30 December 1899. These are 1970, 2000 and 2100.
const SERIAL = { epoch: 25_569, from: 36_526, to: 73_051 };
const COMPACT = /^(20[0-4]\d)(0[1-9]|1[0-2])([0-3]\d)(?:([0-2]\d)(?:([0-5]\d)([0-5]\d)?)?)?$/;

/** The column of times, or a column of dates and one of times of day; none if nothing looks like time. */
export function findTimeColumns({ columns, grid, rows }: Table): Column[] {
  const best = (type: Column["type"]): Column | undefined => {
    const found = columns.filter((column) => column.type === type);
    return found.find(({ name }) => isTimeName(name)) ?? found[0];
  };
  const [date, clock] = [best("date"), best("clock")];
  if (date) {
    const timeless = rows.every((row) => !/:(?!00\b)|[1-9]\d?:/.test(grid.cell(row, date.index)));
    const joins = clock && timeless && (clock.index === date.index + 1 || isTimeName(clock.name));
    return joins ? [date, clock] : [date];
  }
  const named = columns.filter(({ name, type }) => type !== "text" && type !== "empty" && isTimeName(name));
  const found = named.find(({ type }) => type === "epoch") ?? named[0] ?? clock;
  if (found) return [found];
  // A size in bytes can be as large as an epoch time, but would put its rows weeks apart.
  const isClose = ({ index }: Column): boolean => {
    const [first, second] = rows.slice(0, 2).map((row) => epochSeconds(Number(grid.cell(row, index))) ?? 0);
    return !(Math.abs(second - first) > 32 * DAY);
  };
  return columns.filter((column) => column.type === "epoch" && (column.index === 0 || isClose(column))).slice(0, 1);
}

/** `events` allows many rows at one time. */
export function readTimes(table: Table, events: boolean): TimeColumn {
  const { grid, rows } = table;
  const found = findTimeColumns(table);
  const columns = found.length > 0 ? found : [firstColumnAsTime(table)];
  const [column, clock] = columns;
  const cells = rows.map((row) => grid.cell(row, column.index));
  const blank = cells.findIndex(isMissing);
  if (blank >= 0) throw badTime(table, blank, cells[blank]);
  if (column.type === "date") {
    const rival = table.columns.find((other) => other.type === "date" && other !== column);
    if (rival) {
      const message = `Times come from column ${column.index + 1}; column ${rival.index + 1} contains dates too.`;
      warn(grid.input, "several-time-columns", message, "To use the other, remove this one.", table.headerLine);
    }
    const join = (date: string, index: number): string =>
      `${date.replace(/[T ]0?0:00.*/, "")} ${grid.cell(rows[index], clock.index)}`;
    return readCalendar(table, columns, clock ? cells.map(join) : cells, events);
  }
  if (column.type === "epoch" && column.index > 0 && !isTimeName(column.name)) {
    const message = `Column ${column.index + 1} is read as epoch times, only because of the size of its numbers.`;
    warn(grid.input, "assumed-time-column", message, 'Name the column of times "time".', grid.lines[rows[0]]);
  }
  if (column.type === "clock") return readClocks(table, column, cells);
  return readNumericTimes(table, column, cells, events);
}

function firstColumnAsTime({ columns, grid, rows, headerLine }: Table): Column {
  const column = columns.find(({ type }) => type !== "empty");
  if (column?.type === "number") {
    const hasUnits = parseElapsed(grid.cell(rows[rows.length - 1], column.index)) !== undefined;
    if (hasUnits || !column.name || grid.input.options.timeUnit) return column;
  }
  const hint =
    "Write times as 2026-03-02T09:00:00Z, as epoch seconds or as elapsed times such as 90s. " +
    `If the first column contains elapsed times, set ${setting("timeUnit", "s")}.`;
  throw refuse(grid.input, "no-time-column", "No column contains times.", hint, headerLine ?? grid.lines[rows[0]]);
}

function fixed(column: Column, clock: Points["clock"], seconds: number[]): TimeColumn {
  return { columns: [column], clock, of: (indices) => indices.map((index) => seconds[index]) };
}

function readNumericTimes(table: Table, column: Column, cells: string[], events: boolean): TimeColumn {
  const { grid, rows } = table;
  const { timeUnit } = grid.input.options;
  const stated = timeUnit ? UNIT_SECONDS[timeUnit] : headerSeconds(column.name);
  if (!stated && cells.every((cell) => COMPACT.test(cell))) {
    const spell = (cell: string): string =>
      cell.replace(COMPACT, (_, y, m, d, h = "00", min = "00", s = "00") => `${y}-${m}-${d} ${h}:${min}:${s}`);
    return readCalendar(table, [column], cells.map(spell), events);
  }
  const unreadable = cells.findIndex((cell) => !/^[+-]?[\d.,]/.test(cell) || /[:/]/.test(cell));
  if (unreadable >= 0) throw badTime(table, unreadable, cells[unreadable]);
  const numbers = readValues(table, column, 1);
  const hasUnit = (index: number): boolean => /[a-z]$/i.test(cells[index]);
  const toEpoch = (number: number, index: number): number | undefined =>
    hasUnit(index)
      ? undefined
      : (epochSeconds(number) ?? (stated && stated > 1 ? epochSeconds(number * stated) : undefined));
  if (toEpoch(numbers[0], 0) !== undefined || column.type === "epoch") {
    const seconds = numbers.map((number, index) => toEpoch(number, index) ?? Number.NaN);
    const stray = seconds.findIndex(Number.isNaN);
    if (stray >= 0) throw badTime(table, stray, cells[stray]);
    if (cells.every((cell) => /^\d[.,]\d{0,6}e/i.test(cell)) && new Set(seconds).size < seconds.length) {
      const message = `A spreadsheet has rounded the epoch times, as in ${quote(cells[0])}.`;
      throw refuse(grid.input, "bad-time", message, "Use the export as it was downloaded.", grid.lines[rows[0]]);
    }
    return fixed(column, "epoch", seconds);
  }
  const absurd = numbers.findIndex((number) => !(Math.abs(number * (stated ?? 1)) < 1e10));
  if (absurd >= 0) throw badTime(table, absurd, cells[absurd]);
  const bare = numbers.findIndex((number, index) => number !== 0 && !hasUnit(index));
  if (!stated && bare >= 0) {
    const line = grid.lines[rows[bare]];
    const isSerial =
      numbers.every((number) => number >= SERIAL.from && number < SERIAL.to) &&
      (/dat/i.test(column.name) || numbers.some((number) => !Number.isInteger(number)));
    const meaning = isSerial ? "a spreadsheet's dates, which count days" : "elapsed seconds";
    const hint = `To name their unit, set ${setting("timeUnit", "s")}, or ms, min or h.`;
    warn(grid.input, "assumed-time-unit", `Times such as ${quote(cells[bare])} are read as ${meaning}.`, hint, line);
    if (isSerial) {
      const spell = (days: number): string =>
        new Date(Math.round((days - SERIAL.epoch) * DAY) * 1000).toISOString().slice(0, 19);
      return readCalendar(table, [column], numbers.map(spell), events);
    }
  }
  const seconds = numbers.map((number, index) => (hasUnit(index) ? number : scale(number, stated ?? 1)));
  return fixed(column, "elapsed", seconds);
}

function readClocks(table: Table, column: Column, cells: string[]): TimeColumn {
  const { input, lines } = table.grid;
  const { timeUnit } = input.options;
  const minutesFirst = timeUnit ? timeUnit !== "h" : /(?<![h:m])mm?:ss|min:sec/i.test(column.name);
  const seconds = cells.map((cell, index) => {
    const time = parseClock(cell, minutesFirst);
    if (time === undefined) throw badTime(table, index, cell);
    return time;
  });
  const short = cells.findIndex((cell) => /^\d+:\d\d$/.test(cell));
  if (short >= 0 && !timeUnit && !minutesFirst && !/h:mm/i.test(column.name)) {
    const message = `Times such as ${quote(cells[short])} are read as hours and minutes.`;
    const hint = `Set ${setting("timeUnit", "min")} for minutes and seconds, or ${setting("timeUnit", "h")}.`;
    warn(input, "assumed-time-unit", message, hint, lines[table.rows[short]]);
  }
  // A stopwatch starts near zero and keeps its origin; a time of day has none that a run could use.
  const clock = seconds[0] < 3600 ? "elapsed" : "floating";
  return { columns: [column], clock, of: (indices) => passMidnights(indices.map((index) => seconds[index])) };
}

// Only rows in order, or as nearly so as a log's, show that 00:00 comes after 23:59.
function passMidnights(seconds: number[]): number[] {
  if (seconds.some((time) => time >= DAY)) return seconds;
  for (const direction of [1, -1]) {
    let shift = 0;
    const passed = seconds.map((time, index) => {
      if (index > 0 && (seconds[index - 1] - time) * direction > DAY / 2) shift += DAY * direction;
      return time + shift;
    });
    if (passed.every((time, index) => index === 0 || (time - passed[index - 1]) * direction > -60)) return passed;
  }
  return seconds;
}
