// The arguments of `--fit`.

import type { Path } from "../../input/files/field.js";
import { readPath } from "../../input/scenario/overrides.js";
import type { Unit } from "../../input/scenario/parameters.js";
import { parseDuration, parseFactor, parseNumber, parseQuantityMilli, parseRate } from "../../input/units.js";
import { inputError } from "../../messages/problems.js";

export interface FitRequest {
  /** An input, or a mapping whose inputs are all meant. */
  path: Path;
  /** As typed. Its unit is known only with the input. */
  range?: [low: string, high: string];
}

const EXAMPLE = "For example: --fit pods.startup, or --fit pods.startup=10s..5m";

export function readFitRequest(argument: string): FitRequest {
  const { path, rest } = readPath(argument);
  const [, low, high] = /^=(.+?)\.\.(.+)$/.exec(rest) ?? [];
  if (path.length === 0 || (rest !== "" && low === undefined))
    throw inputError("usage", `--fit ${argument} is not KEY or KEY=LOW..HIGH.`, EXAMPLE);
  return { path, ...(low !== undefined && { range: [low.trim(), high.trim()] }) };
}

const PARSERS: Partial<Record<Unit, (text: string) => number | undefined>> = {
  seconds: parseDuration,
  millicores: (text) => (parseQuantityMilli(text) ?? Number.NaN) / 1000,
  perSecond: parseRate,
  factor: parseFactor,
};

/** In the base unit. */
export function requestedRange(
  range: [string, string],
  { key, unit }: { key: string; unit: Unit },
): { low: number; high: number } {
  const [low = Number.NaN, high = Number.NaN] = range.map((text) => (PARSERS[unit] ?? parseNumber)(text));
  if (low >= 0 && low < high && (unit !== "count" || Math.ceil(low) <= high))
    return unit === "count" ? { low: Math.ceil(low), high: Math.floor(high) } : { low, high };
  const hint = "Write both ends as the scenario would write this key, with the lower one first.";
  throw inputError("usage", `${range.join("..")} is not a range of values for ${key}.`, hint);
}
