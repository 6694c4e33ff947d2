import type { Place } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { inputError, type Problems } from "../../messages/problems.js";
import type { Span } from "../../sim/span.js";
import type { Stepped } from "./gaps.js";
import { formatTime, quote } from "./source.js";
import { isAbout, usualSpacing } from "./spacing.js";

/** In seconds. A longer step is a change of daylight saving time, which needs its zone. */
const LONGEST_CLOCK_STEP = 1200;

interface Rates extends Stepped {
  /** The times at which the counter was found to have started again. */
  resets: number[];
}

/** A running total as rates a second, each holding from its time. An increase across a gap is spread across it. */
export function toRates(name: string, counter: Stepped, at: Place): Rates {
  const { seconds: times, values: totals, clock } = counter;
  const restarts = new Set(counter.restarts);
  const resets: number[] = [];
  const seconds: number[] = [];
  const values: number[] = [];
  let previous = -1;
  for (let index = 0; index < times.length; index++) {
    if (Number.isNaN(totals[index])) continue;
    if (totals[index] < 0) {
      const message = `${quote(name)} is ${totals[index]} at ${formatTime(times[index], clock === "epoch")}, so it is not a counter.`;
      throw inputError("not-a-counter", message, "Check `unit`.", at);
    }
    if (previous >= 0) {
      // As Prometheus does, take a counter that fell to have started again from zero.
      const isReset = totals[index] < totals[previous] || restarts.has(times[index]);
      if (isReset) resets.push(times[index]);
      const rate = (totals[index] - (isReset ? 0 : totals[previous])) / (times[index] - times[previous]);
      for (let slot = previous; slot < index; slot++) {
        seconds.push(times[slot]);
        values.push(rate);
      }
    }
    previous = index;
  }
  if (seconds.length === 0)
    throw inputError(
      "empty-series",
      `${quote(name)} has one value, and a rate needs two.`,
      "Export a longer range.",
      at,
    );
  if (resets.length >= 3 && resets.length > seconds.length / 4) {
    const message = `${quote(name)} falls at ${resets.length} of ${plural(seconds.length, "step")}, so it is not a counter.`;
    throw inputError(
      "not-a-counter",
      message,
      "Use `unit: count` for a count in each step, or `unit: /s` for a rate.",
      at,
    );
  }
  // The last rate holds for one step, which must end at the last reading or the total would be wrong.
  const lastInterval = times[previous] - seconds[seconds.length - 1];
  const stepSeconds = isAbout(lastInterval, counter.stepSeconds) ? counter.stepSeconds : lastInterval;
  return { seconds, values, clock, spacing: counter.spacing, stepSeconds, resets };
}

export function warnOfResets(name: string, { resets, clock }: Rates, span: Span, problems: Problems, at: Place): void {
  const used = resets.filter((time) => time > span.fromSeconds && time <= span.toSeconds);
  if (used.length === 0) return;
  const first = formatTime(used[0], clock === "epoch");
  const message = `${quote(name)} resets ${plural(used.length, "time")}, first at ${first}. It is assumed to start again from zero.`;
  const hint =
    "If it adds up several pods' counters, one pod's restart reads as a spike: export sum(rate(...)) instead.";
  problems.warn("counter-reset", message, hint, at);
}

/**
 * A total that rises while the time falls was written by a clock that stepped back. Sorted by time, it would seem to
 * have restarted. This gives times that go on in the order of the rows, and otherwise the same array.
 */
export function withoutClockSteps(times: number[], totals: number[]): number[] {
  const back = [...times.keys()].filter((row) => times[row] < times[row - 1]);
  const isClock = (row: number): boolean =>
    totals[row] >= totals[row - 1] && times[row - 1] - times[row] < LONGEST_CLOCK_STEP;
  if (!back.every(isClock) || !back.some((row) => totals[row] > totals[row - 1])) return times;
  const step = usualSpacing(Float64Array.from(new Set(times)).sort());
  let last = -Infinity;
  return times.map((time, row) => {
    const gap = time - times[row - 1] || 0;
    last = Math.max(time, last + (gap < 0 ? step : Math.min(gap, step)));
    return last;
  });
}
