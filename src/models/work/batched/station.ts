// The batched engine moves counts of messages in steps of up to a sync period. docs/internals/batched-engine.md says how.

import { Histogram } from "../../../sim/histogram.js";
import { sum } from "../../../sim/statistics.js";
import { Phase } from "../../phase.js";
import type { Pod, PodProcess } from "../../pods/pod.js";
import type { OnSigterm } from "../../pods/settings.js";
import { Counts } from "../process.js";
import type { Demand, WorkerSettings } from "../settings.js";
import type { Station, Tally } from "../station.js";
import type { PodUse } from "../usage.js";
import { ArrivalCounts } from "./arrival-counts.js";
import { Chance } from "./chance.js";
import type { BatchedContext } from "./context.js";
import { type Batch, type Host, Inflow, type Lane, type Member, type Outcome } from "./lane.js";
import { TurnoverLane } from "./turnover-lane.js";
import { WorkTimes } from "./work-times.js";

/** A run takes about this many samples of latency, and at least one in each step. */
const SAMPLES = 80_000;
/** While a pod warms up, no step is longer than this share of its warm-up. */
const WARM_UP_STEP = 1 / 8;

/** What every batched station has: the arrivals, the steps, the counters and the samples of latency. */
export abstract class BatchedStation extends Counts implements Station, Host {
  readonly wait = new Histogram();
  readonly latency = new Histogram();
  readonly chance: Chance;
  readonly looks: Chance;
  readonly work: WorkTimes;
  slowdown = 1;
  now = 0;
  /** Whether the last step scheduled an event, which the next step must not pass. */
  scheduled = false;
  queueLimit = Infinity;
  lineSeconds = Infinity;
  patienceSeconds = Infinity;
  pauseSeconds = 0;
  protected readonly lanes: Lane[] = [];
  protected readonly inflow = new Inflow();
  /** The variance of its arrivals over their mean. */
  protected readonly dispersion: number;
  protected readonly ceilingSlots: number;
  private readonly arrivals: ArrivalCounts;
  private coasting: TurnoverLane | undefined = undefined;
  private warmAtSeconds = -Infinity;
  private warmUpStepSeconds = Infinity;
  private readonly oldest = { atSeconds: -1, running: Infinity };

  constructor(
    demand: Demand,
    protected readonly context: BatchedContext,
  ) {
    super();
    const { seed, streamPrefix, clump } = context;
    this.chance = new Chance(seed, `${streamPrefix}work`);
    this.looks = new Chance(seed, `${streamPrefix}looks`);
    this.work = new WorkTimes(demand.workTime);
    this.arrivals = new ArrivalCounts(demand, context);
    this.dispersion = demand.arrivals === "even" && clump === 1 ? 0 : clump;
    this.ceilingSlots = demand.ceilingPerSecond ? demand.ceilingPerSecond * this.work.meanSeconds : Infinity;
  }

  abstract get visible(): number;
  abstract get inFlight(): number;

  abstract useOf(pod: Pod): PodUse | undefined;
  abstract processFor(settings: WorkerSettings, onSigterm: OnSigterm, tally: Tally): PodProcess;
  /** Moves the lanes through a step, with the arrivals of `inflow`. */
  protected abstract move(fromSeconds: number, toSeconds: number): void;
  protected abstract burst(count: number): void;
  /** Counts what a lane reports, and returns how many messages were completed. */
  protected abstract settle(outcome: Outcome, lane: Lane): number;

  started(_batch: Batch, _seconds: number): void {}

  get startingRate(): number {
    return this.arrivals.startingRate;
  }

  get negativeLoadAtSeconds(): number | undefined {
    return this.arrivals.negativeAtSeconds;
  }

  get offeredSeconds(): number {
    return this.arrived * this.work.meanSeconds;
  }

  /** The completions a second in the last step, without their chance. */
  get throughput(): number {
    return this.total((lane) => lane.throughput);
  }

  get oldestAgeSeconds(): number {
    return this.longestLatencySeconds || 0;
  }

  get longestWaitSeconds(): number {
    return this.ageOf(this.oldestWaitingSeconds());
  }

  get longestLatencySeconds(): number {
    const { oldest, now } = this;
    if (oldest.atSeconds !== now) {
      oldest.atSeconds = now;
      oldest.running = Infinity;
      for (const lane of this.lanes) oldest.running = Math.min(oldest.running, lane.oldestRunningSeconds(now));
    }
    return this.ageOf(Math.min(oldest.running, this.oldestWaitingSeconds(), this.oldestElsewhereSeconds()));
  }

  advance(untilSeconds: number, phase?: number): number {
    if (untilSeconds === this.now && untilSeconds > 0) return untilSeconds;
    if (phase === Phase.metricSample && this.coastTo(untilSeconds)) return untilSeconds;
    do this.step(this.nextStop(untilSeconds), 0, 0);
    while (this.now < untilSeconds && !this.scheduled);
    return this.now;
  }

  /** Where the next step ends. */
  nextStop(limitSeconds: number): number {
    if (limitSeconds <= this.now) return this.now;
    const stop =
      this.now < this.warmAtSeconds ? Math.min(limitSeconds, this.now + this.warmUpStepSeconds) : limitSeconds;
    return Math.max(this.now, this.arrivals.steadyUntil(stop));
  }

