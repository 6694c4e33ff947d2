// Tells a real difference between two policies from the luck of the seeds.

import type { Interval } from "../../sim/interval.js";
import { countUp, sum } from "../../sim/statistics.js";
import { differenceOf, isClear } from "../../trials/difference.js";
import { failsAny } from "../../trials/score.js";
import { CHURN_KEY } from "./guards/guards.js";
import type { Candidate, Rejection } from "./search/candidate.js";
import type { Evaluator } from "./search/evaluator.js";

/** Strict, because one search asks this about ten times, and only of policies that have already failed once. */
const SIGNIFICANCE = 0.01;
/** A policy that passes on this many seeds will not be shown to differ on the few that there are. */
const MOST_PASSES = 2;

export interface Saving extends Interval {
  /** The 95% interval includes 0, or there is only one seed. */
  mayBeChance: boolean;
}

/** How much less `cheaper` costs than `other` on the same seeds, as a share of the cost of `today`. */
export function savingOf(
  evaluator: Evaluator,
  cheaper: Candidate,
  other: Candidate,
  today = evaluator.base,
): Saving | undefined {
  const seeds = Math.min(cheaper.trials.length, other.trials.length);
  const [before, after] = [other, cheaper].map(({ trials }) =>
    trials.slice(0, seeds).map(({ figures }) => figures[evaluator.costKey]),
  );
  const saving = differenceOf(before, after, evaluator.cost(today, seeds));
  return saving && Number.isFinite(saving.mean)
    ? { ...saving, mayBeChance: !isClear(saving, { seeds, mode: "closed-loop" }) }
    : undefined;
}

export interface FailureRate {
  failed: number;
  seeds: number;
  /** It fails more often than the winner does, by more than chance would explain. */
  certain: boolean;
}

/** Runs a rejected policy on one seed after another, until it is clear whether it fails more often than the winner. */
export async function failureRateOf(
  evaluator: Evaluator,
  candidate: Candidate,
  rejection: Rejection,
  winner: Candidate,
): Promise<FailureRate> {
  if (rejection.by === "invalid" || "why" in rejection) return { failed: 0, seeds: 0, certain: true };
  const allSeeds = winner.trials.length;
  const winners = await Promise.all(countUp(allSeeds).map((index) => failsOn(evaluator, winner, rejection, index)));
  const rate = { failed: 0, seeds: 0, certain: false };
  // It goes on at least to the seed that rejected it.
  while (rate.seeds < allSeeds && !rate.certain && (rate.failed === 0 || rate.seeds - rate.failed < MOST_PASSES)) {
    rate.failed += Number(await failsOn(evaluator, candidate, rejection, rate.seeds++));
    rate.certain = chanceOf(rate.failed, rate.seeds, winners.filter(Boolean).length, allSeeds) <= SIGNIFICANCE;
  }
  return rate;
}

/** Whether the policy has the fault that a rejection names, on the seed at this place. */
async function failsOn(
  evaluator: Evaluator,
  candidate: Candidate,
  rejection: Rejection,
  place: number,
): Promise<boolean> {
  const { settings, trials } = candidate;
  if ("condition" in rejection) {
    const { experiment, seeds } = rejection.condition;
    return !(await experiment.passes(settings, [seeds[place] ?? seeds[0] + place]));
  }
  if (rejection.by !== "loss" && rejection.by !== "churn")
    return trials[place] ? failsAny(trials[place]) : !(await evaluator.experiment.passes(settings, [place]));
  const [key, factor] = rejection.by === "loss" ? [rejection.key, 1] : [CHURN_KEY, rejection.most / rejection.today];
  const value =
    factor * (evaluator.base.trials[place].figures[key] ?? 0) || (rejection.by === "churn" ? rejection.most : 0);
  const { figures } = await evaluator.experiment.trial(settings, place, [{ key, value }]);
  return !Object.hasOwn(figures, key) || (figures[key] ?? 0) > value;
}

/** Fisher's exact test, one-sided: the chance that so many of all the failures fall to the first of two equal policies. */
export function chanceOf(failed: number, seeds: number, otherFailed: number, otherSeeds: number): number {
  const ways = (count: number, chosen: number): number =>
    chosen < 0 ? 0 : countUp(chosen).reduce((product, index) => (product * (count - index)) / (index + 1), 1);
  const failures = failed + otherFailed;
  const asMany = countUp(seeds - failed + 1, failed).map((own) => ways(seeds, own) * ways(otherSeeds, failures - own));
  return sum(asMany) / ways(seeds + otherSeeds, failures);
}
