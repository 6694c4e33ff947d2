import type { Command } from "commander";
import { dropBaselineExpectations } from "../../checks/judge.js";
import { isFolder } from "../../input/files/folders.js";
import type { DiskFiles } from "../../input/scenario/disk.js";
import { inTurn } from "../../input/scenario/settings.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { inputError } from "../../messages/problems.js";
import { summaryJson } from "../../output/run/files.js";
import { isJudged } from "../../output/run/record.js";
import { checkLines, unjudgedLines, verdictLines, wroteLine } from "../../output/run/text.js";
import { printJson, printLines } from "../../output/terminal.js";
import { plausibleFor } from "../../trials/plausible.js";
import { addCommonFlags, type CommonFlags, collect, examples, settingsOf } from "../shared/flags.js";
import { type BatchEntry, loadAll, runAll, scenariosAt } from "../shared/run-scenarios.js";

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
    .action(run);
}

async function run(paths: string[], flags: Flags): Promise<void> {
  const set = settingsOf(flags);
  const stray = (["metric", "series", "timezone"] as const).find((flag) => flags[flag] !== undefined);
  if (paths.length > 0 && stray)
    throw inputError(
      "usage",
      `--${stray} goes with --manifest alone, not with a scenario.`,
      "In a scenario, a metric's file goes under `metrics`.",
    );
  const fromFile = (path: string, files: DiskFiles): BatchEntry[] => {
    const source = ScenarioSource.fromFile(path, files);
    const recipe = { document: source.document, options: { set, manifests: flags.manifest } };
    const loaded = source.load(recipe.options);
    const plausible = plausibleFor(loaded, flags.seeds ?? 1, (values) => ({
      scenario: dropBaselineExpectations(source.load({ ...recipe.options, set: inTurn(values, set) }).scenario),
    }));
    return [
      { loaded: { ...loaded, scenario: dropBaselineExpectations(loaded.scenario) }, recipe, plausible, argv: [path] },
    ];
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
  if (flags.json) printJson(paths.length > 1 || paths.some(isFolder) ? summaries : summaries[0]);
}

function quick(flags: Flags): BatchEntry[] {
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
  return [
    {
      loaded: source.load(recipe.options),
      recipe,
      argv: [...metric.flatMap((file) => ["--metric", file]), ...options],
    },
  ];
}
