// The trials of one piece of work: how much they have simulated, how far that is, and the way to stop them.

import { lengthOf } from "../sim/span.js";
import { sum } from "../sim/statistics.js";
import type { Pool } from "./pool.js";
import type { Task, Trial } from "./trial.js";

export class Interrupted extends Error {}

interface Running {
  weight: number;
  done: Float32Array;
  reject: (error: unknown) => void;
}

export class Runner {
  /** The work that is expected in all, and that of the trials that have ended. A trial weighs its simulated seconds. */
  expected = 0;
  spent = 0;
  private readonly running = new Set<Running>();

  /** Once the signal is aborted, every trial rejects with `Interrupted`. */
  constructor(
    readonly pool: Pool,
    private readonly signal?: AbortSignal,
  ) {
    signal?.addEventListener("abort", () => {
      for (const { reject } of this.running) reject(new Interrupted());
    });
  }

  /** How much of the expected work is done. It depends on timing, so it is only for showing progress. */
  get share(): number {
    return (this.spent + sum([...this.running].map(({ weight, done }) => weight * done[0]))) / this.expected;
  }

  async run(task: Task, weight = secondsOf(task)): Promise<Trial> {
    if (this.signal?.aborted) throw new Interrupted();
    const running: Running = { weight, done: new Float32Array(new SharedArrayBuffer(4)), reject: () => {} };
    this.running.add(running);
    try {
      const trial = await new Promise<Trial>((resolve, reject) => {
        running.reject = reject;
        this.pool.run({ task, done: running.done }).then(resolve, reject);
      });
      // Whole numbers, so that the sum does not depend on the order in which trials end.
      this.spent += Math.round(trial.share * weight);
      return trial;
    } finally {
      this.running.delete(running);
    }
  }
}

function secondsOf({ scenario, stretches }: Task): number {
  return stretches ? sum(stretches.map(lengthOf)) : scenario.durationSeconds;
}
