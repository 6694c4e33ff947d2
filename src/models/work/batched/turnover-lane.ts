import { clamp } from "es-toolkit";
import { Batch, type Host, type Inflow, Lane, type Member } from "./lane.js";
import { type Held, Load, type Steady } from "./steady.js";
import type { SteadyStates } from "./steady-states.js";
import { STRIDE_SECONDS, Walk } from "./walk.js";

/** The jobs of a pod that stops are split into at most this many batches. */
export const LEAVING_BATCHES = 8;
/** After this many times its memory, nothing is left of a state. */
const FORGOTTEN = 8;
/** Work that takes no time still needs a capacity that is a number. */
const SHORTEST_JOB_SECONDS = 1e-6;

/**
 * A lane for jobs that are short beside a step, in which each slot turns over many times. While its line settles
 * quickly, each step is drawn from the steady state. Otherwise its length is followed as a random walk.
 */
export class TurnoverLane extends Lane {
  /** The pods that share the station's arrivals. */
  fleetPods = 1;
  /** Whether it gathers the steady pods of a service, each of which has a line of its own. */
  isShared = false;
  /** All the work, duplicates included, over that of the messages themselves. */
  workFactor = 1;
  /** How many times as long its jobs take because other lanes use the ceiling too. */
  crowding = 1;
  /** Whether it holds no backlog left from an earlier load. */
  private settled = true;
  /** What the last step was drawn from, if it was steady. */
  private steady: Steady | undefined;
  private wasSteady = false;
  private meanRunning = 0;
  private readonly deviation: Held = { running: 0, waiting: 0 };
  private readonly drawn: Held = { running: 0, waiting: 0 };
  private stretch = 1;
  private lastWaitSeconds = 0;
  /** The jobs that `coast` has counted ahead of the next step. */
  private coastedJobs = 0;
  private readonly load = new Load();
  private readonly walk: Walk;

  /** With `linePerPod`, each member has a line of its own, and only steady steps can be taken for several at once. */
  constructor(
    host: Host,
    private readonly states: SteadyStates,
    private readonly linePerPod: boolean,
  ) {
    super(host);
    this.walk = new Walk(this.load, host.chance, host.work);
  }

  override get isSteady(): boolean {
    return this.steady !== undefined && this.settled;
  }

  step(fromSeconds: number, toSeconds: number, inflow: Inflow): void {
    if (!this.stepSteadily(fromSeconds, toSeconds, inflow)) this.stepUnsettled(fromSeconds, toSeconds, inflow);
  }

