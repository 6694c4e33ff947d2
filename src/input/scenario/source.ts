import { basename } from "node:path";
import type { Scenario } from "../../engine/scenario.js";
import { didYouMean, inputError, Problems } from "../diagnostics.js";
import { Field, isRecord } from "../field.js";
import { isFolder, yamlFilesIn } from "../folders.js";
import { type KubeObject, objectsIn } from "../manifest/objects.js";
import { buildScenario, type LoadedScenario } from "./build.js";
import { Context, FileCache } from "./context.js";
import { applyEdit, editsOf, type Settings } from "./overrides.js";
import { manifestDocuments, readManifestList, selectAutoscalers } from "./selection.js";

export interface LoadOptions {
  /** Changes by key, as `--set` takes them: `{ "hpa.maxReplicas": 20, "pods.startup": "90s" }`. */
  set?: Settings;
  /** Paths of manifests to use in place of the scenario's. Its other objects stay, unless these have one of the same kind and name. */
  manifests?: string[];
}

/** A scenario's document, from which variants can be built without reading any file twice. */
export class ScenarioSource {
  private constructor(
    private readonly root: Field,
    private readonly files: FileCache,
    /** Undefined for a scenario that is not a file. */
    readonly path: string | undefined,
  ) {}

  static fromFile(path: string): ScenarioSource {
    const files = new FileCache();
    const documents = files.documents(path);
    const [root] = documents;
    if (root?.get("kind").present && !root.get("manifests").present) {
      const hint = `Run \`hpa-sim init ${path}\` to start a scenario, or \`hpa-sim run --manifest ${path} --metric FILE\`.`;
      throw inputError("not-a-scenario", "This is a manifest, not a scenario.", hint, { file: root.place.file });
    }
    if (documents.length !== 1 || !isRecord(root.value)) {
      const message =
        documents.length > 1
          ? "A scenario is one YAML document, and this file has several."
          : "This file is not a scenario.";
      throw inputError(
        "not-a-scenario",
        message,
        "A scenario is a mapping with a `manifests` key. `hpa-sim init MANIFEST` writes one.",
        { file: path },
      );
    }
    return new ScenarioSource(root, files, path);
  }

  /** Paths in it are relative to the working directory. */
  static fromData(data: object, label: string): ScenarioSource {
    return new ScenarioSource(new Field(data, { locate: () => ({ file: label }) }), new FileCache(), undefined);
  }

  /** A replay of files through manifests. A metric is `NAME=FILE`, or `FILE` where only one needs a source. */
  static quick(manifests: string[], metrics: string[], fileOptions: object, set: Settings): ScenarioSource {
    const bare = ScenarioSource.fromData({ manifests }, "--manifest");
    const context = bare.contextFor(set);
    const selected = selectAutoscalers(
      readManifestList(context.root.get("manifests"), context),
      { featureGates: {} },
      [],
      context,
    );
    context.problems.throwIfErrors();
    const needed = selected.flatMap(({ autoscaler }) => autoscaler.metrics.filter(({ trigger }) => !trigger?.cron));
    const names = [...new Set(needed.map(({ spec }) => spec.name))];
    const files = new Map<string, string[]>();
    for (const argument of metrics) {
      const name = names.find((known) => argument.startsWith(`${known}=`));
      if (name === undefined && argument.includes("=") && !/[/\\]/.test(argument.split("=")[0])) {
        throw inputError(
          "usage",
          `The autoscaler has no metric named ${argument.split("=")[0]}.`,
          didYouMean(argument.split("=")[0], names),
        );
      }
      if (name === undefined && names.length !== 1) {
        throw inputError(
          "usage",
          `The autoscaler reads ${names.length} metrics, so --metric must say which this is.`,
          `Write ${names.map((known) => `--metric ${known}=FILE`).join(" ")}`,
        );
      }
      files.set(name ?? names[0], [
        ...(files.get(name ?? names[0]) ?? []),
        name === undefined ? argument : argument.slice(name.length + 1),
      ]);
    }
    const entries = [...files].map(([name, paths]) => [
      name,
      { replay: [{ file: paths.length === 1 ? paths[0] : paths, ...fileOptions }] },
    ]);
    const root = new Field(
      { manifests, metrics: Object.fromEntries(entries) },
      { locate: ([key]) => ({ file: key === "metrics" ? "--metric" : "--manifest" }) },
    );
    return new ScenarioSource(root, bare.files, undefined);
  }

