// How long one message or request takes.
import { mean, quantile, sum } from "../../sim/statistics.js";
import type { Recording } from "./recording.js";
import { valueAt } from "./series.js";
import {
  type Cost,
  countIn,
  ENOUGH_MESSAGES,
  FEWEST_STEPS,
  preferablySteady,
  type Step,
  stepsIn,
  warmUpFactorOf,
} from "./steps.js";

const USUALLY_BUSY = 0.7;
/** The largest standard error of a figure that counts as measured, as a share of it. */
const PRECISION = 0.03;
const CLEAR_DIFFERENCE = 0.12;

/** Little's law: the mean number being worked on, over the rate at which they complete. `slots` are one pod's. */
export function messageSeconds(recording: Recording, slots: number, prefetch: number): Cost | undefined {
  const { inFlight, visible, backlog, partitions } = recording;
  const slotsIn = ({ pods }: Step): number => Math.min(pods, partitions ?? Infinity) * slots;
  const waiting = visible ?? backlog;
  // A few messages wait by chance beside slots that are idle a moment later, so only a standing queue counts.
  const isFull = (step: Step): boolean => {
    const least = 2 * slotsIn(step) + (partitions ? 10 * step.completions : 0);
    return [step.fromSeconds, step.toSeconds].every((seconds) => valueAt(waiting, seconds) > least);
  };
  const all = stepsIn(recording).filter(({ completions }) => Number.isFinite(completions));
  const full = all.filter(isFull);
  const busyIn = (step: Step): number => {
    const held = mean([step.fromSeconds, step.toSeconds].map((seconds) => valueAt(inFlight ?? backlog, seconds)));
    if (inFlight) return prefetch === 0 ? held : Math.min(held, slotsIn(step));
    // A lag that is more than the slots, with no queue standing, is work that is done and not yet committed.
    return isFull(step) ? slotsIn(step) : Math.min(held, (partitions ? USUALLY_BUSY : 1) * slotsIn(step));
  };
  const usable = (inFlight || full.length < FEWEST_STEPS ? all : full).filter((step) => Number.isFinite(busyIn(step)));
  const littlesLaw = (some: Step[]): number => sum(some.map(busyIn)) / sum(some.map(({ completions }) => completions));
  // A long job spans many steps, so its start and its end would fall on different sides of a selection.
  const short = littlesLaw(usable) < (waiting?.stepSeconds ?? 0) / 4;
  const warmsUp = short && littlesLaw(preferablySteady(usable)) < (1 - CLEAR_DIFFERENCE) * littlesLaw(usable);
  const steps = warmsUp ? preferablySteady(usable) : usable;
  const value = littlesLaw(steps);
  if (!(value > 0 && value < Infinity)) return undefined;
  const misses = steps.map((step) => (busyIn(step) - value * step.completions) ** 2);
  const precise = Math.sqrt(sum(misses)) < PRECISION * sum(steps.map(busyIn)) && countIn(steps) >= ENOUGH_MESSAGES;
  return {
    value,
    measured: inFlight !== undefined && prefetch === 0 && precise && !warmsUp,
    warmUpFactor: warmUpFactorOf(recording, usable, littlesLaw(usable) / value),
  };
}

/** The latency of the quieter times. It still holds the network's time and some waiting. */
export function quietLatency({ latency }: Recording): number | undefined {
  return quantile(latency?.values ?? [], 0.2) || undefined;
}
