// What `sweep`, `tune` and `plan` share.

import type { Settings } from "../../input/scenario/overrides.js";
import { inTurn } from "../../input/scenario/settings.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { shellQuote } from "../../messages/text.js";
import { valueText } from "../../trials/grid.js";
import { Variants } from "../../trials/variants.js";
import { type CommonFlags, settingsOf } from "./flags.js";

export const DEFAULT_SEEDS = 3;
export const VARY_HELP = "a key as for --set, and its values: a,b,c or 1..10 or 30s..5m:30s";

export function variantsOf(path: string, flags: CommonFlags): Variants {
  return new Variants(ScenarioSource.fromFile(path), { set: settingsOf(flags), manifests: flags.manifest });
}

/** The `test` command that runs one variant on the same seeds. */
export function replayCommand(path: string, flags: CommonFlags, settings: Settings, seeds: number): string {
  const set = Object.entries(inTurn(settingsOf(flags), settings)).map(([key, value]) => `${key}=${valueText(value)}`);
  return [
    ...["hpa-sim", "test", path],
    ...(flags.manifest ?? []).flatMap((file) => ["--manifest", file]),
    ...set.flatMap((setting) => ["--set", setting]),
    ...["--seeds", String(seeds)],
  ]
    .map(shellQuote)
    .join(" ");
}
