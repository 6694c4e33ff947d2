// How full a single pod gets now and then. Lanes follow only the mean over their pods.

import { slotsAtFullSpeed, type WorkerSettings } from "../settings.js";
import { type PodUse, RecentPeak } from "../usage.js";
import type { Chance } from "./chance.js";

/** States that are this much rarer than the commonest add nothing to the sum of all. */
const NEGLIGIBLE = 1e-6;

/**
 * The most slots that are busy at once in one pod, at any of this many arrivals. The pod has `meanSlots` of work, which
 * comes at random, and its slots share the CPU for `servers` of them.
 */
export function peakSlots(meanSlots: number, servers: number, concurrency: number, arrivals: number): number {
  if (meanSlots >= Math.min(servers, concurrency)) return concurrency;
  // The odds of one more busy slot, against those of this many.
  const oddsAbove = (busy: number): number => meanSlots / Math.min(busy + 1, servers);
  const commonest = Math.floor(meanSlots);
  let total = 1;
  for (let busy = commonest, odds = 1; busy > 0 && odds > NEGLIGIBLE; total += odds) odds /= oddsAbove(--busy);
  for (let busy = commonest, odds = 1; busy < concurrency && odds > NEGLIGIBLE; total += odds)
    odds *= oddsAbove(busy++);
  let peak = commonest;
  for (let reaches = arrivals / total; peak < concurrency && reaches >= 1; ) reaches *= oddsAbove(peak++);
  return peak;
}

/** The memory that a pod of the batched engine keeps. At each look, it draws the peak since the last one. */
export class DrawnPeak {
  private readonly recent: RecentPeak;
  private workedSeconds = 0;
  private served = 0;

  constructor(
    private readonly settings: WorkerSettings,
    private readonly host: { readonly now: number; readonly chance: Chance },
    private seconds: number,
  ) {
    this.recent = new RecentPeak(settings);
  }

  keptSlots({ busySlots, workedSeconds, served }: Omit<PodUse, "keptSlots">): number {
    const { settings, host, recent } = this;
    if (host.now > this.seconds) {
      const meanSlots = (workedSeconds - this.workedSeconds) / (host.now - this.seconds);
      const arrivals = (served - this.served) / host.chance.exponential();
      const peak = peakSlots(Math.max(0, meanSlots), slotsAtFullSpeed(settings), settings.concurrency, arrivals);
      recent.note(Math.max(peak, Math.round(busySlots)), (this.seconds + host.now) / 2);
      [this.seconds, this.workedSeconds, this.served] = [host.now, workedSeconds, served];
    }
    return Math.max(busySlots, recent.at(host.now));
  }
}
