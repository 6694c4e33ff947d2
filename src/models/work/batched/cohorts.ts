import { maxOf, minOf, sum } from "../../../sim/statistics.js";

/** The cohorts that are left when lines are merged or split. */
const CUTS = 16;
const STRIDE = 4;
const [FROM, TO, FIRST, END] = [0, 1, 2, 3];

/** A line of messages, oldest first. Those that arrived in one step are one entry, and are spread evenly over it. */
export class Cohorts {
  size = 0;
  /** For each cohort: when it arrived, and the numbers that its messages have, counting all that ever joined. */
  private readonly items: number[] = [];
  private head = 0;
  private tail = 0;
  /** The number of the oldest message. */
  private first = 0;

  push(fromSeconds: number, toSeconds: number, count: number): void {
    if (count === 0) return;
    const { items, tail } = this;
    items[tail + FROM] = fromSeconds;
    items[tail + TO] = toSeconds;
    items[tail + FIRST] = this.first + this.size;
    items[tail + END] = this.first + this.size + count;
    this.tail += STRIDE;
    this.size += count;
  }

  /** When the message arrived that has this many before it. */
  arrivalOf(place: number): number {
    const { items } = this;
    const number = this.first + place;
    let at = this.head;
    for (let high = this.tail - STRIDE; at < high; ) {
      const middle = at + Math.floor((high - at) / (2 * STRIDE)) * STRIDE;
      if (items[middle + END] <= number) at = middle + STRIDE;
      else high = middle;
    }
    const along = (number - items[at + FIRST]) / (items[at + END] - items[at + FIRST]);
    return items[at + FROM] + along * (items[at + TO] - items[at + FROM]);
  }

  /** Infinity if none waits. */
  get oldestSeconds(): number {
    return this.size > 0 ? this.arrivalOf(0.5) : Infinity;
  }

  countUpTo(seconds: number): number {
    const { items } = this;
    for (let at = this.head; at < this.tail; at += STRIDE) {
      if (items[at + TO] <= seconds) continue;
      const along = seconds > items[at + FROM] ? (seconds - items[at + FROM]) / (items[at + TO] - items[at + FROM]) : 0;
      return Math.max(0, Math.round(items[at + FIRST] + along * (items[at + END] - items[at + FIRST])) - this.first);
    }
    return this.size;
  }

  /** Moves the oldest to the end of another line. */
  moveTo(other: Cohorts, count: number): void {
    if (count > 0) other.push(this.arrivalOf(0), this.arrivalOf(count - 0.5), count);
    this.remove(count);
  }

  /** Empties some lines into others, which are empty, by these weights. The messages keep their ages, in coarser cohorts. */
  static deal(from: Cohorts[], to: Cohorts[], weights: number[]): void {
    const filled = from.filter(({ size }) => size > 0);
    if (filled.length === 0) return;
    const oldest = minOf(filled.map((line) => line.arrivalOf(0)));
    const newest = maxOf(filled.map((line) => line.arrivalOf(line.size)));
    const wholeWeight = sum(weights);
    for (let cut = 0, start = oldest, dealt = 0; cut <= CUTS; cut++) {
      const end = oldest + (cut / CUTS) * (newest - oldest);
      const total = sum(filled.map((line) => (cut < CUTS ? line.countUpTo(end) : line.size)));
      let weight = 0;
      let share = 0;
      for (const [index, line] of to.entries()) {
        weight += weights[index];
        const isLast = index === to.length - 1;
        const upTo = isLast
          ? total - dealt
          : Math.floor(((total - dealt) * weight) / wholeWeight + (cut + 0.5) / (CUTS + 1)) || 0;
        line.push(start, end, upTo - share);
        share = upTo;
      }
      [start, dealt] = [end, total];
    }
    for (const line of filled) line.remove(line.size);
  }

  /** Takes the oldest away. */
  remove(count: number): void {
    const { items } = this;
    this.first += count;
    this.size -= count;
    while (this.head < this.tail && items[this.head + END] <= this.first) this.head += STRIDE;
    if (2 * this.head < this.tail) return;
    if (this.head < this.tail) items.copyWithin(0, this.head, this.tail);
    this.tail -= this.head;
    this.head = 0;
  }
}
