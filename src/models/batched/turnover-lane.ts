import { Batch, type Host, type Inflow, Lane, type Member } from "./lane.js";
import { Load, type Steady } from "./steady.js";
import type { SteadyStates } from "./steady-states.js";

/** The steps of a line that has not settled: near its ends, and far from them. */
const STEP_SECONDS = { shortest: 0.02, near: 1, far: 5 };
/** The jobs of a pod that stops are split into at most this many batches. */
export const LEAVING_BATCHES = 8;
/** Work that takes no time still needs a capacity that is a number. */
const SHORTEST_JOB_SECONDS = 1e-6;

/**
 * A lane for jobs that are short beside a step, in which each slot turns over many times. While its line settles
 * quickly, each step is drawn from the steady state. Otherwise its length is followed as a random walk.
 */
export class TurnoverLane extends Lane {
  /** The pods that share the station's arrivals. */
  fleetPods = 1;
  /** All the work, duplicates included, over that of the messages themselves. */
  workFactor = 1;
  /** Whether it holds no backlog left from an earlier load. */
  private settled = true;
  /** What the last step was drawn from, if it was steady. */
  private steady: Steady | undefined;
  private stretch = 1;
  private lastWaitSeconds = 0;
  private readonly load = new Load();

  /** With `linePerPod`, each member has a line of its own, and only steady steps can be taken for several at once. */
  constructor(
    host: Host,
    private readonly states: SteadyStates,
    private readonly linePerPod: boolean,
  ) {
    super(host);
  }

  /** Whether its last step was drawn from the steady state. */
  get isSteady(): boolean {
    return this.steady !== undefined && this.settled;
  }

  step(fromSeconds: number, toSeconds: number, inflow: Inflow): void {
    if (!this.stepSteadily(fromSeconds, toSeconds, inflow)) this.walk(fromSeconds, toSeconds, inflow);
  }

  /** Does nothing, and returns false, if the line is not in a steady state. */
  stepSteadily(fromSeconds: number, toSeconds: number, inflow: Inflow): boolean {
    const { load, host, line, outcome, members } = this;
    const { chance } = host;
    const seconds = toSeconds - fromSeconds;
    this.steady = undefined;
    if (members.length === 0) return false;
    if (!this.linePerPod) this.fleetPods = members.length;
    this.takeLoad(fromSeconds, seconds, inflow);
    this.takeReturned(fromSeconds);
    if (!this.settled || (this.linePerPod && this.ceilingSlots < this.usefulSlots)) return false;
    const usedSeconds = this.linePerPod ? (seconds * members.length) / this.fleetPods : seconds;
    const steady = this.states.under(load, members[0].settings, this.fleetPods, usedSeconds);
    if (!steady) return false;
    // A line that was steady under a heavier load has a backlog to work off first.
    const surplus = line.size - inflow.rate * steady.waitExceededBy(0.001);
    if (load.utilization < 1 && surplus > this.lines * load.capacity * STEP_SECONDS.near) return false;
    this.steady = steady;
    this.stretch = steady.stretch;
    this.lastWaitSeconds = steady.meanWaitSeconds;

    const { count } = inflow;
    const rate = inflow.rate * (1 - steady.refusedShare);
    const before = this.running + line.size;
    const meanRunning = Math.min(this.slots, rate * load.jobSeconds * steady.stretch);
    const waiting = steady.meanWaitSeconds > 0 ? this.drawWaiting(steady, rate) : 0;
    const running =
      waiting > 0 && this.lines === 1 && !this.states.podsHoldUp ? this.slots : this.drawRunning(meanRunning, seconds);
    let refused = chance.binomial(count, steady.refusedShare);
    // What an overloaded line gains, it does not turn away.
    if (load.utilization > 1 && refused > 0) refused = clamp(refused + before - running - waiting, 0, count);
    const held = Math.min(before + count - refused, running + waiting);
    const ended = before + count - refused - held;
    const late = chance.binomial(ended, steady.timedOutShare);
    const worked = Math.min(ended, this.lines * load.capacity * seconds * (load.utilization > 1 ? 1 : Infinity));
    outcome.refused += refused;
    outcome.late += late;
    outcome.completed += ended - late;
    if (late > 0) outcome.wastedSeconds += this.wasteOf(Math.max(0, worked - ended + late), steady.timedOutShare);
    this.running = Math.min(held, running);
    line.remove(line.size);
    line.push(toSeconds - (held - this.running) / (rate || 1), toSeconds, held - this.running);
    this.throughput = rate * (1 - steady.timedOutShare);
    this.addWork(worked, this.spreadOfWork(worked), seconds);
    this.recordSteady(steady, count - refused, fromSeconds, seconds);
    return true;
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
    if (waiting > 0) other.line.push(seconds - 2 * this.lastWaitSeconds, seconds, waiting);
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
    load.slowdown = host.slowdown * this.coldness(fromSeconds + seconds / 2);
    const workSeconds = host.work.meanSeconds * this.workFactor * load.slowdown;
    load.jobSeconds = Math.max(SHORTEST_JOB_SECONDS, workSeconds + host.pauseSeconds);
    load.utilization = rate / lines / load.capacity;
    load.dispersion = dispersion;
  }

