import { HpaController } from "../../models/hpa/controller.js";
import type { Decision } from "../../models/hpa/decision.js";
import type { Reading } from "../../models/hpa/observation.js";
import { isPerPod, type MetricSpec } from "../../models/hpa/spec.js";
import { KedaOperator } from "../../models/keda/operator.js";
import type { MetricFeed } from "../../models/metrics/feed.js";
import type { MetricAnswer } from "../../models/metrics/pipeline.js";
import { Phase } from "../../models/phase.js";
import { atLeast, isEnabled } from "../../models/release.js";
import { invariant } from "../../sim/invariant.js";
import { INSTANT_SECONDS } from "../../sim/kernel.js";
import type { HpaPolicy, Policy } from "../policy.js";
import type { Scaler, ScalerContext } from "./scaler.js";

/** The HPA controller, and for a ScaledObject also KEDA's poll. */
export class HpaScaler implements Scaler {
  private controller: HpaController;
  private keda: KedaOperator | undefined;
  private pollLoops = 0;
  /** An HPA that KEDA has made anew syncs at its own times. The run's regular syncs then only report the latest. */
  private ownSyncs: { latest?: Decision } | undefined;

  constructor(
    private policy: HpaPolicy,
    private readonly context: ScalerContext,
  ) {
    const { world, name, wasActive } = context;
    this.controller = this.createController(policy);
    // A pause is applied when the object is reconciled, and waits for no poll.
    const { keda } = policy;
    this.restartKeda(keda && !keda.paused ? world.phaseOf(`poll/${name}`, keda.pollingIntervalSeconds) : 0);
    // The queue starts empty, but pods under load have been active. Else the first poll would take them all away.
    if (this.keda && wasActive) this.keda.lastActiveSeconds = 0;
  }

  sync(): Decision {
    if (!this.policy.keda?.paused && !this.ownSyncs) return this.decide();
    const { workload, world } = this.context;
    const [seconds, current] = [world.kernel.nowSeconds, workload.replicas.value];
    const conditions = { AbleToScale: "SucceededGetScale" } as const;
    return this.ownSyncs?.latest ?? { seconds, path: "paused", current, proposals: [], desired: current, conditions };
  }

  private decide(): Decision {
    const { workload, world } = this.context;
    const seconds = world.kernel.nowSeconds;
    const current = workload.replicas.value;
    const decision = this.controller.sync({
      seconds,
      currentReplicas: current,
      existingReplicas: workload.existingReplicas,
      pods: workload.pods.live,
      read: this.read,
    });
    if (this.keda) addCaps(decision, this.keda);
    workload.scale(decision.desired);
    return decision;
  }

  /** An edit keeps the controller's history. Only a pause, which deletes the HPA, clears it. */
  adopt(policy: Policy): void {
    invariant(policy.hpa !== undefined, "an HPA is replaced only by an HPA");
    const before = this.policy;
    this.policy = policy;
    const differs = (part: (each: HpaPolicy) => unknown): boolean =>
      JSON.stringify(part(before)) !== JSON.stringify(part(policy));
    if (policy.keda?.paused) this.ownSyncs = undefined;
    else if (before.keda?.paused) this.createAnew();
    else if (differs(({ hpa }) => hpa)) this.syncAfterEdit();
    this.controller.edit(policy.hpa);
    // KEDA starts its polls again for a new spec or a pause. Its other annotations wait for the next poll.
    if (differs(({ keda }) => [keda?.specDigest, keda?.paused])) this.restartKeda(0);
    else if (this.keda && policy.keda) this.keda.spec = policy.keda;
  }

  seenValue(name: string, decision: Decision | undefined): number {
    for (const proposal of decision?.proposals ?? []) {
      if (proposal.metric.name === name) return proposal.basis === "failed" ? Number.NaN : proposal.value;
    }
    const metric = this.policy.hpa.metrics.find((candidate) => candidate.name === name);
    if (metric && (isPerPod(metric) || metric.unusable)) return Number.NaN;
    const answer = metric && this.keda ? this.keda.serve(metric, true) : this.context.feeds.get(name)?.readTotal();
    return answer?.kind === "total" ? answer.milli / 1000 : Number.NaN;
  }

