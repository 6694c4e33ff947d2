// Dates and times of day, one cell at a time. Date.parse is no use: it guesses, and in the machine's zone.

import { type DateOrder, parseDay } from "./days.js";
import { findZone, offsetOf } from "./zones.js";

export interface Stamp {
  /** What the clock showed, as if it were UTC. */
  wallSeconds: number;
  /** Seconds east of UTC, when the text states them. */
  offset?: number;
  /** A zone abbreviation that does not settle the offset. */
  vagueZone?: string;
}

const LONGEST = 80;
const ISO = /^(\d{4})[-/](\d\d)[-/](\d\d)[T ](\d\d):([0-5]\d):([0-5]\d(?:\.\d+)?)(Z|\+00:00)?$/;
const BASIC = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d(?:\.\d+)?)?(Z|[+-]\d{2,4})?$/;
const TIME = /(?:^|[T_:\s])(\d\d?):([0-5]\d)(?::([0-5]\d|60)([.,]\d+)?)?(?: ?([ap])\.?m\b\.?)?(?![\d:])/i;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d])/;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
/** Epoch seconds of a date or date-time that can mean one thing only. With no zone it is in `timezone`, or UTC. */
export function parseInstant(text: string, timezone?: string): number | undefined {
  const stamp = parseStamp(text.trim());
  if (!stamp || stamp.vagueZone) return undefined;
  if (stamp.offset !== undefined || timezone === undefined) return stamp.wallSeconds - (stamp.offset ?? 0);
  return findZone(timezone)?.(stamp.wallSeconds)[0];
}

/** Reads a date with an optional time. One such as 03/02/2026 needs `order`. */
export function parseStamp(text: string, order?: DateOrder): Stamp | undefined {
  if (text.length > LONGEST) return undefined;
  const iso = ISO.exec(text);
  if (iso && Number(iso[4]) < 24) {
    const day = parseDay(text.slice(0, 10));
    if (day === undefined) return undefined;
    const wallSeconds = day + Number(iso[4]) * 3600 + Number(iso[5]) * 60 + Number(iso[6]);
    return { wallSeconds, offset: iso[7] ? 0 : undefined };
  }
  const spelled = text.replace(BASIC, (_, y, m, d, h, min, s = "00", zone = "") => {
    return `${y}-${m}-${d}T${h}:${min}:${s}${zone}`;
  });
  return parseSpelled(spelled.replace(/\s+/g, " ").replace(WEEKDAY, ""), order);
}

/** The first two numbers of a date such as 03/02/2026, its mark, and whether its year has two digits. */
export function leadingPair(
  text: string,
): { first: number; second: number; mark: string; shortYear: boolean } | undefined {
  const match = YEAR_LAST.exec(text.replace(WEEKDAY, ""));
  if (!match) return undefined;
  return { first: Number(match[1]), second: Number(match[3]), mark: match[2], shortYear: match[4].length === 2 };
}

function parseSpelled(text: string, order?: DateOrder): Stamp | undefined {
  // In a web server's `02/Mar/2026:09:00:00`, the year is not an hour.
  const time = TIME.exec(text);
  if (!time) {
    const day = parseDay(text, order);
    return day === undefined ? undefined : { wallSeconds: day };
  }
  let date = text.slice(0, time.index).replace(/(?:,| at| @| -)$/, "");
  let zone = text.slice(time.index + time[0].length).trim();
  // Unix `date` puts the year last.
  const year = /(?:^| )(\d{4})$/.exec(zone);
  if (year) [date, zone] = [`${date} ${year[1]}`, zone.slice(0, year.index)];
  const day = parseDay(date, order);
  const hour = hourOfDay(Number(time[1]), time[5]);
  if (day === undefined || hour === undefined) return undefined;
  const rest = Number(time[2]) * 60 + Number(`${time[3] ?? 0}${time[4]?.replace(",", ".") ?? ""}`);
  if (hour === 24 && rest > 0) return undefined;
  const wallSeconds = day + hour * 3600 + rest;
  if (zone === "") return { wallSeconds };
  // Go, Java and JavaScript add the zone's name after its offset.
  const offset = offsetOf(zone.replace(/(?<=\d|Z) ?(?:[A-Z]{3,5}|\(.*\)|\[.*\])$/, ""));
  if (offset !== undefined) return { wallSeconds, offset };
  return /^[A-Z]{3,5}$/.test(zone) ? { wallSeconds, vagueZone: zone } : undefined;
}

function hourOfDay(hour: number, half?: string): number | undefined {
  if (!half) return hour <= 24 ? hour : undefined;
  return hour >= 1 && hour <= 12 ? (hour % 12) + (half.toLowerCase() === "p" ? 12 : 0) : undefined;
}

const CLOCK = /^(\d{1,4}):([0-5]\d)(?::([0-5]\d))?([.,]\d{1,9})?(?:\s?([ap])\.?m\.?)?$/i;

/** Seconds in `9:30`, `9:30:15 PM` or `36:00:00`. Two fields are hours and minutes, unless `minutesFirst`. */
export function parseClock(text: string, minutesFirst = false): number | undefined {
  const match = CLOCK.exec(text);
  if (!match) return undefined;
  const [, first, second, third, decimals, half] = match;
  const fraction = decimals ? Number(decimals.replace(",", ".")) : 0;
  if (!third && !half && (minutesFirst || decimals)) return Number(first) * 60 + Number(second) + fraction;
  const hour = half ? hourOfDay(Number(first), half) : Number(first);
  return hour === undefined ? undefined : hour * 3600 + Number(second) * 60 + Number(third ?? 0) + fraction;
}

/** Epoch seconds of a number whose size says that it counts s, ms, µs or ns to a time from 1990 to 2100. */
export function epochSeconds(count: number): number | undefined {
  for (let divisor = 1; divisor <= 1e9; divisor *= 1000) {
    const seconds = count / divisor;
    if (seconds >= 631_152_000 && seconds < 4_102_444_800) return seconds;
  }
  return undefined;
}
