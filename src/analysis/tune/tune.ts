// The cheapest policy that meets `expect`: search, confirm on fresh seeds, and see how much room it has.
import type { Diagnostic } from "../../engine/diagnostic.js";
import type { InputRecord } from "../../engine/scenario.js";
import { VERSION } from "../../engine/version.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { tidy } from "../../sim/statistics.js";
import type { Pool } from "../pool/pool.js";
import { firstOfEachCode, isAboutFleet, type Score, scoreOf, waitKeyOf } from "../pool/score.js";
import { backtestWarnings, fingerprint, type Variants } from "../pool/variants.js";
import { type Axis, checkGrid, gridSize } from "../sweep/grid.js";
import { defaultAxes, todaysValues } from "./axes.js";
import { type Nearest, nearestOf } from "./nearest.js";
import { type Range, safeRanges } from "./range.js";
import { type Candidate, Referee } from "./referee.js";
import { Search } from "./search.js";
import { homeOf, simplest } from "./simplest.js";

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
  hpaSim: string;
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
  nearest: Nearest | null;
  search: { points: number; tried: number; invalid: number; failedFreshSeeds: number; runs: number };
  /** The first seed of each point that ran to its end. */
  tried: { settings: Settings; cost: number | null; wait: number | null; rejected: string | null }[];
  inputs: InputRecord[];
  warnings: Diagnostic[];
}

/** The whole runs that the search may spend before it confirms. */
export function searchBudget(points: number, seeds: number): number {
  return Math.min(400, Math.max(60, 0.1 * points * Math.max(3, seeds)));
}

export async function tune(variants: Variants, pool: Pool, options: TuneOptions): Promise<Tuning> {
  variants.requireClosedLoop("tune", "it would not grow under a cheaper one, so the cheapest would always look safe");
  const { today: scenario } = variants;
  const { seeds, axes = defaultAxes(scenario) } = options;
  checkGrid(variants, axes);
  const freshSeeds = Math.max(5, seeds);
  const allSeeds = seeds + freshSeeds;
  const referee = new Referee(variants, pool);
  const search = new Search(axes, referee, pool, seeds);
  const { today, costKey } = referee;
  const values = todaysValues(scenario);
  const home = homeOf(axes, values);
  await referee.complete(today, seeds);
  await search.verify(today);

  const budget = options.exhaustive ? Infinity : searchBudget(gridSize(axes), seeds);
  const expectedRuns = Math.min(budget, gridSize(axes)) + 2 * allSeeds + 4 * axes.length * seeds;
  pool.onTrial = () => options.onProgress?.(pool.runs / expectedRuns);
  await search.survey(home);
  await search.explore(budget);
  let failedFreshSeeds = 0;
  let winner: Candidate | undefined;
  let ranges: Range[] = [];
  for (let best = search.best; best && !winner; best = search.best) {
    const plain = await simplest(best, axes, home, search, referee, seeds);
    await referee.complete(today, allSeeds);
    await referee.advance(plain, allSeeds, allSeeds, Infinity);
    if (plain.rejected) {
      failedFreshSeeds++;
      search.regret(plain);
      await search.explore(options.exhaustive || !search.best ? budget * 1.5 : 0);
      continue;
    }
    ranges = plain === today ? [] : await safeRanges(plain, axes, values, search, referee, seeds);
    // Its neighbours have now been run, and one of them may be better still.
    if (search.best === best) winner = plain;
  }

  const nearest = winner ? null : await nearestOf([...search.tried.values()], referee, seeds, allSeeds);
  const scoreOn = (candidate: Candidate, count: number): Score =>
    scoreOf(referee.scenarioOf(candidate), candidate.trials.slice(0, count));
  const todayScore = scoreOn(today, nearest?.seeds ?? allSeeds);
  const changes = Object.entries(winner?.settings ?? {})
    .map(([key, to]) => ({
      key,
      from: values[key] ?? scenario.inputs.find((input) => input.key === key)?.value ?? null,
      to,
    }))
    .filter(({ key, to }) => winner && !isNeedless(variants, winner.settings, key, to, values));
  const todayCost = referee.cost(today, allSeeds);
  const waitKey = waitKeyOf(scenario);
  const tried = [...search.tried.values()].sort((a, b) => a.point - b.point);
  return {
    hpaSim: VERSION,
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
    nearest,
    search: {
      points: gridSize(axes),
      tried: tried.length,
      invalid: tried.filter(({ invalid }) => invalid).length,
      failedFreshSeeds,
      runs: Math.round(pool.runs),
    },
    tried: tried
      .filter(({ trials }) => trials.length > 0)
      .map(({ settings, trials: [{ figures }], rejected = null }) => ({
        settings,
        cost: figures[costKey],
        wait: figures[waitKey],
        rejected,
      })),
    inputs: scenario.inputs,
    warnings: [...scenario.warnings, ...backtestWarnings(todayScore.figures), ...warningsOf(variants, winner ?? today)],
  };
}

/** Whether the scenario is the very same without this setting. */
function isNeedless(variants: Variants, settings: Settings, key: string, to: unknown, values: Settings): boolean {
  if (key in values && JSON.stringify(values[key]) !== JSON.stringify(to)) return false;
  const { [key]: _, ...others } = settings;
  try {
    return fingerprint(variants.with(others)) === fingerprint(variants.with(settings));
  } catch {
    return false;
  }
}

function warningsOf(variants: Variants, { settings, trials }: Candidate): Diagnostic[] {
  const warnings = [
    ...variants.sideEffects(variants.with(settings), settings),
    ...trials.flatMap((trial) => trial.warnings),
  ];
  if (variants.today.expect.every((expectation) => isAboutFleet(expectation) || expectation.key.includes("killed")))
    warnings.push({
      severity: "warning",
      code: "unbounded-wait",
      message: "No expectation bounds waiting, so the cheapest policy may let the backlog grow without end.",
      hint: "Add one, such as `wait.p99 <= 60s`.",
    });
  return firstOfEachCode(warnings);
}
