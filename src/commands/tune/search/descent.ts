// Moves one setting at a time as far as it saves and passes. It takes a few runs for each, where a grid takes hundreds.
import { leastThatPasses } from "../../../trials/bisect.js";
import type { Candidate } from "./candidate.js";
import type { Evaluator } from "./evaluator.js";

/** An axis by its place among the evaluator's, and a direction along it in which the cost may fall. */
export interface Direction {
  axis: number;
  step: 1 | -1;
}

/** A first step that saves less than this share leads nowhere. */
const NO_GAIN = 0.002;
const MOST_ROUNDS = 2;

/** `from` must have passed `verify`, as the result has. A move must save `leastGain` of the base's cost. */
export async function descend(
  evaluator: Evaluator,
  from: Candidate,
  directions: Direction[],
  leastGain: number,
): Promise<Candidate> {
  const cost = (candidate: Candidate): number => evaluator.cost(candidate, 1);
  let best = from;
  const along = async ({ axis, step }: Direction): Promise<Candidate> => {
    const start = best;
    const steps = step > 0 ? evaluator.axes[axis].values.length - 1 - start.places[axis] : start.places[axis];
    const at = (count: number): Candidate =>
      evaluator.moved(start, axis, start.places[axis] + step * count) as Candidate;
    let least = cost(start) * (1 - NO_GAIN);
    const isNoBetter = async (count: number): Promise<boolean> => {
      await evaluator.advance(at(count), 1, evaluator.seeds);
      if (at(count).rejected || cost(at(count)) > least) return true;
      least = cost(at(count));
      return false;
    };
    if (steps === 0 || (await isNoBetter(1))) return start;
    const farthest = (await leastThatPasses(1, steps + 1, isNoBetter)) - 1;
    const gains = (count: number): boolean => cost(start) - cost(at(count)) >= leastGain * cost(evaluator.base);
    if (!gains(farthest)) return start;
    // The guards take many more runs, so they come last.
    const fails = async (count: number): Promise<boolean> => !(await evaluator.verify(at(count)));
    const safe = (await fails(farthest)) ? (await leastThatPasses(0, farthest, fails)) - 1 : farthest;
    return safe > 0 && gains(safe) ? at(safe) : start;
  };
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const before = best;
    for (const direction of directions) best = await along(direction);
    if (best === before) break;
  }
  return best;
}
