import { INSTANT_SECONDS } from "../../sim/kernel.js";
import type { Behavior, ScalingPolicy } from "./spec.js";

type Direction = keyof Behavior;

interface ScaleEvent {
  seconds: number;
  pods: number;
}

export interface RateLimit {
  replicas: number;
  by: ScalingPolicy | "disabled";
}

/** Real syncs come a little late, so an entry exactly as old as a window has left it. */
export function isInside(windowSeconds: number, ageSeconds: number): boolean {
  return ageSeconds < windowSeconds - INSTANT_SECONDS;
}

/** The controller's memory of its own changes, and how far the policies let it go from here. */
export class ScaleHistory {
  private readonly events: Record<Direction, ScaleEvent[]> = { scaleUp: [], scaleDown: [] };

  /** Before 1.26, a policy counted only the changes in its own direction. */
  constructor(private readonly countsBothDirections: boolean) {}

  remember(behavior: Behavior, seconds: number, change: number): void {
    const direction = change > 0 ? "scaleUp" : "scaleDown";
    const events = this.events[direction];
    const longest = Math.max(...behavior[direction].policies.map(({ periodSeconds }) => periodSeconds));
    // The real controller reuses this slot even if a longer policy of the other direction still needs it.
    const outdated = events.findLastIndex((event) => !isInside(longest, seconds - event.seconds));
    events[outdated < 0 ? events.length : outdated] = { seconds, pods: Math.abs(change) };
  }

  limit(behavior: Behavior, direction: Direction, seconds: number, current: number): RateLimit {
    const { selectPolicy, policies } = behavior[direction];
    if (selectPolicy === "Disabled") return { replicas: current, by: "disabled" };
    const up = direction === "scaleUp";
    const wantsHighest = up === (selectPolicy === "Max");
    const chosen = policies
      .map((policy) => {
        const added = up || this.countsBothDirections ? this.podsMoved("scaleUp", policy, seconds) : 0;
        const removed = !up || this.countsBothDirections ? this.podsMoved("scaleDown", policy, seconds) : 0;
        return { replicas: reach(policy, current - added + removed, up), by: policy };
      })
      .reduce((best, next) =>
        (wantsHighest ? next.replicas > best.replicas : next.replicas < best.replicas) ? next : best,
      );
    return { by: chosen.by, replicas: up ? Math.max(current, chosen.replicas) : Math.min(current, chosen.replicas) };
  }

  private podsMoved(direction: Direction, { periodSeconds }: ScalingPolicy, seconds: number): number {
    let pods = 0;
    for (const event of this.events[direction])
      if (isInside(periodSeconds, seconds - event.seconds)) pods += event.pods;
    return pods;
  }
}

function reach({ type, value }: ScalingPolicy, start: number, up: boolean): number {
  if (type === "Pods") return up ? start + value : start - value;
  return up ? Math.ceil(start * (1 + value / 100)) : Math.trunc(start * (1 - value / 100));
}
