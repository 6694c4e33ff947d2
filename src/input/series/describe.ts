// What `inspect` shows of some files.
import type { Diagnostic } from "../../messages/diagnostic.js";
import { InputError, Problems } from "../../messages/problems.js";
import type { TextFile } from "../files/text.js";
import { type Assembled, assemble, choose } from "./assemble.js";
import { type Catalog, type CatalogEntry, readCatalog, seriesInputs } from "./catalog.js";
import { readEvents } from "./events.js";
import type { Gaps } from "./gaps.js";
import { LOAD_TEST_HINT } from "./load-tests/load-test.js";
import { matching } from "./select.js";
import { refuse } from "./source.js";
import type { RecordedEvents, RecordedSeries, SeriesOptions } from "./types.js";

export interface SeriesDescription {
  name: string;
  kind?: RecordedSeries["kind"];
  dated: boolean;
  points: number;
  firstSeconds: number;
  lastSeconds: number;
  stepSeconds: number;
  gaps: Gaps;
  min: number;
  /** Weighted by time. */
  mean: number;
  max: number;
  maxAtSeconds: number;
  /** The highest value in each of up to 60 equal slices of the span; null where the metric is missing. */
  profile: (number | null)[];
}

export interface Inspection {
  files: string[];
  format: string;
  /** The number of rows, if each is one request. The series is then their rate. */
  events?: number;
  series: SeriesDescription[];
  /** The series that a choice would fail on, and why. */
  unreadable: { name: string; reason: string }[];
  warnings: Diagnostic[];
}

const SLICES = 60;

/** Describes the chosen series, or with no single choice every series that the files hold. */
export function inspectSeries(files: TextFile[], options: SeriesOptions): Inspection {
  const problems = new Problems();
  const all = seriesInputs(files, options, problems);
  const names = files.map(({ name }) => name);
  let catalog: Catalog;
  try {
    catalog = readCatalog(all);
    if (catalog.isRequestLog)
      throw refuse(all[0], "events-file", "This is a load test's log, which records each request.", LOAD_TEST_HINT);
  } catch (error) {
    if (!hasCode(error, "events-file")) throw error;
    return { files: names, ...describeEvents(readEvents(files, options), (error as InputError).diagnostics[0]) };
  }
  const chooses = options.series !== undefined || options.sum;
  let choices: CatalogEntry[][];
  try {
    choices = [choose(catalog, all)];
  } catch (error) {
    if (!hasCode(error, "several-series")) throw error;
    choices = matching(catalog.entries, options.series, names[0]).map((entry) => [entry]);
  }
  if (!chooses) {
    const shown = new Set(choices.flat().map(({ name }) => name));
    for (const entry of catalog.entries) if (entry.secondary && !shown.has(entry.name)) choices.push([entry]);
  }
  const series: SeriesDescription[] = [];
  const failures: { name: string; error: InputError }[] = [];
  for (const chosen of choices) {
    try {
      series.push(describe(assemble(catalog.format, chosen, options, problems)));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      failures.push({ name: chosen[0].name, error });
    }
  }
  if (series.length === 0) throw failures[0].error;
  const unreadable = failures.map(({ name, error }) => ({ name, reason: error.message }));
  return { files: names, format: catalog.format, series, unreadable, warnings: problems.all };
}

function hasCode(error: unknown, code: string): boolean {
  return error instanceof InputError && error.diagnostics[0].code === code;
}

function describe({ series, gaps }: Assembled): SeriesDescription {
  const { name, kind, dated, seconds, values, stepSeconds } = series;
  const [firstSeconds, lastSeconds] = [seconds[0], seconds[seconds.length - 1]];
  const slices = Math.min(SLICES, Math.max(seconds.length, Math.round((lastSeconds - firstSeconds) / stepSeconds) + 1));
  const sliceSeconds = (lastSeconds + stepSeconds - firstSeconds) / slices;
  const profile = new Array<number | null>(slices).fill(null);
  let [min, max, maxAtSeconds, area, covered] = [Infinity, -Infinity, firstSeconds, 0, 0];
  values.forEach((value, index) => {
    if (value === null) return;
    const [from, to] = [seconds[index], seconds[index + 1] ?? lastSeconds + stepSeconds];
    min = Math.min(min, value);
    if (value > max) [max, maxAtSeconds] = [value, from];
    area += value * (to - from);
    covered += to - from;
    const end = Math.min(slices, (to - firstSeconds) / sliceSeconds - 1e-6);
    for (let slice = Math.floor((from - firstSeconds) / sliceSeconds + 1e-6); slice < end; slice++)
      profile[slice] = Math.max(profile[slice] ?? value, value);
  });
  const span = { dated, points: seconds.length, firstSeconds, lastSeconds, stepSeconds };
  return { name, kind, ...span, gaps, min, mean: area / covered, max, maxAtSeconds, profile };
}

function describeEvents(events: RecordedEvents, reason: Diagnostic): Omit<Inspection, "files"> {
  const { format, dated, seconds: times } = events;
  const span = times[times.length - 1] - times[0];
  const stepSeconds = [1, 60, 3600].find((step) => span / step <= 1500) ?? 86_400;
  const start = Math.floor(times[0] / stepSeconds) * stepSeconds;
  const slotOf = (time: number): number => Math.floor((time - start) / stepSeconds);
  const counts = new Array<number>(slotOf(times[times.length - 1]) + 1).fill(0);
  for (const time of times) counts[slotOf(time)]++;
  const seconds = counts.map((_, slot) => start + slot * stepSeconds);
  const name = "rows in each step";
  const series = { name, format, dated, seconds, values: counts, stepSeconds, kind: "count" as const, warnings: [] };
  const description = describe({ series, gaps: { count: 0, points: 0, longestSeconds: 0 } });
  const warnings: Diagnostic[] = [{ ...reason, severity: "warning" }, ...events.warnings];
  return { format, events: times.length, series: [description], unreadable: [], warnings };
}
