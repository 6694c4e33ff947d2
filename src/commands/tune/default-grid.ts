// What `tune` searches when the user names nothing.

import { boundsOf, metricsOf } from "../../engine/policy.js";
import { type Scenario, stageOf, type Target, targetsOf } from "../../engine/scenario.js";
import { formatPath } from "../../input/files/field.js";
import { LIMITS } from "../../input/limits.js";
import { parseValue, type Settings } from "../../input/scenario/overrides.js";
import { formatQuantity } from "../../input/units.js";
import { inputError } from "../../messages/problems.js";
import { DEFAULT_BEHAVIOR, downWindowSeconds, type MetricSpec, type ScalingPolicy } from "../../models/hpa/spec.js";
import { mostOwned } from "../../models/kafka/settings.js";
import type { ScaledJobSpec } from "../../models/keda/scaled-job.js";
import { isCron } from "../../models/keda/spec.js";
import { countUp, roughly } from "../../sim/statistics.js";
import { type Axis, checkGridSize, gridSize } from "../../trials/grid.js";
import { CPU_REQUEST, MEMORY_REQUEST, type Sizing } from "./advice/requests.js";

const TARGET_FACTORS = [0.1, 0.17, 0.25, 0.35, 0.5, 0.6, 0.7, 0.85, 1.2, 1.4, 1.7, 2, 2.5, 3, 4];
const UTILIZATIONS = [20, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80];
const LONGEST_STRIDE = 15;
const MINIMUMS = 10;
/** CPU is noisy and follows the load at once, so its pods are not removed as quickly, and never added later, as a queue's. */
const WINDOWS = {
  resource: { down: [120, 300, 600, 900], up: [0] },
  other: { down: [30, 60, 120, 300, 600, 900], up: [0, 30, 60] },
};
const DOWN_PERCENTS = [50, 25, 10];
const POLLING_INTERVALS = [5, 10, 15, 30, 60];

const UP_WINDOW = ["behavior", "scaleUp", "stabilizationWindowSeconds"];
const DOWN_WINDOW = ["behavior", "scaleDown", "stabilizationWindowSeconds"];
const DOWN_RATE = ["behavior", "scaleDown", "policies"];
const JOB_STRATEGY = ["scalingStrategy", "strategy"];

/** `cheaper` is the way along its values in which the cost falls, if there is just one. */
export interface TuneAxis extends Axis {
  cheaper?: 1 | -1;
}

/** The key under which `--set` takes one of an autoscaler's settings. */
type KeyOf = (...path: string[]) => string;

function autoscaled({ targets }: Scenario): Target[] {
  return targets.filter(({ policy }) => !policy.fixed);
}

function keysFor({ name }: Target, byName: boolean): KeyOf {
  return (...path) => formatPath(["hpa", ...(byName ? [name] : []), ...path]);
}

/** The value that each key has today, in the form in which `--set` takes it. */
export function todaysValues(scenario: Scenario): Settings {
  const targets = autoscaled(scenario);
  const named = targets.map((target) => valuesOf(target, scenario, keysFor(target, true)));
  return Object.assign(
    targets.length === 1 ? valuesOf(targets[0], scenario, keysFor(targets[0], false)) : {},
    scenario.targets.length === 1 ? podValuesOf(scenario.targets[0]) : {},
    ...named,
  );
}

/** The same for the keys that stand for the workload's manifest. */
function podValuesOf({ workload, worker, pods }: Target): Settings {
  const container = workload.template.containers.find(
    ({ name }) => workload.requestsKnown && name === worker.container,
  );
  const amounts = Object.entries({ requests: container?.requestsMilli, limits: container?.limitsMilli }).flatMap(
    ([key, all]) =>
      Object.entries(all ?? {}).flatMap(([resource, milli]) =>
        milli ? [[`pods.${key}.${resource}`, formatQuantity(milli)]] : [],
      ),
  );
  return { ...Object.fromEntries(amounts), "pods.gracePeriod": pods.gracePeriodSeconds };
}