  /** Before 1.37, a new HPA waits one period for its first sync. */
  private createAnew(): void {
    const { kernel, scenario } = this.context.world;
    const { syncPeriodSeconds } = scenario.cluster;
    const own: typeof this.ownSyncs = {};
    const syncAfter = (seconds: number): void =>
      kernel.after(seconds, Phase.ownHpaSync, () => {
        if (this.ownSyncs !== own) return;
        own.latest = this.decide();
        syncAfter(syncPeriodSeconds);
      });
    this.controller = this.createController(this.policy);
    this.ownSyncs = own;
    syncAfter(atLeast(scenario.cluster, 37) ? 0 : syncPeriodSeconds);
  }

  /** From 1.37, a changed HPA is synced at once. The regular syncs keep their times. */
  private syncAfterEdit(): void {
    const { world, name } = this.context;
    const { kernel, marks, scenario } = world;
    const { syncPhaseSeconds, syncPeriodSeconds } = scenario.cluster;
    const sinceFirst = kernel.nowSeconds - syncPhaseSeconds;
    const dueNow =
      Math.abs(sinceFirst - Math.round(sinceFirst / syncPeriodSeconds) * syncPeriodSeconds) < INSTANT_SECONDS;
    if ((dueNow && !this.ownSyncs) || !isEnabled(scenario.cluster, "HPAGeneration")) return;
    kernel.after(0, Phase.hpaSync, () => {
      if (this.policy.keda?.paused) return;
      const { current, desired } = this.decide();
      const text = `the HPA acted on the edit at once, and scaled from ${current} to ${desired}`;
      if (desired !== current) marks.push({ seconds: kernel.nowSeconds, target: name, by: "event", text });
    });
  }

  private readonly read = (metric: MetricSpec): Reading =>
    this.keda && !isPerPod(metric) ? this.keda.serve(metric) : this.feed(metric.name).read(metric);

  private readonly fetch = (name: string): MetricAnswer => this.feed(name).readTotal();

  private feed(name: string): MetricFeed {
    const feed = this.context.feeds.get(name);
    invariant(feed !== undefined, "every metric has a source");
    return feed;
  }

  private createController({ hpa }: HpaPolicy): HpaController {
    const { world, workload } = this.context;
    return new HpaController(hpa, world.scenario.cluster, workload.spec.template);
  }

  private restartKeda(delaySeconds: number): void {
    const { workload, onTriggerFailure } = this.context;
    const spec = this.policy.keda;
    this.pollLoops++;
    if (this.keda && spec) this.keda.spec = spec;
    else this.keda = spec && new KedaOperator(spec, workload, this.fetch, onTriggerFailure);
    if (this.keda) this.schedulePoll(this.keda, delaySeconds);
  }

  private schedulePoll(keda: KedaOperator, delaySeconds: number): void {
    const { world, workload, name } = this.context;
    const { kernel, marks } = world;
    const loop = this.pollLoops;
    kernel.after(delaySeconds, Phase.kedaPoll, () => {
      if (this.pollLoops !== loop) return;
      const action = keda.poll(kernel.nowSeconds);
      const from = workload.replicas.value;
      if (action && action.replicas !== from) {
        const text = `KEDA scaled from ${from} to ${action.replicas}: ${action.why}`;
        const scaled = { from, to: action.replicas, everActive: keda.lastActiveSeconds !== undefined };
        marks.push({ seconds: kernel.nowSeconds, target: name, by: "keda", text, scaled });
        workload.scale(action.replicas);
      }
      this.schedulePoll(keda, keda.spec.pollingIntervalSeconds);
    });
  }
}

function addCaps({ proposals }: Decision, { caps }: KedaOperator): void {
  for (const proposal of proposals) {
    const cap = caps.get(proposal.metric.name);
    if (cap && proposal.basis !== "failed") proposal.cap = cap;
  }
}
