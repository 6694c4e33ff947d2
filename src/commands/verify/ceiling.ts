// Pods that can take no more load show it as a flat line, whatever holds them back: a limit, one thread or a pool of workers.

import { chunk, groupBy, mapValues, sumBy } from "es-toolkit";
import { saturationOf } from "../../checks/risks/strain.js";
import { arrivalsOf, type Track } from "../../checks/risks/track.js";
import { mapped, meanOver, type Series, timeOf, valueAt } from "../../input/recording/series.js";
import { DAY, lengthOf, type Span } from "../../sim/span.js";
import { meanOfKnown, quantile } from "../../sim/statistics.js";

export interface CappedTrack extends Track {
  /** What a pod used while it could take no more. */
  ceilingCores?: number;
}

/** Values within this share of one another are flat. */
const FLAT = 0.02;
/**
 * A ceiling is flat for this many seconds, and for this many times as long as the load ever was before. Below the peak it
 * takes longer, since a steady batch is flat too.
 */
const SHORTEST = { atPeak: 1800, belowPeak: 4 * 3600, timesBefore: 3 };
/** A value of this share of the highest is near it. */
const NEAR = 0.9;
const SLOT_SECONDS = 900;
/** With less of the time below the ceiling, nothing shows the level of the traffic. */
const LEAST_SHARE_BELOW = 0.1;
/** For this share of the time, the load may go without an estimate. */
const MOST_SHARE_UNKNOWN = 0.02;

/** Undefined unless the pods got through the same load for a long time, while they were as busy as they had ever been. */
export function ceilingOf(before: Track, since: Track): number | undefined {
  // It takes a day to show how flat a peak usually is.
  if (before.scenario.durationSeconds < 0.9 * DAY) return undefined;
  const [old, load] = [before, since].map(({ scenario }) => arrivalsOf(scenario));
  const [oldPeak, peak, was, is] = [old, load, before.cores, since.cores].map((each) =>
    quantile(each?.values ?? [], 0.99),
  );
  const saturation = saturationOf(before);
  const usual = longestFlat(old, (rate, at) => rate >= oldPeak / 2 && !valueAt(saturation, at));
  const flatFor = (seconds: number, leastRate: number): Span | undefined => {
    const flat = longestFlat(
      load,
      (rate, at) => rate >= leastRate && valueAt(since.cores, at) >= NEAR * Math.max(was, is),
    );
    return lengthOf(flat) >= Math.max(seconds, SHORTEST.timesBefore * lengthOf(usual)) ? flat : undefined;
  };
  const flat = flatFor(SHORTEST.atPeak, NEAR * peak) ?? flatFor(SHORTEST.belowPeak, 0);
  return flat && meanOver(since.cores, flat.fromSeconds, flat.toSeconds);
}

function longestFlat(series: Series, counts: (rate: number, seconds: number) => boolean): Span {
  const { values } = mapped(series, (rate, seconds) => (counts(rate, seconds) ? rate : Number.NaN));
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
 * that time of day, scaled as the rest of that day's traffic was. `isGuessed` says whether there was such a time.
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
  const steps = [...seen.values.keys()];
  const hidden = steps.filter((step) => isHidden(timeOf(seen, step)));
  if (hidden.length === 0) return { load: seen, isGuessed: false };
  const levelIn = (some: number[]): number => {
    const known = some.filter((step) => usual.values[step] >= 0 && !isHidden(timeOf(seen, step)));
    return known.length < LEAST_SHARE_BELOW * some.length
      ? Number.NaN
      : sumBy(known, (step) => seen.values[step]) / sumBy(known, (step) => usual.values[step]);
  };
  // Each day has a level of its own, as a weekend does.
  const perDay = DAY / seen.stepSeconds;
  const [whole, ...daily] = [steps, ...chunk(steps, perDay)].map(levelIn);
  const estimateAt = (step: number): number => (daily[Math.floor(step / perDay)] || whole) * usual.values[step];
  if (hidden.filter((step) => Number.isNaN(estimateAt(step))).length > MOST_SHARE_UNKNOWN * steps.length)
    return { isGuessed: true };
  const load = mapped(seen, (rate, at, step) => (isHidden(at) ? Math.max(rate, estimateAt(step) || 0) : rate));
  return { load, isGuessed: true };
}
