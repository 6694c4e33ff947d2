import type { Command } from "commander";
import { patchText } from "../../input/manifest/object-edits.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import type { Answer } from "../../output/answer.js";
import { outputsOf } from "../../output/files/outputs.js";
import { PageFolder } from "../../output/page-folder.js";
import { changedObjects } from "../../trials/changed-objects.js";
import { readAxes } from "../../trials/grid.js";
import { Interrupted } from "../../trials/runner.js";
import { Variants } from "../../trials/variants.js";
import { answering } from "../shared/action.js";
import {
  addCommonFlags,
  type CommonFlags,
  collect,
  DEFAULT_SEEDS,
  examples,
  loadOptionsOf,
  VARY_HELP,
} from "../shared/flags.js";
import { replayCommand } from "../shared/replay-command.js";
import { withRunner } from "../shared/with-runner.js";
import { addGuardFlags } from "./guards/flags.js";
import type { GuardOptions } from "./guards/guards.js";
import { PATCH_FILE, SCHEDULED_FILE, scheduledText, tunedManifest } from "./manifest.js";
import { overTimeChart } from "./over-time.js";
import { rangeTable, tunePage } from "./page.js";
import { replaySettings } from "./result.js";
import { tune } from "./tune.js";

/** What a shell reports of a command that Ctrl-C ended. */
const INTERRUPTED = 130;

interface Flags extends CommonFlags, GuardOptions {
  vary?: string[];
  exhaustive?: boolean;
}

export function addTune(program: Command): void {
  const command = program
    .command("tune")
    .description(
      "Find the cheapest policy that meets `expect` and is safe to ship, and write it into a copy of your manifest",
    )
    .argument("<scenario>", "a closed loop; with no `expect`, service must be no worse than today's")
    .option(
      "--vary <key=values>",
      `${VARY_HELP} (default: a fix for each risk, and then the policy and the requests)`,
      collect,
    )
    .option("--exhaustive", "try every point of the grid");
  addCommonFlags(addGuardFlags(command), {
    seeds: `the seeds of the search; as many fresh ones, at least 2, confirm it (default: ${DEFAULT_SEEDS}, or 1 for a slow scenario with no --vary)`,
  })
    .addHelpText(
      "after",
      examples(
        "hpa-sim tune orders.yaml",
        "hpa-sim tune orders.yaml --vary hpa.target=5..60 --vary hpa.minReplicas=2..10",
        "hpa-sim tune orders.yaml --set 'expect=[wait.p99 <= 30s]' --seeds 10",
        "hpa-sim tune orders.yaml --headroom 50% --churn 3",
      ),
    )
    .action(answering(run));
}

async function run(path: string, flags: Flags): Promise<Answer> {
  const { seeds, jobs, exhaustive, guards, churn, headroom } = flags;
  const axes = flags.vary && readAxes(flags.vary);
  const variants = new Variants(ScenarioSource.fromFile(path), loadOptionsOf(flags));
  const { name } = variants.today;
  const folder = new PageFolder("tune", name, flags, {
    sometimes: ["tuned.yaml", "tuned.json", PATCH_FILE, SCHEDULED_FILE],
  });
  const [tuning, overTime] =
    (await untilCtrlC((signal) =>
      withRunner(name, { jobs, signal }, async (runner) => {
        const found = await tune(variants, runner, { axes, seeds, exhaustive, guards, churn, headroom });
        return [
          found,
          outputsOf(flags).includes("report") ? await overTimeChart(found, variants, runner) : undefined,
        ] as const;
      }),
    )) ?? [];
  if (!tuning) {
    const message = "The search was stopped before today's policy had run, so there is nothing to report.";
    return {
      json: null,
      lines: [],
      diagnostics: [{ severity: "note", code: "interrupted", message }],
      exitCode: INTERRUPTED,
    };
  }
  const { best, scoredSeeds, interrupted } = tuning;
  const tuned = best ? tunedManifest(variants, best.settings) : undefined;
  const manifest = tuning.outcome === "change" || tuned?.flagged.length ? tuned : undefined;
  const changed = best?.changes.length ? changedObjects(variants, best.settings) : [];
  const patch = changed.length > 0 ? patchText(changed) : undefined;
  const scheduled = tuning.scheduled && scheduledText(variants.load(tuning.scheduled.settings).autoscalers[0]);
  const replay = replayCommand(["test", path], flags, { after: replaySettings(tuning, variants), seeds: scoredSeeds });
  return folder.answer({
    page: tunePage(tuning, { manifest, patch, replay, overTime }),
    json: { ...tuning, manifest: manifest?.file ?? null },
    files: {
      ...(manifest && { [manifest.file]: manifest.text }),
      ...(patch && { [PATCH_FILE]: patch }),
      ...(scheduled && { [SCHEDULED_FILE]: scheduled }),
    },
    table: rangeTable(tuning),
    replay,
    exitCode: interrupted ? INTERRUPTED : best ? 0 : 1,
  });
}

/** Only the first Ctrl-C is caught, so a second one ends the command at once. Undefined if the work gave up. */
async function untilCtrlC<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
  const stop = new AbortController();
  const onInterrupt = (): void => {
    stop.abort();
    // Other listeners end the process if they find themselves alone, so this one stays until they have looked.
    setImmediate(() => process.off("SIGINT", onInterrupt));
  };
  process.on("SIGINT", onInterrupt);
  try {
    return await work(stop.signal);
  } catch (error) {
    if (error instanceof Interrupted) return undefined;
    throw error;
  } finally {
    process.off("SIGINT", onInterrupt);
  }
}
