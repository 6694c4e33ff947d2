// Shows how a metric file was read.

import { stringify } from "csv-stringify/sync";
import { formatTime, type Inspection, type RecordedSeries, type SeriesDescription } from "../../input/series/index.js";
import { formatDuration } from "../../messages/format.js";
import { safeText } from "../../messages/text.js";

const BARS = "▁▂▃▄▅▆▇█";
const SHOWN = 50;
const KINDS = { level: "a level", count: "a count in each step", counter: "a running total" };

export function formatInspection({ files, format, events, series, unreadable }: Inspection): string {
  const count = series.length + unreadable.length;
  const holds = events === undefined ? `${count} series` : events === 1 ? "1 request" : `${figure(events)} requests`;
  const blocks = [
    safeText(`${files.join(", ")}: ${format}, ${holds}`),
    ...series.slice(0, SHOWN).map(formatSeries),
    ...unreadable.slice(0, SHOWN).map(({ name, reason }) => `${safeText(name)}\n  not read: ${safeText(reason)}`),
  ];
  if (series.length > SHOWN) blocks.push(`And ${series.length - SHOWN} more: narrow with --series, or use --json.`);
  return `${blocks.join("\n\n")}\n`;
}

function formatSeries(series: SeriesDescription): string {
  const { gaps, stepSeconds, firstSeconds, lastSeconds } = series;
  const time = (seconds: number): string => (series.dated ? formatTime(seconds, true) : length(seconds));
  const longest = `the longest ${length(gaps.longestSeconds)} from ${time(gaps.longestAtSeconds ?? 0)}`;
  const rows = [
    ["span", `${time(firstSeconds)} to ${time(lastSeconds)} (${length(lastSeconds + stepSeconds - firstSeconds)})`],
    ["step", `${length(stepSeconds)}, ${figure(series.points)} ${series.points === 1 ? "point" : "points"}`],
    [
      "gaps",
      gaps.count === 0 ? "none" : `${figure(gaps.count)}, over ${figure(gaps.points)} of the points; ${longest}`,
    ],
    ["range", `${figure(series.min)} to ${figure(series.max)}, mean ${figure(series.mean)}`],
    ["peak", time(series.maxAtSeconds)],
    ...(series.kind ? [["kind", KINDS[series.kind]]] : []),
    ["shape", sparkline(series)],
  ];
  return [safeText(series.name), ...rows.map(([label, text]) => `  ${label.padEnd(6)} ${text}`)].join("\n");
}

// From zero, so that a steady metric's jitter does not look like a swing.
function sparkline({ profile, min, max }: SeriesDescription): string {
  const floor = Math.min(0, min);
  const bar = (value: number): string => BARS[Math.round(((value - floor) / (max - floor || 1)) * (BARS.length - 1))];
  return profile.map((value) => (value === null ? "·" : bar(value))).join("");
}

function figure(value: number): string {
  const digits = Math.abs(value) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return value.toLocaleString("en-US", digits);
}

function length(seconds: number): string {
  return seconds < 60 ? `${Number(seconds.toFixed(3))}s` : formatDuration(seconds);
}

/** Its values are written in full, and not rounded as a figure is. */
export function seriesCsv({ dated, seconds, values }: RecordedSeries): string {
  const rows = seconds.map((at, index) => [formatTime(at, dated), values[index]]);
  return stringify([["timestamp", "value"], ...rows]);
}
