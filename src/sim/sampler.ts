import { type Distribution, quantileOf } from "./distribution.js";
import type { RandomStream } from "./random.js";

const BLOCK = 512;
const CELLS = 4096;
/** A quantile function bends sharply in its tails, so a draw in these outermost cells is worked out in full. */
const TAIL_CELLS = 16;
/** A table takes longer to make than a short run does. */
const TABLES = new WeakMap<Distribution, Float64Array>();

/**
 * Draws for the message loop, a block at a time. A draw is read off a table of the quantile function, along a straight
 * line between two entries: that costs no logarithm or exponential, and moves the mean by about a millionth.
 */
export class Sampler {
  private readonly block = new Float64Array(BLOCK);
  private used = BLOCK;
  private readonly quantile: (share: number) => number;
  /** Recorded samples have none: a line between two of them would make up values. */
  private readonly table: Float64Array | undefined;

  constructor(
    distribution: Distribution,
    private readonly random: RandomStream,
  ) {
    const quantile = quantileOf(distribution);
    this.quantile = quantile;
    if (distribution.kind === "samples") return;
    this.table = TABLES.get(distribution) ?? new Float64Array(CELLS).map((_, cell) => quantile(cell / CELLS));
    TABLES.set(distribution, this.table);
  }

  next(): number {
    if (this.used === BLOCK) this.refill();
    return this.block[this.used++];
  }

  private refill(): void {
    const { block, table } = this;
    const { int32 } = this.random;
    this.used = 0;
    for (let index = 0; index < BLOCK; index++) {
      const bits = int32();
      const cell = bits >>> 20;
      const along = ((bits & 0xfffff) + 0.5) / 0x100000;
      if (table !== undefined && cell >= TAIL_CELLS && cell < CELLS - TAIL_CELLS) {
        block[index] = table[cell] + along * (table[cell + 1] - table[cell]);
      } else {
        block[index] = this.quantile((cell + along) / CELLS);
      }
    }
  }
}
