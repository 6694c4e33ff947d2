import { formatNumber } from "../messages/format.js";
import type { Decision } from "../models/hpa/decision.js";
import { earlierWork } from "../models/metrics/earlier-work.js";
import { MetricFeed } from "../models/metrics/feed.js";
import { SharedRoom } from "../models/nodes/shared-room.js";
import { Deployment } from "../models/pods/deployment.js";
import { JobController } from "../models/pods/jobs.js";
import { PodSet } from "../models/pods/pod-set.js";
import { Rollout } from "../models/pods/rollout.js";
import { StatefulSet } from "../models/pods/stateful-set.js";
import type { Workload } from "../models/pods/workload.js";
import { usefulSlots } from "../models/work/settings.js";
import { Tally } from "../models/work/station.js";
import { meanSeconds } from "../sim/distribution.js";
import { sum } from "../sim/statistics.js";
import { packedHistory, plainHistory, type TargetLog } from "./history.js";
import type { Policy } from "./policy.js";
import { FixedScaler } from "./scalers/fixed.js";
import { HpaScaler } from "./scalers/hpa.js";
import { JobScaler, timedProcess } from "./scalers/scaled-job.js";
import type { Scaler, ScalerContext } from "./scalers/scaler.js";
import { type Scenario, type Target, targetsOf } from "./scenario.js";
import type { StageRun } from "./stages.js";
import type { World } from "./world.js";

/** One workload with its policy and its metrics. */
export class TargetRun {
  /** Undefined in a replay. */
  readonly stage: StageRun | undefined;
  readonly workload: Workload;
  readonly feeds: Map<string, MetricFeed>;
  readonly tally = new Tally();
  readonly history: TargetLog;
  policy: Policy;
  lastDecision: Decision | undefined;
  syncs = 0;
  failedSyncs = 0;
  /** For each metric that ever failed: how often, and the first time and reason. */
  readonly failures = new Map<string, { count: number; seconds: number; why: string }>();
  /** For each trigger that KEDA ever failed to read, which the HPA may never have seen: the first time and reason. */
  readonly triggerFailures = new Map<string, { seconds: number; why: string; fellBack: boolean }>();
  private readonly scaler: Scaler;
  private lastingPolicy: Policy;
  private passingPolicies: Policy[] = [];

  constructor(
    readonly target: Target,
    private readonly world: World,
    packed: boolean,
  ) {
    const { kernel, pool, detail, scenario, phaseOf } = world;
    const { seed, cluster } = scenario;
    const { name, worker, policy, initialReplicas } = target;
    const { template } = target.workload;
    const stage = world.stages.at(target.stage);
    const pods = new PodSet(kernel, target.pods, cluster, seed, name);
    const workload = createWorkload(target, pods, world);
    stage?.pods.push(pods);
    pods.process = stage
      ? stage.station.processFor(worker, target.pods.onSigterm, this.tally)
      : timedProcess(target, world);
    pods.placement = target.room ? new SharedRoom(kernel, target.room, workload) : pool?.placementFor(workload);
    this.history = (packed ? packedHistory : plainHistory)(target.name, target.workload.controller !== "Deployment");
    if (detail) pods.onCreate = this.history.addPod;
    const work = stage && {
      station: stage.station,
      worker,
      sharers: stage.pods,
      startingRate: stage.startingRate,
      startingPods: sum(targetsOf(scenario, target.stage).map((each) => each.initialReplicas)),
      meanWorkSeconds: meanSeconds(stage.stage.workTime),
      earlierWork: earlierWork(inFlightBefore(target, stage, scenario), stage.stage.workTime),
    };
    const context = { kernel, seed, pods, template, phaseOf, work };
    const feeds = new Map(target.sources.map((source) => [source.name, new MetricFeed(source, context)]));
    const wasActive = (stage?.startingRate ?? 0) > 0 && initialReplicas > 0;
    this.stage = stage;
    this.workload = workload;
    this.feeds = feeds;
    this.policy = policy;
    this.lastingPolicy = policy;
    this.scaler = createScaler(policy, { world, name, workload, feeds, wasActive, onTriggerFailure: this.noteFailure });
  }

  /** Replaces the policy, and ends any that was in force for a while. */
  setPolicy(policy: Policy): void {
    this.lastingPolicy = policy;
    this.passingPolicies = [];
    this.adopt(policy);
  }

  /** Puts a policy in force until the returned function is called. */
  beginPolicy(policy: Policy): () => void {
    this.passingPolicies.push(policy);
    this.adopt(policy);
    return () => {
      this.passingPolicies = this.passingPolicies.filter((other) => other !== policy);
      this.adopt(this.passingPolicies.at(-1) ?? this.lastingPolicy);
    };
  }

  sync(): void {
    const decision = this.scaler.sync();
    this.lastDecision = decision;
    this.syncs++;
    if (this.world.detail) this.history.addDecision(decision);
    if (decision.path === "metricFailed") this.failedSyncs++;
    for (const proposal of decision.proposals) {
      if (proposal.basis !== "failed") continue;
      const { metric, why } = proposal;
      const failure = this.failures.get(metric.name) ?? { count: 0, seconds: decision.seconds, why };
      failure.count++;
      this.failures.set(metric.name, failure);
    }
  }

  seenValue(name: string): number {
    return this.scaler.seenValue(name, this.lastDecision);
  }

  private adopt(policy: Policy): void {
    this.policy = policy;
    this.scaler.adopt(policy);
  }

  private readonly noteFailure = (name: string, why: string, fallingBack: boolean): void => {
    const failure = this.triggerFailures.get(name) ?? { seconds: this.world.kernel.nowSeconds, why, fellBack: false };
    failure.fellBack ||= fallingBack;
    this.triggerFailures.set(name, failure);
  };
}

/** A fleet that starts above its minimum got there by working. A starting backlog stands for that work, if there is one. */
function inFlightBefore(target: Target, { stage, startingRate }: StageRun, scenario: Scenario): number {
  if (stage.queue?.backlog || target.initialReplicas <= (target.policy.hpa?.minReplicas ?? Infinity)) return 0;
  const slots = targetsOf(scenario, target.stage).map((each) => each.initialReplicas * usefulSlots(each.worker));
  return Math.min(sum(slots), startingRate * meanSeconds(stage.workTime));
}

function createWorkload({ name, workload, initialReplicas, policy }: Target, pods: PodSet, { marks }: World): Workload {
  if (policy.job) return new JobController(pods, workload, initialReplicas, policy.job.job);
  if (workload.controller !== "Deployment") return new StatefulSet(pods, workload, initialReplicas);
  if (!workload.canary) return new Deployment(pods, workload, initialReplicas);
  const rollout = new Rollout(pods, workload, initialReplicas, workload.canary);
  rollout.onWeight = (percent) => {
    const text = `the canary reached a weight of ${formatNumber(percent)}%`;
    marks.push({ seconds: pods.kernel.nowSeconds, target: name, by: "canary", text });
  };
  return rollout;
}

function createScaler(policy: Policy, context: ScalerContext): Scaler {
  if (policy.job) return new JobScaler(policy.job, context);
  return policy.fixed ? new FixedScaler(context) : new HpaScaler(policy, context);
}
