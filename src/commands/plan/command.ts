import { join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { capsFleet } from "../../checks/objectives.js";
import { VERSION } from "../../engine/version.js";
import { isFolder } from "../../input/files/folders.js";
import { ScenarioSource } from "../../input/scenario/source.js";
import { parseFactor } from "../../input/units.js";
import { Problems } from "../../messages/problems.js";
import { jsonText, shellQuote } from "../../messages/text.js";
import type { Answer } from "../../output/answer.js";
import { PageFolder } from "../../output/page-folder.js";
import { labelledLines, printDiagnostics } from "../../output/terminal.js";
import { Variants } from "../../trials/variants.js";
import { answering } from "../shared/action.js";
import { addCommonFlags, type CommonFlags, collect, DEFAULT_SEEDS, examples, loadOptionsOf } from "../shared/flags.js";
import { replayCommand } from "../shared/replay-command.js";
import { withRunner } from "../shared/with-runner.js";
import { planCluster } from "./cluster/cluster-plan.js";
import { frameOf } from "./cluster/frame.js";
import { type Multiple, membersAt, multipleFor } from "./cluster/members.js";
import { clusterPage } from "./cluster/page.js";
import { clusterTable } from "./cluster/words.js";
import { type GivenNodes, givenNodesIn } from "./given-nodes.js";
import { planPage, planTable } from "./page.js";
import { type Plan, plan } from "./plan.js";
import { asideNote } from "./verdict.js";

interface Flags extends CommonFlags {
  load?: Multiple[];
  nodes?: string[];
}

const CLUSTER_FOLDER = "cluster-plan";
const UNDO_FILE = "undo.json";

export function addPlan(program: Command): void {
  const command = program
    .command("plan")
    .description(
      "Find the load at which `expect` fails, the limit that is the bottleneck, and what a higher load needs",
    )
    .argument(
      "<scenario...>",
      "closed loops, or a scan's folder; with no `expect`, service must be no worse than today's",
    )
    .option(
      "--load <multiple>",
      "size the fleet for this multiple of the scenario's load, such as 4x, or orders=6x for one of several",
      readMultiple,
    )
    .option(
      "--nodes <file>",
      "take the node pool from these Nodes and DaemonSets, and a Karpenter NodePool beside them",
      collect,
    );
  addCommonFlags(command, { seeds: `the seeds on which a load must pass (default: ${DEFAULT_SEEDS})` })
    .addHelpText(
      "after",
      examples(
        "hpa-sim plan orders.yaml",
        "hpa-sim plan orders.yaml --load 4x",
        "hpa-sim plan out/ --load 3x --load checkout=8x --nodes nodes.yaml",
        "hpa-sim plan orders.yaml --load 4x --set 'events=[{at: 30m, for: 10m, metricOutage: {}}]'",
      ),
    )
    .action(answering(run));
}

function readMultiple(text: string, earlier: Multiple[] = []): Multiple[] {
  const [, name, factor] = /^(?:(.+)=)?(.*)$/s.exec(text) ?? [];
  const multiple = parseFactor(factor);
  if (multiple !== undefined && multiple >= 0.001) return [...earlier, { name, multiple }];
  throw new InvalidArgumentError("It must be a multiple of the load, such as 4x, 1.5x or orders=4x.");
}

function run(paths: string[], flags: Flags): Promise<Answer> {
  const problems = new Problems();
  const nodes = flags.nodes && givenNodesIn(flags.nodes, problems);
  if (paths.length > 1 || isFolder(paths[0])) return planSeveral(paths, flags, nodes, problems);
  printDiagnostics(problems.all);
  const set = Object.entries(nodes?.settings ?? {}).map(([key, value]) => `${key}=${value}`);
  return planOne(paths[0], { ...flags, set: [...set, ...(flags.set ?? [])] });
}

/** It has the form of a scan's list, so `patch` reads it. */
function undoFiles(plans: Plan[]): Record<string, string> {
  const autoscalers = plans.flatMap(({ name, undoEdits }) => (undoEdits.length > 0 ? { name, edits: undoEdits } : []));
  return autoscalers.length > 0 ? { [UNDO_FILE]: jsonText({ versions: { hpaSim: VERSION }, autoscalers }) } : {};
}

async function planSeveral(
  paths: string[],
  flags: Flags,
  nodes: GivenNodes | undefined,
  problems: Problems,
): Promise<Answer> {
  const found = membersAt(paths, { ...loadOptionsOf(flags), multiples: flags.load ?? [], nodes }, problems);
  printDiagnostics(problems.all);
  const folder = new PageFolder("plan", CLUSTER_FOLDER, flags, { sometimes: [UNDO_FILE] });
  const { result, shown } = await withRunner("plan", flags, (runner) =>
    planCluster(found, runner, flags.seeds ?? DEFAULT_SEEDS),
  );
  const files = undoFiles(result.workloads);
  const commands = (UNDO_FILE in files ? ["plan.json", UNDO_FILE] : []).map(
    (file) => `hpa-sim patch ${shellQuote(join(folder.path, file))} PATH --write`,
  );
  const answer = await folder.answer({
    page: clusterPage(result, shown, commands.join("\n")),
    json: result,
    files,
    table: clusterTable(result),
  });
  const steps = commands.map((command, index): [string, string] => [index === 0 ? "before" : "after", command]);
  return { ...answer, lines: [...answer.lines, ...labelledLines(steps)] };
}

async function planOne(path: string, flags: Flags): Promise<Answer> {
  const { seeds = DEFAULT_SEEDS } = flags;
  const given = new Variants(ScenarioSource.fromFile(path), loadOptionsOf(flags));
  const load = multipleFor(flags.load ?? [], given.today.name, [given.today.name]);
  const { name } = given.today;
  const folder = new PageFolder("plan", name, flags, { sometimes: [UNDO_FILE] });
  const [result, isCut] = await withRunner(name, flags, async (runner) => {
    // What the user expects may be a total of the whole run, and then no part can stand for that.
    const frame =
      given.today.expect.length === 0 ? await frameOf([{ name, variants: given, multiple: load }], runner) : undefined;
    return [await plan(frame?.seats[0].variants ?? given, runner, { seeds, load }), frame?.isCut] as const;
  });
  if (isCut) result.assumptions.unshift("The plan is for the busiest day of the history.");
  const variants = result.objectivesStated ? given : given.having({ expect: result.objectives });
  const needed = result.load?.needed;
  const settings = isCut ? undefined : (needed?.settings ?? result.failure?.settings);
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
    files: undoFiles([result]),
    table: planTable(result),
    caption: asideNote(result),
    replay,
  });
}
