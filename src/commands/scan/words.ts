// How the lines of a scan are worded, in the terminal, the page and the CSV alike.

import { compact } from "es-toolkit";
import { monthlyText } from "../../checks/money.js";
import type { Change } from "../../checks/risks/risk.js";
import { formatNumber, listed, plural, roundShare } from "../../messages/format.js";
import { shortKey, shortValue } from "../../output/words/settings.js";
import { sum } from "../../sim/statistics.js";
import type { Findings } from "../calibrate/findings.js";
import { additionText, changesBeyondFixes, isAddition, riskLines, savingWords } from "../tune/advice/words.js";
import { scheduledLine } from "../tune/verdict.js";
import { isAtRisk, type ScanEntry } from "./entry.js";
import type { TunedAutoscaler } from "./recommend.js";

export function fullNameOf({ namespace, name }: ScanEntry): string {
  return namespace === null ? name : `${namespace}/${name}`;
}

/** Empty unless a change is recommended. */
export function savingText(entry: ScanEntry): string {
  return entry.outcome === "change" ? savingWords(entry, entry.listPrices).replace(/^saves /, "") : "";
}

export function costText({ costPerMonth, listPrices }: ScanEntry): string {
  return costPerMonth === null ? "" : monthlyText(costPerMonth, listPrices);
}

export interface Totals {
  atRisk: number;
  change: number;
  keep: number;
  unknown: number;
  /** Means over the recordings, summed over the changes that are recommended. */
  podsSaved: number;
  vcpuSaved: number;
  /** Over the autoscalers whose pods have a price. */
  costPerMonth: number;
  savingPerMonth: number;
}

export function totalsOf(entries: ScanEntry[]): Totals {
  const count = (outcome: ScanEntry["outcome"]): number => entries.filter((entry) => entry.outcome === outcome).length;
  const total = (key: "podsSaved" | "vcpuSaved" | "costPerMonth" | "savingPerMonth"): number =>
    Number(sum(entries.map((entry) => entry[key] ?? 0)).toFixed(3));
  return {
    atRisk: entries.filter(isAtRisk).length,
    change: count("change"),
    keep: count("keep"),
    unknown: count("unknown"),
    podsSaved: total("podsSaved"),
    vcpuSaved: total("vcpuSaved"),
    costPerMonth: total("costPerMonth"),
    savingPerMonth: total("savingPerMonth"),
  };
}

export function scanHeadline(entries: ScanEntry[]): string {
  const { atRisk, change, keep, unknown } = totalsOf(entries);
  if (entries.every(({ reached }) => reached === null))
    return `No history could be fetched for ${entries.length === 1 ? "the autoscaler" : `any of the ${entries.length} autoscalers`}.`;
  if (entries.length === 1)
    return `The autoscaler is ${atRisk > 0 ? "" : "not known to be "}at risk, and ${change > 0 ? "should change" : keep > 0 ? "no change is recommended" : "could not be judged"}.`;
  const all = plural(entries.length, "autoscaler");
  const risk =
    atRisk === 0 ? `None of ${all} is known to be at risk` : `${atRisk} of ${all} ${atRisk > 1 ? "are" : "is"} at risk`;
  const outcomes = compact([
    change > 0 && `${change} should change`,
    keep > 0 && `${keep} ${keep > 1 ? "have" : "has"} no better policy`,
    unknown > 0 && `${unknown} could not be judged`,
  ]);
  return `${risk}. ${outcomes.length > 1 ? `Of all ${entries.length}, ` : "All "}${listed(outcomes)}.`;
}

const SHORT_NAMES: Record<string, string | undefined> = {
  "hpa.minReplicas": "minimum",
  "hpa.maxReplicas": "maximum",
  "pods.requests.cpu": "CPU request",
  "pods.requests.memory": "memory request",
  "pods.limits.cpu": "CPU limit",
  "pods.limits.memory": "memory limit",
  "pods.gracePeriod": "grace period (s)",
  "hpa.behavior.scaleDown.stabilizationWindowSeconds": "scale-down window (s)",
  "hpa.behavior.scaleUp.stabilizationWindowSeconds": "scale-up window (s)",
  "hpa.behavior.scaleDown.policies": "scale-down rate",
};

