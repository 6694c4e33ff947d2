// A finished sweep, with each point held against the others.

import { LOSSES } from "../../checks/objectives.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { plural } from "../../messages/format.js";
import { firstOfEachCode } from "../../messages/problems.js";
import type { Interval } from "../../sim/interval.js";
import { tidy } from "../../sim/statistics.js";
import { differenceOf } from "../../trials/difference.js";
import { settingsAt, variesLoad } from "../../trials/grid.js";
import { extraLosses, type Score } from "../../trials/score.js";
import type { Header, SavedPoint } from "./saved.js";

export type Saving = Interval | { mean: number; low: null; high: null };

export interface Row extends Omit<Score, "passed"> {
  point: SavedPoint["point"];
  settings: Settings;
  /** The size of the fixed fleet. */
  replicas?: number;
  /** `unjudged` if the scenario has no expectations. */
  status: "pass" | "fail" | "invalid" | "unjudged";
  problem?: string;
  /** It interrupts, fails, expires or dead-letters some work. */
  losesWork: boolean;
  /** It does more of one of those than today's policy. */
  losesMoreThanToday: boolean;
  /** No other point of the grid is as good in both cost and waiting, and better in one. */
  pareto: boolean;
  /** The share of today's cost that it saves, with its 95% interval. Only one that is above 0 throughout is more than chance. */
  saving: Saving | null;
}

export interface SweepTable extends Omit<Header, "format" | "version" | "id"> {
  /** The cheapest point of the grid that passes and loses no more work than today's policy. None if loads differ. */
  cheapest: number | null;
  points: Row[];
}

export function loadsDiffer({ axes, warnings }: Pick<SweepTable, "axes" | "warnings">): boolean {
  return axes.some(variesLoad) || warnings.some(({ code }) => code === "inference-moved");
}

export function tabulate(header: Header, points: SavedPoint[]): SweepTable {
  const { versions, name, mode, engine = "exact", calibration, seed, seeds, axes, costKey, waitKey, inputs } = header;
  const today = points.find(({ point }) => point === "today");
  const rows = points.map(({ point, replicas, score, costs, problem, overwhelmed }): Row => {
    const { figures = {}, ci95 = {}, expectations = [] } = score ?? {};
    return {
      point,
      settings: typeof point === "number" ? settingsAt(axes, point) : {},
      replicas,
      status: !score
        ? overwhelmed
          ? "fail"
          : "invalid"
        : expectations.length === 0
          ? "unjudged"
          : score.passed
            ? "pass"
            : "fail",
      problem,
      losesWork: LOSSES.some((key) => figures[key]),
      losesMoreThanToday: extraLosses(figures, today?.score?.figures ?? {}).length > 0,
      pareto: false,
      saving: point === "today" ? null : savingOf({ score, costs }, today ?? {}, costKey),
      figures,
      ci95,
      expectations,
    };
  });
  const cost = ({ figures }: Row): number => figures[costKey] ?? Infinity;
  const wait = ({ figures }: Row): number => figures[waitKey] ?? Infinity;
  const ranked = rows
    .filter(({ point, problem }) => typeof point === "number" && problem === undefined)
    .sort((a, b) => cost(a) - cost(b) || wait(a) - wait(b));
  let last: Row | undefined;
  for (const row of ranked) {
    row.pareto = !last || wait(row) < wait(last) || (wait(row) === wait(last) && cost(row) === cost(last));
    if (row.pareto) last = row;
  }
  const cheapest = ranked.find(({ status, losesMoreThanToday }) => status === "pass" && !losesMoreThanToday);
  const warnings = [...header.warnings, ...(today?.warnings ?? []), ...gridWarnings(points, today?.warnings ?? [])];
  return {
    versions,
    name,
    mode,
    engine,
    calibration,
    seed,
    seeds,
    axes,
    costKey,
    waitKey,
    cheapest: cheapest && !loadsDiffer({ axes, warnings }) ? Number(cheapest.point) : null,
    points: rows,
    inputs,
    warnings,
  };
}

type Costs = Pick<SavedPoint, "score" | "costs">;

/** Without each seed's cost, there is no interval. */
function savingOf({ score, costs }: Costs, { score: todays, costs: before }: Costs, costKey: string): Saving | null {
  const [cost, base] = [score?.figures[costKey], todays?.figures[costKey]];
  if (typeof cost !== "number" || !base) return null;
  return costs && before ? differenceOf(before, costs, base) : { mean: tidy(1 - cost / base), low: null, high: null };
}

/** Each kind once, with how many points have it. */
function gridWarnings(points: SavedPoint[], known: Diagnostic[]): Diagnostic[] {
  const has = (warnings: Diagnostic[], code: string): boolean => warnings.some((warning) => warning.code === code);
  return firstOfEachCode(points.flatMap(({ warnings }) => warnings))
    .filter(({ code }) => !has(known, code))
    .map((warning) => {
      const hit = points.filter(({ warnings }) => has(warnings, warning.code));
      return {
        ...warning,
        message: `At ${plural(hit.length, "point")}, first at point ${hit[0].point}: ${warning.message}`,
      };
    });
}
