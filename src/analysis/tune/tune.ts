// The cheapest policy that meets `expect`: search, confirm on fresh seeds, and see how much room it has.

import type { Diagnostic } from "../../engine/diagnostic.js";
import type { InputRecord } from "../../engine/scenario.js";
import { type Versions, versionsOf } from "../../engine/version.js";
import { inputError, Problems } from "../../input/diagnostics.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { mean, tidy } from "../../sim/statistics.js";
import { unboundedWait } from "../objectives.js";
import { type Axis, checkGrid, gridSize, variesLoad } from "../sweep/grid.js";
import type { Runner } from "../trials/runner.js";
import { firstOfEachCode, type Score, scoreOf, waitKeyOf } from "../trials/score.js";
import { fingerprint, type Variants } from "../trials/variants.js";
import { defaultAxes, todaysValues } from "./axes.js";
import { Final, homeOf } from "./final.js";
import { type Nearest, nearestOf } from "./nearest.js";
import type { Range } from "./range.js";
import { type Candidate, Referee } from "./referee.js";
import { Search } from "./search.js";

export interface TuneOptions {
  /** Default: the target, the minimum, both windows and the scale-down rate. */
  axes?: Axis[];
  seeds: number;
  /** Tries every point. */
  exhaustive?: boolean;
  onProgress?: (share: number) => void;
}

export interface Change {
  key: string;
  /** Null if it is not known. */
  from: unknown;
  to: unknown;
}

export interface Tuning {
  versions: Versions;
  name: string;
  /** `keep`: today's policy passes, and nothing that was tried is cheaper. */
  outcome: "change" | "keep" | "none";
  seed: number;
  seeds: number;
  freshSeeds: number;
  costKey: string;
  waitKey: string;
  axes: Axis[];
  /** Over the same seeds as `best`, or as `nearest`. */
  today: Score;
  /** Over the seeds of the search and the fresh ones. `saving` is a share of today's cost. */
  best: (Score & { settings: Settings; changes: Change[]; saving: number | null }) | null;
  ranges: Range[];
  /** How many seeds the safe values held on. */
  rangeSeeds: number;
  nearest: Nearest | null;
  search: { points: number; tried: number; invalid: number; failedFreshSeeds: number; runs: number };
  /** Each point that ran to its end, with its means over the seeds that it ran on. */
  tried: { settings: Settings; seeds: number; cost: number; wait: number; rejected: string | null }[];
  inputs: InputRecord[];
  warnings: Diagnostic[];
}

/** The budget grows by these factors for a second look at near misses, and if fresh seeds reject every finalist. */
const PLAY_OFF = 1.35;
const LAST_CHANCE = 2;

/** The whole runs that the search may spend on first looks. */
function searchBudget(points: number, seeds: number): number {
  return Math.min(400, Math.max(60, 0.1 * points * Math.max(3, seeds)));
}

