import type { Diagnostic } from "../../engine/diagnostic.js";
import { plural } from "../../engine/format.js";
import { Problems } from "../diagnostics.js";
import type { TextFile } from "../files.js";
import { matching, readCatalog, seriesInputs, severalSeries } from "./catalog.js";
import { parseClock } from "./cells/dates.js";
import { isMissing } from "./cells/numbers.js";
import { headerSeconds } from "./cells/units.js";
import { open } from "./detect.js";
import { quote, refuse, type SeriesInput, type Track, warn } from "./source.js";
import type { Column, Table } from "./table/layout.js";
import { findTimeColumns } from "./table/times.js";
import { valueColumns } from "./table/tracks.js";
import { readValues } from "./table/values.js";
import type { SeriesOptions } from "./types.js";

type Candidate = Pick<Track, "name" | "aliases" | "secondary"> & { read(): number[] };

/** Reads a column of durations, in seconds. Empty cells are left out; `warnings` hears of that. */
export function readSamples(file: TextFile, options: SeriesOptions, warnings: Diagnostic[] = []): number[] {
  const problems = new Problems();
  const [input] = seriesInputs([file], options, problems);
  const opened = open(input, true);
  const candidates = Array.isArray(opened) ? replyCandidates(input) : tableCandidates(opened);
  if (candidates.length === 0)
    throw refuse(input, "empty-series", "No column holds durations.", "Write one on each line: 0.45 or 450 ms.");
  const chosen = matching(candidates, options.series, file.name);
  if (chosen.length > 1) throw severalSeries(chosen, options.series, file.name, false);
  const values = chosen[0].read();
  const samples = values.filter((value) => !Number.isNaN(value));
  if (samples.length === 0)
    throw refuse(input, "empty-series", `${quote(chosen[0].name)} holds no durations.`, "Check the export.");
  const negative = values.findIndex((value) => value < 0);
  if (negative >= 0) {
    const line = Array.isArray(opened) ? undefined : opened.grid.lines[opened.rows[negative]];
    throw refuse(input, "bad-number", "A duration cannot be negative.", "Correct or remove the row.", line);
  }
  if (samples.length < values.length)
    warn(input, "gaps", `Left out ${plural(values.length - samples.length, "row")} with no duration.`);
  for (const warning of problems.all) warnings.push(warning);
  return samples;
}

function replyCandidates(input: SeriesInput): Candidate[] {
  return readCatalog([input]).entries.map((entry) => ({
    ...entry,
    read: () => entry.parts.flatMap(({ load }) => load().values),
  }));
}

function tableCandidates(table: Table): Candidate[] {
  const time = findTimeColumns(table);
  const dated = time.some(({ type }) => type === "date" || type === "epoch");
  const usable = table.columns.filter((column) => !dated || !time.includes(column));
  const columns = [...valueColumns(table, usable), ...usable.filter(({ type }) => type === "clock")];
  return columns.map((column) => ({
    name: column.name || `column ${column.index + 1}`,
    aliases: [],
    secondary: column.type === "empty" || (time.includes(column) && rises(table, column)),
    read: () =>
      column.type === "clock"
        ? readStopwatch(table, column)
        : readValues(table, column, headerSeconds(column.name) ?? 1),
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
    const message = `${quote(cell)} is not a duration with one meaning.`;
    throw refuse(grid.input, "bad-number", message, "Write 0:01:30, 90s or 1m30s.", grid.lines[row]);
  });
}
