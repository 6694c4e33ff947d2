import { minOf } from "../../../sim/statistics.js";
import type { QueueSettings } from "../queue-settings.js";
import { type Demand, usefulSlots } from "../settings.js";
import type { BatchedContext } from "./context.js";
import { DrainingStation } from "./draining-station.js";
import { Batch, type Lane, type Member, type Outcome } from "./lane.js";
import { batchesFor, SlotLane } from "./slot-lane.js";
import { nearestPowerOfTwo, SteadyStates } from "./steady-states.js";
import { TurnoverLane } from "./turnover-lane.js";
import type { WorkTimes } from "./work-times.js";

/** Jobs are long if a running one has more than this left, on average. */
const LONG_JOB_SECONDS = 3;
/** The duplicates of a short job that are counted. More than this are too rare to matter. */
const MOST_DUPLICATES = 20;

export function hasLongJobs(work: WorkTimes): boolean {
  return work.meanLeftSeconds > LONG_JOB_SECONDS;
}

/** How long a job that starts as it is received keeps its message hidden. */
export function holdSecondsOf({
  visibilityTimeoutSeconds = Infinity,
  heartbeatSeconds = Infinity,
}: QueueSettings): number {
  return heartbeatSeconds < visibilityTimeoutSeconds ? Infinity : visibilityTimeoutSeconds;
}

/** A queue that pods pull from, as one lane. */
export class BatchedQueue extends DrainingStation {
  private readonly lane: Lane;
  private readonly holdSeconds: number;
  /** Batches that will be visible again, the soonest last. */
  private readonly hidden: { atSeconds: number; batch: Batch }[] = [];
  private hiddenCount = 0;
  /** For short jobs: the duplicates and dead letters for each message, and all the work over that of the originals. */
  private overruns = { duplicates: 0, deadShare: 0, work: 1 };

  constructor(
    private readonly settings: QueueSettings,
    demand: Demand,
    context: BatchedContext,
  ) {
    super(demand, context);
    const { prefetch, batch, receiveLatencySeconds, retentionSeconds = Infinity, backlog } = settings;
    this.lineSeconds = retentionSeconds;
    this.pauseSeconds = prefetch > 0 ? 0 : receiveLatencySeconds / batch;
    this.holdSeconds = holdSecondsOf(settings);
    const podsHoldUp = prefetch > 0 || context.workers.some((worker) => usefulSlots(worker) < worker.concurrency);
    const pilotPods = (pods: number): number => (podsHoldUp || context.nodes ? nearestPowerOfTwo(pods, 64) : pods);
    const states = new SteadyStates(this, demand, context, { podsHoldUp, pilotPods });
    this.lane = hasLongJobs(this.work)
      ? new SlotLane(this, 0, batchesFor(this.work, context.endSeconds))
      : new TurnoverLane(this, states, false);
    this.lane.ceilingSlots = this.ceilingSlots;
    this.lanes.push(this.lane);
    this.slowDown(1);
    if (backlog > 0) this.admit(backlog, backlog);
  }

  get visible(): number {
    return this.lane.line.size + this.lane.returnedCount - this.buffered;
  }

  get inFlight(): number {
    return this.lane.running + this.buffered + this.hiddenCount + this.leaving;
  }

  override nextStop(limitSeconds: number): number {
    return super.nextStop(Math.min(limitSeconds, this.hidden.at(-1)?.atSeconds ?? Infinity));
  }

  override step(toSeconds: number, fedCount: number, fedRate: number): void {
    super.step(toSeconds, fedCount, fedRate);
    const { hidden } = this;
    while (hidden.length > 0 && hidden[hidden.length - 1].atSeconds <= this.now)
      this.makeVisible(hidden.splice(-1)[0].batch);
  }

  override slowDown(factor: number): void {
    super.slowDown(factor);
    const { work, lane, settings } = this;
    if (!(lane instanceof TurnoverLane)) return;
    const { maxReceiveCount = Infinity } = settings;
    const timeout = this.holdSeconds / this.slowdown;
    this.overruns = { duplicates: 0, deadShare: work.shareAbove(maxReceiveCount * timeout), work: 1 };
    for (let receives = 1; receives < Math.min(maxReceiveCount, MOST_DUPLICATES); receives++) {
      this.overruns.duplicates += work.shareAbove(receives * timeout);
      this.overruns.work += work.workAbove(receives * timeout);
    }
    lane.workFactor = this.overruns.work;
  }

