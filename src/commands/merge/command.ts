import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Command } from "commander";
import { wasRead } from "../../input/files/files-read.js";
import { isFolder } from "../../input/files/folders.js";
import { readTextFile, type TextFile } from "../../input/files/text.js";
import { inputError } from "../../messages/problems.js";
import type { Answer } from "../../output/answer.js";
import { OUTPUTS } from "../../output/files/outputs.js";
import { maxOf } from "../../sim/statistics.js";
import { isJournalOf, Journal, mergeJournals } from "../../trials/journal.js";
import { scanAnswer } from "../scan/answer.js";
import { blankEntry } from "../scan/entry.js";
import { SAVED_SCAN } from "../scan/saved.js";
import { answering } from "../shared/action.js";
import { type CommonFlags, examples, listOf } from "../shared/flags.js";
import { sweepAnswer, sweepFolder } from "../sweep/answer.js";
import { SAVED_SWEEP } from "../sweep/saved.js";

export function addMerge(program: Command): void {
  program
    .command("merge")
    .description("Join the shards of a sweep or a scan, or draw a saved one again")
    .argument("<saved...>", "sweep*.jsonl or scan*.jsonl files, or folders with shards in or below them")
    .option("--out <folder>", "a sweep goes to <folder>/<name>/, and a scan to <folder>/", "out")
    .option("--outputs <list>", "what to write, among summary,chart,report,png (default: all but png)", listOf(OUTPUTS))
    .option("--json", "print the result as JSON alone")
    .addHelpText("after", examples("hpa-sim merge out/orders/", "hpa-sim merge out/orders/sweep.jsonl --outputs png"))
    .action(answering(merge));
}

async function merge(paths: string[], flags: CommonFlags): Promise<Answer> {
  const files = paths.flatMap(savedIn).map((path) => readTextFile(path));
  return files.some(({ text }) => isJournalOf("scan", text)) ? mergeScan(files, flags) : mergeSweep(files, flags);
}

async function mergeSweep(files: TextFile[], flags: CommonFlags): Promise<Answer> {
  const { header, parts } = mergeJournals(SAVED_SWEEP, files);
  const points = parts.map(({ part }) => part);
  const folder = sweepFolder(header.name, flags);
  const journal = new Journal(SAVED_SWEEP, folder.path, header, { fresh: true });
  // A sweep that is drawn again where it lies is an input, and stays as it is.
  const isInput = wasRead(join(folder.path, journal.file));
  if (!isInput) await journal.save(points);
  return sweepAnswer(header, points, folder, isInput ? [] : [journal.file]);
}

/** Each autoscaler's files stay beside its shard, so the page links to them there. */
function mergeScan(files: TextFile[], { out }: CommonFlags): Answer {
  const entries = mergeJournals(SAVED_SCAN, files).parts.map(({ file, part: { entry } }) => ({
    // A scan of an earlier release lacks the newer keys.
    ...blankEntry({ name: entry.name, kind: entry.kind }, entry.folder),
    ...entry,
    folder: relative(out, join(dirname(file.name), entry.folder)).replaceAll(sep, "/"),
  }));
  return scanAnswer(entries, out);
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
