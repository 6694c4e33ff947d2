import { maxOf, sum, tidy } from "../sim/statistics.js";
import type { Diagnostic } from "./diagnostic.js";
import { coldKedaWarnings, emptyStartWarning } from "./empty-start.js";
import { backtestOf, elasticityOf } from "./fit.js";
import { formatDuration, formatInstant } from "./format.js";
import type { Summary, TargetFigures, TargetWork } from "./result.js";
import type { TargetRun } from "./target-run.js";
import { checkBalance, type Timeline } from "./timeline.js";
import type { Totals } from "./totals.js";
import { versionsOf } from "./version.js";
import type { World } from "./world.js";

/** Closes a finished run and works out its figures. */
export function summarize(world: World, timeline: Timeline, whole: Totals, parts: Totals[]): Summary {
  const { scenario, fleet, pool, seed } = world;
  const { durationSeconds, cluster, price, startEpochSeconds } = scenario;
  const { tables } = timeline;
  const figures = figuresOf(world, whole, tables);
  const nodeHours = (pool?.size.integral(durationSeconds) ?? 0) / 3600;
  const summary: Summary = {
    name: scenario.name,
    mode: fleet ? "closed-loop" : "replay",
    seed,
    seeds: 1,
    versions: versionsOf(scenario),
    start: startEpochSeconds === undefined ? null : formatInstant(startEpochSeconds),
    durationSeconds,
    ...figures,
    ...(price && { cost: (figures.cost ?? 0) + price.nodeHour * nodeHours }),
    ...workFigures(world, whole.runs, tables[0]),
    ...(pool && { nodes: { hours: nodeHours, max: pool.size.max } }),
    elasticity: elasticityOf(tables),
    backtest: backtestOf(tables, cluster.syncPeriodSeconds),
    targets: Object.fromEntries(
      parts.map((part, index) => [
        part.runs[0].target.name,
        { ...figuresOf(world, part, [tables[index]]), ...(fleet && { work: workOf(part.runs) }) },
      ]),
    ),
    inputs: scenario.inputs,
    warnings: [
      ...scenario.warnings,
      ...warningsOf(world, whole.runs),
      ...emptyStartWarning(world, tables),
      ...coldKedaWarnings(world, tables),
    ],
  };
  return JSON.parse(JSON.stringify(summary, (_, value: unknown) => (typeof value === "number" ? tidy(value) : value)));
}

function figuresOf({ scenario }: World, totals: Totals, tables: Record<string, Float64Array>[]): TargetFigures {
  const { durationSeconds, cluster, price } = scenario;
  const { replicas, pods, runs } = totals;
  const total = (of: (run: TargetRun) => number): number => sum(runs.map(of));
  let secondsAtMax = 0;
  tables[0].seconds.forEach((seconds, row) => {
    const atMax = tables.some(({ desired, maxReplicas }) => desired[row] >= maxReplicas[row]);
    if (atMax) secondsAtMax += Math.min(cluster.syncPeriodSeconds, durationSeconds - seconds);
  });
  return {
    replicas: {
      min: replicas.min,
      max: replicas.max,
      mean: replicas.integral(durationSeconds) / durationSeconds,
      final: replicas.value,
      changes: replicas.changes,
      secondsAtMax,
    },
    pods: {
      hours: pods.integral(durationSeconds) / 3600,
      started: total(({ workload, target }) => workload.pods.created - target.initialReplicas),
      killed: total(({ workload }) => workload.pods.killed),
    },
    peak: { pods: pods.max, vcpu: totals.cpuMillicores.max / 1000 || null, memoryGiB: totals.memoryGiB.max || null },
    syncs: { total: total(({ syncs }) => syncs), metricFailed: total(({ failedSyncs }) => failedSyncs) },
    ...(price && { cost: totals.cost(price, durationSeconds) }),
  };
}

function workOf(runs: TargetRun[]): TargetWork {
  const total = (key: keyof TargetWork): number => sum(runs.map(({ tally }) => tally[key]));
  return { completed: total("completed"), interrupted: total("interrupted"), wastedSeconds: total("wastedSeconds") };
}

function workFigures({ fleet }: World, runs: TargetRun[], table: Record<string, Float64Array>): Partial<Summary> {
  if (!fleet) return {};
  const unfinished = fleet.close();
  checkBalance(fleet, unfinished);
  const { arrived, redelivered, deadLettered, expired, failed, failedBy, offeredSeconds } = fleet;
  const { completed, interrupted, wastedSeconds } = workOf(runs);
  return {
    work: {
      arrived,
      completed,
      interrupted,
      redelivered,
      deadLettered,
      expired,
      failed,
      unfinished,
      failedBy,
      wastedSeconds,
      offeredSeconds,
    },
    wait: fleet.wait.percentiles(),
    latency: fleet.latency.percentiles(),
    backlog: {
      mean: table.backlog.reduce((total, value) => total + value, 0) / table.backlog.length,
      max: maxOf(table.backlog),
    },
  };
}

function warningsOf({ fleet }: World, runs: TargetRun[]): Diagnostic[] {
  const warnings: Diagnostic[] = [];
  const warn = (code: string, message: string, hint: string): void =>
    void warnings.push({ severity: "warning", code, message, hint });
  const negativeAt = fleet?.arrivals.negativeAtSeconds;
  if (negativeAt !== undefined) {
    warn(
      "negative-load",
      `The load is negative at ${formatDuration(negativeAt)}, and counts as 0 wherever it is.`,
      "Raise the mean, or lower the amplitude.",
    );
  }
  for (const { target, failures, triggerFailures, syncs, feeds } of runs) {
    for (const [name, { count, seconds, why }] of failures) {
      const message = `${target.name}: metric ${name} failed at ${count} of ${syncs} syncs, first at ${formatDuration(seconds)}: ${why}.`;
      warn(
        "metric-failed",
        message,
        "While a metric fails, the HPA never scales down, and scales up only on another metric.",
      );
    }
    for (const [name, { seconds, why, fellBack }] of triggerFailures) {
      if (failures.has(name) && !fellBack) continue;
      warn(
        "trigger-failed",
        `${target.name}: KEDA could not read trigger ${name}, first at ${formatDuration(seconds)}: ${why}.`,
        fellBack
          ? "It went into fallback, where the HPA is given a made-up value."
          : "With no `fallback`, a trigger that fails cannot wake a workload from zero.",
      );
    }
    for (const [name, { pipeline }] of feeds) {
      if (pipeline?.maskedAtSeconds === undefined) continue;
      const message = `${target.name}: metric ${name} was missing or too old, first at ${formatDuration(pipeline.maskedAtSeconds)}, and its pipeline passed on another value in silence.`;
      warn("metric-masked", message, "See `missing` and `maxAge` under the metric's `via`.");
    }
  }
  return warnings;
}
