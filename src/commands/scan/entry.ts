// One autoscaler's line of a scan. It is written to scan.json and to saved scans.

import type { Finding } from "../../checks/risks/findings.js";
import type { Change, Risk } from "../../checks/risks/risk.js";
import type { Range } from "../../engine/result.js";
import type { ObjectEdit } from "../../input/manifest/object-edits.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import type { Grade } from "../calibrate/grade.js";
import type { Tuning } from "../tune/result.js";

/** How a policy does in the calibrated model. */
export interface Standing {
  meanPods: number;
  peakReplicas: number;
  podsStarted: number;
  replicaChanges: number;
  /** The figure of `waitKey`, in seconds. */
  wait: number | null;
  headroom: number | null;
}

export interface ScanEntry {
  name: string;
  namespace: string | null;
  kind: string;
  /** `unknown`: nothing is recommended, and `reason` says why. */
  outcome: "change" | "keep" | "unknown";
  reason: string;
  /** The part of the reason that says why there is no model, for an answer that was given without one. */
  obstacle: string | null;
  /** The last step that was finished. Null if even the history could not be fetched. */
  reached: "pull" | "calibrate" | "tune" | null;
  fit: Grade | null;
  /** A share of today's cost. It is below 0 if meeting the objectives costs more. */
  saving: number | null;
  /** Today's cost and the saving, in money. Null if the pods have no requests. */
  costPerMonth: number | null;
  savingPerMonth: number | null;
  listPrices: boolean;
  /** The least and the most over the seeds and the plausible values. */
  savingRange: Range | null;
  /** Means over the recording. */
  podsSaved: number | null;
  vcpuSaved: number | null;
  trust: "high" | "medium" | "low" | "none";
  /** What keeps the trust from being high. */
  doubts: string[];
  risks: Risk[];
  findings: Finding[];
  from: string | null;
  to: string | null;
  /** The expectations that the policy was tuned to, and whether the user stated them. */
  objectives: string[];
  objectivesStated: boolean;
  waitKey: string | null;
  today: Standing | null;
  tuned: Standing | null;
  changes: Change[];
  edits: ObjectEdit[];
  scheduled: Omit<NonNullable<Tuning["scheduled"]>, "settings"> | null;
  /** The fields of the changed autoscaler that the simulation reads. `changedLines` count from 0. */
  manifest: { text: string; changedLines: number[]; redacted: boolean } | null;
  /** Its own folder, from where this is written, and the files in it that a reader would open. */
  folder: string;
  files: string[];
  diagnostics: Diagnostic[];
}

/** An entry before anything is known of the autoscaler. */
export function blankEntry(
  { name, namespace, kind }: { name: string; namespace?: string; kind: string },
  folder: string,
): ScanEntry {
  return {
    name,
    namespace: namespace ?? null,
    kind,
    outcome: "unknown",
    reason: "",
    obstacle: null,
    reached: null,
    fit: null,
    saving: null,
    costPerMonth: null,
    savingPerMonth: null,
    listPrices: false,
    savingRange: null,
    podsSaved: null,
    vcpuSaved: null,
    trust: "none",
    doubts: [],
    risks: [],
    findings: [],
    from: null,
    to: null,
    objectives: [],
    objectivesStated: false,
    waitKey: null,
    today: null,
    tuned: null,
    changes: [],
    edits: [],
    scheduled: null,
    manifest: null,
    folder,
    files: [],
    diagnostics: [],
  };
}

export function isAtRisk({ risks }: ScanEntry): boolean {
  return risks.some(({ serious }) => serious);
}

/** Those at risk come first, with the most risks at the top. Then come the largest savings, and last what is unknown. */
export function ranked(entries: ScanEntry[]): ScanEntry[] {
  const orderOf = ({ risks, outcome, savingPerMonth, vcpuSaved, podsSaved }: ScanEntry): number[] => {
    const serious = risks.filter((risk) => risk.serious);
    return [
      serious.length,
      Math.max(0, ...serious.map(({ share }) => share ?? 0)),
      ["unknown", "keep", "change"].indexOf(outcome),
      savingPerMonth ?? 0,
      // A pod with no request counts as one vCPU.
      vcpuSaved ?? podsSaved ?? 0,
    ];
  };
  return entries.toSorted((a, b) => {
    const other = orderOf(a);
    const difference = orderOf(b).map((value, place) => value - other[place]);
    return difference.find(Boolean) ?? Number(a.folder > b.folder) - Number(a.folder < b.folder);
  });
}
