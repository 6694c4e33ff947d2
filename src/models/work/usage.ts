// What a pod uses of CPU and memory, given what its process has done.
import type { WorkerSettings } from "./settings.js";

/** What one life of a pod's process has done so far. It stays current for as long as that life lasts. */
export interface PodUse {
  readonly busySlots: number;
  /** The slots whose memory it holds: the busy ones, or more if it has not given that back yet. */
  readonly keptSlots: number;
  /** Slot-seconds of work, less those that a shortage of CPU withheld. */
  readonly workedSeconds: number;
  /** The messages that it has worked on to their end. */
  readonly served: number;
}

/** The working container's mean CPU, over a time of which it ran for `ranSeconds` and spent `spikeSeconds` starting up. */
export function cpuMillicoresOf(
  worker: WorkerSettings,
  seconds: number,
  ranSeconds: number,
  workedSeconds: number,
  spikeSeconds: number,
): number {
  const { idle, perSlot, startupSpike } = worker;
  const extra = perSlot.cpuMillicores * workedSeconds + startupSpike.cpuMillicores * spikeSeconds;
  // The sums behind `workedSeconds` drift in their last bits, which rounding up would turn into a millicore.
  const whileRunning = Math.round((idle.cpuMillicores + extra / ranSeconds) * 1000) / 1000;
  return Math.min(cpuCapOf(worker), whileRunning) * (ranSeconds / seconds);
}

/** What the working container uses with this many busy slots, on average. */
export function coresWith({ idle, perSlot }: WorkerSettings, slots: number): number {
  return (idle.cpuMillicores + slots * perSlot.cpuMillicores) / 1000;
}

/** The most CPU that the working container can get. */
export function cpuCapOf(worker: WorkerSettings): number {
  const { cpuLimitMillicores = Infinity, podCpuLimitMillicores = Infinity, maxCpuMillicores = Infinity } = worker;
  return Math.min(cpuLimitMillicores, podCpuLimitMillicores, maxCpuMillicores);
}

/** The working container's. */
export function memoryBytesOf({ idle, perSlot }: WorkerSettings, keptSlots: number): number {
  return idle.memoryBytes + keptSlots * perSlot.memoryBytes;
}

/** How many slots can be busy within the memory limit. With -1, the idle process is too large already. */
export function slotsInMemory({ memoryLimitBytes = Infinity, idle, perSlot, concurrency }: WorkerSettings): number {
  const room = memoryLimitBytes - idle.memoryBytes;
  return room < 0
    ? -1
    : Math.min(concurrency, perSlot.memoryBytes > 0 ? Math.floor(room / perSlot.memoryBytes) : Infinity);
}

export function keepsMemory({ memoryRelease, perSlot }: WorkerSettings): boolean {
  return memoryRelease !== 0 && perSlot.memoryBytes > 0;
}

/** The most slots that were busy within the time for which a process keeps its memory. */
export class RecentPeak {
  private peak = 0;
  /** By a number of slots, when that many were last busy. */
  private readonly lastSeconds: number[] = [];
  private readonly keptSeconds: number;

  constructor({ memoryRelease }: WorkerSettings) {
    this.keptSeconds = memoryRelease === "never" ? Infinity : memoryRelease;
  }

  note(slots: number, nowSeconds: number): void {
    this.lastSeconds[slots] = nowSeconds;
    if (slots > this.peak) this.peak = slots;
  }

  at(nowSeconds: number): number {
    while (this.peak > 0 && !(this.lastSeconds[this.peak] > nowSeconds - this.keptSeconds)) this.peak--;
    return this.peak;
  }
}
