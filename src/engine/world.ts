import { plural } from "../messages/format.js";
import { LimitExceeded } from "../models/limits.js";
import { NodeAutoscaler } from "../models/nodes/autoscaler.js";
import { NodePool } from "../models/nodes/pool.js";
import { BatchedJourneys } from "../models/work/batched/journeys.js";
import { Journeys } from "../models/work/journeys.js";
import { type Flow, Kernel } from "../sim/kernel.js";
import { RandomStream } from "../sim/random.js";
import { batchedObstacles } from "./engine-limits.js";
import type { Mark } from "./result.js";
import type { Engine, Scenario } from "./scenario.js";
import { batchedStages, exactStages, flowOf, type StageRun } from "./stages.js";

/** What the targets of one run share. */
export interface World {
  /** On the seed of this run. */
  scenario: Scenario;
  /** Whether to keep every decision and pod. */
  detail: boolean;
  engine: Engine;
  kernel: Kernel;
  /** None in a replay. */
  stages: StageRun[];
  /** Moves the work of all the stages. */
  flow?: Flow;
  /** Present if the scenario has `stages`. */
  journeys?: Pick<Journeys, "endToEnd" | "close">;
  pool?: NodePool;
  marks: Mark[];
  /** When a loop with this name first runs. It depends on the seed alone, and so is the same for every policy. */
  phaseOf(loop: string, periodSeconds: number): number;
}

export function createWorld(scenario: Scenario, detail: boolean): World {
  const { cluster, seed } = scenario;
  const kernel = new Kernel();
  const marks: Mark[] = [];
  // The batched engine is never a default here. Only trials/engines can check it, and so choose it.
  const engine = scenario.engine === "batched" && scenario.stages.length > 0 ? "batched" : "exact";
  const obstacle = engine === "batched" && batchedObstacles(scenario).find(({ kind }) => kind === "unmodelled");
  if (obstacle) {
    const message = `The batched engine cannot model ${obstacle.what} (${obstacle.path.join(".")}).`;
    throw new LimitExceeded(message, "Use the engine `auto` or `exact`.");
  }
  const work = createWork(scenario, engine, kernel);
  const phaseOf = (loop: string, periodSeconds: number): number =>
    cluster.phases === "aligned" ? 0 : new RandomStream(seed, `phase/${loop}`).below(periodSeconds * 1000) / 1000;
  const pool = cluster.nodes && new NodePool(kernel, cluster.nodes);
  if (pool) {
    new NodeAutoscaler(pool, (node, pods) => {
      const text = `${pool.settings.autoscaler} drained node ${node.id}, with ${plural(pods, "pod")} on it`;
      if (pods > 0) marks.push({ seconds: kernel.nowSeconds, by: "nodes", text });
    });
  }
  return { scenario, detail, engine, kernel, ...work, pool, marks, phaseOf };
}

function createWork(scenario: Scenario, engine: Engine, kernel: Kernel): Pick<World, "stages" | "flow" | "journeys"> {
  const hasStages = scenario.stages[0]?.name !== undefined;
  if (engine === "batched") {
    const journeys = hasStages ? new BatchedJourneys(scenario.seed) : undefined;
    const stages = batchedStages(scenario, kernel, journeys);
    return { stages, journeys, flow: journeys ?? stages[0].station };
  }
  const journeys = hasStages ? new Journeys() : undefined;
  const stages = exactStages(scenario, kernel, journeys);
  return { stages, journeys, flow: flowOf(stages, scenario) };
}
