import type { RandomStream } from "../../../sim/random.js";
import { BacklogExceeded, RUN_LIMITS } from "../../limits.js";
import { APPROXIMATE_WINDOW, type QueueSettings } from "../queue-settings.js";
import { NO_JOURNEY } from "../station.js";

const FIRST_CAPACITY = 64;

export function checkBacklog(waiting: number, seconds: number): void {
  if (waiting < RUN_LIMITS.backlog) return;
  const message = `The backlog exceeded the limit of ${RUN_LIMITS.backlog.toLocaleString("en")} messages at ${Math.round(seconds)} s.`;
  throw new BacklogExceeded(
    message,
    "The pods cannot keep up: lower the load, or raise maxReplicas or work.concurrency.",
  );
}

/**
 * The messages that wait, oldest first, as numbers in one typed array. One that is taken out of order leaves a hole,
 * so the oldest is always at the head. A take leaves the message in `arrivedAt`, `workSeconds` and `journey`.
 */
export class Line {
  size = 0;
  arrivedAt = Number.NaN;
  workSeconds = Number.NaN;
  journey = NO_JOURNEY;
  /** The numbers that make up one message. */
  private readonly stride: number;
  private items: Float64Array;
  private head = 0;
  /** The places in use from the head on, holes included. */
  private span = 0;
  private mask = FIRST_CAPACITY - 1;

  constructor(
    private readonly order: QueueSettings["order"],
    private readonly random: RandomStream,
    hasJourneys: boolean,
  ) {
    this.stride = hasJourneys ? 3 : 2;
    this.items = new Float64Array(FIRST_CAPACITY * this.stride);
  }

  /** Infinity if none waits. */
  get oldestSeconds(): number {
    return this.size > 0 ? this.items[this.head * this.stride] : Infinity;
  }

  push(arrivedAt: number, workSeconds: number, journey: number): void {
    checkBacklog(this.size, arrivedAt);
    if (this.span > this.mask) this.repack();
    const at = this.indexOf(this.span++);
    this.items[at] = arrivedAt;
    this.items[at + 1] = workSeconds;
    if (this.stride === 3) this.items[at + 2] = journey;
    this.size++;
  }

  takeOldest(): void {
    this.take(0);
  }

  takeNext(): void {
    let place = 0;
    if (this.order === "approximate") {
      for (let skips = this.random.below(Math.min(this.size, APPROXIMATE_WINDOW)); skips > 0; )
        if (!this.isHole(++place)) skips--;
    } else if (this.order === "random") {
      if (this.span > 2 * this.size + FIRST_CAPACITY) this.repack();
      do place = this.random.below(this.span);
      while (this.isHole(place));
    }
    this.take(place);
  }

  private indexOf(place: number): number {
    return ((this.head + place) & this.mask) * this.stride;
  }

  private isHole(place: number): boolean {
    return Number.isNaN(this.items[this.indexOf(place)]);
  }

  private take(place: number): void {
    const at = this.indexOf(place);
    this.arrivedAt = this.items[at];
    this.workSeconds = this.items[at + 1];
    if (this.stride === 3) this.journey = this.items[at + 2];
    this.items[at] = Number.NaN;
    this.size--;
    for (; this.span > 0 && this.isHole(0); this.span--) this.head = (this.head + 1) & this.mask;
  }

  /** Closes the holes, in an array with room to grow. */
  private repack(): void {
    const { stride } = this;
    const capacity = Math.max(FIRST_CAPACITY, 2 ** Math.ceil(Math.log2(1.25 * this.size + 1)));
    const items = new Float64Array(capacity * stride);
    for (let place = 0, to = 0; place < this.span; place++) {
      if (this.isHole(place)) continue;
      const from = this.indexOf(place);
      for (let field = 0; field < stride; field++) items[to++] = this.items[from + field];
    }
    this.items = items;
    this.head = 0;
    this.span = this.size;
    this.mask = capacity - 1;
  }
}
