/** What has become of a message, in order. */
export const Progress = { waiting: 0, started: 1, settled: 2 } as const;

const [ARRIVED_AT, WORK_SECONDS, JOURNEY, PROGRESS, RUNNING, DONE_IN] = [0, 1, 2, 3, 4, 5];
const STRIDE = 6;

/** The messages of one partition from its committed offset to its end, as numbers in one typed array. */
export class Partition {
  committed = 0;
  /** Its owner has finished all the messages before this offset. */
  done = 0;
  /** The next offset that its owner starts on. */
  position = 0;
  end = 0;
  /** Counts its owners, so that the work of an earlier one moves no offset. */
  ownership = 1;
  /** The jobs that its present owner has on it. */
  running = 0;
  /** No message before this offset is still open. */
  private firstOpen = 0;
  private capacity = 16;
  private items = new Float64Array(16 * STRIDE);

  /** When the message at `position` arrived, or Infinity if there is none. */
  get nextArrivedAt(): number {
    return this.position < this.end ? this.arrivedAt(this.position) : Infinity;
  }

  append(arrivedAt: number, workSeconds: number, journey: number): void {
    if (this.end - this.committed === this.capacity) this.grow();
    const { items } = this;
    const at = this.indexOf(this.end++);
    items[at + ARRIVED_AT] = arrivedAt;
    items[at + WORK_SECONDS] = workSeconds;
    items[at + JOURNEY] = journey;
    items[at + PROGRESS] = Progress.waiting;
    items[at + RUNNING] = 0;
    items[at + DONE_IN] = 0;
  }

  arrivedAt(offset: number): number {
    return this.items[this.indexOf(offset) + ARRIVED_AT];
  }

  workSeconds(offset: number): number {
    return this.items[this.indexOf(offset) + WORK_SECONDS];
  }

  journey(offset: number): number {
    return this.items[this.indexOf(offset) + JOURNEY];
  }

  /** A message before the committed offset was settled, and is no longer kept. */
  progress(offset: number): number {
    return offset < this.committed ? Progress.settled : this.items[this.indexOf(offset) + PROGRESS];
  }

  setProgress(offset: number, progress: number): void {
    this.items[this.indexOf(offset) + PROGRESS] = progress;
  }

  /** Changes the number of jobs on an open message, and returns it. A consumer that was put out may still have one. */
  addRunning(offset: number, jobs: number): number {
    const at = this.indexOf(offset) + RUNNING;
    this.items[at] += jobs;
    return this.items[at];
  }

  /** The present owner has finished this message. Others may be finished out of order, and wait for it. */
  markDone(offset: number): void {
    if (offset >= this.committed) this.items[this.indexOf(offset) + DONE_IN] = this.ownership;
    while (this.done < this.position && this.items[this.indexOf(this.done) + DONE_IN] === this.ownership) this.done++;
  }

  /** The next owner starts at the committed offset, and so does again all that was done since. */
  release(): void {
    this.ownership++;
    this.running = 0;
    this.position = this.committed;
    this.done = this.committed;
  }

  /** The broker deletes the first message that it still keeps for this group. */
  dropFirst(): void {
    this.committed++;
    this.done = Math.max(this.done, this.committed);
    this.position = Math.max(this.position, this.committed);
  }

  /** When the first message that has not got as far as `progress` arrived, or Infinity if there is none. */
  earliestBefore(progress: number): number {
    this.firstOpen = Math.max(this.firstOpen, this.committed);
    while (this.firstOpen < this.end && this.progress(this.firstOpen) === Progress.settled) this.firstOpen++;
    let offset = this.firstOpen;
    while (offset < this.end && this.progress(offset) >= progress) offset++;
    return offset < this.end ? this.arrivedAt(offset) : Infinity;
  }

  private indexOf(offset: number): number {
    // The capacity is a power of two, so this is right for offsets past 32 bits too.
    return (offset & (this.capacity - 1)) * STRIDE;
  }

  private grow(): void {
    const { items, capacity } = this;
    this.capacity = 2 * capacity;
    this.items = new Float64Array(this.capacity * STRIDE);
    for (let offset = this.committed; offset < this.end; offset++) {
      const [from, to] = [(offset & (capacity - 1)) * STRIDE, this.indexOf(offset)];
      for (let field = 0; field < STRIDE; field++) this.items[to + field] = items[from + field];
    }
  }
}
