// Runs every piece of every recording on one set of values, and lays the results beside the recordings.

import type { Result } from "../../engine/result.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { InputError } from "../../messages/problems.js";
import { mean, meanOfKnown } from "../../sim/statistics.js";
import type { Runner } from "../../trials/runner.js";
import { type Pair, residualsOf } from "./comparison.js";
import type { Group } from "./estimate.js";
import { guided } from "./guide.js";
import type { Piece, RecordedScenario } from "./recording.js";
import type { Values } from "./space.js";

/** One seed, with an entry for each piece. */
export interface Run {
  results: Result[];
  pairs: Pair[][];
}

/** The part of the recordings that the search first sees, the part that is held back from it, or both. */
export type Part = "fitted" | "heldBack" | "all";

export class Runs {
  readonly pieces: Piece[];
  count = 0;
  /** Why the latest run that failed did so. */
  errors: Diagnostic[] = [];

  constructor(
    private readonly recordings: RecordedScenario[],
    private readonly runner: Runner,
  ) {
    this.pieces = recordings.flatMap(({ pieces }) => pieces);
  }

  /** Undefined if the values make no valid scenario, or one that outgrows the simulator. A sample may be rough, and guided. */
  async one(values: Values, seedIndex: number, isSample = false): Promise<Run | undefined> {
    this.count++;
    try {
      const scenarios = this.recordings.flatMap((recording) => recording.scenariosWith(values));
      const trials = await Promise.all(
        scenarios.map((free, index) => {
          const { comparison, guides } = this.pieces[index];
          // Pieces with one seed would all meet the same luck.
          const own = seedIndex * scenarios.length + index;
          const scenario = isSample && guides ? guided(free, comparison, own) : free;
          return this.runner.run({ scenario: { ...scenario, rough: isSample }, seedIndex: own, keep: "timeline" });
        }),
      );
      const errors = trials.flatMap((trial) => trial.errors ?? []);
      if (errors.length > 0) throw new InputError(errors);
      const results = trials.flatMap(({ result }) => result ?? []);
      return { results, pairs: results.map((result, index) => this.pieces[index].comparison.pairsOf(result)) };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.errors = error.diagnostics;
      return undefined;
    }
  }

  /** The runs that could be made, on the first seeds. */
  async several(values: Values, seeds: number, areSamples = false): Promise<Run[]> {
    const runs = await Promise.all(Array.from({ length: seeds }, (_, index) => this.one(values, index, areSamples)));
    return runs.filter((run) => run !== undefined);
  }

  pairsIn({ pairs }: Run, part: Part): Pair[] {
    return pairs.flatMap((own, index) => {
      const [from, to] = this.binsIn(index, part);
      return own.map((pair) => ({
        ...pair,
        simulated: pair.simulated.subarray(from, to),
        recorded: pair.recorded.subarray(from, to),
      }));
    });
  }

  /** Where each series' residuals lie in those of `residualsIn`. Any run serves, for all have the same layout. */
  groupsIn({ pairs }: Run, part: Part): Group[] {
    let next = 0;
    const groups = pairs.flatMap((own, index) =>
      own.map(({ recorded }): Group => {
        const [from, to] = this.binsIn(index, part);
        const first = next;
        next += recorded.length;
        return [...recorded.keys()].slice(from, to).flatMap((bin) => (Number.isNaN(recorded[bin]) ? [] : first + bin));
      }),
    );
    return groups.filter(({ length }) => length > 0);
  }

  private binsIn(piece: number, part: Part): [from: number, to: number] {
    const { firstHeldBin, comparison } = this.pieces[piece];
    return [part === "heldBack" ? firstHeldBin : 0, part === "fitted" ? firstHeldBin : comparison.bins.count];
  }
}

export function residualsIn({ pairs }: Run): Float64Array {
  return Float64Array.from(pairs.flat().flatMap((pair) => [...residualsOf(pair)]));
}

/** One number for how far these pairs are apart: the mean of their root mean squares. */
export function missOf(pairs: Pair[]): number {
  const misses = pairs.map((pair) => Math.sqrt(meanOfKnown(residualsOf(pair).map((value) => value * value))));
  return mean(misses.filter(Number.isFinite));
}
