import type { Command } from "commander";
import { ScenarioSource } from "../../input/scenario/source.js";
import { plural } from "../../messages/format.js";
import type { Answer } from "../../output/answer.js";
import { printDiagnostics } from "../../output/terminal.js";
import { readAxes } from "../../trials/grid.js";
import { Journal, type Shard } from "../../trials/journal.js";
import { Variants } from "../../trials/variants.js";
import { answering } from "../shared/action.js";
import {
  addCommonFlags,
  type CommonFlags,
  collect,
  DEFAULT_SEEDS,
  examples,
  loadOptionsOf,
  VARY_HELP,
} from "../shared/flags.js";
import { addShardFlag, shardAnswer } from "../shared/shard-flag.js";
import { withRunner } from "../shared/with-runner.js";
import { sweepAnswer, sweepFolder } from "./answer.js";
import { allPoints, SAVED_SWEEP } from "./saved.js";
import { FIXED_FLEET_TRIES, headerOf, Sweep } from "./sweep.js";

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
    .action(answering(sweep));
}

async function sweep(path: string, flags: Flags): Promise<Answer> {
  const { shard, jobs } = flags;
  const axes = readAxes(flags.vary);
  const variants = new Variants(ScenarioSource.fromFile(path), loadOptionsOf(flags));
  const { stages, durationSeconds } = variants.today;
  const header = headerOf(variants, axes, flags.seeds ?? (stages.length > 0 ? DEFAULT_SEEDS : 1));
  const { name } = header;
  const folder = sweepFolder(name, flags);
  const journal = new Journal(SAVED_SWEEP, folder.path, header, flags);
  const saved = [...journal.finished, ...journal.unfinished].filter(({ score }) => score);
  const known = new Map(saved.map((each) => [each.fingerprint, each]));
  const mine = journal.inShard(allPoints(axes));
  const points = await withRunner(name, { jobs, whenStopped: journal.whenStopped }, (runner) => {
    const grid = new Sweep(variants, header, runner);
    const pointSeconds = header.seeds * durationSeconds;
    runner.expected = (mine.length + FIXED_FLEET_TRIES) * pointSeconds;
    return journal.fill(mine, 2 * runner.pool.jobs - 1, (point) => {
      const { fingerprint, work } = grid.prepare(point);
      const earlier = known.get(fingerprint);
      if (earlier) runner.expected -= pointSeconds;
      return { earlier: earlier && { ...earlier, point }, work };
    });
  });
  printDiagnostics(journal.notes);
  if (!shard) return sweepAnswer(header, points, folder, [journal.file]);
  const answer = shardAnswer(journal, shard, { name, points: points.length }, plural(points.length, "point"));
  return { ...answer, diagnostics: header.warnings };
}
