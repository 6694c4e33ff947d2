// Ticks are chosen here, not by Vega, so that they read as a scenario is written and depend on no zone or locale.

import type { Axis } from "vega-lite/types_unstable/axis.js";
import { formatDuration, formatInstant, formatNumber } from "../../messages/format.js";
import type { Span } from "../../sim/span.js";
import { DAY } from "../../sim/span.js";
import { type Clock, isMarker, type Panel, type Series, type Unit } from "./panel.js";

const TIME_STEPS = [
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count, count * 60]),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3600),
  ...[1, 2, 7, 14, 28, 56, 91, 182, 364].map((days) => days * DAY),
].sort((a, b) => a - b);
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const TIME_TICK_PIXELS = 72;
const VALUE_TICK_PIXELS = 20;

/** A linear axis would press the usual values flat once the peak is this many times higher. */
const LOG_SCALE_RATIO = 25;

/** Up to this many pods, a single one shows on any axis that makes room for the limit. */
const SMALL_FLEET = 5;

export interface ValueScale {
  top: number;
  /** Set for a logarithmic scale, which is linear below this so that it can show zero. */
  linearBelow?: number;
  ticks: number[];
}

export function timeAxis({ startEpochSeconds }: Clock, { fromSeconds, toSeconds }: Span, width: number): Axis {
  const least = ((toSeconds - fromSeconds) * TIME_TICK_PIXELS) / width;
  const step = TIME_STEPS.find((each) => each >= least) ?? least;
  // The epoch was a Thursday, and weeks start on Monday.
  const origin = startEpochSeconds === undefined ? 0 : startEpochSeconds - 4 * DAY;
  const ticks: number[] = [];
  for (let at = Math.ceil((origin + fromSeconds) / step) * step - origin; at <= toSeconds; at += step) ticks.push(at);
  const labelOf = (seconds: number, index: number): string => {
    if (startEpochSeconds === undefined) return formatDuration(seconds);
    const instant = formatInstant(startEpochSeconds + seconds);
    const day = `${Number(instant.slice(8, 10))} ${MONTHS[Number(instant.slice(5, 7)) - 1]}`;
    const time = instant.slice(11, step < 60 ? 19 : 16);
    return /^[0:]+$/.test(time) ? day : index === 0 ? `${day} ${time}` : time;
  };
  return { ...labelled(ticks, labelOf), labelFlush: true, labelOverlap: "greedy", grid: true };
}

export function valueAxis({ ticks }: ValueScale, unit: Unit): Axis {
  const axis = labelled(ticks, (value) => (value === 0 ? "0" : formatValue(value, unit)));
  return { ...axis, domain: false, ticks: false, labelPadding: 6, labelOverlap: false };
}

function labelled(values: number[], labelOf: (value: number, index: number) => string): Axis {
  const labelExpr = `${JSON.stringify(values.map(labelOf))}[indexof(${JSON.stringify(values)}, datum.value)]`;
  return { values, labelExpr, title: null };
}

export function formatValue(value: number, unit: Unit): string {
  if (unit === "seconds") return formatDuration(value);
  if (unit === "percent") return `${formatNumber(value)}%`;
  if (unit === "cores") return `${formatNumber(value * 1000)}m`;
  if (unit === "bytes") return `${formatNumber(value / 2 ** 20)}Mi`;
  const [size, suffix] = value >= 1e9 ? [1e9, "G"] : value >= 1e6 ? [1e6, "M"] : value >= 1e5 ? [1e3, "k"] : [1, ""];
  return `${formatNumber(value / size)}${suffix}${unit === "rate" ? "/s" : ""}`;
}

export function peakOf({ values, upper = values }: Series): number {
  let peak = 0;
  for (let row = 0; row < upper.length; row++) if (upper[row] > peak && upper[row] < Infinity) peak = upper[row];
  return peak;
}

/** The scale for a panel whose series are already cut down to the span. */
export function valueScale({ series, unit, height, ceiling = Infinity }: Panel, span: Span): ValueScale {
  const firm = series.filter(({ mayOverflow }) => !mayOverflow);
  const highest = Math.max(0, ...firm.map(peakOf));
  const levelFor = (share: number): number =>
    Math.max(0, ...firm.filter((each) => !isMarker(each)).map((each) => level(each, span, share)));
  const usual = levelFor(0.75);
  const logarithmic = usual > 0 && highest > LOG_SCALE_RATIO * usual;
  const limit = logarithmic ? Infinity : Math.max(ceiling, levelFor(0.95));
  const firmPeak = Math.min(limit, highest);
  const room = Math.max(firmPeak, SMALL_FLEET) * (logarithmic ? 10 : 2.5);
  const peak = Math.max(firmPeak, ...series.map(peakOf).filter((each) => each <= Math.min(room, limit))) || 1;
  const most = Math.max(2, Math.floor(height / VALUE_TICK_PIXELS));
  const size = unit === "bytes" ? 2 ** 20 : 1;
  if (!logarithmic) {
    const least = Math.max(peak / (most + 0.5), unit === "count" ? 1 : 0);
    const step =
      (unit === "seconds" && least > 1 && TIME_STEPS.find((each) => each >= least)) || roundUp(least / size) * size;
    const top = peak * 1.08;
    return { top, ticks: Array.from({ length: Math.floor(top / step) + 1 }, (_, index) => exact(index * step)) };
  }
  const lowest = Math.max(unit === "count" ? 1 : 0, size * 10 ** Math.floor(Math.log10(usual / size / 3)));
  const top = peak * 1.4;
  const powers = Array.from({ length: Math.floor(Math.log10(top / lowest)) + 1 }, (_, n) => exact(lowest * 10 ** n));
  const marks = unit === "seconds" ? [0.01, 0.1, 1, 10, 60, 600, 3600, 6 * 3600, DAY, 10 * DAY] : powers;
  const within = marks.filter((mark) => mark >= lowest && mark <= top);
  const stride = Math.ceil(within.length / (most + 1));
  return { top, linearBelow: lowest / 2, ticks: [0, ...within.filter((_, index) => index % stride === stride - 1)] };
}

/** The value that the series stays under for this share of the span. */
function level({ seconds, values }: Series, { fromSeconds, toSeconds }: Span, share: number): number {
  const held = Array.from(values, (value, row) => ({
    value,
    seconds: (seconds[row + 1] ?? toSeconds) - Math.max(fromSeconds, seconds[row]),
  })).filter(({ value }) => !Number.isNaN(value));
  let left = share * held.reduce((total, each) => total + each.seconds, 0);
  for (const each of held.sort((a, b) => a.value - b.value)) {
    left -= each.seconds;
    if (left <= 0) return each.value;
  }
  return 0;
}

/** The next of 1, 2, 5, 10, 20 and so on. */
function roundUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 5].find((digit) => digit * power >= value) ?? 10) * power;
}

function exact(value: number): number {
  return Number(value.toPrecision(12));
}
