// No formula covers a few slots, a CPU quota or a short queue limit well. So the exact engine runs a few pods for a
// few thousand messages at each level of load, and the batched engine draws from what happened there.
import { Histogram, HistogramWindow } from "../../../sim/histogram.js";
import { Kernel } from "../../../sim/kernel.js";
import { constantShape, termOf } from "../../../sim/signal.js";
import { sum } from "../../../sim/statistics.js";
import { Pod, type PodProcess } from "../../pods/pod.js";
import { type Demand, usefulSlots, type WorkerSettings } from "../settings.js";
import { type Station, type StationContext, Tally } from "../station.js";
import { Chance } from "./chance.js";
import type { Held, Steady } from "./steady.js";
import type { WorkTimes } from "./work-times.js";

/** Makes a station of the exact engine like the batched one, with no retries and no network time. */
export type ExactTwin = (demand: Demand, worker: WorkerSettings, context: StationContext) => Station;

export interface PilotSettings {
  twin: ExactTwin;
  demand: Demand;
  work: WorkTimes;
  worker: WorkerSettings;
  pods: number;
  /** Arrivals a second, and how many of them come at once. */
  rate: number;
  clump: number;
  slowdown: number;
  settleSeconds: number;
  messages: number;
  patienceSeconds: number;
  seed: number;
  name: string;
}

/** The histograms that a station's pilot runs write to, one after another. */
export class Recorder {
  readonly wait = new Histogram();
  readonly latency = new Histogram();
  private readonly windows = [new HistogramWindow(this.wait), new HistogramWindow(this.latency)];

  /** The waits and the latencies since the last call. */
  take(): ReturnType<HistogramWindow["take"]>[] {
    return this.windows.map((window) => window.take());
  }
}

/** The percentiles that a pilot run keeps, and as many again for the slowest sixteenth. */
const CELLS = 256;
const TAIL = 1 / 16;
/** How often it looks at what its pods hold. */
const LOOKS = 400;

class Quantiles {
  readonly mean: number;
  readonly count: number;
  private readonly cells = new Float64Array(2 * CELLS);

  constructor({ values, cumulative, mean }: ReturnType<HistogramWindow["take"]>) {
    this.mean = mean || 0;
    this.count = cumulative.at(-1) ?? 0;
    for (const [offset, span] of [
      [0, 1],
      [CELLS, TAIL],
    ]) {
      for (let cell = 0, bucket = values.length - 1; cell < CELLS && bucket >= 0; cell++) {
        const rank = this.count * (1 - (span * (cell + 0.5)) / CELLS);
        while (bucket > 0 && cumulative[bucket - 1] >= rank) bucket--;
        this.cells[offset + cell] = values[bucket];
      }
    }
  }

  exceededBy(share: number): number {
    return this.cells[share < TAIL ? CELLS + Math.floor((share / TAIL) * CELLS) : Math.floor(share * CELLS)];
  }
}

/** What the exact engine did on a few pods under one steady load. */
class Measured {
  readonly refusedShare: number;
  readonly timedOutShare: number;
  readonly throttledShare: number;
  readonly stretch: number;
  readonly pods: number;
  /** What its pods held at each look, less the mean. */
  readonly running = new Float32Array(LOOKS);
  readonly waiting = new Float32Array(LOOKS);
  readonly waits: Quantiles;
  readonly latencies: Quantiles;

  constructor(settings: PilotSettings, recorder: Recorder) {
    const { messages, worker, rate, work, slowdown, patienceSeconds } = settings;
    const run = new PilotRun(settings, recorder);
    const { station } = run;
    run.runFor(3 * (settings.settleSeconds + slowdown * work.meanLeftSeconds));
    const before = { ...station.failedBy, arrived: station.arrived, workedSeconds: run.workedSeconds };
    const throttledBefore = station.throttledSeconds;
    recorder.take();
    for (let look = 0; look < LOOKS; look++) {
      run.runFor(messages / rate / LOOKS);
      this.running[look] = run.running;
      this.waiting[look] = station.visible + station.inFlight - this.running[look];
    }
    for (const counts of [this.running, this.waiting]) {
      const mean = counts.reduce((total, count) => total + count) / LOOKS;
      for (let look = 0; look < LOOKS; look++) counts[look] -= mean;
    }
    this.pods = settings.pods;
    this.throttledShare = ((station.throttledSeconds - throttledBefore) * rate) / messages / settings.pods;
    const arrived = Math.max(1, station.arrived - before.arrived);
    [this.waits, this.latencies] = recorder.take().map((taken) => new Quantiles(taken));
    const inSlots = (this.latencies.mean - this.waits.mean) * this.latencies.count;
    const throttled = usefulSlots(worker) < worker.concurrency;
    this.stretch = throttled ? Math.max(1, inSlots / (run.workedSeconds - before.workedSeconds) || 1) : 1;
    this.refusedShare = Math.min(1, (station.failedBy.refused - before.refused) / arrived);
    const timedOut = station.failedBy.timedOut - before.timedOut;
    const admitted = Math.max(1, arrived * (1 - this.refusedShare));
    // Jobs that are too long in themselves are too rare to count here, and their share is known.
    const tooLong = work.shareAbove((patienceSeconds - this.waits.mean) / (slowdown * this.stretch));
    this.timedOutShare =
      timedOut > 3 + 3 * tooLong * admitted || timedOut > 50 ? Math.min(1, timedOut / admitted) : tooLong;
  }
}

