import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { escapeRegExp, isEqual, mergeWith, uniqWith } from "es-toolkit";
import { isRecord } from "../../../input/files/field.js";
import { readTextFile } from "../../../input/files/text.js";
import { readYaml } from "../../../input/files/yaml.js";
import type { Recommendation } from "../../shared/recommendations.js";
import type { Rendered, Texts } from "../repository.js";
import { renderedFrom } from "../repository.js";
import type { Scratch } from "../scratch.js";

// A Helm chart with its values files. The last of those gets the changes.

export interface HelmOptions {
  values?: string[];
  release?: string;
  namespace?: string;
}

const PLACEHOLDER = "zzrelease";
const PROBE_FILE = "templates/hpa-sim-values.yaml";

export class Chart {
  /** The file that is edited. */
  readonly target: string;
  private readonly values: string[];

  constructor(
    readonly folder: string,
    private readonly scratch: Scratch,
    private readonly options: HelmOptions,
  ) {
    this.values = options.values ?? [];
    for (const file of this.values) readTextFile(file);
    this.target = this.values.at(-1) ?? join(folder, "values.yaml");
  }

  render(texts: Texts, release: string, namespace = this.options.namespace): Rendered[] {
    const files = this.values.map((file) => `--values=${texts.has(file) ? this.scratch.pathOf(file) : resolve(file)}`);
    const command = [
      "helm",
      "template",
      ...files,
      ...(namespace ? [`--namespace=${namespace}`] : []),
      "--",
      release,
      this.scratch.folder,
    ];
    return this.scratch.with(texts, () => renderedFrom(this.scratch.documentsFrom(command)));
  }

  /** As Helm merges them, with those of the subcharts. It drops a key that is null, so the files are read for those. */
  mergedValues(release: string): object {
    const probe = "kind: Values\nmetadata: {name: hpa-sim}\nvalues: {{ toJson .Values }}\n";
    const all = this.render(new Map([[join(this.folder, PROBE_FILE), probe]]), release);
    const merged = all.find(({ kind }) => kind === "Values")?.field.get("values").value;
    const own = [join(this.folder, "values.yaml"), ...this.values].flatMap((file) =>
      existsSync(file) ? readYaml(readTextFile(file)).map(({ value }) => value) : [],
    );
    return [...own, merged]
      .filter(isRecord)
      .reduce((a, b) => mergeWith(a, b, (_, value) => (Array.isArray(value) ? value : undefined)), {});
  }

  /** The names under which the chart would make an object that is to be edited, with the namespace of each. */
  releasesFor(recommendations: Recommendation[]): { release: string; namespace?: string }[] {
    const wanted = recommendations.flatMap(({ edits }) => edits.map(({ object }) => object));
    const { release: stated, namespace: place } = this.options;
    if (stated !== undefined)
      return uniqWith(
        wanted.map(({ namespace }) => ({ release: stated, namespace: place ?? namespace })),
        isEqual,
      );
    const [name] = readYaml(readTextFile(join(this.folder, "Chart.yaml"))).map((chart) => chart.get("name").text ?? "");
    // The usual helper leaves out the chart's name if the release's has it.
    const found = [PLACEHOLDER, `${PLACEHOLDER}-${name}`].flatMap((probe) =>
      this.render(new Map(), probe).flatMap((made) =>
        wanted.flatMap(({ kind, name: own, namespace }) => {
          const match =
            kind === made.kind && new RegExp(`^${escapeRegExp(made.name).replace(probe, "(.+)")}$`).exec(own);
          return match ? [{ release: match[1] ?? name, namespace: place ?? namespace }] : [];
        }),
      ),
    );
    return uniqWith(found, isEqual);
  }
}
