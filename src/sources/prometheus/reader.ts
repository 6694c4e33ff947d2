// Finds series in a Prometheus, and fetches them on the instants at which they were scraped.

import { groupBy, mapValues } from "es-toolkit";
import { remembered } from "../../input/manifest/lookup.js";
import { type Series, timeOf } from "../../input/recording/series.js";
import type { Problems } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import { quantile } from "../../sim/statistics.js";
import { keyOf, type Labels, type Prometheus, type RawResult, type TimeGrid } from "./client.js";
import { latest, narrowed, over, promql, type Selector } from "./promql.js";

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
  private readonly searches = new Map<string, Promise<Found<number> | undefined>>();

  constructor(
    readonly prometheus: Prometheus,
    readonly span: Span,
    readonly problems: Problems,
  ) {}

  /** About this many instants within the span. They are multiples of their step, which some servers insist on. */
  overview(points = SEARCH_POINTS): TimeGrid {
    const { fromSeconds, toSeconds } = this.span;
    const stepSeconds = Math.max(15, Math.ceil((toSeconds - fromSeconds) / points));
    const [first, last] = [fromSeconds, toSeconds].map((seconds) => Math.floor(seconds / stepSeconds));
    return { firstSeconds: (first + 1) * stepSeconds, stepSeconds, points: last - first };
  }

  /** A coarse look that misses no sample: each value is the query over its own step. */
  async survey(points: number, ...queries: LevelQuery[]): Promise<Labelled[][]> {
    const grid = this.overview(points);
    const { stepSeconds } = grid;
    const firstSeconds = grid.firstSeconds - stepSeconds;
    const whole = await this.together(
      queries.map((query) => query(stepSeconds)),
      grid,
    );
    // A server may refuse an instant in the future, so the rest is asked for at the span's own end.
    const restSeconds = this.span.toSeconds - firstSeconds - grid.points * stepSeconds;
    const end = { firstSeconds: this.span.toSeconds, stepSeconds: 1, points: +(restSeconds > 0) };
    const rest = await this.together(
      queries.map((query) => query(restSeconds)),
      end,
    );
    return whole.map((own, index) =>
      Object.values(groupBy([...own, ...rest[index]], ({ labels }) => keyOf(labels))).map((parts) => {
        const values = new Float64Array(grid.points + end.points).fill(Number.NaN);
        for (const part of parts) values.set(part.values, part.stepSeconds === stepSeconds ? 0 : grid.points);
        return { labels: parts[0].labels, firstSeconds, stepSeconds, values };
      }),
    );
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
    const all = candidates.map(({ selector }) => selector);
    const found = await remembered(this.searches, JSON.stringify(all), () => this.search(all));
    return found && { ...found, candidate: candidates[found.candidate] };
  }

  /** Instants are cheap, but miss a series that lives only between two of them. */
  private async search(all: Selector[]): Promise<Found<number> | undefined> {
    const grid = this.overview();
    const atInstants = await this.together(
      all.map((each) => `count(${promql(each)})`),
      grid,
    );
    const isMissed = grid.stepSeconds > USUAL_SCRAPE_SECONDS && atInstants.flat().length === 0;
    const queries = all.map(
      (each): LevelQuery =>
        (seconds) =>
          `count(${over("count_over_time", each, seconds)})`,
    );
    const counts = isMissed ? await this.survey(SEARCH_POINTS, ...queries) : atInstants;
    for (const [index, [count]] of counts.entries()) {
      if (!count) continue;
      const times = timesIn(count).map((seconds) => seconds + (isMissed ? grid.stepSeconds : 0));
      const windowSeconds = Math.max(PROBE_SECONDS, isMissed ? grid.stepSeconds : 0);
      const probeAt = (share: number): Promise<RawResult[]> =>
        this.probe(all[index], Math.min(this.span.toSeconds, times[Math.floor(share * times.length)]), windowSeconds);
      // The interval may have been changed within the span. The longer one leaves no holes.
      const [early, probe] = [await probeAt(0.2), await probeAt(0.9)];
      if (all[index].native && !probe.some(({ native }) => native)) continue;
      const scrapeSeconds = Math.max(scrapeIntervalOf(early) || 0, scrapeIntervalOf(probe) || 0);
      const phaseSeconds = probe.at(0)?.samples.at(-1)?.[0] ?? 0;
      return { candidate: index, probe, scrapeSeconds: scrapeSeconds || USUAL_SCRAPE_SECONDS, phaseSeconds };
    }
    return undefined;
  }

  /** The samples of the few minutes up to this time. */
  async probe(series: Selector, atSeconds: number, windowSeconds = PROBE_SECONDS): Promise<RawResult[]> {
    const results = await this.prometheus.raw(promql(series), windowSeconds, atSeconds);
    return results.map((result) => ({
      ...result,
      labels: { ...result.labels, ...mapValues(series.aliases ?? {}, (stored) => result.labels[stored] ?? "") },
    }));
  }

  /** Instants just after the scrapes, so that a series is not moved later by the time between two of them. */
  gridFor({ scrapeSeconds, phaseSeconds }: Cadence): TimeGrid {
    const { fromSeconds, toSeconds } = this.span;
    const fine = (toSeconds - fromSeconds) / scrapeSeconds <= MOST_FINE_POINTS;
    const stepSeconds = scrapeSeconds * (fine ? 1 : Math.ceil(COARSE_STEP_SECONDS / scrapeSeconds));
    const after = Math.ceil(phaseSeconds + JITTER_SECONDS + 0.1);
    const firstSeconds = after + Math.floor((fromSeconds - after) / scrapeSeconds) * scrapeSeconds;
    // The last point is for a server that moves the instants back to multiples of the step.
    return { firstSeconds, stepSeconds, points: Math.ceil((toSeconds - firstSeconds) / stepSeconds) + 2 };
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

/** One value for each set of these labels, however many times it was scraped. */
export function single(series: Selector, across: "max" | "avg" = "max", ...labels: string[]): LevelQuery {
  const scrapes = series.preferred ? [narrowed(series, ...series.preferred), series] : [series];
  return (seconds) =>
    `(${scrapes.map((each) => `${across} by (${labels.join(", ")}) (${latest(each, seconds)})`).join(" or ")})`;
}

/** The instants at which it is above 0. */
export function timesIn(series: Series): number[] {
  return [...series.values].flatMap((value, index) => (value > 0 ? timeOf(series, index) : []));
}

function scrapeIntervalOf(probe: RawResult[]): number {
  const gaps = probe.flatMap(({ samples }) => samples.slice(1).map(([seconds], index) => seconds - samples[index][0]));
  return Math.max(1, Math.round(quantile(gaps, 0.5)));
}
