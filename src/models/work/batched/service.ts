import { Phase } from "../../phase.js";
import type { ServiceSettings } from "../service-settings.js";
import { type Demand, usefulSlots, type WorkerSettings } from "../settings.js";
import { Attempts } from "./attempts.js";
import type { BatchedContext } from "./context.js";
import { DrainingStation } from "./draining-station.js";
import { type Batch, Inflow, type Lane, type Member, Outcome } from "./lane.js";
import { hasLongJobs } from "./queue.js";
import { SlotLane } from "./slot-lane.js";
import { chanceOfWaiting, Load } from "./steady.js";
import { nearestPowerOfTwo, SteadyStates } from "./steady-states.js";
import { TurnoverLane } from "./turnover-lane.js";
import type { WorkTimes } from "./work-times.js";

/** A pod that completes fewer requests a second than this never has a line that settles within a step. */
const SLOW_POD_PER_SECOND = 3;
/** Retries come a step after their failure at the soonest, so steps are this short while many fail, or may. */
const RETRY_STEP_SECONDS = 0.5;
/** A short step can see no failure by chance, so the steps stay short for this long after the last sign of strain. */
const STRAIN_SECONDS = 5;
const BUNCH_STEP_SECONDS = 0.05;
/** How often in a mean work time `leastBusy` looks at slow pods. */
const LEVELINGS_PER_JOB = 20;
const MANY_FAIL = 0.01;
const NEARLY_FULL = 0.95;

/** Whether a service's pods are followed batch by batch, each by itself. */
export function hasSlowPods(work: WorkTimes, workers: WorkerSettings[]): boolean {
  return hasLongJobs(work) || workers.some((worker) => usefulSlots(worker) < SLOW_POD_PER_SECOND * work.meanSeconds);
}

/**
 * A load balancer and its clients. Each pod has a line of its own, but the warm pods whose lines are steady share one
 * lane. `leastBusy` keeps the lines of quick pods level, so there they are all one line.
 */
export class BatchedService extends DrainingStation {
  private readonly states: SteadyStates;
  private readonly attempts: Attempts;
  private readonly slow: boolean;
  private readonly pooled: TurnoverLane | undefined;
  /** The lane that the steady pods of each target share. */
  private readonly shared = new Map<WorkerSettings, TurnoverLane>();
  /** The pods that get requests, whether or not they still take them. */
  private readonly endpoints = new Set<Member>();
  private takers = 0;
  private turn = 0;
  private movedAsOne = false;
  private readonly share = new Inflow();
  private readonly whole = new Load();
  private readonly ended = new Outcome();
  private readonly span = { fromSeconds: 0, toSeconds: 0 };
  private strainedUntilSeconds = -Infinity;
  /** Until then, the retries of a burst come back in bunches. */
  private bunchedUntilSeconds = -Infinity;

  constructor(
    private readonly settings: ServiceSettings,
    demand: Demand,
    context: BatchedContext,
  ) {
    super(demand, context);
    const { balancing, queueLimit, timeoutSeconds = Infinity, networkSeconds, retries } = settings;
    this.queueLimit = queueLimit;
    this.patienceSeconds = timeoutSeconds - networkSeconds;
    this.lineSeconds = this.patienceSeconds;
    this.attempts = new Attempts(retries, networkSeconds, this.chance, this.failedBy);
    this.slow = hasSlowPods(this.work, context.workers);
    const most = { random: 1, roundRobin: 16, leastBusy: 64 }[balancing];
    const pilotPods = (pods: number): number => nearestPowerOfTwo(pods, most, balancing === "leastBusy" ? 3 : 1);
    const podsHoldUp = balancing === "leastBusy";
    this.states = new SteadyStates(this, demand, context, { podsHoldUp, pilotPods });
    this.pooled = podsHoldUp && !this.slow ? new TurnoverLane(this, this.states, false) : undefined;
    if (this.pooled) this.lanes.push(this.pooled);
  }

  get visible(): number {
    return this.waiting;
  }

  get inFlight(): number {
    return this.running;
  }

  override nextStop(limitSeconds: number): number {
    const { now, slow, settings, work } = this;
    let seconds = slow && settings.balancing === "leastBusy" ? work.meanSeconds / LEVELINGS_PER_JOB : Infinity;
    if (this.attempts.count > 1 && (now < this.strainedUntilSeconds || this.takers < this.endpoints.size))
      seconds = Math.min(seconds, RETRY_STEP_SECONDS);
    if (now < this.bunchedUntilSeconds && this.backingOff > 0) seconds = Math.min(seconds, BUNCH_STEP_SECONDS);
    return super.nextStop(Math.min(limitSeconds, now + seconds));
  }

