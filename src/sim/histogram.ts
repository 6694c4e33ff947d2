/** Each figure is null when there were no samples. */
export interface Percentiles {
  mean: number | null;
  p50: number | null;
  p95: number | null;
  p99: number | null;
  max: number | null;
}

const FLOAT = new Float32Array(1);
const BITS = new Int32Array(FLOAT.buffer);

/**
 * Percentiles of non-negative values in constant memory. A bucket is the exponent and the first seven fraction bits
 * of a float32, so it is at most 0.79% wide. It reports its own mean, which is exact for a value that repeats.
 */
export class Histogram {
  /** For each bucket, its count and then its sum. */
  readonly cells = new Float64Array(1 << 16);
  private recentMax = -Infinity;
  private earlierMax = -Infinity;

  add(value: number): void {
    FLOAT[0] = value;
    const cell = (BITS[0] >> 15) & 0xfffe;
    this.cells[cell]++;
    this.cells[cell + 1] += value;
    if (value > this.recentMax) this.recentMax = value;
  }

  addMany(value: number, count: number): void {
    FLOAT[0] = value;
    const cell = (BITS[0] >> 15) & 0xfffe;
    this.cells[cell] += count;
    this.cells[cell + 1] += count * value;
    if (value > this.recentMax) this.recentMax = value;
  }

  /** Counts nothing, but takes the value for the largest if it is. */
  raiseMax(value: number): void {
    if (value > this.recentMax) this.recentMax = value;
  }

  addZeros(count: number): void {
    this.cells[0] += count;
    if (count > 0 && this.recentMax < 0) this.recentMax = 0;
  }

  /** One histogram that holds the values of all these. */
  static merged(parts: Histogram[]): Histogram {
    if (parts.length === 1) return parts[0];
    const whole = new Histogram();
    for (const { cells, earlierMax, recentMax } of parts) {
      for (let cell = 0; cell < cells.length; cell++) whole.cells[cell] += cells[cell];
      whole.earlierMax = Math.max(whole.earlierMax, earlierMax, recentMax);
    }
    return whole;
  }

  get max(): number {
    return Math.max(this.earlierMax, this.recentMax);
  }

  /** No value lies in a bucket beyond this one. */
  get lastCell(): number {
    return cellOf(Math.max(0, this.max));
  }

  /** The largest value since the last call, or NaN if there was none. */
  takeRecentMax(): number {
    const { recentMax } = this;
    this.earlierMax = Math.max(this.earlierMax, recentMax);
    this.recentMax = -Infinity;
    return recentMax < 0 ? Number.NaN : recentMax;
  }

  /** How many values lie in buckets wholly above the bucket of `value`. */
  countAbove(value: number): number {
    let count = 0;
    for (let cell = cellOf(value) + 2, last = this.lastCell; cell <= last; cell += 2) count += this.cells[cell];
    return count;
  }

  get count(): number {
    return this.cells[0] + this.countAbove(0);
  }

  percentiles(): Percentiles {
    const { cells } = this;
    let count = 0;
    let sum = 0;
    for (let cell = 0, last = this.lastCell; cell <= last; cell += 2) {
      count += cells[cell];
      sum += cells[cell + 1];
    }
    if (count === 0) return { mean: null, p50: null, p95: null, p99: null, max: null };
    const at = (percent: number): number => {
      const rank = Math.ceil((percent * count) / 100);
      let cell = 0;
      for (let seen = cells[0]; seen < rank; seen += cells[cell]) cell += 2;
      return cells[cell + 1] / cells[cell];
    };
    return { mean: sum / count, p50: at(50), p95: at(95), p99: at(99), max: Math.max(this.earlierMax, this.recentMax) };
  }
}

function cellOf(value: number): number {
  FLOAT[0] = value;
  return (BITS[0] >> 15) & 0xfffe;
}

/** Most buckets lie below a microsecond, and are not worth a visit. */
const FIRST_CELL = cellOf(1e-6);

/** Reads a histogram one stretch of time after another. */
export class HistogramWindow {
  private readonly before = new Float64Array(1 << 16);

  constructor(private readonly histogram: Histogram) {}

  /** What was added since the last call: ascending values, and how many were at or below each. */
  take(): { values: number[]; cumulative: number[]; mean: number } {
    const { before } = this;
    const { cells, lastCell } = this.histogram;
    const [values, cumulative]: number[][] = [[], []];
    let [count, total] = [0, 0];
    for (let cell = 0; cell <= lastCell; cell = cell === 0 ? FIRST_CELL : cell + 2) {
      const added = cells[cell] - before[cell];
      if (added === 0) continue;
      const sum = cells[cell + 1] - before[cell + 1];
      before[cell] = cells[cell];
      before[cell + 1] = cells[cell + 1];
      count += added;
      total += sum;
      values.push(sum / added);
      cumulative.push(count);
    }
    return { values, cumulative, mean: total / count };
  }
}

/** Interpolates within a bucket as Prometheus's histogram_quantile does. NaN if the buckets are empty. */
export function quantileInBuckets(bounds: number[], cumulative: number[], share: number): number {
  const rank = share * cumulative[cumulative.length - 1];
  if (!(rank > 0)) return Number.NaN;
  const index = cumulative.findIndex((count) => count >= rank);
  const [lower, below] = [bounds[index - 1] ?? 0, cumulative[index - 1] ?? 0];
  return bounds[index] === Infinity
    ? lower
    : lower + ((bounds[index] - lower) * (rank - below)) / (cumulative[index] - below);
}
