// What `run` and `test` share: load every scenario, then run, write and print each in turn.

import { join } from "node:path";
import { dropBaselineExpectations } from "../analysis/expectations.js";
import { lintScenario } from "../analysis/lint/index.js";
import { uncheckedLoss } from "../analysis/objectives.js";
import { type Check, type StudyOptions, study } from "../analysis/trials/study.js";
import type { Diagnostic } from "../engine/diagnostic.js";
import type { Scenario } from "../engine/scenario.js";
import { Problems } from "../input/diagnostics.js";
import { findScenarios } from "../input/scenario/find.js";
import type { LoadedScenario } from "../input/scenario/resolve.js";
import { checkFiles, saveFiles } from "../output/folder.js";
import { Progress } from "../output/progress.js";
import { needsDetail, type RunRecord, runFileNames, writeRunFiles } from "../output/run-files.js";
import { printDiagnostics, shellQuote } from "../output/terminal.js";
import { type CommonFlags, outputsOf } from "./options.js";

export interface Job {
  loaded: LoadedScenario;
  baseline?: Scenario;
  /** What names this scenario on a command line. */
  argv: string[];
}

/** A finished job, without its timeline and decisions: a folder of long runs would not fit in memory. */
export interface Done extends Omit<RunRecord, "study"> {
  study: Omit<RunRecord["study"], "result">;
  folder: string;
  files: string[];
}

export function scenariosAt(paths: string[]): string[] {
  const problems = new Problems();
  const found = findScenarios(paths, problems);
  printDiagnostics(problems.all);
  return found;
}

/** Builds every job before any runs, so that bad input anywhere shows at once and nothing is written. */
export function prepareJobs<T>(items: T[], build: (item: T) => Job[]): (Job & { findings: Diagnostic[] })[] {
  const problems = new Problems();
  const checked = (job: Job): Job & { findings: Diagnostic[] } => {
    return { ...job, findings: lintScenario(job.loaded) };
  };
  const jobs = items.flatMap((item) => problems.attempt(() => build(item).map(checked)) ?? []);
  const owners = new Map<string, Job>();
  for (const job of jobs) {
    const { name } = job.loaded.scenario;
    // Some file systems take names that differ only in case for one.
    const folder = name.normalize().toLowerCase();
    const owner = owners.get(folder);
    if (owner)
      problems.error(
        "duplicate-name",
        `${owner.argv[0]} and ${job.argv[0]} are both named ${name}, and would share one output folder.`,
        "Give one of them another `name`.",
      );
    owners.set(folder, job);
  }
  problems.throwIfErrors();
  return jobs;
}

export async function runJobs(
  command: RunRecord["command"],
  jobs: (Job & { findings: Diagnostic[] })[],
  flags: CommonFlags,
  onDone: (done: Done) => void,
): Promise<Done[]> {
  const outputs = outputsOf(flags);
  checkFiles(flags.out, [
    ...jobs.flatMap(({ loaded }) => runFileNames(outputs).map((file) => join(loaded.scenario.name, file))),
    ...(jobs.length > 1 && outputs.includes("report") ? ["index.html"] : []),
  ]);
  const finished: Done[] = [];
  const said = new Set<string>();
  // Scenarios share files. What has no place is about one run, and is said each time.
  const isNew = ({ at, message }: Diagnostic): boolean => {
    const id = JSON.stringify([at, message]);
    return !at || (!said.has(id) && Boolean(said.add(id)));
  };
  for (const { loaded, baseline, argv, findings } of jobs) {
    const { scenario } = loaded;
    const options = { seeds: flags.seeds, varyPhase: command === "test", detail: needsDetail(outputs), baseline };
    const replayCommand = (check?: Check): string => commandLine([command, ...argv], flags, scenario, check);
    const record = { command, loaded, findings, replayCommand, study: studyWithProgress(scenario, options) };
    const { summary } = record.study;
    if (command === "test") summary.warnings.push(...uncheckedLoss(scenario, summary));
    const folder = join(flags.out, scenario.name);
    const files = await writeRunFiles(record, folder, outputs);
    const { result: _, ...rest } = record.study;
    const done = { ...record, study: rest, folder, files };
    const whose = (warning: Diagnostic): Diagnostic =>
      jobs.length > 1 && !warning.at ? { ...warning, at: { file: scenario.name } } : warning;
    printDiagnostics(summary.warnings.filter(isNew).map(whose));
    printDiagnostics(
      findings.filter(({ code }) => !summary.warnings.some((warning) => warning.code === code)).filter(isNew),
      true,
    );
    onDone(done);
    finished.push(done);
  }
  if (finished.length > 1 && outputs.includes("report")) {
    const { indexPage } = await import("../output/report/index-page.js");
    await saveFiles(flags.out, {
      "index.html": indexPage(
        command,
        finished.map(({ study }) => study),
      ),
    });
  }
  return finished;
}

export function studyWithProgress(scenario: Scenario, options: StudyOptions): RunRecord["study"] {
  const progress = new Progress(scenario.name);
  try {
    return study(scenario, options);
  } finally {
    progress.stop();
  }
}

function commandLine(
  start: string[],
  { manifest = [], set = [], seed }: CommonFlags,
  scenario: Scenario,
  check?: Check,
): string {
  const moved =
    check && check.syncPhaseSeconds !== scenario.cluster.syncPhaseSeconds
      ? [`cluster.syncPhase=${check.syncPhaseSeconds}s`]
      : [];
  const chosenSeed = check?.seed ?? seed;
  return [
    "hpa-sim",
    ...start,
    ...manifest.flatMap((path) => ["--manifest", path]),
    ...[...set, ...moved].flatMap((setting) => ["--set", setting]),
    ...(chosenSeed === undefined ? [] : ["--seed", String(chosenSeed)]),
  ]
    .map(shellQuote)
    .join(" ");
}

/** For the commands that have no baseline: they leave those expectations to `test`, and say so. */
export function withoutBaseline<T extends { loaded: LoadedScenario }>(job: T): T {
  return { ...job, loaded: { ...job.loaded, scenario: dropBaselineExpectations(job.loaded.scenario) } };
}