  /** Only a request's last attempt has a latency, which includes the earlier ones. */
  override record(count: number, arrivedAt: number, waitSeconds: number, latencySeconds: number): void {
    const { patienceSeconds } = this;
    const attempt = this.attempts.count > 1 ? this.attempts.draw() : undefined;
    const timeouts = attempt?.earlierSeconds ? this.chance.round(attempt.earlierSeconds / patienceSeconds) : 0;
    const before = (attempt?.pausedSeconds ?? 0) + (timeouts > 0 ? timeouts * patienceSeconds : 0);
    const triesAgain = attempt?.isLast === false && latencySeconds >= patienceSeconds;
    const latency = before + Math.min(patienceSeconds, latencySeconds) + this.settings.networkSeconds;
    const wait = timeouts > 0 ? Number.NaN : before + Math.min(patienceSeconds, waitSeconds);
    super.record(count, arrivedAt - before, wait, triesAgain ? Number.NaN : latency);
  }

  override recordLongest(waitSeconds: number, latencySeconds: number): void {
    const { patienceSeconds, settings } = this;
    super.recordLongest(
      Math.min(patienceSeconds, waitSeconds),
      Math.min(patienceSeconds, latencySeconds) + settings.networkSeconds,
    );
  }

  protected move(fromSeconds: number, toSeconds: number): void {
    const { inflow, share, span, chance, takers, lanes } = this;
    span.fromSeconds = fromSeconds;
    span.toSeconds = toSeconds;
    const retried = this.attempts.send(inflow.count, toSeconds);
    this.retried += retried;
    const wholeRate = inflow.rate + retried / Math.max(BUNCH_STEP_SECONDS, toSeconds - fromSeconds);
    const takenShare = this.takenShare(wholeRate);
    let left = this.turnAway(inflow.count + retried, takenShare);
    const rate = wholeRate * takenShare;
    const byChance = this.settings.balancing === "random";
    const thinned = byChance ? 1 + (inflow.dispersion - 1) / takers : inflow.dispersion / takers;
    share.dispersion = this.pooled ? inflow.dispersion : thinned;
    const wanted = rate * this.work.meanSeconds * this.slowdown;
    this.shareNodes(wanted / (takers || 1));
    let slots = 0;
    for (const lane of lanes) slots += lane.usefulSlots;
    this.shareCeiling(wanted, slots);
    const levels = this.slow && this.settings.balancing === "leastBusy" ? this.level(left) : undefined;
    const dealt = left;
    // A lane that breaks up adds its pods' own lanes at the end, where this loop then finds them.
    for (let index = 0, pods = takers; index < lanes.length; index++) {
      const lane = lanes[index];
      const own = lane.members.length;
      if (own === 0) continue;
      const before = takers - pods;
      share.count =
        levels?.[index] ??
        (byChance
          ? chance.part(left, own / pods, true)
          : this.dealtTo(before + own, dealt) - this.dealtTo(before, dealt));
      share.rate = (rate * own) / takers;
      if (lane instanceof TurnoverLane) lane.fleetPods = takers;
      if (lane instanceof TurnoverLane && lane.isShared) {
        if (!lane.stepSteadily(fromSeconds, toSeconds, share)) {
          for (const member of lane.members.toReversed())
            lane.moveTo(this.addLane() as TurnoverLane, member, fromSeconds);
          continue;
        }
      } else lane.step(fromSeconds, toSeconds, share);
      left -= share.count;
      pods -= own;
      this.collect(lane);
    }
    if (!byChance) this.turn = (this.turn + dealt) % (takers || 1);
    this.movedAsOne = super.areAlike();
    const isStrained = wanted > NEARLY_FULL * slots || retried + this.ended.refused > MANY_FAIL * inflow.count + 1;
    if (isStrained) this.strainedUntilSeconds = toSeconds + STRAIN_SECONDS;
    this.endAttempts();
    if (lanes.length > this.shared.size && !this.pooled) this.regroup();
  }

