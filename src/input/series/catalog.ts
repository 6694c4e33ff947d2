// Lists the series that some files hold between them, and picks those that the user means.
import { didYouMean, inputError, type Problems } from "../diagnostics.js";
import type { TextFile } from "../files.js";
import { isTimeZone } from "./cells/zones.js";
import { open } from "./detect.js";
import { quote, refuse, type SeriesInput, type Source, setting, type Track } from "./source.js";
import { tableSource } from "./table/tracks.js";
import type { SeriesOptions } from "./types.js";

/** One series, with its part in each file or page. */
export interface Entry extends Omit<Track, "load"> {
  parts: { file: TextFile; load: Track["load"] }[];
}

export interface Catalog {
  format: string;
  entries: Entry[];
}

const LISTED = 20;

export function seriesInputs(files: TextFile[], options: SeriesOptions, problems: Problems): SeriesInput[] {
  if (files.length === 0) throw inputError("empty-series", "No file is given.", "Name at least one.");
  if (options.timezone !== undefined && !isTimeZone(options.timezone)) {
    const hint = "Use an IANA name such as Europe/Berlin, or an offset such as +01:00.";
    throw inputError("invalid-value", `${quote(options.timezone)} is not a time zone.`, hint);
  }
  return files.map(({ name, text }) => ({ file: { name, text: text.replace(/^\ufeff+/, "") }, options, problems }));
}

export function readCatalog(all: SeriesInput[]): Catalog {
  const pages = all.flatMap((input) => {
    const opened = open(input);
    return (Array.isArray(opened) ? opened : [tableSource(opened)]).map((source) => ({ input, source }));
  });
  checkPages(pages);
  const entries = new Map<string, Entry>();
  for (const { input, source } of pages) {
    const counts = new Map<string, number>();
    for (const { load, ...track } of source.tracks) {
      // Two columns with one name are two series.
      const count = (counts.get(track.name) ?? 0) + 1;
      counts.set(track.name, count);
      const name = count > 1 ? `${track.name} #${count}` : track.name;
      const entry = entries.get(name) ?? { ...track, name, parts: [] };
      entries.set(name, entry);
      entry.secondary &&= track.secondary;
      entry.parts.push({ file: input.file, load });
      const first = entries.get(track.name);
      if (count === 2 && first) first.aliases = [...first.aliases, `${track.name} #1`];
    }
  }
  if (entries.size === 0) {
    const message = "The reply holds no data: the query matched nothing.";
    throw refuse(all[0], "empty-series", message, "Check the metric's name, its labels and the time range.");
  }
  return { format: [...new Set(pages.map(({ source }) => source.format))].join(", "), entries: [...entries.values()] };
}

function checkPages(pages: { input: SeriesInput; source: Source }[]): void {
  const last = pages.map(({ source }) => source).filter(({ continuedBy }) => !continuedBy);
  // Google's last page can be a bare `{}`.
  const isEnded = (page: Source): boolean =>
    last.some((end) => end.format === "JSON" || (end.format === page.format && canFollow(end, page)));
  const cut = pages.findLast(({ source }) => source.continuedBy && !isEnded(source));
  if (!cut) return;
  const message = `The reply is cut off: ${cut.source.continuedBy} says that more pages follow.`;
  throw refuse(cut.input, "cut-off-page", message, "Fetch the other pages, and give all of the files together.");
}

/** Pages run one way through time. So a whole export of a later day cannot be the end of pages that run backwards. */
function canFollow(end: Source, page: Source): boolean {
  const [times, later] = [page, end].map(({ tracks }) => tracks.map(({ load }) => load().seconds));
  const ordered = times.find(({ length }) => length > 1);
  const rest = later.flat();
  if (!ordered || rest.length === 0) return true;
  const direction = Math.sign(ordered[1] - ordered[0]);
  return rest.some((seconds) => direction * (seconds - ordered[0]) >= 0);
}

type Named = Pick<Track, "name" | "aliases" | "secondary">;

/** The series that `series` matches best, or with no `series` all that are not secondary. */
export function matching<T extends Named>(entries: T[], series: string | undefined, file: string): T[] {
  if (series === undefined) return primary(entries);
  const wanted = fold(series);
  const terms = series
    .split(/[{},]|\s(?![=:])/)
    .map(fold)
    .filter(Boolean);
  const tiers: ((entry: T) => boolean)[] = [
    ({ name }) => name === series,
    ({ name }) => fold(name) === wanted,
    (entry) => namesOf(entry).includes(wanted),
    (entry) => terms.length > 0 && terms.every((term) => namesOf(entry).includes(term)),
    (entry) => namesOf(entry).some((name) => name.includes(wanted)),
  ];
  for (const tier of tiers) {
    const found = entries.filter(tier);
    if (found.length > 0) return primary(found);
  }
  const names = entries.slice(0, 1000).map(({ name }) => name.slice(0, 200));
  throw inputError("unknown-series", `No series matches ${quote(series)}.`, didYouMean(series, names), { file });
}

/** Whether a series has the text anywhere in its name or labels. */
export function mentions(entry: Named, series: string): boolean {
  return namesOf(entry).some((name) => name.includes(fold(series)));
}

function primary<T extends Named>(entries: T[]): T[] {
  const found = entries.filter(({ secondary }) => !secondary);
  return found.length > 0 ? found : entries;
}

// Quotes and the choice of = or : are not worth a failed match.
function fold(text: string): string {
  return text.normalize().toLowerCase().replace(/["']/g, "").replaceAll(":", "=").trim();
}

function namesOf({ name, aliases }: Named): string[] {
  // A Grafana legend can be a whole label set.
  const labels = [...name.slice(0, 2000).matchAll(/\b\w+="([^"]*)"/g)].flat();
  return [name, ...aliases, ...labels].map(fold);
}

export function severalSeries(entries: Named[], series: string | undefined, file: string, canSum = true): Error {
  const names = entries.slice(0, LISTED).map(({ name }) => name.slice(0, 200));
  const more = entries.length > LISTED ? `; and ${entries.length - LISTED} more` : "";
  const lead =
    series === undefined ? `There are ${entries.length} series` : `${quote(series)} matches ${entries.length} series`;
  const sum = canSum ? `, or add them up with ${setting("sum", "true")}` : "";
  const hint = `Choose one by a part of its name with ${setting("series", "NAME")}${sum}.`;
  return inputError("several-series", `${lead}: ${names.join("; ")}${more}.`, hint, { file });
}