function valuesOf({ policy }: Target, { cluster }: Scenario, keyOf: KeyOf): Settings {
  const { hpa, keda, job } = policy;
  const targets = metricsOf(policy).map(({ name, targetMilli }) => [keyOf("target", name), quantity(targetMilli)]);
  const present = targets.map(([, value], index) => [keyOf("metrics", metricsOf(policy)[index].name), value]);
  const { scaleUp, scaleDown } = hpa?.behavior ?? DEFAULT_BEHAVIOR;
  return {
    ...Object.fromEntries([...targets, ...present]),
    ...(targets.length === 1 && { [keyOf("target")]: targets[0][1] }),
    [keyOf("minReplicas")]: boundsOf(policy).minReplicas,
    [keyOf("maxReplicas")]: boundsOf(policy).maxReplicas,
    ...(hpa && {
      [keyOf(...UP_WINDOW)]: scaleUp.stabilizationWindowSeconds ?? 0,
      [keyOf(...DOWN_WINDOW)]: downWindowSeconds(hpa, cluster),
      [keyOf(...DOWN_RATE)]: scaleDown.policies,
    }),
    ...(keda && {
      [keyOf("cooldownPeriod")]: keda.cooldownPeriodSeconds,
      [keyOf("pollingInterval")]: keda.pollingIntervalSeconds,
    }),
    ...(job && { [keyOf("pollingInterval")]: job.pollingIntervalSeconds, [keyOf(...JOB_STRATEGY)]: job.strategy.name }),
  };
}

/**
 * A grid for each autoscaler. Today's value is on each axis as `undefined`: writing out a default window would add a
 * `behavior`.
 */
export function defaultGrids(scenario: Scenario): TuneAxis[][] {
  const targets = autoscaled(scenario);
  if (targets.length === 0)
    throw inputError(
      "usage",
      "The scenario has no autoscaler, so there is no policy to tune.",
      "Add one to its manifests, or look for the smallest fixed fleet with --vary initialReplicas=1..20.",
    );
  const grids = targets.map((target) => {
    const gridOf = (stride: number): TuneAxis[] =>
      axesOf(target, scenario, keysFor(target, targets.length > 1), stride);
    let stride = 1;
    while (stride < LONGEST_STRIDE && gridSize(gridOf(stride)) > LIMITS.sweepPoints) stride++;
    return gridOf(stride);
  });
  grids.forEach(checkGridSize);
  return grids;
}

/** With a `stride` of 2, every second target is left out. */
function axesOf(target: Target, scenario: Scenario, keyOf: KeyOf, stride: number): TuneAxis[] {
  const { policy } = target;
  const { keda, job } = policy;
  const metrics = metricsOf(policy);
  const today = valuesOf(target, scenario, keyOf);
  const around = (key: string, now: number, others: number[], write: (value: number) => unknown = Number): Axis => ({
    key,
    values: [...new Set([now, ...others])]
      .sort((a, b) => a - b)
      .map((value) => (value === now ? undefined : write(value))),
  });
  const plain = (key: string, others: number[], cheaper?: 1 | -1): TuneAxis => ({
    ...around(key, Number(today[key]), others),
    cheaper,
  });
  const windows = metrics.every(({ resource }) => resource) ? WINDOWS.resource : WINDOWS.other;
  // Memory does not fall with the load, and a cron trigger's target is a count, so neither is worth varying.
  const varied = metrics.filter(
    ({ name, resource, unusable }) => !unusable && resource !== "memory" && !isCron(keda ?? job, name),
  );
  const { minReplicas, maxReplicas } = boundsOf(policy);
  const counts = usefulCounts(target, scenario, maxReplicas);
  const useful = (count: number): number => counts?.findLast((each) => each <= count) ?? count;
  return [
    ...varied.map((metric): TuneAxis => {
      const key = metrics.length > 1 ? keyOf("target", metric.name) : keyOf("target");
      const targets = targetsFor(metric).filter((_, index) => index % stride === 0);
      return { ...around(key, metric.targetMilli, targets, quantity), cheaper: 1 };
    }),
    // Standby Jobs need workers that wait for work, so a ScaledJob is given no minimum that it lacks today.
    plain(keyOf("minReplicas"), job?.minReplicaCount === 0 ? [] : minimums(minReplicas, maxReplicas).map(useful), -1),
    plain(keyOf("maxReplicas"), [useful(maxReplicas)], -1),
    ...(job
      ? [plain(keyOf("pollingInterval"), POLLING_INTERVALS), jobStrategies(keyOf(...JOB_STRATEGY), job)]
      : [
          plain(keyOf(...DOWN_WINDOW), windows.down, -1),
          plain(keyOf(...UP_WINDOW), windows.up, 1),
          downRates(keyOf(...DOWN_RATE), (policy.hpa?.behavior ?? DEFAULT_BEHAVIOR).scaleDown.policies),
        ]),
  ].filter(({ values }) => values.length > 1);
}

