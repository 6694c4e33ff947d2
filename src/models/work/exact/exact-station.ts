// The message loop. It runs millions of times a second, so it allocates nothing and keeps the time in a field.

import { Calendar } from "../../../sim/calendar.js";
import { meanSeconds } from "../../../sim/distribution.js";
import { MinHeap } from "../../../sim/heap.js";
import { Histogram } from "../../../sim/histogram.js";
import type { Kernel } from "../../../sim/kernel.js";
import { RandomStream } from "../../../sim/random.js";
import { Sampler } from "../../../sim/sampler.js";
import { Phase } from "../../phase.js";
import type { Pod, PodProcess } from "../../pods/pod.js";
import type { OnSigterm } from "../../pods/settings.js";
import { Arrivals } from "../arrivals.js";
import { Counts, processOf } from "../process.js";
import {
  coldSeconds,
  type Demand,
  podCpuOf,
  reachesCpuLimit,
  slotsAtFullSpeed,
  slotsWithinLimits,
  slotsWithinProcess,
  type WorkerSettings,
} from "../settings.js";
import { NO_JOURNEY, type Outlet, type Station, type StationContext, type Tally } from "../station.js";
import type { PodUse } from "../usage.js";
import { Jobs } from "./jobs.js";
import { LEAST_WEIGHT, type NodeCpu } from "./node-cpu.js";
import { Throttle } from "./throttle.js";
import { type Job, NONE, type NodeShare, Worker, WorkerUse } from "./worker.js";

const CALENDAR_REACH_IN_MEANS = 8;
/** A pod whose idle use takes its whole share of a node still crawls on, so that no finish lies at infinity. */
const FEWEST_SLOTS = 1e-6;

/** The exact engine: it follows every message through the slots of the pods. A subclass decides what goes where. */
export abstract class ExactStation extends Counts implements Station {
  readonly wait: Histogram;
  readonly latency: Histogram;
  readonly startingRate: number;
  offeredSeconds = 0;
  protected busy = 0;
  now = 0;
  protected readonly kernel: Kernel;
  protected readonly outlet: Outlet | undefined;
  protected readonly arrivals: Arrivals;
  protected readonly jobs = new Jobs();
  protected readonly workers: Worker[] = [];
  protected readonly workerOf = new Map<Pod, Worker>();
  protected readonly workTimes: Sampler;
  protected readonly finishes: Calendar;
  /** Arrivals from earlier stages by their journey, and the subclass's timers by the complement of their id. */
  private readonly timers = new MinHeap();
  private until = 0;
  // Finishes are keyed on a clock that runs at the speed of the work, so a change of speed reorders nothing.
  clock = 0;
  protected realTime: boolean;
  private slowdown = 1;
  private readonly ceilingSlots: number;
  /** The part of `busy` that is short of CPU, and that so puts no load on the shared resource. */
  private throttledSlots = 0;
  private readonly quotaPhases: RandomStream;

  constructor(
    demand: Demand,
    private readonly context: StationContext,
  ) {
    super();
    const { seed, streamPrefix } = context;
    this.wait = context.delays?.wait ?? new Histogram();
    this.latency = context.delays?.latency ?? new Histogram();
    this.kernel = context.kernel;
    this.outlet = context.outlet;
    this.arrivals = new Arrivals(demand, context);
    this.startingRate = this.arrivals.startingRate;
    this.workTimes = new Sampler(demand.workTime, new RandomStream(seed, `${streamPrefix}work`));
    this.quotaPhases = new RandomStream(seed, `${streamPrefix}cpu-quota`);
    this.finishes = new Calendar(CALENDAR_REACH_IN_MEANS * Math.max(0.001, meanSeconds(demand.workTime)));
    this.realTime = demand.ceilingPerSecond === undefined;
    this.ceilingSlots = demand.ceilingPerSecond ? demand.ceilingPerSecond * meanSeconds(demand.workTime) : Infinity;
  }

  abstract get visible(): number;
  abstract get inFlight(): number;
  abstract get oldestAgeSeconds(): number;
  abstract get longestWaitSeconds(): number;
  abstract get longestLatencySeconds(): number;
  abstract close(): number;

