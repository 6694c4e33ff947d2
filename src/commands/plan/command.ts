import { type Command, InvalidArgumentError } from "commander";
import { capsFleet } from "../../checks/objectives.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { parseFactor } from "../../input/units.js";
import type { Answer } from "../../output/answer.js";
import { PageFolder } from "../../output/page-folder.js";
import { Variants } from "../../trials/variants.js";
import { answering } from "../shared/action.js";
import { addCommonFlags, type CommonFlags, DEFAULT_SEEDS, examples, loadOptionsOf } from "../shared/flags.js";
import { replayCommand } from "../shared/replay-command.js";
import { withRunner } from "../shared/with-runner.js";
import { asideNote, planPage, planTable } from "./page.js";
import { plan } from "./plan.js";

interface Flags extends CommonFlags {
  load?: number;
}

export function addPlan(program: Command): void {
  const command = program
    .command("plan")
    .description(
      "Find the load at which `expect` fails, the limit that is the bottleneck, and what a higher load needs",
    )
    .argument("<scenario>", "a closed loop; with no `expect`, service must be no worse than today's")
    .option("--load <multiple>", "size the fleet for this multiple of the scenario's load, such as 4x", readMultiple);
  addCommonFlags(command, { seeds: `the seeds on which a load must pass (default: ${DEFAULT_SEEDS})` })
    .addHelpText(
      "after",
      examples(
        "hpa-sim plan orders.yaml",
        "hpa-sim plan orders.yaml --load 4x",
        "hpa-sim plan orders.yaml --load 4x --set 'events=[{at: 30m, for: 10m, metricOutage: {}}]'",
      ),
    )
    .action(answering(run));
}

function readMultiple(text: string): number {
  const multiple = parseFactor(text);
  if (multiple !== undefined && multiple >= 0.001) return multiple;
  throw new InvalidArgumentError("It must be a multiple of the load, such as 4x or 1.5x.");
}

async function run(path: string, flags: Flags): Promise<Answer> {
  const { seeds = DEFAULT_SEEDS, load } = flags;
  const given = new Variants(ScenarioSource.fromFile(path), loadOptionsOf(flags));
  const { name } = given.today;
  const folder = new PageFolder("plan", name, flags);
  const result = await withRunner(name, flags, (runner) => plan(given, runner, { seeds, load }));
  const variants = result.objectivesStated ? given : given.having({ expect: result.objectives });
  const needed = result.load?.needed;
  const settings = needed?.settings ?? result.failure?.settings;
  // The size was found with the caps set aside, and so is the command that replays it.
  const removed = needed ? variants.without(capsFleet) : variants.leftOut;
  const replay =
    settings &&
    replayCommand(["test", path], flags, {
      after: { ...settings, ...(!result.objectivesStated && { expect: result.objectives }), ...removed },
      seeds,
    });
  return folder.answer({
    page: planPage(result, replay),
    json: result,
    table: planTable(result),
    caption: asideNote(result),
    replay,
  });
}
