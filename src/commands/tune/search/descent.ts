// Moves one setting at a time as far as it saves and passes. It takes a few runs for each, where a grid takes hundreds.

import { leastThatPasses } from "../../../trials/bisect.js";
import type { Candidate } from "./candidate.js";
import type { Evaluator } from "./evaluator.js";
import type { Resumable } from "./finalists.js";

/** An axis by its place among the evaluator's, and a direction along it in which the cost may fall. */
export interface Direction {
  axis: number;
  step: 1 | -1;
}

/** A first step that saves less than this share leads nowhere. */
const NO_GAIN = 0.002;
const MOST_ROUNDS = 2;

/** How often it starts afresh after a finalist has failed. */
const MOST_RETURNS = 3;

export interface DescentOptions {
  /** The places to start from. The first that passes is taken. */
  starts: number[][];
  directions: Direction[];
  /** A move must save this share of the base's cost. */
  leastGain: number;
}

export class Descent implements Resumable {
  private returns = 0;

  constructor(
    private readonly evaluator: Evaluator,
    private readonly options: DescentOptions,
  ) {}

  /** Gives whether any start passes. */
  async run(starts = this.options.starts): Promise<boolean> {
    for (const places of starts) {
      const start = this.evaluator.candidateAt(places);
      if (!(await this.evaluator.verify(start))) continue;
      await descend(this.evaluator, start, this.options);
      return true;
    }
    return false;
  }

  /** What has been rejected since is remembered, so the same steps end somewhere more careful. */
  async resume(): Promise<void> {
    if (this.returns++ < MOST_RETURNS) await this.run();
  }
}

async function descend(
  evaluator: Evaluator,
  from: Candidate,
  { directions, leastGain }: DescentOptions,
): Promise<void> {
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
}
