// Lists the series that some files hold between them.
import { inputError, type Problems } from "../../messages/problems.js";
import type { TextFile } from "../files/text.js";
import { isTimeZone } from "./cells/zones.js";
import { open } from "./detect.js";
import { loadTestOf } from "./load-tests/index.js";
import { quote, refuse, type SeriesInput, type Source, type Track } from "./source.js";
import { tableSource } from "./table/tracks.js";
import type { SeriesOptions } from "./types.js";

/** One series, with its part in each file or page. */
export interface CatalogEntry extends Omit<Track, "load"> {
  parts: { file: TextFile; load: Track["load"] }[];
}

export interface Catalog extends Pick<Source, "format" | "defaultCounter" | "isRequestLog" | "isRolledUp"> {
  entries: CatalogEntry[];
}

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
    return (Array.isArray(opened) ? opened : [loadTestOf(opened)?.source() ?? tableSource(opened)]).map((source) => ({
      input,
      source,
    }));
  });
  checkPages(pages);
  const entries = new Map<string, CatalogEntry>();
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
    const message = "The reply has no data, because the query matched nothing.";
    throw refuse(all[0], "empty-series", message, "Check the metric's name, its labels and the time range.");
  }
  const format = [...new Set(pages.map(({ source }) => source.format))].join(", ");
  const { defaultCounter, isRequestLog, isRolledUp } = pages[0].source;
  return { format, entries: [...entries.values()], defaultCounter, isRequestLog, isRolledUp };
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
