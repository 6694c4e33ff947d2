import { fileURLToPath } from "node:url";
import { readTextFile, type TextFile } from "../../../src/input/files/text.js";
import { readSeries } from "../../../src/input/series/index.js";
import type { RecordedSeries, SeriesOptions } from "../../../src/input/series/types.js";
import type { Diagnostic } from "../../../src/messages/diagnostic.js";
import { InputError } from "../../../src/messages/problems.js";

/** 2026-03-02T09:00:00Z, where every sample starts. */
export const START = 1_772_442_000;
export const VALUES = [
  0, 0, 12, 40, 95, 180, 420, 910, 1500, 2250, 2900, 3100, 2800, 2300, 1700, 1200, 800, 450, 220, 90, 30, 10, 0, 0, 0,
  5, 0, 0, 0, 0,
];

export function fixture(name: string): TextFile {
  return readTextFile(fileURLToPath(new URL(`../../fixtures/formats/${name}`, import.meta.url)));
}

export function file(text: string, name = "data.csv"): TextFile {
  return { name, text };
}

export function read(text: string, options: SeriesOptions = {}): RecordedSeries {
  return readSeries([file(text)], options);
}

/** A table with a row for each minute from START; undefined leaves the row out. */
export function minutes(values: (number | string | undefined)[], header = "time,value"): string {
  const rows = values.map((value, index) => (value === undefined ? "" : `${START + index * 60},${value}\n`));
  return `${header}\n${rows.join("")}`;
}

export function refusal(step: () => unknown): Diagnostic {
  try {
    step();
  } catch (error) {
    if (error instanceof InputError) return error.diagnostics[0];
    throw error;
  }
  throw new Error("The input was accepted.");
}

export function codes({ warnings }: { warnings: Diagnostic[] }): string[] {
  return warnings.filter(({ severity }) => severity === "warning").map(({ code }) => code);
}
