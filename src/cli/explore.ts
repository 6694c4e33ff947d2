// What `sweep`, `tune` and `plan` share.
import { availableParallelism } from "node:os";
import type { Command } from "commander";
import { Runner } from "../analysis/trials/runner.js";
import { Variants } from "../analysis/trials/variants.js";
import { valueText } from "../analysis/sweep/grid.js";
import type { Settings } from "../input/scenario/overrides.js";
import { ScenarioSource } from "../input/scenario/source.js";
import { Progress } from "../output/progress.js";
import { shellQuote } from "../output/terminal.js";
import { addCommonFlags, type CommonFlags, settingsOf, wholeNumber } from "./options.js";

export const DEFAULT_SEEDS = 3;
export const VARY_HELP = "a key as for --set, and its values: a,b,c or 1..10 or 30s..5m:30s";

export interface ExploreFlags extends CommonFlags {
  jobs?: number;
}

export function addExploreFlags(command: Command, seedsHelp: string): Command {
  command.option(
    "--jobs <n>",
    "worker threads; the result does not depend on them (default: all cores)",
    wholeNumber(1, 1024),
  );
  return addCommonFlags(command, { seeds: seedsHelp });
}

export function variantsOf(path: string, flags: CommonFlags): Variants {
  return new Variants(ScenarioSource.fromFile(path), { set: settingsOf(flags), manifests: flags.manifest });
}

export async function withRunner<T>(
  label: string,
  { jobs = availableParallelism() }: ExploreFlags,
  work: (runner: Runner, onProgress: (share: number) => void) => Promise<T>,
): Promise<T> {
  const progress = new Progress(label);
  const runner = new Runner(jobs);
  try {
    return await work(runner, (share) => progress.update(share));
  } finally {
    progress.stop();
    await runner.close();
  }
}

/** The `test` command that runs one variant on the same seeds and sync phases. */
export function replayCommand(path: string, flags: CommonFlags, settings: Settings, seeds: number): string {
  const set = Object.entries({ ...settingsOf(flags), ...settings }).map(([key, value]) => `${key}=${valueText(value)}`);
  return [
    ...["hpa-sim", "test", path],
    ...(flags.manifest ?? []).flatMap((file) => ["--manifest", file]),
    ...set.flatMap((setting) => ["--set", setting]),
    ...["--seeds", String(seeds)],
  ]
    .map(shellQuote)
    .join(" ");
}
