// Takes off a recording of CPU all that the scenario explains without any load. What is left is the work.

import type { Target } from "../../engine/scenario.js";
import { meanStartupSeconds } from "../../models/pods/settings.js";
import { podCpuOf } from "../../models/work/settings.js";
import { cpuCapOf } from "../../models/work/usage.js";
import { sum } from "../../sim/statistics.js";

/** For each step of a recording, as means over its ready pods. */
export interface Overhead {
  /** The CPU that a pod uses with no load: its idle use, its sidecars' and what is left of its start-up spike. */
  millicores: number;
  /** How many times as long the work takes, as new pods are still warming up. */
  slowdown: number;
}

/** Pods that became ready in the same step. */
interface Cohort {
  step: number;
  pods: number;
}

/** `ready` is the recorded ready pods at each step. Those of the first step are taken to be old. */
export function overheadsOf(ready: number[], stepSeconds: number, { worker, pods, sources }: Target): Overhead[] {
  const { startupSpike, warmUp, idle } = worker;
  const spikeMillicores = Math.min(startupSpike.cpuMillicores, cpuCapOf(worker) - idle.cpuMillicores);
  // The spike begins with the container, and so a part of it is over by the time that the pod is ready.
  const spikeLeftSeconds = startupSpike.forSeconds - Math.max(0, meanStartupSeconds(pods) - pods.pendingSeconds);
  const pipeline = sources.find(({ kind }) => kind === "usage")?.pipeline;
  const readingAgeSeconds = pipeline ? pipeline.periodSeconds / 2 + pipeline.delaySeconds : 0;
  const cohorts: Cohort[] = [];
  let before = Number.NaN;
  return ready.map((count, step) => {
    if (count > before) cohorts.push({ step, pods: count - before });
    // A scale-down removes the youngest pods.
    for (let gone = before - count; gone > 0 && cohorts.length > 0; ) {
      const youngest = cohorts[cohorts.length - 1];
      const taken = Math.min(gone, youngest.pods);
      [gone, youngest.pods] = [gone - taken, youngest.pods - taken];
      if (youngest.pods === 0) cohorts.pop();
    }
    if (!Number.isNaN(count)) before = count;
    // A pod became ready at some time in the step before the one in which it first shows.
    const ageOf = (cohort: Cohort): number => (step - cohort.step + 0.5) * stepSeconds - readingAgeSeconds;
    const share = (of: (ageSeconds: number) => number): number =>
      sum(cohorts.map((cohort) => cohort.pods * Math.min(1, Math.max(0, of(ageOf(cohort)))))) / (count || 1);
    const spiking = share((age) => (spikeLeftSeconds - age) / stepSeconds + 0.5);
    const cold = warmUp?.forSeconds ? share((age) => 1 - age / warmUp.forSeconds) : 0;
    return {
      millicores: podCpuOf(worker).steadyMillicores + spiking * spikeMillicores,
      slowdown: 1 + cold * ((warmUp?.factor ?? 1) - 1),
    };
  });
}
