import { inputError } from "../diagnostics.js";
import type { TextFile } from "../files.js";
import type { RecordedEvents, RecordedSeries, SeriesOptions } from "./types.js";

export type { RecordedEvents, RecordedSeries, SeriesOptions } from "./types.js";

/** Reads one series from `timestamp,value` files. */
export function readSeries(files: TextFile[], _options: SeriesOptions): RecordedSeries {
  const rows = files.flatMap(rowsOf);
  const seconds = rows.map(([time]) => parseInstant(time) ?? Number.NaN);
  const values = rows.map(([, value]) => Number(value));
  if (rows.length < 2 || [seconds, values].some((list) => list.some(Number.isNaN))) throw unsupported();
  return {
    name: "value",
    format: "CSV",
    dated: true,
    seconds,
    values,
    stepSeconds: seconds[1] - seconds[0],
    warnings: [],
  };
}

export function readCounterRates(_files: TextFile[], _options: SeriesOptions): RecordedSeries {
  throw unsupported();
}

export function readEvents(_files: TextFile[], _options: SeriesOptions): RecordedEvents {
  throw unsupported();
}

export function readSamples(_file: TextFile, _options: SeriesOptions): number[] {
  throw unsupported();
}

export function parseInstant(text: string, _timezone?: string): number | undefined {
  return /^\d{4}-.*Z$/.test(text) ? Date.parse(text) / 1000 || undefined : undefined;
}

export function isTimeZone(name: string): boolean {
  return name === "UTC";
}

function rowsOf({ text }: TextFile): string[][] {
  return text
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(","));
}

function unsupported(): Error {
  return inputError("unknown-format", "Only timestamp,value files with UTC times are read.");
}
