import type { Command } from "commander";
import { isFolder } from "../../input/files/folders.js";
import type { DiskFiles } from "../../input/scenario/disk.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { inputError } from "../../messages/problems.js";
import type { Answer } from "../../output/answer.js";
import { summaryJson } from "../../output/run/files.js";
import { isJudged } from "../../output/run/record.js";
import { checkLines, unjudgedLines, verdictLines } from "../../output/run/text.js";
import { printLines, wroteLine } from "../../output/terminal.js";
import { modelsOf } from "../../trials/recipe.js";
import { answering } from "../shared/action.js";
import { addCommonFlags, type CommonFlags, collect, examples, loadOptionsOf, settingsOf } from "../shared/flags.js";
import { loadAll, type Runnable, runAll, scenariosAt } from "../shared/run-scenarios.js";

interface Flags extends CommonFlags {
  metric?: string[];
  series?: string;
  timezone?: string;
}

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .description("Simulate scenarios, or replay a recorded metric through a manifest")
    .argument("[scenario...]", "scenario files, or folders of them")
    .option("--metric <[name=]file>", "with no scenario: a recorded series to replay through --manifest", collect)
    .option("--series <name>", "with --metric: pick a series by a part of its name or labels")
    .option("--timezone <zone>", "with --metric: the zone of times that state none (default: UTC)");
  addCommonFlags(command, {
    manifest: "the autoscaler and its workload; with a scenario, in place of its own; - is standard input",
  })
    .addHelpText(
      "after",
      examples(
        "hpa-sim run --manifest hpa.yaml --metric depth.csv",
        "hpa-sim run orders.yaml --set hpa.target=20 --set pods.startup=90s",
        "hpa-sim run scenarios/ --seeds 10 --outputs summary",
      ),
    )
    .action(answering(run));
}

async function run(paths: string[], flags: Flags): Promise<Answer> {
  const stray = (["metric", "series", "timezone"] as const).find((flag) => flags[flag] !== undefined);
  if (paths.length > 0 && stray)
    throw inputError(
      "usage",
      `--${stray} goes with --manifest alone, not with a scenario.`,
      "In a scenario, a metric's file goes under `metrics`.",
    );
  const fromFile = (path: string, files: DiskFiles): Runnable[] => {
    const recipe = { document: ScenarioSource.fromFile(path, files).document, options: loadOptionsOf(flags) };
    return [{ ...modelsOf(recipe, flags.seeds), recipe, argv: [path] }];
  };
  const entries =
    paths.length > 0 ? loadAll(scenariosAt(paths), fromFile) : loadAll(["--manifest"], () => quick(flags));
  const results = await runAll("run", entries, flags, (result) => {
    if (flags.json) return;
    if (!isJudged(result)) return printLines(unjudgedLines(result));
    const { study, replayCommand, folder, files } = result;
    printLines([...verdictLines(study), ...checkLines(study, replayCommand), wroteLine(folder, files)]);
  });
  const summaries = results.map((result) => (isJudged(result) ? summaryJson(result.study) : result));
  const json = paths.length > 1 || paths.some(isFolder) ? summaries : summaries[0];
  return { json, lines: [], exitCode: results.every(isJudged) ? 0 : 2 };
}

function quick(flags: Flags): Runnable[] {
  const { manifest, metric = [], series, timezone } = flags;
  if (!manifest)
    throw inputError(
      "usage",
      "There is nothing to run.",
      "Give a scenario, or --manifest HPA --metric FILE. See `hpa-sim run --help`.",
    );
  const set = settingsOf(flags);
  const source = ScenarioSource.quick(manifest, metric, { series, timezone }, set);
  const recipe = { document: source.document, options: { set } };
  const options = Object.entries({ series, timezone }).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, value],
  );
  return [{ ...modelsOf(recipe), recipe, argv: [...metric.flatMap((file) => ["--metric", file]), ...options] }];
}
