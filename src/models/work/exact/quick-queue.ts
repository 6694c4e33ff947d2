import { hasOwnWork } from "../arrivals.js";
import type { QueueSettings } from "../queue-settings.js";
import { type Demand, slotsAtFullSpeed, type WorkerSettings } from "../settings.js";
import type { StationContext } from "../station.js";
import { keepsMemory, slotsInMemory } from "../usage.js";
import { Queue } from "./queue.js";
import { NONE, type Worker } from "./worker.js";

/** For each setting, whether the quick loop can run with it. A new setting does not compile until it has a row. */
type OptIn<T> = { [K in keyof Required<T>]: (value: T[K], settings: T) => boolean };

const always = (): boolean => true;
const unset = (value: unknown): boolean => value === undefined;
const zero = (value: number): boolean => value === 0;
const unthrottled = (_: unknown, worker: WorkerSettings): boolean => slotsAtFullSpeed(worker) >= worker.concurrency;

const QUEUE: OptIn<QueueSettings> = {
  visibilityTimeoutSeconds: always,
  heartbeatSeconds: always,
  maxReceiveCount: always,
  deadLetterOn: always,
  retentionSeconds: always,
  partitions: always,
  kafka: unset,
  order: always,
  backlog: always,
  batch: (batch) => batch === 1,
  prefetch: zero,
  receiveLatencySeconds: zero,
  requeueOnDisconnect: always,
  refusesLateAck: always,
};
const DEMAND: OptIn<Demand> = {
  load: (load) => !hasOwnWork(load),
  arrivals: always,
  workTime: always,
  ceilingPerSecond: unset,
};
const WORKER: OptIn<WorkerSettings> = {
  job: unset,
  concurrency: always,
  container: always,
  perSlot: always,
  idle: always,
  startupSpike: always,
  warmUp: unset,
  cpuLimitMillicores: unthrottled,
  podCpuLimitMillicores: unthrottled,
  maxCpuMillicores: unthrottled,
  memoryRelease: (_, worker) => !keepsMemory(worker),
  memoryLimitBytes: (_, worker) => slotsInMemory(worker) === worker.concurrency,
  cpuQuotaPeriodSeconds: always,
  cpuRequestMillicores: always,
  sidecars: always,
  sidecarMillicoresPerSlot: zero,
};
const CONTEXT: OptIn<StationContext> = {
  kernel: always,
  seed: always,
  streamPrefix: always,
  endSeconds: always,
  outlet: unset,
  delays: always,
  nodeCpuOf: unset,
};

function optsIn<T>(table: OptIn<T>, settings: T): boolean {
  return (Object.keys(table) as (keyof T)[]).every((key) => table[key](settings[key], settings));
}

export function suitsQuickQueue(
  queue: QueueSettings,
  demand: Demand,
  workers: WorkerSettings[],
  context: StationContext,
): boolean {
  const shared = optsIn(QUEUE, queue) && optsIn(DEMAND, demand) && optsIn(CONTEXT, context);
  return shared && workers.every((worker) => optsIn(WORKER, worker));
}

/**
 * A queue whose pods start a message the moment they receive it, and work at full speed. While none waits, a finish
 * only puts a slot at the back of the line of idle ones. So arrivals can run ahead for as long as that line lasts, and
 * each kind of step gets a tight loop of its own. The outcome is the general loop's, which takes over when work waits.
 */
export class QuickQueue extends Queue {
  /** Pods that take no more and still hold work. Their last finish is an event, which nothing may run ahead of. */
  private readonly draining = new Set<Worker>();

  override advance(untilSeconds: number): number {
    const { finishes, arrivals } = this;
    for (const worker of this.draining) if (worker.busy === 0 || worker.taking) this.draining.delete(worker);
    while (this.realTime && this.draining.size === 0 && this.receivers.size > 0 && this.now < untilSeconds) {
      const horizon = Math.min(untilSeconds, Math.min(finishes.firstKey, arrivals.nextSeconds) + finishes.lead);
      this.startArrivals(horizon);
      this.finishJobs(Math.min(horizon, arrivals.nextSeconds));
    }
    return super.advance(untilSeconds);
  }

  protected override stopTaking(worker: Worker): void {
    super.stopTaking(worker);
    this.draining.add(worker);
  }

  private startArrivals(untilSeconds: number): void {
    const { arrivals, receivers, workers, jobs, finishes, workTimes, holdSeconds } = this;
    let count = 0;
    let offered = this.offeredSeconds;
    while (receivers.size > 0) {
      const now = arrivals.nextSeconds;
      if (now > untilSeconds) break;
      const worker = workers[receivers.shift() | 0];
      worker.receivers--;
      if (!worker.taking) continue;
      arrivals.step();
      const seconds = workTimes.next();
      const job = jobs.allocate(worker);
      job.tracked = NONE;
      job.arrivedAt = now;
      job.receivedAt = now;
      job.startedAt = now;
      job.deadline = now + holdSeconds;
      job.workSeconds = seconds;
      job.finishKey = now + seconds;
      worker.busy++;
      worker.busyBalance -= now;
      finishes.add(now, seconds, job.id);
      offered += seconds;
      count++;
    }
    this.offeredSeconds = offered;
    this.arrived += count;
    this.leased += count;
    this.busy += count;
    this.wait.addZeros(count);
  }

  private finishJobs(untilSeconds: number): void {
    const { receivers, jobs, finishes, latency } = this;
    const { byId } = jobs;
    let count = 0;
    for (let now = finishes.firstKey; now <= untilSeconds; now = finishes.firstKey) {
      const job = byId[finishes.take()];
      if (job.finishKey !== now) continue;
      if (job.tracked !== NONE) {
        this.moveTo(now);
        this.finish(job);
        continue;
      }
      const { worker } = job;
      worker.busy--;
      worker.busyBalance += now;
      worker.tally.completed++;
      worker.receivers++;
      receivers.push(worker.id);
      latency.add(now - job.arrivedAt);
      jobs.free(job);
      count++;
    }
    this.completed += count;
    this.leased -= count;
    this.busy -= count;
    this.moveTo(untilSeconds);
  }
}
