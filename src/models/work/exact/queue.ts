import { MinHeap } from "../../../sim/heap.js";
import { RandomStream } from "../../../sim/random.js";
import { Ring } from "../../../sim/ring.js";
import { Phase } from "../../phase.js";
import type { QueueSettings } from "../queue-settings.js";
import type { Demand } from "../settings.js";
import type { StationContext } from "../station.js";
import { ExactStation } from "./exact-station.js";
import { checkHeld } from "./jobs.js";
import { Line } from "./line.js";
import { type Job, NONE, type Worker } from "./worker.js";

/** A message that has timed out or lost its pod. Until then a message is only numbers in a line or a job. */
interface Message {
  id: number;
  arrivedAt: number;
  workSeconds: number;
  journey: number;
  receives: number;
  started: boolean;
  visible: boolean;
}

const LONGEST_VISIBILITY_SECONDS = 12 * 3600;
/** SQS leaves a message out of its oldest age from this many receives on. */
const POISON_RECEIVES = 3;

const isUntracked = (job: Job): boolean => job.tracked === NONE;

/** A queue that pods pull from, as SQS behaves. */
export class Queue extends ExactStation {
  /** The messages that were never received. */
  private readonly line: Line;
  /** A worker's id for each message that it has room for, longest waiting first. Empty while any is visible. */
  protected readonly receivers = new Ring();
  /** The tracked messages that are not yet completed, dead or expired. */
  private readonly tracked = new Map<number, Message>();
  /** Those of them that are visible again, oldest first, among stale entries. */
  private readonly returned = new MinHeap();
  private returnedCount = 0;
  private nextId = 0;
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
    context: StationContext,
  ) {
    super(demand, context);
    this.timeoutSeconds = settings.visibilityTimeoutSeconds ?? Infinity;
    this.heartbeatSeconds = settings.heartbeatSeconds ?? Infinity;
    const renewed = this.heartbeatSeconds < this.timeoutSeconds && this.timeoutSeconds < Infinity;
    this.holdSeconds = renewed ? LONGEST_VISIBILITY_SECONDS : this.timeoutSeconds;
    if (this.timeoutSeconds < Infinity) this.watchDeadlines(this.timeoutSeconds);
    const random = new RandomStream(context.seed, `${context.streamPrefix}order`);
    this.line = new Line(settings.order, random, context.outlet !== undefined);
    while (this.arrived < settings.backlog) this.admit(Number.NaN, this.beginJourney());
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
        isUntracked,
        this.earliest(({ receives }) => receives < POISON_RECEIVES),
      ) || 0
    );
  }

  get longestWaitSeconds(): number {
    const earliest = this.earliest(({ started }) => !started);
    return this.ageOfOldest((job) => !job.running && isUntracked(job), earliest);
  }

  get longestLatencySeconds(): number {
    return this.ageOfOldest(
      isUntracked,
      this.earliest(() => true),
    );
  }

  close(): number {
    const { line } = this;
    this.expire();
    this.jobs.forEachHeld((job) => void this.messageOf(job));
    const unfinished = line.size + this.tracked.size;
    while (line.size > 0) this.dropFromLine(this.now - line.oldestSeconds);
    for (const message of this.tracked.values()) this.settle(message, this.now - message.arrivedAt, false);
    return unfinished;
  }

  protected arrive(workSeconds: number, journey: number): void {
    const worker = this.nextReceiver();
    if (worker) this.deliverNew(worker, this.now, workSeconds, journey);
    else this.line.push(this.now, workSeconds, journey);
  }

  protected hasRoom(worker: Worker): void {
    const room = worker.concurrency + this.settings.prefetch;
    while (worker.taking && worker.busy + worker.buffered + worker.receivers < room) {
      if (this.line.size + this.returnedCount > 0) this.receive(worker, this.settings.batch);
      else this.addReceiver(worker);
    }
  }

  protected starting(job: Job): number {
    const { receiveLatencySeconds } = this.settings;
    const delay = receiveLatencySeconds === 0 ? 0 : Math.max(0, job.receivedAt + receiveLatencySeconds - this.now);
    if (job.tracked === NONE || this.isFirstStart(job)) this.wait.add(this.now + delay - job.arrivedAt);
    const deadline = job.deadline;
    if (this.now + this.heartbeatSeconds < deadline && deadline < Infinity) {
      job.deadline = job.receivedAt + LONGEST_VISIBILITY_SECONDS;
    }
    return delay;
  }

  protected finished(job: Job, worker: Worker): void {
    const age = this.now - job.arrivedAt;
    if (job.tracked === NONE) {
      this.leased--;
      this.latency.add(age);
      this.outlet?.end(job.journey, this.now, true);
    } else {
      // The first worker to finish completes the message. Any other has worked for nothing.
      const message = this.messageOf(job);
      const tooLate = this.settings.refusesLateAck && Number.isNaN(job.deadline);
      if (!message || tooLate) return void this.waste(job, worker);
      this.settle(message, age, true);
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

  /** The first arrival among the messages in the line and these tracked ones. */
  private earliest(counts: (message: Message) => boolean): number {
    this.expire();
    let earliest = this.line.oldestSeconds;
    for (const message of this.tracked.values()) if (counts(message)) earliest = Math.min(earliest, message.arrivedAt);
    return earliest;
  }

  private receive(worker: Worker, most: number): void {
    for (let count = 0; count < most && this.visible > 0; count++) {
      if (this.returnedCount > 0) {
        this.redeliver(worker);
      } else {
        const { line } = this;
        line.takeNext();
        this.deliverNew(worker, line.arrivedAt, line.workSeconds, line.journey);
      }
    }
  }

  private deliverNew(worker: Worker, arrivedAt: number, workSeconds: number, journey: number): void {
    const job = this.jobs.allocate(worker);
    job.arrivedAt = arrivedAt;
    job.workSeconds = workSeconds;
    job.journey = journey;
    job.tracked = NONE;
    this.lease(job, worker);
  }

  private lease(job: Job, worker: Worker): void {
    job.receivedAt = this.now;
    job.deadline = this.now + this.timeoutSeconds;
    this.leased++;
    this.assign(job, worker);
  }

  private redeliver(worker: Worker): void {
    const message = this.tracked.get(this.returned.pop());
    if (!message || this.deadLetter(message)) return;
    const job = this.jobs.allocate(worker);
    message.visible = false;
    message.receives++;
    this.returnedCount--;
    this.redelivered++;
    job.arrivedAt = message.arrivedAt;
    job.workSeconds = message.workSeconds;
    job.tracked = message.id;
    this.lease(job, worker);
  }

  /** The record of a job's message, begun if it has none. Undefined once the message is settled. */
  private messageOf(job: Job): Message | undefined {
    if (job.tracked === NONE) {
      const id = this.nextId++;
      const { arrivedAt, workSeconds, journey } = job;
      this.tracked.set(id, { id, arrivedAt, workSeconds, journey, receives: 1, started: job.running, visible: false });
      job.tracked = id;
    }
    return this.tracked.get(job.tracked);
  }

  private isFirstStart(job: Job): boolean {
    const message = this.messageOf(job);
    if (!message || message.started) return false;
    message.started = true;
    return true;
  }

  private makeVisible(message: Message): void {
    if (!this.tracked.has(message.id)) return;
    if (this.settings.deadLetterOn === "timeout" && this.deadLetter(message)) return;
    checkHeld(this.returnedCount, "that came back to the queue");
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
    this.settle(message, this.now - message.arrivedAt, false);
    return true;
  }

  private expire(): void {
    const { line, returned } = this;
    const { retentionSeconds = Infinity } = this.settings;
    const cutoff = this.now - retentionSeconds;
    for (; line.oldestSeconds <= cutoff; this.expired++) this.dropFromLine(retentionSeconds);
    while (returned.keys[0] <= cutoff) {
      const message = this.tracked.get(returned.pop());
      if (!message) continue;
      this.expired++;
      this.settle(message, retentionSeconds, false);
    }
  }

  private dropFromLine(ageSeconds: number): void {
    const { line } = this;
    line.takeOldest();
    this.wait.add(ageSeconds);
    this.latency.add(ageSeconds);
    this.outlet?.end(line.journey, line.arrivedAt + ageSeconds, false);
  }

  private settle(message: Message, ageSeconds: number, completed: boolean): void {
    this.tracked.delete(message.id);
    if (message.visible) this.returnedCount--;
    else this.leased--;
    if (!message.started) this.wait.add(ageSeconds);
    this.latency.add(ageSeconds);
    this.outlet?.end(message.journey, message.arrivedAt + ageSeconds, completed);
  }
}
