import { type ComparedFigure, type Comparison, isClear } from "../analysis/compare.js";
import { formatFigure } from "../analysis/expectations.js";
import { formatDuration, formatShare, plural } from "../engine/format.js";
import { csvText } from "./csv.js";
import type { Page } from "./report/page.js";
import { summaryJson } from "./run-files.js";
import { describeCheck, engineNote } from "./verdict.js";

const ALWAYS_SHOWN = [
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
  "work.completed",
];
const SHOWN_IF_ANY = [
  "replicas.secondsAtMax",
  "pods.killed",
  "syncs.metricFailed",
  "work.interrupted",
  "work.redelivered",
  "work.deadLettered",
  "work.expired",
  "work.failed",
  "work.unfinished",
];
const HEADLINE = [
  "cost",
  "pods.hours",
  "wait.p99",
  "work.interrupted",
  "work.failed",
  "work.deadLettered",
  "work.expired",
  "replicas.max",
];

function pick({ figures }: Comparison, keys: string[]): ComparedFigure[] {
  return keys.flatMap((key) => figures.filter((figure) => figure.key === key));
}

function differenceText({ key, values, differences }: ComparedFigure, policy: number): string {
  const difference = differences[policy];
  if (!difference) return "";
  const { mean, low, high } = difference;
  if (low === 0 && high === 0) return "same";
  const share = values[0] ? ` (${mean > 0 ? "+" : ""}${formatShare(mean / values[0])})` : "";
  const spread = high > low ? ` ± ${formatFigure(key, high - mean)}` : "";
  return `${mean > 0 ? "+" : ""}${formatFigure(key, mean)}${spread}${isClear(difference) ? share : " (may be chance)"}`;
}

function expectedKeys({ policies }: Comparison): string[] {
  return policies[0].study.scenario.expect.map(({ key }) => key);
}

function shownFigures(comparison: Comparison): ComparedFigure[] {
  const occurring = pick(comparison, SHOWN_IF_ANY).filter(({ values }) => values.some(Boolean));
  return [...new Set([...pick(comparison, ALWAYS_SHOWN), ...occurring, ...pick(comparison, expectedKeys(comparison))])];
}

/** Its first row is the header. */
export function comparisonTable(comparison: Comparison): string[][] {
  const shown = shownFigures(comparison);
  const { policies } = comparison;
  return [
    ["figure", ...policies.flatMap(({ label }, index) => (index === 0 ? [label] : [label, "difference"]))],
    ...shown.map((figure) => [
      figure.key,
      ...figure.values.flatMap((value, index) => [
        formatFigure(figure.key, value),
        ...(index === 0 ? [] : [differenceText(figure, index)]),
      ]),
    ]),
  ];
}

function comparisonVerdict(comparison: Comparison): string[] {
  const { policies } = comparison;
  const { name, mode, durationSeconds, seeds } = policies[0].study.summary;
  const changes = policies.slice(1).map(({ label }, index) => {
    const moved = ({ differences }: ComparedFigure): boolean => isClear(differences[index + 1]);
    const chief = pick(comparison, [...new Set([...HEADLINE, ...expectedKeys(comparison)])]).filter(moved);
    const clear = chief.length > 0 ? chief : shownFigures(comparison).filter(moved);
    const moves = clear.map(
      ({ key, values }) => `${key} ${formatFigure(key, values[0])} to ${formatFigure(key, values[index + 1])}`,
    );
    return `${label} against ${policies[0].label}: ${moves.join(", ") || "no clear difference"}.`;
  });
  const failures = policies.flatMap(({ label, study }) => {
    const failed = study.checks.filter(({ passed }) => !passed).map(({ outcome }) => outcome.expectation.text);
    return failed.length > 0 ? [`${label} fails: ${failed.join("; ")}.`] : [];
  });
  const chance =
    seeds > 1 ? `${plural(seeds, "seed")}; ± is the 95% interval of the paired difference` : "1 seed, so no intervals";
  const method = `${name}: ${mode === "replay" ? "replay, which knows no waiting times," : "closed loop"} of ${formatDuration(durationSeconds)}, the same arrivals for each policy${engineNote(policies[0].study.summary.engine)}, ${chance}.`;
  return [...changes, ...failures, method];
}

