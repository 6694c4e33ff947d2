import { Journeys } from "../models/journeys.js";
import { NodeAutoscaler } from "../models/nodes/autoscaler.js";
import { NodePool } from "../models/nodes/pool.js";
import { type Flow, Kernel } from "../sim/kernel.js";
import { RandomStream } from "../sim/random.js";
import { plural } from "./format.js";
import type { Mark } from "./result.js";
import type { Scenario } from "./scenario.js";
import { createStages, flowOf, type StageRun } from "./stages.js";

/** What the targets of one run share. */
export interface World {
  /** On the seed of this run. */
  scenario: Scenario;
  /** Whether to keep every decision and pod. */
  detail: boolean;
  kernel: Kernel;
  /** None in a replay. */
  stages: StageRun[];
  /** Moves the work of all the stages. */
  flow?: Flow;
  /** Present if the scenario has `stages`. */
  journeys?: Journeys;
  pool?: NodePool;
  marks: Mark[];
  /** When a loop with this name first runs. It depends on the seed alone, and so is the same for every policy. */
  phaseOf(loop: string, periodSeconds: number): number;
}

export function createWorld(scenario: Scenario, detail: boolean): World {
  const { cluster, seed } = scenario;
  const kernel = new Kernel();
  const marks: Mark[] = [];
  const journeys = scenario.stages[0]?.name === undefined ? undefined : new Journeys();
  const stages = createStages(scenario, kernel, journeys);
  const phaseOf = (loop: string, periodSeconds: number): number =>
    cluster.phases === "aligned" ? 0 : new RandomStream(seed, `phase/${loop}`).below(periodSeconds * 1000) / 1000;
  const pool = cluster.nodes && new NodePool(kernel, cluster.nodes);
  if (pool) {
    new NodeAutoscaler(pool, (node, pods) => {
      const text = `${pool.settings.autoscaler} drained node ${node.id}, with ${plural(pods, "pod")} on it`;
      if (pods > 0) marks.push({ seconds: kernel.nowSeconds, by: "nodes", text });
    });
  }
  return { scenario, detail, kernel, stages, flow: flowOf(stages, scenario), journeys, pool, marks, phaseOf };
}
