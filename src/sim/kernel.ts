class ScheduledEvent {
  order = 0;
  /** How often it has run. */
  count = 0;
  readonly firstSeconds: number;

  constructor(
    public seconds: number,
    readonly phase: number,
    readonly action: () => void,
    readonly periodSeconds: number,
    readonly endSeconds: number,
  ) {
    this.firstSeconds = seconds;
  }
}

/** Something that moves on its own between events, too often to be an event itself. */
export interface Flow {
  /** Moves up to and including `untilSeconds`. It stops early if it schedules an event, and returns where it is. `phase` is that of the event there. */
  advance(untilSeconds: number, phase?: number): number;
}

/** Times closer than this are one instant, so that rounding in a sum of durations decides nothing. */
export const INSTANT_SECONDS = 1e-6;

/** The clock and the queue of rare events, which run in order of time, then phase, then insertion. */
export class Kernel {
  nowSeconds = 0;
  private readonly heap: ScheduledEvent[] = [];
  private inserted = 0;

  at(seconds: number, phase: number, action: () => void): void {
    this.insert(new ScheduledEvent(seconds, phase, action, Infinity, Infinity));
  }

  private insert(event: ScheduledEvent): void {
    const { heap } = this;
    if (event.seconds < this.nowSeconds) event.seconds = this.nowSeconds;
    event.order = this.inserted++;
    let index = heap.length;
    for (let parent = (index - 1) >> 1; index > 0 && precedes(event, heap[parent]); parent = (index - 1) >> 1) {
      heap[index] = heap[parent];
      index = parent;
    }
    heap[index] = event;
  }

  after(delaySeconds: number, phase: number, action: () => void): void {
    this.at(this.nowSeconds + delaySeconds, phase, action);
  }

  /** Repeats an action from `firstSeconds` up to, but not at, `endSeconds`. */
  every(periodSeconds: number, firstSeconds: number, phase: number, action: () => void, endSeconds = Infinity): void {
    this.insert(new ScheduledEvent(firstSeconds, phase, action, periodSeconds, endSeconds));
  }

  /** Runs the events before `endSeconds`. The flow moves first at any instant, so events see what it did. */
  run(endSeconds: number, flow?: Flow): void {
    for (;;) {
      const first = this.heap.length > 0 && this.heap[0].seconds <= endSeconds ? this.heap[0] : undefined;
      const next = first ? first.seconds : endSeconds;
      if (flow && flow.advance(next, first?.phase) < next) continue;
      this.nowSeconds = next;
      if (next === endSeconds) return;
      const event = this.takeFirst();
      event.action();
      if (event.periodSeconds === Infinity) continue;
      // Multiplied and rounded, not added up: loops with different periods must meet at the same instants.
      event.seconds = Math.floor((event.firstSeconds + ++event.count * event.periodSeconds) * 1e6 + 0.5) / 1e6;
      if (event.seconds < event.endSeconds) this.insert(event);
    }
  }

  private takeFirst(): ScheduledEvent {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop() as ScheduledEvent;
    if (heap.length === 0) return first;
    let index = 0;
    for (let child = 1; child < heap.length; child = 2 * index + 1) {
      if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
      if (precedes(last, heap[child])) break;
      heap[index] = heap[child];
      index = child;
    }
    heap[index] = last;
    return first;
  }
}

function precedes(a: ScheduledEvent, b: ScheduledEvent): boolean {
  if (a.seconds !== b.seconds) return a.seconds < b.seconds;
  return a.phase !== b.phase ? a.phase < b.phase : a.order < b.order;
}