export function comparisonJson({ policies, figures }: Comparison): object {
  const { name, mode, engine, seed, seeds, versions } = policies[0].study.summary;
  return {
    name,
    mode,
    engine,
    seed,
    seeds,
    versions,
    policies: policies.map(({ label, study }, index) => ({
      label,
      differences:
        index === 0 ? null : Object.fromEntries(figures.map(({ key, differences }) => [key, differences[index]])),
      summary: summaryJson(study),
    })),
  };
}

export function comparisonCsv({ policies, figures }: Comparison): Iterable<string> {
  const rows = policies.flatMap(({ label }, index) =>
    figures.map(({ key, values, differences: { [index]: difference } }) => [
      label,
      key,
      values[index],
      difference?.mean,
      difference?.low,
      difference?.high,
    ]),
  );
  return csvText(["policy", "figure", "value", "difference", "low", "high"], rows);
}

export async function comparisonPage(comparison: Comparison): Promise<Page> {
  const { compareChart } = await import("./chart/compare.js");
  const { policies } = comparison;
  const { summary } = policies[0].study;
  const inputsOf = policies.map(({ study }) => new Map(study.summary.inputs.map(({ key, value }) => [key, value])));
  const changed = [...new Set(inputsOf.flatMap((inputs) => [...inputs.keys()]))].filter(
    (key) => key !== "manifests" && inputsOf.some((inputs) => inputs.get(key) !== inputsOf[0].get(key)),
  );
  const runs = policies.map(({ label, study }) => ({ label, scenario: study.scenario, result: study.result }));
  const checks = policies[0].study.checks.map(({ outcome }, index) => [
    outcome.expectation.text,
    ...policies.map(
      ({ study }) =>
        `${study.checks[index].passed ? "pass" : "FAIL"}: ${describeCheck(study.checks[index], summary.seeds)}`,
    ),
  ]);
  const detail = policies.map(({ label }) => label).join(" → ");
  return {
    command: "compare",
    name: summary.name,
    tone: "neutral",
    verdict: comparisonVerdict(comparison),
    figures: pick(comparison, HEADLINE)
      .filter(({ values }) => values.some(Boolean))
      .map(({ key, values }) => ({
        label: key,
        value: values.map((value) => formatFigure(key, value)).join(" → "),
        detail,
      })),
    sections: [
      { title: "Over time", text: [`Seed ${summary.seed}.`], chart: { file: "chart", spec: compareChart(runs) }, runs },
      { title: "Paired differences", table: comparisonTable(comparison) },
      ...(checks.length > 0
        ? [{ title: "Expectations", table: [["expectation", ...policies.map(({ label }) => label)], ...checks] }]
        : []),
      {
        title: "What differs in the inputs",
        table: [
          ["input", ...policies.map(({ label }) => label)],
          ...changed.map((key) => [key, ...inputsOf.map((inputs) => inputs.get(key) ?? "")]),
        ],
      },
    ],
    warnings: comparisonWarnings(comparison),
    inputs: summary.inputs,
  };
}

/** Each warning once. One that only some policies have says whose it is. */
function comparisonWarnings({ policies }: Comparison): Page["warnings"] {
  const all = policies.map(({ study }) => study.summary.warnings.filter(({ code }) => code !== "unused-metric"));
  const everywhere = ({ message }: { message: string }): boolean =>
    all.every((warnings) => warnings.some((other) => other.message === message));
  return all.flatMap((warnings, index) =>
    warnings.flatMap((warning) =>
      everywhere(warning)
        ? index === 0
          ? [warning]
          : []
        : [{ ...warning, message: `${policies[index].label}: ${warning.message}` }],
    ),
  );
}
