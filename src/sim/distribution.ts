import type { RandomStream } from "./random.js";

/** A distribution of durations. */
export type Distribution =
  | { kind: "constant"; seconds: number }
  | { kind: "exponential"; meanSeconds: number }
  | { kind: "uniform"; minSeconds: number; maxSeconds: number }
  | { kind: "lognormal"; meanSeconds: number; cv: number }
  | { kind: "samples"; sortedSeconds: number[] };

const NORMAL_P99 = 2.3263478740408408;

/** The lognormal distribution with this median and 99th percentile. */
export function fromPercentiles(p50Seconds: number, p99Seconds: number): Distribution {
  const variance = (Math.log(p99Seconds / p50Seconds) / NORMAL_P99) ** 2;
  return { kind: "lognormal", meanSeconds: p50Seconds * Math.exp(variance / 2), cv: Math.sqrt(Math.expm1(variance)) };
}

export function meanSeconds(distribution: Distribution): number {
  switch (distribution.kind) {
    case "constant":
      return distribution.seconds;
    case "uniform":
      return (distribution.minSeconds + distribution.maxSeconds) / 2;
    case "samples":
      return distribution.sortedSeconds.reduce((sum, seconds) => sum + seconds, 0) / distribution.sortedSeconds.length;
    default:
      return distribution.meanSeconds;
  }
}

export function p99Seconds(distribution: Distribution): number {
  switch (distribution.kind) {
    case "constant":
      return distribution.seconds;
    case "exponential":
      return distribution.meanSeconds * Math.log(100);
    case "uniform":
      return distribution.minSeconds + 0.99 * (distribution.maxSeconds - distribution.minSeconds);
    case "lognormal": {
      const { mu, sigma } = logarithmOf(distribution);
      return Math.exp(mu + NORMAL_P99 * sigma);
    }
    case "samples":
      return distribution.sortedSeconds[Math.ceil(0.99 * distribution.sortedSeconds.length) - 1];
  }
}

/** The same shape, with every duration multiplied. */
export function stretch(distribution: Distribution, factor: number): Distribution {
  switch (distribution.kind) {
    case "constant":
      return { ...distribution, seconds: distribution.seconds * factor };
    case "uniform":
      return {
        ...distribution,
        minSeconds: distribution.minSeconds * factor,
        maxSeconds: distribution.maxSeconds * factor,
      };
    case "samples":
      return { ...distribution, sortedSeconds: distribution.sortedSeconds.map((seconds) => seconds * factor) };
    default:
      return { ...distribution, meanSeconds: distribution.meanSeconds * factor };
  }
}

/** The mean and standard deviation of a lognormal value's logarithm. */
export function logarithmOf({ meanSeconds, cv }: { meanSeconds: number; cv: number }): { mu: number; sigma: number } {
  const variance = Math.log1p(cv * cv);
  return { mu: Math.log(meanSeconds) - variance / 2, sigma: Math.sqrt(variance) };
}

/** Draws from a distribution, a block at a time so that the message loop pays for one array read. */
export class Sampler {
  private readonly block = new Float64Array(512);
  private used = 512;

  constructor(
    private readonly distribution: Distribution,
    private readonly random: RandomStream,
  ) {}

  next(): number {
    if (this.used === 512) this.refill();
    return this.block[this.used++];
  }

  private refill(): void {
    const { block, distribution, random } = this;
    this.used = 0;
    if (distribution.kind === "constant") {
      block.fill(distribution.seconds);
    } else if (distribution.kind === "exponential") {
      for (let i = 0; i < block.length; i++) block[i] = distribution.meanSeconds * random.exponential();
    } else if (distribution.kind === "uniform") {
      const { minSeconds, maxSeconds } = distribution;
      for (let i = 0; i < block.length; i++) block[i] = minSeconds + (maxSeconds - minSeconds) * random.uniform();
    } else if (distribution.kind === "lognormal") {
      const { mu, sigma } = logarithmOf(distribution);
      for (let i = 0; i < block.length; i++) block[i] = Math.exp(mu + sigma * random.normal());
    } else {
      const { sortedSeconds } = distribution;
      for (let i = 0; i < block.length; i++) block[i] = sortedSeconds[random.below(sortedSeconds.length)];
    }
  }
}
