import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { readClusterView } from "../../input/kubectl/read.js";
import { isScenarioFile } from "../../input/manifest/read.js";
import { parseShare } from "../../input/units.js";
import { inputError, Problems } from "../../messages/problems.js";
import { safeText } from "../../messages/text.js";
import { DEFAULT_CONTROLLER } from "../../models/hpa/spec.js";
import { printDiagnostics, printJson, printLines } from "../../output/terminal.js";
import { simulate } from "../../trials/engines/rule.js";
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
    .action(explain);
}

function toleranceOf(text: string): number {
  const share = parseShare(text);
  if (share === undefined || share < 0 || share > 1) throw new InvalidArgumentError("Write it as 0.1 or 10%.");
  return share;
}

async function explain(input: string, more: string[], flags: Flags): Promise<void> {
  if (more.length > 0) dump([input, ...more], flags);
  else if (/^[+-]?[\d.]+ ?[\w+-]*$/.test(input) && !/\.[a-z]{3,}$/i.test(input) && !existsSync(input))
    quantity(input, flags);
  else if (flags.at !== undefined) await scenario(input, flags.at, flags);
  else if (isScenarioFile(input))
    throw inputError(
      "usage",
      "A scenario has many decisions. Say which one to explain.",
      "Add a time, such as --at 12m.",
    );
  else dump([input], flags);
}

/** A flag that does nothing for this kind of input must not seem to have worked. */
function refuseOthers(flags: Flags, what: string, allowed: (keyof Flags)[]): void {
  const stray = Object.keys(flags).find((flag) => flag !== "json" && !allowed.includes(flag as keyof Flags));
  const name = stray?.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  if (name) throw inputError("usage", `--${name} cannot be used with ${what}.`, "See `hpa-sim explain --help`.");
}

function print<T>(explained: T[], linesOf: (item: T) => string[], { json }: Flags): void {
  if (json) printJson({ autoscalers: explained });
  else printLines(explained.flatMap((item, index) => [...(index > 0 ? [""] : []), ...linesOf(item)]));
}

function quantity(text: string, flags: Flags): void {
  refuseOthers(flags, "a quantity", ["replicas"]);
  const explained = explainQuantity(text, flags.replicas);
  if (!explained) {
    const hint = "A quantity is written as 40, 2.5, 500m, 1k or 200Mi: no space, and a lower-case k.";
    throw inputError("usage", `${text} is neither a file nor a Kubernetes quantity.`, hint);
  }
  if (flags.json) printJson(explained);
  else printLines([safeText(explained.summary)]);
}

function dump(paths: string[], flags: Flags): void {
  refuseOthers(flags, "a dump", ["target", "manifest", "replicas", "kubernetes", "featureGates", "tolerance"]);
  const problems = new Problems();
  const view = readClusterView([...paths, ...(flags.manifest ?? [])], problems);
  problems.throwIfErrors();
  const { tolerance = DEFAULT_CONTROLLER.tolerance } = flags;
  const explained = explainDumps(view, { ...DEFAULT_CONTROLLER, ...releaseOf(flags), tolerance }, problems, flags);
  printDiagnostics(problems.all.filter(({ severity }) => severity !== "error"));
  print(explained, dumpLines, flags);
}

async function scenario(path: string, at: string, flags: Flags): Promise<void> {
  refuseOthers(flags, "a scenario", ["at", "target", "manifest", "set", "seed", "kubernetes", "featureGates"]);
  const { ScenarioSource } = await import("../../input/scenario/source.js");
  const set = { ...releaseSettings(flags), ...settingsOf(flags) };
  const loaded = ScenarioSource.fromFile(path).load({ set, manifests: flags.manifest }).scenario;
  const seconds = secondsAt(at, loaded);
  const names = loaded.targets.map(({ name }) => name);
  checkTarget(flags.target, names);
  const result = simulate(loaded);
  printDiagnostics(result.summary.warnings);
  const explained = explainSyncs(loaded, result, seconds).filter(({ name }) => name === (flags.target ?? name));
  print(explained, syncLines, flags);
}
