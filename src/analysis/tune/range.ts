// How far each setting of a policy can move, alone, before it fails.
import type { Settings } from "../../input/scenario/overrides.js";
import { tidy } from "../../sim/statistics.js";
import { type Axis, placesOf } from "../sweep/grid.js";
import type { Candidate, Referee } from "./referee.js";
import type { Search } from "./search.js";

export interface Range {
  key: string;
  value: unknown;
  /** The values next to it that pass too, and itself, in the order of the axis. `extraCost` is a share of the best cost. */
  safe: { value: unknown; extraCost: number }[];
  /** The values just outside those that were seen to fail. Where there is none, the range may go on. */
  unsafe: { value: unknown; why: string }[];
  /** The values on both sides fail, so this one may pass only by luck. */
  knifeEdge: boolean;
}

const REACH = 2;

export function safeRanges(
  winner: Candidate,
  axes: Axis[],
  today: Settings,
  search: Search,
  referee: Referee,
  seeds: number,
): Promise<Range[]> {
  const cost = referee.cost(winner, seeds);
  const rangeOf = async (centre: number, axis: number): Promise<Range> => {
    const { key, values } = axes[axis];
    const valueAt = (place: number): unknown => (values[place] === undefined ? today[key] : values[place]);
    const walk = async (step: number): Promise<Pick<Range, "safe" | "unsafe">> => {
      const safe: Range["safe"] = [];
      for (let place = centre + step; safe.length < REACH; place += step) {
        const other = search.moved(winner, axis, place);
        if (!other) break;
        const value = valueAt(place);
        if (await search.verify(other)) await referee.advance(other, seeds, seeds, Infinity);
        if (other.rejected) return { safe, unsafe: [{ value, why: other.rejected }] };
        safe.push({ value, extraCost: cost > 0 ? tidy(referee.cost(other, seeds) / cost - 1) : 0 });
      }
      return { safe, unsafe: [] };
    };
    const [below, above] = await Promise.all([walk(-1), walk(1)]);
    return {
      key,
      value: valueAt(centre),
      safe: [...below.safe.reverse(), { value: valueAt(centre), extraCost: 0 }, ...above.safe],
      unsafe: [...below.unsafe, ...above.unsafe],
      knifeEdge: [below, above].every(({ safe, unsafe }) => safe.length === 0 && unsafe.length > 0),
    };
  };
  return Promise.all(placesOf(axes, winner.point).map(rangeOf));
}