/**
 * On a Kafka topic, the counts of consumers at which the busiest one has fewer partitions than with one less. Any other
 * count adds nothing to the one below it. Undefined where every pod adds capacity, or other targets share the topic.
 */
function usefulCounts(target: Target, scenario: Scenario, maxReplicas: number): number[] | undefined {
  const partitions = stageOf(scenario, target)?.queue?.kafka?.shares.length;
  if (partitions === undefined || targetsOf(scenario, target.stage).length > 1) return undefined;
  const counts = countUp(Math.min(partitions, maxReplicas), 1);
  // The second pod is there for when a node fails.
  return [
    ...new Set([
      1,
      Math.min(2, maxReplicas),
      ...counts.filter((count) => mostOwned(partitions, count) < mostOwned(partitions, count - 1)),
    ]),
  ].sort((a, b) => a - b);
}

/** From the one that creates the fewest Jobs to the one that creates the most. */
function jobStrategies(key: string, { strategy }: ScaledJobSpec): Axis {
  const names = ["default", ...(strategy.name === "custom" ? ["custom"] : []), "accurate", "eager"];
  return { key, values: names.map((name) => (name === strategy.name ? undefined : name)) };
}

function quantity(milli: number): unknown {
  return parseValue(formatQuantity(milli));
}

function targetsFor({ targetType, targetMilli, wholeTarget }: MetricSpec): number[] {
  if (targetType === "Utilization" && targetMilli <= 100_000) return UTILIZATIONS.map((percent) => percent * 1000);
  // Many KEDA scalers take only whole numbers. Elsewhere, a whole target stays whole because it is easier to read.
  const grain = wholeTarget || targetMilli % 1000 === 0 ? 1000 : 1;
  return TARGET_FACTORS.map((factor) => Math.max(1, Math.round(roughly(targetMilli * factor) / grain)) * grain);
}

/** The simulation cannot see what a second pod is worth when a node fails, so it never takes that pod away. */
function minimums(today: number, max: number): number[] {
  const least = Math.max(1, Math.min(today, 2));
  const upTo = (most: number): number[] =>
    countUp(MINIMUMS).map((step) => Math.min(max, Math.round(least * (most / least) ** (step / MINIMUMS))));
  return [...upTo(max), ...upTo(Math.max(least, today))];
}

/** From the fastest to the slowest, with today's where it belongs among them. */
function downRates(key: string, today: ScalingPolicy[]): TuneAxis {
  const perMinute = (policies: ScalingPolicy[]): number =>
    Math.max(
      ...policies.map(({ type, value, periodSeconds }) => ((type === "Pods" ? 5 : 1) * value * 60) / periodSeconds),
    );
  const others: ScalingPolicy[][] = [
    DEFAULT_BEHAVIOR.scaleDown.policies,
    ...DOWN_PERCENTS.map((value): ScalingPolicy[] => [{ type: "Percent", value, periodSeconds: 60 }]),
  ].filter((policies) => JSON.stringify(policies) !== JSON.stringify(today));
  const values = [today, ...others].sort((a, b) => perMinute(b) - perMinute(a));
  return { key, values: values.map((policies) => (policies === today ? undefined : policies)), cheaper: -1 };
}

/** The working container's requests, which are searched apart from the grid. */
export function sizeAxes({ cpuRequests, memory }: Sizing): TuneAxis[] {
  const axes: TuneAxis[] = [
    { key: CPU_REQUEST, values: [...cpuRequests.toSorted((a, b) => a - b).map(formatQuantity), undefined] },
    { key: MEMORY_REQUEST, values: [...Object.values(memory), undefined], cheaper: -1 },
  ];
  return axes.filter(({ values }) => values.length > 1);
}
