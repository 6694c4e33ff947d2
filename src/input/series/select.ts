// Picks the series that the user means, by a name or a label.
import { didYouMean, inputError } from "../../messages/problems.js";
import { quote, setting, type Track } from "./source.js";

const LISTED = 20;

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
