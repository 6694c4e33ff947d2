// Reads metric series from the files that monitoring systems, spreadsheets and people write.
import { Problems } from "../../messages/problems.js";
import type { TextFile } from "../files/text.js";
import { assemble, choose } from "./assemble.js";
import { readCatalog, seriesInputs } from "./catalog.js";
import type { RecordedSeries, SeriesOptions, SpanOf } from "./types.js";

export { parseInstant } from "./cells/dates.js";
export { isTimeZone } from "./cells/zones.js";
export { type Inspection, inspectSeries, type SeriesDescription } from "./describe.js";
export { readEvents, readEventValues } from "./events.js";
export { readSamples } from "./samples.js";
export { formatTime } from "./source.js";
export type { EventValues, RecordedEvents, RecordedSeries, SeriesOptions, SpanOf } from "./types.js";

/** Reads one series from one or more files. `spanOf` keeps the warnings to the part that will be used. */
export function readSeries(files: TextFile[], options: SeriesOptions, spanOf?: SpanOf): RecordedSeries {
  return read(files, options, false, spanOf);
}

/** Reads a counter, which may reset, as rates a second. With `sum`, each counter's resets are its own. */
export function readCounterRates(files: TextFile[], options: SeriesOptions, spanOf?: SpanOf): RecordedSeries {
  return read(files, options, true, spanOf);
}

function read(files: TextFile[], options: SeriesOptions, asRates: boolean, spanOf?: SpanOf): RecordedSeries {
  const problems = new Problems();
  const all = seriesInputs(files, options, problems);
  const catalog = readCatalog(all);
  const { series } = assemble(catalog.format, choose(catalog, all, asRates), options, problems, { asRates, spanOf });
  return catalog.isRolledUp ? { ...series, isRolledUp: true } : series;
}
