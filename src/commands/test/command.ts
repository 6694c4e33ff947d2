import { resolve } from "node:path";
import type { Command } from "commander";
import { STRESS_NAMES, type StressName, stressScenario } from "../../checks/stress/scenario.js";
import { keepsOwnWorkload } from "../../input/scenario/as-recorded.js";
import type { DiskFiles } from "../../input/scenario/disk.js";
import { isWorkload } from "../../input/scenario/manifests.js";
import { readPath, type Settings } from "../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { inTurn } from "../../input/scenario/settings.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { InputError, inputError, Problems } from "../../messages/problems.js";
import { safeText } from "../../messages/text.js";
import { checkTestReport, saveTestReports } from "../../output/files/folder.js";
import { summaryJson } from "../../output/run/files.js";
import { isJudged } from "../../output/run/record.js";
import { checkLines, labelledLines, unjudgedLines } from "../../output/run/text.js";
import { paint, printDiagnostics, printJson, printLines } from "../../output/terminal.js";
import { uncertaintyLines } from "../../output/words/calibration.js";
import { headlineOf } from "../../output/words/run-verdict.js";
import { noExpectations } from "../../trials/assert.js";
import { plausibleFor } from "../../trials/plausible.js";
import { addCommonFlags, type CommonFlags, collect, examples, listOf, settingsOf } from "../shared/flags.js";
import { type BatchEntry, isLoaded, loadAll, runAll, scenariosAt } from "../shared/run-scenarios.js";
import {
  countsOf,
  countsText,
  githubAnnotations,
  junitRefusal,
  junitXml,
  markdownRefusal,
  markdownReport,
} from "./ci.js";
import { autoscalersToCover, type Coverage, coverageOf } from "./coverage.js";
import { coverageJson, coverageLines } from "./coverage-text.js";

interface Flags extends CommonFlags {
  baseline?: string[];
  cover?: string[];
  stress?: (StressName | "all")[];
  junit?: string;
  markdown?: string;
}

export function addTest(program: Command): void {
  const command = program
    .command("test")
    .description("Check each scenario's expectations; exit 1 if one fails")
    .argument("<scenario...>", "scenario files, or folders of them")
    .option("--baseline <file>", "the base branch's manifests, for expectations that say `baseline`", collect)
    .option(
      "--stress <names>",
      `run ready-made stress tests instead: all, or some of ${STRESS_NAMES.join(",")}`,
      listOf(["all", ...STRESS_NAMES]),
    )
    .option("--cover <manifests>", "also fail for an autoscaler in this file or folder that no scenario tests", collect)
    .option("--junit <file>", "write the results as JUnit XML")
    .option("--markdown <file>", "write the results as Markdown");
  addCommonFlags(command, {
    seeds: "run this many seeds; all must pass, unless passShare says otherwise",
  })
    .addHelpText(
      "after",
      examples(
        "hpa-sim test scenarios/ --seeds 10 --junit results.xml",
        "helm template . | hpa-sim test tests/ --manifest - --baseline base.yaml",
        "hpa-sim test tests/ --cover k8s/",
        "hpa-sim test orders.yaml --stress all",
      ),
    )
    .action((paths: string[], flags: Flags) => {
      checkReportPaths(flags);
      return test(paths, flags).catch((error) => refuse(error, flags));
    });
}

function warnIfShared(loaded: LoadedScenario, { objects }: LoadedScenario, manifests: string[]): void {
  const shared = objects.find(
    (object) =>
      isWorkload(object) &&
      !manifests.includes(object.field.place.file) &&
      loaded.objects.some(({ field }) => field.value === object.field.value),
  );
  if (shared) {
    loaded.scenario.warnings.push({
      severity: "warning",
      code: "shared-workload",
      message: `The baseline has no ${shared.kind} ${shared.name}, and runs on the one under test. A change to that is on both sides.`,
      hint: "Give the base branch's workload with --baseline too.",
      at: { file: shared.field.place.file },
    });
  }
}

