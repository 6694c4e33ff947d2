// Gives each stage its station, and moves them together.

import type { Pod } from "../models/pods/pod.js";
import type { PodSet } from "../models/pods/pod-set.js";
import type { BatchedContext } from "../models/work/batched/context.js";
import type { BatchedJourneys } from "../models/work/batched/journeys.js";
import { NodeShares } from "../models/work/batched/node-shares.js";
import { Passages } from "../models/work/batched/passages.js";
import type { ExactTwin } from "../models/work/batched/pilot-run.js";
import { BatchedQueue } from "../models/work/batched/queue.js";
import { BatchedService } from "../models/work/batched/service.js";
import type { BatchedStation } from "../models/work/batched/station.js";
import { BatchedTopic } from "../models/work/batched/topic.js";
import { JobQueue } from "../models/work/exact/job-queue.js";
import { NodeCpu } from "../models/work/exact/node-cpu.js";
import { Queue } from "../models/work/exact/queue.js";
import { QuickQueue, suitsQuickQueue } from "../models/work/exact/quick-queue.js";
import { Service } from "../models/work/exact/service.js";
import { Topic } from "../models/work/exact/topic.js";
import { TurnTakingQueue } from "../models/work/exact/turn-taking.js";
import type { Journeys } from "../models/work/journeys.js";
import type { QueueSettings } from "../models/work/queue-settings.js";
import type { ServiceSettings } from "../models/work/service-settings.js";
import { mostCpuMillicores, usefulSlots, type WorkerSettings } from "../models/work/settings.js";
import type { Station, StationContext } from "../models/work/station.js";
import type { Flow, Kernel } from "../sim/kernel.js";
import { RandomStream } from "../sim/random.js";
import { maxOf } from "../sim/statistics.js";
import { type Scenario, type Stage, targetsOf } from "./scenario.js";

/** One stage while it runs. */
export interface StageRun {
  stage: Stage;
  station: Station;
  streamPrefix: string;
  /** The arrivals a second that it would have met before the run, from its own load and from earlier stages. */
  startingRate: number;
  /** The pods that share its work. Each target adds its own. */
  pods: PodSet[];
}

/** Stages take turns, so one sees what another uses of a shared node up to this late. */
const TURN_SECONDS = { sharingCpu: 0.1, apart: 1 };

export function exactStages(scenario: Scenario, kernel: Kernel, journeys: Journeys | undefined): StageRun[] {
  const { seed } = scenario;
  const nodeCpuOf = nodeCpus(scenario);
  const runs = createStages(scenario, kernel, (stage, workers, context): Station => {
    const { streamPrefix } = context;
    const outlet = journeys?.outletTo(
      stage.next.map(({ stage: to, count }) => ({
        station: () => runs[to].station,
        count,
        random: stage.arrivals === "even" ? undefined : new RandomStream(seed, `${streamPrefix}next/${to}`),
      })),
    );
    return createStation(stage, workers, { ...context, outlet, nodeCpuOf });
  });
  return runs;
}

export function batchedStages(scenario: Scenario, kernel: Kernel, journeys: BatchedJourneys | undefined): StageRun[] {
  const nodeCpuOf = nodeCpus(scenario);
  const nodes = nodeCpuOf && new NodeShares(nodeCpuOf);
  return createStages(scenario, kernel, (stage, workers, { seed, streamPrefix, endSeconds }) => {
    const twin: ExactTwin = (demand, worker, context) =>
      createStation({ ...demand, next: [], ...withoutFeedback(stage) }, [worker], context);
    const links = scenario.stages.flatMap(({ next }) => next.filter((link) => scenario.stages[link.stage] === stage));
    const clump = maxOf(
      links.map(({ count }) => count),
      1,
    );
    const passages = journeys && new Passages();
    const targets = targetsOf(scenario, scenario.stages.indexOf(stage));
    const samplesOnlyUse = targets.every(({ sources, worker }) =>
      sources.every((source) => {
        if (source.kind !== "usage") return source.kind === "replay";
        const isSeldom = source.pipeline.periodSeconds >= scenario.cluster.syncPeriodSeconds;
        return isSeldom && (source.resource === "cpu" || worker.perSlot.memoryBytes === 0);
      }),
    );
    // Not a spread, whose result has a new shape in each run, so that the steps would be compiled again.
    const context = {
      kernel,
      seed,
      streamPrefix,
      endSeconds,
      workers,
      twin,
      twinId: JSON.stringify([withoutFeedback(stage), stage.workTime]),
      rough: scenario.rough ?? false,
      clump,
      passages,
      samplesOnlyUse,
      nodes,
    };
    const station = createBatchedStation(stage, context);
    if (passages) journeys.stages.push({ station, passages, next: stage.next, byChance: stage.arrivals !== "even" });
    return station;
  });
}

