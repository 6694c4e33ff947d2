// The message loop. It runs millions of times a second, so it allocates nothing and keeps the time in a field.

import { Calendar } from "../../sim/calendar.js";
import { meanSeconds } from "../../sim/distribution.js";
import { Histogram } from "../../sim/histogram.js";
import type { Flow, Kernel } from "../../sim/kernel.js";
import { RandomStream } from "../../sim/random.js";
import { Sampler } from "../../sim/sampler.js";
import { Phase } from "../phase.js";
import type { Pod, PodProcess } from "../pods/pod.js";
import type { OnSigterm } from "../pods/settings.js";
import { Arrivals } from "./arrivals.js";
import { type Job, Jobs, NONE } from "./jobs.js";
import type { Demand, WorkerSettings } from "./settings.js";
import { type Tally, type Throttle, Worker } from "./worker.js";

const CALENDAR_REACH_IN_MEANS = 8;

export interface FleetContext {
  kernel: Kernel;
  seed: number;
  endSeconds: number;
}

/** All the slots of all the pods, and the work in them. A queue or a service decides what goes where. */
export abstract class Fleet implements Flow {
  readonly arrivals: Arrivals;
  readonly wait = new Histogram();
  readonly latency = new Histogram();
  readonly failedBy = { refused: 0, stoppedPod: 0, timedOut: 0, cutOff: 0 };
  arrived = 0;
  completed = 0;
  redelivered = 0;
  deadLettered = 0;
  expired = 0;
  offeredSeconds = 0;
  busy = 0;
  protected now = 0;
  protected readonly kernel: Kernel;
  protected readonly jobs = new Jobs();
  protected readonly workers: Worker[] = [];
  private readonly workerOf = new Map<Pod, Worker>();
  protected readonly workTimes: Sampler;
  protected readonly finishes: Calendar;
  private until = 0;
  // Finishes are keyed on a clock that runs at the speed of the work, so a change of speed reorders nothing.
  private clock = 0;
  protected realTime: boolean;
  private slowdown = 1;
  private readonly ceilingSlots: number;
  /** The part of `busy` that CPU limits hold back, and that so puts no load on the shared resource. */
  private throttledSlots = 0;

  constructor(demand: Demand, { kernel, seed, endSeconds }: FleetContext) {
    this.kernel = kernel;
    this.arrivals = new Arrivals(demand.load, demand.arrivals, seed, endSeconds);
    this.workTimes = new Sampler(demand.workTime, new RandomStream(seed, "work"));
    this.finishes = new Calendar(CALENDAR_REACH_IN_MEANS * Math.max(0.001, meanSeconds(demand.workTime)));
    this.realTime = demand.ceilingPerSecond === undefined;
    this.ceilingSlots = demand.ceilingPerSecond ? demand.ceilingPerSecond * meanSeconds(demand.workTime) : Infinity;
  }

  /** Waiting for a slot, where a metric can see it. */
  abstract get visible(): number;
  abstract get inFlight(): number;
  abstract get oldestAgeSeconds(): number;
  /** The age of the oldest work that has not yet started, or NaN if there is none. */
  abstract get longestWaitSeconds(): number;
  /** Counts what is left at the end into the waiting times, and returns how much that is. */
  abstract close(): number;

  protected abstract arrive(): void;
  /** The job ran to its end. It is still allocated. */
  protected abstract finished(job: Job, worker: Worker): void;
  /** The job's pod stopped while it held it. */
  protected abstract lost(job: Job, handedBack: boolean): void;
  protected abstract overdue(job: Job): void;
  /** The job gets a slot. Returns how long it must still wait in it before the work begins. */
  protected abstract starting(job: Job): number;
  protected abstract hasRoom(worker: Worker): void;
  protected abstract join(worker: Worker): void;
  protected abstract leaveEndpoints(worker: Worker): void;
  protected abstract stopTaking(worker: Worker): void;

  get failed(): number {
    const { refused, stoppedPod, timedOut, cutOff } = this.failedBy;
    return refused + stoppedPod + timedOut + cutOff;
  }

  /** The age of the oldest work that is not yet completed or lost, or NaN if there is none. */
  get longestLatencySeconds(): number {
    return this.visible + this.inFlight > 0 ? this.oldestAgeSeconds : Number.NaN;
  }

  advance(untilSeconds: number): number {
    const { finishes, arrivals, jobs } = this;
    this.until = untilSeconds;
    for (;;) {
      const key = finishes.firstKey;
      const finishAt = this.realTime ? key : this.now + Math.max(0, key - this.clock) / this.speed();
      const arriveAt = arrivals.nextSeconds;
      if (arriveAt < finishAt) {
        if (arriveAt > this.until) break;
        this.moveTo(arriveAt);
        arrivals.step();
        this.arrived++;
        this.arrive();
      } else {
        if (finishAt > this.until) break;
        this.moveTo(finishAt);
        const job = jobs.byId[finishes.take()];
        if (job.finishKey === key) this.finish(job);
      }
    }
    this.moveTo(this.until);
    return this.now;
  }

