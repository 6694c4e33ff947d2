// The answer of `compare`: which policy is cheaper or slower, by how much, whether that is more than chance, and which pass.

import { costKeyOf, waitKeyOf } from "../../checks/figures.js";
import { formatFigure } from "../../checks/judge.js";
import { LOSSES } from "../../checks/objectives.js";
import { figureAt, meaningOf } from "../../engine/figures.js";
import type { Scenario } from "../../engine/scenario.js";
import { formatDuration, plural } from "../../messages/format.js";
import { concernsOf } from "../../output/report/concerns.js";
import { labelOf } from "../../output/report/figures.js";
import type { Page } from "../../output/report/page.js";
import { calibrationLine, RANGED, spanOf } from "../../output/words/calibration.js";
import { costChangeText, NO_GUARDS } from "../../output/words/settings.js";
import type { ComparedFigure, Comparison } from "../../trials/comparison.js";
import { isClear } from "../../trials/difference.js";
import { expectedKeys, pick, shownFigures } from "./table.js";

type Policy = Comparison["policies"][number];

const LIST = new Intl.ListFormat("en-GB");
/** The figure that stands for waiting, if the scenario knows any, with its name in a sentence. */
export function delayOf(scenario: Scenario): { key: string; name: string } {
  const key = waitKeyOf(scenario);
  const { of = "wait", statistic = "mean" } = figureAt(key)?.figure.delay ?? {};
  const name = `${statistic === "max" ? "longest" : statistic} ${of === "endToEnd" ? "end-to-end latency" : of}`;
  return { key: scenario.stages.length > 0 ? key : "", name };
}

export function passes({ study }: Policy): boolean {
  return study.checks.every(({ passed }) => passed);
}

export function comparisonVerdict(comparison: Comparison): Required<Pick<Page, "verdict" | "method">> {
  const { policies } = comparison;
  const [first, ...others] = policies.slice(1).map((_, index) => pairLines(comparison, index + 1));
  const outcome = outcomeLines(policies);
  const answer =
    others.length > 0
      ? [rankingLine(comparison), ...[first, ...others].map((lines) => lines.join(" ")), ...outcome]
      : [first[0], ...outcome, ...first.slice(1)];
  const isApproved = policies[0].study.checks.length > 0 && policies.slice(1).some(passes);
  return {
    verdict: [...answer, ...unjudgedConcerns(comparison), ...(isApproved ? [NO_GUARDS] : [])],
    method: [methodLine(comparison), ...comparisonUncertainty(comparison)],
  };
}

/** Lost work and failed metrics of the policies that pass, which would otherwise look sound. */
export function unjudgedConcerns({ policies }: Comparison): string[] {
  return policies
    .filter(passes)
    .flatMap(({ label, study }) => concernsOf(study.summary, []).map(({ text }) => `${label}: ${text}`));
}

/** One policy against the first: cost and delay, and then whatever else differs clearly. */
function pairLines(comparison: Comparison, index: number): string[] {
  const { policies } = comparison;
  const [{ label: base, study }, { label }] = [policies[0], policies[index]];
  const costKey = costKeyOf(study.scenario);
  const { key: delayKey, name } = delayOf(study.scenario);
  const [cost, delay] = [costKey, delayKey].map((key) => pick(comparison, [key]).at(0));
  const moveOf = (figure?: ComparedFigure): number => {
    const difference = figure?.differences[index] ?? null;
    // One seed shows no difference to be clear, and the verdict says so. It still names what it saw.
    return difference && (study.summary.seeds === 1 || isClear(difference, study.summary)) ? difference.mean : 0;
  };
  const [costMove, delayMove] = [moveOf(cost), moveOf(delay)];
  const costDifference = cost?.differences[index] ?? null;
  const costText = costChangeText(
    (costDifference?.mean ?? 0) / (cost?.values[0] ?? 0) || 0,
    isClear(costDifference, study.summary),
    base,
  );
  const delayText = (): string => {
    if (!delay || delay.values.includes(null)) return "";
    if (delayMove === 0) return `, with no clear difference in ${name}`;
    const joint = costMove * delayMove < 0 ? "but" : "and";
    return `, ${joint} its ${name} is ${formatDuration(Math.abs(delayMove))} ${delayMove > 0 ? "longer" : "shorter"}`;
  };

  const moved = (figures: ComparedFigure[]): ComparedFigure[] =>
    figures.filter((figure) => figure !== cost && figure !== delay && moveOf(figure) !== 0);
  const fromTo = (figure: ComparedFigure): string => {
    const { key, values } = figure;
    const what = labelOf(key)
      .replace(", ", " ")
      .replace(/^./, (letter) => letter.toLowerCase());
    return `${moveOf(figure) > 0 ? "raises" : "lowers"} ${what} from ${formatFigure(key, values[0])} to ${formatFigure(key, values[index])}`;
  };
  const losses = moved(pick(comparison, LOSSES));
  const chief = moved(pick(comparison, ["replicas.max", "replicas.changes", ...expectedKeys(comparison)])).filter(
    ({ key }) => meaningOf(key).about !== "loss",
  );
  // Lost work outweighs the rest. If cost and delay say nothing, the first line still names what does differ.
  const isSilent = costMove === 0 && delayMove === 0 && losses.length === 0;
  const leading = isSilent ? moved(shownFigures(comparison)).slice(0, 3) : losses;
  const rest = chief.filter((figure) => !leading.includes(figure));
  return [
    `${label} ${costText}${delayText()}.${leading.length > 0 ? ` It ${LIST.format(leading.map(fromTo))}.` : ""}`,
    ...(rest.length > 0 ? [`${label} also ${LIST.format(rest.map(fromTo))}.`] : []),
  ];
}

