// Access to JSON whose shape nobody has vouched for.

import { isRecord } from "../../files/field.js";
import { epochSeconds, parseInstant, parseStamp } from "../cells/dates.js";
import { isMissing } from "../cells/numbers.js";
import { parseElapsed } from "../cells/units.js";
import { checkPointCount, lineAt, type Points, quote, refuse, type SeriesInput, setting } from "../source.js";

export type Fields = Record<string, unknown>;

const AS_SAVED = "Use the reply as the monitoring system gave it.";

export function fields(value: unknown): Fields {
  return isRecord(value) ? (value as Fields) : {};
}

export function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function text(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}

/** A label set as Prometheus writes it, sorted so that every page names a series alike. */
export function labelled(metric: string, labels: Fields): { name: string; aliases: string[] } {
  const pairs = Object.keys(labels)
    .sort()
    .map((key) => `${key}="${text(labels[key])}"`);
  const name = pairs.length > 0 ? `${metric}{${pairs.join(", ")}}` : metric || "value";
  return { name, aliases: [metric, ...pairs, ...Object.values(labels).map(text)] };
}

/** The seconds in a unit such as `Milliseconds`, if it is a unit of time. */
export function secondsIn(unit: unknown): number | undefined {
  return parseElapsed(`1 ${text(unit)}`);
}

export function toPoints(input: SeriesInput, times: unknown[], values: unknown[], stepSeconds?: number): Points {
  checkPointCount(times.length, { file: input.file.name });
  if (times.length !== values.length) {
    const message = `A series has ${times.length} times but ${values.length} values.`;
    throw refuse(input, "bad-json", message, AS_SAVED);
  }
  const { timezone, defaultTimezone } = input.options;
  const stamp = parseStamp(text(times[0]));
  if (stamp && stamp.offset === undefined && !timezone && !defaultTimezone) {
    const hint = `If they are local times, name the zone, as in ${setting("timezone", "Europe/Berlin")}.`;
    input.problems.note("assumed-utc", "The times have no time zone, and are read as UTC.", hint, {
      file: input.file.name,
    });
  }
  return {
    seconds: times.map((time) => toSeconds(input, time)),
    values: values.map((value) => toValue(input, value)),
    clock: "epoch",
    spacing: "periodic",
    stepSeconds,
  };
}

function toSeconds(input: SeriesInput, time: unknown): number {
  let seconds: number | undefined;
  // Prometheus' own tests, and people's, start from 0.
  if (typeof time === "number") seconds = epochSeconds(time) ?? (time >= 0 && time < 1e9 ? time : undefined);
  if (typeof time === "string")
    seconds = parseInstant(time, input.options.timezone ?? input.options.defaultTimezone) ?? epochSeconds(Number(time));
  if (seconds === undefined) throw misfit(input, "bad-time", time, "a time");
  return seconds;
}

function toValue(input: SeriesInput, value: unknown): number {
  if (value === null || value === undefined) return Number.NaN;
  if (typeof value === "string" && isMissing(value.trim())) return Number.NaN;
  const number = typeof value === "object" ? Number.NaN : Number(value);
  if (Number.isNaN(number)) throw misfit(input, "bad-number", value, "a number");
  return Number.isFinite(number) ? number : Number.NaN;
}

function misfit(input: SeriesInput, code: string, value: unknown, wanted: string): Error {
  if (text(value) === "") return refuse(input, code, `A point lacks ${wanted}.`, AS_SAVED);
  const offset = input.file.text.indexOf(JSON.stringify(value));
  const line = offset < 0 ? undefined : lineAt(input.file.text, offset);
  return refuse(input, code, `${quote(text(value))} is not ${wanted}.`, AS_SAVED, line);
}

export function errorReply(input: SeriesInput, system: string, detail: string): Error {
  const message = `This is an error reply from ${system}, not data: ${detail.slice(0, 300) || "no reason is given"}`;
  const hint = /11,000 points/.test(detail)
    ? "Use a longer step, or export shorter ranges and give all of the files."
    : "Fix the request and export again.";
  return refuse(input, "error-reply", message, hint);
}
