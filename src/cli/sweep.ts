import { readdirSync } from "node:fs";
import { join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { readAxes } from "../analysis/sweep/grid.js";
import { mergeSaved, type SavedSweep } from "../analysis/sweep/saved.js";
import { type Shard, Sweep } from "../analysis/sweep/sweep.js";
import { tabulate } from "../analysis/sweep/table.js";
import { plural } from "../engine/format.js";
import { inputError } from "../input/diagnostics.js";
import { readTextFile } from "../input/files.js";
import { isFolder } from "../input/folders.js";
import { OUTPUTS } from "../output/run-files.js";
import { wroteLine } from "../output/run-text.js";
import { sweepCsv } from "../output/sweep/csv.js";
import { Journal, savedText } from "../output/sweep/journal.js";
import { frontTable, sweepPage } from "../output/sweep/page.js";
import { printDiagnostics, printJson, printLines, safeText } from "../output/terminal.js";
import {
  addExploreFlags,
  DEFAULT_SEEDS,
  deliver,
  type ExploreFlags,
  VARY_HELP,
  variantsOf,
  withPool,
} from "./explore.js";
import { type CommonFlags, collect, examples, listOf } from "./options.js";

interface Flags extends ExploreFlags {
  vary: string[];
  shard?: Shard;
  fresh?: boolean;
}

const SHARD_FILE = /^sweep-\d+-of-\d+\.jsonl$/;

export function addSweep(program: Command): void {
  const command = program
    .command("sweep")
    .description("Run a grid of settings on the same traffic, and chart cost against waiting")
    .argument("<scenario>", "the scenario to vary")
    .requiredOption("--vary <key=values>", VARY_HELP, collect)
    .option(
      "--shard <k/n>",
      "run part K of N, from 1, for `merge`; index/N takes K from a Kubernetes Indexed Job",
      readShard,
    )
    .option("--fresh", "run every point, even if an earlier sweep in the output folder has it");
  addExploreFlags(command, `the seeds that each point runs on (default: ${DEFAULT_SEEDS} in a closed loop, else 1)`)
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

export function addMerge(program: Command): void {
  program
    .command("merge")
    .description("Join the shards of a sweep, or draw a saved sweep again")
    .argument("<saved...>", "sweep*.jsonl files, or folders with shards in or below them")
    .option("--out <folder>", "results go to <folder>/<name>/", "out")
    .option("--outputs <list>", "what to write, among summary,chart,report,png (default: all but png)", listOf(OUTPUTS))
    .option("--json", "print the result as JSON alone")
    .addHelpText("after", examples("hpa-sim merge out/orders/", "hpa-sim merge out/orders/sweep.jsonl --outputs png"))
    .action((paths: string[], flags: CommonFlags) =>
      finish(mergeSaved(paths.flatMap(savedIn).map(readTextFile)), flags),
    );
}

function readShard(text: string): Shard {
  const [, first, count] = /^(\d+|index)\/(\d{1,6})$/.exec(text) ?? [];
  const completion = process.env.JOB_COMPLETION_INDEX ?? "";
  if (first === "index" && !/^\d+$/.test(completion))
    throw new InvalidArgumentError(
      "JOB_COMPLETION_INDEX is not set. A Job sets it if it has `completionMode: Indexed`.",
    );
  const index = first === "index" ? Number(completion) + 1 : Number(first);
  if (index >= 1 && index <= Number(count)) return { index, count: Number(count) };
  throw new InvalidArgumentError(
    first === "index"
      ? `JOB_COMPLETION_INDEX is ${completion}, so N must be above that.`
      : "It must be K/N, with K from 1 to N.",
  );
}

function savedIn(path: string): string[] {
  if (!isFolder(path)) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).sort();
  const named = (pattern: RegExp): string[] => names.filter((name) => pattern.test(name.replace(/^.*[/\\]/, "")));
  const found = [named(SHARD_FILE), named(/^sweep\.jsonl$/)].find(({ length }) => length > 0);
  if (!found)
    throw inputError(
      "not-a-sweep",
      `There is no saved sweep in ${path}.`,
      "`sweep --shard K/N` writes sweep-K-of-N.jsonl.",
    );
  return found.map((name) => join(path, name));
}

async function sweep(path: string, flags: Flags): Promise<void> {
  const { shard, fresh } = flags;
  const axes = readAxes(flags.vary);
  const variants = variantsOf(path, flags);
  const grid = new Sweep(variants, axes, flags.seeds ?? (variants.today.traffic ? DEFAULT_SEEDS : 1));
  const { header } = grid;
  const folder = join(flags.out, header.name);
  const file = shard ? `sweep-${shard.index}-of-${shard.count}.jsonl` : "sweep.jsonl";
  const journal = new Journal(folder, file, header, fresh);
  let reused = 0;
  const points = await withPool(header.name, flags, (pool, onProgress) =>
    grid.run(pool, {
      shard,
      earlier: journal.earlier,
      onPoint: (point, known, share) => {
        if (known) reused++;
        else journal.add(point);
        onProgress(share);
      },
    }),
  );
  const message = `${reused} of ${plural(points.length, "point")} came from an earlier sweep with the same inputs.`;
  if (reused > 0) printDiagnostics([{ severity: "note", code: "resumed", message, hint: "--fresh runs them all." }]);
  if (shard) {
    journal.save(points);
    printDiagnostics(header.warnings);
    if (flags.json) printJson({ name: header.name, shard, points: points.length, file: join(folder, file) });
    else
      printLines([
        safeText(`${header.name}: shard ${shard.index} of ${shard.count}, ${plural(points.length, "point")}`),
        wroteLine(folder, [file]),
      ]);
  } else {
    await finish({ header, points }, flags);
  }
  journal.close();
}

async function finish(saved: SavedSweep, flags: CommonFlags): Promise<void> {
  const table = tabulate(saved);
  const files = { "sweep.csv": sweepCsv(table), "sweep.jsonl": savedText(saved) };
  const owned = /^sweep(-heatmap)?\.(json|vl\.json|svg|png)$/;
  await deliver(
    { page: sweepPage(table), json: table, files, table: frontTable(table), owned },
    join(flags.out, table.name),
    flags,
  );
}
