// How far each setting of a policy can move, alone, before it fails.
import type { Settings } from "../../input/scenario/overrides.js";
import { tidy } from "../../sim/statistics.js";
import { failureRateOf } from "./chance.js";
import { type Candidate, describeRejection } from "./search/candidate.js";
import type { Evaluator } from "./search/evaluator.js";

export interface SafeRange {
  key: string;
  value: unknown;
  /** The values next to it that pass too, and itself, in the order of the axis. `extraCost` is a share of the best cost. */
  safe: { value: unknown; extraCost: number }[];
  /** On each side, the nearest value that was seen to fail, by more than chance. With none, the range may go on. */
  unsafe: { value: unknown; why: string }[];
  /** The same for a value that failed on so few of the seeds that it may be as good as the winner. */
  uncertain: { value: unknown; why: string; seedsFailed: number; seeds: number }[];
  /** The values on both sides fail, so this one may pass only by luck. */
  knifeEdge: boolean;
}

/** One side of one axis, from the winner outwards. */
export interface Neighbours {
  passed: Candidate[];
  failed?: Candidate;
}

/** For each axis, the walks downwards and upwards, of up to `reach` steps. */
export function walksFrom(
  winner: Candidate,
  evaluator: Evaluator,
  reach: number,
  seeds: number,
): Promise<Neighbours[][]> {
  const walk = async (axis: number, step: number): Promise<Neighbours> => {
    const passed: Candidate[] = [];
    for (let place = winner.places[axis] + step; passed.length < reach; place += step) {
      const other = evaluator.moved(winner, axis, place);
      if (!other) break;
      if (await evaluator.verify(other)) await evaluator.advance(other, seeds, seeds);
      if (other.rejected) return { passed, failed: other };
      passed.push(other);
    }
    const beyond = evaluator.axes[axis].values.map((_, steps) =>
      evaluator.find(winner.places.with(axis, winner.places[axis] + step * (reach + 1 + steps))),
    );
    return { passed, failed: beyond.find((other) => other?.rejected) };
  };
  return Promise.all(winner.places.map((_, axis) => Promise.all([walk(axis, -1), walk(axis, 1)])));
}

export function safeRangesOf(
  winner: Candidate,
  walks: Neighbours[][],
  evaluator: Evaluator,
  today: Settings,
  seeds: number,
): Promise<SafeRange[]> {
  const cost = evaluator.cost(winner, seeds);
  const rangeOf = async (sides: Neighbours[], axis: number): Promise<SafeRange> => {
    const { key, values } = evaluator.axes[axis];
    const valueIn = ({ places }: Candidate): unknown =>
      values[places[axis]] === undefined ? today[key] : values[places[axis]];
    const range: SafeRange = {
      key,
      value: valueIn(winner),
      safe: [...sides[0].passed.toReversed(), winner, ...sides[1].passed].map((each) => ({
        value: valueIn(each),
        extraCost: cost > 0 ? tidy(evaluator.cost(each, seeds) / cost - 1) : 0,
      })),
      unsafe: [],
      uncertain: [],
      knifeEdge: sides.every(({ passed, failed }) => passed.length === 0 && failed),
    };
    for (const { failed: other } of sides) {
      if (!other?.rejected) continue;
      const { certain, failed, seeds: count } = await failureRateOf(evaluator, other, other.rejected, winner);
      const entry = { value: valueIn(other), why: describeRejection(other.rejected) };
      if (certain) range.unsafe.push(entry);
      else range.uncertain.push({ ...entry, seedsFailed: failed, seeds: count });
    }
    return range;
  };
  return Promise.all(walks.map(rangeOf));
}
