import type { Command } from "commander";
import { CALIBRATED } from "../../draft/scenario-text.js";
import { versionsOf } from "../../engine/version.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import type { Answer } from "../../output/answer.js";
import { PageFolder } from "../../output/page-folder.js";
import { answering } from "../shared/action.js";
import { addCommonFlags, type CommonFlags, collect, examples, loadOptionsOf } from "../shared/flags.js";
import { withRunner } from "../shared/with-runner.js";
import { calibrate } from "./calibrate.js";
import { calibratedText } from "./calibrated-file.js";
import { readFitRequest } from "./fit-requests.js";
import { calibratePage, inputTable } from "./page.js";

interface Flags extends CommonFlags {
  fit?: string[];
}

export function addCalibrate(program: Command): void {
  const command = program
    .command("calibrate")
    .description("Fit a scenario's guessed inputs to what the real cluster did")
    .argument("<scenario...>", "scenarios with `observed`; several are recordings of one workload")
    .option("--fit <key[=low..high]>", "fit this input, or all inputs below this key (default: the guesses)", collect);
  addCommonFlags(command, {
    seeds: "the seeds on which the errors before and after are measured, at least 2 (default: 5)",
  })
    .addHelpText(
      "after",
      examples(
        "hpa-sim calibrate out/orders/scenario.yaml",
        "hpa-sim calibrate monday.yaml tuesday.yaml",
        "hpa-sim calibrate orders.yaml --fit pods.startup=10s..5m --fit work.warmUp",
      ),
    )
    .action(answering(run));
}

async function run(paths: string[], flags: Flags): Promise<Answer> {
  const fit = flags.fit?.map(readFitRequest);
  // Here the flags say what ran, and try no change.
  const recordedWith = loadOptionsOf(flags);
  const load = { ...recordedWith, recordedWith };
  const sources = paths.map((path) => ScenarioSource.fromFile(path));
  const scenarios = sources.map((source) => source.load(load));
  const [{ scenario }] = scenarios;
  const folder = new PageFolder("calibrate", scenario.name, flags, { always: [CALIBRATED] });
  const calibrated = await withRunner(scenario.name, flags, (runner) =>
    calibrate(sources, runner, { load, fit, seeds: flags.seeds }),
  );
  const { findings } = calibrated;
  return folder.answer({
    page: calibratePage(calibrated, paths, folder.path),
    json: { ...findings, versions: versionsOf(scenario) },
    files: { [CALIBRATED]: calibratedText(calibrated, folder.path) },
    table: inputTable(findings),
    exitCode: findings.fit === "poor" ? 1 : 0,
  });
}
