import { formatDuration, formatNumber } from "../../engine/format.js";
import { boundsOf } from "../../engine/policy.js";
import type { Scenario } from "../../engine/scenario.js";
import { rowCount } from "../../engine/timeline.js";
import { LIMITS } from "../../sim/limits.js";
import { type Signal, SignalReader } from "../../sim/signal.js";
import { maxOf, sum } from "../../sim/statistics.js";
import type { Path } from "../field.js";
import type { Context } from "./context.js";
import type { StageEntry } from "./stages.js";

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

/** Refuses, before it starts, a run that is past a stated limit. */
export function checkSize(scenario: Scenario, entries: StageEntry[], { problems, root }: Context): void {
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
  const fewer = "Shorten the duration, or scale the load down and the work time up.";
  check(sum(estimateMessages(scenario)), LIMITS.messages, "messages", fewer, stages.length > 1 ? "stages" : "load");
  for (const [index, { load, queue, service }] of stages.entries()) {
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
