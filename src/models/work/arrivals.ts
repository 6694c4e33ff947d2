import type { Distribution } from "../../sim/distribution.js";
import { RandomStream } from "../../sim/random.js";
import { Ring } from "../../sim/ring.js";
import { Sampler } from "../../sim/sampler.js";
import { type Signal, SignalReader, type TermReader } from "../../sim/signal.js";

export type ArrivalPattern = "poisson" | "even";

const BLOCK = 1024;
const GAPS: Record<ArrivalPattern, Distribution> = {
  even: { kind: "constant", seconds: 1 },
  poisson: { kind: "exponential", meanSeconds: 1 },
};

/** Whether a log gives some arrivals a work time of their own. */
export function hasOwnWork(load: Signal): boolean {
  return load.some(({ shape }) => shape.kind === "bursts" && shape.workSeconds !== undefined);
}

/** The arrival times of a load, in order. They depend on the load and the seed alone, never on the policy. */
export class Arrivals {
  /** Infinity once there are no more. */
  nextSeconds = 0;
  /** When the load first came to less than zero, if it did. */
  negativeAtSeconds: number | undefined;
  /** The load at 0 s, in arrivals a second. */
  readonly startingRate: number;
  private readonly load: SignalReader;
  private readonly endSeconds: number;
  /** Beside `block`, each arrival's own work. Present only if a log gives some. */
  private readonly ownWork: Float64Array | undefined;
  /** The own work of the arrivals that `burstLeft` counts. */
  private readonly burstWork = new Ring();
  private readonly block = new Float64Array(BLOCK);
  private used = BLOCK;
  /** The load that passes between two arrivals. */
  private readonly gaps: Sampler;
  private readonly bursts: Bursts[];
  // The rate is constant from the cursor to the stretch's end. `owed` is the load still to pass before an arrival.
  private cursorSeconds = 0;
  private stretchEndSeconds = 0;
  private rate = 0;
  private owed: number;
  private burstLeft = 0;

  constructor(
    { load, arrivals: pattern }: { load: Signal; arrivals: ArrivalPattern },
    { seed, streamPrefix, endSeconds }: { seed: number; streamPrefix: string; endSeconds: number },
  ) {
    this.endSeconds = endSeconds;
    this.load = new SignalReader(load, seed, `${streamPrefix}load`);
    this.startingRate = Math.max(0, this.load.valueAt(0)) || 0;
    this.ownWork = hasOwnWork(load) ? new Float64Array(BLOCK) : undefined;
    this.gaps = new Sampler(GAPS[pattern], new RandomStream(seed, `${streamPrefix}arrivals`));
    this.bursts = burstsOf(this.load);
    // Even arrivals sit in the middle of their share, so a whole number of them is never one short.
    this.owed = pattern === "even" ? 0.5 : this.gaps.next();
    this.step();
  }

  /** The work of the next arrival, or NaN if it has none of its own. */
  get ownWorkSeconds(): number {
    return this.ownWork === undefined ? Number.NaN : this.ownWork[this.used - 1];
  }

  step(): void {
    if (this.used === BLOCK) this.refill();
    this.nextSeconds = this.block[this.used++];
  }

  private refill(): void {
    const { block, gaps, ownWork } = this;
    this.used = 0;
    ownWork?.fill(Number.NaN);
    for (let filled = 0; filled < BLOCK; ) {
      for (; this.burstLeft > 0 && filled < BLOCK; this.burstLeft--) {
        if (ownWork) ownWork[filled] = this.burstWork.shift();
        block[filled++] = this.cursorSeconds;
      }
      const gap = 1 / this.rate;
      const end = this.stretchEndSeconds;
      let { cursorSeconds, owed } = this;
      while (filled < BLOCK && cursorSeconds + owed * gap < end) {
        cursorSeconds += owed * gap;
        block[filled++] = cursorSeconds;
        owed = gaps.next();
      }
      this.cursorSeconds = cursorSeconds;
      this.owed = owed;
      if (filled === BLOCK) return;
      if (end >= this.endSeconds) return void block.fill(Infinity, filled);
      this.enterNextStretch();
    }
  }

  private enterNextStretch(): void {
    const start = this.stretchEndSeconds;
    this.owed = Math.max(Number.MIN_VALUE, this.owed - (start - this.cursorSeconds) * this.rate);
    this.cursorSeconds = start;
    let end = Math.min(this.endSeconds, this.load.steadyUntil(start));
    for (const bursts of this.bursts) {
      while (bursts.nextSeconds <= start) {
        const { nextWorkSeconds } = bursts;
        const count = bursts.take();
        this.burstLeft += count;
        for (let each = 0; this.ownWork && each < count; each++) this.burstWork.push(nextWorkSeconds);
      }
      end = Math.min(end, bursts.nextSeconds);
    }
    const rate = this.load.valueAt((start + end) / 2);
    if (rate < -1e-9) this.negativeAtSeconds ??= start;
    this.rate = Math.max(0, rate) || 0;
    this.stretchEndSeconds = end;
  }
}

export function burstsOf(load: SignalReader): Bursts[] {
  return load.terms.flatMap((reader) => {
    const { shape } = reader.term;
    return shape.kind === "bursts" ? [new Bursts(reader, shape.seconds, shape.count, shape.workSeconds)] : [];
  });
}

/** Walks the instants of one burst term, through its shift and its repeats. */
export class Bursts {
  nextSeconds = Infinity;
  private index = -1;
  private cycle = 0;
  /** The fraction of an arrival carried on, so that a scale of 0.5 keeps every second one. */
  private carried = 0.5;

  constructor(
    private readonly reader: TermReader,
    private readonly seconds: number[],
    private readonly count: number,
    private readonly workSeconds: number[] | undefined,
  ) {
    do this.moveOn();
    while (this.nextSeconds < 0);
  }

  get meanCount(): number {
    return this.count * this.reader.term.scale;
  }

  get nextWorkSeconds(): number {
    return this.workSeconds?.[this.index] ?? Number.NaN;
  }

  take(): number {
    this.carried += Math.max(0, this.count * this.reader.factorAt(this.nextSeconds));
    const whole = Math.floor(this.carried);
    this.carried -= whole;
    this.moveOn();
    return whole;
  }

  private moveOn(): void {
    const { shiftSeconds, repeatSeconds } = this.reader.term;
    this.index++;
    if (
      repeatSeconds !== undefined &&
      this.index > 0 &&
      !(this.seconds[this.index] < this.seconds[0] + repeatSeconds)
    ) {
      this.index = 0;
      this.cycle++;
    }
    this.nextSeconds = shiftSeconds + this.cycle * (repeatSeconds ?? 0) + (this.seconds[this.index] ?? Infinity);
  }
}
