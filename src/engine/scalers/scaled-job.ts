import { plural } from "../../messages/format.js";
import type { Decision } from "../../models/hpa/decision.js";
import { TriggerReader } from "../../models/keda/reading.js";
import { type JobPoll, pollJobs, type ScaledJobSpec } from "../../models/keda/scaled-job.js";
import { Phase } from "../../models/phase.js";
import { JobController } from "../../models/pods/jobs.js";
import type { PodProcess } from "../../models/pods/pod.js";
import { quantileOf } from "../../sim/distribution.js";
import { invariant } from "../../sim/invariant.js";
import { RandomStream } from "../../sim/random.js";
import type { Policy } from "../policy.js";
import type { Target } from "../scenario.js";
import type { World } from "../world.js";
import type { Scaler, ScalerContext } from "./scaler.js";

/** KEDA's poll for a ScaledJob. There is no HPA, so a sync only takes note of what the polls have done. */
export class JobScaler implements Scaler {
  private readonly jobs: JobController;
  private lastPoll: JobPoll | undefined;
  private jobsAtLastSync: number;
  private pollLoops = 0;
  private readonly reader = new TriggerReader();

  constructor(
    private spec: ScaledJobSpec,
    private readonly context: ScalerContext,
  ) {
    const { workload: jobs } = context;
    invariant(jobs instanceof JobController, "a ScaledJob runs Jobs");
    this.jobs = jobs;
    this.jobsAtLastSync = jobs.replicas.value;
    jobs.onRollOut = () => this.restart();
    this.schedulePoll(context.world.phaseOf(`poll/${context.name}`, spec.pollingIntervalSeconds));
  }

  sync(): Decision {
    const { lastPoll, spec } = this;
    const current = this.jobsAtLastSync;
    const desired = this.jobs.replicas.value;
    this.jobsAtLastSync = desired;
    const poll = spec.paused ? undefined : lastPoll;
    return {
      seconds: this.context.world.kernel.nowSeconds,
      path: "jobs",
      current,
      proposals: [],
      proposed: poll && spec.minReplicaCount + poll.asked,
      limitedBy: poll && poll.asked > poll.wanted ? "maxReplicas" : undefined,
      desired,
      conditions: { AbleToScale: "SucceededGetScale" },
      jobs: { paused: spec.paused, poll },
    };
  }

  /** An annotation is not part of the spec, so a pause alone begins no new revision. */
  adopt({ job: spec }: Policy): void {
    invariant(spec !== undefined, "a ScaledJob is replaced only by a ScaledJob");
    const before = this.spec;
    this.spec = spec;
    this.jobs.settings = spec.job;
    if (spec.specDigest !== before.specDigest) this.jobs.beginRevision();
    if (spec.specDigest !== before.specDigest || spec.paused !== before.paused) this.restart();
  }

  seenValue(name: string): number {
    const reading = this.lastPoll?.readings.find(({ trigger }) => trigger === name)?.reading;
    if (reading && !this.spec.paused) return reading.kind === "value" ? reading.value : Number.NaN;
    const answer = this.context.feeds.get(name)?.readTotal();
    return answer?.kind === "total" ? answer.milli / 1000 : Number.NaN;
  }

  private restart(): void {
    const { jobs, spec } = this;
    const { world, name } = this.context;
    const from = jobs.replicas.value;
    if (!spec.paused && !spec.gradualRollout) jobs.deleteEarlierRevisions();
    const to = jobs.replicas.value;
    if (to < from) {
      const text = `KEDA deleted ${plural(from - to, "unfinished Job")}, because the ScaledJob changed and rollout.strategy is not gradual`;
      world.marks.push({ seconds: world.kernel.nowSeconds, target: name, by: "keda", text });
    }
    this.pollLoops++;
    this.schedulePoll(0);
  }

  private schedulePoll(delaySeconds: number): void {
    const loop = this.pollLoops;
    this.context.world.kernel.after(delaySeconds, Phase.kedaPoll, () => {
      if (this.pollLoops !== loop || this.spec.paused) return;
      this.poll();
      this.schedulePoll(this.spec.pollingIntervalSeconds);
    });
  }

  private poll(): void {
    const { jobs, spec } = this;
    const { world, feeds, onTriggerFailure } = this.context;
    const readings = spec.triggers.map((trigger) => {
      const feed = feeds.get(trigger.name);
      invariant(feed !== undefined, "every metric has a source");
      const reading = this.reader.read(trigger, feed.readTotal());
      if (reading.kind === "error") onTriggerFailure(trigger.name, reading.why, false);
      return reading;
    });
    const counts = { unfinished: jobs.replicas.value, pending: jobs.pendingCount(spec.pendingUntil) };
    this.lastPoll = pollJobs(spec, world.kernel.nowSeconds, readings, counts);
    jobs.create(this.lastPoll.created);
  }
}

/** A replay has no queue, so a Job's pod simply runs for a time. Undefined for any other target. */
export function timedProcess({ name, worker }: Target, { kernel, scenario }: World): PodProcess | undefined {
  const time = worker.job?.replayTime;
  if (!time) return undefined;
  const random = new RandomStream(scenario.seed, `job-time/${name}`);
  return {
    ready: (pod) => pod.onDone?.(kernel.nowSeconds + quantileOf(time)(random.uniform())),
    sigterm: (_, done) => done(kernel.nowSeconds),
    leaveEndpoints: () => {},
    exit: () => {},
    busySlots: () => 0,
  };
}
