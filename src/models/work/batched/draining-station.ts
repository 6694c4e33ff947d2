import { sum } from "../../../sim/statistics.js";
import type { Pod, PodProcess } from "../../pods/pod.js";
import type { OnSigterm } from "../../pods/settings.js";
import { processOf } from "../process.js";
import type { WorkerSettings } from "../settings.js";
import type { Tally } from "../station.js";
import { keepsMemory, type PodUse } from "../usage.js";
import { type Batch, Inflow, type Lane, Member } from "./lane.js";
import { DrawnPeak } from "./peaks.js";
import { SlotLane } from "./slot-lane.js";
import { BatchedStation } from "./station.js";
import { LEAVING_BATCHES } from "./turnover-lane.js";

const NOTHING = new Inflow();
/** Pods that finish their work within this time of each other are seen to exit together, which saves a step for each. */
const EXIT_STEP_SECONDS = 0.5;

/** The nodes are shared out again when the load on a pod has moved by this share. */
const SAME_WANT = 0.02;

/** A pod that takes no more work, with a lane of its own for what it still holds. */
interface Departure {
  member: Member;
  lane: SlotLane;
}

/** The life of the process in a pod of a queue or a service: it joins a lane, leaves it, and finishes or loses its work. */
export abstract class DrainingStation extends BatchedStation {
  alikeSinceSeconds = 0;
  private departures: Departure[] = [];
  /** What the nodes were last shared out for, and whether that left the pods unequal. */
  private readonly shares = { changes: -1, slotsEach: 0, steady: false, unequal: false };
  private readonly memberOf = new Map<Pod, Member>();

  protected abstract join(member: Member): void;
  protected abstract leaveEndpoints(member: Member): void;
  /** It must call `depart`. */
  protected abstract stopTaking(member: Member): void;
  /** Their pod stopped while it held them. */
  protected abstract lost(batch: Batch, handedBack: boolean): void;

  override nextStop(limitSeconds: number): number {
    let stop = limitSeconds;
    for (const { member, lane } of this.departures) if (member.onDrained) stop = Math.min(stop, lane.idleNoSoonerThan);
    return super.nextStop(Math.min(limitSeconds, Math.max(stop, this.now + EXIT_STEP_SECONDS)));
  }

  useOf(pod: Pod): PodUse | undefined {
    return this.memberOf.get(pod);
  }

  processFor(settings: WorkerSettings, onSigterm: OnSigterm, tally: Tally): PodProcess {
    return processOf(onSigterm, {
      living: this.memberOf,
      start: (pod) => this.createMember(pod, settings, tally),
      join: (member) => this.join(member),
      leaveEndpoints: (member) => this.leaveEndpoints(member),
      stopTaking: (member) => this.stopTaking(member),
      dropWork: (member, released) => this.dropWork(member, released),
      hasWork: (member) => this.departures.some((each) => each.member === member),
      // Pods in one lane are alike, so how busy one of them is has to be drawn.
      busySlots: ({ lane }) => (lane ? this.looks.binomial(settings.concurrency, lane.running / lane.slots) : 0),
      exited: (member) => this.context.nodes?.remove(member),
      now: () => this.now,
    });
  }

  override close(): number {
    for (const { lane } of this.departures) lane.close(this.now);
    return super.close();
  }

  /** The messages in the slots of all pods. */
  protected get running(): number {
    let running = 0;
    for (const lane of this.lanes) running += lane.running;
    for (const { lane } of this.departures) running += lane.running;
    return running;
  }

  protected get waiting(): number {
    let waiting = 0;
    for (const { line } of this.lanes) waiting += line.size;
    for (const { lane } of this.departures) waiting += lane.line.size;
    return waiting;
  }

  /** The messages in pods that take no more. */
  protected get leaving(): number {
    let held = 0;
    for (const { lane } of this.departures) held += lane.held;
    return held;
  }

  protected override total(read: (lane: Lane) => number): number {
    let total = super.total(read);
    for (const { lane } of this.departures) total += read(lane);
    return total;
  }

