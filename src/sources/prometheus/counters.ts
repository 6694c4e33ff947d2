// Turns counters into rates, and keeps the total. Prometheus' rate() smooths over several scrapes, and loses what a
// new series counted before its first one.

import type { Series } from "../../input/recording/series.js";
import { formatInstant, formatNumber } from "../../messages/format.js";
import { maxOf, sum } from "../../sim/statistics.js";
import type { RawResult } from "./client.js";
import { narrowed, other, type Selector } from "./promql.js";
import { type Cadence, latest, type SeriesReader } from "./reader.js";

export interface Counter extends Cadence {
  selector: Selector;
  /** The labels that tell its series apart. Unset: all but those of the scraper. */
  identity?: string[];
  /** Each series is seen at 0 before it counts anything, so a first value above 0 is from before the span. */
  alwaysFromZero?: boolean;
  /** Narrows a query to the series that count. */
  filter?: (query: string, windowSeconds: number) => string;
}

/** Two jobs, or the two servers of a pair, that scrape one target differ in these. */
export const SCRAPER_LABELS = ["job", "prometheus", "prometheus_replica", "replica", "__replica__"];
/** What was counted during a gap up to this long is spread over it. */
const LONGEST_GAP_SECONDS = 900;

/** A query for each of the counter's series: its latest value within the window. */
export function readingOf({ selector, identity }: Counter, windowSeconds: number, offsetSeconds = 0): string {
  const merge = identity ? `max by (${identity.join(", ")})` : `max without (${SCRAPER_LABELS.join(", ")})`;
  return `${merge} (${latest(selector, windowSeconds, offsetSeconds)})`;
}

/** The rate a second of all its series together. Undefined if it has none. */
export async function rateOf(reader: SeriesReader, counter: Counter): Promise<Series | undefined> {
  const { firstSeconds, stepSeconds, points } = reader.gridFor(counter);
  const reading = readingOf(counter, stepSeconds);
  const now = counter.filter?.(reading, stepSeconds) ?? reading;
  const before = [stepSeconds, stepSeconds + LONGEST_GAP_SECONDS].map((window) =>
    readingOf(counter, window, stepSeconds),
  );
  const growth = `(${now} - (${before.join(" or ")}) >= 0)`;
  // A series that is new, or was reset, has counted its whole value since the last step.
  const queries = [`sum(${growth})`, ...(counter.alwaysFromZero ? [] : [`sum(${now} unless ${growth})`])];
  const ends = { firstSeconds: firstSeconds + stepSeconds, stepSeconds, points: points - 1 };
  const [[grown], [started] = []] = await reader.together(queries, ends);
  if (!grown && !started) return undefined;
  const [growths, starts] = [grown, started].map(
    (each) => each?.values ?? new Float64Array(ends.points).fill(Number.NaN),
  );
  // Unless that value is far more than any step has seen: then the counter is an old one that has come into view.
  const believable = 10 + 3 * maxOf(growths, 0);
  const counts = growths.map((count, index) => (starts[index] <= believable ? (count || 0) + starts[index] : count));
  const jump = starts.findIndex((count, index) => count > believable && Number.isFinite(growths[index - 1]));
  if (jump >= 0) {
    const message = `At ${formatInstant(firstSeconds + jump * stepSeconds)}, a series of ${counter.selector.name} starts at ${formatNumber(starts[jump])}, which is too much for one step. That first value is not counted.`;
    reader.problems.note("counter-jump", message, "This is right if an old counter began to be scraped then.");
  }
  spreadOverGaps(counts, growths, Math.ceil(LONGEST_GAP_SECONDS / stepSeconds));
  return { firstSeconds, stepSeconds, values: counts.map((count) => count / stepSeconds) };
}

/** After missed scrapes, one step holds the growth of all of them. */
function spreadOverGaps(counts: Float64Array, growths: Float64Array, longest: number): void {
  for (let [index, gap] = [0, 0]; index < counts.length; index++) {
    if (Number.isNaN(counts[index])) {
      gap++;
      continue;
    }
    if (gap > 0 && gap <= longest && !Number.isNaN(growths[index]))
      counts.fill(counts[index] / (gap + 1), index - gap, index + 1);
    gap = 0;
  }
}

/** Leaves out each job that scrapes what another does, under other labels: the same targets, or the same totals. */
export function withoutDuplicateJobs(selector: Selector, probe: RawResult[]): Selector {
  const jobs = [...new Set(probe.map(({ labels }) => labels.job ?? ""))].map((job) => {
    const own = probe.filter(({ labels }) => (labels.job ?? "") === job);
    const targets = new Set(own.flatMap(({ labels: { instance, pod } }) => [instance, pod].filter(Boolean)));
    const distinct = new Map(
      own.map(({ labels, samples }) => [
        JSON.stringify(Object.entries(labels).filter(([label]) => !SCRAPER_LABELS.includes(label))),
        samples.at(-1)?.[1] ?? 0,
      ]),
    );
    return { job, targets, series: [...distinct.keys()], total: sum([...distinct.values()]) };
  });
  jobs.sort((a, b) => b.total - a.total);
  const duplicates = jobs.filter(({ targets, series, total }, index) =>
    jobs.slice(0, index).some(
      (first) =>
        // Series that differ in their job alone are merged by the query, so that each fills the other's gaps.
        !series.every((key) => first.series.includes(key)) &&
        ([...targets].some((target) => first.targets.has(target)) || total > 0.98 * first.total),
    ),
  );
  return narrowed(selector, ...duplicates.map(({ job }) => other("job", job)));
}
