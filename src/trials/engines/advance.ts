// Takes a run forward in short steps, so that its thread can show progress, answer Ctrl-C and give up early.
import type { Result } from "../../engine/result.js";
import type { Simulation } from "../../engine/simulate.js";
import { type Ceiling, Watch } from "../watch.js";

/** Work that pauses now and then, with the share of it that is done. */
export type Steps<T> = Generator<number, T>;

/** The ceiling that a run passed, and how much of the run that took. */
export interface Stopped {
  ceiling: Ceiling;
  share: number;
}

/** Ceilings are checked at fixed places, so that where a run stops does not depend on the machine. */
const CHECKPOINTS = 24;
/** A step is short enough that its thread soon answers Ctrl-C, and long enough that pausing costs nothing. */
const STEP_MILLISECONDS = 10;

/** Takes a run up to its last sync, or to the first checkpoint at which it has passed a ceiling. */
export function* advance(
  simulation: Simulation,
  progress: (share: number) => number,
  ceilings: Ceiling[] = [],
): Steps<Stopped | undefined> {
  const watch = new Watch(simulation);
  for (let [checkpoint, share, stride] = [1, 0, 1 / 1024]; checkpoint <= CHECKPOINTS; checkpoint++) {
    while (share < checkpoint / CHECKPOINTS) {
      const startedAt = performance.now();
      share = Math.min(checkpoint / CHECKPOINTS, share + stride);
      simulation.advance(share);
      stride = performance.now() - startedAt < STEP_MILLISECONDS ? Math.min(1, stride * 2) : Math.max(1e-6, stride / 2);
      yield progress(share);
    }
    const ceiling = checkpoint < CHECKPOINTS && ceilings.find((each) => watch.hasPassed(each));
    if (ceiling) return { ceiling, share };
  }
  return undefined;
}

/** A whole run that reports no progress, because what comes after it is not known yet. */
export function* finished(simulation: Simulation): Steps<Result> {
  yield* advance(simulation, () => 0);
  return simulation.finish();
}

/** Does the work here and now. */
export function atOnce<T>(steps: Steps<T>, onProgress?: (share: number) => void): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    onProgress?.(step.value);
  }
}
