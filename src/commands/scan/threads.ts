// Half of a search's time goes to building its scenarios, so each thread takes a whole autoscaler and not only its trials.

import { clamp } from "es-toolkit";
import { Tinypool } from "tinypool";
import { InputError } from "../../messages/problems.js";
import type { TunedAutoscaler } from "./recommend.js";
import * as steps from "./steps.js";

export class ScanThreads {
  /** How many autoscalers are worked on at once. With fewer of them than cores, the rest help with their trials. */
  readonly count: number;
  private readonly jobs: number;
  private readonly workers: Tinypool | undefined;

  constructor(jobs: number, autoscalers: number) {
    this.count = clamp(autoscalers, 1, jobs);
    this.jobs = Math.floor(jobs / this.count);
    const filename = new URL("./steps.js", import.meta.url).href;
    if (this.count > 1)
      this.workers = new Tinypool({ filename, minThreads: 0, maxThreads: this.count, idleTimeout: 60_000 });
  }

  calibrate(order: steps.CalibrateOrder): Promise<steps.CalibratedAutoscaler> {
    return this.run("calibrateStep", steps.calibrateStep, order);
  }

  tune(order: steps.TuneOrder): Promise<TunedAutoscaler | undefined> {
    return this.run("tuneStep", steps.tuneStep, order);
  }

  async close(): Promise<void> {
    await this.workers?.destroy();
  }

  private async run<Order, T>(
    name: keyof typeof steps,
    here: (order: Order & { jobs: number }) => Promise<steps.Reply<T>>,
    given: Order,
  ): Promise<T> {
    const order = { ...given, jobs: this.jobs };
    const reply: steps.Reply<T> = await (this.workers?.run(order, { name }) ?? here(order));
    if ("errors" in reply) throw new InputError(reply.errors);
    return reply.answer;
  }
}