  override step(toSeconds: number, fedCount: number, fedRate: number): void {
    const { failedBy, now } = this;
    const before = failedBy.refused + failedBy.stoppedPod;
    super.step(toSeconds, fedCount, fedRate);
    this.endAttempts();
    if (!this.context.passages) return;
    // Requests that no pod let in have no latency, but their journey ends here.
    const turnedAway = failedBy.refused + failedBy.stoppedPod - before;
    const samples = this.samplesFor(turnedAway, toSeconds - now);
    const seconds = this.attempts.lastPausedSeconds + this.settings.networkSeconds;
    for (let sample = 0; sample < samples; sample++)
      this.context.passages.add(
        turnedAway / samples,
        now + ((sample + 0.5) / samples) * (toSeconds - now),
        seconds,
        true,
        false,
      );
  }

  protected burst(count: number): void {
    const { span, now, lanes } = this;
    span.fromSeconds = span.toSeconds = now;
    this.attempts.send(count, -Infinity);
    this.bunchedUntilSeconds = now + this.attempts.lastPausedSeconds + this.attempts.count * BUNCH_STEP_SECONDS;
    let left = this.turnAway(count, this.takers / this.endpoints.size || 0);
    for (const lane of this.shared.values())
      for (const member of lane.members.toReversed()) lane.moveTo(this.addLane() as TurnoverLane, member, now);
    let pods = this.takers;
    for (const lane of lanes.filter(({ members }) => members.length > 0)) {
      const part = this.chance.part(left, lane.members.length / pods, this.settings.balancing === "random");
      lane.burst(now, part);
      this.collect(lane);
      left -= part;
      pods -= lane.members.length;
    }
    this.endAttempts();
  }

  protected settle({ completed, refused, dropped, late, hopeless }: Outcome): number {
    const { ended } = this;
    ended.completed += completed;
    ended.refused += refused;
    ended.late += dropped + late - hopeless;
    ended.hopeless += hopeless;
    return completed;
  }

  protected join(member: Member): void {
    member.taking = true;
    this.endpoints.add(member);
    if (member.lane) return;
    this.takers++;
    (this.pooled ?? this.addLane()).add(member);
  }

  protected leaveEndpoints(member: Member): void {
    this.context.kernel.after(this.settings.routingLagSeconds, Phase.podChange, () => {
      if (member.taking && member.pod.state === "ready") return;
      this.endpoints.delete(member);
      this.leaveLane(member);
    });
  }

  protected stopTaking(member: Member): void {
    member.taking = false;
    this.leaveLane(member);
  }

  protected lost({ count, arrivedAt, recorded }: Batch): void {
    const { span, now } = this;
    if (!recorded) this.record(count, arrivedAt, Number.NaN, now - arrivedAt);
    span.fromSeconds = span.toSeconds = now;
    this.attempts.end(count, "open", now - arrivedAt > this.patienceSeconds ? "timedOut" : "cutOff", 0, span);
    this.backingOff = this.attempts.backingOff;
  }

  protected override areAlike(): boolean {
    return this.movedAsOne;
  }

  /** The pods of a shared lane must be equal. */
  protected override resize(member: Member, settings: WorkerSettings): void {
    const { lane } = member;
    if (lane instanceof TurnoverLane && lane.isShared) lane.moveTo(this.addLane() as TurnoverLane, member, this.now);
    super.resize(member, settings);
  }

  private leaveLane(member: Member): void {
    const { lane } = member;
    if (!lane) return;
    this.takers--;
    this.depart(member, this.chance.part(lane.line.size, 1 / lane.members.length, false));
  }

  private addLane(): Lane {
    const lane = this.slow ? new SlotLane(this, this.now) : new TurnoverLane(this, this.states, true);
    this.lanes.push(lane);
    return lane;
  }

  /** Puts the pods that have become steady in their target's lane, and drops the lanes that are left empty. */
  private regroup(): void {
    const { lanes, shared } = this;
    let kept = 0;
    for (const lane of lanes) {
      const member = lane.members.at(0);
      const common = member && shared.get(member.settings);
      if (member && lane !== common && lane instanceof TurnoverLane && lane.isSteady && lane.isWarm) {
        if (common) lane.moveTo(common, member, this.span.toSeconds);
        else {
          shared.set(member.settings, lane);
          lane.isShared = true;
        }
      }
    }
    for (const [settings, lane] of shared) if (lane.members.length === 0) shared.delete(settings);
    for (const lane of lanes) if (lane.members.length > 0) lanes[kept++] = lane;
    lanes.length = kept;
  }

