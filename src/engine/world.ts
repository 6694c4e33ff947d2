import { NodeAutoscaler } from "../models/nodes/autoscaler.js";
import { NodePool } from "../models/nodes/pool.js";
import type { PodSet } from "../models/pods/pod-set.js";
import { PlainQueue } from "../models/queue/plain.js";
import { Queue } from "../models/queue/queue.js";
import { TurnTakingQueue } from "../models/queue/turn-taking.js";
import { Service } from "../models/service/service.js";
import type { Fleet, FleetContext } from "../models/work/fleet.js";
import { usefulSlots } from "../models/work/settings.js";
import { meanSeconds } from "../sim/distribution.js";
import { Kernel } from "../sim/kernel.js";
import { plural } from "./format.js";
import type { Mark } from "./result.js";
import type { Scenario } from "./scenario.js";

/** What the targets of one run share. */
export interface World {
  scenario: Scenario;
  seed: number;
  /** Whether to keep every decision and pod. */
  detail: boolean;
  kernel: Kernel;
  fleet?: Fleet;
  pool?: NodePool;
  /** Each target adds its own. */
  allPods: PodSet[];
  marks: Mark[];
  /** The slots that the load at 0 s would keep busy. The run itself starts with none busy. */
  startingSlots: number;
}

export function createWorld(scenario: Scenario, seed: number, detail: boolean): World {
  const { traffic, cluster, durationSeconds } = scenario;
  const kernel = new Kernel();
  const marks: Mark[] = [];
  const context = { kernel, seed, endSeconds: durationSeconds };
  const fleet = createFleet(scenario, context);
  const pool = cluster.nodes && new NodePool(kernel, cluster.nodes);
  if (pool) {
    new NodeAutoscaler(pool, (node, pods) => {
      const text = `${pool.settings.autoscaler} drained node ${node.id}, with ${plural(pods, "pod")} on it`;
      if (pods > 0) marks.push({ seconds: kernel.nowSeconds, by: "nodes", text });
    });
  }
  const startingSlots =
    fleet && traffic ? Math.max(0, fleet.arrivals.load.valueAt(0)) * meanSeconds(traffic.workTime) : 0;
  return { scenario, seed, detail, kernel, fleet, pool, allPods: [], marks, startingSlots };
}

function createFleet({ traffic, targets }: Scenario, context: FleetContext): Fleet | undefined {
  if (!traffic?.queue) return traffic && new Service(traffic.service, traffic, context);
  const { queue } = traffic;
  const throttled = targets.some(({ worker }) => usefulSlots(worker) < worker.concurrency);
  if (throttled || queue.prefetch > 0) return new TurnTakingQueue(queue, traffic, context);
  const plain = queue.batch === 1 && queue.receiveLatencySeconds === 0;
  return new (plain ? PlainQueue : Queue)(queue, traffic, context);
}
