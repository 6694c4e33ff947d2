import type * as Luxon from "luxon";
import { DAY } from "../../../sim/span.js";
import { loadLuxon } from "../../on-demand.js";

/** Gives the instants at which a zone's clocks show a time: none in a skipped hour, two in a repeated one. */
export type Zone = (wallSeconds: number) => number[];

// Only abbreviations with one meaning: CST, IST and BST each name several zones.
const ABBREVIATION_HOURS = new Map(
  Object.entries({
    Z: 0,
    UT: 0,
    UTC: 0,
    GMT: 0,
    WET: 0,
    WEST: 1,
    CET: 1,
    CEST: 2,
    EET: 2,
    EEST: 3,
    MSK: 3,
    EST: -5,
    EDT: -4,
    MST: -7,
    MDT: -6,
    PST: -8,
    PDT: -7,
    SGT: 8,
    HKT: 8,
    JST: 9,
    KST: 9,
    AEST: 10,
    AEDT: 11,
    NZST: 12,
    NZDT: 13,
  }),
);

export function isTimeZone(name: string): boolean {
  return findZone(name) !== undefined;
}

/** The zone of an IANA name or an offset. */
export function findZone(name: string): Zone | undefined {
  const offset = /^(utc|gmt|z)$/i.test(name) ? 0 : numericOffset(name);
  if (offset !== undefined) return (wallSeconds) => [wallSeconds - offset];
  // The runtime accepts "BST" and takes it for Bangladesh.
  if (!name.includes("/") && /^[a-z]{3}$/i.test(name) && !/^[cew]et$/i.test(name)) return undefined;
  const { IANAZone } = loadLuxon();
  return IANAZone.isValidZone(name) ? namedZone(IANAZone.create(name)) : undefined;
}

/** Seconds east of UTC for what follows a time, such as `+01:00` or `CEST`. */
export function offsetOf(suffix: string): number | undefined {
  const hours = ABBREVIATION_HOURS.get(suffix.toUpperCase());
  return hours === undefined ? numericOffset(suffix) : hours * 3600;
}

function numericOffset(text: string): number | undefined {
  const match = /^(?:utc|gmt)? ?([+\u2212-])(\d\d?)(?::?([0-5]\d))?$/i.exec(text);
  if (!match || Number(match[2]) > 14) return undefined;
  return (match[1] === "+" ? 1 : -1) * (Number(match[2]) * 3600 + Number(match[3] ?? 0) * 60);
}

// A look-up costs microseconds, so it is made once a day except around a change of the clocks.
function namedZone(zone: Luxon.IANAZone): Zone {
  const offsetAt = (seconds: number): number => zone.offset(seconds * 1000) * 60;
  const offsetsByDay = new Map<number, [number, number]>();
  return (wallSeconds) => {
    const day = Math.floor(wallSeconds / DAY);
    let offsets = offsetsByDay.get(day);
    if (!offsets) {
      offsets = [offsetAt((day - 1) * DAY), offsetAt((day + 2) * DAY)];
      offsetsByDay.set(day, offsets);
    }
    if (offsets[0] === offsets[1]) return [wallSeconds - offsets[0]];
    return offsets.filter((offset) => offsetAt(wallSeconds - offset) === offset).map((offset) => wallSeconds - offset);
  };
}