function createBatchedStation(stage: Stage, context: BatchedContext): BatchedStation {
  if (stage.service) return new BatchedService(stage.service, stage, context);
  const { queue } = stage;
  return queue.kafka ? new BatchedTopic(queue.kafka, queue, stage, context) : new BatchedQueue(queue, stage, context);
}

/** A stage's line alone. The batched engine adds what comes back to it, and the network's time, itself. */
function withoutFeedback({ queue, service }: Stage): { queue: QueueSettings } | { service: ServiceSettings } {
  if (!service)
    return {
      queue: { ...queue, backlog: 0, visibilityTimeoutSeconds: undefined, partitions: undefined, kafka: undefined },
    };
  const timeoutSeconds = service.timeoutSeconds && service.timeoutSeconds - service.networkSeconds;
  return { service: { ...service, timeoutSeconds, networkSeconds: 0, retries: undefined } };
}

function createStages(
  scenario: Scenario,
  kernel: Kernel,
  create: (stage: Stage, workers: WorkerSettings[], context: StationContext) => Station,
): StageRun[] {
  const runs: StageRun[] = [];
  const fedRates = scenario.stages.map(() => 0);
  for (const [index, stage] of scenario.stages.entries()) {
    const streamPrefix = stage.name === undefined ? "" : `stage/${stage.name}/`;
    const workers = targetsOf(scenario, index).map(({ worker }) => worker);
    const station = create(stage, workers, {
      kernel,
      seed: scenario.seed,
      streamPrefix,
      endSeconds: scenario.durationSeconds,
    });
    const startingRate = station.startingRate + fedRates[index];
    for (const { stage: to, count } of stage.next) fedRates[to] += count * startingRate;
    runs.push({ stage, station, streamPrefix, startingRate, pods: [] });
  }
  return runs;
}

function createStation(stage: Stage, workers: WorkerSettings[], context: StationContext): Station {
  if (stage.service) return new Service(stage.service, stage, context);
  const { queue } = stage;
  if (workers.some(({ job }) => job)) return new JobQueue(queue, stage, context);
  if (queue.kafka) return new Topic(queue.kafka, queue, stage, context);
  if (suitsQuickQueue(queue, stage, workers, context)) return new QuickQueue(queue, stage, context);
  const takesTurns = queue.prefetch > 0 || workers.some((worker) => usefulSlots(worker) < worker.concurrency);
  return new (takesTurns ? TurnTakingQueue : Queue)(queue, stage, context);
}

/** A node holds no more requests than it has CPU, so it can run short only of pods that use more than they request. */
export function mayRunShortOfCpu({ cluster, targets, stages }: Scenario): boolean {
  const bursts = targets.some(({ worker }) => mostCpuMillicores(worker) > worker.cpuRequestMillicores);
  const isShared = cluster.nodes !== undefined || targets.some(({ room }) => room?.shared?.isCrowded);
  return isShared && stages.length > 0 && bursts;
}

function nodeCpus(scenario: Scenario): ((pod: Pod) => NodeCpu) | undefined {
  const { nodes } = scenario.cluster;
  if (!mayRunShortOfCpu(scenario)) return undefined;
  if (!nodes) return ({ nodeCpu }) => nodeCpu as NodeCpu;
  const byId: NodeCpu[] = [];
  return ({ node = 0 }) => {
    byId[node] ??= new NodeCpu(nodes.cpuMillicores);
    return byId[node];
  };
}

/** A stage comes after those that feed it, so each knows all its arrivals up to where the earlier ones have got. */
export function flowOf(runs: StageRun[], scenario: Scenario): Flow | undefined {
  if (runs.length <= 1) return runs[0]?.station;
  const turnSeconds = TURN_SECONDS[mayRunShortOfCpu(scenario) ? "sharingCpu" : "apart"];
  let seconds = 0;
  return {
    advance(untilSeconds) {
      seconds = Math.min(untilSeconds, seconds + turnSeconds);
      for (const { station } of runs) seconds = station.advance(seconds);
      return seconds;
    },
  };
}
