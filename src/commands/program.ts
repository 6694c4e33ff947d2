import { Command } from "commander";
import { VERSION } from "../engine/version.js";
import { examples } from "./shared/flags.js";

type Add = (program: Command) => void;

/** Each command is loaded only if it is the one called, which keeps start-up short. */
const COMMANDS = new Map<string, () => Promise<Add>>([
  ["init", async () => (await import("./init/command.js")).addInit],
  ["pull", async () => (await import("./pull/command.js")).addPull],
  ["calibrate", async () => (await import("./calibrate/command.js")).addCalibrate],
  ["scan", async () => (await import("./scan/command.js")).addScan],
  ["run", async () => (await import("./run/command.js")).addRun],
  ["test", async () => (await import("./test/command.js")).addTest],
  ["compare", async () => (await import("./compare/command.js")).addCompare],
  ["sweep", async () => (await import("./sweep/command.js")).addSweep],
  ["merge", async () => (await import("./merge/command.js")).addMerge],
  ["tune", async () => (await import("./tune/command.js")).addTune],
  ["plan", async () => (await import("./plan/command.js")).addPlan],
  ["patch", async () => (await import("./patch/command.js")).addPatch],
  ["verify", async () => (await import("./verify/command.js")).addVerify],
  ["explain", async () => (await import("./explain/command.js")).addExplain],
  ["lint", async () => (await import("./lint/command.js")).addLint],
  ["diff", async () => (await import("./diff/command.js")).addDiff],
  ["inspect", async () => (await import("./inspect/command.js")).addInspect],
]);

/** With the name of no command, the program has them all. */
export async function createProgram(called = ""): Promise<Command> {
  const program = new Command("hpa-sim")
    .description("Simulate the Kubernetes Horizontal Pod Autoscaler on your own manifests and metrics.")
    .version(VERSION)
    .exitOverride()
    .showSuggestionAfterError()
    .addHelpText(
      "after",
      examples(
        "hpa-sim run --manifest hpa.yaml --metric depth.csv",
        "hpa-sim init hpa.yaml deployment.yaml",
        "hpa-sim test scenarios/",
      ),
    );
  for (const [name, load] of COMMANDS) if (name === called || !COMMANDS.has(called)) (await load())(program);
  return program;
}
