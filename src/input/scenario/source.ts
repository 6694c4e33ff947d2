import { basename } from "node:path";
import type { Scenario } from "../../engine/scenario.js";
import { didYouMean, inputError, Problems } from "../diagnostics.js";
import { Field, isRecord } from "../field.js";
import { buildScenario, type LoadedScenario } from "./build.js";
import { Context, FileCache } from "./context.js";
import { readManifests } from "./manifests.js";
import { applyEdit, editsOf, type Settings } from "./overrides.js";
import { selectAutoscalers } from "./selection.js";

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
    const selected = selectAutoscalers(readManifests(context, []), { featureGates: {} }, [], context);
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
    return buildScenario(context, readManifests(context, manifests), hpaEdits, name);
  }

  private contextFor(set: Settings): Context {
    const root = editsOf(set)
      .filter(({ path }) => path[0] !== "hpa")
      .reduce(applyEdit, this.root);
    return new Context(root, new Problems(), this.files, this.path);
  }
}

/** Reads a scenario file, or takes the same thing as an object. Throws an InputError that lists every problem. */
export function loadScenario(scenario: string | object, options?: LoadOptions): Scenario {
  const source =
    typeof scenario === "string" ? ScenarioSource.fromFile(scenario) : ScenarioSource.fromData(scenario, "scenario");
  return source.load(options).scenario;
}
