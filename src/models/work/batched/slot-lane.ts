import { MinHeap } from "../../../sim/heap.js";
import { countUpTo } from "../../../sim/signal.js";
import { sum } from "../../../sim/statistics.js";
import { coldSeconds } from "../settings.js";
import { Batch, type Host, type Inflow, Lane, type Member } from "./lane.js";
import type { WorkTimes } from "./work-times.js";

/** A full lane holds about this many batches. With no more slots than this, each batch is one job. */
export const BATCHES = 96;
/** A short run can afford smaller batches, which add less noise to the gauges: about this many in all. */
const FINE_BATCHES = { inRun: 300_000, inLane: 1024 };
const LONG_LINE = 100_000;
const MOST_CLUMPS = 100_000;
const ROUNDING_SECONDS = 1e-7;

/** How many batches a full lane holds, if it is the only lane in a run of this length. */
export function batchesFor(work: WorkTimes, runSeconds: number): number {
  return Math.max(BATCHES, Math.min(FINE_BATCHES.inLane, (FINE_BATCHES.inRun * work.meanSeconds) / runSeconds));
}

/**
 * A lane for jobs that are long beside a step. It keeps each batch with the time at which it will end, so the shape
 * of the work times shows as it does in the exact engine. More slots make larger batches, and not more of them.
 */
export class SlotLane extends Lane {
  private readonly batches: (Batch | undefined)[] = [];
  private readonly freeIds: number[] = [];
  /** By id, when each batch ends on `clock`, which runs at the speed of the work. */
  private readonly ends: number[] = [];
  private readonly finishes = new MinHeap();
  /** Free slots take jobs in turn. A new pod has only free slots, so it gets many jobs at once when their turn comes. */
  private readonly newcomers: { member: Member; fromSeconds: number; jobs: number }[] = [];
  private clock = 0;
  /** The slots in use, which includes futile work. */
  private busy = 0;

  constructor(
    host: Host,
    private now: number,
    private readonly mostBatches = BATCHES,
  ) {
    super(host);
  }

  get isIdle(): boolean {
    return this.busy === 0 && this.line.size === 0;
  }

  /** With no more arrivals, it cannot be idle before this. */
  get idleNoSoonerThan(): number {
    let last = this.clock;
    for (let id = 0; id < this.batches.length; id++) if (this.batches[id]) last = Math.max(last, this.ends[id]);
    const fastest = Math.min(1, this.usefulSlots) / this.host.slowdown;
    return this.now + Math.max(ROUNDING_SECONDS, (last - this.clock) / fastest);
  }

  step(fromSeconds: number, toSeconds: number, { count, dispersion }: Inflow): void {
    const { chance, work } = this.host;
    this.coldness(fromSeconds);
    // Behind a line that outlasts the step, only their number matters. One entry each would outgrow the memory.
    const served = (this.slots * (toSeconds - fromSeconds)) / (work.meanSeconds * this.host.slowdown);
    const joinsLine = this.host.queueLimit === Infinity && this.line.size > LONG_LINE + 2 * served;
    const clumps = Math.min(joinsLine ? 1 : MOST_CLUMPS, Math.ceil(count / Math.min(this.grain, count || 1)));
    let at = fromSeconds;
    for (let clump = 0, left = count; clump < clumps; clump++) {
      const even = fromSeconds + ((clump + 0.5) / clumps) * (toSeconds - fromSeconds);
      // Single arrivals come at the times of a Poisson process. Clumps come evenly, and vary in size.
      const single = clumps === count;
      at = single && dispersion > 0.5 ? at + (toSeconds - at) * chance.aboveLargest(clumps - clump) : even;
      const size = single ? 1 : chance.part(left, 1 / (clumps - clump), dispersion > 0.5);
      left -= size;
      this.burst(at, size);
    }
    this.runUntil(toSeconds);
    this.dropOverdue(toSeconds);
    this.throughput = (this.running * this.speed()) / work.meanSeconds;
  }

  burst(seconds: number, count: number): void {
    this.runUntil(seconds);
    this.dropOverdue(seconds);
    const { queueLimit } = this.host;
    const room =
      queueLimit === Infinity ? count : this.slots - this.busy + queueLimit * this.members.length - this.line.size;
    const admitted = Math.max(0, Math.min(count, room));
    this.outcome.refused += count - admitted;
    this.line.push(seconds, seconds, admitted);
    this.fill();
  }

