import { setImmediate } from "node:timers/promises";
import type { Tinypool } from "tinypool";
import runTrial, { type Task, type Trial } from "./trial.js";

/** Runs trials on worker threads, or with one job on this thread. No result depends on where it ran. */
export class Pool {
  /** The work done so far, in whole runs: one that stopped half way counts a half. */
  runs = 0;
  onTrial: () => void = () => {};
  private threads: Promise<Tinypool> | undefined;

  constructor(readonly jobs: number) {}

  async run(task: Task): Promise<Trial> {
    // Without a turn of the event loop, Ctrl-C would wait for the end of all the work.
    if (this.jobs === 1) await setImmediate();
    const trial: Trial = this.jobs > 1 ? await (await this.start()).run(task) : runTrial(task);
    // A sum of binary fractions is the same in any order of arrival.
    this.runs += Math.ceil(trial.share * 1024) / 1024;
    this.onTrial();
    return trial;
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

  async close(): Promise<void> {
    await (await this.threads)?.destroy();
  }

  private start(): Promise<Tinypool> {
    this.threads ??= import("tinypool").then(
      ({ Tinypool }) =>
        new Tinypool({
          filename: new URL("./trial.js", import.meta.url).href,
          minThreads: Math.min(2, this.jobs),
          maxThreads: this.jobs,
          // A search pauses between its rounds, and a new thread would have to warm up again.
          idleTimeout: 3_600_000,
        }),
    );
    return this.threads;
  }
}
