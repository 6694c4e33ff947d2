// What a scripted event does. To add one, add it to `Action`, and the compiler asks for its case.
import { isCron } from "../models/keda/spec.js";
import type { MetricFeed, OutageKind } from "../models/metrics/feed.js";
import type { NodePool } from "../models/nodes/pool.js";
import type { Pod } from "../models/pods/pod.js";
import { type Amount, amountOf, type RolloutStrategy } from "../models/pods/settings.js";
import type { Workload } from "../models/pods/workload.js";
import type { Station } from "../models/work/station.js";
import type { RandomStream } from "../sim/random.js";
import type { AutoscalerPolicy, Policy } from "./policy.js";

export type Action =
  | { kind: "setReplicas"; replicas: number }
  | { kind: "setPolicy"; policy: AutoscalerPolicy }
  /** Back to the policy that the target started with. */
  | { kind: "resetPolicy" }
  | { kind: "metricOutage"; metric?: string; as: OutageKind }
  | { kind: "rollout"; strategy: Partial<RolloutStrategy>; badSpec: boolean }
  | { kind: "quota"; pods: number }
  | { kind: "crash" | "unready" | "evict"; pods: Amount }
  | { kind: "spotReclaim"; of: "pods" | "nodes"; amount: Amount; noticeSeconds: number }
  /** With no `stage`, all of them. */
  | { kind: "slowWork"; factor: number; stage?: number };

/** A target, as far as an event can change it. */
export interface EventSubject {
  readonly target: { policy: Policy };
  readonly policy: Policy;
  readonly workload: Workload;
  readonly feeds: Map<string, MetricFeed>;
  setPolicy(policy: Policy): void;
  beginPolicy(policy: Policy): Undo;
}

export interface Occurrence {
  subjects: EventSubject[];
  stations: Station[];
  pool: NodePool | undefined;
  /** How long it lasts. Unset: an instant, or to the end. */
  forSeconds: number | undefined;
  random: RandomStream;
}

/** Ends what an event began. */
export type Undo = () => void;

export function perform(action: Action, occurrence: Occurrence): Undo[] {
  const { subjects, stations, pool, random } = occurrence;
  if (action.kind === "slowWork") {
    const slowed = stations.filter((_, index) => (action.stage ?? index) === index);
    for (const station of slowed) station.slowDown(action.factor);
    return slowed.map((station) => () => station.slowDown(1 / action.factor));
  }
  if (action.kind === "spotReclaim" && action.of === "nodes" && pool) {
    const ready = pool.nodes.filter(({ state }) => state === "ready");
    const lost = random.pick(ready, amountOf(action.amount, ready.length, Math.ceil));
    const tenants = lost.flatMap((node) => [...node.tenants.values()]);
    for (const node of lost) pool.cordon(node);
    for (const { pod, workload } of tenants) workload.reclaim(pod, action.noticeSeconds);
    return [];
  }
  return subjects.flatMap((subject) => performOn(subject, action, occurrence));
}

function performOn(
  subject: EventSubject,
  action: Exclude<Action, { kind: "slowWork" }>,
  { forSeconds, random }: Occurrence,
): Undo[] {
  const { workload } = subject;
  const { pods } = workload;
  const victims = (amount: Amount): Pod[] => {
    const ready = pods.live.filter(({ state }) => state === "ready");
    return random.pick(ready, amountOf(amount, ready.length, Math.ceil));
  };
  switch (action.kind) {
    case "setReplicas":
      workload.scale(action.replicas);
      return [];
    case "setPolicy":
      if (forSeconds !== undefined) return [subject.beginPolicy(action.policy)];
      subject.setPolicy(action.policy);
      return [];
    case "resetPolicy":
      subject.setPolicy(subject.target.policy);
      return [];
    case "metricOutage": {
      // A cron trigger reads the clock, which no outage of the monitoring reaches.
      return [...subject.feeds]
        .filter(([name]) =>
          action.metric === undefined
            ? !isCron(subject.policy.keda ?? subject.policy.job, name)
            : action.metric === name,
        )
        .map(([, feed]) => feed.beginOutage(action.as));
    }
    case "rollout": {
      const revision = workload.rollOut(action.strategy, action.badSpec);
      const fix = (): void => {
        workload.badRevisions.delete(revision);
        workload.reconcile();
      };
      return action.badSpec ? [fix] : [];
    }
    case "quota":
      workload.quotas.push(action.pods);
      return [
        () => {
          workload.quotas.splice(workload.quotas.indexOf(action.pods), 1);
          workload.reconcile();
        },
      ];
    case "crash":
      for (const pod of victims(action.pods)) {
        pod.setBack("crash", pods.kernel.nowSeconds);
        pods.crash(pod, pods.kernel.nowSeconds + (forSeconds ?? 0));
      }
      return [];
    case "unready":
      for (const pod of victims(action.pods)) pods.loseReadiness(pod, forSeconds ?? Infinity);
      return [];
    case "evict":
      for (const pod of victims(action.pods)) workload.evict(pod, "eviction");
      return [];
    case "spotReclaim":
      for (const pod of victims(action.amount)) workload.reclaim(pod, action.noticeSeconds);
      return [];
  }
}
