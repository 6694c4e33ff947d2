import { RandomStream } from "../../../sim/random.js";
import { normalQuantile } from "../../../sim/statistics.js";

const NORMAL_BITS = 11;
const NORMALS = new Float64Array(1 << NORMAL_BITS).map((_, cell, { length }) => normalQuantile((cell + 0.5) / length));
/** From this mean on, a count is drawn from the normal curve. */
const LARGE_MEAN = 12;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** Draws of counts, each in a time that does not grow with the count. */
export class Chance extends RandomStream {
  private phase = this.uniform();

  /** Uniform, but so that any few draws in a row cover the range evenly. */
  evenly(): number {
    this.phase += GOLDEN_RATIO;
    if (this.phase >= 1) this.phase--;
    return this.phase;
  }

  normal(): number {
    return NORMALS[this.int32() >>> (32 - NORMAL_BITS)];
  }

  /** With a mean of 1. */
  exponential(): number {
    return -Math.log(this.uniform());
  }

  /** Up or down, so that the mean stays the same. */
  round(value: number): number {
    return Math.floor(value + this.uniform());
  }

  poisson(mean: number): number {
    if (mean >= LARGE_MEAN) {
      const z = this.normal();
      return Math.max(0, Math.round(mean + Math.sqrt(mean) * z + (z * z - 1) / 6));
    }
    if (!(mean > 0)) return 0;
    let count = 0;
    let left = this.uniform();
    for (let term = Math.exp(-mean); left > term && term > 0; term *= mean / ++count) left -= term;
    return count;
  }

  binomial(trials: number, share: number): number {
    if (trials === 0 || !(share > 0)) return 0;
    if (share > 0.5) return trials - this.binomial(trials, 1 - share);
    const mean = trials * share;
    if (mean >= LARGE_MEAN)
      return Math.max(0, Math.min(trials, Math.round(mean + Math.sqrt(mean * (1 - share)) * this.normal())));
    let left = this.uniform();
    if (left < 1 - mean) return 0;
    const odds = share / (1 - share);
    let count = 0;
    for (let term = Math.exp(trials * Math.log1p(-share)); left > term && count < trials; count++) {
      left -= term;
      term *= (odds * (trials - count)) / (count + 1);
    }
    return count;
  }

  /** The part of `count` that falls to a share of it: by chance, or else evenly. */
  part(count: number, share: number, byChance: boolean): number {
    if (share >= 1) return count;
    return byChance ? this.binomial(count, share) : this.round(count * share);
  }

  /** The share of a distribution that lies above the largest of `count` draws. */
  aboveLargest(count: number): number {
    const share = this.exponential() / count;
    return share < 0.01 ? share : -Math.expm1(-share);
  }
}
