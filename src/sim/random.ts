import seedrandom from "seedrandom";

// The ziggurat of Marsaglia and Tsang: 128 layers of equal area under the normal curve.
const LAYERS = 128;
const TAIL_START = 3.442619855899;
const LAYER_AREA = 9.91256303526217e-3;
const bell = (x: number): number => Math.exp(-0.5 * x * x);
const EDGES = new Float64Array(LAYERS + 1);
EDGES[0] = LAYER_AREA / bell(TAIL_START);
EDGES[1] = TAIL_START;
for (let layer = 2; layer < LAYERS; layer++) {
  EDGES[layer] = Math.sqrt(-2 * Math.log(LAYER_AREA / EDGES[layer - 1] + bell(EDGES[layer - 1])));
}

/** One source of chance. Streams with different names are independent, so a new one leaves the others' draws alone. */
export class RandomStream {
  private readonly int32: () => number;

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

  exponential(): number {
    return -Math.log(this.uniform());
  }

  normal(): number {
    const bits = this.int32();
    const layer = bits & (LAYERS - 1);
    const x = (((bits >> 7) + 0.5) / 16777216) * EDGES[layer];
    return Math.abs(x) < EDGES[layer + 1] ? x : this.normalAtEdge(layer, x);
  }

  /** Takes `count` of the items, each with the same chance. */
  pick<T>(items: readonly T[], count: number): T[] {
    const pool = [...items];
    return Array.from({ length: Math.min(count, pool.length) }, () => pool.splice(this.below(pool.length), 1)[0]);
  }

  private normalAtEdge(layer: number, x: number): number {
    if (layer > 0) {
      const low = bell(EDGES[layer]);
      return low + this.uniform() * (bell(EDGES[layer + 1]) - low) < bell(x) ? x : this.normal();
    }
    for (;;) {
      const beyond = this.exponential() / TAIL_START;
      if (2 * this.exponential() > beyond * beyond) return Math.sign(x) * (TAIL_START + beyond);
    }
  }
}
