import { RandomStream } from "../../../sim/random.js";
import { minOf } from "../../../sim/statistics.js";
import { ConsumerGroup } from "../../kafka/group.js";
import type { KafkaSettings, PartitionLag } from "../../kafka/settings.js";
import type { Pod, PodProcess } from "../../pods/pod.js";
import type { OnSigterm } from "../../pods/settings.js";
import type { QueueSettings } from "../queue-settings.js";
import type { Demand, WorkerSettings } from "../settings.js";
import type { StationContext, Tally } from "../station.js";
import { ExactStation } from "./exact-station.js";
import { checkBacklog } from "./line.js";
import { Partition, Progress } from "./partition.js";
import { Partitioner } from "./partitioner.js";
import type { Job, Worker } from "./worker.js";

/** The poll loop of one process. */
interface Consumer {
  worker: Worker;
  owned: Partition[];
  /** The messages of its last poll that it has not started yet. */
  batchLeft: number;
  polledAt: number;
  commitAt: number;
  /** What it does once it has finished its batch, before it polls again. */
  atNextPoll: ((seconds: number) => void)[];
}

/** The message that a job is working on. */
interface Claim {
  partition: Partition;
  offset: number;
  ownership: number;
}

/** A Kafka topic, and the consumer group that reads it. */
export class Topic extends ExactStation {
  private readonly partitions: Partition[];
  private readonly owners = new Map<Partition, Consumer>();
  private readonly partitioner: Partitioner;
  private readonly group: ConsumerGroup<Consumer>;
  private readonly random: RandomStream;
  private readonly consumerOf = new Map<Pod, Consumer>();
  /** By a worker's id. */
  private readonly consumers: Consumer[] = [];
  /** By a job's id. */
  private readonly claims: Claim[] = [];
  private open = 0;
  private working = 0;

  constructor(
    private readonly settings: KafkaSettings,
    private readonly queue: Pick<QueueSettings, "backlog" | "retentionSeconds">,
    demand: Demand,
    context: StationContext,
  ) {
    super(demand, context);
    const stream = (name: string): RandomStream => new RandomStream(context.seed, `${context.streamPrefix}${name}`);
    this.partitions = settings.shares.map(() => new Partition());
    this.partitioner = new Partitioner(settings.shares, demand.arrivals, stream("partition"));
    this.random = stream("commits");
    this.group = new ConsumerGroup(settings, context.kernel, stream("group"), {
      atNextPoll: (consumer, action) => {
        consumer.atNextPoll.push(action);
        this.feed(consumer);
      },
      assign: (consumer, ids) => {
        consumer.owned.push(...ids.map((id) => this.partitions[id]));
        for (const id of ids) this.owners.set(this.partitions[id], consumer);
        this.feed(consumer);
      },
      revoke: (consumer, ids) => {
        for (const id of ids) {
          this.partitions[id].release();
          this.owners.delete(this.partitions[id]);
        }
        consumer.owned = consumer.owned.filter((partition) => this.owners.has(partition));
      },
    });
    this.watchDeadlines(settings.maxPollIntervalSeconds);
    while (this.arrived < queue.backlog) this.admit(Number.NaN, this.beginJourney());
  }

  get visible(): number {
    this.expire();
    return this.open - this.working;
  }

  get inFlight(): number {
    return this.working;
  }

  get oldestAgeSeconds(): number {
    return this.longestLatencySeconds || 0;
  }

  get longestWaitSeconds(): number {
    return this.ageBefore(Progress.started);
  }

  get longestLatencySeconds(): number {
    return this.ageBefore(Progress.settled);
  }

  partitionLags(): PartitionLag[] {
    this.expire();
    // A consumer with nothing to do polls all the time, and so commits on time.
    for (const consumer of this.consumerOf.values())
      if (consumer.worker.taking && consumer.worker.busy === 0) this.commitIfDue(consumer);
    return this.partitions.map(({ committed, end }) => ({ committed, lag: end - committed }));
  }

