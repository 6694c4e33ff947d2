import { usefulSlots } from "../models/work/settings.js";
import { meanSeconds } from "../sim/distribution.js";
import { maxOf, sum } from "../sim/statistics.js";
import type { Diagnostic } from "./diagnostic.js";
import { formatDuration, plural } from "./format.js";
import type { World } from "./world.js";

const FULL_ENOUGH = 0.5;

/**
 * A run starts with no work in flight, which a cluster under load never has. Until the pods have filled and the
 * metric has caught up, that reads as idleness. This warns if it cost pods that the first load needs.
 */
export function emptyStartWarning(
  { scenario, startingSlots }: World,
  tables: Record<string, Float64Array>[],
): Diagnostic[] {
  const { targets, traffic } = scenario;
  if (!traffic || (traffic.queue?.backlog ?? 0) > FULL_ENOUGH * startingSlots) return [];
  const lags = targets.flatMap(({ sources }) =>
    sources.flatMap((source) =>
      source.kind === "measure" && (source.measure === "backlog" || source.measure === "inFlight")
        ? [source.pipeline.delaySeconds + source.pipeline.windowSeconds]
        : [],
    ),
  );
  const settledSeconds = maxOf(lags) + meanSeconds(traffic.workTime);
  const slotsOf = (pods: (index: number) => number): number =>
    sum(targets.map(({ worker }, index) => pods(index) * usefulSlots(worker)));
  const enough = Math.min(
    startingSlots,
    slotsOf((index) => targets[index].initialReplicas),
  );
  const { seconds } = tables[0];
  for (let row = 0; seconds[row] <= settledSeconds; row++) {
    if (slotsOf((index) => tables[index].desired[row]) >= enough) continue;
    const message = `The fleet shrank below its load at ${formatDuration(seconds[row])}, while the metric still showed the empty queue that a run starts with.`;
    const hint = `Start the run at a quiet time${traffic.queue ? ", or set queue.backlog to the messages in flight at the start" : ""}.`;
    return [{ severity: "warning", code: "empty-start", message, hint }];
  }
  return [];
}

/** KEDA skips the cooldown of an object that has never been active, as a running fleet's has been. */
export function coldKedaWarnings({ scenario, marks }: World, tables: Record<string, Float64Array>[]): Diagnostic[] {
  return scenario.targets.flatMap(({ name, policy, initialReplicas }, index): Diagnostic[] => {
    const acted = marks.some(({ by, seconds, target }) => by === "keda" && seconds === 0 && target === name);
    const { desired } = tables[index];
    const neededAgain = maxOf(desired) > desired[0];
    if (!acted || policy.keda?.paused || initialReplicas <= Math.max(1, desired[0]) || !neededAgain) return [];
    const message = `${name}: KEDA took away the ${plural(initialReplicas, "initial pod")} at 0s, with no cooldown, as no trigger had ever been active.`;
    const hint = "For a fleet that was at work, start the run where there is load or a backlog.";
    return [{ severity: "warning", code: "empty-start", message, hint }];
  });
}
