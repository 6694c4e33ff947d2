import { normalQuantile } from "./statistics.js";

/** A distribution of durations. */
export type Distribution =
  | { kind: "constant"; seconds: number }
  | { kind: "exponential"; meanSeconds: number }
  | { kind: "uniform"; minSeconds: number; maxSeconds: number }
  | { kind: "lognormal"; meanSeconds: number; cv: number }
  /** `scale` is what the recorded numbers were multiplied by. */
  | { kind: "samples"; sortedSeconds: number[]; scale?: number };

/** The lognormal distribution with this median and 99th percentile. */
export function fromPercentiles(p50Seconds: number, p99Seconds: number): Distribution {
  const variance = (Math.log(p99Seconds / p50Seconds) / normalQuantile(0.99)) ** 2;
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

/** The function that gives the duration below which a share of the draws lie. */
export function quantileOf(distribution: Distribution): (share: number) => number {
  switch (distribution.kind) {
    case "constant":
      return () => distribution.seconds;
    case "exponential":
      return (share) => -distribution.meanSeconds * Math.log1p(-share);
    case "uniform":
      return (share) => distribution.minSeconds + share * (distribution.maxSeconds - distribution.minSeconds);
    case "lognormal": {
      const variance = Math.log1p(distribution.cv ** 2);
      return (share) => distribution.meanSeconds * Math.exp(Math.sqrt(variance) * normalQuantile(share) - variance / 2);
    }
    case "samples":
      return (share) => distribution.sortedSeconds[Math.ceil(share * distribution.sortedSeconds.length) - 1];
  }
}

export function p99Seconds(distribution: Distribution): number {
  return quantileOf(distribution)(0.99);
}
