import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import type { Chosen } from "../../draft/choose.js";
import { VERSION } from "../../engine/version.js";
import { plural } from "../../messages/format.js";
import type { Answer } from "../../output/answer.js";
import { checkFiles } from "../../output/files/folder.js";
import { DAY } from "../../sim/span.js";
import { Journal, type Shard } from "../../trials/journal.js";
import { fingerprint } from "../../trials/variants.js";
import { addPullFlags, MANIFESTS_ARGUMENT, type PullFlags } from "../pull/flags.js";
import { type Inputs, withInputs } from "../pull/inputs.js";
import { answering } from "../shared/action.js";
import { examples, wholeNumber } from "../shared/flags.js";
import { addShardFlag, shardAnswer } from "../shared/shard-flag.js";
import { withProgress } from "../shared/with-runner.js";
import { addGuardFlags } from "../tune/guards/flags.js";
import type { GuardOptions } from "../tune/guards/guards.js";
import { SCAN_FILES, scanAnswer } from "./answer.js";
import type { ScanEntry } from "./entry.js";
import { SAVED_SCAN, type SavedEntry, type ScanHeader } from "./saved.js";
import { Scanner } from "./scanner.js";
import { ScanThreads } from "./threads.js";

interface Flags extends PullFlags, GuardOptions {
  jobs?: number;
  shard?: Shard;
  fresh?: boolean;
}

/** A scan that was stopped goes on from where it was, unless its range has since moved on by more than this. */
const RESUMABLE_SECONDS = DAY;

export function addScan(program: Command): void {
  const command = program
    .command("scan")
    .description("Pull, calibrate and tune every autoscaler, and rank what is at risk and what could be saved")
    .addArgument(MANIFESTS_ARGUMENT);
  addShardFlag(addGuardFlags(addPullFlags(command)))
    .option("--fresh", "scan every autoscaler, even if an earlier scan in the output folder has it")
    .option("--jobs <n>", "threads; the result does not depend on them (default: all cores)", wholeNumber(1, 1024))
    .addHelpText(
      "after",
      examples(
        "hpa-sim scan",
        "hpa-sim scan k8s/ --cloudwatch",
        "hpa-sim scan k8s/ --prometheus http://localhost:9090 --last 7d --set 'expect=[latency.p95 <= 500ms]'",
        "hpa-sim scan k8s/ --prometheus http://localhost:9090 --shard 3/8",
      ),
    )
    .action(answering((paths: string[], flags: Flags) => withInputs(paths, flags, (inputs) => scan(inputs, flags))));
}

async function scan({ objects, chosen: all, options: pull, asked: pulled }: Inputs, flags: Flags): Promise<Answer> {
  const { out, shard, jobs, guards, churn, headroom } = flags;
  const scanner = new Scanner(objects, { pull, guards: { guards, churn, headroom }, out });
  if (!shard) checkFiles(out, SCAN_FILES);
  const asked = { ...pulled, guards, churn, headroom };
  const prints = new Map(all.map((each) => [each, fingerprint(undefined, asked, scanner.essenceOf(each))]));
  const id = fingerprint(undefined, [...prints.values()]);
  const header: ScanHeader = {
    format: "hpa-sim-scan",
    version: SAVED_SCAN.version,
    versions: { hpaSim: VERSION },
    id,
    folders: all.map(({ name }) => name),
  };
  const journal = new Journal(SAVED_SCAN, out, header, flags);
  const { toSeconds } = pull.span;
  // A range that ends now is another range each time, so only an unfinished scan of it can be taken up again.
  const earlier = [
    ...journal.finished.filter((saved) => saved.toSeconds === toSeconds),
    ...journal.unfinished.filter((saved) => Math.abs(toSeconds - saved.toSeconds) <= RESUMABLE_SECONDS),
  ].filter(({ entry }) => isSettled(entry) && entry.files.every((name) => existsSync(join(out, entry.folder, name))));
  const mine = journal.inShard(all);
  const known = new Map(
    mine.map((each) => [
      each,
      earlier.findLast(({ fingerprint, entry }) => fingerprint === prints.get(each) && entry.folder === each.name),
    ]),
  );
  const left = mine.filter((each) => !known.get(each)).length;
  const threads = new ScanThreads(jobs ?? availableParallelism(), left);
  let done = 0;
  const scanned = async (each: Chosen): Promise<SavedEntry> => {
    const entry = await scanner.scan(each, threads, (share) => {
      done += share;
    });
    return { fingerprint: prints.get(each) ?? "", toSeconds, entry };
  };
  const saved = await withProgress(
    "scan",
    () => done / left,
    journal.whenStopped,
    () => journal.fill(mine, threads.count, (each) => ({ earlier: known.get(each), work: () => scanned(each) })),
  ).finally(() => threads.close());
  const entries = saved.map(({ entry }) => entry);
  const { length } = entries;
  return {
    ...(shard
      ? shardAnswer(journal, shard, { autoscalers: length }, plural(length, "autoscaler"))
      : scanAnswer(entries, out)),
    diagnostics: journal.notes,
    exitCode: length > 0 && entries.every(({ reached }) => reached === null) ? 2 : 0,
  };
}

/** An error may have been the server's, or a passing one, so its autoscaler is tried again. */
function isSettled({ diagnostics }: ScanEntry): boolean {
  return diagnostics.every(({ severity }) => severity !== "error");
}