  override add(member: Member): void {
    const { meanSeconds, variability } = this.host.work;
    const busyBefore = this.busy;
    const busyShare = busyBefore / this.slots;
    super.add(member);
    this.fill(member);
    if (!(busyShare > 0) || member.warmAtSeconds <= this.now || this.members.length === 1) return;
    // By renewal theory, a slot that starts out free, and last in line, gets this many more jobs than its even share.
    const excess = busyShare - 0.5 + (variability * busyShare ** 2) / 2;
    const jobs = member.settings.concurrency * excess - (this.busy - busyBefore);
    if (jobs > 0) this.newcomers.push({ member, fromSeconds: this.now + meanSeconds * (1 / busyShare - 1), jobs });
    else member.jobsAhead = -jobs;
  }

  override comeBack(batch: Batch): void {
    super.comeBack(batch);
    this.fill();
  }

  /** Goes on with a batch that another lane began. */
  resume(batch: Batch): void {
    const id = this.freeIds.pop() ?? this.batches.length;
    this.batches[id] = batch;
    this.ends[id] = this.clock + batch.leftSeconds;
    this.finishes.push(this.ends[id], id);
    this.busy += batch.count;
    if (!batch.futile) this.running += batch.count;
  }

  /** Batches belong to no one pod. Each is taken to be spread over the pods that were there when it began. */
  jobsOf({ sinceSeconds, settings: { concurrency, warmUp } }: Member): Batch[] {
    const { batches, members } = this;
    const joined = members.map((member) => member.sinceSeconds).sort((a, b) => a - b);
    const weights = batches.map((batch) =>
      batch && batch.startedAt >= sinceSeconds ? batch.count / countUpTo(joined, batch.startedAt) : 0,
    );
    const slotShare = (concurrency * members.length) / this.slots;
    const drawn = this.host.chance.binomial(concurrency, (sum(weights) * slotShare) / concurrency);
    const least = this.busy - (this.slots - concurrency);
    const count = Math.min(this.busy, Math.max(least, drawn));
    const jobs = this.takeRunning(count, weights);
    const missing = count - sum(jobs.map((batch) => batch.count));
    const counts = missing > 0 ? batches.map((batch) => batch?.count ?? 0) : [];
    jobs.push(...this.takeRunning(missing, counts));
    return this.grain > 1 && !warmUp ? jobs.map((batch) => this.redrawn(batch)) : jobs;
  }

  /** The jobs of a batch all take one time. Those of a pod that stops get their own, or a kill would meet many or none. */
  private redrawn(batch: Batch): Batch {
    const { work, chance } = this.host;
    const doneSeconds = batch.workSeconds - batch.leftSeconds;
    if (batch.futile || batch.receives > 1 || doneSeconds < 0) return batch;
    batch.workSeconds = Math.max(doneSeconds, work.exceededBy(chance.uniform() * work.shareAbove(doneSeconds)));
    batch.leftSeconds = batch.workSeconds - doneSeconds;
    return batch;
  }

  /** Takes out the messages that wait. */
  takeWaiting(): Batch[] {
    const { line, host } = this;
    if (line.size === 0) return [];
    const batch = new Batch(line.size, line.arrivalOf(line.size / 2), host.work.meanSeconds);
    line.remove(line.size);
    return [batch];
  }

  oldestRunningSeconds(): number {
    let oldest = Infinity;
    for (const batch of this.batches)
      if (batch && batch.count > 0 && !batch.futile) oldest = Math.min(oldest, batch.arrivedAt);
    return oldest;
  }

  close(seconds: number): void {
    this.closeLine(seconds);
    for (const batch of this.batches) if (batch && !batch.futile) this.recordEnd(batch, seconds);
  }

  /** The messages of a running batch are settled, and its work goes on for nothing. Returns how many it held here. */
  abandon(batch: Batch): number {
    if (batch.futile || !this.batches.includes(batch)) return 0;
    this.recordEnd(batch, this.now);
    batch.futile = true;
    this.running -= batch.count;
    return batch.count;
  }

  /** Takes up to `count` jobs, from each batch by its weight. */
  private takeRunning(count: number, weights: number[]): Batch[] {
    const jobs: Batch[] = [];
    const whole = sum(weights);
    const offset = this.host.chance.uniform();
    for (let id = 0, passed = 0, taken = 0; id < weights.length && taken < count; id++) {
      const batch = this.batches[id];
      if (!batch || weights[id] === 0) continue;
      passed += weights[id];
      const part = Math.min(batch.count, Math.floor((passed * count) / whole + offset) - taken);
      if (part <= 0) continue;
      taken += part;
      batch.leftSeconds = this.ends[id] - this.clock;
      jobs.push(batch.split(part));
      this.busy -= part;
      if (!batch.futile) this.running -= part;
    }
    return jobs;
  }

