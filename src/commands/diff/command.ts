import type { Command } from "commander";
import { diffAutoscalers, readSide } from "../../input/manifest/diff.js";
import { readObjects } from "../../input/manifest/read.js";
import { inputError, Problems } from "../../messages/problems.js";
import type { Answer } from "../../output/answer.js";
import { answering } from "../shared/action.js";
import { examples } from "../shared/flags.js";
import { addReleaseFlags, type ReleaseFlags, releaseOf } from "../shared/release-flags.js";
import { diffLines } from "./text.js";

export function addDiff(program: Command): void {
  const command = program
    .command("diff")
    .description("Say whether two autoscalers mean the same, whatever their API version and spelling")
    .argument("<a>", "a manifest, a dump or a folder; - is standard input")
    .argument("<b>", "the other");
  addReleaseFlags(command)
    .option("--json", "print only JSON")
    .addHelpText(
      "after",
      examples(
        "hpa-sim diff hpa-v2beta1.yaml hpa-v2.yaml",
        "kubectl get hpa orders -o yaml | hpa-sim diff k8s/orders.yaml -",
      ),
    )
    .action(answering(diff));
}

function diff(a: string, b: string, flags: ReleaseFlags & { json?: boolean }): Answer {
  if (a === "-" && b === "-")
    throw inputError("usage", "Only one side can be standard input.", "Put the other in a file.");
  const names: [string, string] = [a === "-" ? "standard input" : a, b === "-" ? "standard input" : b];
  const problems = new Problems();
  const sides = [a, b].map((path) => readObjects([path], problems));
  problems.throwIfErrors();
  const [first, second] = sides.map((objects, index) => readSide(names[index], objects, releaseOf(flags), problems));
  problems.throwIfErrors();
  const result = diffAutoscalers(first, second);
  // What a simulation leaves out is compared here all the same.
  const diagnostics = problems.all.filter(({ code }) => code !== "not-modelled");
  return { json: result, lines: diffLines(result, names), diagnostics, exitCode: result.same ? 0 : 1 };
}
