// Finds series in a Prometheus, and fetches them on the instants at which they were scraped.

import type { Series, Span } from "../../input/recording/series.js";
import type { Problems } from "../../messages/problems.js";
import { quantile } from "../../sim/statistics.js";
import type { Labels, Prometheus, RawResult, TimeGrid } from "./client.js";
import { promql, type Selector } from "./promql.js";

/** How often a series is scraped, and the time of one scrape. */
export interface Cadence {
  scrapeSeconds: number;
  phaseSeconds: number;
}

export interface Found<T> extends Cadence {
  candidate: T;
  /** A few minutes of its samples. */
  probe: RawResult[];
}

export interface Labelled extends Series {
  labels: Labels;
}

/** Builds a query that looks back this far for each series' latest sample. */
export type LevelQuery = (windowSeconds: number) => string;

/** A range with more scrapes than this is fetched by the minute. */
const MOST_FINE_POINTS = 25_000;
const COARSE_STEP_SECONDS = 60;
const SEARCH_POINTS = 200;
const PROBE_SECONDS = 900;
/** Prometheus' own default. */
const USUAL_SCRAPE_SECONDS = 60;
/** How much a scrape may be early or late. */
const JITTER_SECONDS = 1;
const TAG = "hpa_sim_part";

export class SeriesReader {
  constructor(
    readonly prometheus: Prometheus,
    readonly span: Span,
    readonly problems: Problems,
  ) {}

  /** Instants that cover the span with this many points at most, the last of them at its end. */
  overview(points: number): TimeGrid {
    const { fromSeconds, toSeconds } = this.span;
    const stepSeconds = Math.max(15, Math.ceil((toSeconds - fromSeconds) / points));
    const steps = Math.ceil((toSeconds - fromSeconds) / stepSeconds) - 1;
    return { firstSeconds: toSeconds - steps * stepSeconds, stepSeconds, points: steps + 1 };
  }

  /** Several queries in one request. The results of each come apart again. */
  async together(queries: string[], grid: TimeGrid): Promise<Labelled[][]> {
    const tagged = queries.map((query, index) => `label_replace(${query}, "${TAG}", "${index}", "", "")`);
    const results = queries.length > 0 ? await this.prometheus.range(tagged.join(" or "), grid) : [];
    const { firstSeconds, stepSeconds } = grid;
    return queries.map((_, index) =>
      results.flatMap(({ labels: { [TAG]: part, ...labels }, values }) =>
        part === String(index) ? [{ labels, firstSeconds, stepSeconds, values }] : [],
      ),
    );
  }

  /** The first of the candidates that has data in the span. */
  async find<T extends { selector: Selector }>(candidates: T[]): Promise<Found<T> | undefined> {
    const grid = this.overview(SEARCH_POINTS);
    const counts = await this.together(
      candidates.map(({ selector }) => `count(${promql(selector)})`),
      grid,
    );
    const index = counts.findIndex(({ length }) => length > 0);
    if (index < 0) return undefined;
    const times = [...counts[index][0].values].flatMap((count, at) =>
      count > 0 ? grid.firstSeconds + at * grid.stepSeconds : [],
    );
    const probeAt = (share: number): Promise<RawResult[]> =>
      this.prometheus.raw(promql(candidates[index].selector), PROBE_SECONDS, quantile(times, share));
    // The interval may have been changed within the span. The longer one leaves no holes.
    const [early, probe] = [await probeAt(0.2), await probeAt(0.9)];
    const scrapeSeconds = Math.max(scrapeIntervalOf(early) || 0, scrapeIntervalOf(probe) || 0) || USUAL_SCRAPE_SECONDS;
    const phaseSeconds = probe.at(0)?.samples.at(-1)?.[0] ?? 0;
    return { candidate: candidates[index], probe, scrapeSeconds, phaseSeconds };
  }

  /** Instants just after the scrapes, so that a series is not moved later by the time between two of them. */
  gridFor({ scrapeSeconds, phaseSeconds }: Cadence): TimeGrid {
    const { fromSeconds, toSeconds } = this.span;
    const fine = (toSeconds - fromSeconds) / scrapeSeconds <= MOST_FINE_POINTS;
    const stepSeconds = scrapeSeconds * (fine ? 1 : Math.ceil(COARSE_STEP_SECONDS / scrapeSeconds));
    const after = Math.ceil(phaseSeconds + JITTER_SECONDS + 0.1);
    const firstSeconds = after + Math.floor((fromSeconds - after) / scrapeSeconds) * scrapeSeconds;
    return { firstSeconds, stepSeconds, points: Math.ceil((toSeconds - firstSeconds) / stepSeconds) + 1 };
  }

  /** Gauges. Prometheus would carry a sample on for five minutes, which hides a gap and outlasts the data. */
  levels(cadence: Cadence, ...queries: LevelQuery[]): Promise<Labelled[][]> {
    const windowSeconds = cadence.scrapeSeconds + JITTER_SECONDS;
    return this.together(
      queries.map((query) => query(windowSeconds)),
      this.gridFor(cadence),
    );
  }
}

export function latest(selector: Selector, windowSeconds: number, offsetSeconds = 0): string {
  return `last_over_time(${promql(selector)}[${windowSeconds}s]${offsetSeconds > 0 ? ` offset ${offsetSeconds}s` : ""})`;
}

/** One value for each set of these labels, however many times it was scraped. */
export function once(selector: Selector, ...labels: string[]): LevelQuery {
  return (windowSeconds) => `max by (${labels.join(", ")}) (${latest(selector, windowSeconds)})`;
}

function scrapeIntervalOf(probe: RawResult[]): number {
  const gaps = probe.flatMap(({ samples }) => samples.slice(1).map(([seconds], index) => seconds - samples[index][0]));
  return Math.max(1, Math.round(quantile(gaps, 0.5)));
}