  /** Does nothing, and returns false, if the line is not in a steady state. */
  stepSteadily(fromSeconds: number, toSeconds: number, inflow: Inflow): boolean {
    const { load, host, line, outcome, members } = this;
    const { chance } = host;
    const seconds = toSeconds - fromSeconds;
    this.wasSteady = this.steady !== undefined;
    this.steady = undefined;
    if (members.length === 0) return false;
    if (!this.linePerPod) this.fleetPods = members.length;
    this.takeLoad(fromSeconds, seconds, inflow);
    this.takeReturned(fromSeconds);
    if (!this.settled || (this.linePerPod && this.ceilingSlots < this.usefulSlots)) return false;
    const usedSeconds = this.linePerPod ? (seconds * members.length) / this.fleetPods : seconds;
    const steady = this.states.under(load, members[0], this.fleetPods, usedSeconds);
    if (!steady) return false;
    // A line that was steady under a heavier load has a backlog to work off first.
    const surplus = line.size === 0 ? 0 : line.size - inflow.rate * steady.waitExceededBy(0.001);
    if (load.utilization < 1 && surplus > this.lines * load.capacity * STRIDE_SECONDS.near) return false;
    this.steady = steady;
    this.stretch = steady.stretch;
    this.lastWaitSeconds = steady.meanWaitSeconds;

    host.throttledSeconds += steady.throttledShare * seconds * members.length;
    const { count } = inflow;
    const rate = inflow.rate * (1 - steady.refusedShare);
    const before = this.running + line.size;
    const { running, waiting } = this.drawHeld(steady, rate, seconds);
    let refused = chance.binomial(count, steady.refusedShare);
    // What an overloaded line gains, it does not turn away.
    if (load.utilization > 1 && refused > 0) refused = clamp(refused + before - running - waiting, 0, count);
    const held = Math.min(before + count - refused, running + waiting);
    const ended = before + count - refused - held;
    const late = this.countEnded(ended, steady.timedOutShare);
    const most = this.lines * load.capacity * seconds;
    const worked = load.utilization > 1 ? Math.min(ended, most) : ended;
    outcome.refused += refused;
    if (late > 0) outcome.wastedSeconds += this.wasteOf(Math.max(0, worked - ended + late), steady.timedOutShare);
    this.running = Math.min(held, running);
    if (line.size > 0) line.remove(line.size);
    line.push(toSeconds - (held - this.running) / (rate || 1), toSeconds, held - this.running);
    this.throughput = rate * (1 - steady.timedOutShare);
    // A line that turns messages away takes in fewer when it has much work, which evens out the work that it does.
    const room =
      load.slots +
      host.queueLimit * load.pods -
      (rate / this.lines) * (load.jobSeconds * steady.stretch + steady.meanWaitSeconds);
    const evened = steady.refusedShare > 0 ? clamp((room * steady.refusedShare) / (1 - steady.refusedShare), 0, 1) : 0;
    const spread = (1 - evened) * this.spreadOfWork(worked) - evened * (worked - Math.min(rate * seconds, most));
    this.addWork(worked, spread, seconds);
    this.recordSteady(steady, count - refused, fromSeconds, seconds);
    return true;
  }

  /** Whether its next step would be as its last, if the load stayed. */
  get canCoast(): boolean {
    const { steady, load, host } = this;
    const isSame =
      this.slots > 0 && load.slots * this.lines === this.slots && load.slowdown === host.slowdown * this.crowding;
    return steady?.refusedShare === 0 && this.settled && load.utilization < 1 && isSame && this.isWarm;
  }

  /** Counts the work of this many jobs into what its members have done, until the next step counts the real ones. */
  coast(jobs: number): void {
    const perSlot = (jobs - this.coastedJobs) / this.usefulSlots;
    this.workedSeconds += perSlot * this.load.jobSeconds * this.stretchInSlots;
    this.served += perSlot;
    this.coastedJobs = jobs;
  }

  burst(seconds: number, count: number): void {
    const { queueLimit } = this.host;
    const room = queueLimit === Infinity ? count : this.slots + queueLimit * this.members.length - this.held;
    const admitted = clamp(room, 0, count);
    this.outcome.refused += count - admitted;
    this.line.push(seconds, seconds, admitted);
    this.settled = false;
    this.startWaiting(seconds);
  }

  override add(member: Member): void {
    super.add(member);
    if (!this.linePerPod && this.line.size > 0) this.startWaiting(this.host.now);
  }

  /** Moves one member's share of the messages, with that member, to a lane that has a line for each pod. */
  moveTo(other: TurnoverLane, member: Member, seconds: number): void {
    const { chance } = this.host;
    const share = 1 / this.members.length;
    const running = Math.min(this.running, chance.round(this.running * share));
    const waiting = Math.min(this.line.size, chance.round(this.line.size * share));
    // In a full line every message waits about as long as the mean. In any other, some wait twice that.
    const oldestSeconds = this.lastWaitSeconds * (this.load.utilization < 1 ? 2 : 1);
    other.line.push(seconds - oldestSeconds, seconds, waiting);
    this.line.remove(waiting);
    this.running -= running;
    other.running += running;
    other.stretch = this.stretch;
    this.remove(member);
    other.add(member);
  }

