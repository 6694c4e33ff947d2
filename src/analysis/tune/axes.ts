// What `tune` searches when the user names nothing.

import { boundsOf, metricsOf } from "../../engine/policy.js";
import type { Scenario } from "../../engine/scenario.js";
import { inputError } from "../../input/diagnostics.js";
import { formatPath } from "../../input/field.js";
import { parseValue } from "../../input/scenario/overrides.js";
import { formatQuantity } from "../../input/units.js";
import { DEFAULT_BEHAVIOR, downWindowSeconds, type MetricSpec, type ScalingPolicy } from "../../models/hpa/spec.js";
import type { ScaledJobSpec } from "../../models/keda/scaled-job.js";
import { isCron } from "../../models/keda/spec.js";
import { type Axis, checkGridSize } from "../sweep/grid.js";

const TARGET_FACTORS = [0.1, 0.17, 0.25, 0.35, 0.5, 0.6, 0.7, 0.85, 1.2, 1.4, 1.7, 2, 2.5, 3, 4];
const UTILIZATIONS = [20, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90];
const MINIMUMS = 10;
const DOWN_WINDOWS = [30, 60, 120, 300, 600, 900];
const UP_WINDOWS = [0, 30, 60];
const DOWN_PERCENTS = [50, 25, 10];
const POLLING_INTERVALS = [5, 10, 15, 30, 60];
const JOB_STRATEGY = "hpa.scalingStrategy.strategy";
const DOWN_RATE = "hpa.behavior.scaleDown.policies";

/** The value that each key has today, in the form in which `--set` takes it. */
export function todaysValues({ targets, cluster }: Scenario): Record<string, unknown> {
  const [{ policy }, second] = targets;
  if (policy.fixed || (second && !second.policy.fixed)) return {};
  const { hpa, keda, job } = policy;
  const values = metricsOf(policy).map((metric) => [
    formatPath(["hpa", "target", metric.name]),
    quantity(metric.targetMilli),
  ]);
  const common = {
    ...Object.fromEntries(values),
    ...(values.length === 1 && { "hpa.target": values[0][1] }),
    "hpa.minReplicas": boundsOf(policy).minReplicas,
    "hpa.maxReplicas": boundsOf(policy).maxReplicas,
  };
  if (job) return { ...common, "hpa.pollingInterval": job.pollingIntervalSeconds, [JOB_STRATEGY]: job.strategy.name };
  const { scaleUp, scaleDown } = hpa.behavior ?? DEFAULT_BEHAVIOR;
  return {
    ...common,
    "hpa.behavior.scaleUp.stabilizationWindowSeconds": scaleUp.stabilizationWindowSeconds ?? 0,
    "hpa.behavior.scaleDown.stabilizationWindowSeconds": downWindowSeconds(hpa, cluster),
    [DOWN_RATE]: scaleDown.policies,
    ...(keda && {
      "hpa.cooldownPeriod": keda.cooldownPeriodSeconds,
      "hpa.pollingInterval": keda.pollingIntervalSeconds,
    }),
  };
}

/** Today's value is on each axis as `undefined`: writing out a default window would add a `behavior`. */
export function defaultAxes(scenario: Scenario): Axis[] {
  const [{ policy }, second] = scenario.targets;
  if (policy.fixed || (second && !second.policy.fixed))
    throw inputError(
      "usage",
      "The scenario has several autoscalers, and an `hpa.` setting changes them all alike.",
      "Say what to search with --vary, or keep one with --set 'targets=[NAME]'.",
    );
  const { keda, job } = policy;
  const metrics = metricsOf(policy);
  const today = todaysValues(scenario);
  const around = (key: string, now: number, others: number[], write: (value: number) => unknown = Number): Axis => ({
    key,
    values: [...new Set([now, ...others])]
      .sort((a, b) => a - b)
      .map((value) => (value === now ? undefined : write(value))),
  });
  const plain = (key: string, others: number[]): Axis => around(key, Number(today[key]), others);
  // Memory does not fall with the load, and a cron trigger's target is a count, so neither is a dial.
  const dials = metrics.filter(
    ({ name, resource, unusable }) => !unusable && resource !== "memory" && !isCron(keda ?? job, name),
  );
  const axes = [
    ...dials.map((metric) =>
      around(
        metrics.length > 1 ? formatPath(["hpa", "target", metric.name]) : "hpa.target",
        metric.targetMilli,
        targetsFor(metric).filter((_, index) => index % dials.length === 0),
        quantity,
      ),
    ),
    // Standby Jobs need workers that wait for work, so a ScaledJob is given no minimum that it lacks today.
    ...(job?.minReplicaCount === 0
      ? []
      : [plain("hpa.minReplicas", minimums(Number(today["hpa.minReplicas"]), boundsOf(policy).maxReplicas))]),
    ...(job
      ? [plain("hpa.pollingInterval", POLLING_INTERVALS), jobStrategies(job)]
      : [
          plain("hpa.behavior.scaleDown.stabilizationWindowSeconds", DOWN_WINDOWS),
          plain("hpa.behavior.scaleUp.stabilizationWindowSeconds", UP_WINDOWS),
          downRates(today[DOWN_RATE] as ScalingPolicy[]),
        ]),
  ].filter(({ values }) => values.length > 1);
  checkGridSize(axes);
  return axes;
}

/** From the one that creates the fewest Jobs to the one that creates the most. */
function jobStrategies({ strategy }: ScaledJobSpec): Axis {
  const names = ["default", ...(strategy.name === "custom" ? ["custom"] : []), "accurate", "eager"];
  return { key: JOB_STRATEGY, values: names.map((name) => (name === strategy.name ? undefined : name)) };
}

function quantity(milli: number): unknown {
  return parseValue(formatQuantity(milli));
}

function targetsFor({ targetType, targetMilli, wholeTarget }: MetricSpec): number[] {
  if (targetType === "Utilization" && targetMilli <= 100_000) return UTILIZATIONS.map((percent) => percent * 1000);
  // Many KEDA scalers take only whole numbers. Elsewhere, a whole target stays whole because it is easier to read.
  const grain = wholeTarget || targetMilli % 1000 === 0 ? 1000 : 1;
  return TARGET_FACTORS.map(
    (factor) => Math.max(1, Math.round(Number((targetMilli * factor).toPrecision(2)) / grain)) * grain,
  );
}

/** The simulation cannot see what a second pod is worth when a node fails, so it never takes that pod away. */
function minimums(today: number, max: number): number[] {
  const least = Math.max(1, Math.min(today, 2));
  return Array.from({ length: MINIMUMS }, (_, step) =>
    Math.min(max, Math.round(least * (max / least) ** (step / MINIMUMS))),
  );
}

/** From the fastest to the slowest, with today's where it belongs among them. */
function downRates(today: ScalingPolicy[]): Axis {
  const perMinute = (policies: ScalingPolicy[]): number =>
    Math.max(
      ...policies.map(({ type, value, periodSeconds }) => ((type === "Pods" ? 5 : 1) * value * 60) / periodSeconds),
    );
  const others: ScalingPolicy[][] = [
    DEFAULT_BEHAVIOR.scaleDown.policies,
    ...DOWN_PERCENTS.map((value): ScalingPolicy[] => [{ type: "Percent", value, periodSeconds: 60 }]),
  ].filter((policies) => JSON.stringify(policies) !== JSON.stringify(today));
  const values = [today, ...others].sort((a, b) => perMinute(b) - perMinute(a));
  return { key: DOWN_RATE, values: values.map((policies) => (policies === today ? undefined : policies)) };
}
