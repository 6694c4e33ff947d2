// The peaks of a scenario's own signals, by which a stress test is sized.

import { estimateArrivals } from "../../engine/estimate.js";
import type { Scenario } from "../../engine/scenario.js";
import { type Signal, SignalReader } from "../../sim/signal.js";

const PEAK_POINTS = 50_000;

/** The largest product of these signals during the run. */
export function peakOf(signals: Signal[], { durationSeconds, seed }: Scenario): number {
  const readers = signals.map(
    (signal) =>
      new SignalReader(
        signal.map((term) => ({ ...term, noise: undefined })),
        seed,
        "peak",
      ),
  );
  let peak = 0;
  const smooth = signals.flat().every(({ shape }) => shape.kind !== "steps" || shape.seconds.length === 0);
  for (let at = 0; at < durationSeconds; ) {
    peak = Math.max(peak, readers.reduce((product, reader) => product * reader.valueAt(at), 1) || 0);
    at = Math.max(
      at + (smooth ? durationSeconds / PEAK_POINTS : 0),
      Math.min(...readers.map((reader) => reader.steadyUntil(at))),
    );
  }
  return peak;
}

/** A burst counts as its messages spread over one unit of time. */
export function peakRateOf(scenario: Scenario, load: Signal, unit: number): number {
  const bursts = load.filter(({ shape }) => shape.kind === "bursts");
  const { total, largestBurst } = estimateArrivals(bursts, scenario.durationSeconds);
  return peakOf([load], scenario) + Math.max(largestBurst / unit, total / scenario.durationSeconds);
}
