import { MinHeap } from "../../sim/heap.js";
import { BacklogExceeded } from "../../sim/invariant.js";
import { LIMITS } from "../../sim/limits.js";
import { Ring } from "../../sim/ring.js";
import { Phase } from "../phase.js";
import { Fleet, type FleetContext } from "../work/fleet.js";
import { type Job, NONE } from "../work/jobs.js";
import type { Demand } from "../work/settings.js";
import type { Worker } from "../work/worker.js";

export interface QueueSettings {
  /** Unset for a broker that has none. */
  visibilityTimeoutSeconds?: number;
  /** How often a running job renews its visibility timeout. */
  heartbeatSeconds?: number;
  maxReceiveCount?: number;
  deadLetterOn: "receive" | "timeout";
  retentionSeconds: number;
  /** At most this many pods consume. The others stand by. */
  partitions?: number;
  backlog: number;
  batch: number;
  prefetch: number;
  receiveLatencySeconds: number;
  requeueOnDisconnect: boolean;
}

/** A message that has timed out or lost its pod. Until then a message is only numbers in a line or a job. */
interface Message {
  id: number;
  arrivedAt: number;
  workSeconds: number;
  receives: number;
  started: boolean;
  visible: boolean;
}

const LONGEST_VISIBILITY_SECONDS = 12 * 3600;
/** SQS leaves a message out of its oldest age from this many receives on. */
const POISON_RECEIVES = 3;

const isUntroubled = (job: Job): boolean => job.trouble === NONE;

/** A queue that pods pull from, as SQS behaves. */
export class Queue extends Fleet {
  /** The arrival times of messages that were never received. */
  private readonly line = new Ring();
  /** A worker's id for each message that it has room for, longest waiting first. Empty while any is visible. */
  protected readonly receivers = new Ring();
  /** The troubled messages that are not yet completed, dead or expired. */
  private readonly troubled = new Map<number, Message>();
  /** Those of them that are visible again, oldest first, among stale entries. */
  private readonly returned = new MinHeap();
  private returnedCount = 0;
  private troubles = 0;
  protected leased = 0;
  private consumers = 0;
  private readonly standby = new Set<Worker>();
  private readonly timeoutSeconds: number;
  private readonly heartbeatSeconds: number;
  /** How long a job that starts as it is received keeps its message hidden. */
  protected readonly holdSeconds: number;

  constructor(
    private readonly settings: QueueSettings,
    demand: Demand,
    context: FleetContext,
  ) {
    super(demand, context);
    this.timeoutSeconds = settings.visibilityTimeoutSeconds ?? Infinity;
    this.heartbeatSeconds = settings.heartbeatSeconds ?? Infinity;
    const renewed = this.heartbeatSeconds < this.timeoutSeconds && this.timeoutSeconds < Infinity;
    this.holdSeconds = renewed ? LONGEST_VISIBILITY_SECONDS : this.timeoutSeconds;
    if (this.timeoutSeconds < Infinity) this.watchDeadlines(this.timeoutSeconds);
    for (; this.arrived < settings.backlog; this.arrived++) this.line.push(0);
  }

  get visible(): number {
    this.expire();
    return this.line.size + this.returnedCount;
  }

  get inFlight(): number {
    return this.leased;
  }

  get oldestAgeSeconds(): number {
    return (
      this.ageOfOldest(
        isUntroubled,
        this.earliest(({ receives }) => receives < POISON_RECEIVES),
      ) || 0
    );
  }

  get longestWaitSeconds(): number {
    const earliest = this.earliest(({ started }) => !started);
    return this.ageOfOldest((job) => !job.running && isUntroubled(job), earliest);
  }

  override get longestLatencySeconds(): number {
    return this.ageOfOldest(
      isUntroubled,
      this.earliest(() => true),
    );
  }

