// What the batched engine can model, and where it is accurate. A new setting does not compile until it has a row here.

import { sum } from "../../../sim/statistics.js";
import type { KafkaSettings } from "../../kafka/settings.js";
import { hasOwnWork } from "../arrivals.js";
import type { QueueSettings } from "../queue-settings.js";
import type { ServiceSettings } from "../service-settings.js";
import { type Demand, usefulSlots, type WorkerSettings } from "../settings.js";
import { keepsMemory } from "../usage.js";
import { hasLongJobs, holdSecondsOf } from "./queue.js";
import { hasSlowPods } from "./service.js";
import type { WorkTimes } from "./work-times.js";

/** Why a setting keeps a run from the batched engine. */
export interface Obstacle {
  /** `unmodelled` keeps `auto` away, and is an error when the engine is forced. `inaccurate` is then a warning, and `auto` measures instead. */
  kind: "unmodelled" | "inaccurate";
  /** The setting's path in its stage. */
  path: string[];
  what: string;
}

/** What a row may need to know beside its own value. */
export interface Surroundings {
  work: WorkTimes;
  workers: WorkerSettings[];
  /** The most that scripted events slow the work down. */
  slowdown: number;
  /** The most that the ceiling slows it down, with the most pods that the policies allow. */
  crowding: number;
  isTopic: boolean;
  isService: boolean;
  sendsAtRandom: boolean;
}

type Rows<T> = { [K in keyof Required<T>]: (value: T[K], settings: T, around: Surroundings) => Obstacle | false };

const modelled = (): false => false;
const unmodelled = (key: string, what: string): Obstacle => ({ kind: "unmodelled", path: key.split("."), what });
const inaccurate = (key: string, what: string): Obstacle => ({ kind: "inaccurate", path: key.split("."), what });

/** Timeouts that catch fewer jobs than this change neither the load nor the percentiles. */
const FEW_JOBS = 0.002;
const MANY_JOBS = 0.1;
/** This share of all work may be left out. */
const LITTLE_WORK = 0.015;
/** Under a ceiling, all pods are treated as one. That hides how chance fills a pod that has CPU for fewer jobs than this. */
const FEW_SLOTS = 8;
const SHORT_LINE = 16;
const NEARLY = 0.85;

/** How many times as long as its own work a job can hold its slot. */
function worstSlowdown({ workers, slowdown, crowding }: Surroundings): number {
  const each = workers.map((worker) => ((worker.warmUp?.factor ?? 1) * worker.concurrency) / usefulSlots(worker));
  return slowdown * crowding * Math.max(1, ...each);
}

function overrunShare(queue: QueueSettings, around: Surroundings): number {
  const { work, workers } = around;
  const slowdown = worstSlowdown(around);
  const inPod =
    ((queue.prefetch + queue.batch - 1) * work.meanSeconds) /
    Math.min(...workers.map(({ concurrency }) => concurrency));
  // A heartbeat renews only the messages that are running.
  if (2 * inPod * slowdown > (queue.visibilityTimeoutSeconds ?? Infinity)) return 1;
  return work.shareAbove(holdSecondsOf(queue) / slowdown - inPod);
}

const KAFKA: Rows<KafkaSettings> = {
  shares: (_, __, { work }) => hasLongJobs(work) && unmodelled("work.time", "long jobs on a Kafka topic"),
  rebalance: modelled,
  commitIntervalSeconds: modelled,
  heartbeatSeconds: modelled,
  sessionTimeoutSeconds: modelled,
  maxPollIntervalSeconds: (seconds, { maxPollRecords }, around) =>
    maxPollRecords * around.work.meanSeconds * worstSlowdown(around) > NEARLY * seconds &&
    unmodelled("queue.kafka.maxPollInterval", "a consumer whose batch can take as long as its poll interval"),
  maxPollRecords: modelled,
  perPartition: (slots, _, { work, workers }) =>
    (hasSlowPods(work, workers) ||
      workers.some((worker) => worker.concurrency > slots && usefulSlots(worker) < worker.concurrency)) &&
    inaccurate("work.concurrency", "Kafka consumers that are slow, or whose partitions compete for a CPU limit"),
};

const QUEUE: Rows<QueueSettings> = {
  visibilityTimeoutSeconds: (_, queue, around) =>
    overrunShare(queue, around) > FEW_JOBS &&
    inaccurate("queue.visibilityTimeout", "a visibility timeout that many jobs can outlast"),
  heartbeatSeconds: modelled,
  maxReceiveCount: modelled,
  deadLetterOn: modelled,
  retentionSeconds: modelled,
  partitions: modelled,
  kafka: (kafka, _, around) => check(KAFKA, kafka, around).at(0) ?? false,
  order: (order) => order === "random" && unmodelled("queue.order", "a queue that delivers in random order"),
  backlog: modelled,
  batch: modelled,
  prefetch: (prefetch, _, { work, workers }) =>
    prefetch > 0 &&
    (hasLongJobs(work) || workers.some(({ warmUp }) => warmUp)) &&
    inaccurate("queue.prefetch", "a prefetch of long jobs, or by pods that warm up"),
  receiveLatencySeconds: (seconds, { batch, prefetch }) =>
    seconds > 0 &&
    batch + prefetch > 1 &&
    inaccurate("queue.receiveLatency", "a receive latency together with batches or a prefetch"),
  requeueOnDisconnect: modelled,
  refusesLateAck: (refuses, queue, around) =>
    refuses === true &&
    overrunShare(queue, around) > FEW_JOBS &&
    unmodelled(
      "queue.visibilityTimeout",
      "jobs that outlast their lock on a broker that then refuses to complete them",
    ),
};