  protected abstract arrive(workSeconds: number, journey: number): void;
  /** The job ran to its end. It is still allocated. */
  protected abstract finished(job: Job, worker: Worker): void;
  /** The job's pod stopped while it held it. */
  protected abstract lost(job: Job, handedBack: boolean): void;
  protected abstract overdue(job: Job): void;
  /** The job gets a slot. Returns how long it must still wait in it before the work begins. */
  protected abstract starting(job: Job): number;
  /** The worker holds less than it did, whether or not it still takes more. */
  protected abstract hasRoom(worker: Worker): void;
  protected abstract join(worker: Worker): void;
  protected abstract leaveEndpoints(worker: Worker): void;
  protected abstract stopTaking(worker: Worker): void;
  /** A timer from `setTimer` is due. */
  protected onTimer(_id: number): void {}

  get negativeLoadAtSeconds(): number | undefined {
    return this.arrivals.negativeAtSeconds;
  }

  advance(untilSeconds: number): number {
    const { finishes, arrivals, jobs, timers } = this;
    this.until = untilSeconds;
    for (;;) {
      const key = finishes.firstKey;
      const finishAt = this.realTime ? key : this.now + Math.max(0, key - this.clock) / this.speed();
      const timerAt = timers.keys[0];
      const arriveAt = arrivals.nextSeconds;
      if (timerAt < finishAt && timerAt < arriveAt) {
        if (timerAt > this.until) break;
        this.moveTo(timerAt);
        const id = timers.pop();
        if (id < 0) this.onTimer(~id);
        else this.admit(Number.NaN, id);
      } else if (arriveAt < finishAt) {
        if (arriveAt > this.until) break;
        this.moveTo(arriveAt);
        const ownSeconds = arrivals.ownWorkSeconds;
        arrivals.step();
        this.admit(ownSeconds, this.beginJourney());
      } else {
        if (finishAt > this.until) break;
        this.moveTo(finishAt);
        const job = jobs.byId[finishes.take()];
        if (job.finishKey === key) this.finish(job);
      }
    }
    if (this.until > this.now) this.moveTo(this.until);
    return this.until;
  }

  accept(seconds: number, journey: number): void {
    this.timers.push(Math.max(seconds, this.now), journey);
  }

  slowDown(factor: number): void {
    this.realTime = false;
    this.slowdown *= factor;
  }

  useOf(pod: Pod): PodUse | undefined {
    const worker = this.workerOf.get(pod);
    return worker && new WorkerUse(worker, this);
  }

  processFor(settings: WorkerSettings, onSigterm: OnSigterm, tally: Tally): PodProcess {
    return processOf(onSigterm, {
      living: this.workerOf,
      start: (pod) => this.createWorker(pod, settings, tally),
      join: (worker) => this.join(worker),
      leaveEndpoints: (worker) => this.leaveEndpoints(worker),
      stopTaking: (worker) => this.stopTaking(worker),
      dropWork: (worker, released) => this.dropWork(worker, released),
      hasWork: ({ busy }) => busy > 0,
      busySlots: ({ busy }) => busy,
      exited: ({ share }) => share?.node.remove(share),
      now: () => this.now,
    });
  }

  protected beginJourney(): number {
    return this.outlet === undefined ? NO_JOURNEY : this.outlet.begin(this.now);
  }

  /** Work is drawn in order of arrival, so that every policy meets the same. `ownSeconds` is NaN unless a log gives it. */
  protected admit(ownSeconds: number, journey: number): void {
    const seconds = ownSeconds >= 0 ? ownSeconds : this.workTimes.next();
    this.offeredSeconds += seconds;
    this.arrived++;
    this.arrive(seconds, journey);
  }

  /** For what happens too often to be an event of the kernel. */
  protected setTimer(seconds: number, id: number): void {
    this.timers.push(seconds, ~id);
  }

