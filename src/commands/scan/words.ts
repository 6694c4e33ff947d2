// How the lines of a scan are worded, in the terminal, the page and the CSV alike.

import { formatNumber, plural, roundShare } from "../../messages/format.js";
import { shortKey, shortValue } from "../../output/words/settings.js";
import { sum } from "../../sim/statistics.js";
import type { Findings } from "../calibrate/findings.js";
import type { Risk } from "../pull/risk-list.js";
import type { Change, Tuning } from "../tune/result.js";
import { changesText, costText } from "../tune/verdict.js";
import { isAtRisk, type ScanEntry } from "./entry.js";

export function fullNameOf({ namespace, name }: ScanEntry): string {
  return namespace === null ? name : `${namespace}/${name}`;
}

/** Empty unless a change is recommended. */
export function savingText({ outcome, saving, podsSaved, vcpuSaved }: ScanEntry): string {
  if (outcome !== "change") return "";
  if (!saving) return "none";
  const amount = vcpuSaved ? `${formatNumber(Math.abs(vcpuSaved))} vCPU` : plural(Math.abs(podsSaved ?? 0), "pod");
  return `${saving < 0 ? "costs " : ""}${roundShare(Math.abs(saving))}${saving < 0 ? " more" : ""} (${amount})`;
}

export interface Totals {
  atRisk: number;
  change: number;
  keep: number;
  unknown: number;
  /** Means over the recordings, summed over the changes that are recommended. */
  podsSaved: number;
  vcpuSaved: number;
}

export function totalsOf(entries: ScanEntry[]): Totals {
  const count = (outcome: ScanEntry["outcome"]): number => entries.filter((entry) => entry.outcome === outcome).length;
  const total = (key: "podsSaved" | "vcpuSaved"): number =>
    Number(sum(entries.map((entry) => entry[key] ?? 0)).toFixed(3));
  return {
    atRisk: entries.filter(isAtRisk).length,
    change: count("change"),
    keep: count("keep"),
    unknown: count("unknown"),
    podsSaved: total("podsSaved"),
    vcpuSaved: total("vcpuSaved"),
  };
}

export function scanHeadline(entries: ScanEntry[]): string {
  const { atRisk, change, unknown } = totalsOf(entries);
  if (entries.every(({ reached }) => reached === null))
    return `No history could be fetched for ${entries.length === 1 ? "the autoscaler" : `any of the ${entries.length} autoscalers`}.`;
  const risk = atRisk === 0 ? "none is known to be at risk" : `${atRisk} ${atRisk > 1 ? "are" : "is"} at risk`;
  const changes = change === 0 ? "No change is recommended" : `A change is recommended for ${change}`;
  const open = unknown > 0 ? `, and ${unknown} could not be judged` : "";
  return `Of ${plural(entries.length, "autoscaler")}, ${risk}. ${changes}${open}.`;
}

const SHORT_NAMES: Record<string, string | undefined> = {
  "hpa.minReplicas": "minimum",
  "hpa.behavior.scaleDown.stabilizationWindowSeconds": "scale-down window (s)",
  "hpa.behavior.scaleUp.stabilizationWindowSeconds": "scale-up window (s)",
  "hpa.behavior.scaleDown.policies": "scale-down rate",
};

/** For a table's cell, which has no room for the whole key. */
export function briefChange({ key, from, to }: Change): string {
  return `${SHORT_NAMES[key] ?? shortKey(key)}: ${from === null ? "" : `${shortValue(from)} → `}${shortValue(to)}`;
}

export function totalSavingLine(entries: ScanEntry[]): string | undefined {
  const { change, podsSaved, vcpuSaved } = totalsOf(entries);
  if (change === 0 || podsSaved === 0) return undefined;
  const vcpu = vcpuSaved * podsSaved > 0 ? `, which request ${formatNumber(Math.abs(vcpuSaved))} vCPU` : "";
  const pods = `${formatNumber(Math.abs(podsSaved))} ${podsSaved > 0 ? "fewer" : "more"} pods`;
  return `With ${change > 1 ? "every change" : "that change"} made, the recorded traffic would need ${pods} on average${vcpu}.`;
}

export function poorFitReason({ series: [worst] }: Findings): string {
  const miss = worst?.after ? ` Its worst error is ${roundShare(worst.after)}, in ${worst.key}.` : "";
  return `The model does not fit the recording, so nothing is recommended.${miss} State what you know with --set, such as work.concurrency.`;
}

/** For the risks that no change of the tuned settings removes. */
const ADVICE: Partial<Record<Risk["kind"], string>> = {
  atMax: " A scan never raises maxReplicas: `hpa-sim plan` shows what more load needs.",
  killedWork:
    " To let jobs finish when their pod is removed, give the workload a longer terminationGracePeriodSeconds.",
};

/** Why the search ended as it did. */
export function reasonOf(
  { outcome, changes, objectivesStated, risks }: ScanEntry,
  { best, nearest, today }: Tuning,
): string {
  const service = objectivesStated ? "meets the objectives" : "gives service no worse than today's";
  const advice = risks.map(({ kind, serious }) => (serious && ADVICE[kind]) || "").join("");
  if (outcome === "keep")
    return `No policy that was tried ${service}, passes the guards and is clearly cheaper.${advice}`;
  if (outcome === "unknown" || !best)
    return `No policy that was tried ${service} and passes the guards. The nearest ${nearest?.rejected}.${advice}`;
  const why = today.rejected ? `Today's policy ${today.rejected}. ` : "";
  return `${why}Change ${changesText(changes)}. That ${service}, and ${costText(best)}.${advice}`;
}
