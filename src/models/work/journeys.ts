import { Histogram } from "../../sim/histogram.js";
import type { RandomStream } from "../../sim/random.js";
import type { Outlet, Station } from "./station.js";

/** Where a stage's completions go. */
export interface Link {
  station: () => Station;
  /** The arrivals that each completion makes there, on average. */
  count: number;
  /** Decides the fraction of `count`. Without it, the fractions add up until they make a whole arrival. */
  random?: RandomStream;
}

/** Follows each first arrival through the stages, until the last message that stems from it has ended. */
export class Journeys {
  readonly endToEnd = new Histogram();
  /** For each journey: when it began, when its latest message ended, and how many of its messages are open. */
  private slots = new Float64Array(3 * 64);
  private used = 0;
  /** The unused journeys are a list, linked through their first number. */
  private firstFree = -1;

  outletTo(links: Link[]): Outlet {
    const carried = links.map(() => 0.5);
    return {
      begin: (seconds) => this.begin(seconds),
      end: (journey, seconds, completed) => {
        let made = 0;
        for (let index = 0; completed && index < links.length; index++) {
          const { station, count, random } = links[index];
          const amount = count + (random ? random.uniform() : carried[index]);
          carried[index] = amount % 1;
          for (let left = Math.floor(amount); left > 0; left--, made++) station().accept(seconds, journey);
        }
        this.end(journey, seconds, made);
      },
      turnAway: (journey, seconds) => {
        const isFirst = this.slots[3 * journey + 1] === this.slots[3 * journey] && this.slots[3 * journey + 2] === 1;
        if (isFirst) this.release(journey);
        else this.end(journey, seconds, 0);
      },
    };
  }

  private begin(seconds: number): number {
    const journey = this.firstFree >= 0 ? this.firstFree : this.used++;
    if (journey === this.firstFree) this.firstFree = this.slots[3 * journey];
    else if (3 * journey === this.slots.length) {
      const slots = new Float64Array(2 * this.slots.length);
      slots.set(this.slots);
      this.slots = slots;
    }
    this.slots[3 * journey] = seconds;
    this.slots[3 * journey + 1] = seconds;
    this.slots[3 * journey + 2] = 1;
    return journey;
  }

  private end(journey: number, seconds: number, made: number): void {
    const { slots } = this;
    const at = 3 * journey;
    slots[at + 1] = Math.max(slots[at + 1], seconds);
    slots[at + 2] += made - 1;
    if (slots[at + 2] > 0) return;
    this.endToEnd.add(slots[at + 1] - slots[at]);
    this.release(journey);
  }

  private release(journey: number): void {
    this.slots[3 * journey] = this.firstFree;
    this.slots[3 * journey + 2] = 0;
    this.firstFree = journey;
  }

  /** Counts the journeys that are still open, such as those of messages on their way to a stage, at their age. */
  close(seconds: number): void {
    for (let journey = 0; journey < this.used; journey++)
      if (this.slots[3 * journey + 2] > 0) this.end(journey, seconds, 1 - this.slots[3 * journey + 2]);
  }
}
