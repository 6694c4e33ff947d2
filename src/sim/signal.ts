import { bisectRight } from "d3-array";
import { quantileOf } from "./distribution.js";
import { INSTANT_SECONDS } from "./kernel.js";
import { RandomStream } from "./random.js";

export type Shape =
  /** Each value holds until the next. Null means missing. A value that is rolled up sums up its whole step. */
  | { kind: "steps"; before: number | null; seconds: number[]; values: (number | null)[]; isRolledUp?: boolean }
  | { kind: "ramp"; atSeconds: number; forSeconds: number; from: number; to: number }
  | { kind: "sine"; mean: number; amplitude: number; periodSeconds: number }
  /** `count` arrivals at each of these instants, in ascending order. They add nothing to the signal's value. */
  | {
      kind: "bursts";
      seconds: number[];
      count: number;
      /** For each instant, how long the work of its arrivals takes, where a log says so. */
      workSeconds?: number[];
    };

export interface Term {
  shape: Shape;
  scale: number;
  shiftSeconds: number;
  repeatSeconds?: number;
  /** A lognormal factor with a mean of 1, drawn anew at each interval. */
  noise?: { cv: number; everySeconds: number };
}

/** Terms that add up. */
export type Signal = Term[];

export function termOf(shape: Shape): Term {
  return { shape, scale: 1, shiftSeconds: 0 };
}

export function constantShape(value: number): Shape {
  return { kind: "steps", before: value, seconds: [], values: [] };
}

/** Reads a signal at any time, in any order. */
export class SignalReader {
  readonly terms: TermReader[];

  constructor(signal: Signal, seed: number, name: string) {
    this.terms = signal.map((term, index) => new TermReader(term, new RandomStream(seed, `noise/${name}/${index}`)));
  }

  /** NaN where any term is missing. */
  valueAt(seconds: number): number {
    let total = 0;
    for (const term of this.terms) total += term.valueAt(seconds);
    return total;
  }

  /** The end of the stretch, starting at `seconds`, over which the signal can be taken as constant. */
  steadyUntil(seconds: number): number {
    let until = Infinity;
    for (const term of this.terms) until = Math.min(until, term.steadyUntil(seconds));
    return until;
  }
}

// A curve is followed in this many steps, none longer than the limit. Its midpoint values keep the total right.
const CURVE_STEPS = 200;
const LONGEST_CURVE_STEP_SECONDS = 5;

export class TermReader {
  private readonly noiseFactors: number[] = [];
  private passed = 0;

  constructor(
    readonly term: Term,
    private readonly random: RandomStream,
  ) {}

  valueAt(seconds: number): number {
    const { shape } = this.term;
    const own = seconds - this.originAt(seconds);
    if (shape.kind !== "steps") return curveAt(shape, own) * this.factorAt(seconds);
    const passed = this.stepsUpTo(shape.seconds, own);
    return ((passed === 0 ? shape.before : shape.values[passed - 1]) ?? Number.NaN) * this.factorAt(seconds);
  }

  /** A run reads in order, so the answer is nearly always the last one, or the next. */
  private stepsUpTo(times: number[], seconds: number): number {
    const at = seconds + INSTANT_SECONDS;
    let { passed } = this;
    if (passed < times.length && times[passed] <= at) passed++;
    if ((passed < times.length && times[passed] <= at) || (passed > 0 && times[passed - 1] > at))
      passed = countUpTo(times, seconds);
    this.passed = passed;
    return passed;
  }

  /** The term's scale, with its noise. */
  factorAt(seconds: number): number {
    const { scale, noise } = this.term;
    if (!noise) return scale;
    const index = Math.max(0, Math.floor((seconds + INSTANT_SECONDS) / noise.everySeconds));
    while (this.noiseFactors.length <= index) {
      this.noiseFactors.push(quantileOf({ kind: "lognormal", meanSeconds: 1, cv: noise.cv })(this.random.uniform()));
    }
    return scale * this.noiseFactors[index];
  }

  steadyUntil(seconds: number): number {
    const { shape, repeatSeconds, noise } = this.term;
    if (shape.kind === "bursts") return Infinity;
    const origin = this.originAt(seconds);
    const own =
      shape.kind === "steps"
        ? (shape.seconds[this.stepsUpTo(shape.seconds, seconds - origin)] ?? Infinity)
        : curveSteadyUntil(shape, seconds - origin);
    const until = origin + Math.min(own, repeatSeconds ?? Infinity);
    if (!noise) return until;
    return Math.min(until, (Math.floor((seconds + INSTANT_SECONDS) / noise.everySeconds) + 1) * noise.everySeconds);
  }

  /** When the shape's own clock last stood at zero. */
  private originAt(seconds: number): number {
    const { shiftSeconds, repeatSeconds } = this.term;
    if (repeatSeconds === undefined) return shiftSeconds;
    return (
      shiftSeconds + Math.max(0, Math.floor((seconds - shiftSeconds + INSTANT_SECONDS) / repeatSeconds)) * repeatSeconds
    );
  }
}

function curveAt(shape: Exclude<Shape, { kind: "steps" }>, seconds: number): number {
  switch (shape.kind) {
    case "ramp": {
      if (seconds >= shape.atSeconds + shape.forSeconds) return shape.to;
      if (seconds <= shape.atSeconds) return shape.from;
      return shape.from + ((shape.to - shape.from) * (seconds - shape.atSeconds)) / shape.forSeconds;
    }
    case "sine":
      return shape.mean + shape.amplitude * Math.sin((2 * Math.PI * seconds) / shape.periodSeconds);
    case "bursts":
      return 0;
  }
}

function curveSteadyUntil(shape: Extract<Shape, { kind: "ramp" | "sine" }>, seconds: number): number {
  const length = shape.kind === "sine" ? shape.periodSeconds : shape.forSeconds;
  const next = seconds + Math.max(0.01, Math.min(length / CURVE_STEPS, LONGEST_CURVE_STEP_SECONDS));
  if (shape.kind === "sine") return next;
  if (seconds + INSTANT_SECONDS < shape.atSeconds) return shape.atSeconds;
  const end = shape.atSeconds + shape.forSeconds;
  return seconds + INSTANT_SECONDS < end ? Math.min(next, end) : Infinity;
}

/** How many of the ascending times are at or before `seconds`. */
export function countUpTo(times: ArrayLike<number>, seconds: number): number {
  return bisectRight(times, seconds + INSTANT_SECONDS);
}

/** The step that holds at this time, or the first if none has begun. */
export function stepAt(times: ArrayLike<number>, seconds: number): number {
  return Math.max(0, countUpTo(times, seconds) - 1);
}

/** NaN if any part is missing. */
export function signalMean(reader: SignalReader, fromSeconds: number, toSeconds: number): number {
  let total = 0;
  for (let at = fromSeconds; at < toSeconds - 1e-6; ) {
    const until = Math.min(toSeconds, reader.steadyUntil(at));
    total += reader.valueAt(at) * (until - at);
    at = until;
  }
  return total / (toSeconds - fromSeconds);
}
