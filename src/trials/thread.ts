// A worker thread, as the runner sees it.
import { Worker } from "node:worker_threads";
import type { Scenario } from "../engine/scenario.js";
import type { Task, Trial } from "./trial.js";

/** A scenario's place in the worker's memory. It comes with the scenario only if that is not there yet. */
export interface Slot {
  slot: number;
  scenario?: Scenario;
}

export type Order = Omit<Task, "scenario" | "baseline"> & { scenario: Slot; baseline?: Slot };
/** `ready` comes once, and each trial comes after the shares of it that were done. */
export type Report = "ready" | number | Trial;

const SLOTS = 16;

export class Thread {
  private readonly worker = new Worker(new URL("./worker.js", import.meta.url));
  /** The scenarios that the worker has, the one that was used longest ago first. */
  private readonly slots = new Map<Scenario, number>();
  private current: { onProgress: (share: number) => void; resolve: (trial: Trial) => void } | undefined;

  constructor(onReady: () => void, onError: (error: unknown) => void) {
    this.worker.on("error", onError).on("messageerror", onError);
    this.worker.on("message", (report: Report) => {
      if (report === "ready") onReady();
      else if (typeof report === "number") this.current?.onProgress(report);
      else this.current?.resolve(report);
    });
  }

  run({ scenario, baseline, ...rest }: Task, onProgress: (share: number) => void): Promise<Trial> {
    return new Promise((resolve) => {
      this.current = { onProgress, resolve };
      const slots = { scenario: this.slotOf(scenario), baseline: baseline && this.slotOf(baseline) };
      this.worker.postMessage({ ...rest, ...slots } satisfies Order);
    });
  }

  async stop(): Promise<void> {
    await this.worker.terminate();
  }

  private slotOf(scenario: Scenario): Slot {
    const { slots } = this;
    const known = slots.has(scenario);
    const replaced = known || slots.size < SLOTS ? scenario : [...slots.keys()][0];
    const slot = slots.get(replaced) ?? slots.size;
    slots.delete(replaced);
    slots.set(scenario, slot);
    return known ? { slot } : { slot, scenario };
  }
}
