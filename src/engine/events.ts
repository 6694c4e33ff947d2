import { isCron } from "../models/keda/spec.js";
import { Phase } from "../models/phase.js";
import type { Pod } from "../models/pods/pod.js";
import { type Amount, amountOf } from "../models/pods/settings.js";
import { RandomStream } from "../sim/random.js";
import type { Action, ScriptedEvent } from "./scenario.js";
import type { TargetRun } from "./target-run.js";
import type { World } from "./world.js";

/** Ends what an event began. */
type Undo = () => void;

export function scheduleEvents(world: World, runs: TargetRun[]): void {
  const { kernel, scenario, marks } = world;
  const twins = new Map<string, number>();
  for (const event of scenario.events) {
    // Named by what the event is, so that adding or removing another leaves its draws alone.
    const name = `event/${event.action.kind}/${event.atSeconds}/${event.target ?? ""}`;
    twins.set(name, (twins.get(name) ?? 0) + 1);
    const random = new RandomStream(scenario.seed, `${name}/${twins.get(name)}`);
    const affected = runs.filter(({ target }) => (event.target ?? target.name) === target.name);
    const occur = (): void => {
      const seconds = kernel.nowSeconds;
      const undos = perform(event, affected, world, random);
      const { forSeconds, target, label } = event;
      const end = forSeconds === undefined ? (undos.length > 0 ? Infinity : undefined) : seconds + forSeconds;
      marks.push({
        seconds,
        untilSeconds: end && Math.min(end, scenario.durationSeconds),
        target,
        by: "event",
        text: label,
        action: event.action.kind,
      });
      if (forSeconds === undefined) return;
      for (const undo of undos) kernel.after(forSeconds, Phase.scripted, undo);
    };
    kernel.every(event.everySeconds ?? Infinity, event.atSeconds, Phase.scripted, occur, event.untilSeconds);
  }
}

function perform(
  { action, forSeconds }: ScriptedEvent,
  runs: TargetRun[],
  { stages, pool }: World,
  random: RandomStream,
): Undo[] {
  if (action.kind === "slowWork") {
    const slowed = stages.filter((_, index) => (action.stage ?? index) === index);
    for (const { station } of slowed) station.slowDown(action.factor);
    return slowed.map((stage) => () => stage.station.slowDown(1 / action.factor));
  }
  if (action.kind === "spotReclaim" && action.of === "nodes" && pool) {
    const ready = pool.nodes.filter(({ state }) => state === "ready");
    const lost = random.pick(ready, amountOf(action.amount, ready.length, Math.ceil));
    const tenants = lost.flatMap((node) => [...node.tenants.values()]);
    for (const node of lost) pool.cordon(node);
    for (const { pod, workload } of tenants) workload.reclaim(pod, action.noticeSeconds);
    return [];
  }
  return runs.flatMap((run) => performOn(run, action, forSeconds, random));
}

function performOn(
  run: TargetRun,
  action: Exclude<Action, { kind: "slowWork" }>,
  forSeconds: number | undefined,
  random: RandomStream,
): Undo[] {
  const { workload } = run;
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
      if (forSeconds !== undefined) return [run.beginPolicy(action.policy)];
      run.setPolicy(action.policy);
      return [];
    case "resetPolicy":
      run.setPolicy(run.target.policy);
      return [];
    case "metricOutage": {
      // A cron trigger reads the clock, which no outage of the monitoring reaches.
      return [...run.feeds]
        .filter(([name]) =>
          action.metric === undefined ? !isCron(run.policy.keda ?? run.policy.job, name) : action.metric === name,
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
      for (const pod of victims(action.pods)) pods.crash(pod, pods.kernel.nowSeconds + (forSeconds ?? 0));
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