  protected override oldestElsewhereSeconds(): number {
    let oldest = Infinity;
    for (const { lane } of this.departures) oldest = Math.min(oldest, lane.oldestRunningSeconds());
    return oldest;
  }

  /** Takes a member out of its lane, with its running jobs and this many of the messages that wait. */
  protected depart(member: Member, waiting: number): void {
    const { lane: from, pod, settings, tally } = member;
    if (!from) return;
    const jobs = from.jobsOf(member, this.now);
    from.remove(member);
    this.context.nodes?.want(member, 0);
    if (jobs.length === 0 && waiting === 0) return;
    const lane = new SlotLane(this, this.now, LEAVING_BATCHES);
    for (const batch of jobs) lane.resume(batch);
    from.line.moveTo(lane.line, waiting);
    lane.add(new Member(pod, settings, tally, member.sinceSeconds));
    this.departures.push({ member, lane });
  }

  protected override moved(fromSeconds: number): void {
    if (!this.areAlike()) this.alikeSinceSeconds = this.now;
    let idle = false;
    for (const { member, lane } of this.departures) {
      lane.step(fromSeconds, this.now, NOTHING);
      this.collect(lane);
      if (!lane.isIdle) continue;
      idle = true;
      this.scheduled ||= member.onDrained !== undefined;
      member.onDrained?.(this.now);
      member.onDrained = undefined;
    }
    if (idle) this.departures = this.departures.filter(({ lane }) => !lane.isIdle);
  }

  /** Whether the step that has just ended gave every pod the same work. */
  protected areAlike(): boolean {
    return this.lanes.length === 1 && !this.shares.unequal;
  }

  /** Gives each pod the CPU that its node leaves it, for a step in which each is offered work for this many slots. */
  protected shareNodes(slotsEach: number): void {
    const { nodes } = this.context;
    if (!nodes) return;
    const { shares, lanes } = this;
    const steady = lanes.every((lane) => lane.isSteady || lane.members.length === 0);
    const isSame = Math.abs(slotsEach - shares.slotsEach) <= SAME_WANT * slotsEach && shares.changes === nodes.changes;
    if (steady && shares.steady && isSame) return;
    for (const { members, isSteady, held } of lanes)
      for (const member of members)
        nodes.want(member, isSteady ? slotsEach : Math.max(slotsEach, held / members.length));
    const members = lanes.flatMap((lane) => lane.members);
    for (const member of members) {
      const settings = nodes.settingsFor(member);
      if (settings !== member.settings) this.resize(member, settings);
    }
    const unequal = members.some(({ usefulSlots }) => usefulSlots !== members[0].usefulSlots);
    Object.assign(shares, { changes: nodes.changes, slotsEach, steady, unequal });
  }

  protected resize(member: Member, settings: WorkerSettings): void {
    member.lane?.resize(member, settings);
  }

  private createMember(pod: Pod, settings: WorkerSettings, tally: Tally): Member {
    const member = new Member(pod, settings, tally, this.now);
    if (keepsMemory(settings)) member.peak = new DrawnPeak(settings, this, this.now);
    this.context.nodes?.add(member);
    this.memberOf.set(pod, member);
    this.followWarmUp(member);
    return member;
  }

  private dropWork(member: Member, handedBack: boolean): void {
    const { pod, tally } = member;
    const own = this.departures.filter((each) => each.member === member);
    if (own.length === 0) return;
    for (const { lane } of own) {
      const jobs = lane.jobsOf(lane.members[0]);
      const running = sum(jobs.map(({ count }) => count));
      const wastedSeconds = sum(jobs.map(({ count, startedAt }) => count * (this.now - startedAt)));
      tally.interrupted += running;
      tally.wastedSeconds += wastedSeconds;
      pod.wastedSeconds += wastedSeconds;
      if (running > 0) pod.interrupt(running, this.now);
      for (const batch of [...jobs, ...lane.takeWaiting()]) if (!batch.futile) this.lost(batch, handedBack);
    }
    this.departures = this.departures.filter((each) => each.member !== member);
  }
}
