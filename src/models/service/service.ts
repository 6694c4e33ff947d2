import { RandomStream } from "../../sim/random.js";
import { Phase } from "../phase.js";
import { Fleet, type FleetContext } from "../work/fleet.js";
import type { Job } from "../work/jobs.js";
import type { Demand } from "../work/settings.js";
import type { Worker } from "../work/worker.js";

export interface ServiceSettings {
  balancing: "roundRobin" | "random" | "leastBusy";
  /** The requests that may wait in one pod. */
  queueLimit: number;
  /** From arrival until the client gives up. */
  timeoutSeconds?: number;
  /** How long the load balancer goes on routing to a pod that is deleted or unready. */
  routingLagSeconds: number;
}

/** A load balancer that pushes requests to pods. Nothing is retried: a request that is lost has failed. */
export class Service extends Fleet {
  private readonly endpoints: Worker[] = [];
  private readonly random: RandomStream;
  private readonly timeoutSeconds: number;
  private turn = 0;
  private waiting = 0;
  private serving = 0;

  constructor(
    private readonly settings: ServiceSettings,
    demand: Demand,
    context: FleetContext,
  ) {
    super(demand, context);
    this.random = new RandomStream(context.seed, "balancing");
    this.timeoutSeconds = settings.timeoutSeconds ?? Infinity;
    if (this.timeoutSeconds < Infinity) this.watchDeadlines(this.timeoutSeconds);
  }

  get visible(): number {
    return this.waiting;
  }

  get inFlight(): number {
    return this.serving;
  }

  get oldestAgeSeconds(): number {
    return this.ageOfOldest((job) => this.isAwaited(job)) || 0;
  }

  get longestWaitSeconds(): number {
    return this.waiting > 0 ? this.ageOfOldest((job) => !job.running) : Number.NaN;
  }

  close(): number {
    let unfinished = 0;
    this.jobs.forEachHeld((job) => {
      if (!this.isAwaited(job)) return;
      this.settle(job);
      unfinished++;
    });
    return unfinished;
  }

  protected arrive(): void {
    const workSeconds = this.drawWork();
    const worker = this.route();
    if (worker && !worker.taking) this.failedBy.stoppedPod++;
    else if (!worker || worker.busy + worker.buffered >= worker.concurrency + this.settings.queueLimit)
      this.failedBy.refused++;
    else {
      const job = this.jobs.allocate(worker);
      job.arrivedAt = this.now;
      job.workSeconds = workSeconds;
      job.deadline = this.now + this.timeoutSeconds;
      this.waiting++;
      this.assign(job, worker);
    }
  }

  protected starting(job: Job): number {
    this.waiting--;
    this.serving++;
    this.wait.add(this.now - job.arrivedAt);
    return 0;
  }

  protected finished(job: Job, worker: Worker): void {
    if (!this.isAwaited(job)) return void this.waste(job, worker);
    this.settle(job);
    this.completed++;
    worker.tally.completed++;
  }

  protected overdue(job: Job): void {
    // The pod does not know that the client has left, so a running request keeps its slot.
    if (job.running) return void this.timeOut(job);
    const worker = job.worker;
    while (worker.buffered > 0 && (worker.bufferHead as Job).deadline <= this.now) {
      const head = this.unbuffer(worker);
      this.timeOut(head);
      this.jobs.free(head);
    }
  }

  protected lost(job: Job): void {
    if (!this.isAwaited(job)) return;
    this.settle(job);
    this.failedBy.cutOff++;
  }

  // A pod is sent work; it never asks for any.
  protected hasRoom(): void {}

  protected join(worker: Worker): void {
    worker.taking = true;
    if (!this.endpoints.includes(worker)) this.endpoints.push(worker);
  }

  protected leaveEndpoints(worker: Worker): void {
    const leave = (): void => {
      const index = this.endpoints.indexOf(worker);
      const readyAgain = worker.taking && worker.pod.state === "ready";
      if (index >= 0 && !readyAgain) this.endpoints.splice(index, 1);
    };
    this.kernel.after(this.settings.routingLagSeconds, Phase.podChange, leave);
  }

  protected stopTaking(worker: Worker): void {
    worker.taking = false;
  }

  private route(): Worker | undefined {
    const { endpoints } = this;
    const count = endpoints.length;
    if (count === 0) return undefined;
    if (this.settings.balancing === "random") return endpoints[this.random.below(count)];
    this.turn = (this.turn + 1) % count;
    let best = endpoints[this.turn];
    if (this.settings.balancing === "roundRobin") return best;
    for (let step = 1; step < count && best.busy > 0; step++) {
      const other = endpoints[(this.turn + step) % count];
      if (other.busy + other.buffered < best.busy + best.buffered) best = other;
    }
    return best;
  }

  private isAwaited(job: Job): boolean {
    return !Number.isNaN(job.deadline);
  }

  private timeOut(job: Job): void {
    this.settle(job);
    job.deadline = Number.NaN;
    this.failedBy.timedOut++;
  }

  private settle(job: Job): void {
    const age = this.now - job.arrivedAt;
    this.latency.add(age);
    if (job.running) this.serving--;
    else {
      this.waiting--;
      this.wait.add(age);
    }
  }
}
