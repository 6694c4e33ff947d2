// Pods that can take no more load show it as a flat line, whatever holds them back: a limit, one thread or a pool of workers.

import { groupBy, mapValues, sumBy } from "es-toolkit";
import { saturationOf } from "../../checks/risks/strain.js";
import { arrivalsOf, type Track } from "../../checks/risks/track.js";
import { mapped, meanOver, type Series, timeOf, valueAt } from "../../input/recording/series.js";
import type { Span } from "../../sim/span.js";
import { DAY, lengthOf } from "../../sim/span.js";
import { meanOfKnown, quantile } from "../../sim/statistics.js";

export interface CappedTrack extends Track {
  /** What a pod used while it could take no more. */
  ceilingCores?: number;
}

/** Values within this share of one another are flat. */
const FLAT = 0.02;
/** A ceiling is flat for this many seconds, and for this many times as long as the load ever was before. */
const SHORTEST = { seconds: 1800, timesBefore: 3 };
const SLOT_SECONDS = 900;
/** With less of the time below the ceiling, nothing shows the level of the traffic. */
const LEAST_SHARE_BELOW = 0.1;

/** Undefined unless the pods got through the same load for a long time, while they were as busy as they had ever been. */
export function ceilingOf(before: Track, since: Track): number | undefined {
  const [saturation, old] = [saturationOf(before), arrivalsOf(before.scenario)];
  const usual = longestFlat(mapped(old, (rate, seconds) => (valueAt(saturation, seconds) ? Number.NaN : rate)));
  const [was, is] = [before, since].map(({ cores }) => quantile(cores?.values ?? [], 0.99));
  const isBusiest = (seconds: number): boolean => valueAt(since.cores, seconds) >= 0.9 * Math.max(was, is);
  const flat = longestFlat(mapped(arrivalsOf(since.scenario), (rate, at) => (isBusiest(at) ? rate : Number.NaN)));
  const [seconds, usualSeconds] = [flat, usual].map(lengthOf);
  return seconds >= Math.max(SHORTEST.seconds, SHORTEST.timesBefore * usualSeconds)
    ? meanOver(since.cores, flat.fromSeconds, flat.toSeconds)
    : undefined;
}

function longestFlat(series: Series): Span {
  const { values } = series;
  let [best, length] = [0, 0];
  for (let from = 0; from + length < values.length; from++) {
    let [to, least, most] = [from, Infinity, 0];
    for (; values[to] > 0; to++) {
      [least, most] = [Math.min(least, values[to]), Math.max(most, values[to])];
      if (most > (1 + FLAT) * least) break;
    }
    if (to - from > length) [best, length] = [from, to - from];
  }
  return { fromSeconds: timeOf(series, best), toSeconds: timeOf(series, best + length) };
}

/** 1 in each minute at the ceiling, unless a known limit explains it. */
export function atCeiling(track: CappedTrack): Series | undefined {
  const { cores, ceilingCores } = track;
  if (!ceilingCores || !cores) return undefined;
  const atLimit = saturationOf(track);
  return mapped(cores, (own, seconds) => +(own >= (1 - FLAT) * ceilingCores && !valueAt(atLimit, seconds)));
}

/**
 * CPU shows only the load that the pods got through. Where they could take no more, this is the old recording's load at
 * that time of day, scaled as the rest of the traffic was. `isGuessed` says whether there was such a time.
 */
export function offeredLoad(before: Track, since: CappedTrack): { load?: Series; isGuessed: boolean } {
  const [seen, marks] = [arrivalsOf(since.scenario), [saturationOf(since), atCeiling(since)]];
  const isHidden = (seconds: number): boolean => marks.some((each) => valueAt(each, seconds) > 0);
  const slotOf = ({ scenario }: Track, seconds: number): number =>
    Math.floor((((scenario.startEpochSeconds ?? 0) + seconds) % DAY) / SLOT_SECONDS);
  const old = arrivalsOf(before.scenario);
  const bySlot = groupBy([...old.values.keys()], (step) => slotOf(before, timeOf(old, step)));
  const means = mapValues(bySlot, (steps) => meanOfKnown(steps.map((step) => old.values[step])));
  const usual = mapped(seen, (_, seconds) => means[slotOf(since, seconds)] ?? Number.NaN);
  const below = [...seen.values.keys()].filter((step) => !isHidden(timeOf(seen, step)));
  if (below.length === seen.values.length) return { load: seen, isGuessed: false };
  const known = below.filter((step) => usual.values[step] >= 0);
  if (known.length < LEAST_SHARE_BELOW * seen.values.length) return { isGuessed: true };
  const level = sumBy(known, (step) => seen.values[step]) / sumBy(known, (step) => usual.values[step]);
  const load = mapped(seen, (rate, at) => (isHidden(at) ? Math.max(rate, level * valueAt(usual, at) || 0) : rate));
  return { load, isGuessed: true };
}
