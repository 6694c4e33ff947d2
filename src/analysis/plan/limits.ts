// The things that can cap a fleet, each with the way to take it out of a scenario.
import { isDeepStrictEqual } from "node:util";
import type { AutoscalerPolicy, HpaPolicy } from "../../engine/policy.js";
import type { Scenario, Target } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { DEFAULT_BEHAVIOR, type ScalingRules } from "../../models/hpa/spec.js";
import type { ScaledJobSpec } from "../../models/keda/scaled-job.js";
import type { MetricSource } from "../../models/metrics/feed.js";
import { LIMITS } from "../../sim/limits.js";

export type Change = (scenario: Scenario) => Scenario;

/** A count that is lifted grows this many times: past any load that is tried, yet not without end. */
const ROOM = 8;
const AT_ONCE: ScalingRules = {
  stabilizationWindowSeconds: 0,
  selectPolicy: "Max",
  policies: [{ type: "Pods", value: LIMITS.livePods, periodSeconds: 1 }],
};

const mostNodes = (max: number): number => Math.min(5000, max * ROOM);

export function eachTarget(change: (target: Target, scenario: Scenario) => Partial<Target>): Change {
  return (scenario) => ({
    ...scenario,
    targets: scenario.targets.map((target) => ({ ...target, ...change(target, scenario) })),
  });
}

/** The policies that events bring in count too. */
function eachPolicy(
  change: (policy: HpaPolicy) => HpaPolicy,
  changeJob: (job: ScaledJobSpec) => Partial<ScaledJobSpec> = () => ({}),
): Change {
  const changed = (policy: AutoscalerPolicy): AutoscalerPolicy =>
    policy.job ? { job: { ...policy.job, ...changeJob(policy.job) } } : change(policy);
  return (scenario) => ({
    ...eachTarget(({ policy }) => ({ policy: policy.fixed ? policy : changed(policy) }))(scenario),
    events: scenario.events.map(({ action, ...event }) => ({
      ...event,
      action: action.kind === "setPolicy" ? { ...action, policy: changed(action.policy) } : action,
    })),
  });
}

const raised = (max: number): number => Math.max(max, Math.min(max * ROOM, LIMITS.livePods / 4));

function inTurn(...changes: Change[]): Change {
  return (scenario) => changes.reduce((changed, change) => change(changed), scenario);
}

/** As fresh as the syncs can use. A sum keeps its window, which is part of its unit. */
function prompt(source: MetricSource, syncSeconds: number): MetricSource {
  const pipeline = { ...source.pipeline, delaySeconds: 0, refreshSeconds: 0 };
  if (pipeline.statistic !== "sum") {
    for (const key of ["periodSeconds", "sampleSeconds", "windowSeconds"] as const)
      pipeline[key] = Math.min(pipeline[key], syncSeconds);
  }
  return { ...source, pipeline };
}

