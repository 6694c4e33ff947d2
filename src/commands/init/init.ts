// Drafts a first scenario for each autoscaler, from its manifests alone.

import { dirname, join, relative, resolve, sep } from "node:path";
import type { Chosen } from "../../draft/choose.js";
import { type DraftEntry, known, manifestsEntry } from "../../draft/entries.js";
import type { Summary } from "../../engine/result.js";
import type { AnyAutoscaler } from "../../input/manifest/autoscaler.js";
import { autoscalerObjects, readAnyAutoscaler } from "../../input/manifest/autoscalers.js";
import { inlineCopy } from "../../input/manifest/copy.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { fileOf, fullName } from "../../input/manifest/objects.js";
import { canReadAgain } from "../../input/manifest/read.js";
import { type Kind, NEWEST, type Setup, setupOf } from "../../input/manifest/setup.js";
import { DiskFiles } from "../../input/scenario/disk.js";
import { lintScenario } from "../../lint/lint.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import type { Problems } from "../../messages/problems.js";
import { entriesOf, requestEntries } from "./entries.js";
import { type Export, exportsFor } from "./exports.js";
import { firstScenariosFor } from "./sizing.js";
import { firstSound } from "./trial.js";

export interface Draft {
  autoscaler: KubeObject;
  /** `-` for standard output. */
  file: string;
  mode: Summary["mode"];
  kind: Kind;
  entries: DraftEntry[];
  exports: Export[];
  findings: Diagnostic[];
}

/** One file, which may be `-`, or a folder that gets a file for each autoscaler. */
export type Destination = { file: string } | { folder: string };

/**
 * Autoscalers in one scenario share its load, which unrelated ones do not. So each gets a scenario of its own.
 * One that cannot have a scenario leaves an error in `problems`, and stops no other.
 */
export function draftScenarios(chosen: Chosen[], objects: KubeObject[], to: Destination, problems: Problems): Draft[] {
  if ("file" in to && chosen.length > 1) {
    const [first, ...rest] = chosen.map(({ object }) => object.name);
    problems.warn(
      "several-autoscalers",
      `The scenario is for ${first} alone, and not for ${rest.join(", ")}.`,
      "Pick another with --target NAME, or give --out a folder, such as tests/, to get a scenario for each.",
    );
  }
  const files = new DiskFiles();
  return ("file" in to ? chosen.slice(0, 1) : chosen).flatMap(({ name, object }) => {
    const errors = problems.errors.length;
    const autoscaler = readAnyAutoscaler(object, objects, NEWEST, problems);
    const setup = autoscaler && setupOf(autoscaler, objects, problems);
    if (!setup || problems.errors.length > errors) return [];
    const file = "file" in to ? to.file : join(to.folder, `${name}.scenario.yaml`);
    return problems.attempt(() => draft(name, setup, objects, file, files, problems)) ?? [];
  });
}

function draft(
  name: string,
  setup: Setup<AnyAutoscaler>,
  objects: KubeObject[],
  file: string,
  files: DiskFiles,
  problems: Problems,
): Draft {
  const { paths, inline, target } = manifestsOf(setup, objects);
  const head = [known("name", name), ...(target === undefined ? [] : [known("targets", [target])])];
  const frame = [...head, known("manifests", [...paths, ...inline])];
  const { plan, loaded, mode, expect } = firstSound(firstScenariosFor(name, setup), frame, files);
  if (setup.workload?.spec.requestsKnown && requestEntries(plan).length > 0) {
    const message = `A container of ${setup.workload.object.name} lacks a request that its utilization target needs, so in a cluster that metric always fails. The scenario guesses one.`;
    problems.warn(
      "missing-request",
      message,
      "Add the request to the manifest, and remove the guess.",
      setup.workload.podField.get("spec", "containers").place,
    );
  }
  const folder = resolve(dirname(file));
  const manifests = manifestsEntry([...paths.map((path) => portable(relative(folder, resolve(path)))), ...inline]);
  const body = [
    ...entriesOf(plan),
    {
      ...known("expect", expect),
      above: [
        "These limits are what this first scenario achieves, plus a margin. Replace them with your own objectives.",
      ],
    },
  ];
  return {
    autoscaler: setup.autoscaler.object,
    file,
    mode,
    kind: setup.kind,
    entries: inline.length > 0 ? [...head, ...body, manifests] : [...head, manifests, ...body],
    exports: exportsFor(plan),
    findings: lintScenario(loaded).map((finding) => ({ ...finding, at: finding.at?.line ? finding.at : undefined })),
  };
}

/** The files with the objects that bear on this autoscaler, and copies of those that are in no file. */
function manifestsOf(
  { autoscaler, objects: related }: Setup<AnyAutoscaler>,
  objects: KubeObject[],
): { paths: string[]; inline: object[]; target?: string } {
  const rivalsIn = (files: string[]): KubeObject[] =>
    autoscalerObjects(objects.filter((object) => files.includes(fileOf(object)))).filter(
      (object) => object !== autoscaler.object,
    );
  const files = [...new Set(related.map(fileOf))].filter(canReadAgain);
  // A scenario could not tell the autoscaler from a copy of it, so it does without the files that hold one.
  const copies = rivalsIn(files).filter((rival) => fullName(rival) === fullName(autoscaler.object));
  const paths = files.filter((file) => !copies.some((copy) => fileOf(copy) === file));
  const rivals = rivalsIn(paths);
  const twin = rivals.some(({ name }) => name === autoscaler.name);
  return {
    paths,
    inline: related.filter((object) => !paths.includes(fileOf(object))).map(inlineCopy),
    target: rivals.length === 0 ? undefined : twin ? fullName(autoscaler.object) : autoscaler.name,
  };
}

function portable(path: string): string {
  return path === "-" ? "./-" : path.split(sep).join("/");
}
