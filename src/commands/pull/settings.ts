// What the user states with `--set`. It replaces what was measured or guessed, and is never marked as a guess.

import { resolve } from "node:path";
import { type DraftEntry, documentOf, known } from "../../draft/entries.js";
import { type Edit, type Field, isRecord, type Path, startsWith } from "../../input/files/field.js";
import { editsOf, type Settings } from "../../input/scenario/overrides.js";
import { distribution } from "../../input/scenario/schema-signal.js";
import { statedDistribution } from "../../input/scenario/signals.js";
import { validateScenario } from "../../input/scenario/validate.js";
import { parseDuration, parseQuantityMilli } from "../../input/units.js";
import { Problems } from "../../messages/problems.js";
import { meanSeconds } from "../../sim/distribution.js";

/** The stated values that the measurements build on. */
export interface Stated {
  concurrency?: number;
  prefetch?: number;
  workSeconds?: number;
  requestMillicores?: number;
  /** Set if the settings are for a queue alone, or for a service alone. */
  pulls?: boolean;
  /** The caller makes up for the load that saturated pods hide. */
  infersAtLimit?: boolean;
}

const SECTIONS = ["pods", "work", "queue", "service", "metrics", "observed", "cluster"];
const DISTRIBUTIONS = [
  ["work", "time"],
  ["pods", "startup"],
];

/** A whole section is taken key by key, so that it does not wipe out what was measured. */
export function scenarioEdits(set: Settings): Edit[] {
  return editsOf(set).flatMap((edit) => {
    const [key, ...rest] = edit.path;
    if (key === "hpa") return [];
    if (rest.length > 0 || !SECTIONS.includes(String(key)) || !isRecord(edit.value)) return [edit];
    return Object.entries(edit.value).map(([inner, value]) => ({ ...edit, path: [key, inner], value }));
  });
}

/** Refuses a misspelt key or a bad value before anything is fetched. */
export function checkSettings(set: Settings): void {
  const edits = scenarioEdits(set);
  // A part of a distribution or of a signal is whole only beside what will be measured.
  const whole = edits.filter(({ path }) => path.length <= 2 && path[0] !== "load");
  const problems = new Problems();
  validateScenario(documentOf([known("manifests", [])], "--set").edited(whole), problems);
  problems.throwIfErrors();
}

export function statedIn(edits: Edit[]): Stated {
  const root = documentOf(edits, "--set");
  const [queue, service] = ["queue", "service"].map((key) => root.get(key).present);
  return {
    concurrency: root.get("work", "concurrency").integer,
    prefetch: root.get("queue", "prefetch").integer,
    workSeconds: meanOf(root.get("work", "time")),
    requestMillicores: parseQuantityMilli(root.get("pods", "requests", "cpu").value),
    pulls: queue === service ? undefined : queue,
  };
}

/** The mean may be stated alone, beside the spread that a pulled scenario has. */
function meanOf(time: Field): number | undefined {
  const { data } = distribution.safeParse(time.value);
  const isStated = data !== undefined && !time.get("file").present;
  return isStated ? meanSeconds(statedDistribution(data)) : parseDuration(time.get("lognormal", "mean").value);
}

export function withEdit(entries: DraftEntry[], { path, value: given }: Edit): DraftEntry[] {
  const value = withAbsolutePaths(given, path.at(-1));
  const holder = entries.find((entry) => entry.path.length < path.length && startsWith(path, entry.path));
  const shape = DISTRIBUTIONS.find((each) => startsWith(path, each));
  if (holder && typeof holder.value === "object" && !shape) {
    const edited = documentOf([holder, { path, value }], "--set").get(...holder.path).value;
    return entries.map((entry) => (entry === holder ? known(holder.path, edited) : entry));
  }
  // A distribution has one shape, so a key of another shape replaces it.
  const shapeOf = ([, , key]: Path): unknown => (key === "p99" ? "p50" : key === "series" ? "file" : key);
  const isOtherShape = (entry: DraftEntry): boolean =>
    shape !== undefined && startsWith(entry.path, shape) && shapeOf(entry.path) !== shapeOf(path);
  const isReplaced = (entry: DraftEntry): boolean =>
    entry === holder || startsWith(entry.path, path) || isOtherShape(entry);
  const kept = entries.filter((entry) => !isReplaced(entry));
  const place = entries.findIndex(isReplaced);
  return value === undefined
    ? kept
    : kept.toSpliced(place < 0 ? kept.length : place, 0, known(path, value, "stated with --set"));
}

/** A path after `--set` starts from where the user stands, and one in a scenario from the scenario's folder. */
function withAbsolutePaths(value: unknown, key: unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => withAbsolutePaths(item, key));
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, withAbsolutePaths(inner, name)]));
  return typeof value === "string" && (key === "file" || key === "apply") ? resolve(value) : value;
}
