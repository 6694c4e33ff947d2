// One target of a run that failed, and the scenario with one thing about that target changed.

import type { AutoscalerPolicy } from "../../engine/policy.js";
import type { TargetResult } from "../../engine/result.js";
import { type Scenario, type Stage, stageOf, type Target } from "../../engine/scenario.js";
import { type Behavior, DEFAULT_BEHAVIOR, type HpaSpec, type ScalingRules } from "../../models/hpa/spec.js";
import type { NodeSettings } from "../../models/nodes/settings.js";
import type { PodSettings } from "../../models/pods/settings.js";
import type { QueueSettings } from "../../models/work/queue-settings.js";
import type { ServiceSettings } from "../../models/work/service-settings.js";
import type { Demand, WorkerSettings } from "../../models/work/settings.js";
import { maxOf } from "../../sim/statistics.js";

export class Scene {
  readonly target: Target;
  readonly stage: Stage | undefined;

  constructor(
    readonly scenario: Scenario,
    readonly index: number,
    readonly run: TargetResult,
  ) {
    this.target = scenario.targets[index];
    this.stage = stageOf(scenario, this.target);
  }

  peak(column: string): number {
    return maxOf(this.run.timeline[column] ?? [], 0);
  }

  withTarget(change: Partial<Target>): Scenario {
    return { ...this.scenario, targets: this.scenario.targets.with(this.index, { ...this.target, ...change }) };
  }

  withPods(change: Partial<PodSettings>): Scenario {
    return this.withTarget({ pods: { ...this.target.pods, ...change } });
  }

  withWorker(change: Partial<WorkerSettings>): Scenario {
    return this.withTarget({ worker: { ...this.target.worker, ...change } });
  }

  withStage(change: Partial<Demand>, queue?: Partial<QueueSettings>, service?: Partial<ServiceSettings>): Scenario {
    const stages = this.scenario.stages.map((stage): Stage => {
      if (stage !== this.stage) return stage;
      return stage.queue
        ? { ...stage, ...change, queue: { ...stage.queue, ...queue } }
        : { ...stage, ...change, service: { ...stage.service, ...service } };
    });
    return { ...this.scenario, stages };
  }

  withNodes(change: Partial<NodeSettings>): Scenario {
    const { cluster } = this.scenario;
    return { ...this.scenario, cluster: { ...cluster, nodes: cluster.nodes && { ...cluster.nodes, ...change } } };
  }

  /** The versions of the policy that events bring in change too. */
  withPolicy(change: (policy: AutoscalerPolicy) => AutoscalerPolicy): Scenario {
    const { policy, name } = this.target;
    const events = this.scenario.events.map((event) =>
      event.action.kind === "setPolicy" && (event.target ?? name) === name
        ? { ...event, action: { ...event.action, policy: change(event.action.policy) } }
        : event,
    );
    return { ...this.withTarget({ policy: policy.fixed ? policy : change(policy) }), events };
  }

  withHpa(change: (hpa: HpaSpec) => Partial<HpaSpec>): Scenario {
    return this.withPolicy((policy) =>
      policy.hpa ? { ...policy, hpa: { ...policy.hpa, ...change(policy.hpa) } } : policy,
    );
  }

  withRules(direction: keyof Behavior, change: Partial<ScalingRules>): Scenario {
    return this.withHpa(({ behavior = DEFAULT_BEHAVIOR }) => ({
      behavior: { ...behavior, [direction]: { ...behavior[direction], ...change } },
    }));
  }
}
