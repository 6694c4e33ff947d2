import type { Distribution } from "../../sim/distribution.js";
import type { Signal } from "../../sim/signal.js";
import { sum } from "../../sim/statistics.js";
import type { Footprint } from "../pods/template.js";
import type { ArrivalPattern } from "./arrivals.js";

/** The messages or requests that come to one station from outside, and what each costs. */
export interface Demand {
  load: Signal;
  arrivals: ArrivalPattern;
  workTime: Distribution;
  /** The most that all pods together can complete a second, as when they share a database. */
  ceilingPerSecond?: number;
}

/** What one pod can do, and what that uses. */
/** How the process in a Job's pod comes to an end. */
export interface JobWorker {
  /** `once`: it takes one message for each slot. `untilEmpty`: it goes on while it finds more. */
  takes: "once" | "untilEmpty";
  /** How long it waits for a message before it exits. Unset: for ever. */
  waitSeconds?: number;
  /** How long it runs in a replay, which has no messages. */
  replayTime?: Distribution;
}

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
export function slotsAtFullSpeed(settings: WorkerSettings): number {
  const { cpuLimitMillicores = Infinity, podCpuLimitMillicores = Infinity, idle, perSlot } = settings;
  const { steadyMillicores, perSlotMillicores } = podCpuOf(settings);
  return Math.min(
    (cpuLimitMillicores - idle.cpuMillicores) / perSlot.cpuMillicores,
    (podCpuLimitMillicores - steadyMillicores) / perSlotMillicores,
  );
}

/** The slots of one pod that are of use. */
export function usefulSlots(settings: WorkerSettings): number {
  return Math.min(settings.concurrency, slotsAtFullSpeed(settings));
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
