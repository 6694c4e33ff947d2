// The order of the policies that have passed so far, and how much of that order is chance.
import { maxOf, mean, sum } from "../../../sim/statistics.js";
import type { Trial } from "../../../trials/trial.js";
import type { Candidate } from "./candidate.js";
import type { Evaluator } from "./evaluator.js";

/** Even where the seeds agree, a first seed's cost is trusted no more closely than this. */
const LEAST_NOISE = 0.005;
/** The noise that is assumed until enough points have run on all the seeds. */
const LIKELY_NOISE = 0.015;

/** Those that have run and have not been rejected. */
export function standing(evaluator: Evaluator): Candidate[] {
  return [evaluator.today, ...evaluator.tried].filter(({ rejected, trials }) => !rejected && trials.length > 0);
}

/** Those that have passed on all the seeds of the search, cheapest first. Today's policy wins a tie. */
export function rankingOf(evaluator: Evaluator): Candidate[] {
  const { seeds } = evaluator;
  return standing(evaluator)
    .filter((candidate) => evaluator.isVerified(candidate))
    .sort((a, b) => evaluator.cost(a, seeds) - evaluator.cost(b, seeds));
}

/** The few that more seeds could show to be the cheapest. Of those that cost the very same, one will do. */
export function finalistsOf(evaluator: Evaluator, count: number): Candidate[] {
  const ranking = rankingOf(evaluator);
  const costs = ranking.map((candidate) => evaluator.cost(candidate, evaluator.seeds));
  const most = costs[0] * Math.exp(1.5 * costToBeat(evaluator).noise);
  return ranking.filter((_, index) => costs[index] <= most && costs[index] !== costs[index - 1]).slice(0, count);
}

/**
 * What the best would cost on the first seed, with the luck that is usual there, and how far a point's luck strays
 * from that, as a share. A policy that oscillates can stray by 5%.
 */
export function costToBeat(evaluator: Evaluator): { bar: number | undefined; noise: number } {
  const { seeds } = evaluator;
  const all = [evaluator.today, ...evaluator.tried].filter(({ trials }) => trials.length >= seeds);
  const luck = [...new Set(all.map((each) => Math.log(evaluator.cost(each, 1) / evaluator.cost(each, seeds)) || 0))];
  const usual = mean(luck);
  const squares = sum(luck.map((each) => (each - usual) ** 2));
  const [best] = rankingOf(evaluator);
  return {
    bar: best && evaluator.cost(best, seeds) * Math.exp(usual),
    noise: Math.max(LEAST_NOISE, Math.sqrt((squares + LIKELY_NOISE ** 2) / luck.length)),
  };
}

/** Those that ran to their end, by how near they came to passing on the first seed. With a tie, more runs come first. */
export function byMiss(evaluator: Evaluator): Candidate[] {
  return [evaluator.today, ...evaluator.tried]
    .filter(({ trials, rejected }) => trials.length > 0 && rejected?.by !== "invalid")
    .sort((a, b) => missOf(a.trials[0].outcomes) - missOf(b.trials[0].outcomes) || b.trials.length - a.trials.length);
}

/** The widest miss of an expectation, as a share of its bound. */
export function missOf(outcomes: Pick<Trial["outcomes"][number], "passed" | "actual" | "bound">[]): number {
  const misses = outcomes.map(({ passed, actual, bound }) =>
    passed ? 0 : actual === null ? 1e6 : Math.abs(actual - bound) / (Math.abs(bound) || 1) + 1e-6,
  );
  return maxOf(misses, 0);
}
