import type { KafkaSettings } from "../../kafka/settings.js";
import type { PodUse } from "../usage.js";
import { Cohorts } from "./cohorts.js";
import type { Member } from "./lane.js";
import type { TurnoverLane } from "./turnover-lane.js";

export class Partition {
  /** Its messages, while no consumer reads it. */
  readonly line = new Cohorts();
  /** Of the messages that wait, those that were completed but not committed, and so are read again. */
  repeats = 0;
  committed = 0;
  reader: Reader | undefined = undefined;

  constructor(readonly share: number) {}
}

/** Partitions whose messages wait in one line for the same slots. */
export interface Reader {
  lane: TurnoverLane;
  partitions: Partition[];
  /** Of the topic's traffic. */
  share: number;
  repeats: number;
  uncommitted: number;
}

/** The poll loop of one process. It commits, and hears of a rebalance, only between two batches. */
export class Consumer implements PodUse {
  owned: Partition[] = [];
  readers: Reader[] = [];
  /** When it will have finished the batch in hand. */
  pollAtSeconds = 0;

  constructor(
    readonly member: Member,
    private readonly settings: KafkaSettings,
    private commitAtSeconds: number,
  ) {}

  get busySlots(): number {
    return this.total((lane) => lane.running);
  }

  get keptSlots(): number {
    return this.member.peak?.keptSlots(this) ?? this.busySlots;
  }

  get workedSeconds(): number {
    return this.member.workedBalance + this.total((lane) => lane.usefulSlots * lane.workedSeconds);
  }

  get served(): number {
    return this.member.servedBalance + this.total((lane) => lane.usefulSlots * lane.served);
  }

  private total(read: (lane: TurnoverLane) => number): number {
    return this.readers.reduce((total, { lane }) => total + read(lane), 0);
  }

  /** Makes the polls of a step, in which a message took `messageSeconds`. Returns the time of the last commit, if any. */
  poll(fromSeconds: number, toSeconds: number, messageSeconds: number): number | undefined {
    const { maxPollRecords, commitIntervalSeconds: interval } = this.settings;
    let waiting = 0;
    let slots = 0;
    for (const { lane } of this.readers) {
      waiting += lane.held;
      slots += lane.usefulSlots;
    }
    const batchSeconds = waiting > 0 ? (Math.min(waiting, maxPollRecords) * messageSeconds) / slots : 0;
    const pollAt = Math.max(fromSeconds, this.pollAtSeconds);
    if (pollAt > toSeconds) return interval === 0 ? toSeconds : undefined;
    const polls = batchSeconds > 0 ? Math.floor((toSeconds - pollAt) / batchSeconds) : 0;
    const lastPoll = batchSeconds > 0 ? pollAt + polls * batchSeconds : toSeconds;
    this.pollAtSeconds = lastPoll + batchSeconds;
    if (interval === 0) return toSeconds;
    if (lastPoll < this.commitAtSeconds) return undefined;
    const due = this.commitAtSeconds + interval * Math.floor((lastPoll - this.commitAtSeconds) / interval);
    this.commitAtSeconds = due + interval;
    return batchSeconds > 0
      ? lastPoll - Math.floor((lastPoll - Math.max(due, pollAt)) / batchSeconds) * batchSeconds
      : due;
  }
}
