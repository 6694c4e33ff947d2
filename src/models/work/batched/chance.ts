import { RandomStream } from "../../../sim/random.js";
import { normalQuantile } from "../../../sim/statistics.js";

const NORMAL_BITS = 11;
const NORMALS = new Float64Array(1 << NORMAL_BITS).map((_, cell, { length }) => normalQuantile((cell + 0.5) / length));
const EXPONENTIALS = NORMALS.map((_, cell, { length }) => -Math.log((cell + 0.5) / length));
const END_CELLS = 32;
/** From this mean on, a count is drawn from the normal curve. */
const LARGE_MEAN = 12;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

/** Draws of counts, each in a time that does not grow with the count. */
export class Chance extends RandomStream {
  private phase = this.uniform();
  private spareBits = -1;

  /** Uniform, but so that any few draws in a row cover the range evenly. */
  evenly(): number {
    this.phase += GOLDEN_RATIO;
    if (this.phase >= 1) this.phase--;
    return this.phase;
  }

  normal(): number {
    // One number has the bits for two draws.
    const bits = this.spareBits >= 0 ? this.spareBits : this.int32() >>> (32 - 2 * NORMAL_BITS);
    this.spareBits = this.spareBits >= 0 ? -1 : bits >> NORMAL_BITS;
    return NORMALS[bits & (NORMALS.length - 1)];
  }

  /** With a mean of 1. */
  exponential(): number {
    const share = this.uniform();
    const cell = Math.floor(share * EXPONENTIALS.length);
    // The extremes of a run come from the ends, which a table would cut off.
    return cell < END_CELLS || cell >= EXPONENTIALS.length - END_CELLS ? -Math.log(share) : EXPONENTIALS[cell];
  }

  /** Up or down, so that the mean stays the same. */
  round(value: number): number {
    return Math.floor(value + this.uniform());
  }

  poisson(mean: number): number {
    if (mean >= LARGE_MEAN) return largePoisson(mean, Math.sqrt(mean), this.normal());
    return mean > 0 ? smallPoisson(mean, Math.exp(-mean), this.uniform()) : 0;
  }

  /** Many counts with one mean. */
  fillPoisson(counts: Float64Array, from: number, to: number, mean: number): void {
    const isLarge = mean >= LARGE_MEAN;
    const shared = isLarge ? Math.sqrt(mean) : Math.exp(-mean);
    for (let cell = from; cell < to; cell++)
      counts[cell] = isLarge ? largePoisson(mean, shared, this.normal()) : smallPoisson(mean, shared, this.uniform());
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

function largePoisson(mean: number, root: number, normal: number): number {
  const count = Math.floor(mean + root * normal + (normal * normal - 1) * (1 / 6) + 0.5);
  return Math.max(0, count);
}

function smallPoisson(mean: number, chanceOfNone: number, uniform: number): number {
  let count = 0;
  for (let left = uniform, term = chanceOfNone; left > term && term > 0; term *= mean / ++count) left -= term;
  return count;
}
