// The message loop. It runs millions of times a second, so it allocates nothing and keeps the time in a field.
import { meanSeconds, Sampler } from "../../sim/distribution.js";
import { MinHeap } from "../../sim/heap.js";
import { Histogram } from "../../sim/histogram.js";
import type { Flow, Kernel } from "../../sim/kernel.js";
import { RandomStream } from "../../sim/random.js";
import { Phase } from "../phase.js";
import type { Pod, PodProcess } from "../pods/pod.js";
import type { OnSigterm } from "../pods/settings.js";
import { Arrivals } from "./arrivals.js";
import { Jobs, NONE } from "./jobs.js";
import type { Demand, WorkerSettings } from "./settings.js";
import { type Tally, type Throttle, Worker } from "./worker.js";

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
  private readonly workTimes: Sampler;
  private readonly finishes = new MinHeap();
  private until = 0;
  // Finishes are keyed on a clock that runs at the speed of the work, so a change of speed reorders nothing.
  private clock = 0;
  private realTime: boolean;
  private slowdown = 1;
  private readonly ceilingSlots: number;

  constructor(demand: Demand, { kernel, seed, endSeconds }: FleetContext) {
    this.kernel = kernel;
    this.arrivals = new Arrivals(demand.load, demand.arrivals, seed, endSeconds);
    this.workTimes = new Sampler(demand.workTime, new RandomStream(seed, "work"));
    this.realTime = demand.ceilingPerSecond === undefined;
    this.ceilingSlots = demand.ceilingPerSecond ? demand.ceilingPerSecond * meanSeconds(demand.workTime) : Infinity;
  }

  /** Waiting for a slot, where a metric can see it. */
  abstract get visible(): number;
  abstract get inFlight(): number;
  abstract get oldestAgeSeconds(): number;
  /** Counts what is left at the end into the waiting times, and returns how much that is. */
  abstract close(): number;

  protected abstract arrive(): void;
  /** The job ran to its end. It is still allocated. */
  protected abstract finished(job: number, worker: Worker): void;
  /** The job's pod stopped while it held it. */
  protected abstract lost(job: number, handedBack: boolean): void;
  protected abstract overdue(job: number): void;
  /** The job gets a slot. Returns how long it must still wait in it before the work begins. */
  protected abstract starting(job: number): number;
  protected abstract hasRoom(worker: Worker): void;
  protected abstract join(worker: Worker): void;
  protected abstract leaveEndpoints(worker: Worker): void;
  protected abstract stopTaking(worker: Worker): void;

  get failed(): number {
    const { refused, stoppedPod, timedOut, cutOff } = this.failedBy;
    return refused + stoppedPod + timedOut + cutOff;
  }

  advance(untilSeconds: number): number {
    const { finishes, arrivals } = this;
    this.until = untilSeconds;
    for (;;) {
      const key = finishes.keys[0];
      const finishAt = this.realTime ? key : this.now + Math.max(0, key - this.clock) / this.speed();
      const arriveAt = arrivals.nextSeconds;
      const at = Math.min(arriveAt, finishAt);
      const to = Math.min(at, this.until);
      this.clock = this.realTime ? to : this.clock + (to - this.now) * this.speed();
      this.now = to;
      if (at > to) return to;
      if (arriveAt < finishAt) {
        arrivals.step();
        this.arrived++;
        this.arrive();
      } else {
        const job = finishes.pop();
        if (this.jobs.finishKey[job] === key) this.finish(job);
      }
    }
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
  protected assign(job: number, worker: Worker): void {
    const { jobs } = this;
    jobs.worker[job] = worker.id;
    if (worker.busy < worker.concurrency) {
      this.start(job, worker);
      return;
    }
    jobs.startedAt[job] = Number.NaN;
    if (worker.buffered++ === 0) worker.bufferHead = job;
    else jobs.next[worker.bufferTail] = job;
    worker.bufferTail = job;
  }

  protected unbuffer(worker: Worker): number {
    const job = worker.bufferHead;
    worker.bufferHead = this.jobs.next[job];
    worker.buffered--;
    return job;
  }

  protected waste(job: number, worker: Worker): void {
    const seconds = this.now - this.jobs.startedAt[job];
    worker.tally.wastedSeconds += seconds;
    worker.pod.wastedSeconds += seconds;
  }

  /** Most jobs end long before their deadline, so only those still held at a periodic look get a timer. */
  protected watchDeadlines(timeoutSeconds: number): void {
    const { jobs, kernel } = this;
    let watchedUntil = 0;
    kernel.every(timeoutSeconds / 2, 0, Phase.podChange, () => {
      const from = watchedUntil;
      watchedUntil = this.now + timeoutSeconds * 0.51;
      jobs.forEach((job) => {
        const deadline = jobs.deadline[job];
        if (!(deadline > from && deadline <= watchedUntil)) return;
        kernel.at(deadline, Phase.podChange, () => {
          if (jobs.worker[job] !== NONE && jobs.deadline[job] === deadline) this.overdue(job);
        });
      });
    });
  }

  private speed(): number {
    // Slower work holds the shared resource longer too, so the two effects multiply.
    return (this.busy > this.ceilingSlots ? this.ceilingSlots / this.busy : 1) / this.slowdown;
  }

  private start(job: number, worker: Worker): void {
    const { jobs } = this;
    const { throttle } = worker;
    jobs.startedAt[job] = this.now;
    const seconds = this.starting(job) + jobs.workSeconds[job];
    throttle?.catchUp(worker.busy, this.clock, this.now);
    worker.busy++;
    worker.busyBalance -= this.now;
    this.busy++;
    if (throttle) {
      throttle.finishes.push(throttle.clock + seconds, job);
      this.relist(throttle, worker);
    } else {
      jobs.finishKey[job] = this.clock + seconds;
      this.finishes.push(this.clock + seconds, job);
    }
  }

  private finish(job: number): void {
    const worker = this.workers[this.jobs.worker[job]];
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
    const { finishKey } = this.jobs;
    if (throttle.listed !== NONE) finishKey[throttle.listed] = NONE;
    throttle.listed = worker.busy > 0 ? throttle.finishes.peek() : NONE;
    if (throttle.listed === NONE) return;
    const key = this.clock + Math.max(0, throttle.finishes.keys[0] - throttle.clock) / throttle.speed(worker.busy);
    finishKey[throttle.listed] = key;
    this.finishes.push(key, throttle.listed);
  }

  private dropWork(worker: Worker, handedBack: boolean): void {
    if (worker.busy === 0) return;
    const { jobs } = this;
    worker.throttle?.catchUp(worker.busy, this.clock, this.now);
    worker.tally.interrupted += worker.busy;
    worker.pod.interrupted += worker.busy;
    worker.busyBalance += worker.busy * this.now;
    this.busy -= worker.busy;
    worker.busy = 0;
    worker.buffered = 0;
    jobs.forEach((job) => {
      if (jobs.worker[job] !== worker.id) return;
      if (jobs.isRunning(job)) this.waste(job, worker);
      this.lost(job, handedBack);
      jobs.free(job);
    });
  }
}
