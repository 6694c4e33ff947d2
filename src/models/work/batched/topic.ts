import { minOf, sum } from "../../../sim/statistics.js";
import { ConsumerGroup } from "../../kafka/group.js";
import type { KafkaSettings, PartitionLag } from "../../kafka/settings.js";
import { Phase } from "../../phase.js";
import type { Pod, PodProcess } from "../../pods/pod.js";
import type { OnSigterm } from "../../pods/settings.js";
import { Topic } from "../exact/topic.js";
import type { QueueSettings } from "../queue-settings.js";
import type { Demand, WorkerSettings } from "../settings.js";
import type { Tally } from "../station.js";
import { keepsMemory, type PodUse } from "../usage.js";
import { Chance } from "./chance.js";
import { Cohorts } from "./cohorts.js";
import { Consumer, Partition, type Reader } from "./consumer.js";
import type { BatchedContext } from "./context.js";
import { Inflow, Member, type Outcome } from "./lane.js";
import { DrawnPeak } from "./peaks.js";
import type { ExactTwin } from "./pilot-run.js";
import { BatchedStation } from "./station.js";
import { SteadyStates } from "./steady-states.js";
import { TurnoverLane } from "./turnover-lane.js";

/** A Kafka topic. Each consumer has a lane for all its partitions, or one for each if it has slots for them all. */
export class BatchedTopic extends BatchedStation {
  private readonly partitions: Partition[];
  private readonly group: ConsumerGroup<Consumer>;
  private readonly consumerOf = new Map<Pod, Consumer>();
  /** By the partitions that a line holds, where they hold each other up. With 1, it is a plain line. */
  private readonly states = new Map<number, SteadyStates>();
  private readonly byChance: boolean;
  private readonly share = new Inflow();
  /** A worker's settings with fewer slots, by their number. Pilot runs are kept by these objects. */
  private readonly narrowed = new Map<WorkerSettings, WorkerSettings[]>();

  constructor(
    private readonly settings: KafkaSettings,
    { backlog, retentionSeconds = Infinity }: QueueSettings,
    private readonly demand: Demand,
    context: BatchedContext,
  ) {
    super(demand, context);
    this.lineSeconds = retentionSeconds;
    this.byChance = demand.arrivals !== "even";
    this.partitions = settings.shares.map((share) => new Partition(share));
    const random = new Chance(context.seed, `${context.streamPrefix}group`);
    this.group = new ConsumerGroup(settings, context.kernel, random, {
      atNextPoll: (consumer, action) => this.atNextPoll(consumer, () => consumer.member.taking && action(this.now)),
      assign: (consumer, ids) => this.own(consumer, [...consumer.owned, ...ids.map((id) => this.partitions[id])]),
      revoke: (consumer, ids) =>
        this.own(
          consumer,
          consumer.owned.filter((partition) => !ids.includes(this.partitions.indexOf(partition))),
        ),
    });
    if (backlog > 0) this.admit(backlog, backlog);
  }

  get visible(): number {
    return this.arrived - this.completed - this.expired - this.inFlight;
  }

  get inFlight(): number {
    let running = 0;
    for (const { readers } of this.consumerOf.values())
      for (const { lane, repeats } of readers) running += Math.max(0, lane.running - repeats);
    return running;
  }

  partitionLags(): PartitionLag[] {
    const passed = new Map<Reader, number>();
    return this.partitions.map(({ reader, line, committed, share }) => {
      if (!reader) return { committed: Math.floor(committed), lag: line.size };
      // Rounded as a running total, so that the parts add up to the reader's lag.
      const whole = (reader.lane.held + reader.uncommitted) / (reader.share || 1);
      const before = passed.get(reader) ?? 0;
      passed.set(reader, before + share);
      return {
        committed: Math.floor(committed),
        lag: Math.round(whole * (before + share)) - Math.round(whole * before),
      };
    });
  }

  useOf(pod: Pod): PodUse | undefined {
    return this.consumerOf.get(pod);
  }

