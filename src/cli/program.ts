import { Command } from "commander";
import { VERSION } from "../engine/version.js";
import { examples } from "./options.js";

type Add = (program: Command) => void;

/** Each command is loaded only if it is the one called, which keeps start-up short. */
const COMMANDS = new Map<string, () => Promise<Add>>([
  ["init", async () => (await import("./init.js")).addInit],
  ["pull", async () => (await import("./pull.js")).addPull],
  ["calibrate", async () => (await import("./calibrate.js")).addCalibrate],
  ["scan", async () => (await import("./scan/index.js")).addScan],
  ["run", async () => (await import("./run.js")).addRun],
  ["test", async () => (await import("./test.js")).addTest],
  ["compare", async () => (await import("./compare.js")).addCompare],
  ["sweep", async () => (await import("./sweep.js")).addSweep],
  ["merge", async () => (await import("./merge.js")).addMerge],
  ["tune", async () => (await import("./tune.js")).addTune],
  ["plan", async () => (await import("./plan.js")).addPlan],
  ["explain", async () => (await import("./explain.js")).addExplain],
  ["lint", async () => (await import("./lint.js")).addLint],
  ["diff", async () => (await import("./diff.js")).addDiff],
  ["inspect", async () => (await import("./inspect.js")).addInspect],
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