function outcomeLines(policies: Policy[]): string[] {
  if (policies[0].study.checks.length === 0) return ["The scenario states no expectations."];
  const passing = policies.filter(passes).map(({ label }) => label);
  if (passing.length === policies.length) return [`${policies.length > 2 ? "All" : "Both"} meet the expectations.`];
  const failures = policies.flatMap(({ label, study }) => {
    const failed = study.checks.filter(({ passed }) => !passed).map(({ outcome }) => outcome.expectation.text);
    return failed.length > 0 ? `${label} fails ${failed.join("; ")}.` : [];
  });
  const met = `${LIST.format(passing)} ${passing.length > 1 ? "meet" : "meets"} the expectations.`;
  return [...failures, passing.length > 0 ? met : "No policy meets the expectations."];
}

/** Leads a comparison of three or more. Each is paired only with the first, so this claims no more than their means. */
function rankingLine(comparison: Comparison): string {
  const { policies } = comparison;
  const { scenario } = policies[0].study;
  const [{ values, differences }] = pick(comparison, [costKeyOf(scenario)]);
  const [best] = policies
    .flatMap((policy, index) => (passes(policy) ? index : []))
    .sort((a, b) => (values[a] ?? 0) - (values[b] ?? 0));
  if (best === undefined) return `None of the ${policies.length} policies meets the expectations.`;
  const among =
    scenario.expect.length > 0 ? "Of the policies that meet the expectations" : `Of the ${policies.length} policies`;
  const doubt =
    best > 0 && passes(policies[0]) && !isClear(differences[best], policies[0].study.summary)
      ? `, but its lead over ${policies[0].label} may be chance`
      : "";
  return `${among}, ${policies[best].label} has the ${scenario.price ? "lowest mean cost" : "fewest pod-hours on average"}${doubt}.`;
}

function methodLine({ policies }: Comparison): string {
  const { mode, durationSeconds, seeds, engine } = policies[0].study.summary;
  const length = formatDuration(durationSeconds);
  if (mode === "replay")
    return `Each policy replayed the same ${length} of the recorded metric. A replay does not know waiting times.`;
  const chance =
    seeds > 1
      ? "A difference is called clear if its 95% interval (±) does not include zero."
      : "With one seed, any of these differences may be chance.";
  return `Each policy met the same ${length} of arrivals, on ${plural(seeds, "seed")} with the ${engine} engine. ${chance}`;
}

function comparisonUncertainty({ policies, figures }: Comparison): string[] {
  const { plausible, summary } = policies[0].study;
  const lines = policies.slice(1).map(({ label }, index) => {
    const spans = figures.flatMap(({ key, ranges: { [index + 1]: range } }) =>
      range && RANGED.includes(key) ? `${key} by ${spanOf(key, range, "+")}` : [],
    );
    return `On the calibrated values and ${plural(plausible, "other plausible set")}, ${label} changes ${spans.join(", ")}.`;
  });
  return [
    ...(plausible > 0 ? lines : []),
    ...(summary.mode === "replay" ? [] : [calibrationLine(summary.calibration)]),
  ];
}
