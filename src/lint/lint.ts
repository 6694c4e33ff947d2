// Runs the rules over manifests, or over a scenario's targets.

import { type AnyAutoscaler, hasHpa, isScaledJob } from "../input/manifest/autoscaler.js";
import { autoscalerObjects, readAnyAutoscaler } from "../input/manifest/autoscalers.js";
import { remembered } from "../input/manifest/lookup.js";
import { type KubeObject, kindsAmong } from "../input/manifest/objects.js";
import { findWorkload, readPreStop, readWorkload, type WorkloadManifest } from "../input/manifest/workload.js";
import type { LoadedScenario } from "../input/scenario/resolve.js";
import type { Diagnostic, Place } from "../messages/diagnostic.js";
import { didYouMean, InputError, inputError, nearestName, Problems } from "../messages/problems.js";
import { type ControllerSettings, DEFAULT_CONTROLLER } from "../models/hpa/spec.js";
import type { Release } from "../models/release.js";
import { Peers } from "./peers.js";
import type { AnySubject, Finding, Rule } from "./rule.js";
import { RULES } from "./rules.js";

const IGNORE_ANNOTATION = "hpa-sim/ignore";

export interface LintReport {
  /** Each autoscaler that was checked, and whether its workload was at hand. */
  checked: { kind: string; name: string; namespace?: string; workloadFound: boolean }[];
  /** A finding's `code` is its rule. */
  findings: Diagnostic[];
  /** The findings that were suppressed. */
  ignored: Diagnostic[];
  /** What could not be checked, and why. */
  skipped: Diagnostic[];
}

const SEVERITIES = new Map(RULES.map(({ name, severity }) => [name, severity]));
/** The reader's errors for an object that may be sound, but is beyond it. */
const BEYOND_THE_READER = ["formula-not-modelled"];

/** Throws an InputError if a manifest cannot be read, or there is no autoscaler to check. */
export function lintManifests(
  objects: KubeObject[],
  release: Release = { featureGates: {} },
  ignore: string[] = [],
): LintReport {
  const report = lintAsWritten(objects, release, ignore);
  const isError = ({ severity }: Diagnostic): boolean => severity === "error";
  if (!report.findings.some(isError) || !objects.some(({ kustomize }) => kustomize?.patched)) return report;
  // A base often leaves a request or a limit to its overlays, so an error that their patches fix is no error.
  const patched = objects.map((object) => object.kustomize?.patched ?? object);
  const keyOf = ({ code, at }: Diagnostic): string => `${code} ${at?.file}:${at?.line}`;
  const after = new Problems().attempt(() => lintAsWritten(patched, release, ignore).findings) ?? report.findings;
  const remaining = new Set(after.map(keyOf));
  const isFixed = (finding: Diagnostic): boolean => isError(finding) && !remaining.has(keyOf(finding));
  const doubts = report.findings.filter(isFixed).map(
    (finding): Diagnostic => ({
      ...finding,
      severity: "warning",
      message: `${finding.message} A Kustomize patch changes this, so lint each overlay's output to be sure.`,
    }),
  );
  return {
    ...report,
    findings: report.findings.filter((finding) => !isFixed(finding)),
    skipped: [...report.skipped, ...doubts],
  };
}