export const LIFTS = {
  maximum: eachPolicy(
    ({ hpa, keda }) => ({
      keda,
      hpa: { ...hpa, maxReplicas: raised(hpa.maxReplicas) },
    }),
    ({ maxReplicaCount: max, minReplicaCount }) => ({
      maxReplicaCount: raised(max),
      room: raised(max) - minReplicaCount,
    }),
  ),
  nodes: ({ cluster, ...scenario }) => ({
    ...scenario,
    cluster: { ...cluster, nodes: cluster.nodes && { ...cluster.nodes, max: mostNodes(cluster.nodes.max) } },
  }),
  quota: (scenario) => ({
    ...scenario,
    events: scenario.events.map(({ action, ...event }) => ({
      ...event,
      action: action.kind === "quota" ? { ...action, pods: LIMITS.livePods } : action,
    })),
  }),
  partitions: inTurn(
    ({ stages, ...scenario }) => ({
      ...scenario,
      stages: stages.map((stage) =>
        stage.queue ? { ...stage, queue: { ...stage.queue, partitions: undefined } } : stage,
      ),
    }),
    eachPolicy(
      ({ hpa, keda }) => ({
        hpa,
        keda: keda && { ...keda, triggers: keda.triggers.map((trigger) => ({ ...trigger, partitionCap: undefined })) },
      }),
      ({ triggers }) => ({ triggers: triggers.map((trigger) => ({ ...trigger, partitionCap: undefined })) }),
    ),
  ),
  ceiling: ({ stages, ...scenario }) => ({
    ...scenario,
    stages: stages.map((stage) => ({ ...stage, ceilingPerSecond: undefined })),
  }),
  "rate-policy": eachPolicy(({ hpa, keda }) => {
    const { scaleUp, scaleDown } = hpa.behavior ?? DEFAULT_BEHAVIOR;
    return { keda, hpa: { ...hpa, behavior: { scaleUp: { ...scaleUp, ...AT_ONCE }, scaleDown } } };
  }),
  "metric-delay": inTurn(
    eachTarget(({ sources }, { cluster }) => ({
      sources: sources.map((source) => prompt(source, cluster.syncPeriodSeconds)),
    })),
    eachPolicy(
      ({ hpa, keda }) => ({
        hpa,
        keda: keda && { ...keda, pollingIntervalSeconds: Math.min(keda.pollingIntervalSeconds, 5) },
      }),
      (job) => ({ pollingIntervalSeconds: Math.min(job.pollingIntervalSeconds, 5) }),
    ),
  ),
  "start-up": eachTarget(({ pods, workload }) => ({
    pods: { ...pods, startup: { kind: "constant", seconds: 0 }, pendingSeconds: 0 },
    workload: { ...workload, controller: workload.controller === "OrderedReady" ? "Parallel" : workload.controller },
  })),
  "node-start-up": ({ cluster, ...scenario }) => ({
    ...scenario,
    cluster: { ...cluster, nodes: cluster.nodes && { ...cluster.nodes, startupSeconds: 0 } },
  }),
} satisfies Record<string, Change>;

export type Limit = keyof typeof LIFTS;

/** No autoscaler setting gets round these. */
export const HARD_LIMITS: Limit[] = ["nodes", "quota", "partitions", "ceiling"];

/** The same lifting as `--set` would do it, so that the user can replay the result. */
export function hardLiftSettings({ cluster, inputs }: Scenario, limits: Limit[]): Settings {
  const quotas = inputs.filter(({ key, value }) => key.startsWith("events[") && value.includes('"quota":'));
  return {
    ...(limits.includes("nodes") && { "cluster.nodes.max": mostNodes(cluster.nodes?.max ?? 1) }),
    ...(limits.includes("quota") && Object.fromEntries(quotas.map(({ key }) => [`${key}.quota`, LIMITS.livePods]))),
    ...(limits.includes("partitions") && { "queue.partitions": null }),
    ...(limits.includes("ceiling") && { "work.ceiling": null }),
  };
}

export function lifting(limits: Limit[]): Change {
  return inTurn(...limits.map((limit) => LIFTS[limit]));
}

/** The limits that this scenario has at all. */
export function limitsOf(scenario: Scenario): Limit[] {
  const plain = (each: Scenario): unknown => JSON.parse(JSON.stringify(each));
  return (Object.keys(LIFTS) as Limit[]).filter(
    (limit) => !isDeepStrictEqual(plain(LIFTS[limit](scenario)), plain(scenario)),
  );
}

/** The fewest of these limits whose lifting passes the test. Undefined if lifting them all does not. */
export async function fewestToLift(
  limits: Limit[],
  test: (change: Change) => Promise<boolean>,
): Promise<Limit[] | undefined> {
  if (limits.length === 0 || !(await test(lifting(limits)))) return undefined;
  let needed = limits;
  for (const limit of limits.toReversed()) {
    const without = needed.filter((other) => other !== limit);
    if (without.length > 0 && (await test(lifting(without)))) needed = without;
  }
  return needed;
}
