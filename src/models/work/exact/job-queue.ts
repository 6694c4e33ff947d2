import { Phase } from "../../phase.js";
import { TurnTakingQueue } from "./turn-taking.js";
import type { Job, Worker } from "./worker.js";

/** A queue some of whose pods belong to Jobs. Such a pod does not pull for ever: it stops taking work, and then exits. */
export class JobQueue extends TurnTakingQueue {
  /** The worker that is filling its slots now. */
  private filling: Worker | undefined;
  /** The workers that have taken all that they will. */
  private readonly spent = new WeakSet<Worker>();

  /** One of them, which stands in for all in the list of workers, so that memory does not grow with each Job. */
  private standIn: Worker | undefined;

  protected override join(worker: Worker): void {
    if (this.spent.has(worker)) return;
    if (worker.settings.job) worker.onDrained ??= worker.pod.onDone;
    super.join(worker);
  }

  protected override hasRoom(worker: Worker): void {
    const { job } = worker.settings;
    const outer = this.filling;
    this.filling = worker;
    super.hasRoom(worker);
    this.filling = outer;
    if (!job || !worker.taking) return;
    if (worker.busy === 0) this.waitForWork(worker, job.waitSeconds);
    else if (job.takes === "once") this.retire(worker);
  }

  protected override starting(job: Job): number {
    const { worker } = job;
    // The message came to a pod that was waiting for its first.
    if (worker.settings.job?.takes === "once" && worker !== this.filling) this.retire(worker);
    return super.starting(job);
  }

  private waitForWork(worker: Worker, seconds: number | undefined): void {
    if (seconds === undefined) return;
    const { served } = worker;
    const giveUp = (): void => {
      if (!worker.taking || worker.busy > 0 || worker.served !== served) return;
      this.retire(worker);
      worker.onDrained?.(this.now);
    };
    this.kernel.at(this.now + seconds, Phase.podChange, giveUp);
    this.yieldToKernel();
  }

  private retire(worker: Worker): void {
    this.spent.add(worker);
    this.stopTaking(worker);
    this.standIn ??= worker;
    this.workers[worker.id] = this.standIn;
  }
}
