// The words of `verify`, in the terminal and on its page.

import { compact, countBy } from "es-toolkit";
import { formatInUnit } from "../../checks/judge.js";
import { monthlyText } from "../../checks/money.js";
import type { Risks } from "../../checks/risks/counts.js";
import { formatNumber, listed, plural, roundShare } from "../../messages/format.js";
import { editValueText, moneyOf, shortPath } from "../../output/pull-request.js";
import { type Evidence, isCovered } from "./evidence.js";
import type { Figure, Verdict } from "./verdict.js";

export const OUTCOMES: Record<Verdict["outcome"], string> = {
  held: "held",
  worse: "WORSE",
  notShipped: "not shipped",
  unknown: "unknown",
};

export function amountText(unit: Figure["unit"], value: number | null, isListPrice = false): string {
  if (value === null) return "not known";
  if (unit === "money") return moneyOf(value, isListPrice);
  return unit === "count" ? formatNumber(Math.round(value)) : formatInUnit(unit, value);
}

export function coverageText({ coverage }: Evidence): string {
  return `recorded for only ${roundShare(coverage)} of the traffic since the change`;
}

export function harmText(harm: Evidence, isAllowedFor: boolean): string {
  const { label, unit, actual, expected } = harm;
  const was = isAllowedFor ? "the old policy would have given" : "before it was";
  return `The ${label} is ${amountText(unit, actual)}, where ${was} ${amountText(unit, expected)}.${isCovered(harm) ? "" : ` It is ${coverageText(harm)}.`}`;
}

/** A replay has no place for restarts, so there are none from before to set these beside. */
export function uncomparedText(evidence: Evidence[], { restarts, oomKilled }: Risks): string {
  const kills = oomKilled ? `, ${formatNumber(oomKilled)} of them for lack of memory` : "";
  return restarts && !evidence.some(({ key }) => key === "restarts")
    ? `The history since has ${plural(restarts, "restart")}${kills}.`
    : "What can be compared shows no harm.";
}

function savingText(saving: number | null): string {
  return saving === null ? "" : saving < 0 ? `${roundShare(-saving)} more` : `${roundShare(saving)} less`;
}

export function heldText({ saving, predictedSaving, savingPerMonth }: Verdict, isListPrice: boolean): string {
  if (saving === null) return "No harm is recorded. No count of pods is, so the cost is not known.";
  const money = savingPerMonth === null ? "" : ` (${monthlyText(savingPerMonth, isListPrice)})`;
  const promise = predictedSaving === null ? "" : `, and ${savingText(predictedSaving)} was predicted`;
  return `No harm is recorded. It costs ${savingText(saving)}${money} than the old policy would have on the same traffic${promise}.`;
}

function trafficText(traffic: number | null): string {
  return traffic === null ? "" : `${traffic < 1 ? "-" : "+"}${roundShare(Math.abs(traffic - 1))}`;
}

export function verifyHeadline(all: Verdict[]): string {
  const alone = {
    worse: "made things worse",
    held: "held",
    notShipped: "was not shipped",
    unknown: "cannot be judged",
  };
  if (all.length === 1) return `The change ${alone[all[0].outcome]}.`;
  const counts = countBy(all, ({ outcome }) => outcome);
  const parts = compact([
    counts.worse && `${counts.worse} made things worse`,
    counts.held && `${counts.held} held`,
    counts.notShipped && `${counts.notShipped} ${counts.notShipped > 1 ? "were" : "was"} not shipped`,
    counts.unknown && `${counts.unknown} cannot be judged`,
  ]);
  return `Of ${plural(all.length, "change")}, ${listed(parts)}.`;
}

export function verifyTable(all: Verdict[]): string[][] {
  return [
    ["autoscaler", "outcome", "predicted cost", "real cost", "traffic"],
    ...all.map((each) => [
      each.folder,
      OUTCOMES[each.outcome],
      savingText(each.predictedSaving),
      savingText(each.saving),
      trafficText(each.traffic),
    ]),
  ];
}

/** Empty unless it has edits that go back. */
export function backText({ edits }: Verdict): string[] {
  const changes = edits.map(({ path, to }) => `${shortPath(path)} to ${editValueText(to)}`);
  return changes.length > 0 ? [`To go back, change ${listed(changes)}.`] : [];
}
