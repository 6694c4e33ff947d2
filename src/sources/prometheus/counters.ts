// Turns counters into rates, and keeps the total. Prometheus' rate() smooths over several scrapes, and loses what a
// new series counted before its first one.

import type { Series } from "../../input/recording/series.js";
import { formatInstant, formatNumber } from "../../messages/format.js";
import { maxOf } from "../../sim/statistics.js";
import { type Copies, REPLICA_LABELS } from "./copies.js";
import { latest, type Selector } from "./promql.js";
import type { Cadence, SeriesReader } from "./reader.js";

export interface Counter extends Cadence, Copies {
  /** A series that several of them match counts once. */
  selectors: Selector[];
  /** The labels that tell its series apart, where several processes may each report the same one. */
  identity?: string[];
  /** A series' first value was not counted within the span: it is an offset, or it would have been seen at 0. */
  ignoresFirstValues?: boolean;
  /** Narrows a query to the series that count. */
  filter?: (query: string, windowSeconds: number) => string;
  /** The larger counter that this is a part of, as failures are of requests, and its highest rate if that is known. */
  whole?: { selectors: Selector[]; peak?: number };
}

/** What was counted during a gap up to this long is spread over it. */
const LONGEST_GAP_SECONDS = 900;

/** A query for each of the counter's series: its latest value within the window. */
export function readingOf(counter: Counter, windowSeconds: number, offsetSeconds = 0): string {
  const { selectors, identity, copies } = counter;
  // Kafka's exporter gives -1 for a partition with no committed offset.
  const values = selectors.map((each) => `${latest(each, windowSeconds, offsetSeconds)} >= 0`).join(" or ");
  if (identity) return `max by (${identity.join(", ")}) (${values})`;
  if (!copies) return `max without (job, ${REPLICA_LABELS.join(", ")}) (${values})`;
  return `max by (${copies.alike.join(", ")}) (sum by (${[...copies.alike, ...copies.apart, ...REPLICA_LABELS].join(", ")}) (${values}))`;
}

/** What each series has counted since it was last seen; the same for those that had missed a step; and those that are new or were reset. */
function changesOf(counter: Counter, stepSeconds: number): Record<"now" | "grown" | "late" | "started", string> {
  const reading = readingOf(counter, stepSeconds);
  const now = counter.filter?.(reading, stepSeconds) ?? reading;
  const before = [stepSeconds, stepSeconds + LONGEST_GAP_SECONDS].map((window) =>
    readingOf(counter, window, stepSeconds),
  );
  const grown = `(${now} - (${before.join(" or ")}) >= 0)`;
  return {
    now,
    grown,
    late: `((${now} unless ${before[0]}) - ${before[1]} >= 0)`,
    started: `(${now} unless ${grown})`,
  };
}

/** The rate a second of all its series together. Undefined if it has none. */
export async function rateOf(reader: SeriesReader, counter: Counter): Promise<Series | undefined> {
  const { firstSeconds, stepSeconds, points } = reader.gridFor(counter);
  const ends = { firstSeconds: firstSeconds + stepSeconds, stepSeconds, points: points - 1 };
  const sumsOf = async (...queries: string[]): Promise<Float64Array[]> =>
    (
      await reader.together(
        queries.map((query) => `sum(${query})`),
        ends,
      )
    ).map(([series]) => series?.values ?? new Float64Array(ends.points).fill(Number.NaN));
  const { now, grown, late, started } = changesOf(counter, stepSeconds);
  const [growths, lates, starts = growths.map(() => Number.NaN)] = await sumsOf(
    grown,
    late,
    ...(counter.ignoresFirstValues ? [] : [started]),
  );
  if (![growths, starts].some((values) => values.some(Number.isFinite))) return undefined;

  // A series that is new has counted its whole value since the last step, unless that is far more than any step has
  // seen. It is then an old counter that has come into view, or a burst under a new label such as a status.
  const most = Math.max(maxOf(growths, 0), (counter.whole?.peak ?? 0) * stepSeconds);
  const isJump = (count: number): boolean => count > 10 + 3 * most;
  // A process that was being scraped already would have shown an old counter.
  const scraped = changesOf(
    { ...counter, selectors: counter.whole?.selectors ?? counter.selectors },
    stepSeconds,
  ).grown;
  const [bursts = []] =
    counter.target && starts.some(isJump)
      ? await sumsOf(`${started} and on (${counter.target.join(", ")}) ${scraped}`)
      : [];
  const believed = starts.map((count, index) =>
    !isJump(count) ? count : bursts[index] <= 1000 + 100 * most ? bursts[index] : Number.NaN,
  );
  const counts = growths.map((count, index) => (believed[index] >= 0 ? (count || 0) + believed[index] : count));
  const jump = starts.findIndex(
    (count, index) =>
      isJump(count - (believed[index] || 0)) && (growths[index - 1] >= 0 || (index > 0 && counter.whole !== undefined)),
  );
  if (jump >= 0) {
    const message = `At ${formatInstant(firstSeconds + jump * stepSeconds)}, a series of ${counter.selectors[0].name} starts at ${formatNumber(starts[jump])}, which is too much for one step. That first value is not counted.`;
    reader.problems.warn(
      "counter-jump",
      message,
      "If its process was at work before then, the load was higher than this recording has it.",
    );
  }
  if (lates.some(Number.isFinite)) {
    const [present] = await sumsOf(`count(${now})`);
    spreadOverGaps(counts, lates, present, Math.ceil(LONGEST_GAP_SECONDS / stepSeconds));
  }
  return { firstSeconds, stepSeconds, values: counts.map((count) => count / stepSeconds) };
}

/** After missed scrapes, one step holds the growth of all of them. The gap is where fewer series were `present`. */
function spreadOverGaps(counts: Float64Array, lates: Float64Array, present: Float64Array, longest: number): void {
  for (const [index, late] of lates.entries()) {
    if (Number.isNaN(late)) continue;
    let first = index;
    while (first > 0 && index - first < longest && !(present[first - 1] >= present[index])) first--;
    counts[index] -= late;
    for (let step = first; step <= index; step++) counts[step] = (counts[step] || 0) + late / (index - first + 1);
  }
}