  /** Makes all work, running or yet to come, take `factor` times as long. */
  slowDown(factor: number): void {
    this.realTime = false;
    this.slowdown *= factor;
  }

  workerIn(pod: Pod): Worker | undefined {
    return this.workerOf.get(pod);
  }

  /** The process that runs in one target's pods. */
  processFor(settings: WorkerSettings, onSigterm: OnSigterm, tally: Tally): PodProcess {
    const { workerOf, workers } = this;
    return {
      ready: (pod) => {
        const worker = workerOf.get(pod) ?? new Worker(workers.length, pod, settings, tally);
        workers[worker.id] = worker;
        workerOf.set(pod, worker);
        this.join(worker);
      },
      leaveEndpoints: (pod) => {
        const worker = workerOf.get(pod);
        if (worker) this.leaveEndpoints(worker);
      },
      sigterm: (pod, done) => {
        const worker = workerOf.get(pod);
        if (worker) this.stopTaking(worker);
        if (worker && onSigterm !== "drain") this.dropWork(worker, onSigterm === "release");
        if (worker && worker.busy > 0) worker.onDrained = done;
        else done(this.now);
      },
      exit: (pod) => {
        const worker = workerOf.get(pod);
        if (!worker) return;
        workerOf.delete(pod);
        this.stopTaking(worker);
        this.dropWork(worker, false);
      },
      busySlots: (pod) => workerOf.get(pod)?.busy ?? 0,
    };
  }

  /** Call it once for each message, in order of arrival, so that every policy meets the same work. */
  protected drawWork(): number {
    const seconds = this.workTimes.next();
    this.offeredSeconds += seconds;
    return seconds;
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

  private start(job: Job, worker: Worker): void {
    const { throttle } = worker;
    job.startedAt = this.now;
    const seconds = this.starting(job) + job.workSeconds;
    throttle?.catchUp(worker.busy, this.clock, this.now);
    worker.busy++;
    worker.busyBalance -= this.now;
    this.busy++;
    if (throttle) {
      throttle.finishes.push(throttle.clock + seconds, job.id);
      this.relist(throttle, worker);
    } else {
      job.finishKey = this.clock + seconds;
      this.finishes.add(this.clock, seconds, job.id);
    }
  }

  protected finish(job: Job): void {
    const worker = job.worker;
    const { throttle } = worker;
    throttle?.catchUp(worker.busy, this.clock, this.now);
    worker.busy--;
    worker.busyBalance += this.now;
    this.busy--;
    if (throttle) {
      throttle.finishes.pop();
      this.relist(throttle, worker);
    }
    this.finished(job, worker);
    this.jobs.free(job);
    if (worker.buffered > 0) this.start(this.unbuffer(worker), worker);
    if (worker.taking) this.hasRoom(worker);
    else if (worker.busy === 0) {
      worker.onDrained?.(this.now);
      this.until = this.now;
    }
  }

  private relist(throttle: Throttle, worker: Worker): void {
    const throttledSlots = worker.busy * (1 - throttle.speed(worker.busy));
    this.throttledSlots += throttledSlots - throttle.throttledSlots;
    throttle.throttledSlots = throttledSlots;
    if (throttle.listed) throttle.listed.finishKey = NONE;
    const job = worker.busy > 0 ? this.jobs.byId[throttle.finishes.peek()] : undefined;
    throttle.listed = job;
    if (!job) return;
    const seconds = Math.max(0, throttle.finishes.keys[0] - throttle.clock) / throttle.speed(worker.busy);
    job.finishKey = this.clock + seconds;
    this.finishes.add(this.clock, seconds, job.id);
  }

  private dropWork(worker: Worker, handedBack: boolean): void {
    if (worker.busy === 0) return;
    worker.throttle?.catchUp(worker.busy, this.clock, this.now);
    worker.tally.interrupted += worker.busy;
    worker.pod.interrupted += worker.busy;
    worker.busyBalance += worker.busy * this.now;
    this.busy -= worker.busy;
    worker.busy = 0;
    worker.buffered = 0;
    if (worker.throttle) this.relist(worker.throttle, worker);
    for (const job of this.jobs.oldestFirst((job) => job.worker === worker)) {
      if (job.running) this.waste(job, worker);
      this.lost(job, handedBack);
      this.jobs.free(job);
    }
  }
}
