import { BacklogExceeded, RUN_LIMITS } from "../../limits.js";
import { Job, NONE, type Worker } from "./worker.js";

const SPARE = 64;

/** Stops a run before the messages that each need an object of their own exhaust the memory. */
export function checkHeld(count: number, where: string): void {
  if (count < RUN_LIMITS.held) return;
  throw new BacklogExceeded(
    `The messages ${where} exceeded the limit of ${RUN_LIMITS.held} at one time.`,
    "The pods cannot keep up: lower the load or service.queueLimit, or raise maxReplicas or work.concurrency.",
  );
}

/** The jobs of all the pods of a station. */
export class Jobs {
  readonly byId: Job[] = [];
  private firstUnused: Job | undefined = undefined;
  /** The jobs from this id on are set aside: neither held nor on the list of unused ones. */
  private inUse = 0;

  allocate(worker: Worker): Job {
    const job = this.firstUnused ?? this.create(worker);
    this.firstUnused = job.next;
    job.held = true;
    job.worker = worker;
    return job;
  }

  free(job: Job): void {
    job.held = false;
    job.finishKey = NONE;
    job.next = this.firstUnused;
    this.firstUnused = job;
  }

  forEachHeld(visit: (job: Job) => void): void {
    const { byId } = this;
    let held = 0;
    for (let id = 0; id < this.inUse; id++) {
      if (!byId[id].held) continue;
      held++;
      visit(byId[id]);
    }
    if (this.inUse > 2 * held + SPARE) this.tidy();
  }

  /** The held jobs that match, in an order that owes nothing to their ids. */
  oldestFirst(matches: (job: Job) => boolean): Job[] {
    const found: Job[] = [];
    this.forEachHeld((job) => void (matches(job) && found.push(job)));
    return found.sort((a, b) => a.arrivedAt - b.arrivedAt || a.workSeconds - b.workSeconds);
  }

  /** Hands out the lowest ids first and sets the highest aside, so that a past peak does not slow every later walk. */
  private tidy(): void {
    const { byId } = this;
    while (this.inUse > 0 && !byId[this.inUse - 1].held) this.inUse--;
    this.firstUnused = undefined;
    for (let id = this.inUse - 1; id >= 0; id--) if (!byId[id].held) this.free(byId[id]);
  }

  private create(worker: Worker): Job {
    checkHeld(this.inUse, "inside pods");
    if (this.inUse === this.byId.length) this.byId.push(new Job(this.inUse, worker));
    const job = this.byId[this.inUse++];
    job.next = undefined;
    return job;
  }
}
