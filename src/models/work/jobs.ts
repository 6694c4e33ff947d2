import type { Worker } from "./worker.js";

export const NONE = -1;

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
    for (const job of this.byId) if (job.held) visit(job);
  }

  private create(worker: Worker): Job {
    const job = new Job(this.byId.length, worker);
    this.byId.push(job);
    return job;
  }
}
