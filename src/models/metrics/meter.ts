import type { Pod } from "../pods/pod.js";
import type { PodUse } from "../work/usage.js";

/** The totals of one life of a pod's process, at the last few scrapes. */
export class Meter {
  readonly life: number;
  use: PodUse | undefined = undefined;
  hasTotals = false;
  /** A ring of the time, the work and the messages of each scrape. The oldest are at `next`. */
  private readonly totals: number[];
  private next = 0;

  constructor(
    readonly pod: Pod,
    scrapes: number,
  ) {
    this.life = pod.life;
    this.totals = Array.from({ length: 3 * scrapes }, () => Number.NaN);
  }

  /** The time of the oldest scrape that it keeps, or NaN if it has not had that many. */
  get fromSeconds(): number {
    return this.totals[this.next];
  }

  get fromWorked(): number {
    return this.totals[this.next + 1];
  }

  get fromServed(): number {
    return this.totals[this.next + 2];
  }

  add(seconds: number, worked: number, served: number): void {
    const { totals, next } = this;
    totals[next] = seconds;
    totals[next + 1] = worked;
    totals[next + 2] = served;
    this.next = next + 3 === totals.length ? 0 : next + 3;
    this.hasTotals = true;
  }

  copy(): Meter {
    return Object.assign(new Meter(this.pod, 0), this, { totals: [...this.totals] });
  }

  /** Makes up for the scrapes that it was left out of. In those, it did just what another pod did, from `then` to `now`. */
  catchUp(then: Meter, now: Meter): void {
    const ahead = [0, 1, 2].map((part) => this.totals[this.next + part] - then.totals[then.next + part]);
    for (const [index, total] of now.totals.entries()) this.totals[index] = total + ahead[index % 3];
    this.next = now.next;
  }
}
