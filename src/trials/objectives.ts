// The objectives of a scenario that states none: service no worse than today's.

import type { Scenario } from "../engine/scenario.js";
import { inputError } from "../messages/problems.js";
import { meanSeconds } from "../sim/distribution.js";
import { maxOf } from "../sim/statistics.js";
import type { Trial } from "./trial.js";

/** The percentiles alone would let a short, severe incident pass. The mean does not. */
const STATISTICS = ["p95", "p99", "mean"];
/** A policy that differs from today's in nothing that matters still differs by chance. */
const MARGIN = 1.05;
/** Long jobs would hide a doubled wait in their latency. It may grow by this factor, and by this share of the work time. */
const WAIT = { margin: 1.1, shareOfWork: 0.01 };

/**
 * The bounds come from runs of the model, and not from the recorded latency: whatever error the model has must not be
 * spent as if it were slack. Lost work needs no bound, since `tune` allows no more than today's.
 */
export function noWorseThan(trials: Trial[], { stages }: Scenario): string[] {
  const worst = (key: string): number => maxOf(trials.flatMap(({ figures }) => figures[key] ?? []));
  const bounds = STATISTICS.map((each) => `${stages.length > 1 ? "endToEnd" : "latency"}.${each}`).map(
    (key): [string, number] => [key, MARGIN * worst(key)],
  );
  if (stages.length === 1 && stages[0].queue)
    bounds.push(["wait.mean", WAIT.margin * worst("wait.mean") + WAIT.shareOfWork * meanSeconds(stages[0].workTime)]);
  const objectives = bounds.flatMap(([key, bound]) => (bound > 0 ? `${key} <= ${Number(bound.toPrecision(3))}s` : []));
  if (objectives.length > 0) return objectives;
  const message = "The scenario has no `expect`, and no work from which one could be taken.";
  throw inputError("no-expectations", message, "Give it a load, or pass --set 'expect=[wait.p99 <= 60s]'.");
}
