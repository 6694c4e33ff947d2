// What a run met that its figures do not show.

import type { Diagnostic } from "../messages/diagnostic.js";
import { formatDuration, formatNumber, formatShare, plural } from "../messages/format.js";
import { JobController } from "../models/pods/jobs.js";
import { podCpuOf, usefulSlots } from "../models/work/settings.js";
import { meanSeconds } from "../sim/distribution.js";
import { maxOf } from "../sim/statistics.js";
import { summedColumn } from "./fit.js";
import { nearFailuresOf, nearFailuresText } from "./near-failures.js";
import type { Table } from "./result.js";
import type { Scenario } from "./scenario.js";
import type { Scope } from "./scope.js";
import type { StageRun } from "./stages.js";
import type { TargetRun } from "./target-run.js";
import type { World } from "./world.js";

/** Pods that use this many times their request, at this share of the syncs, count on CPU that nobody has promised. */
const FAR_ABOVE_REQUEST = { factor: 2, share: 0.05 };

/** The code of the warning that pods use far more CPU than they request, and that nothing here stops them. */
export const CPU_ABOVE_REQUEST = "cpu-above-request";

/** The code of the warning that a batched run may have missed an OOM kill or a failed probe. */
export const NEAR_FAILURE = "near-failure";

function warning(code: string, message: string, hint: string): Diagnostic[] {
  return [{ severity: "warning", code, message, hint }];
}

export function warningsOf({ world, runs, tables }: Scope): Diagnostic[] {
  const members = (stage: StageRun): [TargetRun[], Table[]] => [
    runs.filter((run) => run.stage === stage),
    tables.filter((_, index) => runs[index].stage === stage),
  ];
  return [
    ...world.stages.flatMap(negativeLoad),
    ...(world.engine === "batched" ? unsimulatedFailures(world.scenario, tables) : []),
    ...runs.flatMap(failedMetrics),
    ...runs.flatMap(failedJobs),
    ...runs.flatMap((run, index) => coldKeda(run, tables[index], world)),
    ...(world.pool ? [] : world.stages.flatMap((stage) => cpuAboveRequest(stage, ...members(stage)))),
  ];
}

function unsimulatedFailures(scenario: Scenario, tables: Table[]): Diagnostic[] {
  const failures = nearFailuresOf(scenario, tables);
  if (failures.length === 0) return [];
  const message = `In this run, ${nearFailuresText(failures)}. The batched engine does not simulate what happens then, so its figures may be too good.`;
  return warning(NEAR_FAILURE, message, "Use the engine `auto` or `exact`.");
}

function negativeLoad({ station: { negativeLoadAtSeconds } }: StageRun): Diagnostic[] {
  if (negativeLoadAtSeconds === undefined) return [];
  const message = `The load is negative at ${formatDuration(negativeLoadAtSeconds)}. A negative load is treated as 0.`;
  return warning("negative-load", message, "Raise the mean, or lower the amplitude.");
}

function failedJobs({ target, workload }: TargetRun): Diagnostic[] {
  if (!(workload instanceof JobController) || workload.failed === 0) return [];
  const message = `${target.name}: ${plural(workload.failed, "Job")} failed after reaching the backoffLimit or the deadline.`;
  return warning("jobs-failed", message, "Their messages return to the queue, and KEDA creates new Jobs for them.");
}

function failedMetrics({ target, failures, triggerFailures, syncs, feeds }: TargetRun): Diagnostic[] {
  const metrics = [...failures].flatMap(([name, { count, seconds, why }]) =>
    warning(
      "metric-failed",
      `${target.name}: metric ${name} failed at ${count} of ${syncs} syncs, first at ${formatDuration(seconds)}: ${why}.`,
      "While a metric fails, the HPA never scales down, and scales up only on another metric.",
    ),
  );
  const triggers = [...triggerFailures].flatMap(([name, { seconds, why, fellBack }]) =>
    failures.has(name) && !fellBack
      ? []
      : warning(
          "trigger-failed",
          `${target.name}: KEDA could not read trigger ${name}, first at ${formatDuration(seconds)}: ${why}.`,
          fellBack
            ? "KEDA used its fallback, which gives the HPA a substitute value."
            : target.policy.job
              ? "A ScaledJob leaves out a trigger that fails, and creates no Job for it."
              : "With no `fallback`, a trigger that fails cannot scale a workload up from zero.",
        ),
  );
  const masked = [...feeds].flatMap(([name, { pipeline }]) =>
    pipeline?.maskedAtSeconds === undefined
      ? []
      : warning(
          "metric-masked",
          `${target.name}: metric ${name} was missing or too old, first at ${formatDuration(pipeline.maskedAtSeconds)}, and the autoscaler was given another value instead of an error.`,
          "See `missing` and `maxAge` under the metric's `via`.",
        ),
  );
  return [...metrics, ...triggers, ...masked];
}

/** KEDA skips the cooldown of an object that has never been active, as a running fleet's has been. */
function coldKeda({ target }: TargetRun, { desired }: Table, { marks }: World): Diagnostic[] {
  const { name, policy } = target;
  const first = marks.find(({ by, target }) => by === "keda" && target === name);
  if (!first?.scaled || !policy.keda || policy.keda.paused) return [];
  const { from, to, everActive } = first.scaled;
  const atOnce = !everActive && first.seconds < policy.keda.pollingIntervalSeconds;
  if (!atOnce || from <= Math.max(1, to) || desired.findLastIndex((pods) => pods > to) <= desired.indexOf(to))
    return [];
  const message = `${name}: KEDA removed the ${plural(from, "initial pod")} at ${formatDuration(first.seconds)}, with no cooldown, because no trigger had ever been active.`;
  return warning(
    "empty-start",
    message,
    "To simulate pods that were already working, start the run at a time with load, or with a backlog.",
  );
}

/** With no limit and no nodes, nothing in the model holds a pod's CPU down. A real node does. */
function cpuAboveRequest({ stage }: StageRun, runs: TargetRun[], tables: Table[]): Diagnostic[] {
  const [{ completionRate }] = tables;
  const [ready, workSeconds] = [summedColumn(tables, "ready"), meanSeconds(stage.workTime)];
  return runs.flatMap(({ target: { name, worker, workload } }) => {
    const { cpuLimitMillicores, podCpuLimitMillicores, cpuRequestMillicores } = worker;
    if (cpuLimitMillicores || podCpuLimitMillicores || !workload.requestsKnown || cpuRequestMillicores === 0) return [];
    const { steadyMillicores, perSlotMillicores } = podCpuOf(worker);
    const used = completionRate.map((rate, row) =>
      ready[row] > 0
        ? steadyMillicores + Math.min(usefulSlots(worker), (rate * workSeconds) / ready[row]) * perSlotMillicores
        : 0,
    );
    const share = used.filter((cpu) => cpu > FAR_ABOVE_REQUEST.factor * cpuRequestMillicores).length / used.length;
    if (share < FAR_ABOVE_REQUEST.share) return [];
    const message = `${name}: for ${formatShare(share)} of the run, each pod used more than twice its CPU request of ${formatNumber(cpuRequestMillicores)}m, and up to ${formatNumber(maxOf(used))}m. No limit or node is stated, so the pods got all the CPU that they wanted. Real nodes may not have that much to spare.`;
    return warning(CPU_ABOVE_REQUEST, message, "State cluster.nodes or pods.limits.cpu, or raise the request.");
  });
}
