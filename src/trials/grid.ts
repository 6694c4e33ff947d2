// The values of `--vary`, and the grid that they span.

import { formatPath } from "../input/files/field.js";
import { LIMITS } from "../input/limits.js";
import { parseValue, readPath, type Settings, splitSetting } from "../input/scenario/overrides.js";
import { formatQuantity, parseDuration, parseQuantityMilli } from "../input/units.js";
import { formatDuration, formatNumber } from "../messages/format.js";
import { InputError, inputError } from "../messages/problems.js";
import { countUp } from "../sim/statistics.js";
import type { Variants } from "./variants.js";

export interface Axis {
  key: string;
  /** Undefined leaves the key as it is today. */
  values: unknown[];
}

const RANGE = /^([+-]?[\d.]*\d[^.:\s]*?)\s*\.\.\s*([+-]?\.?\d[^:\s]*)(?:\s*:\s*(\S+))?$/;
const AMOUNT = /^([+-]?(?:\d+\.?\d*|\.\d+))([A-Za-z%/]*)$/;
/** A manifest writes these as whole seconds. */
const IN_SECONDS = /^hpa\..*(Seconds|cooldownPeriod|pollingInterval)$/;
const QUANTITY_KEY = /^hpa\.target|cpu$|memory$/i;
const UNVARIED: Record<string, string> = {
  seed: "All points run on the same seeds, so that chance does not rank them. Use --seeds.",
  name: "It only names the output folder.",
  expect: "All points are judged alike. Their figures are in sweep.csv, to judge in any other way.",
};

export function readAxes(args: string[]): Axis[] {
  const axes = args.map(readAxis);
  const twice = axes.find(({ key }, index) => axes.findIndex((other) => other.key === key) < index);
  if (twice)
    throw inputError("usage", `--vary names ${twice.key} twice.`, "Give all its values in one list: KEY=1,2,5..9");
  checkGridSize(axes);
  return axes;
}

export function checkGridSize(axes: Axis[]): void {
  if (gridSize(axes) <= LIMITS.sweepPoints) return;
  const message = `The grid has ${formatNumber(gridSize(axes))} points, and the limit is ${formatNumber(LIMITS.sweepPoints)}.`;
  throw inputError("limit", message, "Give --vary fewer keys, or a range a step: KEY=10..100:10");
}

function readAxis(argument: string): Axis {
  const { key: written, text } = splitSetting(argument, "--vary");
  const { path } = readPath(written);
  const key = formatPath(path);
  if (Object.hasOwn(UNVARIED, path[0])) throw inputError("usage", `${key} cannot be varied.`, UNVARIED[path[0]]);
  const items = splitList(text);
  if (items.includes(""))
    throw inputError(
      "usage",
      `--vary ${argument} has an empty value.`,
      "Write KEY=a,b,c or KEY=1..10. `null` removes a key.",
    );
  const values = items
    .flatMap(
      (item) => expandRange(key, item) ?? [/[vV]ersion$/.test(key) && /^\d/.test(item) ? item : parseValue(item)],
    )
    .map((value) => (IN_SECONDS.test(key) ? (parseDuration(value) ?? value) : value));
  return { key, values: [...new Map(values.map((value) => [JSON.stringify(value), value])).values()] };
}

/** Splits at the commas that are outside brackets and quotes. */
function splitList(text: string): string[] {
  const items = [""];
  let depth = 0;
  for (const token of text.match(/"(?:[^"\\]|\\.)*"|'[^']*'|[\s\S]/g) ?? []) {
    depth += +(token === "[" || token === "{") - +(token === "]" || token === "}");
    if (token === "," && depth === 0) items.push("");
    else items[items.length - 1] += token;
  }
  if (depth !== 0)
    throw inputError("usage", `The brackets in ${text} do not match.`, "Put the whole argument in single quotes.");
  return items.map((item) => item.trim());
}

function expandRange(key: string, item: string): unknown[] | undefined {
  const [, first, last, step] = RANGE.exec(item) ?? [];
  if (first === undefined) return undefined;
  const refusal = (why: string): Error =>
    inputError("usage", `The range ${item} ${why}.`, "Write FIRST..LAST:STEP, such as 1..10, 20..80:5 or 30s..5m:30s.");
  const parts = step === undefined ? [first, last] : [first, last, step];
  const amounts = parts.map((part) => AMOUNT.exec(part));
  const unit = amounts[1]?.[2];
  const alike = amounts.every((amount) => amount && (amount[2] === unit || Number(amount[1]) === 0));
  // With two units, only the key can tell minutes from thousandths.
  const [read, write]: [(text: string) => number | undefined, (value: number) => unknown] = alike
    ? [Number.parseFloat, (value) => (unit ? `${value}${unit}` : value)]
    : QUANTITY_KEY.test(key)
      ? [parseQuantityMilli, (milli) => parseValue(formatQuantity(milli))]
      : [parseDuration, (seconds) => (Number.isInteger(seconds) ? formatDuration(seconds) : `${seconds}s`)];
  const [from = Number.NaN, to = Number.NaN, by = Number.NaN] = [...parts.map(read), 1];
  if (Number.isNaN(from + to + by)) throw refusal("cannot be read");
  if (step === undefined && !(alike && Number.isInteger(from) && Number.isInteger(to))) throw refusal("needs a step");
  if (by <= 0 || to < from) throw refusal("does not go up");
  const count = Math.floor((to - from) / by + 1e-9) + 1;
  if (count > LIMITS.sweepPoints) throw refusal(`has more than ${formatNumber(LIMITS.sweepPoints)} values`);
  return countUp(count).map((index) => write(Number((from + index * by).toPrecision(12))));
}

/** Points that meet different loads cannot be ranked by their cost. */
export function variesLoad({ key }: Axis): boolean {
  return /^(load|loadScale|duration|start)\b/.test(key);
}

export function gridSize(axes: Axis[]): number {
  return axes.reduce((size, { values }) => size * values.length, 1);
}

/** A point's place on each axis. The last axis turns fastest. */
export function placesOf(axes: Axis[], point: number): number[] {
  return axes.map(({ values }, index) => Math.floor(point / gridSize(axes.slice(index + 1))) % values.length);
}

export function pointAt(axes: Axis[], places: number[]): number {
  return places.reduce((point, place, index) => point * axes[index].values.length + place, 0);
}

export function settingsAt(axes: Axis[], point: number): Settings {
  const entries = placesOf(axes, point).map((place, index) => [axes[index].key, axes[index].values[place]]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** A value as `--set` would take it. */
export function valueText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** Some points may be invalid, as when a minimum passes a maximum. A misspelt key, or no valid point, is a mistake. */
export function checkGrid(variants: Variants, axes: Axis[]): void {
  let first: InputError | undefined;
  for (let point = 0; point < gridSize(axes); point++) {
    try {
      return void variants.with(settingsAt(axes, point));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      first ??= error;
      if (error.diagnostics.some(({ code }) => code === "unknown-key" || code === "ambiguous-target")) break;
    }
  }
  throw new InputError(
    (first?.diagnostics ?? []).map((each) =>
      each.at?.file === "--set" ? { ...each, at: { ...each.at, file: "--vary" } } : each,
    ),
  );
}
