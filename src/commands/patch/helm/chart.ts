// A Helm chart with its values files. The last of those gets the changes.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { escapeRegExp, isEqual, mergeWith, uniq, uniqWith } from "es-toolkit";
import { childAt, isRecord } from "../../../input/files/field.js";
import { readTextFile } from "../../../input/files/text.js";
import { readYaml } from "../../../input/files/yaml.js";
import { isSecretKey } from "../../../input/manifest/credentials.js";
import type { ObjectEdit } from "../../../input/manifest/object-edits.js";
import type { Recommendation } from "../../shared/recommendations.js";
import { leavesOf } from "../private-values.js";
import { type Rendered, renderedFrom, type Texts } from "../repository.js";
import type { Scratch } from "../scratch.js";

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
  /** The values files, each with its documents. */
  readonly stated: { file: string; documents: unknown[] }[];
  readonly name: string;
  private readonly values: string[];
  private readonly wanted: ObjectEdit["object"][];

  constructor(
    readonly folder: string,
    private readonly scratch: Scratch,
    readonly options: HelmOptions,
    recommendations: Recommendation[],
  ) {
    this.values = options.values ?? [];
    this.stated = this.values.map((file) => ({ file, documents: documentsIn(file) }));
    this.name = String(childAt(documentsIn(join(folder, "Chart.yaml"))[0], ["name"]) ?? "");
    this.wanted = recommendations.flatMap(({ edits }) => edits.map(({ object }) => object));
    this.target = this.values.at(-1) ?? join(folder, "values.yaml");
  }

  render(texts: Texts, release: string, namespace = this.options.namespace): Rendered[] {
    const files = this.values.map((file) => `--values=${texts.has(file) ? this.scratch.pathOf(file) : resolve(file)}`);
    const command = [
      "helm",
      "template",
      ...files,
      // The cluster has these kinds, and a template may ask for that.
      ...uniq(
        this.wanted.flatMap(({ apiVersion, kind }) => (apiVersion ? [apiVersion, `${apiVersion}/${kind}`] : [])),
      ).map((each) => `--api-versions=${each}`),
      ...(namespace ? [`--namespace=${namespace}`] : []),
      "--",
      release,
      this.scratch.folder,
    ];
    const hidden = leavesOf(this.stated.map(({ documents }) => documents)).flatMap(({ path, text }) =>
      text.length > 3 && path.some(isSecretKey) ? text : [],
    );
    return this.scratch.with(texts, () => renderedFrom(this.scratch.documentsFrom([command], hidden)));
  }

  /** As Helm merges them, with those of the subcharts. It drops a key that is null, so the files are read for those. */
  mergedValues(release: string): object {
    const probe = "kind: Values\nmetadata: {name: hpa-sim}\nvalues: {{ toJson .Values }}\n";
    const all = this.render(new Map([[join(this.folder, PROBE_FILE), probe]]), release);
    const merged = all.find(({ kind }) => kind === "Values")?.field.get("values").value;
    const own = [join(this.folder, "values.yaml"), ...this.values].flatMap((file) =>
      existsSync(file) ? documentsIn(file) : [],
    );
    return [...own, merged]
      .filter(isRecord)
      .reduce((a, b) => mergeWith(a, b, (_, value) => (Array.isArray(value) ? value : undefined)), {});
  }

  /** The names under which the chart would make an object that is to be edited, with the namespace of each. */
  releases(): { release: string; namespace?: string }[] {
    const { wanted, name } = this;
    const { release: stated, namespace: place } = this.options;
    if (stated !== undefined)
      return uniqWith(
        wanted.map(({ namespace }) => ({ release: stated, namespace: place ?? namespace })),
        isEqual,
      );
    // The usual helper leaves out the chart's name if the release's has it.
    const probes = uniq(wanted.map(({ namespace }) => place ?? namespace)).flatMap((namespace) =>
      [PLACEHOLDER, `${PLACEHOLDER}-${name}`].map((probe) => ({ probe, namespace })),
    );
    const found = probes.flatMap(({ probe, namespace: probed }) =>
      this.render(new Map(), probe, probed).flatMap((made) =>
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

function documentsIn(file: string): unknown[] {
  return readYaml(readTextFile(file)).map(({ value }) => value);
}