/** For a table's cell, which has no room for the whole key. */
export function briefChange(change: Change): string {
  const { key, from, to } = change;
  if (isAddition(change)) return additionText(change);
  return `${SHORT_NAMES[key] ?? shortKey(key)}: ${from === null ? "" : `${shortValue(from)}\u00a0→\u00a0`}${shortValue(to)}`;
}

export function totalSavingLine(entries: ScanEntry[]): string | undefined {
  const { change, podsSaved, costPerMonth, savingPerMonth } = totalsOf(entries);
  const made = `With ${change > 1 ? "every change" : "that change"} made`;
  if (costPerMonth === 0)
    return podsSaved === 0
      ? undefined
      : `${made}, the recorded traffic would need ${formatNumber(Math.abs(podsSaved))} ${podsSaved > 0 ? "fewer" : "more"} pods on average.`;
  const isListPrice = entries.some(({ listPrices }) => listPrices);
  const today = `The pods cost ${monthlyText(costPerMonth, isListPrice)}${isListPrice ? " at list prices" : ""}.`;
  const end = (side: "low" | "high"): number =>
    sum(
      entries.map((entry) =>
        entry.savingRange ? entry.savingRange[side] * (entry.costPerMonth ?? 0) : (entry.savingPerMonth ?? 0),
      ),
    ) / costPerMonth;
  const total = {
    saving: savingPerMonth / costPerMonth,
    savingPerMonth,
    savingRange: { low: end("low"), high: end("high") },
  };
  return change === 0 ? today : `${today} ${made}, the cluster ${savingWords(total, isListPrice)}.`;
}

export function poorFitReason({ series: [worst] }: Findings): string {
  const miss = worst?.after ? ` Its worst error is ${roundShare(worst.after)}, in ${worst.key}.` : "";
  return `The model does not fit the recording, so no other policy can be judged.${miss} State what you know, as in --set work.concurrency=4. Its calibration page has the command for a longer search.`;
}

/** The risks with their fixes, and then why the search ended as it did. */
export function reasonOf(entry: ScanEntry, { tuning }: TunedAutoscaler): string {
  const { best, nearest, today, objectivesStated } = tuning;
  const service = !tuning.waitingChecked
    ? "keeps within what was recorded"
    : objectivesStated
      ? "meets the objectives"
      : "gives service no worse than today's";
  const answer = !best
    ? `No policy that was tried ${service} and passes the guards. The nearest ${nearest?.rejected}.`
    : entry.outcome === "keep"
      ? `No policy that was tried ${service}, passes the guards and is clearly cheaper.`
      : `${today.rejected && objectivesStated ? `Today's policy ${today.rejected}. ` : ""}${changesBeyondFixes(entry.changes, entry.risks)} That ${service}, and ${savingWords(entry, entry.listPrices)}.`;
  const lacksSlots =
    (entry.saving ?? 0) <= 0 &&
    tuning.calibration?.undetermined?.includes("work.concurrency") &&
    tuning.inputs.some(({ key }) => key.startsWith("queue."));
  const advice = lacksSlots
    ? "The recording does not show how many messages a pod can work on at once. To save more, state it with --set work.concurrency=N."
    : [];
  return [...riskLines(entry.risks, entry.listPrices), answer, advice, ...tuning.doubts, scheduledLine(tuning) ?? []]
    .flat()
    .join(" ");
}

/** The entry's reason so far says why there is no model. */
export function plainReasonOf(entry: ScanEntry): string {
  const answer =
    entry.outcome === "change"
      ? [`${changesBeyondFixes(entry.changes, entry.risks)} That ${savingWords(entry, entry.listPrices)}.`]
      : [];
  return [...riskLines(entry.risks, entry.listPrices), ...answer, entry.reason].join(" ");
}