  close(): number {
    this.expire();
    const unfinished = this.open;
    for (const partition of this.partitions)
      for (let offset = partition.committed; offset < partition.end; offset++)
        this.settle(partition, offset, this.now - partition.arrivedAt(offset), false);
    return unfinished;
  }

  /** A process that closes its consumer commits and leaves the group. One that just ends does neither. */
  override processFor(settings: WorkerSettings, onSigterm: OnSigterm, tally: Tally): PodProcess {
    const base = super.processFor(settings, onSigterm, tally);
    return {
      ...base,
      sigterm: (pod, done) => {
        const consumer = this.consumerOf.get(pod);
        if (consumer && onSigterm !== "drain") this.abandonBatch(consumer);
        base.sigterm(pod, (seconds) => {
          if (consumer && onSigterm === "exit") this.group.lose(consumer, seconds);
          else if (consumer) {
            this.commit(consumer);
            this.group.leave(consumer, seconds);
          }
          done(seconds);
        });
      },
      exit: (pod) => {
        const consumer = this.consumerOf.get(pod);
        this.consumerOf.delete(pod);
        if (consumer) this.abandonBatch(consumer);
        base.exit(pod);
        if (consumer) this.group.lose(consumer, this.now);
      },
    };
  }

  protected arrive(workSeconds: number, journey: number): void {
    checkBacklog(this.open++, this.now);
    const partition = this.partitions[this.partitioner.next()];
    partition.append(this.now, workSeconds, journey);
    const owner = this.owners.get(partition);
    if (owner) this.feed(owner);
  }

  // A message's wait ends in `start`, which knows whether this is its first delivery.
  protected starting(): number {
    return 0;
  }

  protected finished(job: Job, worker: Worker): void {
    const { partition, offset, ownership } = this.claims[job.id];
    if (partition.progress(offset) === Progress.settled) this.waste(job, worker);
    else {
      this.working--;
      this.completed++;
      worker.tally.completed++;
      this.settle(partition, offset, this.now - job.arrivedAt, true);
    }
    if (ownership !== partition.ownership) return;
    partition.running--;
    partition.markDone(offset);
    if (this.now > job.deadline) this.overdue(job);
    else if (this.settings.commitIntervalSeconds === 0) partition.committed = partition.done;
  }

  /** The consumer has gone too long without a poll. It is put out, its commit fails, and it joins again afterwards. */
  protected overdue(job: Job): void {
    const { partition, ownership } = this.claims[job.id];
    if (ownership !== partition.ownership) return;
    const consumer = this.consumers[job.worker.id];
    consumer.batchLeft = 0;
    consumer.atNextPoll = [(seconds) => this.group.join(consumer, seconds)];
    this.group.leave(consumer, this.now);
    this.yieldToKernel();
  }

  protected lost(job: Job): void {
    const { partition, offset } = this.claims[job.id];
    if (partition.progress(offset) !== Progress.settled && partition.addRunning(offset, -1) === 0) this.working--;
  }

  protected hasRoom(worker: Worker): void {
    this.feed(this.consumers[worker.id]);
  }

  protected join(worker: Worker): void {
    if (worker.taking) return;
    worker.taking = true;
    const commitAt = this.now + this.random.uniform() * this.settings.commitIntervalSeconds;
    const consumer = { worker, owned: [], batchLeft: 0, polledAt: this.now, commitAt, atNextPoll: [] };
    this.consumers[worker.id] = consumer;
    this.consumerOf.set(worker.pod, consumer);
    this.group.join(consumer, this.now, worker.pod.runningSinceSeconds === -Infinity);
  }

  // Readiness means nothing to a consumer group.
  protected leaveEndpoints(): void {}

  protected stopTaking(worker: Worker): void {
    worker.taking = false;
  }

