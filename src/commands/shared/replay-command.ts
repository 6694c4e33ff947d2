// The command line that runs something again.

import { type Settings, splitSetting } from "../../input/scenario/overrides.js";
import { shellQuote } from "../../messages/text.js";
import { valueText } from "../../trials/grid.js";
import type { CommonFlags } from "./flags.js";

export interface Replay {
  /** Settings that come before the user's own, and after them. */
  before?: Settings;
  after?: Settings;
  seed?: number;
  seeds?: number;
}

/** `words` start with the command's name. The user's manifests and settings follow them. */
export function replayCommand(
  words: string[],
  { manifest = [], set = [], engine, seed: ownSeed }: Pick<CommonFlags, "manifest" | "set" | "engine" | "seed">,
  { before = {}, after = {}, seed = ownSeed, seeds }: Replay = {},
): string {
  const written = (settings: Settings): string[] =>
    Object.entries(settings).map(([key, value]) => `${key}=${valueText(value)}`);
  const own = [...set, ...written(engine ? { engine } : {})].filter(
    (text) => !Object.hasOwn(after, splitSetting(text, "--set").key),
  );
  return [
    "hpa-sim",
    ...words,
    ...manifest.flatMap((path) => ["--manifest", path]),
    ...[...written(before), ...own, ...written(after)].flatMap((setting) => ["--set", setting]),
    ...(seed === undefined ? [] : ["--seed", String(seed)]),
    ...(seeds === undefined ? [] : ["--seeds", String(seeds)]),
  ]
    .map(shellQuote)
    .join(" ");
}
