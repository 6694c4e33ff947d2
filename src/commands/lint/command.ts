import type { Command } from "commander";
import { isScenarioFile, readObjects } from "../../input/manifest/read.js";
import { type LintReport, lintManifests, refusalReport, scenarioReport } from "../../lint/lint.js";
import { RULES } from "../../lint/rules.js";
import { InputError, inputError, Problems } from "../../messages/problems.js";
import type { Answer } from "../../output/answer.js";
import { printDiagnostics, printLines } from "../../output/terminal.js";
import { answering } from "../shared/action.js";
import { collect, examples } from "../shared/flags.js";
import { addReleaseFlags, type ReleaseFlags, releaseOf, releaseSettings } from "../shared/release-flags.js";
import { findingLines, lintJson, lintLines, ruleLines } from "./text.js";

interface Flags extends ReleaseFlags {
  ignore?: string[];
  rules?: boolean;
  json?: boolean;
}

export function addLint(program: Command): void {
  const command = program
    .command("lint")
    .description("Find mistakes in autoscalers and their workloads")
    .argument("[manifest...]", "manifests or folders of them, or one scenario; - is standard input");
  addReleaseFlags(command)
    .option("--ignore <rule>", "leave out a rule, or several separated by commas", collect)
    .option("--rules", "list the rules")
    .option("--json", "print only JSON")
    .addHelpText(
      "after",
      examples(
        "hpa-sim lint hpa.yaml deployment.yaml",
        "helm template . | hpa-sim lint - --kubernetes 1.30",
        "hpa-sim lint k8s/ --ignore memory-target --json",
      ),
    )
    .action(answering(lint));
}

async function lint(paths: string[], flags: Flags): Promise<Answer> {
  if (flags.rules)
    return {
      json: RULES.map(({ name, severity, summary }) => ({ rule: name, severity, summary })),
      lines: ruleLines(RULES),
    };
  if (paths.length === 0)
    throw inputError("usage", "There is nothing to lint.", "Give manifests, a folder, or - for standard input.");
  const ignore = (flags.ignore ?? []).flatMap((list) => list.split(",").map((name) => name.trim()));
  const scenario = paths.find(isScenarioFile);
  if (scenario !== undefined && paths.length > 1)
    throw inputError(
      "usage",
      `${scenario} is a scenario, so it must be linted by itself.`,
      "Give one scenario, or only manifests.",
    );
  const report = scenario === undefined ? ofManifests(paths, flags, ignore) : await ofScenario(scenario, flags, ignore);
  printDiagnostics(report.skipped, true);
  const fails = report.findings.some(({ severity }) => severity === "error");
  return { json: lintJson(report), lines: lintLines(report), exitCode: fails ? 1 : 0 };
}

function ofManifests(paths: string[], flags: Flags, ignore: string[]): LintReport {
  const problems = new Problems();
  const objects = readObjects(paths, problems);
  if (problems.errors.length > 0 && !flags.json) {
    // A file that cannot be read fails the command, but does not hide what is wrong in the others.
    const rest = new Problems().attempt(() => lintManifests(objects, releaseOf(flags), ignore));
    printLines(findingLines(rest?.findings ?? []));
  }
  problems.throwIfErrors();
  const report = lintManifests(objects, releaseOf(flags), ignore);
  return { ...report, skipped: [...problems.all, ...report.skipped] };
}

async function ofScenario(path: string, flags: Flags, ignore: string[]): Promise<LintReport> {
  const { ScenarioSource } = await import("../../input/scenario/source.js");
  try {
    return scenarioReport(ScenarioSource.fromFile(path).load({ set: releaseSettings(flags) }), ignore);
  } catch (error) {
    if (error instanceof InputError) return refusalReport(error, ignore);
    throw error;
  }
}
