// Fetches a query by the minute, in as few calls as Datadog allows. It widens a step that is too fine, and does not say so.

import { groupBy, mapValues, omit, sumBy } from "es-toolkit";
import { LRUCache } from "lru-cache";
import { blankSeries, extentOf, mapped, type Series } from "../../input/recording/series.js";
import type { Span } from "../../sim/span.js";
import { maxOf, minOf } from "../../sim/statistics.js";
import type { Datadog, Points } from "./client.js";

export type Tags = Record<string, string>;

export interface Query {
  metric: string;
  /** How the series of one group are joined. */
  across: "sum" | "avg" | "max" | "p50" | "p95" | "p99";
  /** How the points of one step are joined. A `sum` is of a count, and comes back as a rate a second. */
  over: "sum" | "avg" | "max";
  tags: Tags;
  by?: string[];
  /** Over a long range, a point for every five minutes will do. */
  isDetail?: boolean;
  /** It changes only when someone edits it, so the overview may show all that there is. */
  isSetting?: boolean;
  /** It comes from another system, perhaps for several minutes at once. A count of Datadog's own is only silent. */
  isCopied?: boolean;
}

export interface Tagged extends Series {
  tags: Tags;
}

const MINUTE = 60;
const MOST_POINTS = 1440;
const FEWEST_POINTS = 60;
/** No version of the documentation has a lower limit. */
const OVERVIEW_POINTS = 300;
const DETAIL_SECONDS = 300;
/** A series with its points further apart is one that is mostly silent. */
const WIDEST_OWN_STEP_SECONDS = 600;
const MOST_BATCHED_SERIES = 60;
const CACHE_BYTES = 128 * 2 ** 20;

/** As Datadog stores a tag's value. It leaves nothing that could end a filter. */
export function tagValue(text: string): string {
  return text.toLowerCase().replace(/[^a-z\d_:./-]/g, "_");
}

export function textOf({ metric, across, over, tags, by = [] }: Query, stepSeconds = MINUTE): string {
  const filter = Object.entries(tags).map(([key, value]) => `${tagValue(key)}:${tagValue(value)}`);
  const groups = by.length > 0 ? ` by {${by.join(",")}}` : "";
  return `${across}:${metric}{${filter.join(",") || "*"}}${groups}${over === "sum" ? ".as_count()" : ""}.rollup(${over}, ${stepSeconds})`;
}

export function originOf(query: Query): { name: string; query: string } {
  return { name: query.metric, query: textOf(query) };
}

export function wholeMinutes(span: Span): Span {
  return mapValues(span, (seconds) => Math.floor(seconds / MINUTE) * MINUTE);
}

