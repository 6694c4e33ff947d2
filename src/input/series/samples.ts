import type { Diagnostic } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { Problems } from "../../messages/problems.js";
import type { TextFile } from "../files/text.js";
import { readCatalog, seriesInputs } from "./catalog.js";
import { parseClock } from "./cells/dates.js";
import { isMissing } from "./cells/numbers.js";
import { scale } from "./cells/units.js";
import { open } from "./detect.js";
import { durationUnitOf } from "./duration-unit.js";
import { loadTestOf } from "./load-tests/index.js";
import { matching, severalSeries } from "./select.js";
import { type DurationColumn, quote, refuse, type SeriesInput, warn } from "./source.js";
import type { Column, Table } from "./table/layout.js";
import { findTimeColumns } from "./table/times.js";
import { valueColumns } from "./table/tracks.js";
import { readDurations } from "./table/values.js";
import type { SeriesOptions } from "./types.js";

/** Reads a column of durations, in seconds. Empty cells are left out; `warnings` hears of that. */
export function readSamples(file: TextFile, options: SeriesOptions, warnings: Diagnostic[] = []): number[] {
  const problems = new Problems();
  const [input] = seriesInputs([file], options, problems);
  const opened = open(input, true);
  const loadTest = Array.isArray(opened) ? undefined : loadTestOf(opened);
  const candidates = Array.isArray(opened)
    ? replyCandidates(input)
    : (loadTest?.durations() ?? tableCandidates(opened));
  if (candidates.length === 0)
    throw refuse(input, "empty-series", "No column contains durations.", "Write one on each line: 0.45 or 450 ms.");
  const chosen = matching(candidates, options.series, file.name);
  if (chosen.length > 1) throw severalSeries(chosen, options.series, file.name, false);
  const { values, lines } = chosen[0].read();
  const samples = values.filter((value) => !Number.isNaN(value));
  if (samples.length === 0)
    throw refuse(input, "empty-series", `${quote(chosen[0].name)} contains no durations.`, "Check the export.");
  const negative = values.findIndex((value) => value < 0);
  if (negative >= 0)
    throw refuse(
      input,
      "bad-number",
      "A duration cannot be negative.",
      "Correct or remove the row.",
      lines?.[negative],
    );
  if (loadTest) {
    const message = "A load test's response times include the network and any wait for a free pod.";
    problems.note("response-times", message, "Take work times from a test at low load.", { file: file.name });
  }
  if (samples.length < values.length)
    warn(input, "gaps", `Left out ${plural(values.length - samples.length, "row")} with no duration.`);
  for (const warning of problems.all) warnings.push(warning);
  return samples;
}

function replyCandidates(input: SeriesInput): DurationColumn[] {
  return readCatalog([input]).entries.map((entry) => ({
    ...entry,
    read: () => {
      const values = entry.parts.flatMap(({ load }) => load().values);
      const example = { text: String(values.find(Boolean) ?? 0) };
      // A label such as quantile="0.5" or region="us" says nothing of the unit.
      const unitSeconds = durationUnitOf(input, entry.name.replace(/\{.*/, ""), entry.unitSeconds, example);
      return { values: values.map((value) => scale(value, unitSeconds)) };
    },
  }));
}

function tableCandidates(table: Table): DurationColumn[] {
  const time = findTimeColumns(table);
  const dated = time.some(({ type }) => type === "date" || type === "epoch");
  const usable = table.columns.filter((column) => !dated || !time.includes(column));
  const columns = [...valueColumns(table, usable), ...usable.filter(({ type }) => type === "clock")];
  return columns.map((column) => ({
    name: column.name || `column ${column.index + 1}`,
    aliases: [],
    secondary: column.type === "empty" || (time.includes(column) && rises(table, column)),
    read: () => (column.type === "clock" ? { values: readStopwatch(table, column) } : readDurations(table, column)),
  }));
}

// A column named `time` is the rows' clock if it never falls. If it does, it may well be the durations.
function rises({ grid, rows }: Table, column: Column): boolean {
  if (column.type === "clock") return true;
  const at = (index: number): number => Number.parseFloat(grid.cell(rows[index], column.index));
  return rows.every((_, index) => index === 0 || at(index) >= at(index - 1));
}

function readStopwatch({ grid, rows }: Table, column: Column): number[] {
  return rows.map((row) => {
    const cell = grid.cell(row, column.index);
    // 1:30 could be hours or minutes.
    const seconds = isMissing(cell) ? Number.NaN : /:.*[:.]/.test(cell) ? parseClock(cell) : undefined;
    if (seconds !== undefined) return seconds;
    const message = `${quote(cell)} could mean hours and minutes, or minutes and seconds.`;
    throw refuse(grid.input, "bad-number", message, "Write 0:01:30, 90s or 1m30s.", grid.lines[row]);
  });
}
