import type { Pod } from "../../pods/pod.js";
import { reachesCpuLimit, usefulSlots, type WorkerSettings } from "../settings.js";
import type { Tally } from "../station.js";
import type { PodUse } from "../usage.js";
import type { Chance } from "./chance.js";
import { Cohorts } from "./cohorts.js";
import type { DrawnPeak } from "./peaks.js";
import type { WorkTimes } from "./work-times.js";

/** One life of the process in a pod. */
export class Member implements PodUse {
  lane: Lane | undefined = undefined;
  /** Whether it accepts more work. */
  taking = false;
  /** The slots that its CPU lets run at full speed. */
  usefulSlots: number;
  /** With its lane's totals for each useful slot, these give what it has done. */
  workedBalance = 0;
  servedBalance = 0;
  /** Present only if it keeps the memory that it has used. */
  peak: DrawnPeak | undefined = undefined;
  /** While it is cold: the long jobs that it has taken before its turn. */
  jobsAhead = 0;
  onDrained: ((seconds: number) => void) | undefined = undefined;
  readonly warmAtSeconds: number;

  constructor(
    readonly pod: Pod,
    public settings: WorkerSettings,
    readonly tally: Tally,
    readonly sinceSeconds: number,
  ) {
    const { warmUp } = settings;
    this.usefulSlots = usefulSlots(settings);
    this.warmAtSeconds = warmUp && pod.runningSinceSeconds > -Infinity ? sinceSeconds + warmUp.forSeconds : -Infinity;
  }

  get busySlots(): number {
    const { lane } = this;
    return lane ? (lane.running * this.settings.concurrency) / lane.slots : 0;
  }

  get keptSlots(): number {
    return this.peak?.keptSlots(this) ?? this.busySlots;
  }

  get workedSeconds(): number {
    return this.workedBalance + (this.lane ? this.usefulSlots * this.lane.workedSeconds : 0);
  }

  get served(): number {
    return this.servedBalance + (this.lane ? this.usefulSlots * this.lane.served : 0);
  }

  slowdownAt(seconds: number): number {
    const { warmUp } = this.settings;
    if (!warmUp || seconds >= this.warmAtSeconds) return 1;
    return 1 + ((warmUp.factor - 1) * (this.warmAtSeconds - seconds)) / warmUp.forSeconds;
  }
}

/** Messages that are treated as one: they arrived together, and take the same time. */
export class Batch {
  startedAt = Number.NaN;
  /** The work that is left, while it is handed from one lane to another. */
  leftSeconds = 0;
  receives = 1;
  /** Whether its latency is in the histogram already. */
  recorded = false;
  /** It holds slots, but no messages: it is a duplicate, or its messages are settled. */
  futile = false;
  /** For a duplicate, the batch whose visibility timeout ran out. */
  original: Batch | undefined = undefined;

  constructor(
    public count: number,
    readonly arrivedAt: number,
    public workSeconds: number,
  ) {}

  split(count: number): Batch {
    this.count -= count;
    const part = new Batch(count, this.arrivedAt, this.workSeconds);
    part.startedAt = this.startedAt;
    part.leftSeconds = this.leftSeconds;
    part.receives = this.receives;
    part.recorded = this.recorded;
    part.futile = this.futile;
    part.original = this.original;
    return part;
  }
}

/** What a station's lanes share, and where they report. */
export interface Host {
  readonly chance: Chance;
  /** For draws that only show in the results, so that looking changes nothing. */
  readonly looks: Chance;
  readonly work: WorkTimes;
  readonly now: number;
  throttledSeconds: number;
  /** How many times as long all work takes now. */
  readonly slowdown: number;
  /** The messages that may wait for each pod. More are refused. */
  readonly queueLimit: number;
  /** A message that has waited this long is dropped. */
  readonly lineSeconds: number;
  /** A job that ends later than this after its arrival has failed. */
  readonly patienceSeconds: number;
  /** A slot stands idle for this long before each job. */
  readonly pauseSeconds: number;

  /** How many samples of latency to take for these messages, of a step of this length. */
  samplesFor(count: number, seconds: number): number;
  /** `count` messages waited and took this long. Either time may be NaN. */
  record(count: number, arrivedAt: number, waitSeconds: number, latencySeconds: number): void;
  recordLongest(waitSeconds: number, latencySeconds: number): void;
  /** A batch got its slots, and will need them for about this long. */
  started(batch: Batch, seconds: number): void;
}

/** What became of a lane's messages, until the station has counted it. */
export class Outcome {
  completed = 0;
  refused = 0;
  /** They waited too long. */
  dropped = 0;
  /** They ran, but ended too late. */
  late = 0;
  /** The part of `late` whose work alone takes too long, so that no retry can succeed. */
  hopeless = 0;
  redelivered = 0;
  wastedSeconds = 0;

  clear(): void {
    this.completed =
      this.refused =
      this.dropped =
      this.late =
      this.hopeless =
      this.redelivered =
      this.wastedSeconds =
        0;
  }
}

/** What comes to a lane in one step. */
export class Inflow {
  count = 0;
  /** The arrivals a second, without their chance. */
  rate = 0;
  /** The variance of one line's arrivals, over their mean: 1 for Poisson arrivals, and 0 for even ones. */
  dispersion = 1;
}

/** Pods that are treated as one, with the messages that they hold and those that wait for them. */
export abstract class Lane {
  readonly members: Member[] = [];
  readonly line = new Cohorts();
  /** Messages that have come back to the queue. They go first. */
  readonly returned: Batch[] = [];
  readonly outcome = new Outcome();
  returnedCount = 0;
  /** The messages in slots. */
  running = 0;
  slots = 0;
  usefulSlots = 0;
  /** The most slots that the shared ceiling lets it run at full speed. */
  ceilingSlots = Infinity;
  /** The completions a second in the last step, without their chance. */
  throughput = 0;
  /** Totals for each useful slot. */
  workedSeconds = 0;
  served = 0;
  /** The members that are not yet warm. */
  protected cold: Member[] = [];

