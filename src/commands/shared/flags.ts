// The flags that the simulating commands share.

import { type Command, InvalidArgumentError, Option } from "commander";
import { LIMITS } from "../../input/limits.js";
import { parseValue, type Settings, splitSetting } from "../../input/scenario/overrides.js";
import type { LoadOptions } from "../../input/scenario/read-document.js";
import { didYouMean } from "../../messages/problems.js";
import { OUTPUTS, type Output } from "../../output/files/outputs.js";

export interface CommonFlags {
  manifest?: string[];
  set?: string[];
  seed?: number;
  seeds?: number;
  engine?: string;
  jobs?: number;
  out: string;
  outputs?: Output[];
  json?: boolean;
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(
      `It must be a whole number${most < Number.MAX_SAFE_INTEGER ? ` from ${least} to ${most}` : `, ${least} or more`}.`,
    );
  };
}

/** Reads a list such as `summary,timeline`. */
export function listOf<T extends string>(choices: readonly T[]): (text: string) => T[] {
  return (text) =>
    text.split(",").map((name) => {
      const choice = choices.find((known) => known === name.trim());
      if (!choice) throw new InvalidArgumentError(didYouMean(name, choices));
      return choice;
    });
}

export function addSettingFlags(
  command: Command,
  manifestHelp = "use these manifests in place of the scenario's; - is standard input",
): Command {
  return command
    .option("--manifest <file>", manifestHelp, collect)
    .option(
      "--set <key=value>",
      "change a scenario path, or hpa.target, hpa.minReplicas, hpa.maxReplicas, hpa.behavior...",
      collect,
    )
    .option("--seed <n>", "override the scenario's seed", wholeNumber(0));
}

export function addCommonFlags(command: Command, help: { manifest?: string; seeds?: string } = {}): Command {
  return addSettingFlags(command, help.manifest)
    .option(
      "--seeds <n>",
      help.seeds ?? "run this many seeds, and give means with 95% intervals",
      wholeNumber(1, LIMITS.seeds),
    )
    .option(
      "--jobs <n>",
      "how many cores to use; the result does not depend on it (default: all)",
      wholeNumber(1, 1024),
    )
    .addOption(
      new Option("--engine <name>", "override the scenario's engine; batched is for high rates").choices([
        "exact",
        "batched",
        "auto",
      ]),
    )
    .option("--out <folder>", "results go to <folder>/<name>/", "out")
    .option("--outputs <list>", `what to write, among ${OUTPUTS.join(",")} (default: all but png)`, listOf(OUTPUTS))
    .option("--json", "print the result as JSON alone");
}

export function settingsOf({ set = [], seed, engine }: Pick<CommonFlags, "set" | "seed" | "engine">): Settings {
  const entries = set
    .map((argument) => splitSetting(argument, "--set"))
    .map(({ key, text }) => [key, parseValue(text)]);
  const stated = Object.entries({ seed, engine }).filter(([, value]) => value !== undefined);
  return Object.fromEntries([...entries, ...stated]);
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;
}

/** For `sweep`, `tune` and `plan`. */
export const DEFAULT_SEEDS = 3;
export const VARY_HELP = "a key as for --set, and its values: a,b,c or 1..10 or 30s..5m:30s";

export function loadOptionsOf(flags: CommonFlags): LoadOptions {
  return { set: settingsOf(flags), manifests: flags.manifest };
}