  /** Gives a filled-in job to a worker: to a free slot, or else to the end of its buffer. */
  protected assign(job: Job, worker: Worker): void {
    if (worker.busy < worker.concurrency) {
      this.start(job, worker);
      return;
    }
    job.startedAt = Number.NaN;
    if (worker.buffered++ === 0) worker.bufferHead = job;
    else (worker.bufferTail as Job).next = job;
    worker.bufferTail = job;
  }

  /** The age of the oldest of these jobs and of a message from `earliest`, or NaN if there is neither. */
  protected ageOfOldest(counts: (job: Job) => boolean, earliest = Infinity): number {
    let oldest = earliest;
    this.jobs.forEachHeld((job) => {
      if (job.arrivedAt < oldest && counts(job)) oldest = job.arrivedAt;
    });
    return oldest < Infinity ? this.now - oldest : Number.NaN;
  }

  protected unbuffer(worker: Worker): Job {
    const job = worker.bufferHead as Job;
    worker.bufferHead = job.next;
    worker.buffered--;
    return job;
  }

  protected waste(job: Job, worker: Worker): void {
    const seconds = this.now - job.startedAt;
    worker.tally.wastedSeconds += seconds;
    worker.pod.wastedSeconds += seconds;
  }

  /** Most jobs end long before their deadline, so only those still held at a periodic look get a timer. */
  protected watchDeadlines(timeoutSeconds: number): void {
    const { kernel } = this;
    let watchedUntil = 0;
    kernel.every(timeoutSeconds / 2, 0, Phase.podChange, () => {
      const from = watchedUntil;
      watchedUntil = this.now + timeoutSeconds * 0.51;
      for (const job of this.jobs.oldestFirst((job) => job.deadline > from && job.deadline <= watchedUntil)) {
        const { deadline } = job;
        kernel.at(deadline, Phase.podChange, () => {
          if (job.held && job.deadline === deadline) this.overdue(job);
        });
      }
    });
  }

  protected moveTo(seconds: number): void {
    this.clock = this.realTime ? seconds : this.clock + (seconds - this.now) * this.speed();
    this.now = seconds;
  }

  private speed(): number {
    const active = this.busy - this.throttledSlots;
    // Slower work holds the shared resource longer too, so the two effects multiply.
    return (active > this.ceilingSlots ? this.ceilingSlots / active : 1) / this.slowdown;
  }

  private createWorker(pod: Pod, settings: WorkerSettings, tally: Tally): Worker {
    const worker = new Worker(this.workers.length, pod, settings, tally);
    this.workers.push(worker);
    this.workerOf.set(pod, worker);
    if (settings.warmUp && pod.runningSinceSeconds > -Infinity)
      worker.warmAtSeconds = this.now + settings.warmUp.forSeconds;
    if (worker.slotsInMemory < 0) this.runOutOfMemory(worker);
    const node = this.context.nodeCpuOf?.(pod);
    if (slotsAtFullSpeed(settings) >= settings.concurrency && !node) return worker;
    const [limitSlots, processSlots] = [slotsWithinLimits(settings), slotsWithinProcess(settings)];
    const periodSeconds = reachesCpuLimit(settings) ? settings.cpuQuotaPeriodSeconds : 0;
    worker.throttle = new Throttle(limitSlots, periodSeconds, this.quotaPhases.uniform(), this.clock, this.now, this);
    worker.throttle.mostSlots = processSlots;
    if (node) this.shareNode(worker, worker.throttle, node, slotsAtFullSpeed(settings));
    return worker;
  }

  private shareNode(worker: Worker, throttle: Throttle, node: NodeCpu, limitSlots: number): void {
    const cpu = podCpuOf(worker.settings);
    const share: NodeShare = {
      ...cpu,
      node,
      limitSlots,
      weight: Math.max(LEAST_WEIGHT, worker.settings.cpuRequestMillicores),
      wantedMillicores: 0,
      grantedMillicores: Infinity,
      onGrant: () => {
        const millicores = Math.min(share.grantedMillicores, node.millicores) - cpu.steadyMillicores;
        throttle.catchUp(worker.busy, this.clock, this.now);
        const slots = cpu.perSlotMillicores > 0 ? Math.max(FEWEST_SLOTS, millicores / cpu.perSlotMillicores) : Infinity;
        throttle.mostSlots = Math.min(slots, slotsWithinProcess(worker.settings));
        this.relist(throttle, worker);
      },
    };
    worker.share = share;
    node.add(share);
    share.onGrant();
    this.busyChanged(throttle, worker);
  }

