// Who owns which partition, and when. It knows nothing of messages, so both engines use it.
import type { Kernel } from "../../sim/kernel.js";
import type { RandomStream } from "../../sim/random.js";
import { Phase } from "../phase.js";
import { INITIAL_REBALANCE_SECONDS, type KafkaSettings, ROUND_TRIP_SECONDS } from "./settings.js";

/** What the group asks of the engine that moves the messages. `Member` is its consumer. */
export interface Consumers<Member> {
  /** Calls `action`, with the time, once the member has finished the batch in hand and has committed it. */
  atNextPoll(member: Member, action: (seconds: number) => void): void;
  /** The member starts on these partitions, from their committed offsets. */
  assign(member: Member, partitions: number[]): void;
  revoke(member: Member, partitions: number[]): void;
}

interface Membership {
  /** Stands for the random end of a member's id, by which the range assignor orders them. */
  rank: number;
  owned: number[];
  /** It has died, and the broker does not know yet. */
  silent: boolean;
}

/** A consumer group under Kafka's classic protocol. */
export class ConsumerGroup<Member> {
  private readonly members = new Map<Member, Membership>();
  /** During a rebalance, the members that have not joined again yet. */
  private awaited: Set<Member> | undefined;
  /** The wait of a group that was empty. It starts again if a member joined during it, up to the rebalance timeout. */
  private gathering = { untilSeconds: 0, limitSeconds: 0, hasNewcomer: false };
  private assigning = false;

  constructor(
    private readonly settings: KafkaSettings,
    private readonly kernel: Kernel,
    private readonly random: RandomStream,
    private readonly consumers: Consumers<Member>,
  ) {}

  /** A `warm` member was there before the run, and has its partitions from the first moment. */
  join(member: Member, seconds: number, warm = false): void {
    const limitSeconds = seconds + this.settings.maxPollIntervalSeconds;
    if (this.members.size === 0)
      this.gathering = { untilSeconds: seconds + INITIAL_REBALANCE_SECONDS, limitSeconds, hasNewcomer: false };
    else if (!warm && this.assigning && seconds < this.gathering.untilSeconds) this.gathering.hasNewcomer = true;
    if (warm) this.awaited ??= new Set();
    else this.rebalance(seconds);
    this.members.set(member, { rank: this.random.uniform(), owned: [], silent: false });
    if (warm) this.assignAt(0);
    else this.settle(seconds);
  }

  /** The member tells the broker that it is going. */
  leave(member: Member, seconds: number): void {
    const membership = this.members.get(member);
    if (!membership) return;
    this.revoke(member, membership.owned);
    this.members.delete(member);
    this.awaited?.delete(member);
    this.rebalance(seconds);
    this.settle(seconds);
  }

  /** The member dies without a word, and keeps its partitions until its session has timed out. */
  lose(member: Member, seconds: number): void {
    const membership = this.members.get(member);
    if (!membership || membership.silent) return;
    membership.silent = true;
    const { sessionTimeoutSeconds, heartbeatSeconds } = this.settings;
    const lastHeartbeat = seconds - this.random.uniform() * Math.min(heartbeatSeconds, sessionTimeoutSeconds);
    this.kernel.at(lastHeartbeat + sessionTimeoutSeconds, Phase.podChange, () =>
      this.leave(member, this.kernel.nowSeconds),
    );
  }

  /** Each member hears of it at its next heartbeat, finishes its batch, and joins again. */
  private rebalance(seconds: number): void {
    if (this.awaited) return;
    const awaited = new Set(this.members.keys());
    this.awaited = awaited;
    for (const [member, membership] of this.members) {
      const isDue = (): boolean => !membership.silent && awaited.has(member);
      const rejoin = (at: number): void => {
        if (!isDue()) return;
        if (this.settings.rebalance === "eager") this.revoke(member, membership.owned);
        awaited.delete(member);
        this.settle(at);
      };
      this.kernel.at(seconds + this.random.uniform() * this.settings.heartbeatSeconds, Phase.podChange, () => {
        if (isDue()) this.consumers.atNextPoll(member, rejoin);
      });
    }
  }

  private settle(seconds: number): void {
    if (this.awaited?.size === 0) this.assignAt(Math.max(seconds + ROUND_TRIP_SECONDS, this.gathering.untilSeconds));
  }

  private assignAt(seconds: number): void {
    if (this.assigning) return;
    this.assigning = true;
    this.kernel.at(seconds, Phase.podChange, () => {
      this.assigning = false;
      const { hasNewcomer, limitSeconds } = this.gathering;
      if (hasNewcomer && seconds < limitSeconds) {
        const untilSeconds = Math.min(limitSeconds, seconds + INITIAL_REBALANCE_SECONDS);
        this.gathering = { untilSeconds, limitSeconds, hasNewcomer: false };
        return this.assignAt(untilSeconds);
      }
      this.awaited = undefined;
      this.assign();
    });
  }

  /** Those that own the most keep the extra partitions, so that few move. After an eager rebalance none owns any. */
  private assign(): void {
    const count = this.settings.shares.length;
    const members = [...this.members].sort(([, a], [, b]) => b.owned.length - a.owned.length || a.rank - b.rank);
    const taken = new Set(members.flatMap(([, { owned }]) => owned));
    const free = this.settings.shares.flatMap((_, partition) => (taken.has(partition) ? [] : partition));
    for (const [place, [member, membership]] of members.entries()) {
      const due = Math.floor(count / members.length) + +(place < count % members.length);
      const gained = free.splice(0, Math.max(0, due - membership.owned.length));
      membership.owned.push(...gained);
      if (gained.length > 0) this.consumers.assign(member, gained);
      if (membership.owned.length > due && !membership.silent) this.handOver(member, membership, due);
    }
  }

  /** A partition that moves is given up in one round, and assigned in the next. */
  private handOver(member: Member, membership: Membership, keep: number): void {
    this.consumers.atNextPoll(member, (seconds) => {
      if (this.members.get(member) !== membership || membership.owned.length <= keep) return;
      this.revoke(member, membership.owned.slice(keep));
      this.rebalance(seconds);
      this.settle(seconds);
    });
  }

  private revoke(member: Member, partitions: number[]): void {
    const membership = this.members.get(member);
    if (!membership || partitions.length === 0) return;
    const gone = new Set(partitions);
    membership.owned = membership.owned.filter((partition) => !gone.has(partition));
    this.consumers.revoke(member, [...gone]);
  }
}
