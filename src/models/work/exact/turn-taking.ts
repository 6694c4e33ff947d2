import { Queue } from "./queue.js";
import type { Worker } from "./worker.js";

/**
 * A queue whose pods take one message in turn, for when a pod's messages can hold each other up: behind a prefetch or
 * a CPU limit. A queue that serves idle slots in turn may fill one pod while others stand idle.
 */
export class TurnTakingQueue extends Queue {
  protected override addReceiver(worker: Worker): void {
    if (worker.receivers++ === 0) this.receivers.push(worker.id);
  }

  protected override nextReceiver(): Worker | undefined {
    const worker = super.nextReceiver();
    if (worker && worker.receivers > 0) this.receivers.push(worker.id);
    return worker;
  }
}
