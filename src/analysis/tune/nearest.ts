// When nothing passes: what came nearest, and which expectation stood in the way.
import type { Settings } from "../../input/scenario/overrides.js";
import { type Score, scoreOf } from "../trials/score.js";
import type { Candidate, Referee } from "./referee.js";
import { missOf } from "./search.js";

export interface Nearest extends Score {
  settings: Settings;
  /** How many seeds its figures are over. */
  seeds: number;
  rejected: string;
  /** The expectations that none of the policies tried met, even with the others left aside. */
  neverMet: string[];
}

/** Of those that missed least on the first seed, this many are run on the rest. */
const FINALISTS = 4;

export async function nearestOf(
  tried: Candidate[],
  referee: Referee,
  seeds: number,
  allSeeds: number,
): Promise<Nearest> {
  const run = [referee.today, ...tried].filter(({ trials, invalid }) => trials.length > 0 && !invalid);
  // One that passed the search and fell at the fresh seeds has the most runs, and was nearest.
  const finalists = run
    .sort((a, b) => missOf(a.trials[0].outcomes) - missOf(b.trials[0].outcomes) || b.trials.length - a.trials.length)
    .slice(0, FINALISTS);
  const count = referee.today.trials.length > seeds ? allSeeds : seeds;
  await Promise.all(finalists.map((candidate) => referee.complete(candidate, count)));
  const scored = finalists.map((candidate) => ({
    candidate,
    score: scoreOf(referee.scenarioOf(candidate), candidate.trials),
  }));
  const [{ candidate, score }] = scored.sort((a, b) => missOf(a.score.expectations) - missOf(b.score.expectations));
  const neverMet = score.expectations
    .filter(
      ({ passed }, index) =>
        !passed && run.every(({ trials }) => trials.some(({ outcomes }) => !outcomes[index].passed)),
    )
    .map(({ text }) => text);
  return { settings: candidate.settings, seeds: count, rejected: candidate.rejected ?? "", neverMet, ...score };
}