function entriesFor(path: string, files: DiskFiles, flags: Flags): BatchEntry[] {
  const source = ScenarioSource.fromFile(path, files);
  const set = settingsOf(flags);
  const tested = { set, manifests: flags.manifest };
  const recordedWith =
    flags.baseline && !keepsOwnWorkload(source.document, tested) ? { manifests: flags.baseline } : undefined;
  const recipe = { document: source.document, options: { ...tested, recordedWith } };
  // `--set hpa.` is a change to the policy under test, so the baseline goes without it.
  const common = Object.fromEntries(Object.entries(set).filter(([key]) => readPath(key).path[0] !== "hpa"));
  const argv = [path, ...(flags.baseline ?? []).flatMap((file) => ["--baseline", file])];
  const entryFor = (stress?: StressName): BatchEntry => {
    const resolved = (own: Settings, manifests?: string[], durationSeconds?: number): LoadedScenario => {
      const load = (more: Settings): LoadedScenario => source.load({ set: inTurn(own, more), manifests, recordedWith });
      return stress ? stressScenario(load, stress, durationSeconds) : load({});
    };
    const pairOn = (values: Settings): [LoadedScenario, LoadedScenario | undefined] => {
      const own = resolved(inTurn(values, set), flags.manifest);
      // The baseline meets the very same load, for just as long.
      return [own, flags.baseline && resolved(inTurn(values, common), flags.baseline, own.scenario.durationSeconds)];
    };
    const [loaded, baseline] = pairOn({});
    if (baseline) warnIfShared(loaded, baseline, flags.baseline ?? []);
    const plausible = plausibleFor(loaded, flags.seeds ?? 1, (values) => {
      const [own, base] = pairOn(values);
      return { scenario: own.scenario, baseline: base?.scenario };
    });
    return {
      loaded,
      recipe: { ...recipe, stress },
      baseline: baseline?.scenario,
      // A stress test chooses its expectations by the model's values, and all seeds must have the same ones.
      plausible: plausible.filter(({ scenario }) => scenario.expect.length === loaded.scenario.expect.length),
      argv: stress ? [...argv, "--stress", stress] : argv,
    };
  };
  const stresses = STRESS_NAMES.filter((name) => flags.stress?.some((chosen) => chosen === name || chosen === "all"));
  const entries = flags.stress ? stresses.map(entryFor) : [entryFor()];
  for (const { scenario } of entries.map((entry) => entry.loaded)) {
    if (scenario.expect.length === 0) throw noExpectations(scenario, path);
    const relative = scenario.expect.find(({ baselineFactor }) => baselineFactor !== undefined);
    if (relative && !flags.baseline)
      throw inputError(
        "invalid-expectation",
        `"${relative.text}" needs a baseline.`,
        "Pass the base branch's manifests with --baseline FILE.",
        relative.at,
      );
  }
  return entries;
}

function coverageFor(manifests: string[], entries: BatchEntry[]): Coverage {
  const problems = new Problems();
  const tested = entries.map(
    ({ argv: [path], loaded }) => [path, loaded.autoscalers.map(({ object }) => object)] as const,
  );
  const coverage = coverageOf(autoscalersToCover(manifests, problems), new Map(tested));
  printDiagnostics([...problems.all, ...coverage.gone]);
  return coverage;
}

function checkReportPaths({ junit, markdown }: Flags): void {
  if (junit && markdown && junit !== "-" && !junit.startsWith("/dev/") && resolve(junit) === resolve(markdown))
    throw inputError("usage", `--junit and --markdown both name ${junit}.`, "Give each a file of its own.");
  for (const path of [junit, markdown]) if (path !== undefined) checkTestReport(path);
}

function writeResults({ junit, markdown }: Flags, xml: string, text: string): Promise<void> {
  const reports: [string, string][] = [];
  if (junit !== undefined) reports.push([junit, xml]);
  if (markdown !== undefined) reports.push([markdown, text]);
  return saveTestReports(reports);
}

async function refuse(error: unknown, flags: Flags): Promise<never> {
  if (error instanceof InputError && !["usage", "cannot-write"].includes(error.diagnostics[0]?.code))
    await writeResults(flags, junitRefusal(error.diagnostics), markdownRefusal(error.diagnostics));
  throw error;
}

async function test(paths: string[], flags: Flags): Promise<void> {
  if ([flags.json, flags.junit === "-", flags.markdown === "-"].filter(Boolean).length > 1)
    throw inputError("usage", "Only one format can go to standard output.", "Give --junit and --markdown a file.");
  const entries = loadAll(scenariosAt(paths), (path, files) => entriesFor(path, files, flags));
  const coverage = flags.cover && coverageFor(flags.cover, entries.filter(isLoaded));
  const results = await runAll("test", entries, flags, (result) => {
    if (flags.json) return;
    if (!isJudged(result)) return printLines(unjudgedLines(result));
    const { study, replayCommand, loaded } = result;
    const about = flags.stress ? [`  ${safeText(loaded.description ?? "")}`] : [];
    printLines([
      paint("bold", safeText(headlineOf(study.summary))),
      ...about,
      ...checkLines(study, replayCommand),
      ...labelledLines(uncertaintyLines(study.summary)),
    ]);
  });
  await writeResults(flags, junitXml(results, coverage), markdownReport(results, coverage));
  const counts = countsOf(results, coverage);
  const { failed, errors } = counts;
  if (flags.json)
    printJson({
      ...counts,
      scenarios: results.map((each) => (isJudged(each) ? summaryJson(each.study) : each)),
      coverage: coverage && coverageJson(coverage),
    });
  else
    printLines([
      ...(coverage ? coverageLines(coverage) : []),
      ...(process.env.GITHUB_ACTIONS === "true" ? githubAnnotations(results, coverage) : []),
      "",
      paint(failed + errors > 0 ? "red" : "green", countsText(results, coverage)),
    ]);
  if (failed > 0 && errors === 0) process.exitCode = 1;
}
