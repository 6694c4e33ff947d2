// The flags that say which cluster a manifest is meant for.
import { type Command, InvalidArgumentError } from "commander";
import { parseKubernetesMinor } from "../../input/units.js";
import { didYouMean } from "../../messages/problems.js";
import { FEATURE_GATES, type Release } from "../../models/release.js";

export interface ReleaseFlags {
  kubernetes?: number;
  featureGates?: Record<string, boolean>;
}

export function addReleaseFlags(command: Command): Command {
  return command
    .option(
      "--kubernetes <version>",
      "the release, such as 1.34 (default: the rules of 1.37, with any API version)",
      minorOf,
    )
    .option("--feature-gates <list>", "gates that differ from the release's, such as HPAScaleToZero=true", gatesOf);
}

export function releaseOf({ kubernetes, featureGates = {} }: ReleaseFlags): Release {
  return { minor: kubernetes, featureGates };
}

/** The same flags as changes to a scenario. */
export function releaseSettings({ kubernetes, featureGates = {} }: ReleaseFlags): Record<string, string | boolean> {
  return Object.fromEntries([
    ...(kubernetes === undefined ? [] : [["cluster.version", `1.${kubernetes}`]]),
    ...Object.entries(featureGates).map(([gate, on]) => [`cluster.featureGates.${gate}`, on]),
  ]);
}

function minorOf(text: string): number {
  const minor = parseKubernetesMinor(text);
  if (minor === undefined) throw new InvalidArgumentError("Write it as 1.34 or v1.30.2, from 1.10 on.");
  return minor;
}

function gatesOf(text: string, earlier: Record<string, boolean> = {}): Record<string, boolean> {
  const entries = text.split(",").map((entry) => {
    const [gate, on = "true"] = entry.trim().split("=");
    if (!Object.hasOwn(FEATURE_GATES, gate))
      throw new InvalidArgumentError(didYouMean(gate, Object.keys(FEATURE_GATES)));
    if (on !== "true" && on !== "false") throw new InvalidArgumentError(`Write ${gate}=true or ${gate}=false.`);
    return [gate, on === "true"];
  });
  return { ...earlier, ...Object.fromEntries(entries) };
}
