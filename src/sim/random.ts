import seedrandom from "seedrandom";

/** One source of chance. Streams with different names are independent, so a new one leaves the others' draws alone. */
export class RandomStream {
  readonly int32: () => number;

  constructor(seed: number, name: string) {
    // Tyche-i is the fastest of seedrandom's generators that keeps short, similar seeds apart.
    this.int32 = seedrandom.tychei(`${seed}/${name}`).int32;
  }

  /** Strictly between 0 and 1. */
  uniform(): number {
    return (this.int32() + 2147483648.5) / 4294967296;
  }

  /** A whole number from 0 up to, but not at, `count`. */
  below(count: number): number {
    return Math.floor(this.uniform() * count);
  }

  /** Takes `count` of the items, each with the same chance. */
  pick<T>(items: readonly T[], count: number): T[] {
    const pool = [...items];
    return Array.from({ length: Math.min(count, pool.length) }, () => pool.splice(this.below(pool.length), 1)[0]);
  }
}