  /** A process that closes its consumer commits and leaves the group. One that just ends does neither. */
  processFor(settings: WorkerSettings, onSigterm: OnSigterm, tally: Tally): PodProcess {
    const { consumerOf, group } = this;
    return {
      ready: (pod) => {
        if (consumerOf.has(pod)) return;
        const commitAt = this.now + this.chance.uniform() * this.settings.commitIntervalSeconds;
        const consumer = new Consumer(new Member(pod, settings, tally, this.now), this.settings, commitAt);
        consumer.member.taking = true;
        if (keepsMemory(settings)) consumer.member.peak = new DrawnPeak(settings, this, this.now);
        consumerOf.set(pod, consumer);
        this.followWarmUp(consumer.member);
        group.join(consumer, this.now, pod.runningSinceSeconds === -Infinity);
      },
      leaveEndpoints: () => {},
      sigterm: (pod, done) => {
        const consumer = consumerOf.get(pod);
        if (!consumer) return done(this.now);
        const close = (): void => {
          if (onSigterm === "release") this.commit(consumer, 0);
          this.stop(consumer, onSigterm !== "drain");
          if (onSigterm === "exit") group.lose(consumer, this.now);
          else group.leave(consumer, this.now);
          done(this.now);
        };
        if (onSigterm === "drain") this.atNextPoll(consumer, close);
        else close();
        consumer.member.taking = false;
      },
      exit: (pod) => {
        const consumer = consumerOf.get(pod);
        if (!consumer) return;
        this.stop(consumer, true);
        group.lose(consumer, this.now);
      },
      busySlots: (pod) => this.useOf(pod)?.busySlots ?? 0,
    };
  }

  override close(): number {
    for (const { line } of this.partitions) {
      const lane = new TurnoverLane(this, this.statesFor(1), true);
      Cohorts.deal([line], [lane.line], [1]);
      lane.close(this.now);
    }
    return super.close();
  }

  protected move(fromSeconds: number, toSeconds: number): void {
    const { inflow, share, chance, byChance } = this;
    let left = inflow.count;
    let leftShare = 1;
    const partOf = (own: number): number => {
      const part = own >= leftShare - 1e-9 ? left : chance.part(left, own / leftShare, byChance);
      left -= part;
      leftShare -= own;
      return part;
    };
    for (const partition of this.partitions) {
      if (partition.reader) continue;
      partition.line.push(fromSeconds, toSeconds, partOf(partition.share));
      this.expire(partition, toSeconds);
    }
    for (const consumer of this.consumerOf.values()) {
      const messageSeconds = this.work.meanSeconds * this.slowdown * consumer.member.slowdownAt(toSeconds);
      let completed = 0;
      for (const reader of consumer.readers) {
        const { lane } = reader;
        share.count = partOf(reader.share);
        share.rate = inflow.rate * reader.share;
        share.dispersion = byChance ? 1 + (inflow.dispersion - 1) * reader.share : 0;
        lane.fleetPods = this.lanes.length;
        lane.step(fromSeconds, toSeconds, share);
        completed += lane.outcome.completed;
        this.collectReader(reader);
      }
      const committedAt = consumer.poll(fromSeconds, toSeconds, messageSeconds);
      if (committedAt === undefined) continue;
      this.commit(consumer, (completed * (toSeconds - committedAt)) / (toSeconds - fromSeconds));
    }
  }

  protected burst(count: number): void {
    let [left, leftShare] = [count, 1];
    for (const { reader, line, share } of this.partitions) {
      const part = share >= leftShare - 1e-9 ? left : this.chance.part(left, share / leftShare, this.byChance);
      [left, leftShare] = [left - part, leftShare - share];
      if (reader) reader.lane.burst(this.now, part);
      else line.push(this.now, this.now, part);
    }
  }

  protected settle({ completed, dropped }: Outcome): number {
    this.expired += dropped;
    return completed;
  }

  protected override oldestElsewhereSeconds(): number {
    return minOf(this.partitions.map(({ line }) => line.oldestSeconds));
  }

  /** The repeats are the oldest messages, so they end first. They are no completions, and do not expire again. */
  private collectReader(reader: Reader): void {
    const { outcome } = reader.lane;
    reader.uncommitted += outcome.completed;
    const again = Math.min(reader.repeats, outcome.completed);
    const dropped = Math.min(reader.repeats - again, outcome.dropped);
    reader.repeats -= again + dropped;
    outcome.completed -= again;
    outcome.dropped -= dropped;
    outcome.redelivered += again;
    outcome.wastedSeconds += again * this.work.meanSeconds * this.slowdown;
    this.collect(reader.lane);
  }

  private expire(partition: Partition, seconds: number): void {
    const { line } = partition;
    const count = seconds > this.lineSeconds ? line.countUpTo(seconds - this.lineSeconds) : 0;
    if (count === 0) return;
    const again = Math.min(partition.repeats, count);
    this.record(count - again, seconds - this.lineSeconds, this.lineSeconds, this.lineSeconds);
    line.remove(count);
    partition.repeats -= again;
    this.expired += count - again;
  }

