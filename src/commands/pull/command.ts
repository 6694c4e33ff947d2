import { join } from "node:path";
import type { Command } from "commander";
import { SCENARIO_FILE } from "../../draft/scenario-text.js";
import { loadScenario } from "../../input/scenario/source.js";
import { InputError } from "../../messages/problems.js";
import type { Answer } from "../../output/answer.js";
import { printDiagnostics, printLines } from "../../output/terminal.js";
import { answering } from "../shared/action.js";
import { examples } from "../shared/flags.js";
import { savePulled } from "./files.js";
import { addPullFlags, MANIFESTS_ARGUMENT, type PullFlags } from "./flags.js";
import { type Inputs, withInputs } from "./inputs.js";
import { type Pulled, pullAutoscaler } from "./pull.js";
import { closingLines, pulledJson, pulledLines } from "./text.js";

export function addPull(program: Command): void {
  const command = program
    .command("pull")
    .description("Fetch each autoscaler's history, and write a scenario that runs offline")
    .addArgument(MANIFESTS_ARGUMENT);
  addPullFlags(command)
    .addHelpText(
      "after",
      examples(
        "hpa-sim pull --namespace shop --last 7d",
        "hpa-sim pull k8s/ --cloudwatch",
        "hpa-sim pull k8s/ --prometheus http://localhost:9090 --target orders --set work.concurrency=4",
      ),
    )
    .action(
      answering((paths: string[], flags: PullFlags) => withInputs(paths, flags, (inputs) => pull(inputs, flags))),
    );
}

async function pull({ objects, chosen, options }: Inputs, flags: PullFlags): Promise<Answer> {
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
    json.push(pulledJson(pulled, folder));
  }
  const failed = chosen.length - folders.length;
  return { json: { autoscalers: json }, lines: closingLines(folders, failed), exitCode: failed > 0 ? 2 : 0 };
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
