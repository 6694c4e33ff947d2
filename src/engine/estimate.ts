import { type Signal, SignalReader } from "../sim/signal.js";
import { maxOf, sum } from "../sim/statistics.js";
import type { Scenario } from "./scenario.js";

const ESTIMATE_POINTS = 2000;

/** Roughly how many messages a load brings, and the most that come at one instant. */
export function estimateArrivals(load: Signal, durationSeconds: number): { total: number; largestBurst: number } {
  const reader = new SignalReader(
    load.map((term) => ({ ...term, noise: undefined })),
    0,
    "estimate",
  );
  let total = 0;
  // Never finer than the cap allows, but through each change of a signal that has few.
  for (let at = 0, points = 0; at < durationSeconds; points++) {
    const least = points < ESTIMATE_POINTS ? 0 : durationSeconds / ESTIMATE_POINTS;
    const until = Math.min(durationSeconds, Math.max(at + least, reader.steadyUntil(at)));
    total += (Math.max(0, reader.valueAt((at + until) / 2)) || 0) * (until - at);
    at = until;
  }
  const bursts = load.flatMap(({ shape, scale, repeatSeconds }) =>
    shape.kind === "bursts"
      ? [
          {
            size: shape.count * scale,
            times: shape.seconds.length * Math.ceil(durationSeconds / (repeatSeconds ?? durationSeconds)),
          },
        ]
      : [],
  );
  return {
    total: total + sum(bursts.map(({ size, times }) => size * times)),
    largestBurst: maxOf(
      bursts.map(({ size }) => size),
      0,
    ),
  };
}

/** Roughly how many messages each stage gets, from its own load and from earlier stages. */
export function estimateMessages({ stages, durationSeconds }: Scenario): number[] {
  const totals = stages.map(({ load }) => estimateArrivals(load, durationSeconds).total);
  for (const [index, { next }] of stages.entries())
    for (const { stage, count } of next) if (stage > index) totals[stage] += count * totals[index];
  return totals;
}