  /** A job that outlasts its visibility timeout is delivered again while it runs. */
  override started(batch: Batch, seconds: number): void {
    if (seconds <= this.holdSeconds) return;
    const duplicate = new Batch(batch.count, batch.arrivedAt, batch.workSeconds);
    duplicate.futile = true;
    duplicate.original = batch.original ?? batch;
    duplicate.receives = batch.receives;
    this.hide(duplicate, batch.startedAt + this.holdSeconds);
  }

  override close(): number {
    for (const { batch } of this.hidden)
      if (!batch.futile) this.record(batch.count, batch.arrivedAt, Number.NaN, this.now - batch.arrivedAt);
    return super.close();
  }

  protected move(fromSeconds: number, toSeconds: number): void {
    this.shareNodes((this.inflow.rate * this.work.meanSeconds * this.slowdown) / (this.lane.members.length || 1));
    this.lane.step(fromSeconds, toSeconds, this.inflow);
    this.collect(this.lane);
  }

  protected burst(count: number): void {
    this.lane.burst(this.now, count);
  }

  protected settle(outcome: Outcome): number {
    const { duplicates, deadShare, work } = this.overruns;
    this.expired += outcome.dropped;
    if (duplicates + deadShare === 0) return outcome.completed;
    const again = this.chance.poisson(outcome.completed * duplicates);
    const dead = this.chance.binomial(outcome.completed, deadShare);
    outcome.redelivered += again;
    if (again > 0) outcome.wastedSeconds += (again * (work - 1) * this.work.meanSeconds * this.slowdown) / duplicates;
    this.deadLettered += dead;
    return outcome.completed - dead;
  }

  protected join(member: Member): void {
    if (member.taking) return;
    member.taking = true;
    this.lane.add(member);
  }

  // Readiness means nothing to a worker that pulls.
  protected leaveEndpoints(): void {}

  protected stopTaking(member: Member): void {
    if (!member.taking) return;
    member.taking = false;
    this.depart(member, this.chance.round(this.buffered / this.lane.members.length));
  }

  protected lost(batch: Batch, handedBack: boolean): void {
    const { visibilityTimeoutSeconds = Infinity, heartbeatSeconds = Infinity, requeueOnDisconnect } = this.settings;
    const receivedAt = Number.isNaN(batch.startedAt) ? this.now : batch.startedAt;
    const beats =
      heartbeatSeconds < visibilityTimeoutSeconds ? Math.floor((this.now - receivedAt) / heartbeatSeconds) : 0;
    const renewedAt = beats > 0 ? receivedAt + beats * heartbeatSeconds : receivedAt;
    batch.recorded = false;
    this.hiddenCount += batch.count;
    this.hide(batch, handedBack || requeueOnDisconnect ? this.now : renewedAt + visibilityTimeoutSeconds);
  }

  protected override oldestElsewhereSeconds(): number {
    const { hidden, lane } = this;
    const leaving = super.oldestElsewhereSeconds();
    if (hidden.length + lane.returned.length === 0) return leaving;
    const batches = [...hidden.map(({ batch }) => batch), ...lane.returned];
    return minOf(
      batches.map(({ futile, arrivedAt }) => (futile ? Infinity : arrivedAt)),
      leaving,
    );
  }

  /** The waiting messages that pods have already received. */
  private get buffered(): number {
    const { prefetch, batch } = this.settings;
    return Math.min(this.lane.line.size, Math.floor(this.lane.members.length * (prefetch + (batch - 1) / 2)));
  }

  private hide(batch: Batch, atSeconds: number): void {
    const place = this.hidden.findLastIndex((other) => other.atSeconds > atSeconds) + 1;
    this.hidden.splice(place, 0, { atSeconds, batch });
  }

  private makeVisible(batch: Batch): void {
    const { lane } = this;
    const { original, count, arrivedAt } = batch;
    if (!original) this.hiddenCount -= count;
    if (!original && this.now - arrivedAt >= this.lineSeconds) {
      this.expired += count;
      this.record(count, arrivedAt, Number.NaN, this.lineSeconds);
    } else if (batch.receives < (this.settings.maxReceiveCount ?? Infinity)) lane.comeBack(batch);
    else if (original) this.deadLettered += lane instanceof SlotLane ? lane.abandon(original) : 0;
    else {
      this.deadLettered += count;
      this.record(count, arrivedAt, Number.NaN, this.now - arrivedAt);
    }
  }
}
