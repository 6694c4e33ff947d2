// Where the search starts: from what the recording shows directly, and from the best of a few usual values.

import { minBy } from "es-toolkit";
import { mean } from "../../sim/statistics.js";
import { INPUTS } from "./inputs.js";
import { measure, type RecordedPiece, withinPossible } from "./measure.js";
import { missOf, type Run, type Runs } from "./runs.js";
import { Space, type Values } from "./space.js";
import type { Unknown } from "./unknowns.js";

/** A usual value is taken if the model misses by at most this share of what it did. */
const CLEARLY_BETTER = 0.9;
const SEEDS = 2;

/** `before` are runs of the scenario's own values. */
export async function startingSpace(guessed: Unknown[], runs: Runs, before: Run[]): Promise<Space> {
  const evidence = evidenceIn(runs, before[0]);
  const unknowns = withinPossible(guessed, evidence);
  const missIn = (some: Run[]): number =>
    some.length > 0 ? mean(some.map((run) => missOf(runs.pairsIn(run, "fitted")))) : Infinity;
  const tried = async (values: Values, usual?: Values): Promise<{ space: Space; miss: number }> => {
    const space = new Space(unknowns, values, usual);
    return { space, miss: missIn(await runs.several(space.valuesAt(space.axes.map(() => 0)), SEEDS, true)) };
  };
  const measured = measure(unknowns, evidence);
  let best = await tried(measured);
  // A measurement rests on assumptions, such as that every pod works. If it does much worse than the guess, one is wrong.
  const isWrong = best.miss > 1.5 * missIn(before);
  if (isWrong) best = await tried(new Map());
  const given: Values = new Map();
  for (const { id, name, low, high } of unknowns) {
    if (name === "via.delay" && measured.has(id) && !isWrong) continue;
    const values = (INPUTS[name].tries ?? []).filter((value) => value >= low && value <= high);
    const all = await Promise.all(
      values.map(async (value) => {
        const usual: Values = new Map([...given, [id, value]]);
        return { value, ...(await tried(measure(unknowns, evidence, usual), usual)) };
      }),
    );
    const least = minBy(all, ({ miss }) => miss);
    if (!least || least.miss > CLEARLY_BETTER * best.miss) continue;
    best = least;
    given.set(id, least.value);
  }
  return best.space;
}

function evidenceIn({ pieces }: Runs, { results }: Run): RecordedPiece[] {
  return pieces.flatMap(({ comparison: { scenario, samples, bins }, firstHeldBin }, index) => {
    const untilSeconds = bins.fromSeconds + firstHeldBin * bins.binSeconds;
    return firstHeldBin > 0 ? [{ scenario, samples, timeline: results[index].targets[0].timeline, untilSeconds }] : [];
  });
}
