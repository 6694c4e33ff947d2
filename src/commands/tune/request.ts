// What one `tune` is asked to do, with its defaults filled in.

import { isEqual } from "es-toolkit";
import { estimateSeconds } from "../../engine/engine-limits.js";
import type { Engine, Scenario } from "../../engine/scenario.js";
import { readPath, type Settings } from "../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { inTurn } from "../../input/scenario/settings.js";
import { lintScenario } from "../../lint/lint.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { inputError, Problems } from "../../messages/problems.js";
import { footprintOf } from "../../models/pods/template.js";
import { countUp } from "../../sim/statistics.js";
import { firstEngine, QUICK_SECONDS } from "../../trials/engines/rule.js";
import { searchEngine } from "../../trials/engines/search.js";
import { Experiment } from "../../trials/experiment.js";
import { type Axis, checkGrid, variesLoad } from "../../trials/grid.js";
import { noWorseThan } from "../../trials/objectives.js";
import type { Runner } from "../../trials/runner.js";
import { throwIfErrors } from "../../trials/score.js";
import type { FigureValues } from "../../trials/trial.js";
import type { Variants } from "../../trials/variants.js";
import { DEFAULT_SEEDS } from "../shared/flags.js";
import { type Diagnosis, diagnose } from "./advice/diagnosis.js";
import { isUnchecked } from "./advice/evidence.js";
import type { Fix } from "./advice/fixes.js";
import { provenFixes } from "./advice/proven-fixes.js";
import { NO_SIZING, sizingOf, utilizationOf } from "./advice/requests.js";
import { runsWithin, type Shares, sharesOf, usualBudget } from "./budget.js";
import { defaultGrids, sizeAxes, type TuneAxis, todaysValues } from "./default-grid.js";
import { type GuardOptions, guardsInForce } from "./guards/guards.js";
import type { GuardName } from "./search/candidate.js";

export interface TuneOptions extends GuardOptions {
  /** Default: a whole recommendation, with a fix for each risk and then the policy and the requests. */
  axes?: Axis[];
  /** Default: 3, or 1 for a recommendation on a scenario that is slow to run. */
  seeds?: number;
  /** Tries every point, on the whole scenario. */
  exhaustive?: boolean;
  /** About how many seconds of one core a recommendation may search for. */
  seconds?: number;
  /** Default: true. */
  safeRange?: boolean;
  /** Today's policy stays unless another saves this share of its cost. Default: any that is not chance. */
  leastSaving?: number;
  /** That of the search, if it has been chosen already. */
  engine?: Engine;
}

export interface TuneRequest {
  options: TuneOptions;
  /** They have the objectives, stated or not. */
  variants: Variants;
  loaded: LoadedScenario;
  objectivesStated: boolean;
  diagnosis: Diagnosis;
  /** What cures the risks. Every candidate has these settings, unless it changes one. */
  fixes: Settings;
  /** Today's figures on the first seed, if there are fixes. */
  unfixed?: FigureValues;
  /** Today's policy settles it for all, so that no difference between two policies is one between engines. */
  engine: Engine;
  axes: TuneAxis[];
  /** The axes that are searched together, by their places. There is a group for each autoscaler, and none holds a request. */
  groups: number[][];
  /** The places from which a descent may start, the boldest first. There are none for a search of the user's own axes. */
  starts: number[][];
  /** The value of each key today and with the fixes, and the place of the latter on each axis, or -1. */
  todays: Settings;
  values: Settings;
  home: number[];
  shares: Shares;
  /** The seeds of the search, and those with the fresh ones. */
  seeds: number;
  allSeeds: number;
  /** The share of the cost that each changed setting must save. */
  leastGain: number;
  guards: GuardName[];
  /** The errors that lint finds in today's manifests. */
  lintErrors: Diagnostic[];
}

const SECONDS = 20;
/** A recommendation takes about this many whole runs, however small its budget. */
const FEWEST_RUNS = 50;
/** Chance matters little in a scenario that takes longer than this to run. */
const QUICK_RUN_SECONDS = 0.05;
export const LEAST_GAIN = { recommended: 0.02, varied: 0.005 };

