import { sum } from "../../sim/statistics.js";
import { Phase } from "../phase.js";
import type { DeletionCause, Pod } from "./pod.js";
import type { PodSet } from "./pod-set.js";
import type { RolloutStrategy, WorkloadSpec } from "./settings.js";
import { Workload } from "./workload.js";

/** The parts of a Job's spec that bear on its pods. */
export interface JobSettings {
  parallelism: number;
  /** Unset: no pod is added once one has succeeded, and the Job is complete when the rest have ended. */
  completions?: number;
  backoffLimit: number;
  activeDeadlineSeconds?: number;
  restartPolicy: "OnFailure" | "Never";
}

/** How far a pod has got. `never` stands for a condition that no simulated pod has. */
export type PodStage = "scheduled" | "running" | "ready" | "never";

const FIRST_RETRY_SECONDS = 10;
const LONGEST_RETRY_SECONDS = 600;

interface KubernetesJob {
  settings: JobSettings;
  revision: number;
  /** Its pods that are neither ended nor being deleted. */
  active: Set<Pod>;
  succeeded: number;
  failed: number;
  retryAtSeconds: number;
}

/** The Job controller, for the Jobs of one ScaledJob. `replicas` counts those that have neither completed nor failed. */
export class JobController extends Workload {
  /** The Jobs that gave up: they passed their backoffLimit or their deadline. */
  failed = 0;
  /** Hears of a rollout, which to a ScaledJob is an edit. */
  onRollOut: () => void = () => {};
  private readonly unfinished = new Set<KubernetesJob>();
  private readonly jobOf = new Map<Pod, KubernetesJob>();
  /** The Jobs that lack a pod because a quota or a bad spec refused it. */
  private readonly blocked = new Set<KubernetesJob>();

  constructor(
    pods: PodSet,
    spec: WorkloadSpec,
    initialJobs: number,
    public settings: JobSettings,
  ) {
    super(pods, spec, initialJobs);
    pods.onCrash = (pod) => this.crashed(pod);
  }

  get existingReplicas(): number {
    return this.unfinished.size;
  }

  protected get waitsOnPods(): boolean {
    return false;
  }

  create(count: number): void {
    for (let made = 0; made < count; made++) this.add(false);
    this.count();
  }

  /** The Jobs none of whose pods has reached this stage. */
  pendingCount(stage: PodStage): number {
    const reached = (pod: Pod): boolean =>
      stage === "scheduled" ? pod.scheduled : stage === "running" ? pod.phase === "Running" : pod.ready;
    const started = ({ active, succeeded }: KubernetesJob): boolean =>
      stage !== "never" && ((succeeded > 0 && stage !== "ready") || [...active].some(reached));
    return [...this.unfinished].filter((job) => !started(job)).length;
  }

  /** Jobs that are created from now on belong to a new version of the ScaledJob. */
  beginRevision(): void {
    this.revision++;
  }

  deleteEarlierRevisions(): void {
    for (const job of this.unfinished) if (job.revision !== this.revision) this.end(job, "rollout");
  }

  override rollOut(strategy: Partial<RolloutStrategy>, badSpec: boolean): number {
    const revision = super.rollOut(strategy, badSpec);
    this.onRollOut();
    return revision;
  }

  reconcile(): void {
    for (const [pod, job] of this.jobOf) if (pod.deleting) this.podFailed(pod, job);
    for (const job of [...this.blocked]) this.fill(job, false);
  }

  protected createWarmPods(): void {
    for (let made = this.replicas.value; made > 0; made--) this.add(true);
  }

  private add(warm: boolean): void {
    const { settings, revision } = this;
    const job: KubernetesJob = { settings, revision, active: new Set(), succeeded: 0, failed: 0, retryAtSeconds: 0 };
    this.unfinished.add(job);
    if (settings.activeDeadlineSeconds !== undefined)
      this.pods.kernel.after(settings.activeDeadlineSeconds, Phase.podChange, () => this.giveUp(job));
    this.fill(job, warm);
  }

  private fill(job: KubernetesJob, warm: boolean): void {
    this.blocked.delete(job);
    if (!this.unfinished.has(job) || this.pods.kernel.nowSeconds < job.retryAtSeconds) return;
    const { parallelism, completions = job.succeeded > 0 ? 0 : parallelism } = job.settings;
    while (job.active.size < Math.min(parallelism, completions - job.succeeded)) {
      if (!this.mayCreate(job.revision)) return void this.blocked.add(job);
      const pod = this.pods.create(job.revision, 0, warm, (done) => this.podSucceeded(done, job));
      job.active.add(pod);
      this.jobOf.set(pod, job);
    }
  }

  private podSucceeded(pod: Pod, job: KubernetesJob): void {
    if (!this.release(pod, job)) return;
    job.succeeded++;
    this.advance(job);
  }

  /** A pod that is deleted from outside counts as failed at once, even if it goes on to finish its work. */
  private podFailed(pod: Pod, job: KubernetesJob): void {
    if (!this.release(pod, job)) return;
    if (++job.failed > job.settings.backoffLimit) return void this.giveUp(job);
    const { kernel } = this.pods;
    const delaySeconds = Math.min(LONGEST_RETRY_SECONDS, FIRST_RETRY_SECONDS * 2 ** (job.failed - 1));
    // A microsecond early, so that the kernel's rounding of the time cannot make the retry wait again.
    job.retryAtSeconds = kernel.nowSeconds + delaySeconds - 1e-6;
    kernel.after(delaySeconds, Phase.podChange, () => this.fill(job, false));
    this.advance(job);
  }

  private advance(job: KubernetesJob): void {
    const { completions } = job.settings;
    const complete =
      completions === undefined ? job.succeeded > 0 && job.active.size === 0 : job.succeeded >= completions;
    if (complete) this.end(job, "job-ended");
    else this.fill(job, false);
  }

  /** Under OnFailure the kubelet restarts the container, and the restarts count toward the limit. */
  private crashed(pod: Pod): void {
    const job = this.jobOf.get(pod);
    if (!job) return;
    if (job.settings.restartPolicy === "Never") {
      this.podFailed(pod, job);
      this.pods.remove(pod);
    } else if (sum([...job.active].map(({ restarts }) => restarts)) + 1 >= job.settings.backoffLimit) this.giveUp(job);
  }

  private giveUp(job: KubernetesJob): void {
    if (!this.unfinished.has(job)) return;
    this.failed++;
    this.end(job, "job-ended");
  }

  private end(job: KubernetesJob, cause: DeletionCause): void {
    this.unfinished.delete(job);
    this.blocked.delete(job);
    for (const pod of job.active) {
      this.release(pod, job);
      this.pods.delete(pod, cause);
    }
    this.count();
  }

  private release(pod: Pod, job: KubernetesJob): boolean {
    this.jobOf.delete(pod);
    return job.active.delete(pod);
  }

  private count(): void {
    this.replicas.set(this.unfinished.size, this.pods.kernel.nowSeconds);
  }
}