  private get grain(): number {
    return Math.ceil(this.slots / this.mostBatches) || Infinity;
  }

  /** The jobs are taken to be spread evenly over the pods. */
  private speed(): number {
    const { busy } = this;
    if (busy === 0) return 1;
    const throttled = this.usefulSlots < this.slots ? this.usefulSlots / Math.max(busy, this.members.length) : 1;
    return Math.min(1, throttled, this.ceilingSlots / busy) / this.host.slowdown;
  }

  private runUntil(seconds: number): void {
    const { finishes } = this;
    for (;;) {
      const speed = this.speed();
      const finishAt = this.now + Math.max(0, finishes.keys[0] - this.clock) / speed;
      const to = Math.min(seconds, finishAt);
      this.countThrottling(to - this.now);
      if (this.busy > 0) this.workedSeconds += (to - this.now) * Math.min(1, this.busy / this.usefulSlots);
      this.clock += (to - this.now) * speed;
      this.now = to;
      if (finishAt > seconds + ROUNDING_SECONDS) return;
      this.finish(finishes.pop());
    }
  }

  private finish(id: number): void {
    const { outcome, now } = this;
    const batch = this.batches[id] as Batch;
    const { count } = batch;
    this.batches[id] = undefined;
    this.freeIds.push(id);
    if (count === 0) return;
    this.busy -= count;
    this.served += count / this.usefulSlots;
    const late = now - batch.arrivedAt > this.host.patienceSeconds;
    if (batch.futile || late) outcome.wastedSeconds += count * (now - batch.startedAt);
    if (!batch.futile) {
      this.running -= count;
      if (late) outcome.late += count;
      else outcome.completed += count;
      if (late && batch.workSeconds > this.host.patienceSeconds) outcome.hopeless += count;
      this.recordEnd(batch, now);
    }
    batch.count = 0;
    this.dropOverdue(now);
    this.fill();
  }

  private recordEnd({ count, arrivedAt, recorded }: Batch, seconds: number): void {
    if (!recorded && count > 0) this.host.record(count, arrivedAt, Number.NaN, seconds - arrivedAt);
  }

  private fill(joining?: Member): void {
    const { line, returned, host, grain } = this;
    while (this.busy < this.slots && line.size + returned.length > 0) {
      const most = Math.min(grain, this.slots - this.busy);
      if (returned.length > 0) {
        this.redeliver(most, joining);
        continue;
      }
      // A few slots wait for more to come free, or the batches would get ever smaller.
      if (3 * most < grain && most < line.size) return;
      const count = Math.min(most, line.size);
      const arrivedAt = line.arrivalOf(count / 2);
      line.remove(count);
      host.record(count, arrivedAt, this.now + host.pauseSeconds - arrivedAt, Number.NaN);
      // Independent draws would make a batch vary as much as one job does. These cover the distribution evenly.
      const share = grain === 1 ? host.chance.uniform() : host.chance.evenly();
      this.start(new Batch(count, arrivedAt, host.work.exceededBy(share)), joining);
    }
  }

  private redeliver(most: number, joining: Member | undefined): void {
    const [first] = this.returned;
    const { original } = first;
    if (original) first.count = original.futile ? 0 : Math.min(first.count, original.count);
    const batch = first.split(Math.min(most, first.count));
    if (first.count === 0) this.returned.shift();
    if (batch.count === 0) return;
    if (!batch.futile) this.returnedCount -= batch.count;
    batch.receives++;
    this.outcome.redelivered += batch.count;
    this.start(batch, joining);
  }

  /** The cold member that gets these jobs, if one does. */
  private takerOf(jobs: number): Member | undefined {
    const first = this.newcomers.at(0);
    if (first && this.now >= first.fromSeconds) {
      first.jobs -= jobs;
      if (first.jobs <= 0) this.newcomers.shift();
      return first.member;
    }
    const member = this.coldTaker(this.now);
    if (!member || member.jobsAhead <= 0) return member;
    member.jobsAhead -= jobs;
    return undefined;
  }

  private start(batch: Batch, joining: Member | undefined): void {
    const { now, host } = this;
    const member = joining ?? this.takerOf(batch.count);
    const warmUp = member && now < member.warmAtSeconds ? member.settings.warmUp : undefined;
    const seconds =
      member && warmUp ? coldSeconds(warmUp, now - member.sinceSeconds, batch.workSeconds) : batch.workSeconds;
    batch.startedAt = now;
    batch.leftSeconds = host.pauseSeconds + seconds;
    this.resume(batch);
    host.started(batch, batch.leftSeconds / this.speed());
  }
}
