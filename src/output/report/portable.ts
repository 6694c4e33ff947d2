// A scenario's document as plain data, with what `resolve` read from its files, so that a page can resolve it again.
import { inputError } from "../../input/diagnostics.js";
import { Field, isRecord } from "../../input/field.js";
import { isAutoscaler } from "../../input/manifest/autoscalers.js";
import { fileOf, type KubeObject } from "../../input/manifest/objects.js";
import type { Files, ScenarioDocument } from "../../input/scenario/document.js";
import { isWorkload } from "../../input/scenario/manifests.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import type { RecordedSeries, SpanOf } from "../../input/series/types.js";
import { readYaml } from "../../input/yaml.js";
import { countUpTo } from "../../sim/signal.js";
import { shareableManifest, shareableValues } from "./redact.js";

export interface PortableDocument extends Pick<ScenarioDocument, "paths" | "defaultName"> {
  root: unknown;
  /** The file that each part of `root` stands in, by its path, where that is not the first of `paths`. */
  files: Record<string, string>;
  /** The rest hold what each call of `Files` gave, by its arguments. */
  resolvedPaths: Record<string, string>;
  manifests: Record<string, PortableObject[]>;
  recordings: Record<string, unknown>;
}

/** An autoscaler is carried as text, so that its changed manifest keeps its comments. */
type PortableObject = Omit<KubeObject, "field"> & { file: string; text?: string; value?: unknown };

/** The kinds that bear on a run, besides its autoscalers and their workloads. */
const SUPPORTING_KINDS = [
  "PodDisruptionBudget",
  "Namespace",
  "NodePool",
  "Provisioner",
  "ExternalMetric",
  "DatadogMetric",
];
/** Keeps the place of an inline manifest that is not carried. */
const LEFT_OUT = { apiVersion: "v1", kind: "LeftOut" };

const keyOf = (...parts: unknown[]): string => JSON.stringify(parts);
const pathsIn = (paths: { path: string }[]): string[] => paths.map(({ path }) => path);

/** `use` resolves the document that it is given. Only what that reads is kept, without credentials. */
export function portableOf(
  { root, paths, defaultName, files }: ScenarioDocument,
  loaded: LoadedScenario,
  use: (document: ScenarioDocument) => void,
): PortableDocument {
  const isNeeded = neededBy(loaded);
  const shareable = shareableValues();
  const inline = (field: Field): unknown => {
    const [kind, name] = [field.get("kind").text, String(field.get("metadata", "name").value ?? "")];
    if (kind !== undefined && !kind.endsWith("List"))
      return isNeeded({ apiVersion: "", kind, name, field }) ? shareable(field) : LEFT_OUT;
    if (Array.isArray(field.value)) return field.items.map(inline);
    return isRecord(field.value)
      ? Object.fromEntries(field.keys.map((key) => [key, inline(field.get(key))]))
      : field.value;
  };
  const carried = (object: KubeObject): PortableObject => {
    const { field, kustomize, ...names } = object;
    return {
      ...names,
      kustomize: kustomize && { ...kustomize, patched: undefined },
      file: fileOf(object),
      ...(isAutoscaler(object) ? { text: shareableManifest(object) } : { value: shareable(field) }),
    };
  };
  const portable: PortableDocument = {
    root: inline(root),
    paths,
    defaultName,
    files: {},
    resolvedPaths: {},
    manifests: {},
    recordings: {},
  };
  const kept = <T>(key: string, value: T): T => {
    portable.recordings[key] = { ...value, warnings: [] };
    return value;
  };
  const noting: Files = {
    pathFrom(file, path) {
      portable.resolvedPaths[keyOf(file, path)] = files.pathFrom(file, path);
      return files.pathFrom(file, path);
    },
    manifests(listed, hasAutoscaler) {
      const found = files.manifests(listed, hasAutoscaler);
      portable.manifests[keyOf(pathsIn(listed))] ??= found.objects.filter(isNeeded).map(carried);
      return found;
    },
    series(kind, listed, options, part) {
      const series = files.series(kind, listed, options, part);
      kept(keyOf(kind, listed, options, part?.from, part?.to), usedPart(series, part?.spanOf));
      return series;
    },
    column: (...inputs) => kept(keyOf("column", ...inputs), files.column(...inputs)),
    samples: (...inputs) => kept(keyOf("samples", ...inputs), files.samples(...inputs)),
  };
  const locate: Field["origin"]["locate"] = (path) => {
    const place = root.origin.locate(path);
    if (place.file !== paths[0]) portable.files[keyOf(path)] = place.file;
    return place;
  };
  use({ root: new Field(root.value, { locate }), paths, defaultName, files: noting });
  return portable;
}

