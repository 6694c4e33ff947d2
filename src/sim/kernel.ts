interface ScheduledEvent {
  seconds: number;
  phase: number;
  order: number;
  action: () => void;
}

/** Something that moves on its own between events, too often to be an event itself. */
export interface Flow {
  /** Moves up to and including `untilSeconds`. It stops early if it schedules an event, and returns where it is. */
  advance(untilSeconds: number): number;
}

/** Times closer than this are one instant, so that rounding in a sum of durations decides nothing. */
export const INSTANT_SECONDS = 1e-6;

/** The clock and the queue of rare events, which run in order of time, then phase, then insertion. */
export class Kernel {
  nowSeconds = 0;
  private readonly heap: ScheduledEvent[] = [];
  private inserted = 0;

  at(seconds: number, phase: number, action: () => void): void {
    this.insert({ seconds: Math.max(seconds, this.nowSeconds), phase, order: this.inserted++, action });
  }

  private insert(event: ScheduledEvent): void {
    const { heap } = this;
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
    let count = 0;
    const tick = (): void => {
      action();
      // Multiplied and rounded, not added up: loops with different periods must meet at the same instants.
      const next = Math.round((firstSeconds + ++count * periodSeconds) * 1e6) / 1e6;
      if (next < endSeconds) schedule(next);
    };
    // One event serves for every repeat, since a long run has millions.
    const event = { seconds: firstSeconds, phase, order: 0, action: tick };
    const schedule = (seconds: number): void => {
      event.seconds = Math.max(seconds, this.nowSeconds);
      event.order = this.inserted++;
      this.insert(event);
    };
    schedule(firstSeconds);
  }

  /** Runs the events before `endSeconds`. The flow moves first at any instant, so events see what it did. */
  run(endSeconds: number, flow?: Flow): void {
    for (;;) {
      const next = Math.min(this.nextSeconds(), endSeconds);
      if (flow && flow.advance(next) < next) continue;
      this.nowSeconds = next;
      if (next === endSeconds) return;
      this.takeFirst().action();
    }
  }

  private nextSeconds(): number {
    return this.heap.length > 0 ? this.heap[0].seconds : Infinity;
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
