// Drafts a first scenario for each autoscaler, from its manifests alone.

import { dirname, join, relative, resolve, sep } from "node:path";
import { isEqual } from "es-toolkit";
import type { Chosen } from "../../draft/choose.js";
import { type DraftEntry, known, manifestsEntry } from "../../draft/entries.js";
import type { Summary } from "../../engine/result.js";
import { autoscalerObjects, readAnyAutoscaler } from "../../input/manifest/autoscalers.js";
import { inlineCopy } from "../../input/manifest/copy.js";
import { fileOf, fullName, type KubeObject } from "../../input/manifest/objects.js";
import { canReadAgain } from "../../input/manifest/read.js";
import { type Kind, NEWEST, type Setup, setupOf } from "../../input/manifest/setup.js";
import { DiskFiles } from "../../input/scenario/disk.js";
import { lintScenario } from "../../lint/lint.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { Problems } from "../../messages/problems.js";
import { requestEntries } from "./entries.js";
import { type Exported, type ExportedFile, exportedFor } from "./exported-files.js";
import { type Export, exportsFor, PULL_FLAGS, systemOf } from "./exports.js";
import { type Wired, wired } from "./recorded.js";
import { firstScenariosFor } from "./sizing.js";
import { firstSound, recordedRun } from "./trial.js";

export interface Draft {
  autoscaler: KubeObject;
  /** `-` for standard output. */
  file: string;
  mode: Summary["mode"];
  kind: Kind;
  entries: DraftEntry[];
  exports: Export[];
  /** The exported files that it reads, and the key at which it reads each. */
  uses: Wired["uses"];
  /** The flag with which `pull` would read its history. */
  pullFlag: string;
  findings: Diagnostic[];
}

const EXPECT_NOTE =
  "These limits are what this first scenario achieves, plus a margin. Replace them with your own objectives.";

/** One file, which may be `-`, or a folder that gets a file for each autoscaler. */
export type Destination = { file: string } | { folder: string };

/**
 * Autoscalers in one scenario share its load, which unrelated ones do not. So each gets a scenario of its own.
 * One that cannot have a scenario leaves an error in `problems`, and stops no other.
 */
export function draftScenarios(
  chosen: Chosen[],
  objects: KubeObject[],
  to: Destination,
  problems: Problems,
  exported: ExportedFile[] = [],
): Draft[] {
  if ("file" in to && chosen.length > 1) {
    const [first, ...rest] = chosen.map(({ object }) => object.name);
    problems.warn(
      "several-autoscalers",
      `The scenario is for ${first} alone, and not for ${rest.join(", ")}.`,
      "Pick another with --target NAME, or give --out a folder, such as tests/, to get a scenario for each.",
    );
  }
  const files = new DiskFiles();
  const isAlone = ({ named }: ExportedFile): boolean => (named ? chosen : autoscalerObjects(objects)).length === 1;
  return ("file" in to ? chosen.slice(0, 1) : chosen).flatMap(({ name, object }) => {
    const errors = problems.errors.length;
    const autoscaler = readAnyAutoscaler(object, objects, NEWEST, problems);
    const setup = autoscaler && setupOf(autoscaler, objects, problems);
    if (!setup || problems.errors.length > errors) return [];
    const file = "file" in to ? to.file : join(to.folder, `${name}.scenario.yaml`);
    return (
      problems.attempt(() =>
        draft(name, setup, objects, { file, files, exported: exportedFor(name, setup, exported, isAlone) }, problems),
      ) ?? []
    );
  });
}

function draft(
  name: string,
  setup: Setup,
  objects: KubeObject[],
  { file, files, exported }: { file: string; files: DiskFiles; exported: Exported[] },
  problems: Problems,
): Draft {
  const { paths, inline, target } = manifestsOf(setup, objects);
  const head = [known("name", name), ...(target === undefined ? [] : [known("targets", [target])])];
  const frame = [...head, known("manifests", [...paths, ...inline])];
  const folder = resolve(dirname(file));
  const fromFolder = (path: string): string => portable(relative(folder, resolve(path)));
  const plans = firstScenariosFor(name, setup);
  const wiring = new Problems();
  const recorded = wiring.attempt(() => {
    // The trial reads its files from here, and the scenario from its own folder.
    const [here, there] = [
      wired(plans, exported, portable, wiring),
      wired(plans, exported, fromFolder, new Problems()),
    ];
    return here && there && { ...there, run: recordedRun(here, frame, files) };
  });
  if (exported.some(({ named }) => named)) wiring.throwIfErrors();
  // A file that merely lies in a folder does not stand in the way of a scenario.
  problems.add(...wiring.all.map((each): Diagnostic => ({ ...each, severity: "warning" })));
  const { plan, entries, loaded, mode, expect } = recorded?.run ?? firstSound(plans, frame, files);
  if (setup.workload?.spec.requestsKnown && requestEntries(plan).length > 0) {
    const message = `A container of ${setup.workload.object.name} lacks a request that its utilization target needs, so in a cluster that metric always fails. The scenario guesses one.`;
    problems.warn(
      "missing-request",
      message,
      "Add the request to the manifest, and remove the guess.",
      setup.workload.podField.get("spec", "containers").place,
    );
  }
  const manifests = manifestsEntry([...paths.map(fromFolder), ...inline]);
  const body = [
    ...entries.map((entry) => recorded?.entries.find(({ path }) => isEqual(path, entry.path)) ?? entry),
    ...(expect.length > 0 ? [{ ...known("expect", expect), above: [EXPECT_NOTE] }] : []),
  ];
  return {
    autoscaler: setup.autoscaler.object,
    file,
    mode,
    kind: setup.kind,
    entries: inline.length > 0 ? [...head, ...body, manifests] : [...head, manifests, ...body],
    exports: recorded ? [] : exportsFor(plan),
    uses: recorded?.uses ?? [],
    pullFlag: PULL_FLAGS[systemOf(plan)],
    findings: lintScenario(loaded).map((finding) => ({ ...finding, at: finding.at?.line ? finding.at : undefined })),
  };
}

/** The files with the objects that bear on this autoscaler, and copies of those that are in no file. */
function manifestsOf(
  { autoscaler, objects: related }: Setup,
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
