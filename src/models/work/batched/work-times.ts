import { type Distribution, meanSeconds, quantileOf } from "../../../sim/distribution.js";

/** The table's points are evenly spaced in the body of the distribution, and ever closer in its tail. */
const BODY_CELL = 1 / 128;
const BODY_CELLS = 118;
const TAIL_CELLS = 220;
const LOG_RATIO = Math.log(0.9);

/** The share of all jobs that take longer than each point. */
const ABOVE = new Float64Array(BODY_CELLS + TAIL_CELLS).map(
  (_, cell) => (1 - Math.min(cell, BODY_CELLS) * BODY_CELL) * Math.exp(Math.max(0, cell - BODY_CELLS) * LOG_RATIO),
);

/** What the batched engine needs to know of a distribution of work times. */
export class WorkTimes {
  readonly meanSeconds: number;
  /** The variance over the square of the mean. */
  readonly variability: number;
  /** How long a job that is running at a given moment has left, on average. */
  readonly meanLeftSeconds: number;
  /** How much of the arrivals' own variance shows in the number of running jobs: 1/2 for exponential times. */
  private readonly overlap: number;
  private readonly seconds: Float64Array;
  /** Beside `seconds`: the share of the running jobs that are longer than that, and the share that are older. */
  private readonly longer = new Float64Array(ABOVE.length);
  private readonly older = new Float64Array(ABOVE.length);

  constructor(distribution: Distribution) {
    const quantile = quantileOf(distribution);
    const seconds = ABOVE.map((share) => quantile(Math.max(1e-9, 1 - share)));
    const { longer, older } = this;
    let [squares, overlap] = [0, seconds[0]];
    for (let cell = ABOVE.length - 2; cell >= 0; cell--) {
      const [weight, middle] = [ABOVE[cell] - ABOVE[cell + 1], (seconds[cell] + seconds[cell + 1]) / 2];
      longer[cell] = longer[cell + 1] + weight * middle;
      squares += weight * middle * middle;
      overlap += ABOVE[cell] * ABOVE[cell + 1] * (seconds[cell + 1] - seconds[cell]);
    }
    const total = longer[0] || 1;
    for (let cell = 0; cell < ABOVE.length; cell++) {
      older[cell] = Math.max(0, longer[cell] - seconds[cell] * ABOVE[cell]) / total;
      longer[cell] /= total;
    }
    this.seconds = seconds;
    this.meanSeconds = meanSeconds(distribution);
    this.variability = Math.max(0, squares / total ** 2 - 1);
    this.meanLeftSeconds = (this.meanSeconds * (1 + this.variability)) / 2;
    this.overlap = overlap / total;
  }

  /** The time that this share of all jobs exceed. */
  exceededBy(share: number): number {
    const { seconds } = this;
    const tail = BODY_CELLS * BODY_CELL;
    const place = share >= 1 - tail ? (1 - share) / BODY_CELL : BODY_CELLS + Math.log(share / (1 - tail)) / LOG_RATIO;
    const cell = Math.min(Math.floor(place), seconds.length - 2);
    return seconds[cell] + Math.min(1, place - cell) * (seconds[cell + 1] - seconds[cell]);
  }

  /** The variance of the number of running jobs over its mean, if none had to wait. */
  peakednessOf(dispersion: number): number {
    return Math.max(0, 1 + (dispersion - 1) * this.overlap);
  }

  /** The whole time that this share of the running jobs exceed. Long jobs are more often found running. */
  runningExceededBy(share: number): number {
    return this.secondsAt(this.longer, share);
  }

  /** The age that this share of the running jobs exceed. */
  ageExceededBy(share: number): number {
    const least = this.seconds[0];
    return share >= this.older[0] ? Math.min(least, (1 - share) * this.meanSeconds) : this.secondsAt(this.older, share);
  }

  shareAbove(seconds: number): number {
    return this.shareAt(ABOVE, seconds);
  }

  /** The share of all work that is done on jobs longer than this. */
  workAbove(seconds: number): number {
    return this.shareAt(this.longer, seconds);
  }

  /**
   * The variance of a busy slot's completions in this time, over their mean. It goes from 1, in a time too short for
   * the distribution to show, to the variability.
   */
  dispersionOver(seconds: number): number {
    return 1 + ((this.variability - 1) * seconds) / (seconds + this.meanLeftSeconds || 1);
  }

  private secondsAt(shares: Float64Array, share: number): number {
    const { seconds } = this;
    let low = 0;
    for (let high = shares.length - 1; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if (shares[middle] > share) low = middle;
      else high = middle;
    }
    const along = Math.min(1, (shares[low] - share) / (shares[low] - shares[low + 1])) || 0;
    return seconds[low] + Math.max(0, along) * (seconds[low + 1] - seconds[low]);
  }

  private shareAt(shares: Float64Array, value: number): number {
    const { seconds } = this;
    let low = 0;
    let high = seconds.length - 1;
    if (value >= seconds[high]) return 0;
    if (value < seconds[0]) return 1;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (seconds[middle] <= value) low = middle;
      else high = middle;
    }
    return shares[low] + ((value - seconds[low]) / (seconds[high] - seconds[low])) * (shares[high] - shares[low]);
  }
}