export class DatadogReader {
  private pointsInCall = MOST_POINTS;
  private readonly cache = new LRUCache<string, Tagged[]>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (all) => 1000 + sumBy(all, ({ values }) => values.byteLength),
  });

  constructor(readonly datadog: Datadog) {}

  /** The whole span in one call, which is enough to see what there is. */
  overview(query: Query, span: Span): Promise<Tagged[]> {
    const stepSeconds = MINUTE * Math.ceil((span.toSeconds - span.fromSeconds) / MINUTE / OVERVIEW_POINTS);
    const text = textOf(
      query.isSetting && stepSeconds > DETAIL_SECONDS ? { ...query, over: "avg" } : query,
      stepSeconds,
    );
    return this.cached(`overview ${text}`, span, async () => {
      const all = await this.datadog.query(text, span);
      return seriesIn(all, query, span, Math.max(stepSeconds, spacingOf(all, 10)));
    });
  }

  /** Gets the series of every value of `tag` at once, so that the next workload needs no call. */
  async batched(query: Query, tag: string, span: Span): Promise<Tagged[]> {
    const wide = { ...query, tags: omit(query.tags, [tag]), by: [tag, ...(query.by ?? [])] };
    if ((await this.overview(wide, span)).length > MOST_BATCHED_SERIES) return this.series(query, span);
    return (await this.series(wide, span)).filter(({ tags }) => tags[tag] === tagValue(query.tags[tag]));
  }

  async series(query: Query, span: Span): Promise<Tagged[]> {
    const coarse = await this.overview(query, span);
    const isLong = span.toSeconds - span.fromSeconds > 2 * MOST_POINTS * MINUTE;
    const stepSeconds = query.isDetail && isLong ? DETAIL_SECONDS : MINUTE;
    if (coarse.every((each) => each.stepSeconds <= stepSeconds)) return coarse;
    const isConstant = ({ values }: Series): boolean => values.every((value) => value === values[0]);
    if (query.isSetting && coarse.every(isConstant))
      return coarse.map(({ tags, values }) => ({ tags, ...mapped(blankSeries(span, stepSeconds), () => values[0]) }));
    const extents = coarse.flatMap((each) => extentOf(each) ?? []);
    const used = {
      fromSeconds: Math.max(span.fromSeconds, minOf(extents.map(({ fromSeconds }) => fromSeconds))),
      toSeconds: Math.min(span.toSeconds, maxOf(extents.map(({ toSeconds }) => toSeconds))),
    };
    return this.cached(textOf(query, stepSeconds), span, async () => {
      const all = await this.inParts(query, used, stepSeconds);
      const spacing = query.over !== "sum" || query.isCopied ? spacingOf(all, 10) : 0;
      return seriesIn(
        all,
        query,
        span,
        spacing > stepSeconds && spacing <= WIDEST_OWN_STEP_SECONDS ? spacing : stepSeconds,
      );
    });
  }

  private async inParts(query: Query, { fromSeconds, toSeconds }: Span, stepSeconds: number): Promise<Points[]> {
    const text = textOf(query, stepSeconds);
    // A step that the end cuts short would look like a fall in a count.
    const [first, end] = [fromSeconds, toSeconds].map((seconds) => Math.floor(seconds / stepSeconds) * stepSeconds);
    const all: Points[] = [];
    let [size, isOwnStep] = [this.pointsInCall, false];
    for (let from = first; from < end; ) {
      const part = { fromSeconds: from, toSeconds: Math.min(end, from + size * stepSeconds) };
      const found = await this.datadog.query(text, part);
      const isWide = isWidened(found, part, stepSeconds);
      const points = (part.toSeconds - from) / stepSeconds;
      if (isWide && !isOwnStep && points > FEWEST_POINTS) {
        size = Math.ceil(points / 2);
        continue;
      }
      // If even a short range has the wide step, the series is stored so.
      if (isWide && !isOwnStep) [size, isOwnStep] = [Math.min(this.pointsInCall, OVERVIEW_POINTS), true];
      else if (!isOwnStep && spacingOf(found, 3) === stepSeconds) this.pointsInCall = size;
      all.push(
        ...found.map((each) => ({ ...each, points: each.points.filter(([at]) => at >= from && at < part.toSeconds) })),
      );
      from = part.toSeconds;
    }
    return all;
  }

  private async cached(text: string, span: Span, fetch: () => Promise<Tagged[]>): Promise<Tagged[]> {
    const key = JSON.stringify([text, span]);
    const all = this.cache.get(key) ?? (await fetch());
    this.cache.set(key, all);
    return all;
  }
}

/** The largest step that all the points are on. 0 if there are too few to tell. */
function spacingOf(all: Points[], fewest: number): number {
  const divisor = (a: number, b: number): number => (b === 0 ? a : divisor(b, a % b));
  const gaps = all.flatMap(({ points }) =>
    points.slice(1).map(([seconds], index) => Math.round(seconds - points[index][0])),
  );
  return gaps.length + 1 >= fewest ? gaps.reduce(divisor, 0) : 0;
}

/** A count has no points while nothing happens, so a few points that are far apart show nothing. */
function isWidened(all: Points[], { fromSeconds, toSeconds }: Span, stepSeconds: number): boolean {
  const spacing = spacingOf(all, 3);
  if (spacing > 0 && spacing <= stepSeconds) return false;
  return all.some(
    ({ points, interval = stepSeconds }) =>
      2 * points.length * spacing > toSeconds - fromSeconds ||
      (points.length > 0 && interval > stepSeconds && interval !== 1000 * stepSeconds),
  );
}

function seriesIn(all: Points[], { over }: Query, span: Span, stepSeconds: number): Tagged[] {
  return Object.values(groupBy(all, ({ tags }) => JSON.stringify(Object.entries(tags).sort()))).flatMap((parts) => {
    const series = blankSeries(span, stepSeconds);
    for (const [seconds, value] of parts.flatMap(({ points }) => points))
      series.values[Math.floor((seconds - series.firstSeconds) / stepSeconds)] =
        over === "sum" ? value / stepSeconds : value;
    return extentOf(series) ? [{ ...series, tags: parts[0].tags }] : [];
  });
}
