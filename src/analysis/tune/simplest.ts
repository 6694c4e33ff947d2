// Of the policies that cost about the same, the one that changes least.
import type { Settings } from "../../input/scenario/overrides.js";
import { type Axis, placesOf } from "../sweep/grid.js";
import type { Candidate, Referee } from "./referee.js";
import type { Search } from "./search.js";

/** A change that saves less than this is not worth a line in a diff. */
const WORTHWHILE = 1.005;
/** Dearer than this on the first seed, a policy is not given the others. */
const NEAR = 1.015;
const RIVALS = 3;

/** The place of today's value on each axis, or -1. */
export function homeOf(axes: Axis[], today: Settings): number[] {
  return axes.map(({ key, values }) =>
    values.findIndex((value) => value === undefined || JSON.stringify(value) === JSON.stringify(today[key])),
  );
}

export async function simplest(
  best: Candidate,
  axes: Axis[],
  home: number[],
  search: Search,
  referee: Referee,
  seeds: number,
): Promise<Candidate> {
  const { today } = referee;
  const most = referee.cost(best, seeds) * WORTHWHILE;
  if (!today.rejected && referee.cost(today, seeds) <= most) return today;
  const changes = ({ point }: Candidate): number =>
    placesOf(axes, point).filter((place, axis) => place !== home[axis]).length;
  const isNear = (other: Candidate): boolean =>
    !other.rejected && other.trials.length > 0 && referee.cost(other, 1) <= referee.cost(best, 1) * NEAR;
  const willDo = async (other: Candidate): Promise<boolean> =>
    isNear(other) && (await search.verify(other)) && referee.cost(other, seeds) <= most;

  let plain = best;
  const rivals = [...search.tried.values()]
    .filter((other) => isNear(other) && changes(other) < changes(best))
    .sort((a, b) => changes(a) - changes(b) || referee.cost(a, 1) - referee.cost(b, 1));
  for (const other of rivals.slice(0, RIVALS)) if (plain === best && (await willDo(other))) plain = other;
  for (const [axis, place] of [...home.entries()].reverse()) {
    const other = search.moved(plain, axis, place);
    if (!other || other === plain) continue;
    await referee.advance(other, 1, seeds, Infinity);
    if (await willDo(other)) plain = other;
  }
  return plain;
}
