// The most telling days of a long scenario, joined into a short one. It only guides the search: the answer is
// confirmed on the whole scenario.

import type { Scenario } from "../../engine/scenario.js";
import { RandomStream } from "../../sim/random.js";
import { type Signal, type Term, TermReader, termOf } from "../../sim/signal.js";
import { countUp, maxOf, minOf, sum } from "../../sim/statistics.js";

const DAY = 86_400;
/** With fewer whole days than this, choosing among them would save too little. */
const FEWEST_DAYS = 4;
/** The load is compared in bins of this length, which is about how long a fleet takes to follow it. */
const BIN = 300;
const BINS = DAY / BIN;
/** Each day starts at the level on which the one before it ended, and reaches its own over this time. */
const BLEND = 1800;
const BLEND_STEP = 60;
/** A curve is followed no more finely than this. */
const CURVE_STEP = 30;

/**
 * When they start, in order: the day with the highest load, the one with the steepest rise, and a typical one. They
 * start at the quietest time of day. There are none if the scenario is short, or has anything that is tied to a time.
 */
export function tellingDays(scenario: Scenario): number[] {
  const { durationSeconds, events, expect, stages } = scenario;
  const timed = events.length > 0 || expect.some(({ form }) => form !== "summary");
  if (timed || durationSeconds < (FEWEST_DAYS + 1) * DAY) return [];
  const loads = binned(
    stages.flatMap(({ load }) => load),
    durationSeconds,
  );
  const days = Math.floor(durationSeconds / DAY);
  const byTime = countUp(BINS).map((bin) => sum(countUp(days).map((day) => loads[day * BINS + bin])));
  const quietest = byTime.indexOf(minOf(byTime));
  const starts = countUp(Math.floor((loads.length - quietest) / BINS)).map((day) => quietest + day * BINS);
  const ranked = (measure: (bins: number[]) => number): number[] =>
    starts
      .map((start) => ({ start, value: measure(loads.slice(start, start + BINS)) }))
      .sort((a, b) => b.value - a.value)
      .map(({ start }) => start);
  // A rise counts against the level that it starts from, but one from nearly nothing is not the hardest.
  const floor = sum(loads) / loads.length / 4;
  const rise = (bins: number[]): number =>
    maxOf(bins.slice(2).map((load, bin) => (load + floor) / (bins[bin] + floor)));
  const chosen = [ranked(maxOf)[0], ranked(rise)[0], ranked(sum)[starts.length >> 1]];
  return [...new Set(chosen)].sort((a, b) => a - b).map((start) => start * BIN);
}

/** The arrivals in each bin, without noise. */
function binned(load: Signal, durationSeconds: number): number[] {
  const bins = countUp(Math.floor(durationSeconds / BIN)).map(() => 0);
  for (const term of load) {
    const reader = readerOf(term);
    for (const { seconds, count } of burstsOf(term, 0, bins.length * BIN)) bins[Math.floor(seconds / BIN)] += count;
    for (let at = 0; at < bins.length * BIN; ) {
      const bin = Math.floor(at / BIN);
      const until = Math.min((bin + 1) * BIN, nextChange(reader, at));
      bins[bin] += (reader.valueAt((at + until) / 2) || 0) * (until - at);
      at = until;
    }
  }
  return bins;
}

export function onDays(scenario: Scenario, starts: number[]): Scenario {
  const stages = scenario.stages.map((stage) => ({
    ...stage,
    load: stage.load.map((term) => joined(term, starts, BLEND)),
  }));
  const copy = (signal: Signal): Signal => signal.map((term) => joined(term, starts, 0));
  const targets = scenario.targets.map((target) => ({
    ...target,
    sources: target.sources.map((source) =>
      source.kind === "replay"
        ? {
            ...source,
            signal: copy(source.signal),
            recordedReplicas: source.recordedReplicas && copy(source.recordedReplicas),
          }
        : source,
    ),
  }));
  const durationSeconds = starts.length * DAY;
  const expect = scenario.expect.map((each) => ({ ...each, toSeconds: durationSeconds }));
  return { ...scenario, startEpochSeconds: undefined, durationSeconds, stages, targets, expect, observed: {} };
}

function joined(term: Term, starts: number[], blendSeconds: number): Term {
  const { shape, scale, noise } = term;
  if (shape.kind === "bursts") {
    const bursts = starts.flatMap((start, day) =>
      burstsOf(term, start, start + DAY).map((each) => ({ ...each, seconds: each.seconds - start + day * DAY })),
    );
    const seconds = bursts.map((each) => each.seconds);
    const workSeconds = shape.workSeconds && bursts.map(({ index }) => shape.workSeconds?.[index] ?? 0);
    return { ...termOf({ ...shape, seconds, workSeconds }), scale, noise };
  }
  const reader = readerOf(term);
  const [seconds, values]: [number[], (number | null)[]] = [[], []];
  for (const [day, start] of starts.entries()) {
    // The first day follows the scenario's own start, for which its initial pods were chosen.
    const gap = reader.valueAt(day === 0 ? 0 : starts[day - 1] + DAY - 1) - reader.valueAt(start) || 0;
    for (let at = start; at < start + DAY; ) {
      const blend = at - start < blendSeconds ? 1 - (at - start) / blendSeconds : 0;
      const until = Math.min(start + DAY, nextChange(reader, at), blend > 0 ? at + BLEND_STEP : Infinity);
      const value = reader.valueAt((at + until) / 2) + gap * blend;
      seconds.push(at - start + day * DAY);
      values.push(Number.isNaN(value) ? null : value);
      at = until;
    }
  }
  return { ...termOf({ kind: "steps", before: values[0], seconds, values }), noise };
}

function readerOf(term: Term): TermReader {
  return new TermReader({ ...term, noise: undefined }, new RandomStream(0, "days"));
}

function nextChange(reader: TermReader, seconds: number): number {
  return Math.max(reader.steadyUntil(seconds), seconds + (reader.term.shape.kind === "steps" ? 0 : CURVE_STEP));
}

/** The bursts of a term from one time to another, with the place of each in its shape. */
function burstsOf(term: Term, from: number, to: number): { seconds: number; count: number; index: number }[] {
  const { shape, scale, shiftSeconds, repeatSeconds } = term;
  if (shape.kind !== "bursts") return [];
  const cycle = [...shape.seconds.entries()].filter(([, at]) => at < shape.seconds[0] + (repeatSeconds ?? Infinity));
  const cycles = repeatSeconds ? Math.max(0, Math.ceil((to - shiftSeconds) / repeatSeconds)) : 1;
  return countUp(cycles)
    .flatMap((round) =>
      cycle.map(([index, at]) => ({
        seconds: shiftSeconds + round * (repeatSeconds ?? 0) + at,
        count: shape.count * scale,
        index,
      })),
    )
    .filter(({ seconds }) => seconds >= from && seconds < to);
}