  /** Fills the consumer's free slots from its batch, oldest message first, and polls when the batch is used up. */
  private feed(consumer: Consumer): void {
    const { worker } = consumer;
    while (worker.busy < worker.concurrency && (consumer.batchLeft > 0 || this.poll(consumer))) {
      let next: Partition | undefined;
      for (const partition of consumer.owned) {
        const isOlder = partition.nextArrivedAt < (next?.nextArrivedAt ?? Infinity);
        if (isOlder && partition.running < this.settings.perPartition) next = partition;
      }
      if (next) this.deliver(consumer, next);
      else if (worker.busy > 0) return;
      else consumer.batchLeft = 0;
    }
  }

  /** Returns whether it got any messages. */
  private poll(consumer: Consumer): boolean {
    const { worker, atNextPoll } = consumer;
    if (!worker.taking || (atNextPoll.length > 0 && worker.busy > 0)) return false;
    if (atNextPoll.length > 0) {
      this.commit(consumer);
      for (const action of atNextPoll.splice(0)) action(this.now);
      this.yieldToKernel();
    }
    this.commitIfDue(consumer);
    let available = 0;
    for (const { position, end } of consumer.owned) available += end - position;
    consumer.batchLeft = Math.min(available, this.settings.maxPollRecords);
    consumer.polledAt = this.now;
    return available > 0;
  }

  private deliver(consumer: Consumer, partition: Partition): void {
    const offset = partition.position++;
    const progress = partition.progress(offset);
    const job = this.jobs.allocate(consumer.worker);
    job.arrivedAt = partition.arrivedAt(offset);
    job.workSeconds = partition.workSeconds(offset);
    job.deadline = consumer.polledAt + this.settings.maxPollIntervalSeconds;
    this.claims[job.id] ??= { partition, offset, ownership: 0 };
    const claim = this.claims[job.id];
    claim.partition = partition;
    claim.offset = offset;
    claim.ownership = partition.ownership;
    partition.running++;
    consumer.batchLeft--;
    if (progress === Progress.waiting) {
      this.wait.add(this.now - job.arrivedAt);
      partition.setProgress(offset, Progress.started);
    } else this.redelivered++;
    if (progress !== Progress.settled && partition.addRunning(offset, 1) === 1) this.working++;
    this.assign(job, consumer.worker);
  }

  private abandonBatch(consumer: Consumer): void {
    if (consumer.worker.taking && consumer.worker.busy === 0) this.commitIfDue(consumer);
    consumer.batchLeft = 0;
  }

  private commitIfDue(consumer: Consumer): void {
    const interval = this.settings.commitIntervalSeconds;
    if (this.now < consumer.commitAt || interval === 0) return;
    consumer.commitAt += interval * (Math.floor((this.now - consumer.commitAt) / interval) + 1);
    this.commit(consumer);
  }

  private commit({ owned }: Consumer): void {
    for (const partition of owned) partition.committed = partition.done;
  }

  private settle(partition: Partition, offset: number, ageSeconds: number, completed: boolean): void {
    const progress = partition.progress(offset);
    if (progress === Progress.settled) return;
    if (progress === Progress.waiting) this.wait.add(ageSeconds);
    this.latency.add(ageSeconds);
    this.outlet?.end(partition.journey(offset), partition.arrivedAt(offset) + ageSeconds, completed);
    partition.setProgress(offset, Progress.settled);
    this.open--;
  }

  /** A message that a consumer is working on is left to it. */
  private expire(): void {
    const { retentionSeconds = Infinity } = this.queue;
    for (const partition of this.partitions) {
      for (let offset = partition.committed; offset < partition.end; offset++) {
        const isOpen = partition.progress(offset) !== Progress.settled;
        if (partition.arrivedAt(offset) > this.now - retentionSeconds) break;
        if (isOpen && partition.addRunning(offset, 0) > 0) break;
        if (isOpen) this.expired++;
        this.settle(partition, offset, retentionSeconds, false);
        partition.dropFirst();
      }
    }
  }

  private ageBefore(progress: number): number {
    this.expire();
    const earliest = minOf(this.partitions.map((partition) => partition.earliestBefore(progress)));
    return earliest < Infinity ? this.now - earliest : Number.NaN;
  }
}
