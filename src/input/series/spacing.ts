// Judges the spacing of ascending times: the step, whether a long interval is a hole, whether they are random.
import type { Points } from "./source.js";

/** Scrapes jitter, so intervals this close count as equal. */
const TOLERANCE = 0.1;

export function isAbout(interval: number, step: number): boolean {
  return Math.abs(interval - step) <= TOLERANCE * step;
}

function sortedIntervals(seconds: ArrayLike<number>): Float64Array {
  const intervals = new Float64Array(Math.max(0, seconds.length - 1));
  let count = 0;
  for (let index = 1; index < seconds.length; index++) {
    // An epoch time has float noise below a microsecond.
    const interval = Math.round((seconds[index] - seconds[index - 1]) * 1e6) / 1e6;
    if (interval > 0) intervals[count++] = interval;
  }
  return intervals.subarray(0, count).sort();
}

function share(intervals: Float64Array, test: (interval: number) => boolean): number {
  let count = 0;
  for (const interval of intervals) if (test(interval)) count++;
  return count / intervals.length;
}

/** The median interval, or a minute for a single time. */
export function usualSpacing(seconds: ArrayLike<number>): number {
  return median(sortedIntervals(seconds));
}

function median(intervals: Float64Array): number {
  return intervals[(intervals.length - 1) >> 1] ?? 60;
}

/** `expectsHoles` says that the user has set what gaps become, which makes less evidence of a step enough. */
export function findStep(points: Points, expectsHoles: boolean): { stepSeconds: number; regular: boolean } {
  const intervals = sortedIntervals(points.seconds);
  const usual = median(intervals);
  const least = intervals[0] ?? points.stepSeconds ?? usual;
  if (points.spacing === "on-change") return { stepSeconds: intervals.length > 0 ? usual : least, regular: false };
  if (points.stepSeconds && isAbout(least, points.stepSeconds))
    return { stepSeconds: points.stepSeconds, regular: true };
  const periodic = points.spacing === "periodic";
  const count = intervals.length;
  // People type a few rows at round times, and mean each to hold.
  const enough = periodic || expectsHoles || count >= (points.clock === "epoch" ? 5 : 20);
  if (enough && share(intervals, (interval) => isAbout(interval, usual)) >= 0.7 && isAbout(least, usual))
    return { stepSeconds: usual, regular: true };
  // A sparse metric has more holes than points, but all of them lie on its grid.
  const onGrid = share(intervals, (interval) => Math.abs(interval / least - Math.round(interval / least)) < 0.01) === 1;
  const common = share(intervals, (interval) => isAbout(interval, least));
  if (onGrid && (periodic || (common >= 0.25 && (expectsHoles || count >= 20)))) {
    if (periodic || least > 1 || common >= 0.7) return { stepSeconds: least, regular: true };
  }
  if (points.stepSeconds && least > points.stepSeconds) return { stepSeconds: points.stepSeconds, regular: true };
  const steady = share(intervals, (interval) => isAbout(interval, usual));
  return { stepSeconds: usual, regular: periodic || (enough && steady >= 0.7) };
}

/** Spreads the times that a coarse clock shows as one evenly over its tick, and keeps their order. */
export function spreadEvenly(times: number[], tickSeconds: (time: number) => number): number[] {
  const counts = new Map<number, number>();
  const ranks = times.map((time) => {
    const rank = counts.get(time) ?? 0;
    counts.set(time, rank + 1);
    return rank;
  });
  return times.map((time, index) => time + ranks[index] * (tickSeconds(time) / (counts.get(time) ?? 1)));
}

/** Whether ascending times, repeats kept, are spaced like arrivals rather than like samples. */
export function looksLikeEvents(seconds: ArrayLike<number>): boolean {
  const intervals = sortedIntervals(seconds);
  const fractional = share(intervals, (interval) => !Number.isInteger(interval)) > 0.5;
  if (intervals.length < (fractional ? 4 : 19)) return false;
  const usual = median(intervals);
  const steady = share(intervals, (interval) => Math.abs(interval - usual) <= 0.25 * usual);
  return steady < (usual < 1 ? 0.9 : 0.5) && share(intervals, (interval) => interval % 5 === 0) < 0.8;
}

/** Whether many of the ascending times share a second, as in a busy log with no finer clock. */
export function isCrowded(seconds: Float64Array): boolean {
  const repeats = seconds.length - 1 - sortedIntervals(seconds).length;
  if (repeats < seconds.length / 5 || usualSpacing(seconds) > 2) return false;
  return seconds.some((time, index) => time === seconds[index + 3]);
}

/** Whether ascending times, repeats kept, are spaced like samples. */
export function looksSampled(seconds: number[]): boolean {
  const intervals = sortedIntervals(seconds);
  const usual = median(intervals);
  if (intervals.length < 5 || intervals.length < seconds.length - 1) return false;
  return share(intervals, (interval) => isAbout(interval, usual)) >= 0.9;
}
