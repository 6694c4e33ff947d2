import { extname, resolve } from "node:path";
import type { Command } from "commander";
import { difference, uniqBy } from "es-toolkit";
import { chooseAutoscalers } from "../../draft/choose.js";
import { SCHEMA_PATH } from "../../draft/scenario-text.js";
import { isFolder } from "../../input/files/folders.js";
import { readObjects } from "../../input/manifest/read.js";
import { Problems } from "../../messages/problems.js";
import type { Answer } from "../../output/answer.js";
import { printDiagnostics } from "../../output/terminal.js";
import { answering } from "../shared/action.js";
import { examples } from "../shared/flags.js";
import { exportedFilesIn } from "./exported-files.js";
import { type Destination, draftScenarios } from "./init.js";
import { draftLines, summaryLines, writtenFrom } from "./text.js";
import { writeDrafts } from "./write.js";

interface Flags {
  out?: string;
  target?: string;
  json?: boolean;
}

export function addInit(program: Command): void {
  program
    .command("init")
    .description("Write a first scenario for each autoscaler, with the commands that export its data")
    .argument("<manifest...>", "the autoscaler and its workload, any exported metrics, or folders; - is standard input")
    .option(
      "--out <file>",
      "the file to write, or a folder such as tests/; - is standard output (default: <autoscaler>.scenario.yaml)",
    )
    .option("--target <name>", "only this autoscaler")
    .option("--json", "print only JSON, with the files written and the export commands")
    .addHelpText(
      "after",
      examples(
        "hpa-sim init hpa.yaml deployment.yaml",
        "hpa-sim init k8s/ sent.json depth.json",
        "hpa-sim init k8s/ --out tests/",
        "helm template . | hpa-sim init - --target orders --out tests/orders.yaml",
      ),
    )
    .action(answering(init));
}

function destinationOf(out: string | undefined, autoscalers: number): Destination {
  if (out === undefined) return { folder: "." };
  const bare = out !== "-" && extname(out) === "";
  return /[/\\]$/.test(out) || isFolder(out) || (bare && autoscalers > 1) ? { folder: out } : { file: out };
}

function init(paths: string[], { out, target, json }: Flags): Answer {
  const problems = new Problems();
  const exported = uniqBy(exportedFilesIn(paths, problems), ({ path }) => resolve(path));
  problems.throwIfErrors();
  const taken = exported.map(({ path }) => path);
  const objects = readObjects(difference(paths, taken), problems, taken);
  problems.throwIfErrors();
  const chosen = chooseAutoscalers(objects, target === undefined ? [] : [target]);
  const destination = destinationOf(out, chosen.length);
  const drafts = draftScenarios(chosen, objects, destination, problems, exported);
  const used = drafts.flatMap(({ uses }) => uses.flatMap((use) => use.paths));
  for (const path of difference(taken, used))
    problems.warn(
      "unused-export",
      `${path} is not used. A scenario needs the arrivals, or the completions and a depth, or every metric, and it goes by names.`,
      "If the file holds one of these, say so in its name, as in NAME.arrivals.csv, NAME.visible.csv or NAME.replicas.csv.",
    );
  if (drafts.length === 0) problems.throwIfErrors();
  const written = drafts.map((draft) => writtenFrom(draft, SCHEMA_PATH, Date.now() / 1000));
  if (out !== "-") writeDrafts(written);
  printDiagnostics(problems.all);
  const unseen = drafts
    .flatMap(({ findings }) => findings)
    .filter(({ code }) => !problems.all.some((shown) => shown.code === code));
  printDiagnostics(unseen, true);
  // With the scenario on standard output, all else must keep out of it.
  const stream = out === "-" ? process.stderr : process.stdout;
  const brief = "folder" in destination && (written.length > 1 || out !== undefined);
  const lines = brief ? summaryLines(written, destination.folder) : draftLines(written[0], stream);
  if (out === "-" && !json) stream.write(`${lines.join("\n")}\n`);
  return {
    json: { scenarios: written.map((each) => ({ ...each, file: each.file === "-" ? null : each.file })) },
    lines: out === "-" ? [written[0].text.trimEnd()] : lines,
    exitCode: problems.errors.length > 0 ? 2 : 0,
  };
}
