import { fileURLToPath } from "node:url";
import type { Command } from "commander";
import { Problems } from "../input/diagnostics.js";
import { readObjects } from "../input/manifest/read.js";
import { draftScenarios } from "../output/init/index.js";
import { draftLines, writeDrafts } from "../output/init/write.js";
import { printDiagnostics, printJson } from "../output/terminal.js";
import { examples } from "./options.js";

interface Flags {
  out?: string;
  target?: string;
  json?: boolean;
}

export function addInit(program: Command): void {
  program
    .command("init")
    .description("Write a first scenario for each autoscaler, and print the commands that export its data")
    .argument("<manifest...>", "the autoscaler and its workload, or folders; - is standard input")
    .option("--out <file>", "the file to write; - is standard output (default: <autoscaler>.scenario.yaml)")
    .option("--target <name>", "only this autoscaler")
    .option("--json", "print what was written, and the export commands, as JSON alone")
    .addHelpText(
      "after",
      examples(
        "hpa-sim init hpa.yaml deployment.yaml",
        "helm template . | hpa-sim init - --target orders --out tests/orders.yaml",
      ),
    )
    .action(init);
}

function init(paths: string[], { out, target, json }: Flags): void {
  const problems = new Problems();
  const objects = readObjects(paths, problems);
  problems.throwIfErrors();
  const schemaPath = fileURLToPath(new URL("../scenario.schema.json", import.meta.url));
  const drafts = draftScenarios(objects, { out, target, schemaPath, nowSeconds: Date.now() / 1000 }, problems);
  if (out !== "-") writeDrafts(drafts);
  printDiagnostics(problems.all);
  const unseen = drafts
    .flatMap(({ findings }) => findings)
    .filter(({ code }) => !problems.all.some((shown) => shown.code === code));
  printDiagnostics(unseen, true);
  if (json) {
    printJson({
      scenarios: drafts.map(({ findings: _, file, ...rest }) => ({ ...rest, file: file === "-" ? null : file })),
    });
    return;
  }
  // With the scenario on standard output, all else must keep out of it.
  const stream = out === "-" ? process.stderr : process.stdout;
  if (out === "-") process.stdout.write(drafts[0].text);
  stream.write(`${drafts.map((draft) => draftLines(draft, stream).join("\n")).join("\n\n")}\n`);
}
