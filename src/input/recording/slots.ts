// How many messages one pod holds, at work or prefetched.

import { quantile } from "../../sim/statistics.js";
import type { Estimate, Recording } from "./recording.js";
import { valueAt } from "./series.js";
import { FEWEST_STEPS, type Step, stepsIn } from "./steps.js";

/** `high` is what three readings in four do not exceed. */
type Held = Estimate & { samples: number; high: number };

/** Every pod is full while messages wait in the queue. Undefined if that was never seen. */
export function heldWhenFull(recording: Recording): Held | undefined {
  const waiting = (least: (pods: number) => number): Held | undefined =>
    usualOf(heldIn(recording, ({ fromSeconds, pods }) => valueAt(recording.visible, fromSeconds) > least(pods)));
  const [many, few] = [waiting((pods) => pods), waiting(() => 0.5)];
  // A few can seem to wait beside a free slot, so they count only if the pods then always hold the same.
  return !many?.measured && few?.measured ? few : many;
}

function usualOf(full: number[]): Held | undefined {
  if (full.length === 0) return undefined;
  const value = Math.max(1, Math.round(quantile(full, 0.5)));
  const agreeing = full.filter((held) => Math.abs(held - value) < 0.01).length;
  return {
    value,
    measured: agreeing >= Math.max(FEWEST_STEPS, full.length / 2),
    samples: full.length,
    high: Math.ceil(quantile(full, 0.75) - 0.01),
  };
}

/** What a pod held at its busier times, which is only a lower bound. */
export function heldAtLeast(recording: Recording): Estimate | undefined {
  const held = heldIn(recording, () => true);
  return recording.inFlight && { value: Math.ceil(quantile(held, 0.95)) || 1, measured: false };
}

function heldIn(recording: Recording, counts: (step: Step) => boolean): number[] {
  return stepsIn(recording)
    .filter((step) => step.pods > 0 && counts(step))
    .map(({ fromSeconds, pods }) => valueAt(recording.inFlight, fromSeconds) / pods)
    .filter(Number.isFinite);
}