export async function tune(variants: Variants, runner: Runner, options: TuneOptions): Promise<Tuning> {
  variants.requireClosedLoop("tune", "it would not grow under a cheaper one, so the cheapest would always look safe");
  const { today: scenario } = variants;
  const { seeds, axes = defaultAxes(scenario) } = options;
  const load = axes.find(variesLoad);
  if (load)
    throw inputError(
      "usage",
      `tune cannot vary ${load.key}: less load would always be cheapest.`,
      "Use --set for another load, or `plan` to see how much a policy takes.",
    );
  checkGrid(variants, axes);
  const freshSeeds = Math.max(5, seeds);
  const allSeeds = seeds + freshSeeds;
  const referee = new Referee(variants, runner);
  const search = new Search(axes, referee, runner, seeds);
  const { today, costKey } = referee;
  const values = todaysValues(scenario);
  await referee.complete(today, seeds);
  await search.verify(today);

  const budget = options.exhaustive ? Infinity : searchBudget(gridSize(axes), seeds);
  const expectedRuns = Math.min(budget, gridSize(axes)) + 2 * allSeeds + 4 * axes.length * seeds;
  runner.onProgress = () => options.onProgress?.(runner.runs / expectedRuns);
  await search.survey(homeOf(axes, values));
  await search.explore(budget);
  await search.playOff(budget * PLAY_OFF);
  const { winner, ranges, rangeSeeds, failedFreshSeeds } = await new Final(
    axes,
    values,
    search,
    referee,
    seeds,
    allSeeds,
  ).play(budget * LAST_CHANCE);

  const nearest = winner ? null : await nearestOf([...search.tried.values()], referee, seeds, allSeeds);
  const scoreOn = (candidate: Candidate, count: number): Score =>
    scoreOf(referee.scenarioOf(candidate), candidate.trials.slice(0, count));
  const todayScore = scoreOn(today, nearest?.seeds ?? allSeeds);
  const changes = Object.entries(needed(variants, winner?.settings ?? {})).map(([key, to]) => ({
    key,
    from: values[key] ?? scenario.inputs.find((input) => input.key === key)?.value ?? null,
    to,
  }));
  const todayCost = referee.cost(today, allSeeds);
  const waitKey = waitKeyOf(scenario);
  const tried = [...search.tried.values()].sort((a, b) => a.point - b.point);
  return {
    versions: versionsOf(scenario),
    name: scenario.name,
    outcome: winner ? (changes.length > 0 ? "change" : "keep") : "none",
    ...{ seed: scenario.seed, seeds, freshSeeds, costKey, waitKey },
    axes: axes.map(({ key, values: own }) => ({
      key,
      values: own.map((value) => (value === undefined ? values[key] : value)),
    })),
    today: todayScore,
    best: winner
      ? {
          settings: Object.fromEntries(changes.map(({ key, to }) => [key, to])),
          changes,
          saving: todayCost > 0 ? tidy(1 - referee.cost(winner, allSeeds) / todayCost) : null,
          ...scoreOn(winner, allSeeds),
        }
      : null,
    ranges: winner ? ranges : [],
    rangeSeeds,
    nearest,
    search: {
      points: gridSize(axes),
      tried: tried.length,
      invalid: tried.filter(({ invalid }) => invalid).length,
      failedFreshSeeds,
      runs: Math.round(runner.runs),
    },
    tried: tried
      .filter(({ trials }) => trials.length > 0)
      .map(({ settings, trials, rejected = null }) => {
        const [cost, wait] = [costKey, waitKey].map((key) =>
          tidy(mean(trials.map(({ figures }) => figures[key] ?? 0))),
        );
        return { settings, seeds: trials.length, cost, wait, rejected };
      }),
    inputs: scenario.inputs,
    warnings: [
      ...scenario.warnings,
      ...variants.backtestWarnings(todayScore.figures),
      ...warningsOf(variants, winner ?? today),
      ...lossWarnings(tried),
    ],
  };
}

/** Drops each setting without which the scenario is the very same. One at a time: two may stand in for each other. */
function needed(variants: Variants, settings: Settings): Settings {
  const idOf = (set: Settings): string => fingerprint(new Problems().attempt(() => variants.with(set)));
  const id = idOf(settings);
  return Object.keys(settings).reduce((kept, key) => {
    const { [key]: _, ...others } = kept;
    return idOf(others) === id ? others : kept;
  }, settings);
}

function warningsOf(variants: Variants, { settings, trials }: Candidate): Diagnostic[] {
  const warnings = [
    ...variants.sideEffects(variants.with(settings), settings),
    ...trials.flatMap((trial) => trial.warnings),
    ...unboundedWait(variants.today),
  ];
  return firstOfEachCode(warnings);
}

function lossWarnings(tried: Candidate[]): Diagnostic[] {
  const keys = tried.flatMap(({ losesMore }) => losesMore ?? []);
  if (keys.length === 0) return [];
  const message = `${keys.length} of the policies tried are out for more ${[...new Set(keys)].join(" or ")} than today's.`;
  return [{ severity: "note", code: "loses-more", message, hint: `To allow some, bound it: \`${keys[0]} <= 10\`.` }];
}