function lintAsWritten(objects: KubeObject[], release: Release, ignore: string[]): LintReport {
  const settings = { ...DEFAULT_CONTROLLER, ...release };
  const linter = new Linter(ignore, objects);
  const { report } = linter;
  const read = autoscalerObjects(objects).map((object) => {
    const problems = new Problems();
    const autoscaler = readAnyAutoscaler(object, objects, release, problems);
    const workload = autoscaler && workloadOf(autoscaler, objects, settings, problems);
    return { object, autoscaler, workload, problems };
  });
  const unreadable = read
    .flatMap(({ problems }) => problems.errors)
    .filter(({ code }) => !SEVERITIES.has(code) && !BEYOND_THE_READER.includes(code));
  if (unreadable.length > 0) throw new InputError(unreadable);

  const autoscalers = read.flatMap(({ autoscaler }) => autoscaler ?? []);
  const peers = new Peers(autoscalers.filter(hasHpa), objects);
  for (const { object, autoscaler, workload, problems } of read) {
    const beyond = problems.errors.filter(({ code }) => BEYOND_THE_READER.includes(code));
    report.skipped.push(...beyond.map((problem): Diagnostic => ({ ...problem, severity: "warning" })));
    for (const problem of problems.all) linter.add(problem, [object, workload?.object]);
    if (autoscaler) linter.check({ autoscaler, workload, peers, objects, settings });
    else if (beyond.length < problems.errors.length) linter.count(object, false);
  }
  for (const object of objects) {
    const kind = misspeltKind(object);
    if (!kind) continue;
    const message = `There is no kind ${object.kind}, so the API server refuses this object.`;
    const at = object.field.get("kind").place;
    linter.add({ severity: "error", code: "invalid-manifest", message, hint: `Write ${kind}.`, at }, [object]);
    linter.count(object, false);
  }
  if (report.checked.length > 0) return linter.finish();
  throw inputError(
    "no-autoscaler",
    `There is nothing to lint.${report.skipped.map(({ message }) => ` ${message}`).join("") || kindsAmong(objects)}`,
    "Give the file with the HorizontalPodAutoscaler, ScaledObject or ScaledJob, and the workload's too.",
  );
}

/** The findings on a scenario's targets, with the notes that need its numbers. */
export function lintScenario(loaded: LoadedScenario): Diagnostic[] {
  return scenarioReport(loaded).findings;
}

export function scenarioReport(
  { scenario, objects, autoscalers, lintIgnore, ignoredWarnings }: LoadedScenario,
  ignore: string[] = [],
): LintReport {
  const settings = scenario.cluster;
  const linter = new Linter([...lintIgnore, ...ignore], objects);
  const peers = peersOf(autoscalers, objects, settings);
  const subjects = autoscalers.map(
    (autoscaler, index): AnySubject => ({
      autoscaler,
      workload: workloadOf(autoscaler, objects, settings, new Problems()),
      peers,
      objects,
      settings,
      run: { scenario, target: scenario.targets[index] },
    }),
  );
  // The loader has read the targets already, and kept what the reader found.
  const holders = subjects.flatMap(({ autoscaler, workload }) => [autoscaler.object, workload?.object]);
  for (const warning of [...scenario.warnings, ...ignoredWarnings]) linter.add(warning, holders);
  for (const subject of subjects) linter.check(subject);
  return linter.finish();
}

const PEERS = new WeakMap<KubeObject[], Map<string, Peers>>();

/** Hundreds of scenarios may share one rendered file, so its autoscalers are read and grouped once. */
function peersOf(targets: AnyAutoscaler[], objects: KubeObject[], { minor, featureGates }: Release): Peers {
  const byRelease = remembered(PEERS, objects, () => new Map());
  const written = remembered(byRelease, JSON.stringify([minor, featureGates]), () => {
    const read = autoscalerObjects(objects).flatMap(
      (object) => readAnyAutoscaler(object, objects, { minor, featureGates }, new Problems()) ?? [],
    );
    return new Peers(read.filter(hasHpa), objects);
  });
  return written.with(targets.filter(hasHpa));
}

/** The report on a scenario that did not load. Throws the error again unless the rules account for all of it. */
export function refusalReport(error: InputError, ignore: string[]): LintReport {
  const linter = new Linter(ignore, []);
  // Ignoring a refusal would pass a scenario on which no other rule has run.
  if (error.diagnostics.some(({ code }) => !SEVERITIES.has(code) || ignore.includes(code))) throw error;
  for (const diagnostic of error.diagnostics) linter.add(diagnostic, []);
  return linter.finish();
}

