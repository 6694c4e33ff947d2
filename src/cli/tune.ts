import { join } from "node:path";
import type { Command } from "commander";
import { readAxes } from "../analysis/sweep/grid.js";
import { tune } from "../analysis/tune/tune.js";
import { obstaclesTo } from "../output/folder.js";
import { printDiagnostics } from "../output/terminal.js";
import { tunedManifest } from "../output/tune/manifest.js";
import { rangeTable, tunePage } from "../output/tune/page.js";
import { checkFolder, deliver } from "./deliver.js";
import { DEFAULT_SEEDS, replayCommand, VARY_HELP, variantsOf } from "./explore.js";
import { addCommonFlags, type CommonFlags, collect, examples } from "./options.js";
import { withRunner } from "./trials.js";

interface Flags extends CommonFlags {
  vary?: string[];
  exhaustive?: boolean;
}

export function addTune(program: Command): void {
  const command = program
    .command("tune")
    .description("Find the cheapest policy that meets `expect`, and write it into a copy of your manifest")
    .argument("<scenario>", "a closed loop with expectations")
    .option("--vary <key=values>", `${VARY_HELP} (default: the target, minimum, windows and scale-down rate)`, collect)
    .option("--exhaustive", "try every point of the grid");
  addCommonFlags(command, {
    seeds: `the seeds of the search; as many fresh ones, at least 5, confirm it (default: ${DEFAULT_SEEDS})`,
  })
    .addHelpText(
      "after",
      examples(
        "hpa-sim tune orders.yaml",
        "hpa-sim tune orders.yaml --vary hpa.target=5..60 --vary hpa.minReplicas=2..10",
        "hpa-sim tune orders.yaml --set 'expect=[wait.p99 <= 30s]' --seeds 10",
      ),
    )
    .action(run);
}

async function run(path: string, flags: Flags): Promise<void> {
  const { seeds = DEFAULT_SEEDS, exhaustive } = flags;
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
  const tuning = await withRunner(name, flags, (runner, onProgress) =>
    tune(variants, runner, { axes, seeds, exhaustive, onProgress }),
  );
  const { best, nearest, freshSeeds } = tuning;
  const manifest = best ? tunedManifest(variants, best.settings) : undefined;
  const replay = replayCommand(
    path,
    flags,
    { ...(best ?? nearest)?.settings, ...variants.leftOut },
    nearest?.seeds ?? seeds + freshSeeds,
  );
  const answer = {
    page: tunePage(tuning, manifest, replay),
    json: { ...tuning, manifest: manifest?.file ?? null },
    files: manifest && { [manifest.file]: manifest.text },
    table: rangeTable(tuning),
    replay,
    owned: /^(tuned\.(yaml|json)|tune\.(json|vl\.json|svg|png))$/,
  };
  await deliver(answer, join(flags.out, name), flags);
  if (!best) process.exitCode = 1;
}
