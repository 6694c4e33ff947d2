import { setImmediate } from "node:timers/promises";
import { LONG_RUN_SYNCS } from "../engine/history.js";
import type { Scenario } from "../engine/scenario.js";
import { rowCount } from "../engine/timeline.js";
import { sum } from "../sim/statistics.js";
import { Thread } from "./thread.js";
import { stepsOf, type Task, type Trial } from "./trial.js";

/** A worker takes about this long to start, so none is started for work that is done sooner. */
const START_MILLISECONDS = 200;
/** How long this thread simulates before it hands out work to the others, and answers Ctrl-C. */
const TURN_MILLISECONDS = 2;

interface Pending {
  task: Task;
  share: number;
  onProgress?: (share: number) => void;
  resolve: (trial: Trial) => void;
  reject: (error: unknown) => void;
}

/**
 * Runs trials on `jobs` threads, of which this is one. The others start only when trials have to wait, and a trial
 * never waits for a thread to start. No result depends on where it ran.
 */
export class Runner {
  /** The work of the trials that have ended, in whole runs: one that stopped half way counts a half. */
  runs = 0;
  /** Called whenever a trial has got further, or has ended. */
  onProgress: () => void = () => {};
  private readonly waiting: Pending[] = [];
  private readonly running = new Set<Pending>();
  private readonly threads: Thread[] = [];
  private readonly idle: Thread[] = [];
  private starting = 0;
  private busyHere = false;
  private simulatedMilliseconds = 0;
  private closed = false;

  constructor(readonly jobs: number) {}

  /** `runs`, and the parts of the trials that are under way. It depends on timing, so it is only for showing progress. */
  get progress(): number {
    return this.runs + sum([...this.running].map(({ share }) => share));
  }

  /** Bad input and limits come back in the trial's `errors`. Only a bug rejects. */
  run(task: Task, onProgress?: (share: number) => void): Promise<Trial> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ task, share: 0, onProgress, resolve, reject });
      this.dispatch();
    });
  }

  /** Works through a long list with only a few items in hand, so that memory does not grow with it. */
  async each<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
    let next = 0;
    const lane = async (): Promise<void> => {
      while (next < items.length) await work(items[next++]);
    };
    try {
      await Promise.all(Array.from({ length: this.jobs > 1 ? this.jobs * 2 : 1 }, lane));
    } finally {
      next = items.length;
    }
  }

  /** Gives up the trials that have not ended. Their promises never settle. */
  async close(): Promise<void> {
    this.closed = true;
    await Promise.all(this.threads.map((thread) => thread.stop()));
  }

  private dispatch(): void {
    if (this.closed) return;
    const { waiting, idle, threads } = this;
    if (!this.busyHere && waiting.length > 0) void this.runHere(waiting.splice(0, 1)[0]);
    while (idle.length > 0) {
      const next = waiting.findIndex(({ task }) => canMove(task));
      if (next < 0) return;
      void this.runOn(idle.splice(0, 1)[0], waiting.splice(next, 1)[0]);
    }
    if (this.simulatedMilliseconds < START_MILLISECONDS) return;
    while (threads.length < this.jobs - 1 && this.starting < waiting.length) this.startThread();
  }

  private startThread(): void {
    this.starting++;
    const thread: Thread = new Thread(
      () => {
        this.starting--;
        this.idle.push(thread);
        this.dispatch();
      },
      (error) => {
        for (const { reject } of [...this.running, ...this.waiting]) reject(error);
      },
    );
    this.threads.push(thread);
  }

  private async runHere(pending: Pending): Promise<void> {
    this.busyHere = true;
    await this.settle(pending, async (onProgress) => {
      const steps = stepsOf(pending.task);
      let step: ReturnType<typeof steps.next>;
      do {
        await setImmediate();
        if (this.closed) return new Promise<never>(() => {});
        const startedAt = performance.now();
        do step = steps.next();
        while (!step.done && performance.now() - startedAt < TURN_MILLISECONDS);
        this.simulatedMilliseconds += performance.now() - startedAt;
        if (!step.done) onProgress(step.value);
        this.dispatch();
      } while (!step.done);
      return step.value;
    });
    this.busyHere = false;
    this.dispatch();
  }

  private async runOn(thread: Thread, pending: Pending): Promise<void> {
    await this.settle(pending, (onProgress) => thread.run(pending.task, onProgress));
    this.idle.push(thread);
    this.dispatch();
  }

  private async settle(pending: Pending, run: (onProgress: (share: number) => void) => Promise<Trial>): Promise<void> {
    this.running.add(pending);
    try {
      const trial = await run((share) => {
        pending.share = share;
        pending.onProgress?.(share);
        this.onProgress();
      });
      // A sum of binary fractions is the same in any order of arrival.
      this.runs += Math.ceil(trial.share * 1024) / 1024;
      pending.onProgress?.(1);
      pending.resolve(trial);
    } catch (error) {
      pending.reject(error);
    }
    this.running.delete(pending);
    this.onProgress();
  }
}

export function syncsOf(scenario: Scenario): number {
  return rowCount(scenario) * scenario.targets.length;
}

/** A long run's decisions are packed, and cannot be sent from one thread to another. */
function canMove({ scenario, keep }: Task): boolean {
  return keep !== "detail" || syncsOf(scenario) < LONG_RUN_SYNCS - scenario.targets.length;
}