/** Whether a request at the end of a pod's full line would time out. */
function linesCanTimeOut({ queueLimit, timeoutSeconds = Infinity }: ServiceSettings, around: Surroundings): boolean {
  const { work, workers, slowdown } = around;
  const lineSeconds = (queueLimit * work.meanSeconds * slowdown) / Math.min(...workers.map(usefulSlots));
  return lineSeconds > NEARLY * timeoutSeconds;
}

const SERVICE: Rows<ServiceSettings> = {
  balancing: (balancing, service, around) => {
    if (balancing !== "leastBusy") return false;
    // The lines of quick pods are one line here, whose waits vary less than theirs do.
    if (!hasSlowPods(around.work, around.workers))
      return (
        linesCanTimeOut(service, around) &&
        inaccurate("service.balancing", "`leastBusy` with lines that can get as long as the timeout")
      );
    // A pod that has stopped is taken to be idle, and a slow one is not.
    return (
      service.routingLagSeconds > 0 && inaccurate("service.balancing", "`leastBusy` with slow pods and a routing lag")
    );
  },
  queueLimit: modelled,
  timeoutSeconds: modelled,
  routingLagSeconds: modelled,
  networkSeconds: modelled,
  connections: (connections) =>
    connections !== undefined && unmodelled("service.connections", "long-lived connections"),
  retries: (retries, service, around) => {
    if (!retries) return false;
    // Each attempt meets a fresh draw here. A real retry often meets the same short spell of full lines.
    if (service.queueLimit < SHORT_LINE) return inaccurate("service.retries", "retries with a short queue limit");
    if (linesCanTimeOut(service, around))
      return inaccurate("service.retries", "retries with lines that can get as long as the timeout");
    const { timeoutSeconds = Infinity, networkSeconds } = service;
    const { work, slowdown } = around;
    const patienceSeconds = timeoutSeconds - networkSeconds;
    const tooLong =
      work.shareAbove(patienceSeconds / slowdown) > FEW_JOBS ||
      (retries.attempts - 1) * work.workAbove(patienceSeconds) > LITTLE_WORK;
    // Full pods that finish little in time stay full, through the retries. Whether that begins is too fine a matter.
    const mayCollapse = work.shareAbove(patienceSeconds / worstSlowdown(around)) > MANY_JOBS;
    return (
      (tooLong || mayCollapse) &&
      inaccurate("service.retries", "retries of requests whose work alone can take longer than the timeout")
    );
  },
};

const DEMAND: Rows<Demand> = {
  load: (load) =>
    hasOwnWork(load)
      ? unmodelled("work.time", "a work time for each row of a log")
      : sum(load.map(({ shape }) => (shape.kind === "bursts" ? shape.seconds.length - 1 : 0))) > 0 &&
        inaccurate("load", "a log of requests, whose spacing within a second it does not keep"),
  arrivals: (arrivals, _, { isTopic }) =>
    arrivals === "even" && isTopic && inaccurate("arrivals", "even arrivals on a Kafka topic"),
  workTime: (_, __, { work, slowdown }) =>
    !hasLongJobs(work) &&
    work.meanLeftSeconds * slowdown > 10 &&
    inaccurate("work.time", "short jobs that a slowWork event makes long"),
  ceilingPerSecond: (ceiling, _, { isTopic, isService, crowding, work, workers }) => {
    if (ceiling !== undefined && isTopic)
      return unmodelled("work.ceiling", "a ceiling on the consumers of a Kafka topic");
    const isSmall = (worker: WorkerSettings): boolean => usefulSlots(worker) < Math.min(worker.concurrency, FEW_SLOTS);
    return (
      crowding > 1 &&
      (isService || hasLongJobs(work) || workers.some(isSmall)) &&
      inaccurate("work.ceiling", "a ceiling that slows a service, long jobs, or pods with a small CPU limit")
    );
  },
};

const cpuLimit = (_: unknown, worker: WorkerSettings, { work }: Surroundings): Obstacle | false =>
  usefulSlots(worker) < worker.concurrency &&
  hasLongJobs(work) &&
  inaccurate("pods.limits.cpu", "a CPU limit that slows long jobs");

const WORKER: Rows<WorkerSettings> = {
  job: (job) => job !== undefined && unmodelled("manifests", "a ScaledJob"),
  concurrency: modelled,
  container: modelled,
  perSlot: modelled,
  idle: modelled,
  startupSpike: modelled,
  warmUp: modelled,
  cpuLimitMillicores: cpuLimit,
  podCpuLimitMillicores: cpuLimit,
  maxCpuMillicores: cpuLimit,
  // The peaks are those of requests that come to a pod at random.
  memoryRelease: (_, worker, { sendsAtRandom }) =>
    keepsMemory(worker) &&
    !sendsAtRandom &&
    inaccurate("work.memoryRelease", "memory that is kept, unless requests go to pods at random"),
  // A run that comes near the limit is found afterwards.
  memoryLimitBytes: modelled,
  cpuQuotaPeriodSeconds: modelled,
  cpuRequestMillicores: modelled,
  sidecars: modelled,
  sidecarMillicoresPerSlot: modelled,
};

function check<T extends object>(rows: Rows<T>, settings: T | undefined, around: Surroundings): Obstacle[] {
  if (settings === undefined) return [];
  return (Object.keys(rows) as (keyof T)[]).flatMap((key) => rows[key](settings[key], settings, around) || []);
}

export function obstaclesOf(
  stage: Demand & { queue?: QueueSettings; service?: ServiceSettings },
  around: Surroundings,
): Obstacle[] {
  return [
    ...check(QUEUE, stage.queue, around),
    ...check(SERVICE, stage.service, around),
    ...check<Demand>(DEMAND, stage, around),
    ...around.workers.flatMap((worker) => check(WORKER, worker, around)),
  ];
}
