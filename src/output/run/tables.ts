// The CSV files of one run.
import { sentenceOf } from "../../checks/decision-words.js";
import type { Result } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { formatInstant } from "../../messages/format.js";
import { leadingProposal } from "../../models/hpa/decision.js";
import { type Cell, csvText } from "../csv.js";

/** A table with a row for each sync and target, which starts with when and whose. */
function perSync(
  { startEpochSeconds }: Scenario,
  { targets }: Result,
  header: string[],
  cells: (target: number, row: number) => [seconds: number, ...rest: Cell[]],
): Generator<string> {
  const dated = startEpochSeconds !== undefined;
  function* rows(): Generator<Cell[]> {
    for (const row of targets[0].timeline.seconds.keys())
      for (const [index, { name }] of targets.entries()) {
        const [seconds, ...rest] = cells(index, row);
        yield dated ? [seconds, formatInstant(startEpochSeconds + seconds), name, ...rest] : [seconds, name, ...rest];
      }
  }
  return csvText(["seconds", ...(dated ? ["time"] : []), "target", ...header], rows());
}

export function timelineCsv(scenario: Scenario, result: Result): Generator<string> {
  const all = result.targets.flatMap(({ timeline }) => Object.keys(timeline));
  const isMetric = (name: string): boolean => name.startsWith("metric:");
  const firstMetric = all.findIndex(isMetric);
  const names = [...new Set([...all.slice(0, firstMetric), ...all.filter(isMetric), ...all])].filter(
    (name) => name !== "seconds",
  );
  const columns = result.targets.map(({ timeline }) => names.map((name): Float64Array | undefined => timeline[name]));
  const { seconds } = result.targets[0].timeline;
  return perSync(scenario, result, names, (target, row) => [
    seconds[row],
    ...columns[target].map((column) => column?.[row]),
  ]);
}

export const DECISION_COLUMNS = [
  "current",
  "metric",
  "value",
  "ageSeconds",
  "ratio",
  "proposed",
  "stabilized",
  "desired",
  "AbleToScale",
  "ScalingActive",
  "ScalingLimited",
  "reason",
];

export function decisionsCsv(scenario: Scenario, result: Result): Generator<string> {
  return perSync(scenario, result, DECISION_COLUMNS, (target, row) => {
    const decision = result.targets[target].decisions[row];
    const { current, proposed, stabilized, desired, conditions, path } = decision;
    const lead = leadingProposal(decision);
    const seen = lead?.basis === "failed" ? undefined : lead;
    const reasons =
      path === "paused" || path === "jobs"
        ? ["", "", ""]
        : [conditions.AbleToScale, conditions.ScalingActive, conditions.ScalingLimited];
    return [
      decision.seconds,
      current,
      lead?.metric.name,
      seen?.value,
      seen?.ageSeconds,
      seen?.ratio,
      proposed,
      stabilized,
      desired,
      ...reasons,
      sentenceOf(decision),
    ];
  });
}

export const POD_COLUMNS = [
  "createdAtSeconds",
  "readyAtSeconds",
  "deletedAtSeconds",
  "sigtermAtSeconds",
  "goneAtSeconds",
  "cause",
  "killed",
  "interrupted",
  "wastedSeconds",
  "restarts",
  "node",
] as const;

export function podsCsv({ targets }: Result): Generator<string> {
  function* rows(): Generator<Cell[]> {
    for (const { name, pods } of targets)
      for (const pod of pods) yield [name, pod.name, ...POD_COLUMNS.map((column) => pod[column])];
  }
  return csvText(["target", "pod", ...POD_COLUMNS], rows());
}
