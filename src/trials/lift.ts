import { LIMITS } from "../input/limits.js";
/** A limit that is lifted grows this many times: past any load that is tried, yet not without end. */
export const LIFT = 8;

export function lifted(count: number): number {
  return Math.max(count, Math.min(count * LIFT, LIMITS.livePods / 4));
}
