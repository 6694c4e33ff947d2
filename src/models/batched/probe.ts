// No formula covers a few slots, a CPU quota or a short queue limit well. So the exact engine runs a few pods for a
// few thousand messages at each level of load, and the batched engine draws from what happened there.
import { Histogram } from "../../sim/histogram.js";
import { Kernel } from "../../sim/kernel.js";
import { constantShape, termOf } from "../../sim/signal.js";
import { sum } from "../../sim/statistics.js";
import { Pod } from "../pods/pod.js";
import { type Station, type StationContext, Tally } from "../station.js";
import { type Demand, usefulSlots, type WorkerSettings } from "../work/settings.js";
import { Chance } from "./chance.js";
import type { Steady } from "./steady.js";
import type { WorkTimes } from "./work-times.js";

/** Makes a station of the exact engine like the batched one, with no retries and no network time. */
export type ExactTwin = (demand: Demand, worker: WorkerSettings, context: StationContext) => Station;

export interface ProbeSettings {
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
  patienceSeconds: number;
  seed: number;
  name: string;
}

/** Keeps the values themselves. */
class Trace extends Histogram {
  values: number[] = [];

  override add(value: number): void {
    this.values.push(value);
  }

  override addZeros(count: number): void {
    for (let left = count; left > 0; left--) this.values.push(0);
  }
}

/** The percentiles that a probe keeps, and as many again for the last of them. */
const CELLS = 256;

/** A distribution, as its sorted values would give it, in a fixed size. */
class Quantiles {
  readonly mean: number;
  private readonly cells = new Float64Array(2 * CELLS);

  constructor(values: number[]) {
    const sorted = Float32Array.from(values).sort();
    const at = (share: number): number => sorted[Math.floor((1 - share) * sorted.length)] ?? 0;
    for (let cell = 0; cell < CELLS; cell++) {
      this.cells[cell] = at((cell + 0.5) / CELLS);
      this.cells[CELLS + cell] = at((cell + 0.5) / CELLS / 16);
    }
    this.mean = sum(values) / values.length || 0;
  }

  exceededBy(share: number): number {
    return this.cells[share < 1 / 16 ? CELLS + Math.floor(share * 16 * CELLS) : Math.floor(share * CELLS)];
  }
}

/** What the exact engine did on a few pods under one steady load. */
export class Probe implements Steady {
  readonly refusedShare: number;
  readonly timedOutShare: number;
  readonly stretch: number;
  /** Multiplies its times, for a slowdown near the one that it ran with. */
  scale = 1;
  private readonly waits: Quantiles;
  private readonly latencies: Quantiles;

  constructor(
    settings: ProbeSettings,
    readonly messages: number,
  ) {
    const { worker, rate, work, slowdown, patienceSeconds } = settings;
    const run = new ProbeRun(settings);
    const { station, wait, latency } = run;
    run.runFor(3 * (settings.settleSeconds + slowdown * work.meanLeftSeconds));
    const before = { ...station.failedBy, arrived: station.arrived, workedSeconds: run.workedSeconds };
    [wait.values, latency.values] = [[], []];
    run.runFor(messages / rate);
    const arrived = Math.max(1, station.arrived - before.arrived);
    this.waits = new Quantiles(wait.values);
    this.latencies = new Quantiles(latency.values);
    const inSlots = (this.latencies.mean - this.waits.mean) * latency.values.length;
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

  get meanWaitSeconds(): number {
    return this.scale * this.waits.mean;
  }

  waitExceededBy(share: number): number {
    return this.scale * this.waits.exceededBy(share);
  }

  drawLatency(share: number): number {
    return this.scale * this.latencies.exceededBy(share);
  }
}

class ProbeRun {
  readonly wait = new Trace();
  readonly latency = new Trace();
  readonly station: Station;
  private readonly kernel = new Kernel();
  private readonly pods: Pod[];
  private readonly chance: Chance;

  constructor(private readonly settings: ProbeSettings) {
    const { twin, demand, worker, rate, clump, slowdown, seed, name } = settings;
    const { kernel, wait, latency } = this;
    const load = [termOf(constantShape(clump > 1 ? 0 : rate))];
    const context = { kernel, seed, streamPrefix: name, endSeconds: 1e12, delays: { wait, latency } };
    this.station = twin({ load, arrivals: demand.arrivals, workTime: demand.workTime }, worker, context);
    this.chance = new Chance(seed, `${name}clumps`);
    if (slowdown !== 1) this.station.slowDown(slowdown);
    const process = this.station.processFor(worker, "drain", new Tally());
    this.pods = Array.from({ length: settings.pods }, (_, id) => new Pod(id, 0, 0, id));
    for (const pod of this.pods) {
      pod.runningSinceSeconds = -Infinity;
      process.ready(pod);
    }
  }

  get workedSeconds(): number {
    return sum(this.pods.map((pod) => this.station.useOf(pod)?.workedSeconds ?? 0));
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
