import { resolve } from "node:path";
import type { Command } from "commander";
import { STRESS_NAMES, type StressName } from "../../checks/stress/scenario.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { keepsOwnWorkload } from "../../input/scenario/as-recorded.js";
import type { DiskFiles } from "../../input/scenario/disk.js";
import { isWorkload } from "../../input/scenario/manifests.js";
import { readPath } from "../../input/scenario/overrides.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { InputError, inputError, Problems } from "../../messages/problems.js";
import { safeText } from "../../messages/text.js";
import type { Answer } from "../../output/answer.js";
import { checkNamedReport, saveNamedReport } from "../../output/files/named-report.js";
import type { ChangeSummary } from "../../output/pull-request.js";
import { summaryJson } from "../../output/run/files.js";
import { isJudged } from "../../output/run/record.js";
import { checkLines, unjudgedLines } from "../../output/run/text.js";
import { labelledLines, paint, printDiagnostics, printLines } from "../../output/terminal.js";
import { uncertaintyLines } from "../../output/words/calibration.js";
import { headlineOf } from "../../output/words/run-verdict.js";
import { noExpectations } from "../../trials/assert.js";
import { type Models, modelsOf } from "../../trials/recipe.js";
import { answering } from "../shared/action.js";
import { unlessAbsent } from "../shared/changes.js";
import {
  addCommonFlags,
  type CommonFlags,
  collect,
  examples,
  listOf,
  loadOptionsOf,
  settingsOf,
} from "../shared/flags.js";
import { loadAll, type Runnable, runAll, scenariosAt } from "../shared/run-scenarios.js";
import { changesAgainstBaseline } from "./against-baseline.js";
import { countsOf, coverageSuite, errorsText, type Suite, suiteOf } from "./cases.js";
import { autoscalersToCover, type Coverage, coverageOf } from "./coverage.js";
import { coverageJson, coverageLines } from "./coverage-text.js";
import { githubAnnotations, markdownReport } from "./pull-request.js";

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
    .option("--markdown <file>", "write a pull request's comment; with --baseline it leads with what changed");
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
    .action(
      answering((paths: string[], flags: Flags) => {
        checkReportPaths(flags);
        return test(paths, flags).catch((error) => refuse(error, flags));
      }),
    );
}

/** A workload that the baseline's files lack, and that it therefore takes from the side under test. */
function sharedWorkload({ loaded, baseline }: Models, manifests: string[]): KubeObject | undefined {
  return baseline?.objects.find(
    (object) =>
      isWorkload(object) &&
      !manifests.includes(object.field.place.file) &&
      loaded.objects.some(({ field }) => field.value === object.field.value),
  );
}

function warnOfBaseline(models: Models, manifests: string[]): void {
  const shared = sharedWorkload(models, manifests);
  const { warnings } = models.loaded.scenario;
  if (!models.baseline)
    warnings.push({
      severity: "warning",
      code: "new-autoscaler",
      message: "The baseline does not have this scenario's autoscaler, so it is taken to be new.",
      hint: "If it is not, check the files of --baseline.",
    });
  if (shared)
    warnings.push({
      severity: "warning",
      code: "shared-workload",
      message: `The baseline has no ${shared.kind} ${shared.name}, and runs on the one under test. A change to that is on both sides.`,
      hint: "Give the base branch's workload with --baseline too.",
      at: { file: shared.field.place.file },
    });
}

