import type { Place } from "../../messages/diagnostic.js";
import { inputError, type Problems } from "../../messages/problems.js";
import type { Stepped } from "./gaps.js";
import { checkPointCount, type Points } from "./source.js";

/**
 * Adds series up at every time that any of them has. Pods come and go, so each counts only from its first value
 * to a step after its last. The sum is NaN where a series is missing, or where none is present.
 */
export function addUp(all: Stepped[], problems: Problems, at: Place): Points {
  const { clock } = all[0];
  if (all.some((series) => (series.clock === "epoch") !== (clock === "epoch")))
    throw inputError(
      "mixed-clocks",
      "Series with dates and with elapsed times cannot be added up.",
      "Choose one kind.",
      at,
    );
  const times = new Set<number>();
  for (const series of all) {
    for (const time of series.seconds) times.add(time);
    checkPointCount(times.size, at);
  }
  const seconds = Array.from(Float64Array.from(times).sort());
  const totals = new Float64Array(seconds.length);
  const present = new Uint32Array(seconds.length);
  const indexOf = new Map(seconds.map((time, index) => [time, index]));
  let partial = 0;
  let aligned = true;
  for (const series of all) {
    const last = series.seconds.length - 1;
    const end = series.spacing === "on-change" ? Infinity : series.seconds[last] + series.stepSeconds * 0.999;
    const start = indexOf.get(series.seconds[0]) ?? 0;
    let index = start;
    for (let own = 0; index < seconds.length && seconds[index] < end; index++) {
      if (own < last && series.seconds[own + 1] <= seconds[index]) own++;
      aligned &&= series.seconds[own] === seconds[index];
      totals[index] += series.values[own];
      present[index]++;
    }
    if (start > 0 || index < seconds.length) partial++;
  }
  if (partial > 0) {
    const message = `${partial} of the ${all.length} series in the sum start late or end early, and add nothing outside their span.`;
    problems.warn("partial-sum", message, undefined, at);
  }
  if (!aligned) {
    const message =
      "The series in the sum are sampled at different times. Each value is used until the next one of its series.";
    problems.warn(
      "unaligned-sum",
      message,
      "That is right for levels and rates. For counts, export every series with the same step.",
      at,
    );
  }
  const values = seconds.map((_, index) => (present[index] > 0 ? totals[index] : Number.NaN));
  const stepSeconds = all.reduce((least, series) => Math.min(least, series.stepSeconds), Infinity);
  return { seconds, values, clock, stepSeconds, spacing: aligned ? all[0].spacing : "on-change" };
}

/** A series without the gaps at its ends. */
export function trimGaps(series: Stepped): Stepped {
  const from = series.values.findIndex((value) => !Number.isNaN(value));
  const to = series.values.findLastIndex((value) => !Number.isNaN(value)) + 1;
  return { ...series, seconds: series.seconds.slice(from, to), values: series.values.slice(from, to) };
}