export function documentFrom(portable: PortableDocument): ScenarioDocument {
  const { root, paths, defaultName, files, resolvedPaths, recordings } = portable;
  const manifests = Object.fromEntries(
    Object.entries(portable.manifests).map(([key, objects]) => [key, objects.map(objectFrom)]),
  );
  const held = <T>(value: unknown): T => {
    if (value !== undefined) return value as T;
    throw inputError("unreadable-file", "This needs a file that the report does not hold.");
  };
  return {
    root: new Field(root, { locate: (path) => ({ file: files[keyOf(path)] ?? paths[0] ?? "scenario" }) }),
    paths,
    defaultName,
    files: {
      pathFrom: (file, path) => held(resolvedPaths[keyOf(file, path)]),
      manifests: (listed) => ({ objects: held(manifests[keyOf(pathsIn(listed))]), diagnostics: [] }),
      series: (kind, listed, options, part) => held(recordings[keyOf(kind, listed, options, part?.from, part?.to)]),
      column: (...inputs) => held(recordings[keyOf("column", ...inputs)]),
      samples: (...inputs) => held(recordings[keyOf("samples", ...inputs)]),
    },
  };
}

function objectFrom({ file, text, value, ...names }: PortableObject): KubeObject {
  const field = text === undefined ? new Field(value, { locate: () => ({ file }) }) : readYaml({ name: file, text })[0];
  return { ...names, field };
}

/** A folder of manifests may describe a whole cluster, and a report is about a few of its objects. */
function neededBy({ scenario, autoscalers, objects }: LoadedScenario): (object: KubeObject) => boolean {
  const referenceOf = ({ field }: KubeObject, key: string): string | undefined => field.get("spec", key, "name").text;
  const names = new Set<string | undefined>([
    ...scenario.targets.map(({ name }) => name.split("/").at(-1)),
    ...autoscalers.map(({ scaleTargetRef }) => scaleTargetRef.name),
  ]);
  for (const object of objects)
    if (names.has(object.name)) names.add(referenceOf(object, "workloadRef") ?? object.name);
  const isScaled = ({ kind }: KubeObject): boolean => autoscalers.some((each) => each.scaleTargetRef.kind === kind);
  return (object) =>
    SUPPORTING_KINDS.includes(object.kind) ||
    (isAutoscaler(object)
      ? names.has(object.name) || names.has(referenceOf(object, "scaleTargetRef") ?? object.name)
      : names.has(object.name) && (isWorkload(object) || isScaled(object)));
}

/** The rows between `from` and `to`, with one more on each side. The first row stays, since those may count from it. */
function usedPart(series: RecordedSeries, spanOf?: SpanOf): RecordedSeries {
  if (!spanOf) return series;
  const { fromSeconds, toSeconds } = spanOf(series.seconds[0], series.dated);
  const [first, last] = [fromSeconds - series.stepSeconds, toSeconds].map((at) => countUpTo(series.seconds, at));
  const isUsed = (_: unknown, row: number): boolean => row === 0 || (row >= first - 1 && row <= last);
  return { ...series, seconds: series.seconds.filter(isUsed), values: series.values.filter(isUsed) };
}
