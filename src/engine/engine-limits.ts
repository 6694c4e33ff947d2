// Whether the batched engine can run a scenario, and roughly how long each engine takes.

import { hasLongJobs } from "../models/work/batched/queue.js";
import { hasSlowPods } from "../models/work/batched/service.js";
import { BATCHES, batchesFor } from "../models/work/batched/slot-lane.js";
import { type Obstacle, obstaclesOf } from "../models/work/batched/support.js";
import { WorkTimes } from "../models/work/batched/work-times.js";
import { usefulSlots } from "../models/work/settings.js";
import { maxOf, sum } from "../sim/statistics.js";
import { estimateMessages } from "./estimate.js";
import { boundsOf } from "./policy.js";
import { type Engine, hasRollout, type Scenario, targetsOf } from "./scenario.js";
import { mayRunShortOfCpu } from "./stages.js";

/** Rough costs on one core, in microseconds. */
const COST = {
  start: 5000,
  sync: { exact: 5, batched: 1 },
  message: 0.17,
  throttled: 0.15,
  sharedNode: 0.15,
  pilots: 60_000,
  step: 1,
  batch: 0.25,
};

export type StageObstacle = Obstacle & { stage: number };

/** Whether the batched engine can run it at all. */
export function canBatch(scenario: Scenario): boolean {
  return scenario.stages.length > 0 && batchedObstacles(scenario).every(({ kind }) => kind !== "unmodelled");
}

export function batchedObstacles(scenario: Scenario): StageObstacle[] {
  return scenario.stages.flatMap((stage, index) => {
    const targets = targetsOf(scenario, index);
    const factors = scenario.events.map(({ action }) =>
      action.kind === "slowWork" && (action.stage ?? index) === index ? action.factor : 1,
    );
    const work = new WorkTimes(stage.workTime);
    const mostSlots = sum(targets.map(({ policy, worker }) => boundsOf(policy).maxReplicas * usefulSlots(worker)));
    const around = {
      work,
      workers: targets.map(({ worker }) => worker),
      slowdown: maxOf(factors, 1),
      crowding: Math.max(1, mostSlots / ((stage.ceilingPerSecond ?? Infinity) * work.meanSeconds) || 1),
      isService: !!stage.service,
      isTopic: !!stage.queue?.kafka,
      sendsAtRandom: stage.service?.balancing === "random",
    };
    const obstacles = obstaclesOf(stage, around);
    const bursts = "that can use more CPU than their node has";
    if (mayRunShortOfCpu(scenario) && around.isTopic)
      obstacles.push({ kind: "unmodelled", path: ["cluster", "nodes"], what: `Kafka consumers ${bursts}` });
    else if (mayRunShortOfCpu(scenario) && hasLongJobs(work))
      obstacles.push({ kind: "inaccurate", path: ["cluster", "nodes"], what: `long jobs ${bursts}` });
    if (hasLongJobs(work) && targets.some(({ pods }) => pods.deletionCost === "busy"))
      obstacles.push({
        kind: "unmodelled",
        path: ["pods", "deletionCost"],
        what: "a deletion cost that follows long jobs",
      });
    if (stage.service && targets.some((target) => target.workload.canary?.routing && hasRollout(scenario, target)))
      obstacles.push({ kind: "unmodelled", path: ["events"], what: "a canary with traffic routing" });
    return obstacles.map((obstacle) => ({ ...obstacle, stage: index }));
  });
}

/** Roughly how many seconds of one core one run takes. It can be out by a factor of three. */
export function estimateSeconds(scenario: Scenario, engine: Engine): number {
  const { durationSeconds, cluster, targets, stages } = scenario;
  const syncs = durationSeconds / cluster.syncPeriodSeconds;
  const sharesNodes = mayRunShortOfCpu(scenario);
  const stageCosts = estimateMessages(scenario).map((messages, index) => {
    const workers = targetsOf(scenario, index).map(({ worker }) => worker);
    const throttled = sharesNodes || workers.some((worker) => usefulSlots(worker) < worker.concurrency);
    if (engine === "exact")
      return messages * (COST.message + +throttled * COST.throttled + +sharesNodes * COST.sharedNode);
    const { workTime, service, queue, load } = stages[index];
    const work = new WorkTimes(workTime);
    const bursts = load.map(({ shape, repeatSeconds = durationSeconds }) =>
      shape.kind === "bursts" ? (shape.seconds.length * durationSeconds) / repeatSeconds : 0,
    );
    const steps = (syncs + sum(bursts)) * COST.step * (queue?.kafka?.shares.length ?? 1);
    const batches = (batchesFor(work, durationSeconds) * durationSeconds) / work.meanSeconds;
    if (service && hasSlowPods(work, workers))
      return steps + (messages * COST.batch) / Math.ceil(usefulSlots(workers[0]) / BATCHES);
    return steps + (hasLongJobs(work) ? Math.min(messages, batches) * COST.batch : COST.pilots);
  });
  return (COST.start + syncs * targets.length * COST.sync[engine] + sum(stageCosts)) / 1e6;
}
