import { meanSeconds } from "../../../sim/distribution.js";
import { RandomStream } from "../../../sim/random.js";
import { Phase } from "../../phase.js";
import type { PodProcess } from "../../pods/pod.js";
import type { OnSigterm } from "../../pods/settings.js";
import type { ServiceSettings } from "../service-settings.js";
import { type Demand, secondsBehindCpu, type WorkerSettings } from "../settings.js";
import type { FailedBy, StationContext, Tally } from "../station.js";
import { ExactStation } from "./exact-station.js";
import { checkHeld } from "./jobs.js";
import { Router } from "./router.js";
import { type Job, NONE, type Worker } from "./worker.js";

/** A request of which an attempt has failed. Until then a request is only numbers in a job. */
interface Request {
  id: number;
  arrivedAt: number;
  workSeconds: number;
  journey: number;
  attempts: number;
  /** Whether a pod has ever let it in, and whether one has ever started on it. */
  admitted: boolean;
  started: boolean;
}

/** A load balancer that pushes requests to pods, and the clients that wait for the answers and may try again. */
export class Service extends ExactStation {
  private readonly router: Router;
  private readonly jitters: RandomStream;
  /** How long an attempt can stay in a pod, so that its answer still gets back in time. */
  private readonly patienceSeconds: number;
  /** The requests that are in a pod on a later attempt, or waiting for one, by id. */
  private readonly requests: (Request | undefined)[] = [];
  private readonly freeIds: number[] = [];
  private readonly meanWorkSeconds: number;
  private targets = 0;
  private waiting = 0;
  private serving = 0;

  constructor(
    private readonly settings: ServiceSettings,
    demand: Demand,
    context: StationContext,
  ) {
    super(demand, context);
    const { seed, streamPrefix } = context;
    this.router = new Router(settings, demand.arrivals === "even", context);
    this.meanWorkSeconds = meanSeconds(demand.workTime);
    this.jitters = new RandomStream(seed, `${streamPrefix}backoff`);
    this.patienceSeconds = (settings.timeoutSeconds ?? Infinity) - settings.networkSeconds;
    if (this.patienceSeconds < Infinity) this.watchDeadlines(this.patienceSeconds);
  }

  get visible(): number {
    return this.waiting;
  }

  get inFlight(): number {
    return this.serving;
  }

  get oldestAgeSeconds(): number {
    return this.longestLatencySeconds || 0;
  }

  get longestWaitSeconds(): number {
    const earliest = this.earliest(({ started }) => !started);
    if (this.waiting === 0 && earliest === Infinity) return Number.NaN;
    return this.ageOfOldest((job) => !job.running && job.tracked === NONE, earliest);
  }

  get longestLatencySeconds(): number {
    return this.ageOfOldest(
      isAwaited,
      this.earliest(() => true),
    );
  }

  close(): number {
    const unfinished = this.waiting + this.serving + this.backingOff;
    this.jobs.forEachHeld((job) => void (isAwaited(job) && this.requestOf(job)));
    for (const request of this.requests) if (request) this.settle(request, this.now, false);
    return unfinished;
  }

  unconnectedPods(): number {
    return this.router.unconnectedPods();
  }

  override processFor(settings: WorkerSettings, onSigterm: OnSigterm, tally: Tally): PodProcess {
    this.targets++;
    return {
      ...super.processFor(settings, onSigterm, tally),
      probe: (pod, timeoutSeconds, answer) => this.probe(this.workerOf.get(pod), timeoutSeconds, answer),
      // A router knows only the two sets of its own workload, and would leave the pods of any other idle.
      route: (revision, share) =>
        this.targets === 1 && this.router.split(({ pod }) => pod.revision === revision, share),
    };
  }

  protected arrive(workSeconds: number, journey: number): void {
    const refusal = this.send(this.now, workSeconds, journey, NONE);
    if (refusal) this.attemptFailed(this.track(this.now, workSeconds, journey), refusal);
  }

  protected override onTimer(id: number): void {
    const request = this.requests[id] as Request;
    this.backingOff--;
    this.retried++;
    request.attempts++;
    const refusal = this.send(request.arrivedAt, request.workSeconds, request.journey, id);
    if (refusal) this.attemptFailed(request, refusal);
    else request.admitted = true;
  }

  protected starting(job: Job): number {
    this.waiting--;
    this.serving++;
    const request = job.tracked === NONE ? undefined : this.requests[job.tracked];
    if (!request?.started) this.wait.add(this.now - job.arrivedAt);
    if (request) request.started = true;
    return 0;
  }

  protected finished(job: Job, worker: Worker): void {
    worker.lineClearedSeconds = worker.buffered > 0 ? (worker.bufferHead as Job).receivedAt : this.now;
    if (!isAwaited(job)) return void this.waste(job, worker);
    const answeredAt = this.now + this.settings.networkSeconds;
    this.serving--;
    this.completed++;
    worker.tally.completed++;
    if (job.tracked !== NONE) return void this.settle(this.requestOf(job), answeredAt, true);
    this.latency.add(answeredAt - job.arrivedAt);
    this.outlet?.end(job.journey, answeredAt, true);
  }

