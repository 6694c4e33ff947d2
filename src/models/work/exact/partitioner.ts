import type { RandomStream } from "../../../sim/random.js";
import type { ArrivalPattern } from "../arrivals.js";

const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** Chooses the partition of each message. The choices depend on the seed alone, and so are the same for every policy. */
export class Partitioner {
  /** For each partition, the share of the traffic that goes to it and to those before it. */
  private readonly upTo: Float64Array;
  private readonly step: number;
  private point: number;

  constructor(
    shares: number[],
    private readonly arrivals: ArrivalPattern,
    private readonly random: RandomStream,
  ) {
    let total = 0;
    this.upTo = Float64Array.from(shares, (share) => {
      total += share;
      return total;
    });
    // Even arrivals go round equal partitions in turn, and are spread over unequal ones as evenly as can be.
    this.step = shares.every((share) => share === shares[0]) ? shares[0] : GOLDEN_RATIO;
    this.point = 1 - this.step / 2;
  }

  next(): number {
    const { upTo } = this;
    this.point = this.arrivals === "even" ? (this.point + this.step) % 1 : this.random.uniform();
    let low = 0;
    for (let high = upTo.length - 1; low < high; ) {
      const middle = (low + high) >> 1;
      if (upTo[middle] <= this.point) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
