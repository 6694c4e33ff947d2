import type { Worker } from "./worker.js";

export const NONE = -1;
const SPARE = 64;

/** A message that a pod holds. Jobs are reused, so there are only ever as many as pods have held at once. */
export class Job {
  /** Whether a pod holds it now. The other fields mean nothing while none does. */
  held = false;
  /** The next in its pod's buffer, or the next unused job. */
  next: Job | undefined = undefined;
  /** NONE, unless something has gone wrong with the message: then the queue keeps its story under this id. */
  trouble = NONE;
  arrivedAt = Number.NaN;
  receivedAt = Number.NaN;
  /** NaN while it waits in the buffer. */
  startedAt = Number.NaN;
  /** When its visibility or its client's patience runs out. NaN once it has. */
  deadline = Number.NaN;
  workSeconds = Number.NaN;
  /** Its key among the finishes. An entry there with any other key is stale. */
  finishKey = Number.NaN;

  constructor(
    readonly id: number,
    public worker: Worker,
  ) {}

  get running(): boolean {
    return !Number.isNaN(this.startedAt);
  }
}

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
    if (this.inUse === this.byId.length) this.byId.push(new Job(this.inUse, worker));
    const job = this.byId[this.inUse++];
    job.next = undefined;
    return job;
  }
}