  private atNextPoll(consumer: Consumer, action: () => void): void {
    this.context.kernel.at(consumer.pollAtSeconds, Phase.podChange, () => {
      if (this.consumerOf.get(consumer.member.pod) !== consumer) return;
      this.commit(consumer, 0);
      consumer.pollAtSeconds = this.now;
      action();
    });
  }

  /** Commits all but the last `since` messages. */
  private commit({ readers }: Consumer, since: number): void {
    for (const reader of readers) {
      const kept = Math.min(reader.uncommitted, this.chance.round(since / readers.length));
      for (const partition of reader.partitions)
        partition.committed += ((reader.uncommitted - kept) * partition.share) / (reader.share || 1);
      reader.uncommitted = kept;
    }
  }

  /** Ends a process. Its partitions stay its own until the group has heard of that. */
  private stop(consumer: Consumer, interrupts: boolean): void {
    const { pod, tally } = consumer.member;
    const running = interrupts ? sum(consumer.readers.map(({ lane }) => lane.running)) : 0;
    const wastedSeconds = running * this.work.meanLeftSeconds * this.slowdown;
    tally.interrupted += running;
    tally.wastedSeconds += wastedSeconds;
    pod.wastedSeconds += wastedSeconds;
    if (running > 0) pod.interrupt(running, this.now);
    this.redelivered += running;
    this.consumerOf.delete(pod);
    this.dissolve(consumer, true);
  }

  private own(consumer: Consumer, partitions: Partition[]): void {
    this.dissolve(consumer, false);
    consumer.owned = partitions;
    const { member } = consumer;
    if (this.consumerOf.get(member.pod) !== consumer || partitions.length === 0) return;
    const { perPartition } = this.settings;
    const apart = member.settings.concurrency >= partitions.length * perPartition;
    const settings = apart ? this.narrow(member.settings, perPartition) : member.settings;
    consumer.readers = (apart ? partitions.map((partition) => [partition]) : [partitions]).map((own) => {
      const lane = new TurnoverLane(this, this.statesFor(settings.concurrency > perPartition ? own.length : 1), true);
      const total = (key: "share" | "repeats"): number => sum(own.map((partition) => partition[key]));
      const reader = { lane, partitions: own, share: total("share"), repeats: total("repeats"), uncommitted: 0 };
      Cohorts.deal(
        own.map(({ line }) => line),
        [lane.line],
        [1],
      );
      for (const partition of own) Object.assign(partition, { reader, repeats: 0 });
      lane.add(new Member(member.pod, settings, member.tally, member.sinceSeconds));
      if (lane.line.size > 0) lane.burst(this.now, 0);
      this.lanes.push(lane);
      return reader;
    });
  }

  /** Hands a consumer's messages back to their partitions. With `rewinds`, those that it has not committed go too. */
  private dissolve(consumer: Consumer, rewinds: boolean): void {
    const { member } = consumer;
    if (!rewinds) this.commit(consumer, 0);
    for (const { lane, partitions, uncommitted, repeats } of consumer.readers.splice(0)) {
      const again = new Cohorts();
      const until = Math.min(this.now, lane.line.oldestSeconds);
      again.push(until, until, lane.running + uncommitted);
      Cohorts.deal(
        [again, lane.line],
        partitions.map(({ line }) => line),
        partitions.map(({ share }) => share),
      );
      let left = repeats + uncommitted;
      for (const partition of partitions) {
        partition.repeats = Math.min(left, partition.line.size);
        partition.reader = undefined;
        left -= partition.repeats;
      }
      member.workedBalance += lane.usefulSlots * lane.workedSeconds;
      member.servedBalance += lane.usefulSlots * lane.served;
      this.lanes.splice(this.lanes.indexOf(lane), 1);
    }
  }

  /** A slot can stand idle while messages wait for their partition's turn, which only a pilot run of a topic shows. */
  private statesFor(partitions: number): SteadyStates {
    const known = this.states.get(partitions);
    if (known) return known;
    const settings = { ...this.settings, shares: Array.from({ length: partitions }, () => 1 / partitions) };
    const twin: ExactTwin = (demand, _, context) => new Topic(settings, { backlog: 0 }, demand, context);
    const context = partitions > 1 ? { ...this.context, twin } : this.context;
    const states = new SteadyStates(this, this.demand, context, { podsHoldUp: partitions > 1, pilotPods: () => 1 });
    this.states.set(partitions, states);
    return states;
  }

  private narrow(settings: WorkerSettings, concurrency: number): WorkerSettings {
    const known = this.narrowed.get(settings) ?? [];
    known[concurrency] ??= { ...settings, concurrency };
    this.narrowed.set(settings, known);
    return known[concurrency];
  }
}
