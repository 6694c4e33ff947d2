// The order of the policies that have passed so far.
import { maxOf, mean } from "../../../sim/statistics.js";
import type { Trial } from "../../../trials/trial.js";
import type { Candidate } from "./candidate.js";
import type { Evaluator } from "./evaluator.js";

/** Those that have run and have not been rejected. */
export function standing(evaluator: Evaluator): Candidate[] {
  return [evaluator.base, ...evaluator.tried].filter(({ rejected, trials }) => !rejected && trials.length > 0);
}

/** Those that have passed on all the seeds of the search, cheapest first. Today's policy wins a tie. */
export function rankingOf(evaluator: Evaluator): Candidate[] {
  const { seeds } = evaluator;
  return standing(evaluator)
    .filter((candidate) => evaluator.isVerified(candidate))
    .sort((a, b) => evaluator.cost(a, seeds) - evaluator.cost(b, seeds));
}

/** What the best would cost on the first seed, with the luck that is usual there. Undefined until something passes. */
export function costToBeat(evaluator: Evaluator): number | undefined {
  const { seeds } = evaluator;
  const all = [evaluator.base, ...evaluator.tried].filter(({ trials }) => trials.length >= seeds);
  const luck = new Set(all.map((each) => Math.log(evaluator.cost(each, 1) / evaluator.cost(each, seeds)) || 0));
  const [best] = rankingOf(evaluator);
  return best && evaluator.cost(best, seeds) * Math.exp(mean([...luck]));
}

/** Those that ran to their end, by how near they came to passing on the first seed. With a tie, more runs come first. */
export function byMiss(evaluator: Evaluator): Candidate[] {
  return [evaluator.base, ...evaluator.tried]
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
