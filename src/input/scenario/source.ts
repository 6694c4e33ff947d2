import { basename } from "node:path";
import type { Scenario } from "../../engine/scenario.js";
import { didYouMean, inputError } from "../../messages/problems.js";
import { Field } from "../files/field.js";
import { DiskFiles } from "./disk.js";
import type { ScenarioDocument } from "./document.js";
import { readScenarioFile, withBases } from "./extends.js";
import type { Settings } from "./overrides.js";
import { autoscalersOf, type LoadOptions } from "./read-document.js";
import { type LoadedScenario, type ResolveOptions, resolve } from "./resolve.js";

export type { LoadOptions };

/** A scenario's document on disk, from which variants can be resolved without reading any file twice. */
export class ScenarioSource {
  private constructor(
    readonly document: ScenarioDocument,
    /** Undefined for a scenario that is not a file. */
    readonly path?: string,
  ) {}

  static fromFile(path: string, files = new DiskFiles()): ScenarioSource {
    const defaultName = path === "-" ? undefined : basename(path).replace(/\.(ya?ml|json)$/i, "");
    return new ScenarioSource({ ...readScenarioFile(path, files), defaultName, files }, path);
  }

  /** Paths in it are relative to the working directory. */
  static fromData(data: object, label: string, files = new DiskFiles()): ScenarioSource {
    const own = new Field(data, { locate: () => ({ file: label }) });
    return new ScenarioSource({ ...withBases(own, ".", files), files });
  }

  /** A replay of files through manifests. A metric is `NAME=FILE`, or `FILE` where only one needs a source. */
  static quick(manifests: string[], metrics: string[], fileOptions: object, set: Settings): ScenarioSource {
    const bare = ScenarioSource.fromData({ manifests }, "--manifest").document;
    const needed = autoscalersOf(bare, set).flatMap(({ metrics }) => metrics.filter(({ trigger }) => !trigger?.cron));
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
    return new ScenarioSource({ ...bare, root });
  }

  load(options?: ResolveOptions): LoadedScenario {
    return resolve(this.document, options);
  }
}

/** Reads a scenario file, or takes the same thing as an object. Throws an InputError that lists every problem. */
export function loadScenario(scenario: string | object, options?: LoadOptions): Scenario {
  const source =
    typeof scenario === "string" ? ScenarioSource.fromFile(scenario) : ScenarioSource.fromData(scenario, "scenario");
  return source.load(options).scenario;
}
