// What every command that runs trials does around them.
import { availableParallelism } from "node:os";
import { Runner } from "../analysis/trials/runner.js";
import type { LoadedScenario } from "../input/scenario/resolve.js";
import { Progress } from "../output/progress.js";
import { printDiagnostics } from "../output/terminal.js";
import type { CommonFlags } from "./options.js";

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

/** One line, however many of a command's scenario files are in format 1. */
export function noteFormat(files: Pick<LoadedScenario, "format">[]): void {
  const count = files.filter(({ format }) => format === 1).length;
  if (count === 0) return;
  const which =
    files.length === 1 ? "This scenario is" : `${count} of ${files.length} scenarios ${count > 1 ? "are" : "is"}`;
  const message = `${which} in format 1, which keeps the old defaults. Write \`version: 2\` to use the defaults that were measured on real clusters.`;
  printDiagnostics([{ severity: "note", code: "format-1", message }]);
}
