export const NONE = -1;

/** The messages that pods hold, as columns. A job is an index, and is reused once the message leaves the pod. */
export class Jobs {
  capacity = 0;
  /** NONE while the index is unused. */
  worker = new Int32Array(0);
  /** The next job in its pod's buffer, or the next unused index. */
  next = new Int32Array(0);
  /** NONE, unless something has gone wrong with the message: then the queue or service keeps its story. */
  trouble = new Int32Array(0);
  arrivedAt = new Float64Array(0);
  receivedAt = new Float64Array(0);
  /** NaN while it waits in the buffer. */
  startedAt = new Float64Array(0);
  /** When its visibility or its client's patience runs out. NaN once it has. */
  deadline = new Float64Array(0);
  workSeconds = new Float64Array(0);
  /** Its key among the finishes. An entry there with any other key is stale. */
  finishKey = new Float64Array(0);
  private firstUnused = NONE;

  allocate(): number {
    if (this.firstUnused === NONE) this.grow();
    const job = this.firstUnused;
    this.firstUnused = this.next[job];
    return job;
  }

  free(job: number): void {
    this.worker[job] = NONE;
    this.finishKey[job] = NONE;
    this.next[job] = this.firstUnused;
    this.firstUnused = job;
  }

  isRunning(job: number): boolean {
    return !Number.isNaN(this.startedAt[job]);
  }

  forEach(visit: (job: number) => void): void {
    for (let job = 0; job < this.capacity; job++) if (this.worker[job] !== NONE) visit(job);
  }

  private grow(): void {
    const old = this.capacity;
    this.capacity = Math.max(64, old * 2);
    for (const column of ["worker", "next", "trouble"] as const) {
      const wider = new Int32Array(this.capacity);
      wider.set(this[column]);
      this[column] = wider;
    }
    for (const column of ["arrivedAt", "receivedAt", "startedAt", "deadline", "workSeconds", "finishKey"] as const) {
      const wider = new Float64Array(this.capacity);
      wider.set(this[column]);
      this[column] = wider;
    }
    for (let job = this.capacity - 1; job >= old; job--) this.free(job);
  }
}
