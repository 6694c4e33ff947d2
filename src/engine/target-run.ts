import { HpaController } from "../models/hpa/controller.js";
import type { Decision } from "../models/hpa/decision.js";
import type { Reading } from "../models/hpa/observation.js";
import { isPerPod, type MetricSpec } from "../models/hpa/spec.js";
import { KedaOperator } from "../models/keda/operator.js";
import { MetricFeed } from "../models/metrics/feed.js";
import type { Answer } from "../models/metrics/pipeline.js";
import { Phase } from "../models/phase.js";
import { Deployment } from "../models/pods/deployment.js";
import type { Pod } from "../models/pods/pod.js";
import { PodSet } from "../models/pods/pod-set.js";
import { StatefulSet } from "../models/pods/stateful-set.js";
import type { Workload } from "../models/pods/workload.js";
import { Tally } from "../models/work/worker.js";
import { invariant } from "../sim/invariant.js";
import { sum } from "../sim/statistics.js";
import type { PodRecord } from "./result.js";
import type { Policy, Target } from "./scenario.js";
import type { World } from "./world.js";

/** One autoscaler with its workload and its metrics. */
export class TargetRun {
  readonly workload: Workload;
  readonly feeds: Map<string, MetricFeed>;
  readonly tally = new Tally();
  readonly decisions: Decision[] = [];
  policy: Policy;
  lastDecision: Decision | undefined;
  syncs = 0;
  failedSyncs = 0;
  /** For each metric that ever failed: how often, and the first time and reason. */
  readonly failures = new Map<string, { count: number; seconds: number; why: string }>();
  /** For each trigger that KEDA ever failed to read, which the HPA may never have seen: the first time and reason. */
  readonly triggerFailures = new Map<string, { seconds: number; why: string; fellBack: boolean }>();
  private readonly everyPod: Pod[] = [];
  private controller: HpaController;
  private keda: KedaOperator | undefined;
  private pollLoops = 0;
  private lastingPolicy: Policy;
  private passingPolicies: Policy[] = [];

  constructor(
    readonly target: Target,
    private readonly world: World,
  ) {
    const { kernel, seed, fleet, pool, allPods, detail, scenario, startingSlots } = world;
    const { template, controller } = target.workload;
    const pods = new PodSet(kernel, target.pods, scenario.cluster, seed, target.name);
    allPods.push(pods);
    const Kind = controller === "Deployment" ? Deployment : StatefulSet;
    this.workload = new Kind(pods, target.workload, target.initialReplicas);
    pods.process = fleet?.processFor(target.worker, target.pods.onSigterm, this.tally);
    pods.placement = pool?.placementFor(this.workload);
    if (detail) pods.onCreate = (pod) => this.everyPod.push(pod);
    const busyBeforeStart = startingSlots / sum(scenario.targets.map(({ initialReplicas }) => initialReplicas));
    const context = {
      kernel,
      seed,
      pods,
      allPods,
      template,
      work: fleet && { fleet, worker: target.worker, busyBeforeStart },
    };
    this.feeds = new Map(target.sources.map((source) => [source.name, new MetricFeed(source, context)]));
    this.policy = target.policy;
    this.controller = new HpaController(target.policy.hpa, scenario.cluster, template);
    this.lastingPolicy = target.policy;
    this.adopt(target.policy);
    // The queue starts empty, but pods under load have been active. Else the first poll would take them all away.
    if (this.keda && startingSlots > 0 && target.initialReplicas > 0) this.keda.lastActiveSeconds = 0;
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
    const { workload } = this;
    const seconds = this.world.kernel.nowSeconds;
    const current = workload.replicas.value;
    const decision: Decision = this.policy.keda?.paused
      ? {
          seconds,
          path: "paused",
          current,
          proposals: [],
          desired: current,
          conditions: { AbleToScale: "SucceededGetScale" },
        }
      : this.controller.sync({
          seconds,
          currentReplicas: current,
          existingReplicas: workload.existingReplicas,
          pods: workload.pods.live,
          read: this.read,
        });
    workload.scale(decision.desired);
    this.record(decision);
  }

