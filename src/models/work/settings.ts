import type { Distribution } from "../../sim/distribution.js";
import type { Signal } from "../../sim/signal.js";
import { sum } from "../../sim/statistics.js";
import type { Footprint } from "../pods/template.js";
import type { ArrivalPattern } from "./arrivals.js";

/** The period of a CPU limit, unless the kubelet is told otherwise. */
export const QUOTA_PERIOD_SECONDS = 0.1;

/** The messages or requests that come to one station from outside, and what each costs. */
export interface Demand {
  load: Signal;
  arrivals: ArrivalPattern;
  workTime: Distribution;
  /** The most that all pods together can complete a second, as when they share a database. */
  ceilingPerSecond?: number;
}

/** How the process in a Job's pod comes to an end. */
export interface JobWorker {
  /** `once`: it takes one message for each slot. `untilEmpty`: it goes on while it finds more. */
  takes: "once" | "untilEmpty";
  /** How long it waits for a message before it exits. Unset: for ever. */
  waitSeconds?: number;
  /** How long it runs in a replay, which has no messages. */
  replayTime?: Distribution;
}

/** What one pod can do, and what that uses. */
export interface WorkerSettings {
  /** Set for the pods of a ScaledJob. */
  job?: JobWorker;
  concurrency: number;
  /** The container that does the work. */
  container: string;
  perSlot: Footprint;
  idle: Footprint;
  startupSpike: { cpuMillicores: number; forSeconds: number };
  /** A new process is `factor` times as slow, and that falls to 1 in a straight line. */
  warmUp?: { factor: number; forSeconds: number };
  /** The working container's. */
  cpuLimitMillicores?: number;
  /** On all the pod's containers together. */
  podCpuLimitMillicores?: number;
  /** The most that the process can use, whatever its limits, as with one thread. */
  maxCpuMillicores?: number;
  /** How long the process keeps the memory of a slot that is no longer busy. */
  memoryRelease: number | "never";
  /** What the memory limits leave to the working container. */
  memoryLimitBytes?: number;
  /** A limit is a quota for each period of this length. With 0, it is a slower CPU. */
  cpuQuotaPeriodSeconds: number;
  /** The whole pod's, which is its weight on a node that is short of CPU. */
  cpuRequestMillicores: number;
  sidecars: Sidecar[];
  /** The CPU that the sidecars spend on messages, as a mean for each busy slot. */
  sidecarMillicoresPerSlot: number;
}

/** Another container of the pod, with its steady use. */
export interface Sidecar extends Footprint {
  name: string;
  cpuSecondsPerMessage: number;
}

/** The CPU of the whole pod: what it uses at all times, and what each busy slot adds. */
export function podCpuOf({ idle, perSlot, sidecars, sidecarMillicoresPerSlot }: WorkerSettings): {
  steadyMillicores: number;
  perSlotMillicores: number;
} {
  return {
    steadyMillicores: idle.cpuMillicores + sum(sidecars.map(({ cpuMillicores }) => cpuMillicores)),
    perSlotMillicores: perSlot.cpuMillicores + sidecarMillicoresPerSlot,
  };
}

/** How many slots the CPU limits let run at full speed. */
export function slotsWithinLimits(settings: WorkerSettings): number {
  const { cpuLimitMillicores = Infinity, podCpuLimitMillicores = Infinity, idle, perSlot } = settings;
  const { steadyMillicores, perSlotMillicores } = podCpuOf(settings);
  return Math.min(
    (cpuLimitMillicores - idle.cpuMillicores) / perSlot.cpuMillicores,
    (podCpuLimitMillicores - steadyMillicores) / perSlotMillicores,
  );
}

/** How many slots the process itself can run at full speed. */
export function slotsWithinProcess({ maxCpuMillicores = Infinity, idle, perSlot }: WorkerSettings): number {
  return (maxCpuMillicores - idle.cpuMillicores) / perSlot.cpuMillicores;
}

export function slotsAtFullSpeed(settings: WorkerSettings): number {
  return Math.min(slotsWithinLimits(settings), slotsWithinProcess(settings));
}

/** Whether the pod can want more CPU than its limits allow. */
export function reachesCpuLimit(settings: WorkerSettings): boolean {
  return slotsWithinLimits(settings) < Math.min(settings.concurrency, slotsWithinProcess(settings));
}

/** The slots of one pod that are of use. */
export function usefulSlots(settings: WorkerSettings): number {
  return Math.min(settings.concurrency, slotsAtFullSpeed(settings));
}

/**
 * How long anything new waits behind the running work in a process with a limit of its own, as in an event loop.
 * A process with none has a thread to spare, and Linux runs that at once.
 */
export function secondsBehindCpu(settings: WorkerSettings, busySlots: number, meanWorkSeconds: number): number {
  if (settings.maxCpuMillicores === undefined) return 0;
  return Math.max(0, busySlots / slotsAtFullSpeed(settings) - 1) * meanWorkSeconds;
}

/** The most CPU that one pod can use, if its node has that much. */
export function mostCpuMillicores(settings: WorkerSettings): number {
  const { steadyMillicores, perSlotMillicores } = podCpuOf(settings);
  return steadyMillicores + usefulSlots(settings) * perSlotMillicores;
}

/** How long `workSeconds` of work take a process that begins them at this age. It speeds up as it goes. */
export function coldSeconds(
  { factor, forSeconds }: NonNullable<WorkerSettings["warmUp"]>,
  ageSeconds: number,
  workSeconds: number,
): number {
  if (ageSeconds >= forSeconds || factor === 1) return workSeconds;
  const fallPerSecond = (factor - 1) / forSeconds;
  const slowdown = factor - fallPerSecond * ageSeconds;
  const workUntilWarm = Math.log(slowdown) / fallPerSecond;
  if (workSeconds >= workUntilWarm) return forSeconds - ageSeconds + workSeconds - workUntilWarm;
  return (-slowdown * Math.expm1(-fallPerSecond * workSeconds)) / fallPerSecond;
}