  private start(job: Job, worker: Worker): void {
    const { throttle } = worker;
    job.startedAt = this.now;
    const seconds = this.starting(job) + (this.now < worker.warmAtSeconds ? this.coldWork(job) : job.workSeconds);
    throttle?.catchUp(worker.busy, this.clock, this.now);
    if (++worker.busy > worker.slotsInMemory) this.runOutOfMemory(worker);
    worker.busyBalance -= this.now;
    this.busy++;
    if (throttle) {
      throttle.finishes.push(throttle.clock + seconds, job.id);
      this.busyChanged(throttle, worker);
    } else {
      job.finishKey = this.clock + seconds;
      this.finishes.add(this.clock, seconds, job.id);
    }
  }

  private runOutOfMemory(worker: Worker): void {
    worker.slotsInMemory = worker.concurrency;
    worker.pod.onOutOfMemory?.(this.now);
    this.yieldToKernel();
  }

  private coldWork({ worker, workSeconds }: Job): number {
    const { warmUp } = worker.settings;
    return warmUp
      ? coldSeconds(warmUp, warmUp.forSeconds - (worker.warmAtSeconds - this.now), workSeconds)
      : workSeconds;
  }

  protected finish(job: Job): void {
    const worker = job.worker;
    const { throttle } = worker;
    throttle?.catchUp(worker.busy, this.clock, this.now);
    worker.recentPeak?.note(worker.busy, this.now);
    worker.busy--;
    worker.busyBalance += this.now;
    worker.served++;
    this.busy--;
    if (throttle) {
      throttle.finishes.pop();
      this.busyChanged(throttle, worker);
    }
    this.finished(job, worker);
    this.jobs.free(job);
    if (worker.buffered > 0) this.start(this.unbuffer(worker), worker);
    this.hasRoom(worker);
    if (!worker.taking && worker.busy === 0) {
      worker.onDrained?.(this.now);
      this.yieldToKernel();
    }
  }

  /** Stops `advance` here, since an event has been scheduled that it must not run past. */
  protected yieldToKernel(): void {
    this.until = this.now;
  }

  private busyChanged(throttle: Throttle, worker: Worker): void {
    const { share, busy } = worker;
    share?.node.want(share, share.steadyMillicores + Math.min(busy, share.limitSlots) * share.perSlotMillicores);
    this.relist(throttle, worker);
  }

  private relist(throttle: Throttle, worker: Worker): void {
    const { byId } = this.jobs;
    const throttledSlots = worker.busy * (1 - throttle.meanSpeed(worker.busy));
    this.throttledSlots += throttledSlots - throttle.throttledSlots;
    throttle.throttledSlots = throttledSlots;
    if (throttle.listed !== NONE) byId[throttle.listed].finishKey = NONE;
    throttle.listed = worker.busy > 0 ? throttle.finishes.peek() : NONE;
    if (throttle.listed === NONE) return;
    const seconds = throttle.secondsToFirstFinish(worker.busy);
    byId[throttle.listed].finishKey = this.clock + seconds;
    this.finishes.add(this.clock, seconds, throttle.listed);
  }

  private dropWork(worker: Worker, handedBack: boolean): void {
    if (worker.busy === 0) return;
    worker.throttle?.catchUp(worker.busy, this.clock, this.now);
    worker.tally.interrupted += worker.busy;
    worker.pod.interrupt(worker.busy, this.now);
    worker.busyBalance += worker.busy * this.now;
    this.busy -= worker.busy;
    worker.busy = 0;
    worker.buffered = 0;
    if (worker.throttle) this.busyChanged(worker.throttle, worker);
    for (const job of this.jobs.oldestFirst((job) => job.worker === worker)) {
      if (job.running) this.waste(job, worker);
      this.lost(job, handedBack);
      this.jobs.free(job);
    }
    this.hasRoom(worker);
  }
}
