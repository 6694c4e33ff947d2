// What `run` and `test` share: load every scenario, run them on all cores, and write and print each in turn.

import { join } from "node:path";
import { uncheckedLoss } from "../../checks/objectives.js";
import { DiskFiles } from "../../input/scenario/disk.js";
import { findScenarios } from "../../input/scenario/find.js";
import { lintScenario } from "../../lint/lint.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { InputError, Problems } from "../../messages/problems.js";
import { checkFiles, saveFiles } from "../../output/files/folder.js";
import { fileNamesOf, outputsOf } from "../../output/files/outputs.js";
import { indexEntriesIn, indexEntryOf, indexPage } from "../../output/report/index-page.js";
import { limitHeapGrowth, needsDetail, writeRunFiles } from "../../output/run/files.js";
import { isJudged, type RunRecord, type Unjudged } from "../../output/run/record.js";
import { printDiagnostics } from "../../output/terminal.js";
import type { Models, Recipe } from "../../trials/recipe.js";
import { studyAll } from "../../trials/studies.js";
import type { Check } from "../../trials/study.js";
import type { CommonFlags } from "./flags.js";
import { replayCommand } from "./replay-command.js";
import { withRunner } from "./with-runner.js";

const MANY_SCENARIOS = 100;

/** A scenario that is ready to run. */
export interface Runnable extends Models {
  recipe: Recipe;
  /** What names this scenario on a command line. */
  argv: string[];
}

type Linted = Runnable & { findings: Diagnostic[] };

/** A scenario that has run, without its timeline and decisions: a folder of long runs would not fit in memory. */
export interface Finished extends Omit<RunRecord, "study"> {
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

/** A file that cannot be loaded spoils no other. Throws an InputError if none can, or if two would share a folder. */
export function loadAll(paths: string[], load: (path: string, files: DiskFiles) => Runnable[]): (Linted | Unjudged)[] {
  if (paths.length > MANY_SCENARIOS) limitHeapGrowth(80);
  const all = new Problems();
  const files = new DiskFiles();
  const entries = paths.flatMap((path): (Linted | Unjudged)[] => {
    const problems = new Problems();
    const own = problems.attempt(() =>
      load(path, files).map((each) => ({ ...each, findings: lintScenario(each.loaded) })),
    );
    all.add(...problems.errors);
    return own ?? [{ name: path, errors: problems.errors }];
  });
  const owners = new Map<string, Runnable>();
  const loadedEntries = entries.filter(isJudged);
  for (const entry of loadedEntries) {
    const { name } = entry.loaded.scenario;
    // Some file systems take names that differ only in case for one.
    const folder = name.normalize().toLowerCase();
    const owner = owners.get(folder);
    const message = `${owner?.argv[0]} and ${entry.argv[0]} are both named ${name}, and would share one output folder.`;
    if (owner) all.error("duplicate-name", message, "Give one of them another `name`.");
    owners.set(folder, entry);
  }
  if (owners.size === 0 || owners.size < loadedEntries.length) all.throwIfErrors();
  return entries;
}

/** Gives a result or the errors for each scenario, in order. A lone scenario throws its own. */
export async function runAll(
  command: RunRecord["command"],
  entries: (Linted | Unjudged)[],
  flags: CommonFlags,
  onResult: (result: Finished | Unjudged) => void,
): Promise<(Finished | Unjudged)[]> {
  const outputs = outputsOf(flags);
  const several = entries.length > 1;
  const runnable = entries.filter(isJudged);
  // An earlier command's index links to reports that this one may replace, so it is kept true.
  const listed = indexEntriesIn(flags.out);
  const isListed = ({ loaded }: Linted): boolean => listed.some(({ name }) => name === loaded.scenario.name);
  const indexed = (several && outputs.includes("report")) || runnable.some(isListed);
  checkFiles(flags.out, [
    ...runnable.flatMap(({ loaded }) => fileNamesOf(outputs).map((file) => join(loaded.scenario.name, file))),
    ...(indexed ? ["index.html"] : []),
  ]);
  const print = diagnosticsPrinter(several);
  // Bad input shows at once, before the long work.
  for (const entry of entries) if (!isJudged(entry)) print(entry.name, entry.errors);

  const results: (Finished | Unjudged)[] = [];
  const label = several ? plural(runnable.length, "scenario") : runnable[0].loaded.scenario.name;
  await withRunner(label, flags, async (runner, progress) => {
    const options = { seeds: flags.seeds, detail: needsDetail(outputs) };
    const requests = runnable.map(({ loaded, baseline, plausible }) => ({
      scenario: loaded.scenario,
      ...options,
      baseline: baseline?.scenario,
      plausible,
    }));
    const nextStudy = studyAll(runner, requests);
    const finish = async (entry: Linted): Promise<Finished | Unjudged> => {
      const { loaded, recipe, findings } = entry;
      const { scenario } = loaded;
      const study = await nextStudy();
      if (study instanceof InputError) {
        if (!several) throw study;
        progress.clear();
        print(scenario.name, study.diagnostics);
        return { name: scenario.name, errors: study.diagnostics };
      }
      const replay = (check?: Check): string =>
        replayCommand([command, ...entry.argv], flags, { before: check?.settings, seed: check?.seed });
      const record = { command, loaded, recipe, findings, indexed, replayCommand: replay, study };
      const { warnings } = study.summary;
      if (command === "test") warnings.push(...uncheckedLoss(scenario, study.summary));
      const folder = join(flags.out, scenario.name);
      const files = await writeRunFiles(record, folder, outputs);
      progress.clear();
      print(scenario.name, warnings, findings);
      const { result: _, ...rest } = study;
      return { ...record, study: rest, folder, files };
    };
    for (const entry of entries) {
      const result = isJudged(entry) ? await finish(entry) : entry;
      progress.clear();
      onResult(result);
      results.push(result);
    }
  });
  if (indexed) {
    const fresh = results.map(indexEntryOf);
    const earlier = listed.filter(({ name }) => !fresh.some((entry) => entry.name === name));
    await saveFiles(flags.out, {
      "index.html": indexPage(command, several ? fresh : [...earlier, ...fresh], flags.out),
    });
  }
  return results;
}

/** Scenarios share files, so what has a place is said once. What has none is about one scenario, and gets its name. */
function diagnosticsPrinter(several: boolean): (name: string, own: Diagnostic[], findings?: Diagnostic[]) => void {
  const said = new Set<string>();
  const isNew = ({ at, message }: Diagnostic): boolean => {
    const id = JSON.stringify([at, message]);
    return !at || (!said.has(id) && Boolean(said.add(id)));
  };
  return (name, own, findings = []) => {
    printDiagnostics(own.filter(isNew).map((each) => (several && !each.at ? { ...each, at: { file: name } } : each)));
    printDiagnostics(findings.filter(({ code }) => !own.some((each) => each.code === code)).filter(isNew), true);
  };
}