function entriesFor(path: string, files: DiskFiles, flags: Flags): Runnable[] {
  const { document } = ScenarioSource.fromFile(path, files);
  const tested = loadOptionsOf(flags);
  const recordedWith =
    flags.baseline && !keepsOwnWorkload(document, tested) ? { manifests: flags.baseline } : undefined;
  // `--set hpa.` is a change to the policy under test, so the baseline goes without it.
  const common = Object.entries(settingsOf(flags)).filter(([key]) => readPath(key).path[0] !== "hpa");
  const before = flags.baseline && { set: Object.fromEntries(common), manifests: flags.baseline, recordedWith };
  const argv = [path, ...(flags.baseline ?? []).flatMap((file) => ["--baseline", file])];
  const entryFor = (stress?: StressName): Runnable => {
    const recipe = { document, options: { ...tested, recordedWith }, stress };
    const both = unlessAbsent(() => modelsOf(recipe, flags.seeds, before && { ...recipe, options: before }));
    // With neither the autoscaler nor its workload, the baseline would be a fixed fleet that never ran.
    const isNew = !both || (both.baseline?.autoscalers.length === 0 && sharedWorkload(both, flags.baseline ?? []));
    const models = isNew ? modelsOf({ ...recipe, options: tested }, flags.seeds) : both;
    if (flags.baseline) warnOfBaseline(models, flags.baseline);
    return { ...models, recipe, argv: stress ? [...argv, "--stress", stress] : argv };
  };
  const stresses = STRESS_NAMES.filter((name) => flags.stress?.some((chosen) => chosen === name || chosen === "all"));
  const entries = flags.stress ? stresses.map(entryFor) : [entryFor()];
  for (const {
    loaded,
    unchecked: [relative],
  } of entries) {
    if (relative)
      throw inputError(
        "invalid-expectation",
        `"${relative.text}" needs a baseline.`,
        flags.baseline
          ? "The baseline does not have this autoscaler. If it is new, add this expectation once it has shipped."
          : "Pass the base branch's manifests with --baseline FILE.",
        relative.at,
      );
    if (loaded.scenario.expect.length === 0) throw noExpectations(loaded.scenario, path);
  }
  return entries;
}

function coverageFor(manifests: string[], entries: Runnable[]): Coverage {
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
  for (const path of [junit, markdown]) if (path !== undefined) checkNamedReport(path);
}

async function saveReports({ junit, markdown }: Flags, suites: Suite[], changes?: ChangeSummary[]): Promise<void> {
  if (junit !== undefined) await saveNamedReport(junit, (await import("./junit.js")).junitXml(suites));
  if (markdown !== undefined) await saveNamedReport(markdown, markdownReport(suites, changes));
}

/** For input that could not be tested, CI must show neither nothing nor an earlier result. */
async function refuse(error: unknown, flags: Flags): Promise<never> {
  if (error instanceof InputError && !["usage", "cannot-write"].includes(error.diagnostics[0]?.code))
    await saveReports(flags, [suiteOf({ name: "hpa-sim", errors: error.diagnostics })]);
  throw error;
}

async function test(paths: string[], flags: Flags): Promise<Answer> {
  if ([flags.json, flags.junit === "-", flags.markdown === "-"].filter(Boolean).length > 1)
    throw inputError("usage", "Only one format can go to standard output.", "Give --junit and --markdown a file.");
  const entries = loadAll(scenariosAt(paths), (path, files) => entriesFor(path, files, flags));
  const coverage = flags.cover && coverageFor(flags.cover, entries.filter(isJudged));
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
  const suites = [...results.map(suiteOf), ...(coverage ? [coverageSuite(coverage)] : [])];
  const isCompared = flags.baseline && flags.markdown !== undefined;
  await saveReports(
    flags,
    suites,
    isCompared ? await changesAgainstBaseline(entries.filter(isJudged), flags) : undefined,
  );
  const counts = countsOf(suites);
  const { passed, failed, errors } = counts;
  return {
    json: {
      ...counts,
      scenarios: results.map((each) => (isJudged(each) ? summaryJson(each.study) : each)),
      coverage: coverage && coverageJson(coverage),
    },
    lines: [
      ...(coverage ? coverageLines(coverage) : []),
      ...(process.env.GITHUB_ACTIONS === "true" ? githubAnnotations(suites) : []),
      "",
      paint(failed + errors > 0 ? "red" : "green", `${passed} passed, ${failed} failed${errorsText(suites)}`),
    ],
    exitCode: errors > 0 ? 2 : failed > 0 ? 1 : 0,
  };
}
