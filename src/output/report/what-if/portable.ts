// A scenario's document as plain data, with what `resolve` read from its files, so that a page can resolve it again.

import { canonicalJson, type Edit, Field } from "../../../input/files/field.js";
import { isAutoscaler } from "../../../input/manifest/autoscalers.js";
import { REDACTED } from "../../../input/manifest/credentials.js";
import { essenceOf, withObjects } from "../../../input/manifest/essence.js";
import { remembered } from "../../../input/manifest/lookup.js";
import { fileOf, type KubeObject } from "../../../input/manifest/objects.js";
import type { Files, ScenarioDocument } from "../../../input/scenario/document.js";
import { isWorkload } from "../../../input/scenario/manifests.js";
import type { LoadedScenario } from "../../../input/scenario/resolve.js";
import type { RecordedSeries, SpanOf } from "../../../input/series/types.js";
import { inputError } from "../../../messages/problems.js";
import { countUpTo } from "../../../sim/signal.js";
import { isWhole } from "../shown-manifest.js";

export interface PortableDocument extends Pick<ScenarioDocument, "paths" | "defaultName"> {
  root: unknown;
  /** The file that each part of `root` stands in, by its path, where that is not the first of `paths`. */
  files: Record<string, string>;
  /** The rest hold what each call of `Files` gave, by its arguments. */
  resolvedPaths: Record<string, string>;
  manifests: Record<string, PortableObject[]>;
  recordings: Record<string, unknown>;
}

type PortableObject = Omit<KubeObject, "field"> & { file: string; value: unknown };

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

/** Marks a copy that lacks something. It is not among the annotations that are read, so no page shows it. */
const LEFT_OUT_KEY = "left-out";

const keyOf = (...parts: unknown[]): string => JSON.stringify(parts);
const pathsIn = (paths: { path: string }[]): string[] => paths.map(({ path }) => path);

/** `use` resolves the document that it is given. Only what that reads is kept. */
export function portableOf(
  { root, paths, defaultName, files }: ScenarioDocument,
  loaded: LoadedScenario,
  use: (document: ScenarioDocument) => void,
): PortableDocument {
  const isNeeded = neededBy(loaded);
  const shareable = shareableCopies();
  const inline = (value: Record<string, unknown>): unknown => {
    const field = new Field(value, root.origin);
    const [kind, name] = [field.get("kind"), field.get("metadata", "name")].map((each) => String(each.value ?? ""));
    return isNeeded({ apiVersion: "", kind, name, field }) ? shareable(value) : LEFT_OUT;
  };
  const carried = (object: KubeObject): PortableObject => {
    const { field, kustomize, ...names } = object;
    return {
      ...names,
      kustomize: kustomize && { ...kustomize, patched: undefined },
      file: fileOf(object),
      value: shareable(field.value),
    };
  };
  const portable: PortableDocument = {
    root: withObjects(root.value, inline),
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

function objectFrom({ file, value, ...names }: PortableObject): KubeObject {
  return { ...names, field: new Field(value, { locate: () => ({ file }) }) };
}

/** What is left out gets a numbered stand-in, so that two versions of an object still differ, as their edits need. */
function shareableCopies(): (object: unknown) => unknown {
  const seen = new Map<string, string>();
  const standIn = (value: unknown): string =>
    remembered(seen, canonicalJson(value), () => `${REDACTED}-${seen.size + 1}`);
  return (object) => {
    const whole = new Field(object, { locate: () => ({ file: "" }) });
    const pod = [
      ["spec", "template"],
      ["spec", "jobTargetRef", "template"],
    ].find((path) => whole.get(...path).present);
    const status = whole.get("status");
    const startingCount = {
      currentReplicas: status.get("currentReplicas").integer,
      desiredReplicas: status.get("desiredReplicas").integer,
      conditions: status.get("conditions").present
        ? status.get("conditions").items.map((each) => ({ reason: each.get("reason").text }))
        : undefined,
    };
    const edits: Edit[] = [
      ...(status.present ? [{ path: ["status"], value: startingCount }] : []),
      ...(isWhole(object) ? [] : [{ path: ["metadata", "annotations", LEFT_OUT_KEY], value: REDACTED }]),
      ...(pod
        ? [{ path: [...pod, "metadata", "annotations", LEFT_OUT_KEY], value: standIn(whole.get(...pod).value) }]
        : []),
    ];
    return new Field(essenceOf(object, standIn), whole.origin).edited(edits).value;
  };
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
