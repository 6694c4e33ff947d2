// What the real cluster did, and what a calibration made of it.
import { metricNames } from "../../engine/columns.js";
import { LATENCY_STATISTICS } from "../../engine/observed.js";
import type { Observed, Scenario } from "../../engine/scenario.js";
import { didYouMean } from "../../messages/problems.js";
import type { Signal } from "../../sim/signal.js";
import type { Context } from "./context.js";
import { readPath } from "./overrides.js";
import type { ScenarioData } from "./schema.js";
import type { SignalData } from "./schema-signal.js";
import type { Signals } from "./signals.js";

const OF_WORK = ["backlog", "visible", "latency", "failed", "memory", "throttled", "restarts", "oomKilled"] as const;
const RATES = ["failed", "restarts", "oomKilled"];

export function readObserved({ observed = {} }: ScenarioData, signals: Signals, context: Context): Observed {
  const { root, problems, closedLoop } = context;
  for (const key of OF_WORK.filter((each) => !closedLoop && observed[each] !== undefined)) {
    const message = `A replay does not simulate the work, so it has nothing to compare observed.${key} with.`;
    problems.error("invalid-value", message, "Add `load` and `work`, or remove it.", root.get("observed", key).place);
  }
  const build = (given: Record<string, SignalData | undefined>, ...under: string[]): Record<string, Signal> =>
    Object.fromEntries(
      Object.entries(given).flatMap(([key, data]) => {
        const role = RATES.includes(key) && under.length === 0 ? "observedRate" : "observed";
        return data === undefined ? [] : [[key, signals.build(data, root.get("observed", ...under, key), role)]];
      }),
    );
  const { latency, metrics, ...plain } = observed;
  const { buckets, ...statistics } = latency ?? {};
  if (latency && LATENCY_STATISTICS.every((key) => latency[key] === undefined)) {
    const hint = "Give a recording under mean, p50, p95 or p99.";
    problems.error("invalid-value", "observed.latency has no series.", hint, root.get("observed", "latency").place);
  }
  return {
    ...build(plain),
    ...(latency && {
      latency: {
        ...build(statistics, "latency"),
        ...(buckets && { bucketSeconds: buckets.toSorted((a, b) => a - b) }),
      },
    }),
    ...(metrics && { metrics: build(metrics, "metrics") }),
  };
}

/** Whether the recording did not show how much one pod can take. */
export function leavesConcurrencyOpen({ undetermined = [] }: NonNullable<Scenario["calibration"]>): boolean {
  return undetermined.some((key) => readPath(key).path.at(-1) === "concurrency");
}

export function checkObservedMetrics(scenario: Scenario, { root, problems }: Context): void {
  const names = scenario.targets.flatMap((target) => metricNames(target, scenario));
  for (const name of Object.keys(scenario.observed.metrics ?? {}).filter((each) => !names.includes(each))) {
    const { place } = root.get("observed", "metrics", name);
    // A recording outlives its policy: another manifest may be tried on the same scenario.
    const message = `The autoscaler has no metric named ${name}, so that recording is not compared with anything.`;
    problems.warn("unused-setting", message, didYouMean(name, names), place);
    delete scenario.observed.metrics?.[name];
  }
}
