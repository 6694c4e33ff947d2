// What `tune` found. It is written as tune.json.

import type { EngineCheck, Range } from "../../engine/result.js";
import type { Engine, InputRecord, Scenario } from "../../engine/scenario.js";
import type { Versions } from "../../engine/version.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import type { Axis } from "../../trials/grid.js";
import type { Score } from "../../trials/score.js";
import type { GuardReport } from "./guards/costs.js";
import type { Nearest } from "./nearest.js";
import type { SafeRange } from "./safe-range.js";
import type { Rejection } from "./search/candidate.js";

export interface Change {
  key: string;
  /** Null if it is not known. */
  from: unknown;
  to: unknown;
}

export interface Best extends Score {
  settings: Settings;
  changes: Change[];
  /** A share of today's cost. */
  saving: number | null;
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
  /**
   * `headroom` is the largest share of more load that was tried and passed, and 0 if none did. It is null if the
   * search was stopped before it was measured.
   */
  today: Score & { headroom: number | null; rejected: string | null };
  best: Best | null;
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