  /** What the HPA saw of a metric at the last sync, or for a total that it did not ask for, would have seen. */
  seenValue(name: string): number {
    for (const proposal of this.lastDecision?.proposals ?? []) {
      if (proposal.metric.name === name) return proposal.basis === "failed" ? Number.NaN : proposal.value;
    }
    const metric = this.policy.hpa.metrics.find((candidate) => candidate.name === name);
    if (metric && (isPerPod(metric) || metric.unusable)) return Number.NaN;
    const answer = metric && this.keda ? this.keda.serve(metric, true) : this.feeds.get(name)?.readTotal();
    return answer?.kind === "total" ? answer.milli / 1000 : Number.NaN;
  }

  podRecords(): PodRecord[] {
    const ordered = this.target.workload.controller !== "Deployment";
    return this.everyPod.map((pod) => ({
      name: `${this.target.name}-${ordered ? pod.ordinal : pod.id}`,
      // To a reader, a pod from before the run starts with the run.
      createdAtSeconds: Math.max(0, pod.createdAtSeconds),
      readyAtSeconds: pod.readyAtSeconds === undefined ? undefined : Math.max(0, pod.readyAtSeconds),
      deletedAtSeconds: pod.deletedAtSeconds,
      sigtermAtSeconds: pod.sigtermAtSeconds,
      goneAtSeconds: pod.goneAtSeconds,
      cause: pod.cause,
      killed: pod.killed,
      interrupted: pod.interrupted,
      wastedSeconds: pod.wastedSeconds,
      restarts: pod.restarts,
      node: pod.node,
    }));
  }

  private readonly read = (metric: MetricSpec): Reading =>
    this.keda && !isPerPod(metric) ? this.keda.serve(metric) : this.feed(metric.name).read(metric);

  private readonly fetch = (name: string): Answer => this.feed(name).readTotal();

  private readonly noteTriggerFailure = (name: string, why: string, fallingBack: boolean): void => {
    const failure = this.triggerFailures.get(name) ?? { seconds: this.world.kernel.nowSeconds, why, fellBack: false };
    failure.fellBack ||= fallingBack;
    this.triggerFailures.set(name, failure);
  };

  /** An edit keeps the controller's history. Only a pause, which deletes the HPA, clears it. */
  private adopt(policy: Policy): void {
    const { cluster } = this.world.scenario;
    if (this.policy.keda?.paused)
      this.controller = new HpaController(policy.hpa, cluster, this.target.workload.template);
    const changed = JSON.stringify(policy) !== JSON.stringify(this.policy);
    this.policy = policy;
    this.controller.spec = policy.hpa;
    if (this.keda && !changed) return;
    // KEDA starts its loop again when the object changes, so a pause or a new minimum acts at once.
    this.pollLoops++;
    if (this.keda && policy.keda) this.keda.spec = policy.keda;
    else this.keda = policy.keda && new KedaOperator(policy.keda, this.workload, this.fetch, this.noteTriggerFailure);
    if (this.keda) this.schedulePoll(this.keda, 0);
  }

  private feed(name: string): MetricFeed {
    const feed = this.feeds.get(name);
    invariant(feed !== undefined, "every metric has a source");
    return feed;
  }

  private record(decision: Decision): void {
    this.lastDecision = decision;
    this.syncs++;
    if (this.world.detail) this.decisions.push(decision);
    if (decision.path === "metricFailed") this.failedSyncs++;
    for (const proposal of decision.proposals) {
      if (proposal.basis !== "failed") continue;
      const failure = this.failures.get(proposal.metric.name) ?? {
        count: 0,
        seconds: decision.seconds,
        why: proposal.why,
      };
      failure.count++;
      this.failures.set(proposal.metric.name, failure);
    }
  }

  private schedulePoll(keda: KedaOperator, delaySeconds: number): void {
    const { kernel, marks } = this.world;
    const loop = this.pollLoops;
    kernel.after(delaySeconds, Phase.kedaPoll, () => {
      if (this.pollLoops !== loop) return;
      const action = keda.poll(kernel.nowSeconds);
      const from = this.workload.replicas.value;
      if (action && action.replicas !== from) {
        const text = `KEDA scaled from ${from} to ${action.replicas}: ${action.why}`;
        marks.push({ seconds: kernel.nowSeconds, target: this.target.name, by: "keda", text });
        this.workload.scale(action.replicas);
      }
      this.schedulePoll(keda, keda.spec.pollingIntervalSeconds);
    });
  }
}