/** The kind that was meant, for an object in an autoscaler's API group that has a kind which the group lacks. */
function misspeltKind({ apiVersion, kind }: KubeObject): string | undefined {
  if (apiVersion.startsWith("autoscaling/"))
    return ["HorizontalPodAutoscaler", "Scale"].includes(kind) ? undefined : "HorizontalPodAutoscaler";
  const meant = apiVersion.startsWith("keda.sh/") ? nearestName(kind, ["ScaledObject", "ScaledJob"]) : undefined;
  return meant === kind ? undefined : meant;
}

function workloadOf(
  autoscaler: AnyAutoscaler,
  objects: KubeObject[],
  settings: ControllerSettings,
  problems: Problems,
): WorkloadManifest | undefined {
  const object = findWorkload(autoscaler, objects);
  const workload = object && readWorkload(object, objects, settings, problems);
  if (workload)
    for (const { name } of workload.spec.template.containers) readPreStop(workload, name, settings, problems);
  return workload;
}

/** Gives each finding its rule's severity, and keeps it or sets it aside. */
class Linter {
  readonly report: LintReport = { checked: [], findings: [], ignored: [], skipped: [] };
  private readonly kept = new Problems();
  private readonly ignored = new Problems();

  constructor(
    private readonly ignore: string[],
    objects: KubeObject[],
  ) {
    const problems = new Problems();
    const checkName = (name: string, at?: Place): void => {
      if (!SEVERITIES.has(name))
        problems.error(
          "unknown-rule",
          `There is no lint rule named ${name}.`,
          didYouMean(name, [...SEVERITIES.keys()]),
          at,
        );
    };
    for (const name of ignore) checkName(name);
    for (const object of objects)
      for (const name of ignoredBy(object))
        checkName(name, object.field.get("metadata", "annotations", IGNORE_ANNOTATION).place);
    problems.throwIfErrors();
  }

  /** Passes over a diagnostic that belongs to no rule. */
  add(diagnostic: Diagnostic, holders: (KubeObject | undefined)[]): void {
    const { code } = diagnostic;
    const severity = SEVERITIES.get(code);
    const off = this.ignore.includes(code) || holders.some((holder) => holder && ignoredBy(holder).includes(code));
    if (severity) (off ? this.ignored : this.kept).add({ ...diagnostic, severity });
  }

  check(subject: AnySubject): void {
    const { autoscaler, workload } = subject;
    this.count(autoscaler.object, workload !== undefined);
    for (const { name: code, severity, ...checks } of RULES)
      for (const { field, message, hint, holder } of findingsOf(checks, subject))
        this.add({ severity, code, message, hint, at: field.place }, [autoscaler.object, workload?.object, holder]);
  }

  count({ kind, name, namespace }: KubeObject, workloadFound: boolean): void {
    this.report.checked.push({ kind, name, namespace, workloadFound });
  }

  finish(): LintReport {
    const files = new Map([...new Set(this.kept.all.map(({ at }) => at?.file))].map((file, rank) => [file, rank]));
    const rankOf = ({ at }: Diagnostic): number => files.get(at?.file) ?? 0;
    const findings = this.kept.all.toSorted((a, b) => rankOf(a) - rankOf(b) || (a.at?.line ?? 0) - (b.at?.line ?? 0));
    return { ...this.report, findings, ignored: this.ignored.all };
  }
}

function findingsOf({ check, checkJob }: Pick<Rule, "check" | "checkJob">, subject: AnySubject): Finding[] {
  const { autoscaler } = subject;
  if (isScaledJob(autoscaler)) return checkJob?.({ ...subject, autoscaler }) ?? [];
  return hasHpa(autoscaler) ? (check?.({ ...subject, autoscaler }) ?? []) : [];
}

function ignoredBy({ field }: KubeObject): string[] {
  const names = field.get("metadata", "annotations", IGNORE_ANNOTATION).value ?? "";
  return String(names)
    .split(/[\s,]+/)
    .filter(Boolean);
}
