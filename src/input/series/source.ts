// What every importer produces, and the helpers that they word their messages with.

import type { Place } from "../../messages/diagnostic.js";
import { formatInstant, plural } from "../../messages/format.js";
import { type InputError, inputError, type Problems } from "../../messages/problems.js";
import type { TextFile } from "../files/text.js";
import { LIMITS } from "../limits.js";
import type { EventValues, RecordedSeries, SeriesOptions } from "./types.js";

/** One file being read. Errors are thrown; `problems` takes the warnings. */
export interface SeriesInput {
  file: TextFile;
  options: SeriesOptions;
  problems: Problems;
}

export interface Source {
  format: string;
  tracks: Track[];
  /** The file is a page of a longer reply, and this field says that more follow. */
  continuedBy?: string;
  /** The series to read as a counter when the user names none. */
  defaultCounter?: string;
  /** The series that was asked for only counts the rows of a log, so `inspect` shows the log. */
  isRequestLog?: boolean;
  /** Each value sums up the step that starts at its time, and is not a sample taken then. */
  isRolledUp?: boolean;
}

/** One series as a file offers it. */
export interface Track {
  name: string;
  /** Labels and other names by which it can be chosen. */
  aliases: string[];
  /** Read only when asked for by name. */
  secondary?: boolean;
  /** Two statistics of one metric make no sum. */
  statistic?: string;
  kind?: RecordedSeries["kind"];
  /** The seconds in one of its values, if the file says that they are durations. */
  unitSeconds?: number;
  replicasSeries?: RecordedSeries["replicasSeries"];
  /** Lazy, so that a fault in a series that nobody chose stops nothing. */
  load(): Points;
}

/** Samples in any order. A value that is absent or not finite is NaN. */
export interface Points {
  seconds: number[];
  values: number[];
  /** `floating` times have a meaningless origin, such as an HPA's creation, and are counted from the first. */
  clock: "epoch" | "elapsed" | "floating";
  /** `periodic` comes from a monitoring system; `on-change` has no step, and so no holes. */
  spacing?: "periodic" | "on-change";
  /** The step that the file states. */
  stepSeconds?: number;
  lines?: ArrayLike<number>;
  /** The first times after a counter is known to have started again. */
  restarts?: number[];
}

/** One file's requests, in the order of its rows. */
export interface RequestLog {
  format: string;
  /** Unset if there is no request. */
  clock?: Points["clock"];
  seconds: number[];
  /** Whether the times were made up from counts. */
  evenlySpread?: boolean;
  /** Another column's values for some of the requests. */
  valuesOf(column: string, indices: number[]): Omit<EventValues, "warnings">;
}

/** One set of durations that a file offers. */
export interface DurationColumn extends Pick<Track, "name" | "aliases" | "secondary"> {
  /** In seconds, and NaN where there is none. */
  read(): { values: number[]; lines?: number[] };
}

const EXCERPT_LENGTH = 200;

export function placeAt({ name, text }: TextFile, line?: number): Place {
  if (!line) return { file: name };
  const lineEnd = /\r\n?|\n/g;
  let start = 0;
  for (let count = 1; count < line && lineEnd.test(text); count++) start = lineEnd.lastIndex;
  const [excerpt] = text.slice(start, start + EXCERPT_LENGTH).split(/[\r\n]/);
  // A row with words in it, as a log of requests has, may hold a token.
  return { file: name, line, excerpt: /[a-z_]{13}|[/=][a-z]{2}|[a-z]\d+[a-z]{2}/i.test(excerpt) ? undefined : excerpt };
}

export function lineAt(text: string, offset: number): number {
  const lineEnd = /\r\n?|\n/g;
  let line = 1;
  while (lineEnd.test(text) && lineEnd.lastIndex <= offset) line++;
  return line;
}

export function refuse({ file }: SeriesInput, code: string, message: string, hint: string, line?: number): InputError {
  return inputError(code, message, hint, placeAt(file, line));
}

export function warn(
  { file, problems }: SeriesInput,
  code: string,
  message: string,
  hint?: string,
  line?: number,
): void {
  problems.warn(code, message, hint, placeAt(file, line));
}

/** Names a setting as a scenario and as `inspect` spell it. */
export function setting(key: keyof SeriesOptions, value: string): string {
  const flag = key.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`);
  return `\`${key}: ${value}\` (--${flag}${value === "true" ? "" : ` ${value}`})`;
}

export function quote(text: string): string {
  return `"${text.length > 120 ? `${text.slice(0, 117)}...` : text}"`;
}

/** A time as `inspect --csv` and messages show it. */
export function formatTime(seconds: number, dated: boolean): string {
  if (!dated) return `${Number(seconds.toFixed(6))}s`;
  return formatInstant(seconds);
}

export function checkPointCount(count: number, at: Place, noun = "point"): void {
  if (count <= LIMITS.seriesPoints) return;
  const message = `The data exceeds the limit of ${plural(LIMITS.seriesPoints, noun)}.`;
  throw inputError("limit", message, "Export a shorter range or a coarser step.", at);
}
