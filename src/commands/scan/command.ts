import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import type { Chosen } from "../../draft/choose.js";
import { VERSION } from "../../engine/version.js";
import { readObjects } from "../../input/manifest/read.js";
import { plural } from "../../messages/format.js";
import { Problems } from "../../messages/problems.js";
import { checkFiles } from "../../output/files/folder.js";
import { Progress } from "../../output/progress.js";
import { wroteLine } from "../../output/run/text.js";
import { printDiagnostics, printJson, printLines } from "../../output/terminal.js";
import { sum } from "../../sim/statistics.js";
import { Prometheus } from "../../sources/prometheus/client.js";
import { Journal } from "../../trials/journal.js";
import { inShard, type Shard } from "../../trials/shards.js";
import { fingerprint } from "../../trials/variants.js";
import { addPullFlags, type PullFlags, pullOptionsOf } from "../pull/flags.js";
import type { PullOptions } from "../pull/pull.js";
import { examples, wholeNumber } from "../shared/flags.js";
import { addShardFlag } from "../shared/shard-flag.js";
import { addGuardFlags } from "../tune/guard-flags.js";
import type { GuardOptions } from "../tune/guards.js";
import { deliverScan } from "./deliver.js";
import type { ScanEntry } from "./entry.js";
import { SCAN_FILES } from "./files.js";
import { StepRunner } from "./lane.js";
import { readSavedScan, type SavedEntry, SCAN_FORMAT, SCAN_VERSION, type ScanHeader } from "./saved.js";
import { Scanner } from "./scanner.js";

interface Flags extends PullFlags, GuardOptions {
  jobs?: number;
  shard?: Shard;
  fresh?: boolean;
}

/** A scan that was stopped goes on from where it was, unless its range has since moved on by more than this. */
const RESUMABLE_SECONDS = 86_400;

export function addScan(program: Command): void {
  const command = program
    .command("scan")
    .description("Pull, calibrate and tune every autoscaler, and rank what is at risk and what could be saved")
    .argument("<manifest...>", "the autoscalers and their workloads, or folders; - is standard input");
  addShardFlag(addGuardFlags(addPullFlags(command)))
    .option("--fresh", "scan every autoscaler, even if an earlier scan in the output folder has it")
    .option("--jobs <n>", "threads; the result does not depend on them (default: all cores)", wholeNumber(1, 1024))
    .addHelpText(
      "after",
      examples(
        "kubectl get hpa,scaledobject,deploy,sts -A -o yaml | hpa-sim scan - --prometheus http://localhost:9090",
        "hpa-sim scan k8s/ --prometheus http://localhost:9090 --last 7d --set 'expect=[latency.p95 <= 500ms]'",
        "hpa-sim scan k8s/ --prometheus http://localhost:9090 --shard 3/8",
      ),
    )
    .action(scan);
}

async function scan(paths: string[], flags: Flags): Promise<void> {
  const { out, shard, fresh, guards, churn, headroom } = flags;
  const pull = pullOptionsOf(flags);
  const problems = new Problems();
  const objects = readObjects(paths, problems);
  problems.throwIfErrors();
  const scanner = new Scanner(objects, { pull, guards: { guards, churn, headroom }, out });
  const all = scanner.choose(flags.target ?? []);
  printDiagnostics(problems.all);
  if (!shard) checkFiles(out, SCAN_FILES);
  await new Prometheus(pull.server, new Problems()).check(pull.span.toSeconds);

  const asked = askedOf(flags, pull);
  const prints = new Map(all.map((each) => [each, fingerprint(undefined, asked, scanner.essenceOf(each))]));
  const id = fingerprint(undefined, [...prints.values()]);
  const header: ScanHeader = {
    format: SCAN_FORMAT,
    version: SCAN_VERSION,
    versions: { hpaSim: VERSION },
    id,
    folders: all.map(({ name }) => name),
  };
  const file = shard ? `scan-${shard.index}-of-${shard.count}.jsonl` : "scan.jsonl";
  const journal = await Journal.open(out, file, header, (text) => readSavedScan(text).entries, fresh);
  const { toSeconds } = pull.span;
  // A range that ends now is another range each time, so only an unfinished scan of it can be taken up again.
  const earlier = [
    ...journal.finished.filter((saved) => saved.toSeconds === toSeconds),
    ...journal.unfinished.filter((saved) => Math.abs(toSeconds - saved.toSeconds) <= RESUMABLE_SECONDS),
  ].filter(({ entry }) => isSettled(entry) && entry.files.every((name) => existsSync(join(out, entry.folder, name))));
  const mine = inShard(all, shard);
  const saved = new Map(
    mine.flatMap((each) => {
      const known = earlier.findLast(
        ({ fingerprint, entry }) => fingerprint === prints.get(each) && entry.folder === each.name,
      );
      return known ? [[each, known] as const] : [];
    }),
  );
  const message = `${saved.size} of ${plural(mine.length, "autoscaler")} came from an earlier scan with the same manifests and flags.`;
  if (saved.size > 0)
    printDiagnostics([{ severity: "note", code: "resumed", message, hint: "--fresh scans them all." }]);

  const left = mine.filter((each) => !saved.has(each));
  await onAllCores(left, flags.jobs ?? availableParallelism(), async (each, lane, onStep) => {
    const result: SavedEntry = {
      fingerprint: prints.get(each) ?? "",
      toSeconds,
      entry: await scanner.scan(each, lane, onStep),
    };
    journal.add(result);
    saved.set(each, result);
  });
  const results = mine.flatMap((each) => saved.get(each) ?? []);
  const entries = results.map(({ entry }) => entry);
  await journal.save(results);
  if (!shard) await deliverScan(entries, flags);
  else if (flags.json) printJson({ shard, autoscalers: entries.length, file: join(out, file) });
  else
    printLines([
      `Shard ${shard.index} of ${shard.count}: ${plural(entries.length, "autoscaler")}`,
      wroteLine(out, [file]),
    ]);
  journal.close();
  if (entries.length > 0 && entries.every(({ reached }) => reached === null)) process.exitCode = 2;
}

/** All that the flags add to a result. It leaves out the credentials, which may change between two runs. */
function askedOf(
  { from, to, last, tenant, guards, churn, headroom }: Flags,
  { server, labels, queries, set }: PullOptions,
): unknown {
  return { from, to, last, tenant, guards, churn, headroom, url: server.url, labels, queries, set };
}

/** An error may have been the server's, or a passing one, so its autoscaler is tried again. */
function isSettled({ diagnostics }: ScanEntry): boolean {
  return diagnostics.every(({ severity }) => severity !== "error");
}

/** Each core takes one autoscaler at a time. With fewer autoscalers than cores, the rest help with their trials. */
async function onAllCores(
  chosen: Chosen[],
  jobs: number,
  work: (each: Chosen, lane: StepRunner, onStep: (share: number) => void) => Promise<void>,
): Promise<void> {
  const count = Math.min(jobs, chosen.length);
  const lanes = Array.from({ length: count }, () => new StepRunner(Math.floor(jobs / count), count > 1));
  const progress = new Progress("scan");
  const done = new Map<Chosen, number>();
  const waiting = [...chosen];
  try {
    await Promise.all(
      lanes.map(async (lane) => {
        for (let each = waiting.shift(); each; each = waiting.shift()) {
          const own = each;
          await work(own, lane, (share) => {
            done.set(own, share);
            progress.update(sum([...done.values()]) / chosen.length);
          });
        }
      }),
    );
  } finally {
    waiting.length = 0;
    progress.clear();
    await Promise.all(lanes.map((lane) => lane.close()));
  }
}
