// Where the steps of one autoscaler after another are run: on a thread of their own, or on this one.
import { Worker } from "node:worker_threads";
import { InputError } from "../../messages/problems.js";
import { runStep, type ScanStep, type StepResults } from "./steps.js";
import type { Reply } from "./worker.js";

export class StepRunner {
  private worker: Worker | undefined;

  /** Its trials run on `jobs` threads. */
  constructor(
    private readonly jobs: number,
    private readonly ownThread: boolean,
  ) {}

  /** One step at a time. A thread that fails is replaced, so its fault stays with one autoscaler. */
  async run<S extends ScanStep>(step: S): Promise<StepResults[S["kind"]]> {
    if (!this.ownThread) return runStep(step, this.jobs);
    this.worker ??= new Worker(new URL("./worker.js", import.meta.url), { workerData: this.jobs });
    const { worker } = this;
    try {
      const reply = await new Promise<Reply>((resolve, reject) => {
        worker.removeAllListeners("error").once("error", reject).once("message", resolve).postMessage(step);
      });
      if ("errors" in reply) throw new InputError(reply.errors);
      return reply.answer as StepResults[S["kind"]];
    } catch (error) {
      if (!(error instanceof InputError)) await this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }
}
