// What every command that runs trials does around them.

import { availableParallelism } from "node:os";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { Progress } from "../../output/progress.js";
import { sayIfStopped } from "../../output/terminal.js";
import { Pool } from "../../trials/pool.js";
import { Runner } from "../../trials/runner.js";

export interface RunnerOptions {
  /** Default: all cores. */
  jobs?: number;
  signal?: AbortSignal;
  /** What to say if the command is stopped. */
  whenStopped?: () => Pick<Diagnostic, "message" | "hint">;
}

const NO_ANSWER = {
  message: "The command was stopped before it had its whole answer. What it has not written is as it was.",
};

/** Progress follows the runner, so the work should tell the runner how much to expect. */
export async function withRunner<T>(
  label: string,
  { jobs = availableParallelism(), signal, whenStopped = () => NO_ANSWER }: RunnerOptions,
  work: (runner: Runner, progress: Progress) => Promise<T>,
): Promise<T> {
  const runner = new Runner(new Pool(jobs), signal);
  try {
    return await withProgress(
      label,
      () => runner.share,
      whenStopped,
      (progress) => work(runner, progress),
    );
  } finally {
    await runner.pool.close();
  }
}

/** Shows how far long work is, and says what a signal has left of it. */
export async function withProgress<T>(
  label: string,
  shareDone: () => number,
  whenStopped: NonNullable<RunnerOptions["whenStopped"]>,
  work: (progress: Progress) => Promise<T>,
): Promise<T> {
  const progress = new Progress(label);
  const timer = setInterval(() => progress.update(shareDone()), 250);
  const unwatch = sayIfStopped(() => {
    progress.clear();
    return whenStopped();
  });
  try {
    return await work(progress);
  } finally {
    unwatch();
    clearInterval(timer);
    progress.clear();
  }
}
