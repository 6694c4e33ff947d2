import { batchedObstacles, canBatch } from "../../engine/engine-limits.js";
import { estimateArrivals, estimateMessages } from "../../engine/estimate.js";
import { boundsOf } from "../../engine/policy.js";
import type { Scenario } from "../../engine/scenario.js";
import { rowCount } from "../../engine/timeline.js";
import { formatDuration, formatNumber } from "../../messages/format.js";
import type { Signal } from "../../sim/signal.js";
import { sum } from "../../sim/statistics.js";
import type { Path } from "../files/field.js";
import { LIMITS } from "../limits.js";
import type { Context } from "./context.js";
import type { StageEntry } from "./stages.js";

/** Refuses, before it starts, a run that is past a stated limit. */
export function checkSize(scenario: Scenario, entries: StageEntry[], context: Context): void {
  const { problems, root } = context;
  const { durationSeconds, targets, stages, events, cluster } = scenario;
  const check = (count: number, limit: number, what: string, hint: string, ...path: Path): void => {
    if (count > limit)
      problems.error(
        "limit",
        `The run would have ${formatNumber(count)} ${what}, and the limit is ${formatNumber(limit)}.`,
        hint,
        root.get(...path).place,
      );
  };
  if (durationSeconds > LIMITS.durationSeconds) {
    const message = `The run would last ${formatDuration(durationSeconds)}, and the limit is ${formatDuration(LIMITS.durationSeconds)}.`;
    problems.error(
      "limit",
      message,
      "Set a shorter `duration`. If a file sets it, check its times with `hpa-sim inspect`.",
      root.get("duration").place,
    );
    return;
  }
  if (cluster.syncPhaseSeconds >= durationSeconds)
    problems.error(
      "invalid-value",
      "The first sync would come after the run has ended.",
      "Lower cluster.syncPhase.",
      root.get("cluster", "syncPhase").place,
    );
  check(
    rowCount(scenario) * targets.length,
    LIMITS.syncs,
    "syncs",
    "Shorten the duration, or lengthen cluster.syncPeriod.",
    "duration",
  );
  const repeats = sum(events.map(({ everySeconds = Infinity }) => durationSeconds / everySeconds));
  check(repeats, LIMITS.syncs, "scripted events", "Repeat them less often.", "events");
  for (const { initialReplicas, policy, worker, stage } of targets) {
    check(initialReplicas, LIMITS.livePods, "initial pods", "Lower initialReplicas.", "initialReplicas");
    if (stages.length === 0) continue;
    const pods = Math.max(initialReplicas, Math.min(LIMITS.livePods, boundsOf(policy).maxReplicas));
    const slots = pods * (worker.concurrency + (stages[stage].queue?.prefetch ?? 0));
    const hint = "Lower work.concurrency or maxReplicas.";
    check(slots, LIMITS.slots, "slots at its maximum", hint, ...entries[stage].field.path, "work");
  }
  if (scenario.engine === "batched" && problems.errors.length === 0) checkBatched(scenario, entries, context);
  // The batched engine keeps counts, so the number of messages costs it nothing.
  const isExact =
    scenario.engine === "exact" || (scenario.engine === "auto" && problems.errors.length === 0 && !canBatch(scenario));
  const fewer = "Use `--engine batched`, shorten the duration, or scale the load down and the work time up.";
  if (isExact)
    check(sum(estimateMessages(scenario)), LIMITS.messages, "messages", fewer, stages.length > 1 ? "stages" : "load");
  for (const [index, { load, queue, service }] of (isExact ? stages : []).entries()) {
    const { path } = entries[index].field;
    const burst = queue ? estimateArrivals(load, durationSeconds).largestBurst : 0;
    check(burst, LIMITS.backlog, "messages waiting at once", "Make the burst smaller.", ...path, "load");
    const periods = durationSeconds / ((service?.timeoutSeconds ?? Infinity) - (service?.networkSeconds ?? 0));
    const hint = "Lengthen service.timeout, or shorten the duration.";
    check(periods, 10 * LIMITS.syncs, "timeout periods", hint, ...path, "service");
  }
  const late = (seconds: number): boolean => seconds >= durationSeconds;
  const isLateBurst = ({ shape, shiftSeconds }: Signal[number]): boolean =>
    shape.kind === "bursts" && late(shape.seconds[0] + shiftSeconds);
  for (const [key, tooLate] of [
    ["events", events.some(({ atSeconds }) => late(atSeconds))],
    ["load", stages.some(({ load }) => load.some(isLateBurst))],
  ] as const) {
    const what = key === "events" ? "An event" : "A burst";
    if (tooLate)
      problems.warn(
        "after-the-end",
        `${what} comes at or after the run's end, ${formatDuration(durationSeconds)}, and so never happens.`,
        "Move it, or lengthen the duration.",
        root.get(key).place,
      );
  }
}

/** Says what stands in the way of a batched engine that the user has asked for. */
function checkBatched(scenario: Scenario, entries: StageEntry[], { problems, root }: Context): void {
  const said = new Set<string>();
  for (const { kind, path, what, stage } of batchedObstacles(scenario)) {
    const fields = [entries[stage].field.get(...path), root.get(...path), root.get("engine")];
    const { place } = fields.find(({ present }) => present) ?? root;
    const subject = `${what} (${path.join(".")})`;
    if (said.has(subject)) continue;
    said.add(subject);
    if (kind === "unmodelled") {
      const hint = "Use `engine: auto` or `engine: exact`.";
      problems.error("engine-unsupported", `The batched engine cannot model ${subject}.`, hint, place);
    } else {
      const message = `The batched engine is less accurate for ${subject}.`;
      problems.warn("engine-inaccurate", message, "Check the result with `--engine exact`.", place);
    }
  }
}
