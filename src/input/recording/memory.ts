// What a pod uses of memory when it is idle, what each busy slot adds, and for how long the process keeps that.

import { maxBy } from "es-toolkit";
import { lineThrough, mean, quantile } from "../../sim/statistics.js";
import type { Recording } from "./recording.js";
import { meanOver, type Series } from "./series.js";
import { FEWEST_STEPS, type Step, stepsIn } from "./steps.js";

export interface MemoryUse {
  idleBytes: number;
  /** Unset if memory does not follow the load. */
  growth?: { slotBytes: number; release: number | "never" };
}

const STEP_SECONDS = 60;
const RELEASES = [0, 600, 3600, "never"] as const;
/** Memory follows the load if the load explains this share of its variance, and it moves by this share of its mean. */
const EXPLAINED = 0.5;
const LEAST_SWING = 0.1;
/** Among a few thousand requests, a pod's busy slots peak this many standard deviations above their mean. */
const PEAK = 3.5;

/** `memory` is the mean over the pods, and `busyIn` gives the mean of their busy slots. */
export function memoryUseOf(
  recording: Recording,
  memory: Series,
  concurrency: number,
  busyIn: (step: Step) => number,
): MemoryUse {
  const steps = stepsIn(recording, STEP_SECONDS)
    .map((step) => ({ ...step, bytes: meanOver(memory, step.fromSeconds, step.toSeconds), busy: busyIn(step) }))
    .filter(({ bytes, busy }) => Number.isFinite(bytes + busy));
  const usual = { idleBytes: quantile(memory.values, 0.5) };
  const bytes = steps.map((step) => step.bytes);
  if (steps.length < FEWEST_STEPS || quantile(bytes, 0.95) - quantile(bytes, 0.05) < LEAST_SWING * mean(bytes))
    return usual;
  const fits = RELEASES.map((release) => {
    const kept =
      release === 0 ? steps.map(({ busy }) => busy) : peaksOf(steps, release === "never" ? Infinity : release);
    const { intercept, slope, explained } = lineThrough(
      kept.map((slots) => Math.min(concurrency, slots)),
      bytes,
    );
    return { idleBytes: intercept, growth: { slotBytes: slope, release }, explained };
  });
  const sound = fits.filter(
    ({ idleBytes, growth, explained }) => idleBytes >= 0 && growth.slotBytes > 0 && explained >= EXPLAINED,
  );
  return maxBy(sound, ({ explained }) => explained) ?? usual;
}

function peaksOf(steps: (Step & { busy: number })[], keptSeconds: number): number[] {
  // The steps that no later one has passed, the highest first.
  const highest: typeof steps = [];
  return steps.map((step) => {
    while (highest.length > 0 && highest[highest.length - 1].busy <= step.busy) highest.pop();
    highest.push(step);
    while (highest[0].toSeconds + keptSeconds <= step.fromSeconds) highest.shift();
    return highest[0].busy + PEAK * Math.sqrt(Math.max(0, highest[0].busy));
  });
}
