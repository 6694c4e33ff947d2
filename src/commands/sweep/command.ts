import { join } from "node:path";
import type { Command } from "commander";
import { plural } from "../../messages/format.js";
import { safeText } from "../../messages/text.js";
import { checkFolder } from "../../output/answer.js";
import { wroteLine } from "../../output/run/text.js";
import { printDiagnostics, printJson, printLines } from "../../output/terminal.js";
import { readAxes } from "../../trials/grid.js";
import { Journal } from "../../trials/journal.js";
import type { Shard } from "../../trials/shards.js";
import { addCommonFlags, type CommonFlags, collect, examples } from "../shared/flags.js";
import { DEFAULT_SEEDS, VARY_HELP, variantsOf } from "../shared/replay-command.js";
import { addShardFlag } from "../shared/shard-flag.js";
import { withRunner } from "../shared/with-runner.js";
import { deliverSweep } from "./answer.js";
import type { SavedPoint } from "./saved.js";
import { readSaved } from "./saved.js";
import { Sweep } from "./sweep.js";

interface Flags extends CommonFlags {
  vary: string[];
  shard?: Shard;
  fresh?: boolean;
}

export function addSweep(program: Command): void {
  const command = program
    .command("sweep")
    .description("Run a grid of settings on the same traffic, and chart cost against waiting")
    .argument("<scenario>", "the scenario to vary")
    .requiredOption("--vary <key=values>", VARY_HELP, collect);
  addShardFlag(command).option("--fresh", "run every point, even if an earlier sweep in the output folder has it");
  addCommonFlags(command, {
    seeds: `the seeds that each point runs on (default: ${DEFAULT_SEEDS} in a closed loop, else 1)`,
  })
    .addHelpText(
      "after",
      examples(
        "hpa-sim sweep orders.yaml --vary hpa.target=5..40:5 --vary hpa.minReplicas=2,4,8",
        "hpa-sim sweep orders.yaml --vary pods.startup=30s..3m:30s --vary loadScale=1,2,4",
        "hpa-sim sweep orders.yaml --vary hpa.target=1..200 --shard 3/8",
      ),
    )
    .action(sweep);
}

/** The process then ends by the signal, as it would have. */
async function sayingIfStopped<T>(say: () => void, work: Promise<T>): Promise<T> {
  const signals = ["SIGINT", "SIGTERM"] as const;
  const stop = (signal: NodeJS.Signals): void => {
    say();
    process.kill(process.pid, signal);
  };
  for (const signal of signals) process.once(signal, stop);
  try {
    return await work;
  } finally {
    for (const signal of signals) process.off(signal, stop);
  }
}

async function sweep(path: string, flags: Flags): Promise<void> {
  const { shard, fresh } = flags;
  const axes = readAxes(flags.vary);
  const variants = variantsOf(path, flags);
  const grid = new Sweep(variants, axes, flags.seeds ?? (variants.today.stages.length > 0 ? DEFAULT_SEEDS : 1));
  const { header } = grid;
  const folder = join(flags.out, header.name);
  const file = shard ? `sweep-${shard.index}-of-${shard.count}.jsonl` : "sweep.jsonl";
  if (!shard) checkFolder("sweep", folder, flags, ["sweep.csv"]);
  const journal = await Journal.open(folder, file, header, (saved) => readSaved(saved).points, fresh);
  let reused = 0;
  let finished = 0;
  const onPoint = (point: SavedPoint, known: boolean): void => {
    finished++;
    if (known) reused++;
    else journal.add(point);
  };
  const points = await withRunner(header.name, flags, (runner, onProgress, beforePrinting) =>
    sayingIfStopped(
      () => {
        beforePrinting();
        const message = `The sweep was stopped with ${plural(finished, "point")} finished and saved.`;
        const hint = `Run the same command again${fresh ? ", without --fresh," : ""} to resume it.`;
        printDiagnostics([{ severity: "note", code: "interrupted", message, hint }]);
      },
      grid.run(runner, { shard, earlier: [...journal.finished, ...journal.unfinished], onPoint, onProgress }),
    ),
  );
  const message = `${reused} of ${plural(points.length, "point")} came from an earlier sweep with the same inputs.`;
  if (reused > 0) printDiagnostics([{ severity: "note", code: "resumed", message, hint: "--fresh runs them all." }]);
  if (shard) {
    await journal.save(points);
    printDiagnostics(header.warnings);
    if (flags.json) printJson({ name: header.name, shard, points: points.length, file: join(folder, file) });
    else
      printLines([
        safeText(`${header.name}: shard ${shard.index} of ${shard.count}, ${plural(points.length, "point")}`),
        wroteLine(folder, [file]),
      ]);
  } else {
    await deliverSweep({ header, points }, flags);
  }
  journal.close();
}