  constructor(protected readonly host: Host) {}

  abstract step(fromSeconds: number, toSeconds: number, inflow: Inflow): void;
  /** Takes arrivals that come at one instant. */
  abstract burst(seconds: number, count: number): void;
  /** Takes out the jobs that this member is running. */
  abstract jobsOf(member: Member, seconds: number): Batch[];
  /** When the oldest running job arrived, or Infinity. */
  abstract oldestRunningSeconds(seconds: number): number;
  /** Records what has not been recorded, at the end of the run. */
  abstract close(seconds: number): void;

  get held(): number {
    return this.running + this.line.size + this.returnedCount;
  }

  /** Whether its last step was drawn from a steady state. */
  get isSteady(): boolean {
    return false;
  }

  get isWarm(): boolean {
    return this.cold.length === 0;
  }

  add(member: Member): void {
    member.lane = this;
    this.members.push(member);
    this.count(member, 1);
    if (member.warmAtSeconds > -Infinity) this.cold.push(member);
  }

  remove(member: Member): void {
    member.lane = undefined;
    this.members.splice(this.members.lastIndexOf(member), 1);
    this.count(member, -1);
    if (this.cold.length > 0) this.cold = this.cold.filter((other) => other !== member);
  }

  /** Gives a member the same settings with another amount of CPU. */
  resize(member: Member, settings: WorkerSettings): void {
    this.count(member, -1);
    member.settings = settings;
    member.usefulSlots = usefulSlots(settings);
    this.count(member, 1);
  }

  comeBack(batch: Batch): void {
    this.returned.push(batch);
    if (!batch.futile) this.returnedCount += batch.count;
  }

  /** How many times as long the work takes because of cold members. */
  protected coldness(seconds: number): number {
    if (this.cold.length === 0) return 1;
    if (this.cold.some(({ warmAtSeconds }) => warmAtSeconds <= seconds))
      this.cold = this.cold.filter(({ warmAtSeconds }) => warmAtSeconds > seconds);
    let [jobs, work] = [this.usefulSlots, this.usefulSlots];
    for (const member of this.cold) {
      const turns = this.turnsOf(member, seconds);
      jobs += member.usefulSlots * (turns - 1);
      work += member.usefulSlots * (turns * member.slowdownAt(seconds) - 1);
    }
    return work / jobs;
  }

  /** How often a member's slot gets a job, beside a warm one. A slow slot is free less often, the more so the busier all are. */
  private turnsOf(member: Member, seconds: number): number {
    const pulls = this.host.queueLimit === Infinity;
    const busyShare = pulls && this.line.size === 0 ? Math.min(1, this.running / this.usefulSlots) : 1;
    return 1 / (1 + busyShare * (member.slowdownAt(seconds) - 1));
  }

  /** The cold member that gets the next job, if one does. */
  protected coldTaker(seconds: number): Member | undefined {
    const { cold, members } = this;
    const { chance } = this.host;
    while (cold.length > 0) {
      const member = cold.at(chance.below(members.length));
      if (!member || members.length === 1 || chance.uniform() < this.turnsOf(member, seconds)) return member;
    }
    return undefined;
  }

  /** For a time in which the running jobs are followed, and not drawn from a steady state. */
  protected countThrottling(seconds: number): void {
    const { members } = this;
    if (this.running > this.usefulSlots && members.length > 0 && reachesCpuLimit(members[0].settings))
      this.host.throttledSeconds += seconds * members.length;
  }

  /** Counts jobs that have ended, of which this share did so too late. Returns how many those are. */
  protected countEnded(count: number, lateShare: number): number {
    const { outcome } = this;
    const { chance, work, patienceSeconds } = this.host;
    const late = chance.binomial(count, lateShare);
    outcome.completed += count - late;
    outcome.late += late;
    if (late > 0) outcome.hopeless += chance.part(late, work.shareAbove(patienceSeconds) / lateShare, true);
    return late;
  }

  /** Drops the messages that have waited too long. */
  protected dropOverdue(seconds: number): number {
    const { line, host } = this;
    const cutoff = seconds - host.lineSeconds;
    const count = cutoff > 0 ? line.countUpTo(cutoff) : 0;
    if (count === 0) return 0;
    host.record(count, line.arrivalOf(count / 2), host.lineSeconds, host.lineSeconds);
    line.remove(count);
    this.outcome.dropped += count;
    return count;
  }

  /** Records the messages that still wait, at their age. */
  protected closeLine(seconds: number): void {
    const { line, host } = this;
    const samples = Math.min(line.size, 1000);
    for (let sample = 0, done = 0; sample < samples; sample++) {
      const count = Math.round(((sample + 1) * line.size) / samples) - done;
      const arrivedAt = line.arrivalOf(done + count / 2);
      host.record(count, arrivedAt, seconds - arrivedAt, seconds - arrivedAt);
      done += count;
    }
    for (const { count, arrivedAt, futile } of this.returned)
      if (!futile) host.record(count, arrivedAt, Number.NaN, seconds - arrivedAt);
  }

  private count(member: Member, sign: 1 | -1): void {
    this.slots += sign * member.settings.concurrency;
    this.usefulSlots = this.slots === 0 ? 0 : this.usefulSlots + sign * member.usefulSlots;
    member.workedBalance -= sign * member.usefulSlots * this.workedSeconds;
    member.servedBalance -= sign * member.usefulSlots * this.served;
  }
}
