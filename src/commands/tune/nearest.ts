// When nothing passes: what came nearest, and what stood in the way.
import type { Settings } from "../../input/scenario/overrides.js";
import type { Score } from "../../trials/score.js";
import { describeRejection, type Rejection } from "./search/candidate.js";
import type { Evaluator } from "./search/evaluator.js";
import { byMiss, missOf } from "./search/ranking.js";

export interface Nearest extends Score {
  settings: Settings;
  /** How many seeds its figures are over. */
  seeds: number;
  rejected: string;
  rejectedBy: Rejection["by"] | null;
  /** The expectations that none of the policies tried met, even with the others left aside. */
  neverMet: string[];
}

/** Of those that missed least on the first seed, `count` are run on the rest. */
export async function nearestOf(evaluator: Evaluator, count: number, allSeeds: number): Promise<Nearest> {
  const run = byMiss(evaluator);
  const finalists = run.slice(0, count);
  const seeds = evaluator.base.trials.length > evaluator.seeds ? allSeeds : evaluator.seeds;
  await Promise.all(finalists.map((candidate) => evaluator.complete(candidate, seeds)));
  const scored = finalists.map((candidate) => ({ ...candidate, score: evaluator.score(candidate, seeds) }));
  const [{ settings, rejected, score }] = scored.sort(
    (a, b) => missOf(a.score.expectations) - missOf(b.score.expectations),
  );
  const neverMet = score.expectations
    .filter(
      ({ passed }, index) =>
        !passed && run.every(({ trials }) => trials.some(({ outcomes }) => !outcomes[index].passed)),
    )
    .map(({ text }) => text);
  const why = { rejected: rejected ? describeRejection(rejected) : "", rejectedBy: rejected?.by ?? null };
  return { settings, seeds, ...why, neverMet, ...score };
}
