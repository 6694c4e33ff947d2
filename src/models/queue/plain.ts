import { NONE } from "../work/jobs.js";
import type { Worker } from "../work/worker.js";
import { Queue } from "./queue.js";

/**
 * A queue whose pods start a message the moment they receive it, and work at full speed. While none waits, a finish
 * only puts a slot at the back of the line of idle ones. So arrivals can run ahead for as long as that line lasts, and
 * each kind of step gets a tight loop of its own. The outcome is the general loop's, which takes over when work waits.
 */
export class PlainQueue extends Queue {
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
      job.trouble = NONE;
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
      if (job.trouble !== NONE) {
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