  /** They go first, so they are as good as running. */
  private takeReturned(seconds: number): void {
    if (this.returned.length === 0) return;
    for (const { count, arrivedAt, workSeconds } of this.returned.splice(0)) {
      this.host.record(count, arrivedAt, Number.NaN, seconds + workSeconds - arrivedAt);
      this.outcome.redelivered += count;
      this.running += count;
    }
    this.returnedCount = 0;
  }

  /** Some of the jobs that ran a step ago still run. */
  private drawRunning(mean: number, seconds: number): number {
    const { chance, work } = this.host;
    const turns = seconds / (work.meanLeftSeconds * this.load.slowdown * this.stretch);
    const kept = turns < 8 ? Math.exp(-turns) : 0;
    const fresh = mean * (1 - kept);
    const peakedness = 1 + (this.states.dispersion - 1) * work.overlap;
    const drawn = chance.poisson(fresh);
    const started =
      peakedness === 1 ? drawn : chance.round(fresh + (drawn - fresh) * Math.sqrt(Math.max(0, peakedness)));
    // Lines that are often full vary less than Poisson's law says, or cutting the count off would lower its mean.
    const spare = Math.min(1, (this.slots - mean) / (2 * Math.sqrt(mean) || 1));
    const count = chance.binomial(this.running, kept) + started;
    return clamp(spare < 1 && this.lines > 1 ? chance.round(mean + (count - mean) * spare) : count, 0, this.slots);
  }