  close(): number {
    const { line } = this;
    this.expire();
    this.jobs.forEachHeld((job) => void this.messageOf(job));
    const unfinished = line.size + this.troubled.size;
    while (line.size > 0) this.dropFromLine(this.now - line.first());
    for (const message of this.troubled.values()) this.settle(message, this.now - message.arrivedAt);
    return unfinished;
  }

  protected arrive(): void {
    const worker = this.nextReceiver();
    if (worker) {
      const job = this.jobs.allocate(worker);
      job.arrivedAt = this.now;
      this.deliverNew(job, worker);
      return;
    }
    this.line.push(this.now);
    if (this.line.size > LIMITS.backlog) {
      const message = `The backlog passed the limit of ${LIMITS.backlog} messages at ${Math.round(this.now)} s.`;
      throw new BacklogExceeded(
        message,
        "The pods cannot keep up: lower the load, or raise maxReplicas or work.concurrency.",
      );
    }
  }

  protected hasRoom(worker: Worker): void {
    const room = worker.concurrency + this.settings.prefetch;
    while (worker.busy + worker.buffered + worker.receivers < room) {
      if (this.line.size + this.returnedCount > 0) this.receive(worker, this.settings.batch);
      else this.addReceiver(worker);
    }
  }

  protected starting(job: Job): number {
    const { receiveLatencySeconds } = this.settings;
    const delay = receiveLatencySeconds === 0 ? 0 : Math.max(0, job.receivedAt + receiveLatencySeconds - this.now);
    if (job.trouble === NONE || this.isFirstStart(job)) this.wait.add(this.now + delay - job.arrivedAt);
    const deadline = job.deadline;
    if (this.now + this.heartbeatSeconds < deadline && deadline < Infinity) {
      job.deadline = job.receivedAt + LONGEST_VISIBILITY_SECONDS;
    }
    return delay;
  }

  protected finished(job: Job, worker: Worker): void {
    const age = this.now - job.arrivedAt;
    if (job.trouble === NONE) {
      this.leased--;
      this.latency.add(age);
    } else {
      // The first worker to finish completes the message. Any other has worked for nothing.
      const message = this.messageOf(job);
      if (!message) return void this.waste(job, worker);
      this.settle(message, age);
    }
    this.completed++;
    worker.tally.completed++;
  }

  protected overdue(job: Job): void {
    const message = this.messageOf(job);
    job.deadline = Number.NaN;
    if (message) this.makeVisible(message);
  }

  protected lost(job: Job, handedBack: boolean): void {
    const { deadline, startedAt } = job;
    const message = this.messageOf(job);
    // A job that is past its deadline no longer holds the message.
    if (!message || Number.isNaN(deadline)) return;
    let at = deadline;
    if (job.running && this.heartbeatSeconds < this.timeoutSeconds) {
      const beats = Math.floor((this.now - startedAt) / this.heartbeatSeconds);
      const renewedAt = beats > 0 ? startedAt + beats * this.heartbeatSeconds : job.receivedAt;
      at = Math.min(at, renewedAt + this.timeoutSeconds);
    }
    if (handedBack || this.settings.requeueOnDisconnect) at = this.now;
    this.kernel.at(at, Phase.podChange, () => this.makeVisible(message));
  }

  protected join(worker: Worker): void {
    if (worker.taking) return;
    if (this.consumers >= (this.settings.partitions ?? Infinity)) return void this.standby.add(worker);
    this.consumers++;
    worker.taking = true;
    this.hasRoom(worker);
  }

  // Readiness means nothing to a worker that pulls: it goes on until SIGTERM, through any preStop sleep.
  protected leaveEndpoints(): void {}

  protected stopTaking(worker: Worker): void {
    this.standby.delete(worker);
    if (!worker.taking) return;
    worker.taking = false;
    this.consumers--;
    const [next] = this.standby;
    if (!next) return;
    this.standby.delete(next);
    this.join(next);
  }

  protected addReceiver(worker: Worker): void {
    worker.receivers++;
    this.receivers.push(worker.id);
  }

