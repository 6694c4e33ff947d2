import { join } from "node:path";
import type { Command } from "commander";
import { checkFolder, deliver } from "../../output/answer.js";
import { obstaclesTo } from "../../output/files/folder.js";
import { printDiagnostics } from "../../output/terminal.js";
import { readAxes } from "../../trials/grid.js";
import { addCommonFlags, type CommonFlags, collect, examples } from "../shared/flags.js";
import { DEFAULT_SEEDS, replayCommand, VARY_HELP, variantsOf } from "../shared/replay-command.js";
import { withRunner } from "../shared/with-runner.js";
import { addGuardFlags } from "./guard-flags.js";
import type { GuardOptions } from "./guards.js";
import { tunedManifest } from "./manifest.js";
import { rangeTable, tunePage } from "./page.js";
import { tune } from "./tune.js";
import { Interrupted } from "./work.js";

/** What a shell reports of a command that Ctrl-C ended. */
const INTERRUPTED = 130;

interface Flags extends CommonFlags, GuardOptions {
  vary?: string[];
  exhaustive?: boolean;
}

export function addTune(program: Command): void {
  const command = program
    .command("tune")
    .description(
      "Find the cheapest policy that meets `expect` and is safe to ship, and write it into a copy of your manifest",
    )
    .argument("<scenario>", "a closed loop with expectations")
    .option("--vary <key=values>", `${VARY_HELP} (default: the target, minimum, windows and scale-down rate)`, collect)
    .option("--exhaustive", "try every point of the grid");
  addCommonFlags(addGuardFlags(command), {
    seeds: `the seeds of the search; as many fresh ones, at least 5, confirm it (default: ${DEFAULT_SEEDS})`,
  })
    .addHelpText(
      "after",
      examples(
        "hpa-sim tune orders.yaml",
        "hpa-sim tune orders.yaml --vary hpa.target=5..60 --vary hpa.minReplicas=2..10",
        "hpa-sim tune orders.yaml --set 'expect=[wait.p99 <= 30s]' --seeds 10",
        "hpa-sim tune orders.yaml --headroom 50% --churn 3",
      ),
    )
    .action(run);
}

async function run(path: string, flags: Flags): Promise<void> {
  const { seeds = DEFAULT_SEEDS, exhaustive, guards, churn, headroom } = flags;
  const axes = flags.vary && readAxes(flags.vary);
  const variants = variantsOf(path, flags);
  const { name } = variants.today;
  checkFolder("tune", join(flags.out, name), flags);
  // Only a search that finds a policy writes this file, so it is too early to refuse.
  for (const obstacle of obstaclesTo(join(flags.out, name), ["tuned.yaml", "tuned.json"]))
    printDiagnostics([
      {
        ...obstacle,
        severity: "warning",
        message: `${obstacle.message} A policy that is found cannot be saved there.`,
      },
    ]);
  const stop = new AbortController();
  const onInterrupt = (): void => stop.abort();
  // Only the first Ctrl-C is caught, so a second one ends the command at once.
  process.once("SIGINT", onInterrupt);
  const tuning = await withRunner(name, flags, (runner, onProgress) =>
    tune(variants, runner, { axes, seeds, exhaustive, guards, churn, headroom, onProgress, signal: stop.signal }),
  )
    .catch((error) => (error instanceof Interrupted ? undefined : Promise.reject(error)))
    .finally(() => process.off("SIGINT", onInterrupt));
  if (stop.signal.aborted) process.exitCode = INTERRUPTED;
  if (!tuning) {
    const message = "The search was stopped before today's policy had run, so there is nothing to report.";
    return printDiagnostics([{ severity: "note", code: "interrupted", message }]);
  }
  const { best, nearest, scoredSeeds } = tuning;
  const manifest = best ? tunedManifest(variants, best.settings) : undefined;
  const replay = replayCommand(path, flags, { ...(best ?? nearest)?.settings, ...variants.leftOut }, scoredSeeds);
  const answer = {
    page: tunePage(tuning, { manifest, replay }),
    json: { ...tuning, manifest: manifest?.file ?? null },
    files: manifest && { [manifest.file]: manifest.text },
    table: rangeTable(tuning),
    replay,
    owned: /^(tuned\.(yaml|json)|tune\.(json|vl\.json|svg|png))$/,
  };
  await deliver(answer, join(flags.out, name), flags);
  if (!best) process.exitCode ??= 1;
}