  jobsOf(member: Member, seconds: number): Batch[] {
    const { chance, work, slowdown } = this.host;
    const { concurrency } = member.settings;
    const drawn = Math.min(this.running, chance.binomial(concurrency, this.running / this.slots));
    let left = this.members.length === 1 ? this.running : drawn;
    this.running -= left;
    const jobs: Batch[] = [];
    for (let batches = Math.min(left, LEAVING_BATCHES); batches > 0; batches--) {
      const workSeconds = work.runningExceededBy(chance.uniform());
      const wholeSeconds = workSeconds * member.slowdownAt(seconds);
      const done = chance.uniform();
      const startedAt = Math.max(0, seconds - done * wholeSeconds * slowdown * this.stretch);
      const batch = new Batch(Math.ceil(left / batches), Math.max(0, startedAt - this.lastWaitSeconds), workSeconds);
      batch.startedAt = startedAt;
      batch.leftSeconds = (1 - done) * wholeSeconds;
      batch.recorded = true;
      left -= batch.count;
      jobs.push(batch);
    }
    return jobs;
  }

  oldestRunningSeconds(seconds: number): number {
    if (this.running === 0) return Infinity;
    const { work, looks, patienceSeconds } = this.host;
    const age = work.ageExceededBy(looks.aboveLargest(this.running)) * this.load.slowdown * this.stretch;
    return Math.max(0, seconds - Math.min(patienceSeconds, age + this.lastWaitSeconds));
  }

  close(seconds: number): void {
    if (!this.isSteady) this.closeLine(seconds);
  }

  private get lines(): number {
    return this.linePerPod ? this.members.length : 1;
  }

  private takeLoad(fromSeconds: number, seconds: number, { rate, dispersion }: Inflow): void {
    const { load, host, lines } = this;
    load.pods = this.members.length / lines;
    load.slots = this.slots / lines;
    load.servers = (this.linePerPod ? this.usefulSlots : Math.min(this.usefulSlots, this.ceilingSlots)) / lines;
    load.slowdown = host.slowdown * this.crowding * this.coldness(fromSeconds + seconds / 2);
    const workSeconds = host.work.meanSeconds * this.workFactor * load.slowdown;
    load.jobSeconds = Math.max(SHORTEST_JOB_SECONDS, workSeconds + host.pauseSeconds);
    load.utilization = rate / lines / load.capacity;
    load.dispersion = dispersion;
  }

  /** They go first, so they are as good as running. */
  private takeReturned(seconds: number): void {
    if (this.returned.length === 0) return;
    for (const { count, arrivedAt, workSeconds, futile } of this.returned.splice(0)) {
      this.outcome.redelivered += count;
      if (futile) continue;
      this.host.record(count, arrivedAt, Number.NaN, seconds + workSeconds - arrivedAt);
      this.running += count;
    }
    this.returnedCount = 0;
  }

  /** The means come from Little's law. The deviation from them is kept for about as long as the lane remembers it. */
  private drawHeld(steady: Steady, rate: number, seconds: number): Held {
    const { load, host, slots, deviation, drawn } = this;
    const { chance } = host;
    const jobSeconds = host.work.meanLeftSeconds * load.slowdown * steady.stretch;
    const memorySeconds = Math.max(jobSeconds, steady.meanWaitSeconds > 0 ? load.settleSeconds / 2 : 0);
    if (!this.wasSteady || seconds > FORGOTTEN * memorySeconds || chance.exponential() * memorySeconds < seconds)
      steady.drawDeviation(deviation, this.members.length, chance);
    const target = Math.min(slots, rate * load.jobSeconds * steady.stretch);
    const lag = (this.wasSteady ? this.meanRunning : this.running) - target;
    this.meanRunning = seconds > FORGOTTEN * jobSeconds ? target : target + lag * Math.exp(-seconds / jobSeconds);
    drawn.running = clamp(chance.round(this.meanRunning + deviation.running), 0, slots);
    const waiting = rate * steady.meanWaitSeconds + deviation.waiting;
    drawn.waiting = waiting > 1e-6 ? Math.min(chance.round(waiting), host.queueLimit * this.members.length) : 0;
    return drawn;
  }

  /** How far the work of this many jobs lies from its mean, in jobs. */
  private spreadOfWork(jobs: number): number {
    const { chance, work } = this.host;
    return Math.sqrt(jobs * work.variability) * chance.normal();
  }

