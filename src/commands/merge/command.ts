import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Command } from "commander";
import { wasRead } from "../../input/files/files-read.js";
import { isFolder } from "../../input/files/folders.js";
import { readTextFile, type TextFile } from "../../input/files/text.js";
import { inputError } from "../../messages/problems.js";
import { OUTPUTS } from "../../output/run/record.js";
import { maxOf } from "../../sim/statistics.js";
import { isSavedScan, mergeScans } from "../scan/saved.js";
import { type CommonFlags, examples, listOf } from "../shared/flags.js";
import { deliverSweep } from "../sweep/answer.js";
import { mergeSaved } from "../sweep/saved.js";

export function addMerge(program: Command): void {
  program
    .command("merge")
    .description("Join the shards of a sweep or a scan, or draw a saved one again")
    .argument("<saved...>", "sweep*.jsonl or scan*.jsonl files, or folders with shards in or below them")
    .option("--out <folder>", "a sweep goes to <folder>/<name>/, and a scan to <folder>/", "out")
    .option("--outputs <list>", "what to write, among summary,chart,report,png (default: all but png)", listOf(OUTPUTS))
    .option("--json", "print the result as JSON alone")
    .addHelpText("after", examples("hpa-sim merge out/orders/", "hpa-sim merge out/orders/sweep.jsonl --outputs png"))
    .action(merge);
}

async function merge(paths: string[], flags: CommonFlags): Promise<void> {
  const files = paths.flatMap(savedIn).map((path) => readTextFile(path));
  if (files.some(isSavedScan)) return mergeScan(files, flags);
  const saved = mergeSaved(files);
  // A sweep that is drawn again where it lies is an input, and stays as it is.
  await deliverSweep(saved, flags, !wasRead(join(flags.out, saved.header.name, "sweep.jsonl")));
}

/** Each autoscaler's files stay beside its shard, so the page links to them there. */
async function mergeScan(files: TextFile[], flags: CommonFlags): Promise<void> {
  const entries = mergeScans(files).map(({ file, entry }) => ({
    ...entry,
    folder: relative(flags.out, join(dirname(file.name), entry.folder)).replaceAll(sep, "/"),
  }));
  await (await import("../scan/deliver.js")).deliverScan(entries, flags);
}

/** A whole sweep or scan that is newer than the shards comes too, so that old shards cannot take its place unseen. */
function savedIn(path: string): string[] {
  if (!isFolder(path)) return [path];
  const files = readdirSync(path, { recursive: true, encoding: "utf8" })
    .sort()
    .map((name) => join(path, name));
  const shards = files.filter((file) => /^(sweep|scan)-\d+-of-\d+\.jsonl$/.test(basename(file)));
  const newest = maxOf(shards.map((file) => statSync(file).mtimeMs));
  const wholes = files.filter(
    (file) => /^(sweep|scan)\.jsonl$/.test(basename(file)) && statSync(file).mtimeMs > newest,
  );
  // A folder that has both is taken for its sweep. The scan's files can be named instead.
  const sweeps = [...shards, ...wholes].filter((file) => basename(file).startsWith("sweep"));
  if (shards.length + wholes.length > 0) return sweeps.length > 0 ? sweeps : [...shards, ...wholes];
  throw inputError(
    "not-a-sweep",
    `There is no saved sweep or scan in ${path}.`,
    "`sweep --shard K/N` writes sweep-K-of-N.jsonl, and `scan --shard K/N` writes scan-K-of-N.jsonl.",
  );
}
