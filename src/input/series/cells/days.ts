// A date with no time of day, in the forms and languages that exports use.

import { LRUCache } from "lru-cache";
import { loadLuxon } from "../../on-demand.js";

export type DateOrder = "dmy" | "mdy";

const LOCALES = ["en-US", "en-GB", "de", "fr", "es"];
/** A month's name has a form inside a date, and in some languages another by itself. */
const MONTHS = ["MMM", "MMMM", "LLL"];
const YEARS = ["yyyy", "yy"];
const NAMED = MONTHS.flatMap((month) => [
  ...YEARS.flatMap((year) => [`d ${month} ${year}`, `${month} d ${year}`]),
  `yyyy ${month} d`,
]);
const ORDERED = { dmy: YEARS.map((year) => `d M ${year}`), mdy: YEARS.map((year) => `M d ${year}`) };

/** A column repeats each date many times, and the library takes far longer over a date than this does. */
const known = new LRUCache<string, { seconds?: number }>({ max: 1000 });

/** Epoch seconds of its midnight, as if in UTC. One such as 03/02/2026 needs `order`. */
export function parseDay(text: string, order?: DateOrder): number | undefined {
  const id = `${order} ${text}`;
  const found = known.get(id) ?? { seconds: read(text, order) };
  known.set(id, found);
  return found.seconds;
}

function read(text: string, order?: DateOrder): number | undefined {
  // German Excel has a short form for March that no locale lists.
  const words = text
    .replace(/\bmrz\b/i, "Mär")
    .replace(/(?<=\d)(?:st|nd|rd|th)\b/i, "")
    .split(/[ ,./年月日-]+/)
    .filter(Boolean);
  const isNamed = words.some((word) => /\p{L}/u.test(word));
  // Three bare numbers, or a decimal number, are not a date.
  const isDate = isNamed || /^\d+([-/.]) ?\d+\1 ?\d+\.?$|^\d+年/.test(text);
  if (words.length !== 3 || !isDate || words.filter((word) => /^\d+$/.test(word)).length < 2) return undefined;
  const formats = isNamed ? NAMED : ["yyyy M d", ...(order ? ORDERED[order] : [])];
  const { DateTime } = loadLuxon();
  for (const locale of isNamed ? LOCALES : LOCALES.slice(0, 1))
    for (const format of formats) {
      const day = DateTime.fromFormat(words.join(" "), format, { zone: "utc", locale });
      if (day.isValid) return day.year < 1900 ? undefined : day.toSeconds();
    }
  return undefined;
}