  private addWork(jobs: number, spread: number, seconds: number): void {
    const slotSeconds = Math.max(0, jobs + spread) * this.load.jobSeconds * this.stretchInSlots;
    this.workedSeconds += Math.min(seconds + this.load.jobSeconds, slotSeconds / this.usefulSlots);
    this.served += jobs / this.usefulSlots;
  }

  /** A job that the ceiling slows uses CPU all the while. One that its CPU limit slows does not. */
  private get stretchInSlots(): number {
    return this.ceilingSlots < this.usefulSlots ? Math.max(1, (this.stretch * this.usefulSlots) / this.slots) : 1;
  }

  /** The jobs that end too late are the longest ones. */
  private wasteOf(jobs: number, share: number): number {
    const { work } = this.host;
    const longer = share < 0.5 ? Math.max(1, work.workAbove(work.exceededBy(share)) / share) : 1;
    return jobs * this.load.jobSeconds * this.stretch * longer;
  }

  private recordSteady(steady: Steady, count: number, fromSeconds: number, seconds: number): void {
    if (count === 0) return;
    const { host, load } = this;
    const { chance, work, pauseSeconds } = host;
    const pause = steady === this.states.formulas ? pauseSeconds : 0;
    let left = count;
    const all = host.samplesFor(count, seconds);
    for (let samples = all; samples > 0; samples--) {
      const weight = Math.ceil(left / samples);
      const share = chance.evenly();
      const at = fromSeconds + (seconds * (samples - 0.5)) / all;
      const wait = steady.waitExceededBy(share);
      const inSlot = (steady.drawLatency(share, wait, chance) - wait) * this.slowdownOfOne(at);
      host.record(weight, at, pause + wait, pause + wait + inSlot);
      left -= weight;
    }
    const above = chance.aboveLargest(count);
    // Long waits come in runs, so there are fewer chances of the longest than there are messages.
    const runs = Math.min(0.999, above / Math.min(1, Math.max(0.001, (1 - load.utilization) ** 2)));
    const wait = steady.meanWaitSeconds > 0 ? steady.waitExceededBy(runs) : 0;
    const longestWork = work.exceededBy(above) * load.slowdown * steady.stretch;
    host.recordLongest(pause + wait, pause + Math.max(wait + load.jobSeconds, steady.meanWaitSeconds + longestWork));
  }

  /** One job's slowdown, over the mean of the lane's. */
  private slowdownOfOne(seconds: number): number {
    if (this.cold.length === 0 || this.members.length === 1) return 1;
    return ((this.coldTaker(seconds)?.slowdownAt(seconds) ?? 1) * this.host.slowdown) / this.load.slowdown;
  }

  private startWaiting(seconds: number): void {
    const count = clamp(this.slots - this.running, 0, this.line.size);
    this.takeLoad(seconds, 0, NO_INFLOW);
    this.start(count, seconds, 0, this.running + count, this.running + count);
  }

  /** Follows the number of messages in the lane through a step, stride by stride. */
  private stepUnsettled(fromSeconds: number, toSeconds: number, inflow: Inflow): void {
    const { load, host, line, walk, outcome } = this;
    this.settled = false;
    this.throughput = 0;
    if (this.members.length === 0) {
      line.push(fromSeconds, toSeconds, inflow.count);
      this.dropOverdue(toSeconds);
      return;
    }
    load.servers = Math.min(load.servers, this.ceilingSlots);
    walk.prepare(inflow, host.queueLimit * load.pods);
    const completedBefore = outcome.completed;
    for (let leftSeconds = toSeconds - fromSeconds, left = inflow.count; leftSeconds > 0; ) {
      const seconds = walk.strideSeconds(this.running + line.size, leftSeconds);
      const arrivals = host.chance.part(left, seconds / leftSeconds, inflow.dispersion > 0.5);
      this.stride(toSeconds - leftSeconds, seconds, arrivals);
      left -= arrivals;
      leftSeconds -= seconds;
    }
    const completed = outcome.completed - completedBefore;
    const failedShare = outcome.late / (completed + outcome.late) || 0;
    const isWhole = toSeconds - fromSeconds >= STRIDE_SECONDS.near;
    const ending = walk.wentIdle ? Math.min(inflow.rate, load.capacity) : load.capacity;
    this.throughput = isWhole && line.size > 0 ? completed / (toSeconds - fromSeconds) : ending * (1 - failedShare);
  }

