// What `tune` found. It is written as tune.json.

import type { Finding } from "../../checks/risks/findings.js";
import type { Change, Risk } from "../../checks/risks/risk.js";
import type { EngineCheck, Range } from "../../engine/result.js";
import type { Engine, InputRecord, Scenario } from "../../engine/scenario.js";
import type { Versions } from "../../engine/version.js";
import type { ObjectEdit } from "../../input/manifest/object-edits.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import type { Axis } from "../../trials/grid.js";
import type { Score } from "../../trials/score.js";
import type { Variants } from "../../trials/variants.js";
import type { GuardReport } from "./guards/costs.js";
import type { Nearest } from "./nearest.js";
import type { SafeRange } from "./safe-range.js";
import type { Rejection } from "./search/candidate.js";

export interface Best extends Score {
  settings: Settings;
  changes: Change[];
  /** A share of today's cost. */
  saving: number | null;
  /** The same in money. Null if the pods have no price. */
  savingPerMonth: number | null;
  /** The least and the most over the seeds and the plausible values. */
  savingRange: Range | null;
  edits: ObjectEdit[];
  /** Its 95% interval over the seeds. Null if nothing changes, or there was only one seed. */
  savingInterval: Range | null;
  savingMayBeChance: boolean;
  headroom: number | null;
}

export interface Tuning {
  versions: Versions;
  name: string;
  /** That of the search, and the one that decided whether the answer passes. */
  engine: Engine;
  answerEngine: Engine;
  /** `keep`: today's policy passes, and nothing that was tried is cheaper. */
  outcome: "change" | "keep" | "none";
  /** The user stopped the search, and `best` is the best so far. */
  interrupted: boolean;
  seed: number;
  seeds: number;
  freshSeeds: number;
  /** How many seeds the figures of `today` and `best` are over. */
  scoredSeeds: number;
  costKey: string;
  waitKey: string;
  axes: Axis[];
  axesStated: boolean;
  /** What the policy was tuned to, and whether the user stated that. */
  objectives: string[];
  objectivesStated: boolean;
  /** False if nothing that was recorded can confirm the figures on waiting. They then only compare two policies. */
  waitingChecked: boolean;
  risks: Risk[];
  findings: Finding[];
  doubts: string[];
  /**
   * `headroom` is the largest share of more load that was tried and passed, and 0 if none did. It is null if the
   * search was stopped before it was measured.
   */
  today: Score & { costPerMonth: number | null; headroom: number | null; rejected: string | null };
  best: Best | null;
  /** For an HPA: what a ScaledObject with a schedule would save in its place, if that is clearly more. */
  scheduled: Pick<Best, "settings" | "changes" | "saving" | "savingPerMonth"> | null;
  /** The largest share of more load that was tried, and the expectations that are set aside under more load. */
  headroom: { most: number; setAside: string[] };
  guards: GuardReport[];
  /** The least and the most over the scenario's own values and its `plausible` ones, each on one seed. */
  plausible: { count: number; saving: Range | null; wait: Range | null; todaysWait: Range | null } | null;
  calibration: NonNullable<Scenario["calibration"]> | null;
  /** For a long scenario, the days that the search ran on, and what else ran on them alone. */
  days: { startSeconds: number[]; guardsToo: boolean; figuresToo: boolean } | null;
  /** Null unless the answer was checked on stretches. */
  engineCheck: EngineCheck | null;
  ranges: SafeRange[];
  /** How many seeds the safe values passed on. */
  rangeSeeds: number;
  nearest: Nearest | null;
  search: { points: number; tried: number; invalid: number; failedFreshSeeds: number; runs: number };
  /** Each point that ran to its end, with its means over the seeds that it ran on. */
  tried: {
    settings: Settings;
    seeds: number;
    cost: number;
    wait: number;
    rejected: string | null;
    rejectedBy: Rejection["by"] | null;
  }[];
  inputs: InputRecord[];
  warnings: Diagnostic[];
}

/** The settings with which `test` runs the answer as the search did. */
export function replaySettings(
  { best, nearest, objectives, objectivesStated, engine }: Tuning,
  { leftOut }: Variants,
): Settings {
  // Bounds that come from one engine's figures hold only on that engine.
  const taken = objectivesStated ? {} : { expect: objectives, ...(engine === "batched" && { engine }) };
  return { ...(best ?? nearest)?.settings, ...leftOut, ...taken };
}
