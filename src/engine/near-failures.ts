// The batched engine kills no pod and fails no probe. This says whether a run came near enough for that to matter.

import type { ProbeSettings } from "../models/pods/settings.js";
import { peakSlots } from "../models/work/batched/peaks.js";
import { secondsBehindCpu, slotsAtFullSpeed, type WorkerSettings } from "../models/work/settings.js";
import { slotsInMemory } from "../models/work/usage.js";
import { meanSeconds } from "../sim/distribution.js";
import { summedColumn } from "./fit.js";
import type { PodFailure, Table } from "./result.js";
import type { Scenario } from "./scenario.js";

/** A kill is near if one would be expected in this many such runs. */
const RUNS = 100;
/** A count of running jobs is noisy, so it is averaged over this many rows. */
const ROWS = 4;
/** A probe is near to failing if the longest wait reaches this share of its timeout, or if this share of the requests fail. */
const NEAR_TIMEOUT = 0.75;
const MANY_FAIL = 0.01;
/** Near its capacity, one pod can hold this many times the mean. */
const UNEVEN = 4;

export function nearFailuresOf(scenario: Scenario, tables: Table[]): PodFailure[] {
  const found = scenario.targets.flatMap((target, index): PodFailure[] => {
    const ready = summedColumn(
      tables.filter((_, other) => scenario.targets[other].stage === target.stage),
      "ready",
    );
    const table = { ...tables[index], ready };
    const workSeconds = meanSeconds(scenario.stages[target.stage].workTime);
    const fails = (probe: ProbeSettings | undefined): boolean =>
      probe !== undefined && mayFailProbe(probe, target.worker, workSeconds, table, scenario.cluster.syncPeriodSeconds);
    const near: Record<PodFailure, boolean> = {
      oomKilled: mayRunOutOfMemory(target.worker, workSeconds, table, scenario.cluster.syncPeriodSeconds),
      readinessProbe: fails(target.pods.probes.readiness),
      livenessProbe: fails(target.pods.probes.liveness),
    };
    return (Object.keys(near) as PodFailure[]).filter((failure) => near[failure]);
  });
  return [...new Set(found)];
}

function mayRunOutOfMemory(worker: WorkerSettings, workSeconds: number, table: Table, rowSeconds: number): boolean {
  const fits = slotsInMemory(worker);
  if (fits === worker.concurrency) return false;
  const { arrivalRate, inFlight, visible, ready } = table;
  let [arrivals, busiest, recent] = [0, 0, 0];
  for (let row = 0; row < ready.length; row++) {
    // Work waits only for a pod whose slots are all busy.
    if (visible[row] > 0 && ready[row] > 0) return true;
    arrivals += arrivalRate[row] * rowSeconds;
    recent += (inFlight[row] / (ready[row] || Infinity) - recent) / ROWS;
    busiest = Math.max(busiest, recent, (arrivalRate[row] * workSeconds) / (ready[row] || Infinity));
  }
  const coldest = busiest * (worker.warmUp?.factor ?? 1);
  return peakSlots(coldest, slotsAtFullSpeed(worker), worker.concurrency, RUNS * arrivals) > fits;
}

/** It takes several probes in a row, so the strain must last from the first to the last. */
function mayFailProbe(
  probe: ProbeSettings,
  worker: WorkerSettings,
  workSeconds: number,
  table: Table,
  rowSeconds: number,
): boolean {
  const { waitMax, failed, arrivalRate, inFlight, ready } = table;
  const rows = Math.max(1, Math.floor(((probe.failureThreshold - 1) * probe.periodSeconds) / rowSeconds));
  for (let row = 0, strained = 0; row < ready.length; row++) {
    const busy = Math.min(worker.concurrency, (UNEVEN * inFlight[row]) / (ready[row] || Infinity));
    const seconds = (waitMax[row] || 0) + secondsBehindCpu(worker, busy, workSeconds);
    const isStrained =
      seconds >= NEAR_TIMEOUT * probe.timeoutSeconds || failed[row] > MANY_FAIL * arrivalRate[row] * rowSeconds + 1;
    strained = isStrained ? strained + 1 : 0;
    if (strained >= rows) return true;
  }
  return false;
}

const WHAT: Record<PodFailure, string> = {
  oomKilled: "their memory limit",
  readinessProbe: "the timeout of their readiness probe",
  livenessProbe: "the timeout of their liveness probe",
};

export function nearFailuresText(failures: PodFailure[]): string {
  return `pods came near ${failures.map((failure) => WHAT[failure]).join(" and ")}`;
}