export async function requestOf(given: Variants, runner: Runner, options: TuneOptions): Promise<TuneRequest> {
  given.requireClosedLoop("tune", "it would not grow under a cheaper one, so the cheapest would always look safe");
  const { today } = given;
  checkAxes(given, options.axes ?? []);
  const recommends = !options.axes;
  const engine =
    options.engine ?? (await (recommends ? recommendingEngine(given, runner) : searchEngine(runner, today)));
  const budget = recommends ? runsWithin(options.seconds ?? SECONDS, today, engine) : usualBudget(today);
  const { seeds = recommends && estimateSeconds(today, engine) > QUICK_RUN_SECONDS ? 1 : DEFAULT_SEEDS } = options;
  const shares = sharesOf(budget, seeds);
  const allSeeds = seeds + shares.freshSeeds;
  runner.expected = runner.spent + Math.max(FEWEST_RUNS, budget) * today.durationSeconds;

  const experiment = new Experiment(runner, given.scenarioOf).on(engine);
  const [run] = throwIfErrors([
    await runner.run({ scenario: experiment.scenarioOf({}), seedIndex: 0, keep: "timeline" }),
  ]);
  const diagnosis = diagnose(given, run);
  const todays = todaysValues(today);
  const fixes = recommends ? await provenFixes(diagnosis, experiment, run, todays) : [];
  const settings = inTurn(...fixes.map((fix) => fix.settings));
  const objectivesStated = today.expect.length > 0;
  const variants = objectivesStated
    ? given
    : given.having({ expect: noWorseThan(await experiment.trials(settings, countUp(allSeeds)), today) });

  const base = variants.scenarioOf(settings);
  const { track, editsWorkload } = diagnosis;
  const sizing = recommends && track && editsWorkload ? sizingOf(track, base.targets[0]) : NO_SIZING;
  const grids = options.axes
    ? [options.axes]
    : defaultGrids(base).map((grid) => grid.map((axis) => keeping(fixes, axis)));
  const axes: TuneAxis[] = [...grids.flat(), ...sizeAxes(sizing).filter(({ key }) => !(key in settings))];
  const values = todaysValues(base);
  const placesOf = (wanted: Settings): number[] =>
    axes.map(({ key, values: own }) =>
      own.findIndex((value) => isEqual(value ?? values[key], wanted[key] ?? values[key])),
    );
  // Without a CPU target, what a pod uses follows from the policy, so its request is sized last.
  const sizes = utilizationOf(base.targets[0], "cpu") ? sizing.cpu : [];
  return {
    options,
    variants,
    loaded: variants.loaded,
    objectivesStated,
    diagnosis,
    fixes: settings,
    unfixed: fixes.length > 0 ? run.figures : undefined,
    engine,
    axes,
    groups: grids.map((grid, index) => countUp(grid.length, grids.slice(0, index).flat().length)),
    starts: recommends ? [...sizes, {}].map(placesOf).filter((places) => !places.includes(-1)) : [],
    todays,
    values,
    home: placesOf({}),
    shares,
    seeds,
    allSeeds,
    leastGain: recommends ? LEAST_GAIN.recommended : LEAST_GAIN.varied,
    guards: guardsInForce(today, options),
    lintErrors: lintErrorsOf(variants.loaded),
  };
}

/** No saving may undo a fix, so the axis of a setting that one has changed ends there. */
function keeping(fixes: Fix[], axis: TuneAxis): TuneAxis {
  const { key, values, cheaper } = axis;
  if (!fixes.some(({ settings, free }) => key in settings && !free?.includes(key))) return axis;
  const home = values.indexOf(undefined);
  return { ...axis, values: cheaper === 1 ? values.slice(0, home + 1) : values.slice(home) };
}

function checkAxes(variants: Variants, axes: Axis[]): void {
  const load = axes.find(variesLoad);
  if (load)
    throw inputError(
      "usage",
      `tune cannot vary ${load.key}, because less load would always be cheapest.`,
      "Use --set for another load, or `hpa-sim plan` to see how much load a policy can take.",
    );
  if (axes.length > 0) checkGrid(variants, axes);
  for (const axis of axes) checkComparable(variants, axis);
}

/** Refuses a setting whose values would win for a false reason: they shrink the work, or their size is not paid for. */
function checkComparable(variants: Variants, { key, values }: Axis): void {
  const { today } = variants;
  const sizeOf = ({ targets }: Scenario): string =>
    JSON.stringify(targets.map(({ workload }) => footprintOf(workload.template)));
  const paysBySize = ({ price }: Scenario): boolean =>
    Boolean(price && (price.vcpuHour || price.gibHour || price.nodeHour));
  for (const value of readPath(key).path[0] === "hpa" ? [] : values) {
    const variant = new Problems().attempt(() => variants.with({ [key]: value }));
    if (variant && sizeOf(variant) !== sizeOf(today) && ![today, variant].every(paysBySize))
      throw inputError(
        "usage",
        `tune cannot vary ${key}, because the cost does not follow a pod's size, so the largest pod would look cheapest.`,
        "Give every pod a request, and remove `price` or give it a vcpuHour and a gibHour.",
      );
    if (variant && variants.movesInference(variant, { [key]: value }))
      throw inputError(
        "usage",
        `tune cannot vary ${key}, because the load or the work time is inferred from it, so the least work would look cheapest.`,
        "State work.time, and give the load as a file of arrivals.",
      );
  }
}

export function lintErrorsOf(loaded: LoadedScenario): Diagnostic[] {
  return lintScenario(loaded).filter(({ severity }) => severity === "error");
}

/** Where nothing is claimed about waiting, the engines need not agree on it. The recording has checked the pods. */
export async function recommendingEngine({ today, loaded }: Variants, runner: Runner): Promise<Engine> {
  const claimsNothing = today.expect.length === 0 && isUnchecked(loaded, false);
  const { recommendation } = QUICK_SECONDS;
  return claimsNothing ? firstEngine(today, recommendation) : searchEngine(runner, today, recommendation);
}
