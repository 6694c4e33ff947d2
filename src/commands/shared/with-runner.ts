// What every command that runs trials does around them.
import { availableParallelism } from "node:os";
import { Progress } from "../../output/progress.js";
import { Runner } from "../../trials/runner.js";
import type { CommonFlags } from "./flags.js";

/** `onProgress` takes the share of the work that is done. `beforePrinting` takes the progress bar out of the way. */
export async function withRunner<T>(
  label: string,
  { jobs = availableParallelism() }: Pick<CommonFlags, "jobs">,
  work: (runner: Runner, onProgress: (share: number) => void, beforePrinting: () => void) => Promise<T>,
): Promise<T> {
  const progress = new Progress(label);
  const runner = new Runner(jobs);
  try {
    return await work(
      runner,
      (share) => progress.update(share),
      () => progress.clear(),
    );
  } finally {
    progress.clear();
    await runner.close();
  }
}