  protected nextReceiver(): Worker | undefined {
    while (this.receivers.size > 0) {
      const worker = this.workers[this.receivers.shift() | 0];
      worker.receivers--;
      if (worker.taking) return worker;
    }
    return undefined;
  }

  /** The first arrival among the messages in the line and these troubled ones. */
  private earliest(counts: (message: Message) => boolean): number {
    this.expire();
    let earliest = this.line.size > 0 ? this.line.first() : Infinity;
    for (const message of this.troubled.values()) if (counts(message)) earliest = Math.min(earliest, message.arrivedAt);
    return earliest;
  }

  private receive(worker: Worker, most: number): void {
    for (let count = 0; count < most && this.visible > 0; count++) {
      if (this.returnedCount > 0) {
        this.redeliver(worker);
      } else {
        const job = this.jobs.allocate(worker);
        job.arrivedAt = this.line.shift();
        this.deliverNew(job, worker);
      }
    }
  }

  private deliverNew(job: Job, worker: Worker): void {
    job.workSeconds = this.drawWork();
    job.trouble = NONE;
    this.lease(job, worker);
  }

  private lease(job: Job, worker: Worker): void {
    job.receivedAt = this.now;
    job.deadline = this.now + this.timeoutSeconds;
    this.leased++;
    this.assign(job, worker);
  }

  private redeliver(worker: Worker): void {
    const message = this.troubled.get(this.returned.pop());
    if (!message || this.deadLetter(message)) return;
    const job = this.jobs.allocate(worker);
    message.visible = false;
    message.receives++;
    this.returnedCount--;
    this.redelivered++;
    job.arrivedAt = message.arrivedAt;
    job.workSeconds = message.workSeconds;
    job.trouble = message.id;
    this.lease(job, worker);
  }

  /** The story of a job's message, begun if it has none. Undefined once the message is settled. */
  private messageOf(job: Job): Message | undefined {
    if (job.trouble === NONE) {
      const id = this.troubles++;
      const { arrivedAt, workSeconds } = job;
      this.troubled.set(id, { id, arrivedAt, workSeconds, receives: 1, started: job.running, visible: false });
      job.trouble = id;
    }
    return this.troubled.get(job.trouble);
  }

  private isFirstStart(job: Job): boolean {
    const message = this.messageOf(job);
    if (!message || message.started) return false;
    message.started = true;
    return true;
  }

  private makeVisible(message: Message): void {
    if (!this.troubled.has(message.id)) return;
    if (this.settings.deadLetterOn === "timeout" && this.deadLetter(message)) return;
    message.visible = true;
    this.leased--;
    this.returnedCount++;
    this.returned.push(message.arrivedAt, message.id);
    const worker = this.nextReceiver();
    if (!worker) return;
    while (this.returnedCount > 0) this.receive(worker, 1);
    this.hasRoom(worker);
  }

  private deadLetter(message: Message): boolean {
    if (message.receives < (this.settings.maxReceiveCount ?? Infinity)) return false;
    this.deadLettered++;
    this.settle(message, this.now - message.arrivedAt);
    return true;
  }

  private expire(): void {
    const { line, returned } = this;
    const { retentionSeconds } = this.settings;
    const cutoff = this.now - retentionSeconds;
    for (; line.size > 0 && line.first() <= cutoff; this.expired++) this.dropFromLine(retentionSeconds);
    while (returned.keys[0] <= cutoff) {
      const message = this.troubled.get(returned.pop());
      if (!message) continue;
      this.expired++;
      this.settle(message, retentionSeconds);
    }
  }

  private dropFromLine(ageSeconds: number): void {
    this.line.shift();
    this.drawWork();
    this.wait.add(ageSeconds);
    this.latency.add(ageSeconds);
  }

  private settle(message: Message, ageSeconds: number): void {
    this.troubled.delete(message.id);
    if (message.visible) this.returnedCount--;
    else this.leased--;
    if (!message.started) this.wait.add(ageSeconds);
    this.latency.add(ageSeconds);
  }
}