  protected overdue(job: Job): void {
    // The pod does not know that the client has left, so a running request keeps its slot.
    if (job.running) return void this.giveUp(job, "timedOut");
    const worker = job.worker;
    while (worker.buffered > 0 && (worker.bufferHead as Job).deadline <= this.now) {
      const head = this.unbuffer(worker);
      this.giveUp(head, "timedOut");
      this.jobs.free(head);
    }
    this.router.update(worker);
  }

  protected lost(job: Job): void {
    if (isAwaited(job)) this.giveUp(job, "cutOff");
  }

  protected hasRoom(worker: Worker): void {
    this.router.update(worker);
  }

  protected join(worker: Worker): void {
    worker.taking = true;
    this.router.add(worker);
  }

  protected leaveEndpoints(worker: Worker): void {
    this.kernel.after(this.settings.routingLagSeconds, Phase.podChange, () => {
      const readyAgain = worker.taking && worker.pod.state === "ready";
      if (!readyAgain) this.router.remove(worker);
    });
  }

  protected stopTaking(worker: Worker): void {
    worker.taking = false;
  }

  /** Sends one attempt to a pod. Returns why it failed at the door, if it did. */
  private send(arrivedAt: number, workSeconds: number, journey: number, id: number): keyof FailedBy | undefined {
    const worker = this.router.choose(this.now);
    if (worker && !worker.taking) return "stoppedPod";
    if (!worker || this.isFull(worker)) return "refused";
    const job = this.jobs.allocate(worker);
    job.tracked = id;
    job.journey = journey;
    job.arrivedAt = arrivedAt;
    job.workSeconds = workSeconds;
    job.receivedAt = this.now;
    job.deadline = this.now + this.patienceSeconds;
    this.waiting++;
    this.assign(job, worker);
    this.router.update(worker);
    return undefined;
  }

  private isFull({ busy, buffered, concurrency }: Worker): boolean {
    return busy + buffered >= concurrency + this.settings.queueLimit;
  }

  /** A probe waits for a slot as a request does, and takes no time in it. */
  private probe(worker: Worker | undefined, timeoutSeconds: number, answer: (passed: boolean) => void): void {
    if (!worker?.taking || this.isFull(worker)) return void answer(false);
    const sentAt = this.now;
    const leftSeconds = timeoutSeconds - secondsBehindCpu(worker.settings, worker.busy, this.meanWorkSeconds);
    if (leftSeconds < 0 || worker.busy < worker.concurrency) return void answer(leftSeconds >= 0);
    this.kernel.after(leftSeconds, Phase.podChange, () => answer(worker.lineClearedSeconds > sentAt));
  }

  private giveUp(job: Job, cause: keyof FailedBy): void {
    if (job.running) this.serving--;
    else this.waiting--;
    job.deadline = Number.NaN;
    this.attemptFailed(this.requestOf(job), cause);
  }

  private attemptFailed(request: Request, cause: keyof FailedBy): void {
    const { retries, networkSeconds } = this.settings;
    const knownAt = this.now + networkSeconds;
    if (!retries || request.attempts >= retries.attempts) {
      this.failedBy[cause]++;
      this.settle(request, knownAt, false);
      return;
    }
    const pauseSeconds = retries.backoffSeconds * retries.factor ** (request.attempts - 1);
    checkHeld(++this.backingOff, "that await a retry");
    this.setTimer(knownAt + pauseSeconds * (1 - retries.jitter * this.jitters.uniform()), request.id);
  }

  private track(arrivedAt: number, workSeconds: number, journey: number): Request {
    const id = this.freeIds.pop() ?? this.requests.length;
    const request = { id, arrivedAt, workSeconds, journey, attempts: 1, admitted: false, started: false };
    this.requests[id] = request;
    return request;
  }

  private requestOf(job: Job): Request {
    if (job.tracked !== NONE) return this.requests[job.tracked] as Request;
    const request = this.track(job.arrivedAt, job.workSeconds, job.journey);
    request.admitted = true;
    request.started = job.running;
    return request;
  }

  /** A request that no pod ever let in would only make the waiting times look short. */
  private settle({ id, arrivedAt, journey, admitted, started }: Request, seconds: number, completed: boolean): void {
    if (admitted) this.latency.add(seconds - arrivedAt);
    if (admitted && !started) this.wait.add(this.now - arrivedAt);
    if (admitted) this.outlet?.end(journey, seconds, completed);
    else this.outlet?.turnAway(journey, seconds);
    this.requests[id] = undefined;
    this.freeIds.push(id);
  }

  private earliest(counts: (request: Request) => boolean): number {
    let earliest = Infinity;
    if (this.freeIds.length === this.requests.length) return earliest;
    for (const request of this.requests)
      if (request && counts(request)) earliest = Math.min(earliest, request.arrivedAt);
    return earliest;
  }
}

function isAwaited(job: Job): boolean {
  return !Number.isNaN(job.deadline);
}
