// The objectives of an autoscaler for which none are stated: service no worse than in its recording.

import { countUp, maxOf } from "../../sim/statistics.js";
import type { Experiment } from "../../trials/experiment.js";

/** The percentiles alone would let a short, severe incident pass. The mean does not. */
const KEYS = ["latency.p95", "latency.p99", "latency.mean"];
/** A policy that differs from today's in nothing that matters still differs by chance. */
const MARGIN = 1.05;

/**
 * The bounds come from today's policy in the calibrated model, and not from the recorded latency: whatever error the
 * model has must not be spent as if it were slack. Lost work needs no bound, since `tune` allows no more than today's.
 */
export async function noWorseThanToday(experiment: Experiment, seeds: number): Promise<string[]> {
  const trials = await experiment.trials({}, countUp(seeds));
  return KEYS.flatMap((key) => {
    const worst = maxOf(trials.flatMap(({ figures }) => figures[key] ?? []));
    return worst > 0 ? [`${key} <= ${Number((worst * MARGIN).toPrecision(3))}s`] : [];
  });
}
