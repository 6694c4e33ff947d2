// The things that can cap a fleet, each with the settings that take it out of a scenario.

import { boundsOf } from "../../engine/policy.js";
import type { Stage, Target } from "../../engine/scenario.js";
import { mayRunShortOfCpu } from "../../engine/stages.js";
import { formatPath, isRecord, startsWith } from "../../input/files/field.js";
import { LIMITS } from "../../input/limits.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import {
  forAutoscaler,
  forTarget,
  inTurn,
  sizedTargets,
  stagePath,
  targetParameter,
  under,
} from "../../input/scenario/settings.js";
import { minOf } from "../../sim/statistics.js";
import { LIFT, lifted } from "../../trials/lift.js";
import { MOST_NODES } from "./given-nodes.js";

/** Gives no settings if these targets do not have the limit. */
type Lift = (loaded: LoadedScenario, targets: Target[]) => Settings[];

const PROMPT_POLL_SECONDS = 5;
const AT_ONCE = {
  "behavior.scaleUp.stabilizationWindowSeconds": 0,
  "behavior.scaleUp.selectPolicy": "Max",
  "behavior.scaleUp.policies": [{ type: "Pods", value: LIMITS.livePods, periodSeconds: 1 }],
};

/** Edits each autoscaler, and each later version of it that an event brings in. */
function eachPolicy(edit: (policy: Target["policy"]) => Settings | undefined): Lift {
  return (loaded, targets) => {
    const events = loaded.scenario.events.flatMap(
      ({ action, target, atSeconds, forSeconds, everySeconds, untilSeconds }) => {
        const settings =
          action.kind === "setPolicy" && targets.some(({ name }) => name === target) && edit(action.policy);
        return settings ? [{ target, atSeconds, forSeconds, everySeconds, untilSeconds, settings }] : [];
      },
    );
    const written = loaded.data.events ?? [];
    let appended = written.length;
    const later = events.map(({ target, atSeconds, forSeconds, everySeconds, settings }): Settings => {
      const index = written.findIndex(
        (each) =>
          each.setPolicy && each.at === atSeconds && each.for === forSeconds && (each.target ?? target) === target,
      );
      const keyed = Object.entries(settings).map(([key, value]) => [
        formatPath(["events", index, "setPolicy", key]),
        value,
      ]);
      if (index >= 0) return Object.fromEntries(keyed);
      // An applied manifest cannot be edited, so an edit follows it.
      return everySeconds ? {} : { [`events[${appended++}]`]: { at: atSeconds, target, setPolicy: settings } };
    });
    return [...targets.map((target) => forAutoscaler(loaded, target, edit(target.policy) ?? {})), ...later];
  };
}

/** Changes a key in each of the targets' stages that states it. */
function inStages(key: string[], valueFor: (stage: Stage) => unknown): Lift {
  return (loaded, targets) =>
    targets.map(({ stage }) => {
      const field = loaded.root.get(...stagePath(loaded, stage), ...key);
      return field.present ? { [formatPath(field.path)]: valueFor(loaded.scenario.stages[stage]) } : {};
    });
}

/** As fresh as the syncs can use. A sum keeps its window, which is part of its unit. */
function promptMetrics(loaded: LoadedScenario, target: Target): Settings[] {
  const { syncPeriodSeconds } = loaded.scenario.cluster;
  return target.sources.map(({ name, kind, pipeline }) => {
    const delay = targetParameter(loaded, target, "metrics", name, "via", "delay");
    if (!delay) return {};
    const spans = {
      period: pipeline.periodSeconds,
      sampleEvery: pipeline.sampleSeconds,
      window: pipeline.windowSeconds,
    };
    const slow = Object.entries(kind === "usage" ? { period: spans.period } : spans).filter(
      ([, seconds]) => seconds > syncPeriodSeconds && pipeline.statistic !== "sum",
    );
    return under(delay.path.slice(0, -1), {
      ...(delay.value && { delay: 0 }),
      ...(pipeline.refreshSeconds > 0 && kind !== "usage" && { refresh: 0 }),
      ...Object.fromEntries(slow.map(([key]) => [key, syncPeriodSeconds])),
    });
  });
}

/** Each node gets more CPU, and still holds no more pods than it did. */
const moreNodeCpu: Lift = ({ scenario }) => {
  const { nodes } = scenario.cluster;
  if (!nodes || !mayRunShortOfCpu(scenario)) return [];
  const fit = Math.floor(
    nodes.cpuMillicores / minOf(scenario.targets.map(({ worker }) => worker.cpuRequestMillicores)),
  );
  const maxPods = Math.max(1, Math.min(nodes.maxPods, fit));
  // Stating the maximum keeps a NodePool's limit on CPU from taking nodes away.
  return [under(["cluster", "nodes"], { cpu: (nodes.cpuMillicores * LIFT) / 1000, maxPods, max: nodes.max })];
};

