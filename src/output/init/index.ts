// Drafts a first scenario for an autoscaler. Each draft is run before it is handed over, so it is known to work.
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "yaml";
import { lintScenario } from "../../analysis/lint/index.js";
import type { Diagnostic } from "../../engine/diagnostic.js";
import { formatDuration } from "../../engine/format.js";
import type { Summary } from "../../engine/result.js";
import { simulate } from "../../engine/simulate.js";
import { didYouMean, inputError, type Problems } from "../../input/diagnostics.js";
import { autoscalerObjects, readAutoscaler } from "../../input/manifest/autoscalers.js";
import { type KubeObject, sameNamespace } from "../../input/manifest/objects.js";
import { canReadAgain, kindsAmong } from "../../input/manifest/read.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { arrivalUnitOf, type Export, exportsFor } from "./exports.js";
import { inlineCopy } from "./inline.js";
import { nameOf, type Plan, planFor, roughly } from "./plan.js";
import { scenarioText } from "./scenario-text.js";

export interface Draft {
  /** The autoscaler's. */
  name: string;
  /** `-` for standard output. */
  file: string;
  mode: Summary["mode"];
  text: string;
  exports: Export[];
  findings: Diagnostic[];
}

export interface DraftOptions {
  /** The file to write, or `-`. Unset: one for each autoscaler, in the working directory. */
  out?: string;
  target?: string;
  /** The path of the package's JSON Schema. */
  schemaPath: string;
  nowSeconds: number;
}

/** Autoscalers in one scenario share its load, which unrelated ones do not. So each gets a scenario of its own. */
export function draftScenarios(objects: KubeObject[], options: DraftOptions, problems: Problems): Draft[] {
  const chosen = choose(objects, options, problems);
  const autoscalers = chosen.flatMap((object) => readAutoscaler(object, objects, { featureGates: {} }, problems) ?? []);
  const taken = new Set<string>();
  const plans = autoscalers.map((autoscaler) => {
    const twin = autoscalers.some((other) => other !== autoscaler && other.name === autoscaler.name);
    const base = nameOf(twin ? fullName(autoscaler.object) : autoscaler.name);
    let name = base;
    for (let copy = 2; taken.has(name.toLowerCase()); copy++) name = `${base}-${copy}`;
    taken.add(name.toLowerCase());
    return planFor(name, autoscaler, objects, problems);
  });
  problems.throwIfErrors();
  return plans.map((plan) => draft(plan, objects, options));
}

function fullName({ namespace, name }: KubeObject): string {
  return `${namespace ?? "default"}/${name}`;
}

function choose(objects: KubeObject[], { out, target }: DraftOptions, problems: Problems): KubeObject[] {
  const all = autoscalerObjects(objects);
  const usable = all.filter(({ kind }) => kind !== "ScaledJob");
  if (usable.length === 0) {
    const hint =
      "Give the file with the HorizontalPodAutoscaler or ScaledObject. A ScaledJob has no HPA, and cannot be simulated.";
    throw inputError("no-autoscaler", `There is no autoscaler to write a scenario for.${kindsAmong(objects)}`, hint);
  }
  const names = usable.map(({ name }) => name);
  const named = usable.filter(
    (object) => target === undefined || target === object.name || target === fullName(object),
  );
  if (named.length === 0)
    throw inputError("unknown-target", `There is no autoscaler named ${target}.`, didYouMean(target ?? "", names));
  for (const { kind, name } of target === undefined ? all : [])
    if (kind === "ScaledJob")
      problems.warn("scaled-job", `${name} is a ScaledJob, which has no HPA, and gets no scenario.`);
  if (out === undefined || named.length === 1) return named;
  problems.warn(
    "several-autoscalers",
    `The scenario is for ${named[0].name} alone, and not for ${named
      .slice(1)
      .map(({ name }) => name)
      .join(", ")}.`,
    "Pick another with --target NAME, or leave out --out to get a scenario for each.",
  );
  return named.slice(0, 1);
}

