// How closely runs follow a recording, in figures that people can judge, and in one word.

import type { SeriesKind } from "../../engine/observed.js";
import type { Calibration } from "../../engine/scenario.js";
import { maxOf, mean, meanOfKnown, quantile } from "../../sim/statistics.js";
import type { Pair } from "./comparison.js";

export type Grade = Calibration["fit"];

export interface SeriesError {
  /** Under `observed`. */
  key: string;
  label: string;
  kind: SeriesKind["kind"];
  /** The mean distance between the recording and the mean of the runs, as a share of the recording's mean. */
  error: number;
  /** The error that one more run of the same model would have. No values can do better than this. */
  chance: number;
  /** The error of a flat line at the recording's median. */
  flat: number;
}

/** The errors, beyond chance, up to which a fit is good, and from which it is poor. */
const LIMITS: Record<SeriesKind["kind"], { good: number; poor: number }> = {
  pods: { good: 0.15, poor: 0.3 },
  metric: { good: 0.25, poor: 0.6 },
  depth: { good: 0.25, poor: 0.6 },
  latency: { good: 0.25, poor: 0.6 },
  failed: { good: 0.5, poor: 1.5 },
  memory: { good: 0.25, poor: 0.6 },
  throttled: { good: 0.5, poor: 1.5 },
  restarts: { good: 0.5, poor: 1.5 },
};
/** These are usually flat, or 0. Matching them would only flatter the typical error. */
const USUALLY_FLAT: SeriesKind["kind"][] = ["memory", "throttled", "restarts"];
const NOTICEABLE = 0.1;

/** `runs` holds the same pairs for each of several seeds. Pairs with one key, from several recordings, count as one. */
export function errorsOf(runs: Pair[][]): SeriesError[] {
  const [first] = runs;
  return [...new Set(first.map(({ key }) => key))].flatMap((key) => {
    const { series, small } = first.find((pair) => pair.key === key) ?? first[0];
    const joined = (pairs: Pair[], side: "simulated" | "recorded"): number[] =>
      pairs.flatMap((pair) => (pair.key === key ? [...pair[side]] : []));
    const simulated = runs.map((pairs) => joined(pairs, "simulated"));
    const recorded = joined(first, "recorded");
    const expected = recorded.map((_, bin) => meanOfKnown(simulated.map((values) => values[bin])));
    const scale = Math.max(meanOfKnown(recorded), small) || meanOfKnown(expected) || 1;
    const distance = (a: number[], b: number[]): number =>
      meanOfKnown(a.map((value, bin) => Math.abs(value - b[bin]))) / scale;
    const error = distance(recorded, expected);
    if (!series || Number.isNaN(error)) return [];
    // A run is closer to a mean that it is a part of than another run would be.
    const chance =
      mean(simulated.map((values) => distance(values, expected))) * Math.sqrt((runs.length + 1) / (runs.length - 1));
    const known = recorded.filter(Number.isFinite).sort((a, b) => a - b);
    const flat = distance(known, new Array(known.length).fill(quantile(known, 0.5)));
    return [{ key, label: series.label, kind: series.kind, error, chance: chance || 0, flat }];
  });
}

function byKind(errors: SeriesError[]): SeriesError[][] {
  return [...new Set(errors.map(({ kind }) => kind))].map((own) => errors.filter(({ kind }) => kind === own));
}

/** Each kind of series counts once, however many of that kind are recorded. Null if there are none. */
export function typicalError(errors: SeriesError[]): number | null {
  const moving = errors.filter(({ kind }) => !USUALLY_FLAT.includes(kind));
  const counted = moving.length > 0 ? moving : errors;
  return errors.length === 0 ? null : mean(byKind(counted).map((some) => mean(some.map(({ error }) => error))));
}

/** The worst kind of series decides. */
export function gradeOf(errors: SeriesError[]): Grade {
  // Much chance excuses a fit from being poor, but does not make it good: such a model could match almost anything.
  const beyondChance = ({ error, chance, kind }: SeriesError, limit: "good" | "poor"): number =>
    Math.sqrt(Math.max(0, error ** 2 - Math.min(1.2 * chance, limit === "good" ? LIMITS[kind].poor : Infinity) ** 2));
  const worst = (limit: "good" | "poor"): number =>
    maxOf(byKind(errors).map((some) => mean(some.map((each) => beyondChance(each, limit) / LIMITS[each.kind][limit]))));
  // A model that follows the pods no better than a flat line does has explained nothing.
  const useless = errors.some(
    (each) => each.kind === "pods" && each.error > 0.9 * each.flat && beyondChance(each, "good") > NOTICEABLE,
  );
  return useless || worst("poor") > 1 ? "poor" : worst("good") > 1 ? "rough" : "good";
}
