import { costKeyOf } from "../../checks/figures.js";
import type { AnyAutoscaler } from "../../input/manifest/autoscaler.js";
import { diffAutoscalers } from "../../input/manifest/diff.js";
import { readPath } from "../../input/scenario/overrides.js";
import { formatDuration } from "../../messages/format.js";
import { costNote, figureText, labelOf, NO_PRICE } from "../../output/report/figures.js";
import type { Page, Section } from "../../output/report/page.js";
import { describeCheck } from "../../output/words/run-verdict.js";
import type { Comparison } from "../../trials/comparison.js";
import { isClear } from "../../trials/difference.js";
import { comparisonTable, pick } from "./table.js";
import { comparisonVerdict, delayOf, passes, unjudgedConcerns } from "./verdict.js";

/** `autoscalers` has those of each policy. */
export async function comparisonPage(comparison: Comparison, autoscalers: AnyAutoscaler[][]): Promise<Page> {
  const { compareChart } = await import("../../output/chart/compare.js");
  const { policies } = comparison;
  const { summary, scenario, checks } = policies[0].study;
  const labels = policies.map(({ label }) => label);
  const runs = policies.map(({ label, study }) => ({ label, scenario: study.scenario, result: study.result }));
  const outcomes = checks.map(({ outcome }, index) => [
    outcome.expectation.text,
    ...policies.map(
      ({
        study: {
          checks: { [index]: check },
        },
      }) => `${check.passed ? "✓" : "✗ fail:"} ${describeCheck(check, summary.seeds, scenario)}`,
    ),
  ]);
  const passing = policies.filter(passes).length;
  const isSound = passing === policies.length && unjudgedConcerns(comparison).length === 0;
  const tone = passing === 0 ? "fail" : !isSound ? "warn" : "neutral";
  return {
    command: "compare",
    name: summary.name,
    tone,
    ...comparisonVerdict(comparison),
    figures: tilesOf(comparison),
    sections: [
      whatDiffers(comparison, autoscalers),
      {
        title: "Figures",
        text: [
          `Each difference is from ${labels[0]}, seed by seed. ${scenario.price ? `Cost is ${costNote(summary)}.` : NO_PRICE}`,
        ],
        table: comparisonTable(comparison, labelOf),
        stacked: true,
      },
      ...(checks.length > 0 ? [{ title: "Expectations", table: [["expectation", ...labels], ...outcomes] }] : []),
      {
        title: "Over time",
        text: [`The chart shows seed ${summary.seed}.`],
        chart: { file: "chart", spec: compareChart(runs) },
        runs,
      },
    ],
    warnings: comparisonWarnings(comparison),
    inputs: summary.inputs,
  };
}

/** One for each policy. A figure whose difference from the first policy's is not clear says so. */
function tilesOf(comparison: Comparison): Page["figures"] {
  const { policies } = comparison;
  const { scenario } = policies[0].study;
  const { key, name } = delayOf(scenario);
  const [cost, delay] = pick(comparison, [costKeyOf(scenario), key]);
  return policies.map((policy, index) => {
    const doubt = ({ values, differences }: typeof cost): string =>
      values[index] !== values[0] && !isClear(differences[index], policies[0].study.summary)
        ? " (the difference may be chance)"
        : "";
    const unit = scenario.price
      ? `Cost ${costNote(scenario)}`
      : `Pod-hours in ${formatDuration(scenario.durationSeconds)}`;
    return {
      label: policy.label,
      value: figureText(cost.key, cost.values[index]),
      detail: `${unit}${doubt(cost)}.${delay ? ` The ${name} is ${figureText(key, delay.values[index])}${doubt(delay)}.` : ""}`,
      tone: scenario.expect.length === 0 ? undefined : passes(policy) ? "pass" : "fail",
    };
  });
}

/** The settings of the autoscalers, and then the other inputs. */
function whatDiffers({ policies }: Comparison, autoscalers: AnyAutoscaler[][]): Section {
  const rows = new Map<string, (string | undefined)[]>();
  const note = (key: string, index: number, first?: string | null, own?: string | null): void => {
    const row = rows.get(key) ?? policies.map(() => first ?? undefined);
    rows.set(key, row.with(index, own ?? undefined));
  };
  for (const [index, own] of autoscalers.entries())
    for (const { name, kind, status, differences } of diffAutoscalers(autoscalers[0], own).autoscalers) {
      if (status === "added") note(name, index, undefined, kind);
      if (status === "removed") note(name, index, kind, undefined);
      for (const { key, a, b } of differences) note(own.length > 1 ? `${name}: ${key}` : key, index, a, b);
    }
  const isOfManifests = (key: string): boolean => key === "manifests" || readPath(key).path.includes("hpa");
  const inputs = policies.map(({ study }) => new Map(study.summary.inputs.map(({ key, value }) => [key, value])));
  for (const [index, own] of inputs.entries())
    for (const key of new Set([...inputs[0].keys(), ...own.keys()]))
      if (!isOfManifests(key) && own.get(key) !== inputs[0].get(key))
        note(key, index, inputs[0].get(key), own.get(key));
  const title = "What differs";
  if (rows.size === 0) return { title, text: ["The policies have the same autoscaler settings and the same inputs."] };
  const body = [...rows].map(([key, values]) => [key, ...values.map((value) => value ?? "not set")]);
  return { title, table: [["setting", ...policies.map(({ label }) => label)], ...body] };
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
