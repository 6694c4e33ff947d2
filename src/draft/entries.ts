// A scenario that hpa-sim writes for a person to edit: its values, each with the comment that goes beside it.

import { Field, type Path } from "../input/files/field.js";
import type { MetricSetup, Setup } from "../input/manifest/setup.js";
import type { Estimate } from "../input/recording/recording.js";
import { tidy } from "../sim/statistics.js";

export interface DraftEntry {
  path: Path;
  value: unknown;
  /** The value is not known. `calibrate` fits just these. */
  guess?: boolean;
  /** Stands on the entry's own line. */
  remark?: string;
  /** Lines of comment above and below the entry. */
  above?: string[];
  below?: string[];
}

/** A path is given as its keys with dots between them, or as a list where a key is a user's name. */
export function known(path: string | Path, value: unknown, remark?: string): DraftEntry {
  return { path: typeof path === "string" ? path.split(".") : path, value, remark };
}

export function guess(path: string | Path, value: unknown, remark?: string): DraftEntry {
  return { ...known(path, value, remark), guess: true };
}

/** The scenario as plain data. */
export function documentOf(entries: DraftEntry[], label: string): Field {
  return new Field({}, { locate: () => ({ file: label }) }).edited(entries);
}

/** A length of time as a scenario writes it. */
export function timeText(seconds: number, digits = 3): string {
  const rounded = (value: number): number => Number(value.toPrecision(digits));
  const milliseconds = tidy(seconds * 1000);
  return milliseconds > 0 && seconds < 1 ? `${rounded(milliseconds)}ms` : `${rounded(tidy(seconds))}s`;
}

/** The scenario's `manifests`: paths, and objects from `inlineCopy`. */
export function manifestsEntry(manifests: (string | object)[]): DraftEntry {
  const copied = manifests.some((entry) => typeof entry !== "string");
  const above = ["Copied from the input, without the fields that do not affect scaling. Paths to files work here too."];
  return { ...known("manifests", manifests), ...(copied && { above }) };
}

/** What a scenario must add for a trigger whose type is not modelled. */
export function unknownTriggerEntries({ metric, target, unknown }: MetricSetup): DraftEntry[] {
  const path = ["metrics", metric.spec.name];
  return [
    ...(unknown ? [guess([...path, "target"], target, "check it against the trigger's metadata")] : []),
    ...(unknown?.activation ? [guess([...path, "activation"], unknown.activation)] : []),
  ];
}

/** A start-up time for when none has been measured. */
export function guessedStartup({ workload }: Setup): DraftEntry {
  const least = workload?.probes.leastStartup?.seconds ?? 0;
  return guess("pods.startup", `${Math.max(20, least) + 10}s`, "from creation to ready");
}

/** An estimate, marked as measured or as a guess. */
export function entryOf(
  path: string | string[],
  { value, measured }: Estimate,
  show: (value: number) => unknown,
  remark?: string,
): DraftEntry {
  return measured
    ? known(path, show(value), remark ? `measured: ${remark}` : "measured")
    : guess(path, show(value), remark);
}