  /** The share of the requests that reach a pod that takes them. */
  private takenShare(rate: number): number {
    const { takers } = this;
    const stopped = this.endpoints.size - takers;
    if (takers === 0 || stopped === 0) return takers === 0 ? 0 : 1;
    if (this.settings.balancing !== "leastBusy" || rate === 0) return takers / this.endpoints.size;
    // A stopped pod is never busy, so it gets as many requests a second as a pod does while it is idle.
    const seconds = (this.work.meanSeconds * this.slowdown) / Math.min(1, usefulSlots(this.context.workers[0]));
    const slope = stopped + takers - rate * seconds;
    const whileIdle = (2 * rate) / (slope + Math.sqrt(slope * slope + 4 * stopped * seconds * rate));
    return 1 - (stopped * whileIdle) / rate;
  }

  /** Fails the requests that reach no pod that takes them, and returns the rest. */
  private turnAway(count: number, takenShare: number): number {
    const lost = this.chance.part(count, 1 - takenShare, this.settings.balancing === "random");
    if (lost > 0) this.attempts.end(lost, "sent", this.endpoints.size > 0 ? "stoppedPod" : "refused", 0, this.span);
    return count - lost;
  }

  /** While the ceiling holds the pods back, each gets a part of it in proportion to its running jobs. */
  private shareCeiling(wantedSlots: number, slots: number): void {
    const { ceilingSlots, lanes, pooled } = this;
    if (ceilingSlots === Infinity) return;
    if (pooled) pooled.ceilingSlots = ceilingSlots;
    if (pooled) return;
    const running = this.inFlight;
    // Short of that, chance brings the jobs above the ceiling now and then, as it does in one line with that many servers.
    const { whole } = this;
    whole.servers = ceilingSlots;
    whole.utilization = Math.min(NEARLY_FULL, wantedSlots / ceilingSlots);
    const excess = chanceOfWaiting(whole, this.work) / (1 - whole.utilization);
    const crowding = 1 + Math.min(excess, Math.max(0, slots - ceilingSlots) / 2) / ceilingSlots;
    const isReached =
      this.slow ||
      wantedSlots > NEARLY_FULL * ceilingSlots ||
      running > ceilingSlots * crowding + 3 * Math.sqrt(ceilingSlots);
    for (const lane of lanes) {
      const share = (lane.running + lane.members.length) / (running + this.takers);
      lane.ceilingSlots = isReached && (!this.slow || running > ceilingSlots) ? ceilingSlots * share : Infinity;
      if (lane instanceof TurnoverLane) lane.crowding = isReached ? 1 : crowding;
    }
  }

  /** How many of these requests the first few pods get, if all are dealt in turn from where the last step stopped. */
  private dealtTo(pods: number, count: number): number {
    const { takers } = this;
    if (pods === 0 || pods === takers) return pods && count;
    const first = this.turn % takers;
    const end = first + (count % takers);
    return (
      Math.floor(count / takers) * pods +
      Math.max(0, Math.min(pods, end) - first) +
      Math.max(0, Math.min(pods, end - takers))
    );
  }

  /** Gives each lane its part of the requests, so that the least busy pods come level. */
  private level(count: number): number[] {
    const { lanes } = this;
    const turn = this.chance.below(lanes.length);
    const order = lanes
      .map((_, index) => (index + turn) % lanes.length)
      .filter((index) => lanes[index].members.length > 0);
    order.sort((a, b) => lanes[a].held - lanes[b].held);
    let [filled, total] = [0, count];
    while (filled < order.length && (filled === 0 || total > filled * lanes[order[filled]].held))
      total += lanes[order[filled++]].held;
    const parts = lanes.map(() => 0);
    for (let place = 0; place < filled; place++)
      parts[order[place]] = Math.floor(total / filled) + +(place < total % filled) - lanes[order[place]].held;
    return parts;
  }

  private endAttempts(): void {
    const { attempts, ended, span } = this;
    if (ended.refused > 0) attempts.end(ended.refused, "sent", "refused", 0, span);
    attempts.letIn();
    if (ended.late > 0) attempts.end(ended.late, "open", "timedOut", this.patienceSeconds, span);
    if (ended.hopeless > 0) this.retried += attempts.giveUp(ended.hopeless, span);
    if (ended.completed > 0) attempts.end(ended.completed, "open", undefined, 0, span);
    ended.clear();
    this.backingOff = attempts.backingOff;
  }
}