  /** `fedCount` arrivals come from earlier stages, which complete at `fedRate`. */
  step(toSeconds: number, fedCount: number, fedRate: number): void {
    const { inflow, arrivals, now } = this;
    this.scheduled = false;
    this.coasting?.coast(0);
    this.coasting = undefined;
    if (toSeconds > now) {
      inflow.count = arrivals.take(toSeconds) + fedCount;
      inflow.rate = arrivals.rate + fedRate;
      inflow.dispersion = this.dispersion;
      this.arrived += inflow.count;
      this.context.passages?.begin(now, toSeconds, inflow.count - fedCount);
      this.move(now, toSeconds);
      this.now = toSeconds;
      this.moved(now);
    } else if (fedCount > 0) this.admit(fedCount, 0);
    const burst = arrivals.takeBursts();
    if (burst > 0) this.admit(burst, burst);
  }

  accept(): void {
    throw new Error("The batched engine's stages pass counts on, and not single messages.");
  }

  slowDown(factor: number): void {
    this.slowdown *= factor;
    if (Math.abs(this.slowdown - 1) < 1e-9) this.slowdown = 1;
  }

  close(): number {
    for (const lane of this.lanes) lane.close(this.now);
    return this.visible + this.inFlight + this.backingOff;
  }

  samplesFor(count: number, seconds: number): number {
    return Math.min(count, Math.ceil((SAMPLES * seconds) / this.context.endSeconds / (this.lanes.length || 1)));
  }

  record(count: number, arrivedAt: number, waitSeconds: number, latencySeconds: number): void {
    if (waitSeconds >= 0) this.wait.addMany(waitSeconds, count);
    if (!(latencySeconds >= 0)) return;
    this.latency.addMany(latencySeconds, count);
    const failed = waitSeconds >= this.lineSeconds || latencySeconds >= this.patienceSeconds;
    this.context.passages?.add(count, arrivedAt, latencySeconds, failed);
  }

  recordLongest(waitSeconds: number, latencySeconds: number): void {
    this.wait.raiseMax(waitSeconds);
    this.latency.raiseMax(latencySeconds);
  }

  /** Arrivals at this instant, of which `fromOutside` begin a journey. */
  protected admit(count: number, fromOutside: number): void {
    this.arrived += count;
    this.context.passages?.begin(this.now, this.now, fromOutside);
    this.burst(count);
  }

  protected total(read: (lane: Lane) => number): number {
    let total = 0;
    for (const lane of this.lanes) total += read(lane);
    return total;
  }

  /** The first arrival among the open messages that no lane holds, or Infinity. */
  protected oldestElsewhereSeconds(): number {
    return Infinity;
  }

  /** The step that began at this time has ended. */
  protected moved(_fromSeconds: number): void {}

  /** Keeps the steps short while this member warms up. */
  protected followWarmUp({ warmAtSeconds }: Member): void {
    if (warmAtSeconds <= this.warmAtSeconds) return;
    this.warmAtSeconds = warmAtSeconds;
    this.warmUpStepSeconds = Math.max(1, WARM_UP_STEP * (warmAtSeconds - this.now));
  }

  /** Counts what a lane has done since the last call. */
  protected collect(lane: Lane): void {
    const { outcome, members } = lane;
    let completed = this.settle(outcome, lane);
    this.completed += completed;
    this.redelivered += outcome.redelivered;
    if (members.length > 0 && this.context.workers.length === 1) {
      members[0].tally.completed += completed;
      members[0].tally.wastedSeconds += outcome.wastedSeconds;
    } else {
      let slots = lane.usefulSlots;
      for (const tally of new Set(members.map((member) => member.tally))) {
        const own = sum(members.map((member) => (member.tally === tally ? member.usefulSlots : 0)));
        const part = this.chance.part(completed, own / slots + 1e-9, false);
        tally.completed += part;
        tally.wastedSeconds += (outcome.wastedSeconds * own) / lane.usefulSlots;
        [completed, slots] = [completed - part, slots - own];
      }
    }
    outcome.clear();
  }

  /** A scrape of steady pods needs no step: they have worked at the rate of the load. That halves the steps of a quiet run. */
  private coastTo(seconds: number): boolean {
    const { lanes, arrivals, now } = this;
    const lane = lanes[0];
    const may = this.context.samplesOnlyUse && lanes.length === 1 && lane instanceof TurnoverLane && lane.canCoast;
    if (!may || seconds >= this.context.endSeconds || !arrivals.goesOn || this.nextStop(seconds) < seconds)
      return false;
    this.coasting = lane;
    lane.coast(arrivals.rate * (seconds - now));
    return true;
  }

  private oldestWaitingSeconds(): number {
    let oldest = Infinity;
    for (const { line } of this.lanes) oldest = Math.min(oldest, line.oldestSeconds);
    return oldest;
  }

  private ageOf(arrivedAt: number): number {
    return arrivedAt < Infinity ? Math.max(0, this.now - arrivedAt) : Number.NaN;
  }
}