  load({ set = {}, manifests = [] }: LoadOptions = {}): LoadedScenario {
    const context = this.contextFor(set);
    const hpaEdits = editsOf(set).flatMap((edit) =>
      edit.path[0] === "hpa" ? [{ ...edit, path: edit.path.slice(1) }] : [],
    );
    const name =
      this.path === undefined || this.path === "-" ? undefined : basename(this.path).replace(/\.(ya?ml|json)$/i, "");
    const objects =
      manifests.length > 0
        ? this.swapped(manifests, context)
        : readManifestList(context.root.get("manifests"), context);
    return buildScenario(context, objects, hpaEdits, name);
  }

  private contextFor(set: Settings): Context {
    const root = editsOf(set)
      .filter(({ path }) => path[0] !== "hpa")
      .reduce(applyEdit, this.root);
    return new Context(root, new Problems(), this.files, this.path);
  }

  /**
   * Swapping in a lone HPA must not lose the workload's requests and grace period in silence. So the scenario's own
   * objects stay, but for its autoscalers and whatever the new files have too.
   */
  private swapped(paths: string[], context: Context): KubeObject[] {
    const fresh = objectsIn(
      paths.flatMap((path) => context.problems.attempt(() => manifestDocuments(path, context)) ?? []),
      context.problems,
    );
    const scales = ({ kind }: KubeObject): boolean => kind === "HorizontalPodAutoscaler" || kind === "ScaledObject";
    // The scenario's own files need not exist: a chart's rendered output is often not kept.
    const own = readManifestList(
      context.root.get("manifests"),
      new Context(context.root, new Problems(), this.files, this.path),
    );
    const kept = own.filter(
      (object) => !scales(object) && !fresh.some(({ kind, name }) => kind === object.kind && name === object.name),
    );
    if (kept.length > 0 && fresh.some(scales)) {
      context.record(
        "manifests",
        `${paths.join(", ")}, with the scenario's ${kept.map(({ kind, name }) => `${kind} ${name}`).join(", ")}`,
        "flag",
      );
    }
    return [...fresh, ...kept];
  }
}

/** The scenarios that these paths name. A folder means the YAML files in and below it that have a `manifests` key. */
export function findScenarios(paths: string[]): string[] {
  const files = new FileCache();
  const isScenario = (file: string): boolean => {
    const { text } = files.text(file);
    if (!text.includes("manifests")) return false;
    // A scenario that does not parse must be reported, not passed over.
    const documents = new Problems().attempt(() => files.documents(file));
    return documents
      ? documents.some(({ keys }) => keys.includes("manifests"))
      : /^["']?manifests["']?\s*:/m.test(text);
  };
  return [
    ...new Set(
      paths.flatMap((path) => {
        const found = isFolder(path) ? yamlFilesIn(path).filter(isScenario) : [path];
        if (found.length === 0)
          throw inputError(
            "no-scenario",
            `There is no scenario in ${path}.`,
            "A scenario is a YAML file with a `manifests` key. `hpa-sim init MANIFEST` writes one.",
          );
        return found;
      }),
    ),
  ];
}

/** Reads a scenario file, or takes the same thing as an object. Throws an InputError that lists every problem. */
export function loadScenario(scenario: string | object, options?: LoadOptions): Scenario {
  const source =
    typeof scenario === "string" ? ScenarioSource.fromFile(scenario) : ScenarioSource.fromData(scenario, "scenario");
  return source.load(options).scenario;
}
