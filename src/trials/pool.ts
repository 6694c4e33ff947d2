// Runs trials on several threads, of which the main one is one. No result depends on where it ran.

import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import type { Tinypool } from "tinypool";
import { LONG_RUN_SYNCS } from "../engine/history.js";
import type { Scenario } from "../engine/scenario.js";
import { rowCount } from "../engine/timeline.js";
import { type Task, type Trial, trialSteps } from "./trial.js";

/** A worker takes about this long to start, so none is started for work that is done sooner. */
const START_MILLISECONDS = 200;
/** How long this thread simulates before it hands out work to the others, and answers Ctrl-C. */
const TURN_MILLISECONDS = 2;

/** `done` is shared with the thread that runs the task, which keeps the share of it that is done there. */
export interface Order {
  task: Task;
  done: Float32Array;
}

export class Pool {
  private readonly limit = pLimit(1);
  private workers: Promise<Tinypool> | undefined;
  private runningHere = 0;
  private simulatedMilliseconds = 0;
  private closed = false;

  constructor(readonly jobs: number) {}

  /** Bad input and limits come back in the trial's `errors`. Only a bug rejects. */
  run(order: Order): Promise<Trial> {
    return this.limit(async () =>
      this.workers && this.runningHere > 0 && canMove(order.task)
        ? (await this.workers).run(order)
        : this.runHere(order),
    );
  }

  /** Gives up the trials that have not ended. */
  async close(): Promise<void> {
    this.closed = true;
    this.limit.clearQueue();
    await (await this.workers)?.destroy();
  }

  private async runHere({ task, done }: Order): Promise<Trial> {
    this.runningHere++;
    try {
      for (const steps = trialSteps(task); ; ) {
        await setImmediate();
        if (this.closed) return new Promise<never>(() => {});
        const startedAt = performance.now();
        let step = steps.next();
        while (!step.done && performance.now() - startedAt < TURN_MILLISECONDS) step = steps.next();
        this.simulatedMilliseconds += performance.now() - startedAt;
        if (this.jobs > 1 && this.limit.pendingCount > 0 && this.simulatedMilliseconds > START_MILLISECONDS)
          this.workers ??= this.startWorkers();
        if (step.done) return step.value;
        done[0] = step.value;
      }
    } finally {
      this.runningHere--;
    }
  }

  private async startWorkers(): Promise<Tinypool> {
    const { Tinypool } = await import("tinypool");
    const filename = new URL("./worker.js", import.meta.url).href;
    const workers = new Tinypool({ filename, minThreads: 1, maxThreads: this.jobs - 1, idleTimeout: 60_000 });
    // Until one is ready, this thread is quicker by itself. A worker that cannot start fails its first trial.
    const widen = (): void => {
      this.limit.concurrency = this.jobs;
    };
    workers.run(undefined, { name: "start" }).then(widen, widen);
    return workers;
  }
}

export function syncsOf(scenario: Scenario): number {
  return rowCount(scenario) * scenario.targets.length;
}

/** A long run's decisions are packed, and cannot be sent from one thread to another. */
function canMove({ scenario, keep }: Task): boolean {
  return keep !== "detail" || syncsOf(scenario) < LONG_RUN_SYNCS - scenario.targets.length;
}