/** The runs of a search differ in their policy, which no pilot run depends on. So most of theirs have been made before. */
const KNOWN = new Map<string, Map<string, Measured>>();
const FAMILIES_KEPT = 40;
const KEPT_IN_A_FAMILY = 500;

/** A pilot run, as one station uses it. */
export class Pilot implements Steady {
  readonly refusedShare: number;
  readonly timedOutShare: number;
  readonly throttledShare: number;
  readonly stretch: number;
  readonly messages: number;
  /** Multiplies its times, for a slowdown near the one that it ran with. */
  scale = 1;
  private readonly measured: Measured;

  /** `family` stands for the twin, the work and the worker. */
  constructor(settings: PilotSettings, family: string, recorder: () => Recorder) {
    const { twin, demand, work, worker, ...amounts } = settings;
    const id = JSON.stringify([amounts, demand.arrivals]);
    if (!KNOWN.has(family) && KNOWN.size >= FAMILIES_KEPT) KNOWN.clear();
    const known = KNOWN.get(family) ?? new Map<string, Measured>();
    const measured = known.get(id) ?? new Measured(settings, recorder());
    if (known.size >= KEPT_IN_A_FAMILY) known.clear();
    KNOWN.set(family, known.set(id, measured));
    this.measured = measured;
    this.messages = settings.messages;
    this.refusedShare = measured.refusedShare;
    this.timedOutShare = measured.timedOutShare;
    this.throttledShare = measured.throttledShare;
    this.stretch = measured.stretch;
  }

  get meanWaitSeconds(): number {
    return this.scale * this.measured.waits.mean;
  }

  waitExceededBy(share: number): number {
    return this.scale * this.measured.waits.exceededBy(share);
  }

  /** A few copies of the pilot run are drawn, and stand for as many as the pods make. */
  drawDeviation(into: Held, pods: number, chance: Chance): void {
    const { measured } = this;
    const copies = pods / measured.pods;
    const draws = Math.min(Math.round(copies) || 1, 4);
    const weight = Math.sqrt(copies / draws);
    into.running = into.waiting = 0;
    for (let draw = 0; draw < draws; draw++) {
      const look = chance.below(LOOKS);
      into.running += weight * measured.running[look];
      into.waiting += weight * measured.waiting[look];
    }
  }

  drawLatency(share: number): number {
    return this.scale * this.measured.latencies.exceededBy(share);
  }
}

class PilotRun {
  readonly station: Station;
  private readonly kernel = new Kernel();
  private readonly pods: Pod[];
  private readonly process: PodProcess;
  private readonly chance: Chance;

  constructor(
    private readonly settings: PilotSettings,
    delays: Recorder,
  ) {
    const { twin, demand, rate, clump, slowdown, seed, name } = settings;
    const worker = { ...settings.worker, memoryLimitBytes: undefined };
    const { kernel } = this;
    const load = [termOf(constantShape(clump > 1 ? 0 : rate))];
    const context = { kernel, seed, streamPrefix: name, endSeconds: 1e12, delays };
    this.station = twin({ load, arrivals: demand.arrivals, workTime: demand.workTime }, worker, context);
    this.chance = new Chance(seed, `${name}clumps`);
    if (slowdown !== 1) this.station.slowDown(slowdown);
    this.process = this.station.processFor(worker, "drain", new Tally());
    this.pods = Array.from({ length: settings.pods }, (_, id) => new Pod(id, 0, 0, id));
    for (const pod of this.pods) {
      pod.runningSinceSeconds = -Infinity;
      this.process.ready(pod);
    }
  }

  get workedSeconds(): number {
    return sum(this.pods.map((pod) => this.station.useOf(pod)?.workedSeconds ?? 0));
  }

  get running(): number {
    let running = 0;
    for (const pod of this.pods) running += this.process.busySlots(pod);
    return running;
  }

  runFor(seconds: number): void {
    const { kernel, station, chance } = this;
    const { clump, rate } = this.settings;
    const end = kernel.nowSeconds + seconds;
    const gap = (): number => (chance.exponential() * clump) / rate;
    for (let at = kernel.nowSeconds + gap(); clump > 1 && at < end; at += gap()) {
      kernel.run(at, station);
      for (let left = chance.round(clump); left > 0; left--) station.accept(at, 0);
    }
    kernel.run(end, station);
  }
}