const LIFTS = {
  maximum: eachPolicy((policy) => (policy.fixed ? undefined : { maxReplicas: lifted(boundsOf(policy).maxReplicas) })),
  "fleet-size": (loaded, targets) =>
    sizedTargets(loaded)
      .filter((target) => target.policy.fixed && targets.includes(target))
      .map((target) => forTarget(loaded, target, { initialReplicas: lifted(Math.max(1, target.initialReplicas)) })),
  // It comes before the node limit, whose maximum must win where both are lifted.
  "node-cpu": moreNodeCpu,
  nodes: ({ scenario: { cluster } }) =>
    cluster.nodes ? [{ "cluster.nodes.max": Math.min(MOST_NODES, cluster.nodes.max * LIFT) }] : [],
  quota: ({ data, scenario }, targets) =>
    (data.events ?? []).map((event, index) => {
      const hits = ({ name, stage }: Target): boolean =>
        (event.target ?? name) === name && (event.stage ?? scenario.stages[stage].name) === scenario.stages[stage].name;
      return event.quota !== undefined && targets.some(hits) ? { [`events[${index}].quota`]: LIMITS.livePods } : {};
    }),
  partitions: inStages(["queue", "partitions"], ({ queue }) => lifted(queue?.partitions ?? 1)),
  ceiling: inStages(["work", "ceiling"], () => null),
  "rate-policy": eachPolicy(({ hpa }) => hpa && AT_ONCE),
  "metric-delay": (loaded, targets) => [
    ...targets.flatMap((target) => promptMetrics(loaded, target)),
    ...eachPolicy(({ keda, job }) =>
      ((keda ?? job)?.pollingIntervalSeconds ?? 0) > PROMPT_POLL_SECONDS
        ? { pollingInterval: PROMPT_POLL_SECONDS }
        : undefined,
    )(loaded, targets),
  ],
  "start-up": (loaded, targets) =>
    targets.map((target) => {
      const startup = targetParameter(loaded, target, "pods", "startup");
      const { pendingSeconds, probeDelaySeconds } = target.pods;
      if (!startup || !(startup.value || probeDelaySeconds)) return {};
      // Stages can share one value, and each may have its own instead.
      const home = stagePath(loaded, target.stage);
      const pods = startsWith(startup.path, home) ? startup.path.slice(0, -1) : [...home, "pods"];
      return under(pods, {
        startup: 0,
        ...(pendingSeconds > 0 && { pending: 0 }),
        ...(probeDelaySeconds > 0 && { probeDelay: 0 }),
      });
    }),
  "node-start-up": ({ scenario: { cluster } }) =>
    cluster.nodes?.startupSeconds ? [{ "cluster.nodes.startup": 0 }] : [],
  "node-removal": ({ scenario: { cluster, durationSeconds } }) =>
    (cluster.nodes?.unneededSeconds ?? Infinity) < durationSeconds
      ? [{ "cluster.nodes.unneededTime": durationSeconds }]
      : [],
} satisfies Record<string, Lift>;

export type Limit = keyof typeof LIFTS;

/** No autoscaler setting gets round these. */
export const HARD_LIMITS: Limit[] = ["node-cpu", "nodes", "quota", "partitions", "ceiling"];
/** All stages share these. */
export const CLUSTER_LIMITS: Limit[] = ["node-cpu", "nodes", "node-start-up", "node-removal"];

/** The settings that lift these limits, in one stage or in all. */
export function lifting(loaded: LoadedScenario, limits: Limit[], stage?: number): Settings {
  const targets = loaded.scenario.targets.filter((target) => (stage ?? target.stage) === target.stage);
  const inOrder = (Object.keys(LIFTS) as Limit[]).filter((limit) => limits.includes(limit));
  return inOrder.flatMap((limit): Settings[] => LIFTS[limit](loaded, targets)).reduce(joined, {});
}

/** Two lifts may each add an edit after the same event. */
function joined(all: Settings, more: Settings): Settings {
  const editsIn = (event: unknown): unknown => isRecord(event) && event.setPolicy;
  const merged = Object.entries(more).map(([key, value]) => {
    const [earlier, later] = [editsIn(all[key]), editsIn(value)];
    return [
      key,
      isRecord(value) && isRecord(earlier) && isRecord(later)
        ? { ...value, setPolicy: { ...earlier, ...later } }
        : value,
    ];
  });
  return inTurn(all, Object.fromEntries(merged));
}

/** The limits that this scenario has at all. */
export function limitsOf(loaded: LoadedScenario): Limit[] {
  return (Object.keys(LIFTS) as Limit[]).filter((limit) => Object.keys(lifting(loaded, [limit])).length > 0);
}

/** The fewest of these limits whose lifting passes the test. Undefined if lifting them all does not. */
export async function fewestToLift(
  limits: Limit[],
  test: (some: Limit[]) => Promise<boolean>,
): Promise<Limit[] | undefined> {
  if (limits.length === 0 || !(await test(limits))) return undefined;
  let needed = limits;
  for (const limit of limits.toReversed()) {
    const without = needed.filter((other) => other !== limit);
    if (without.length > 0 && (await test(without))) needed = without;
  }
  return needed;
}
