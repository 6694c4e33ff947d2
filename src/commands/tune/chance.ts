// Tells a real difference between two policies from the luck of the seeds.
import { countUp, type Interval, intervalOf, sum, tidy } from "../../sim/statistics.js";
import { ceilingsOf } from "../../trials/watch.js";
import type { Candidate, Rejection } from "./candidate.js";
import type { Evaluator } from "./evaluator.js";
import { CHURN_KEY } from "./guards.js";

/** Strict, because one search asks this about ten times, and only of policies that have already failed once. */
const SIGNIFICANCE = 0.01;
/** A policy that passes on this many seeds will not be shown to differ on the few that there are. */
const MOST_PASSES = 2;

export interface Saving extends Interval {
  /** The 95% interval includes 0, or there is only one seed. */
  mayBeChance: boolean;
}

/** How much less `cheaper` costs than `dearer` on the same seeds, as a share of today's cost. */
export function savingOf(evaluator: Evaluator, cheaper: Candidate, dearer: Candidate): Saving | undefined {
  const seeds = Math.min(cheaper.trials.length, dearer.trials.length);
  const todays = evaluator.cost(evaluator.today, seeds);
  if (!(todays > 0)) return undefined;
  const costOn = ({ trials }: Candidate, index: number): number => trials[index].figures[evaluator.costKey] ?? 0;
  const interval = intervalOf(countUp(seeds).map((index) => (costOn(dearer, index) - costOn(cheaper, index)) / todays));
  const [mean, low, high] = [interval.mean, interval.low, interval.high].map(tidy);
  return { mean, low, high, mayBeChance: seeds === 1 || (low <= 0 && high >= 0) };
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
  if (rejection.by === "invalid" || rejection.by === "engine") return { failed: 0, seeds: 0, certain: true };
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

/** Whether the policy has the fault that a rejection names, on this one seed. */
async function failsOn(
  evaluator: Evaluator,
  candidate: Candidate,
  rejection: Rejection,
  seedIndex: number,
): Promise<boolean> {
  if ("condition" in rejection)
    return (await rejection.condition.run(candidate.settings, seedIndex)).failures.length > 0;
  const key = rejection.by === "loss" ? rejection.key : rejection.by === "churn" ? CHURN_KEY : undefined;
  const factor = rejection.by === "churn" ? (evaluator.guards.churn ?? 1) : 1;
  const limit = key && { key, value: factor * (evaluator.today.trials[seedIndex].figures[key] ?? 0) };
  const scenario = evaluator.scenarioOf(candidate);
  const { stopped, errors, figures, outcomes } =
    candidate.trials[seedIndex] ??
    (await evaluator.run({ scenario, seedIndex, ceilings: limit ? [limit] : ceilingsOf(scenario) }));
  if (stopped || errors) return true;
  return limit ? (figures[limit.key] ?? 0) > limit.value : outcomes.some(({ passed }) => !passed);
}

/** Fisher's exact test, one-sided: the chance that so many of all the failures fall to the first of two equal policies. */
export function chanceOf(failed: number, seeds: number, otherFailed: number, otherSeeds: number): number {
  const ways = (count: number, chosen: number): number =>
    chosen < 0 ? 0 : countUp(chosen).reduce((product, index) => (product * (count - index)) / (index + 1), 1);
  const failures = failed + otherFailed;
  const asMany = countUp(seeds - failed + 1, failed).map((own) => ways(seeds, own) * ways(otherSeeds, failures - own));
  return sum(asMany) / ways(seeds + otherSeeds, failures);
}