function draft(plan: Plan, objects: KubeObject[], options: DraftOptions): Draft {
  const { out: file = `${plan.name}.scenario.yaml`, schemaPath, nowSeconds } = options;
  const folder = resolve(file === "-" ? "." : dirname(file));
  const { paths, inline, target } = manifestsOf(plan, objects);
  const frame = {
    schema: schemaFrom(folder, schemaPath),
    target,
    arrivalUnit: arrivalUnitOf(plan),
  };
  const trial: object = parse(scenarioText(plan, { ...frame, manifests: [...paths, ...inline], expect: [] }));
  const loaded = ScenarioSource.fromData(trial, "the draft").load();
  const first = simulate(loaded.scenario, { detail: false }).summary;
  // `test --seeds` must pass too, so the bounds look at more than one seed where that is cheap.
  const seeds = first.work && first.work.arrived < 500_000 ? [2, 3] : [];
  const summaries = [first, ...seeds.map((seed) => simulate(loaded.scenario, { seed, detail: false }).summary)];
  const manifests = [...paths.map((path) => portable(relative(folder, resolve(path)))), ...inline];
  return {
    name: plan.autoscaler.name,
    file,
    mode: first.mode,
    text: scenarioText(plan, { ...frame, manifests, expect: expectationsOf(summaries, plan) }),
    exports: exportsFor(plan, dirname(file), nowSeconds),
    findings: lintScenario(loaded).map((finding) => ({ ...finding, at: finding.at?.line ? finding.at : undefined })),
  };
}

/** The files with the objects that bear on this autoscaler, and copies of those that are in no file. */
function manifestsOf(plan: Plan, objects: KubeObject[]): { paths: string[]; inline: object[]; target?: string } {
  const { autoscaler, workload, metrics } = plan;
  const borrowed = workload?.object.field.get("spec", "workloadRef");
  const lender = objects.find(
    (other) =>
      other.kind === borrowed?.get("kind").text &&
      other.name === borrowed?.get("name").text &&
      sameNamespace(other, autoscaler.object),
  );
  const candidates = [
    autoscaler.object,
    workload?.object,
    lender,
    workload?.budget,
    ...metrics.map(({ definition }) => definition),
  ];
  const related = [...new Set(candidates)].filter((object) => object !== undefined);
  const fileOf = (object: KubeObject): string => object.field.place.file;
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

/** Relative where the package is installed in the user's project, so that the line works for their colleagues too. */
function schemaFrom(folder: string, schemaPath: string): string {
  const [project, ...installed] = schemaPath.split(`${sep}node_modules${sep}`);
  const within = relative(project, folder);
  const near = installed.length > 0 && !within.startsWith("..") && !isAbsolute(within);
  return near ? portable(relative(folder, schemaPath)).replace(/^(?!\.)/, "./") : pathToFileURL(schemaPath).href;
}

/** Bounds that the draft meets, so that `test` passes now and fails when a change makes things much worse. */
function expectationsOf(summaries: Summary[], { work }: Plan): string[] {
  const worst = (figure: (summary: Summary) => number | null | undefined): number =>
    Math.max(...summaries.map((summary) => figure(summary) ?? Number.NaN));
  const wait = worst(({ wait }) => wait?.p99);
  // A short tail varies too much between seeds to be held to a multiple of itself.
  const waitBound = Math.max(30, Math.ceil(roughly(2 * wait)));
  const loss = work?.pulls ? "interrupted" : "failed";
  const lost = worst((summary) => summary.work?.[loss]);
  return [
    ...(work ? [lost === 0 ? `work.${loss} == 0` : `work.${loss} <= ${Math.ceil(roughly(2 * lost))}`] : []),
    ...(Number.isNaN(wait)
      ? []
      : [`wait.p99 <= ${formatDuration(waitBound > 60 ? Math.ceil(waitBound / 60) * 60 : waitBound)}`]),
    `pods.hours <= ${roughly(1.3 * worst(({ pods }) => pods.hours))}`,
    ...(summaries[0].work && worst(({ pods }) => pods.killed) === 0 ? ["pods.killed == 0"] : []),
  ];
}