  private stride(at: number, seconds: number, arrivals: number): void {
    const { load, line, outcome, walk } = this;
    const before = this.running + line.size;
    const firstWait = Math.max(0, at - line.oldestSeconds);
    walk.stride(before, arrivals, seconds);
    const { after, refused, able, wentIdle } = walk;
    const ended = before + arrivals - refused - after;
    line.push(at, at + seconds, arrivals - refused);
    const lateShare = this.start(clamp(line.size - (after - load.slots), 0, line.size), at, seconds, before, after);
    // Those that would have started too late are dropped, and the next ones take their place.
    const early = walk.overshootSeconds(firstWait, at + seconds - line.oldestSeconds, this.host.lineSeconds, seconds);
    const atLimit = this.dropOverdue(at + seconds + early) > 0 || walk.wasFull;
    this.settled = wentIdle || (atLimit && walk.drift > 0);
    this.running -= ended;
    const late = this.countEnded(ended, lateShare);
    outcome.refused += refused;
    if (late > 0) outcome.wastedSeconds += this.wasteOf(late, lateShare);
    this.countThrottling(seconds);
    this.addWork(ended, wentIdle ? this.spreadOfWork(ended) : able - ended, seconds);
  }

  /** Moves messages from the line to slots, evenly over this time. Returns the share of them that will end too late. */
  private start(count: number, at: number, seconds: number, before: number, after: number): number {
    const { host, line, load, walk } = this;
    const { chance, work, patienceSeconds, pauseSeconds, lineSeconds } = host;
    const { servers, slots, capacity, slowdown } = load;
    this.stretch = Math.max(1, Math.min(slots, (before + after) / 2) / servers);
    if (count === 0) return 0;
    const samples = host.samplesFor(count, Math.max(seconds, count / capacity));
    let done = 0;
    let lateShare = 0;
    let longest = Math.max(at - line.oldestSeconds, at + seconds - line.arrivalOf(count - 0.5));
    for (let sample = 0; sample < samples; sample++) {
      const weight = Math.round(((sample + 1) * count) / samples) - done;
      const along = (done + weight * chance.uniform()) / count;
      const detour = walk.detour(along, seconds);
      const held = before + along * (after - before) + detour;
      const arrivedAt = line.arrivalOf(along * count);
      let wait = seconds === 0 || held > slots ? at + along * seconds - arrivedAt + detour / capacity : 0;
      if (wait > lineSeconds) wait = lineSeconds - walk.belowLimitSeconds(seconds);
      wait = host.queueLimit > 0 ? Math.max(0, wait) : 0;
      const slower = Math.max(1, Math.min(slots, held) / servers) * slowdown * this.slowdownOfOne(at);
      const inSlot = slower * work.exceededBy(chance.evenly());
      host.record(weight, arrivedAt, pauseSeconds + wait, pauseSeconds + wait + inSlot);
      if (patienceSeconds < Infinity)
        lateShare += (weight / count) * work.shareAbove((patienceSeconds - wait) / slower);
      longest = Math.max(longest, wait);
      this.lastWaitSeconds = wait;
      done += weight;
    }
    longest = Math.min(lineSeconds, longest);
    const longestWork = work.exceededBy(chance.aboveLargest(count)) * slowdown * this.stretch;
    host.recordLongest(longest, Math.max(longest + load.jobSeconds, this.lastWaitSeconds + longestWork));
    line.remove(count);
    this.running += count;
    return lateShare;
  }
}

const NO_INFLOW: Inflow = { count: 0, rate: 0, dispersion: 1 };
