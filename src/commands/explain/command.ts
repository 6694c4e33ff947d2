import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { readClusterView } from "../../input/kubectl/read.js";
import { isScenarioFile } from "../../input/manifest/read.js";
import { parseShare } from "../../input/units.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { inputError, Problems } from "../../messages/problems.js";
import { safeText } from "../../messages/text.js";
import { DEFAULT_CONTROLLER } from "../../models/hpa/spec.js";
import type { Answer } from "../../output/answer.js";
import { simulate } from "../../trials/engines/rule.js";
import { answering } from "../shared/action.js";
import { addSettingFlags, type CommonFlags, examples, settingsOf, wholeNumber } from "../shared/flags.js";
import { addReleaseFlags, type ReleaseFlags, releaseOf, releaseSettings } from "../shared/release-flags.js";
import { explainDumps } from "./dump.js";
import { explainQuantity } from "./quantity.js";
import { checkTarget, explainSyncs, secondsAt } from "./sync.js";
import { dumpLines, syncLines } from "./text.js";

interface Flags extends Pick<CommonFlags, "manifest" | "set" | "seed" | "json">, ReleaseFlags {
  at?: string;
  target?: string;
  tolerance?: number;
  replicas?: number;
}

export function addExplain(program: Command): void {
  const command = program
    .command("explain")
    .description("Say why an HPA has this many replicas: from kubectl's output, or at one sync of a scenario")
    .argument("<input>", "kubectl's output for an HPA, a scenario, or a quantity; - is standard input")
    .argument("[more...]", "more output of kubectl, or manifests, that show the workload, its pods or its events")
    .option("--at <time>", "with a scenario: the time to explain, such as 12m")
    .option("--target <name>", "explain only this autoscaler");
  addReleaseFlags(addSettingFlags(command))
    .option("--tolerance <share>", "for a live HPA: the controller's tolerance (default: 0.1)", toleranceOf)
    .option(
      "--replicas <n>",
      "the number of pods, for a quantity that is an average per pod, or for pasted output that lacks it",
      wholeNumber(1),
    )
    .option("--json", "print only JSON")
    .addHelpText(
      "after",
      examples(
        "kubectl get hpa orders -o yaml | hpa-sim explain -",
        "kubectl describe hpa orders | hpa-sim explain - pods.txt k8s/",
        "hpa-sim explain orders.scenario.yaml --at 12m --set hpa.target=20",
        "hpa-sim explain 18556m --replicas 9",
      ),
    )
    .action(answering(explain));
}

function toleranceOf(text: string): number {
  const share = parseShare(text);
  if (share === undefined || share < 0 || share > 1) throw new InvalidArgumentError("Write it as 0.1 or 10%.");
  return share;
}

async function explain(input: string, more: string[], flags: Flags): Promise<Answer> {
  if (more.length > 0) return dump([input, ...more], flags);
  if (/^[+-]?[\d.]+ ?[\w+-]*$/.test(input) && !/\.[a-z]{3,}$/i.test(input) && !existsSync(input))
    return quantity(input, flags);
  if (flags.at !== undefined) return scenario(input, flags.at, flags);
  if (isScenarioFile(input))
    throw inputError(
      "usage",
      "A scenario has many decisions. Say which one to explain.",
      "Add a time, such as --at 12m.",
    );
  return dump([input], flags);
}

/** A flag that does nothing for this kind of input must not seem to have worked. */
function refuseOthers(flags: Flags, what: string, allowed: (keyof Flags)[]): void {
  const stray = Object.keys(flags).find((flag) => flag !== "json" && !allowed.includes(flag as keyof Flags));
  const name = stray?.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  if (name) throw inputError("usage", `--${name} cannot be used with ${what}.`, "See `hpa-sim explain --help`.");
}

function answerOf<T>(explained: T[], linesOf: (item: T) => string[], diagnostics: Diagnostic[]): Answer {
  const lines = explained.flatMap((item, index) => [...(index > 0 ? [""] : []), ...linesOf(item)]);
  return { json: { autoscalers: explained }, lines, diagnostics };
}

function quantity(text: string, flags: Flags): Answer {
  refuseOthers(flags, "a quantity", ["replicas"]);
  const explained = explainQuantity(text, flags.replicas);
  if (!explained) {
    const hint = "A quantity is written as 40, 2.5, 500m, 1k or 200Mi: no space, and a lower-case k.";
    throw inputError("usage", `${text} is neither a file nor a Kubernetes quantity.`, hint);
  }
  return { json: explained, lines: [safeText(explained.summary)] };
}

function dump(paths: string[], flags: Flags): Answer {
  refuseOthers(flags, "a dump", ["target", "manifest", "replicas", "kubernetes", "featureGates", "tolerance"]);
  const problems = new Problems();
  const view = readClusterView([...paths, ...(flags.manifest ?? [])], problems);
  problems.throwIfErrors();
  const { tolerance = DEFAULT_CONTROLLER.tolerance } = flags;
  const explained = explainDumps(view, { ...DEFAULT_CONTROLLER, ...releaseOf(flags), tolerance }, problems, flags);
  return answerOf(
    explained,
    dumpLines,
    problems.all.filter(({ severity }) => severity !== "error"),
  );
}

async function scenario(path: string, at: string, flags: Flags): Promise<Answer> {
  refuseOthers(flags, "a scenario", ["at", "target", "manifest", "set", "seed", "kubernetes", "featureGates"]);
  const { ScenarioSource } = await import("../../input/scenario/source.js");
  const set = { ...releaseSettings(flags), ...settingsOf(flags) };
  const loaded = ScenarioSource.fromFile(path).load({ set, manifests: flags.manifest }).scenario;
  const seconds = secondsAt(at, loaded);
  const names = loaded.targets.map(({ name }) => name);
  checkTarget(flags.target, names);
  const result = simulate(loaded);
  const explained = explainSyncs(loaded, result, seconds).filter(({ name }) => name === (flags.target ?? name));
  return answerOf(explained, syncLines, result.summary.warnings);
}
