import { join } from "node:path";
import type { Command } from "commander";
import { readObjects } from "../../input/manifest/read.js";
import { loadScenario } from "../../input/scenario/source.js";
import { InputError, Problems } from "../../messages/problems.js";
import { printDiagnostics, printJson, printLines } from "../../output/terminal.js";
import { Prometheus } from "../../sources/prometheus/client.js";
import { examples } from "../shared/flags.js";
import { SCENARIO_FILE, savePulled } from "./files.js";
import { addPullFlags, chooseForPull, type PullFlags, pullOptionsOf } from "./flags.js";
import { type Pulled, pullAutoscaler } from "./pull.js";
import { closingLines, pulledJson, pulledLines } from "./text.js";

export function addPull(program: Command): void {
  const command = program
    .command("pull")
    .description("Fetch each autoscaler's history from Prometheus, and write a scenario that runs offline")
    .argument("<manifest...>", "the autoscalers and their workloads, or folders; - is standard input");
  addPullFlags(command)
    .addHelpText(
      "after",
      examples(
        "hpa-sim pull k8s/ --prometheus http://localhost:9090 --last 7d",
        "kubectl get hpa,scaledobject,deploy,sts -A -o yaml | hpa-sim pull - --prometheus http://localhost:9090",
        "hpa-sim pull k8s/ --prometheus http://localhost:9090 --target orders --set work.concurrency=4",
      ),
    )
    .action(pull);
}

async function pull(paths: string[], flags: PullFlags): Promise<void> {
  const options = pullOptionsOf(flags);
  const problems = new Problems();
  const objects = readObjects(paths, problems);
  problems.throwIfErrors();
  const chosen = chooseForPull(objects, flags, problems);
  printDiagnostics(problems.all);
  await new Prometheus(options.server, new Problems()).check(options.span.toSeconds);

  const [folders, json]: [string[], object[]] = [[], []];
  // One at a time, so that memory does not grow with their number and the server is not flooded.
  for (const each of chosen) {
    const pulled = await pullAutoscaler(each, objects, options);
    const folder = join(flags.out, pulled.name);
    const files = await save(pulled, folder);
    if (files) folders.push(folder);
    if (files && pulled.recording && !flags.json) printLines(pulledLines(pulled, pulled.recording, folder, files));
    printDiagnostics(
      pulled.diagnostics.map((diagnostic) => ({ ...diagnostic, message: `${pulled.name}: ${diagnostic.message}` })),
    );
    if (flags.json) json.push(pulledJson(pulled, folder));
  }
  if (flags.json) printJson({ autoscalers: json });
  else printLines(closingLines(folders, chosen.length - folders.length));
  if (folders.length < chosen.length) process.exitCode = 2;
}

/** Writes the files, and loads the scenario as `run` would. A failure joins the diagnostics, and gives no files. */
async function save(pulled: Pulled, folder: string): Promise<string[] | undefined> {
  if (!pulled.recording) return undefined;
  try {
    const files = await savePulled(pulled, pulled.recording, folder);
    loadScenario(join(folder, SCENARIO_FILE));
    return files;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    pulled.diagnostics.push(...error.diagnostics);
    return undefined;
  }
}