  /** By Little's law. A few lines are drawn, and stand for the rest. */
  private drawWaiting(steady: Steady, rate: number): number {
    const { chance, queueLimit } = this.host;
    const lines = this.states.podsHoldUp ? this.members.length : this.lines;
    const draws = Math.min(lines, 4);
    let deviation = 0;
    for (let draw = 0; draw < draws; draw++)
      deviation += steady.waitExceededBy(chance.uniform()) - steady.meanWaitSeconds;
    const seconds = steady.meanWaitSeconds + deviation / Math.sqrt(lines * draws);
    return clamp(chance.round(rate * seconds), 0, queueLimit * this.members.length);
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
    for (let samples = host.samplesFor(count, seconds); samples > 0; samples--) {
      const weight = Math.ceil(left / samples);
      const [share, at] = [chance.uniform(), fromSeconds + (seconds * (samples - 0.5)) / (samples + 0.5)];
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
    this.start(count, seconds, 0, this.running + count, this.running + count, 0);
  }

  /** Follows the number of messages in the lane through a step, in shorter steps. */
  private walk(fromSeconds: number, toSeconds: number, { count, rate, dispersion }: Inflow): void {
    const { load, host, line } = this;
    this.settled = false;
    this.throughput = 0;
    if (this.members.length === 0) {
      line.push(fromSeconds, toSeconds, count);
      this.dropOverdue(toSeconds);
      return;
    }
    load.servers = Math.min(load.servers, this.ceilingSlots);
    const { servers, capacity, slots } = load;
    const serviceDispersion = slots > servers + 1 ? 1 : host.work.dispersionOver(15 / load.slowdown);
    const variance = rate * dispersion + capacity * serviceDispersion;
    const drift = rate - capacity;
    const top = host.queueLimit === Infinity ? Infinity : slots + host.queueLimit * load.pods;
    // A walk that turns back this far below the servers is above them for the share of time that Erlang's C gives.
    const peakedness = Math.max(0, 1 + (dispersion - 1) * host.work.overlap);
    const floor = clamp(servers - 1.25 * Math.sqrt(servers * peakedness), 0, rate * load.jobSeconds);
    const near = clamp((top - floor) ** 2 / (9 * variance), STEP_SECONDS.near / 4, STEP_SECONDS.near);
    const completedBefore = this.outcome.completed;
    for (let at = fromSeconds, left = count; at < toSeconds; ) {
      const held = this.running + line.size;
      const ahead = drift < 0 ? held - Math.min(servers, held) : top - held;
      const isFar = Math.min(held - servers, top - held) > 3 * Math.sqrt(variance * STEP_SECONDS.far);
      const isDriven = ahead * Math.abs(drift) > 2 * variance;
      const seconds = Math.min(isFar ? STEP_SECONDS.far : near, isDriven ? ahead / Math.abs(drift) : Infinity);
      const until =
        at + Math.max(STEP_SECONDS.shortest, seconds) * 1.2 >= toSeconds
          ? toSeconds
          : at + Math.max(STEP_SECONDS.shortest, seconds);
      const arrivals = host.chance.part(left, (until - at) / (toSeconds - at), dispersion > 0.5);
      this.walkOnce(at, until - at, arrivals, rate, serviceDispersion, variance, floor, top);
      left -= arrivals;
      at = until;
    }
    this.throughput = this.settled
      ? Math.min(rate, capacity)
      : (this.outcome.completed - completedBefore) / (toSeconds - fromSeconds);
  }

  private walkOnce(
    at: number,
    seconds: number,
    arrivals: number,
    rate: number,
    serviceDispersion: number,
    variance: number,
    floor: number,
    top: number,
  ): void {
    const { load, host, line, outcome } = this;
    const { chance } = host;
    const { capacity, jobSeconds } = load;
    const before = this.running + line.size;
    // While slots are still filling, fewer jobs end than the capacity allows.
    const slack =
      before < floor
        ? Math.min(
            seconds * capacity,
            (floor - before) ** 2 / (2 * jobSeconds) / Math.max(rate - before / jobSeconds, 1e-9),
          )
        : 0;
    const able = capacity * seconds - Math.min(slack, ((seconds * (floor - before)) / jobSeconds) * +(slack > 0));
    const change = arrivals - able - Math.sqrt(able * serviceDispersion) * chance.normal();
    // The lowest and the highest point of a Brownian path between two known ends.
    const reach = Math.sqrt(change * change + 2 * variance * seconds * chance.exponential());
    const idle = Math.max(0, Math.min(floor, before) - (before + (change - reach) / 2));
    const rise = top === Infinity ? 0 : Math.sqrt(change * change + 2 * variance * seconds * chance.exponential());
    const over = Math.max(0, before + (change + rise) / 2 - Math.max(top, before));
    const refused = over > 0 ? Math.min(arrivals, chance.round(over)) : 0;
    const after = clamp(
      chance.round(before + change + idle - refused),
      0,
      Math.min(Math.max(top, before), before + arrivals - refused),
    );
    const ended = before + arrivals - refused - after;
    this.settled = idle > 0 || after <= floor || (over > 0 && rate > capacity);
    outcome.refused += refused;
    line.push(at, at + seconds, arrivals - refused);
    const started = clamp(line.size - Math.max(0, after - load.slots), 0, line.size);
    // Those that would start too late are dropped, and the next ones start in their place.
    const lateShare = this.start(started, at, seconds, before, after, variance, rate);
    const dropped = this.dropOverdue(at + seconds);
    if (dropped > 0 && rate > capacity) this.settled = true;
    this.running -= ended;
    const late = chance.binomial(ended, lateShare);
    outcome.late += late;
    outcome.completed += ended - late;
    if (late > 0) outcome.wastedSeconds += this.wasteOf(late, lateShare);
    this.addWork(Math.min(ended, able), idle > 0 ? 0 : able - Math.min(ended, able), seconds);
  }

  /** Moves messages from the line to slots, evenly over this time. Returns the share of them that will end too late. */
  private start(
    count: number,
    at: number,
    seconds: number,
    before: number,
    after: number,
    variance: number,
    rate = 0,
  ): number {
    const { host, line, load } = this;
    const { chance, work, patienceSeconds, pauseSeconds, lineSeconds } = host;
    const { servers, slots, capacity, slowdown } = load;
    this.stretch = Math.max(1, Math.min(slots, (before + after) / 2) / servers);
    if (count === 0) return 0;
    const samples = host.samplesFor(count, Math.max(seconds, count / capacity));
    let [done, lateShare, longest] = [0, 0, 0];
    for (let sample = 0; sample < samples; sample++) {
      const weight = Math.round(((sample + 1) * count) / samples) - done;
      const along = (done + weight * chance.uniform()) / count;
      const detour = Math.sqrt(variance * seconds * along * (1 - along)) * chance.normal();
      const held = before + along * (after - before) + detour;
      const arrivedAt = line.arrivalOf(along * count);
      let wait = seconds === 0 || held > slots ? Math.max(0, at + along * seconds - arrivedAt + detour / capacity) : 0;
      // At the limit, the wait keeps returning to it from a little below.
      if (wait > lineSeconds)
        wait = Math.max(
          0,
          lineSeconds -
            chance.exponential() *
              Math.min(
                Math.sqrt(variance * seconds) / capacity,
                variance / (2 * capacity * Math.max(1e-9, rate - capacity)),
              ),
        );
      const slower = Math.max(1, Math.min(slots, held) / servers) * slowdown * this.slowdownOfOne(at);
      host.record(
        weight,
        arrivedAt,
        pauseSeconds + wait,
        pauseSeconds + wait + slower * work.exceededBy(chance.uniform()),
      );
      if (patienceSeconds < Infinity)
        lateShare += (weight / count) * work.shareAbove((patienceSeconds - wait) / slower);
      longest = Math.max(longest, wait);
      this.lastWaitSeconds = wait;
      done += weight;
    }
    longest = Math.min(
      lineSeconds,
      Math.max(longest, at - line.oldestSeconds, at + seconds - line.arrivalOf(count - 0.5)),
    );
    const longestWork = work.exceededBy(chance.aboveLargest(count)) * slowdown * this.stretch;
    host.recordLongest(longest, Math.max(longest + load.jobSeconds, this.lastWaitSeconds + longestWork));
    line.remove(count);
    this.running += count;
    return lateShare;
  }
}

const NO_INFLOW: Inflow = { count: 0, rate: 0, dispersion: 1 };

function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}
