// The figures of a comparison, each with its paired difference.

import { formatFigure } from "../../checks/judge.js";
import { LOSSES } from "../../checks/objectives.js";
import type { FigureKey } from "../../engine/figures.js";
import type { Summary } from "../../engine/result.js";
import { formatShare } from "../../messages/format.js";
import { stageKeysOf } from "../../output/report/figures.js";
import type { ComparedFigure, Comparison } from "../../trials/comparison.js";
import { isClear } from "../../trials/difference.js";

const ALWAYS_SHOWN: FigureKey[] = [
  "pods.hours",
  "cost",
  "nodes.hours",
  "replicas.mean",
  "replicas.max",
  "replicas.changes",
  "wait.p50",
  "wait.p99",
  "wait.max",
  "latency.p99",
  "endToEnd.p99",
  "work.completed",
];
const SHOWN_IF_ANY: FigureKey[] = [
  "replicas.secondsAtMax",
  "pods.killed",
  "pods.oomKilled",
  "pods.restarts",
  "syncs.metricFailed",
  ...LOSSES,
  "work.redelivered",
  "work.unfinished",
];

export function pick({ figures }: Comparison, keys: string[]): ComparedFigure[] {
  return [...new Set(keys)].flatMap((key) => figures.filter((figure) => figure.key === key));
}

export function expectedKeys({ policies }: Comparison): string[] {
  return policies[0].study.scenario.expect.map(({ key }) => key);
}

export function shownFigures(comparison: Comparison): ComparedFigure[] {
  const occurring = pick(comparison, SHOWN_IF_ANY).flatMap(({ key, values }) => (values.some(Boolean) ? key : []));
  const ofStages = stageKeysOf(comparison.policies[0].study.summary);
  return pick(comparison, [...ALWAYS_SHOWN, ...occurring, ...ofStages, ...expectedKeys(comparison)]);
}

/** Its first row is the header. `nameOf` names a figure. */
export function comparisonTable(comparison: Comparison, nameOf = (key: string): string => key): string[][] {
  const { policies } = comparison;
  return [
    ["figure", ...policies.flatMap(({ label }, index) => (index === 0 ? [label] : [label, "difference"]))],
    ...shownFigures(comparison).map((figure) => [
      nameOf(figure.key),
      ...figure.values.flatMap((value, index) => [
        formatFigure(figure.key, value),
        ...(index === 0 ? [] : [differenceText(figure, index, policies[0].study.summary)]),
      ]),
    ]),
  ];
}

function differenceText({ key, values, differences }: ComparedFigure, policy: number, summary: Summary): string {
  const difference = differences[policy];
  if (!difference) return "";
  const { mean, low, high } = difference;
  if (low === 0 && high === 0) return "same";
  const share = values[0] ? ` (${mean > 0 ? "+" : ""}${formatShare(mean / values[0])})` : "";
  const spread = high > low ? ` ± ${formatFigure(key, high - mean)}` : "";
  return `${mean > 0 ? "+" : ""}${formatFigure(key, mean)}${spread}${isClear(difference, summary) ? share : " (may be chance)"}`;
}
