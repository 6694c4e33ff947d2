import type { Distribution } from "../../sim/distribution.js";
import type { Signal } from "../../sim/signal.js";
import type { Footprint } from "../pods/template.js";
import type { ArrivalPattern } from "./arrivals.js";

/** The messages or requests of a closed loop. */
export interface Demand {
  load: Signal;
  arrivals: ArrivalPattern;
  workTime: Distribution;
  /** The most that all pods together can complete a second, as when they share a database. */
  ceilingPerSecond?: number;
}

/** What one pod can do, and what that uses. */
export interface WorkerSettings {
  concurrency: number;
  /** The container that does the work. */
  container: string;
  perSlot: Footprint;
  idle: Footprint;
  startupSpike: { cpuMillicores: number; forSeconds: number };
  cpuLimitMillicores?: number;
  /** The steady use of the other containers. */
  sidecars: (Footprint & { name: string })[];
}

/** How many slots the CPU limit lets run at full speed. */
export function slotsAtFullSpeed({ cpuLimitMillicores, idle, perSlot }: WorkerSettings): number {
  if (cpuLimitMillicores === undefined || perSlot.cpuMillicores === 0) return Infinity;
  return (cpuLimitMillicores - idle.cpuMillicores) / perSlot.cpuMillicores;
}

/** The slots of one pod that are of use. */
export function usefulSlots(settings: WorkerSettings): number {
  return Math.min(settings.concurrency, slotsAtFullSpeed(settings));
}
