// Sets up the evaluators of one `tune`, with their guards: one for the whole scenario, and one for its telling days.

import { waitKeyOf } from "../../checks/figures.js";
import type { StressName } from "../../checks/stress/scenario.js";
import type { Settings } from "../../input/scenario/overrides.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { onEngine } from "../../trials/engines/search.js";
import { trialsOf } from "../../trials/score.js";
import { withMovedBounds } from "./bounds.js";
import type { Condition } from "./condition.js";
import { onDays } from "./days.js";
import { Evaluator } from "./evaluator.js";
import type { GuardRule } from "./guard-cost.js";
import { Guards, stressConditions, USUAL_CHURN } from "./guards.js";
import { Headroom, USUAL_HEADROOM } from "./headroom.js";
import type { Judge } from "./judge.js";
import { judgeFor } from "./judge.js";
import { PlausibleChecks } from "./plausible.js";
import { lintErrorsOf, type TuneTask } from "./task.js";
import { type MeteredRunner, remembering, type ScenarioOf } from "./work.js";

/** Enough for one round of the search. */
const SCENARIOS_KEPT = 10;

/** An evaluator's guards, and what is measured with the same runs. */
export interface Checks {
  evaluator: Evaluator;
  rules: GuardRule[];
  headroom: Headroom;
  /** The share of more load that the guard asks for, or 0. */
  neededHeadroom: number;
  plausible: PlausibleChecks;
}

export function wholeEvaluator(task: TuneTask, work: MeteredRunner): Evaluator {
  const { variants, options } = task;
  const stated: ScenarioOf = (settings) =>
    Object.keys(settings).length > 0 ? variants.with(settings) : variants.today;
  const judge = task.engine === "batched" ? judgeFor(task, stated, work) : undefined;
  return evaluatorOf(task, (settings) => onEngine(stated(settings), task.engine), options.seeds, work, judge);
}

/** Today's policy must have run on the whole scenario. */
export async function daysEvaluator(task: TuneTask, whole: Evaluator, work: MeteredRunner): Promise<Evaluator> {
  const shortened: ScenarioOf = (settings) => onDays(whole.resolve(settings), task.days);
  const [{ figures }] = await trialsOf(work, { ...shortened({}), expect: [] }, [0]);
  const home = whole.today.trials[0].figures;
  return evaluatorOf(task, (settings) => withMovedBounds(shortened(settings), home, figures), 1, work);
}

function evaluatorOf(
  { axes, variants, lintErrors }: TuneTask,
  scenarioOf: ScenarioOf,
  seeds: number,
  work: MeteredRunner,
  judge?: Judge,
): Evaluator {
  const lintError = (settings: Settings): Diagnostic | undefined =>
    lintErrorsOf(variants.load(settings)).find(({ code }) => !lintErrors.some((known) => known.code === code));
  return new Evaluator({ axes, scenarioOf: remembering(scenarioOf, SCENARIOS_KEPT), seeds, lintError, judge }, work);
}

/** A stress test is built from the whole scenario's peak, so both evaluators share these. */
export async function stressOf(
  task: TuneTask,
  whole: Evaluator,
  work: MeteredRunner,
): Promise<Map<StressName, Condition>> {
  const seeds = task.effort.guardsOnAllSeeds ? whole.seeds : 1;
  return task.guards.includes("stress") ? stressConditions(task.variants, task.engine, seeds, work) : new Map();
}

/**
 * Gives an evaluator its guards. Today's policy must have run on it. With `cheaper`, a policy meets the plausible values
 * there until it is a finalist.
 */
export async function setGuards(
  task: TuneTask,
  evaluator: Evaluator,
  stress: Map<StressName, Condition>,
  work: MeteredRunner,
  cheaper?: Checks,
): Promise<Checks> {
  const { options, loaded, guards, effort, allSeeds } = task;
  const { resolve: scenarioOf, seeds, costKey } = evaluator;
  const finalSeeds = effort.guardsOnAllSeeds ? allSeeds : 1;
  const loadScale = loaded.data.loadScale ?? 1;
  const headroom = new Headroom({ scenarioOf, loadScale, seeds, finalSeeds, stated: options.headroom }, work);
  const [neededHeadroom, plausible] = await Promise.all([
    guards.includes("headroom") ? (options.headroom ?? headroom.measure({}, USUAL_HEADROOM, USUAL_HEADROOM)) : 0,
    PlausibleChecks.of(
      {
        ...{ scenarioOf, costKey, waitKey: waitKeyOf(task.variants.today) },
        entries: loaded.plausible,
        seeds: Math.min(2, finalSeeds),
        home: options.boundsFromToday ? evaluator.today.trials[0].figures : undefined,
      },
      work,
    ),
  ]);
  const churn = guards.includes("churn") ? (options.churn ?? USUAL_CHURN) : undefined;
  const checksPlausible = guards.includes("plausible") && plausible.all.length > 0;
  const common = [...(neededHeadroom > 0 ? [headroom.at(neededHeadroom)] : []), ...stress.values()];
  evaluator.guards = checksPlausible
    ? new Guards(churn, [...common, ...(cheaper?.plausible ?? plausible).hardest], [...common, ...plausible.all])
    : new Guards(churn, common, common);
  const rules: (GuardRule | false)[] = [
    churn !== undefined && { name: "churn", factor: churn },
    guards.includes("headroom") && { name: "headroom", share: neededHeadroom },
    guards.includes("stress") && { name: "stress", tests: [...stress.keys()] },
    checksPlausible && { name: "plausible", count: plausible.all.length },
  ];
  return { evaluator, rules: rules.filter((rule) => rule !== false), headroom, neededHeadroom, plausible };
}
