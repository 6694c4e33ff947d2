// What one `tune` is asked to do, with its defaults filled in.

import { isEqual } from "es-toolkit";
import type { Engine, Scenario } from "../../engine/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { readPath } from "../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../input/scenario/resolve.js";
import { lintScenario } from "../../lint/lint.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { inputError, Problems } from "../../messages/problems.js";
import { footprintOf } from "../../models/pods/template.js";
import { countUp } from "../../sim/statistics.js";
import { searchEngine } from "../../trials/engines/search.js";
import { type Axis, checkGrid, variesLoad } from "../../trials/grid.js";
import type { Runner } from "../../trials/runner.js";
import type { Variants } from "../../trials/variants.js";
import type { Shares } from "./budget.js";
import { sharesOf, usualBudget } from "./budget.js";
import { defaultGrids, todaysValues } from "./default-grid.js";
import { type GuardOptions, guardsInForce } from "./guards/guards.js";
import type { GuardName } from "./search/candidate.js";

export interface TuneOptions extends GuardOptions {
  /** Default: for each autoscaler, the target, the minimum, both windows and the scale-down rate. */
  axes?: Axis[];
  seeds: number;
  /** Tries every point, on the whole scenario. */
  exhaustive?: boolean;
  /** About how many whole runs it may simulate. */
  budget?: number;
  /** Default: true. */
  safeRange?: boolean;
  /** The bounds of `expect` were taken from today's figures, so on other plausible values they move with those. */
  boundsFromToday?: boolean;
  /** Today's policy stays unless another saves this share of its cost. Default: any that is not chance. */
  leastSaving?: number;
  /** That of the search, if it has been chosen already. */
  engine?: Engine;
}

export interface TuneRequest {
  options: TuneOptions;
  variants: Variants;
  loaded: LoadedScenario;
  /** Today's policy settles it for all, so that no difference between two policies is one between engines. */
  engine: Engine;
  axes: Axis[];
  /** The axes that are searched together, by their places. There is a group for each autoscaler. */
  groups: number[][];
  /** Today's value of each key, and its place on each axis, or -1. */
  values: Settings;
  home: number[];
  shares: Shares;
  /** Those of the search, and the fresh ones. */
  allSeeds: number;
  guards: GuardName[];
  /** The errors that lint finds in today's manifests. */
  lintErrors: Diagnostic[];
}

export async function requestOf(variants: Variants, runner: Runner, options: TuneOptions): Promise<TuneRequest> {
  variants.requireClosedLoop("tune", "it would not grow under a cheaper one, so the cheapest would always look safe");
  const { today } = variants;
  const grids = options.axes ? [options.axes] : defaultGrids(today);
  const axes = grids.flat();
  const load = axes.find(variesLoad);
  if (load)
    throw inputError(
      "usage",
      `tune cannot vary ${load.key}, because less load would always be cheapest.`,
      "Use --set for another load, or `hpa-sim plan` to see how much load a policy can take.",
    );
  for (const grid of grids) checkGrid(variants, grid);
  for (const axis of options.axes ?? []) checkComparable(variants, axis);
  const loaded = variants.loaded;
  const values = todaysValues(today);
  const shares = sharesOf(options.budget ?? usualBudget(today), options.seeds);
  return {
    options,
    variants,
    loaded,
    axes,
    values,
    shares,
    engine: options.engine ?? (await searchEngine(runner, today)),
    groups: grids.map((grid, index) => countUp(grid.length, grids.slice(0, index).flat().length)),
    home: axes.map(({ key, values: own }) =>
      own.findIndex((value) => value === undefined || isEqual(value, values[key])),
    ),
    allSeeds: options.seeds + shares.freshSeeds,
    guards: guardsInForce(today, options),
    lintErrors: lintErrorsOf(loaded),
  };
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
