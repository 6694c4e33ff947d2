// Turns counters into rates, and keeps the total. Prometheus' rate() smooths over several scrapes, and loses what a
// new series counted before its first one.
import { formatInstant, formatNumber } from "../../engine/format.js";
import type { RawResult } from "../../input/sources/prometheus.js";
import { narrowed, other, type Selector } from "../../input/sources/promql.js";
import { maxOf, sum } from "../../sim/statistics.js";
import { type Cadence, type Labelled, latest, type Reader } from "./reader.js";
import { timeOf } from "./series.js";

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

/** Rates a second, added up by these labels. */
export async function ratesOf(reader: Reader, counter: Counter, ...by: string[]): Promise<Labelled[]> {
  const { selector, identity, filter = (query: string): string => query } = counter;
  const grid = reader.gridFor(counter);
  const { stepSeconds } = grid;
  const merge = identity ? `max by (${[...identity, ...by].join(", ")})` : `max without (${SCRAPER_LABELS.join(", ")})`;
  const read = (windowSeconds: number, offsetSeconds?: number): string =>
    `${merge} (${latest(selector, windowSeconds, offsetSeconds)})`;
  const now = filter(read(stepSeconds), stepSeconds);
  const before = `(${read(stepSeconds, stepSeconds)} or ${read(LONGEST_GAP_SECONDS + stepSeconds, stepSeconds)})`;
  const growth = `(${now} - ${before} >= 0)`;
  const added = (query: string): string => `sum by (${by.join(", ")}) (${query})`;
  // A series that is new, or was reset, has counted its whole value since the last step.
  const ends = { ...grid, firstSeconds: grid.firstSeconds + stepSeconds, points: grid.points - 1 };
  const [grown, started] = await reader.together([added(growth), added(`${now} unless ${growth}`)], ends);
  const keyOf = ({ labels }: Labelled): string => JSON.stringify(labels);
  const none = new Float64Array(ends.points).fill(Number.NaN);
  // Unless that value is far more than any step has seen: then the counter is an old one that has come into view.
  const believable = counter.alwaysFromZero
    ? 0
    : 10 +
      3 *
        maxOf(
          grown.map(({ values }) => maxOf(values)),
          0,
        );
  return [...new Map([...started, ...grown].map((series) => [keyOf(series), series]))].map(([key, { labels }]) => {
    const [growths, starts] = [grown, started].map(
      (all) => all.find((series) => keyOf(series) === key)?.values ?? none,
    );
    const counts = growths.map((count, index) => (starts[index] <= believable ? (count || 0) + starts[index] : count));
    spreadOverGaps(counts, growths, Math.ceil(LONGEST_GAP_SECONDS / stepSeconds));
    const rates = {
      labels,
      firstSeconds: grid.firstSeconds,
      stepSeconds,
      values: counts.map((count) => count / stepSeconds),
    };
    const doubtful = starts.findIndex(
      (count, index) => count > believable && !Number.isNaN(counts[index - 1] + growths[index - 1]) && index > 0,
    );
    if (doubtful >= 0 && by.length === 0 && !counter.alwaysFromZero) {
      const message = `At ${formatInstant(timeOf(rates, doubtful))}, a series of ${selector.name} starts at ${formatNumber(starts[doubtful])}, which is too much for one step. That first value is not counted.`;
      reader.problems.note("counter-jump", message, "This is right if an old counter began to be scraped then.");
    }
    return rates;
  });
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
