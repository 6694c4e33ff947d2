// The end of a search: fresh seeds for the finalists, the plainest of those that cost alike, and its safe range.
import type { Settings } from "../../input/scenario/overrides.js";
import { type Axis, placesOf } from "../sweep/grid.js";
import { type Range, safeRanges } from "./range.js";
import type { Candidate, Referee } from "./referee.js";
import type { Search } from "./search.js";

/** A change that saves less than this is not worth a line in a diff. */
const WORTHWHILE = 1.005;
/** The safe range can turn up a cheaper neighbour, and so can that one's. It stops after this many. */
const MOST_MOVES = 3;

/** The place of today's value on each axis, or -1. */
export function homeOf(axes: Axis[], today: Settings): number[] {
  return axes.map(({ key, values }) =>
    values.findIndex((value) => value === undefined || JSON.stringify(value) === JSON.stringify(today[key])),
  );
}

export class Final {
  private failedFreshSeeds = 0;
  private readonly home: number[];

  constructor(
    private readonly axes: Axis[],
    private readonly todaysValues: Settings,
    private readonly search: Search,
    private readonly referee: Referee,
    private readonly seeds: number,
    private readonly allSeeds: number,
  ) {
    this.home = homeOf(axes, todaysValues);
  }

  /** If fresh seeds reject all that the search found, it goes on until the runner has done `untilRuns`. */
  async play(
    untilRuns: number,
  ): Promise<{ winner?: Candidate; ranges: Range[]; rangeSeeds: number; failedFreshSeeds: number }> {
    const { axes, todaysValues, search, referee, seeds } = this;
    let [winner, ranges]: [Candidate | undefined, Range[]] = [undefined, []];
    for (let moves = 0; moves < MOST_MOVES; moves++) {
      const cheapest = await this.cheapest(untilRuns);
      const next = cheapest && (await this.plainest(cheapest));
      if (!next || next === winner) break;
      winner = next;
      ranges = winner === referee.today ? [] : await safeRanges(winner, axes, todaysValues, search, referee, seeds);
    }
    // The last round may have rejected a neighbour. And if fresh seeds have overturned a verdict, they may do so again.
    const rangeSeeds = this.failedFreshSeeds > 0 ? this.allSeeds : seeds;
    if (winner && ranges.length > 0) ranges = await safeRanges(winner, axes, todaysValues, search, referee, rangeSeeds);
    return { winner, ranges, rangeSeeds, failedFreshSeeds: this.failedFreshSeeds };
  }

  private cost(candidate: Candidate): number {
    return this.referee.cost(candidate, this.allSeeds);
  }

  private async confirm(candidate: Candidate): Promise<boolean> {
    const { referee, allSeeds } = this;
    if (candidate.rejected) return false;
    await referee.advance(candidate, allSeeds, allSeeds, Infinity);
    if (!candidate.rejected) return true;
    this.failedFreshSeeds += +(candidate !== referee.today);
    return false;
  }

  private async cheapest(untilRuns: number): Promise<Candidate | undefined> {
    const { search } = this;
    for (let { finalists } = search; finalists.length > 0; { finalists } = search) {
      const held = await this.confirmAll(finalists);
      for (const candidate of finalists.filter(({ rejected }) => rejected)) search.regret(candidate);
      if (held[0]) return this.confirmed().sort((a, b) => this.cost(a) - this.cost(b))[0];
      // With the front runner out, points that looked too dear are in the race again.
      await search.resume(untilRuns);
    }
    return undefined;
  }

  private async confirmAll(candidates: Candidate[]): Promise<boolean[]> {
    // Today's policy runs on the fresh seeds in any case, as the measure of lost work, and so must be judged on them.
    await this.referee.complete(this.referee.today, this.allSeeds);
    await this.confirm(this.referee.today);
    return Promise.all(candidates.map((candidate) => this.confirm(candidate)));
  }

  private confirmed(): Candidate[] {
    return this.search.ranking.filter(({ trials }) => trials.length >= this.allSeeds);
  }

  /** Puts back each of today's values that makes next to no difference. */
  private async plainest(cheapest: Candidate): Promise<Candidate> {
    const { search, referee, seeds } = this;
    const willDo = async (other: Candidate): Promise<boolean> => {
      const within = (count: number, factor: number): boolean =>
        !other.rejected && referee.cost(other, count) <= referee.cost(cheapest, count) * factor;
      await referee.advance(other, 1, seeds, Infinity);
      if (!within(1, WORTHWHILE + search.gauge().noise) || !(await search.verify(other))) return false;
      return within(seeds, WORTHWHILE) && (await this.confirm(other)) && within(this.allSeeds, WORTHWHILE);
    };
    if (cheapest === referee.today || (await willDo(referee.today))) return referee.today;
    const changes = ({ point }: Candidate): number =>
      placesOf(this.axes, point).filter((place, axis) => place !== this.home[axis]).length;
    let [plain] = [cheapest, ...this.confirmed()]
      .filter((other) => other !== referee.today && this.cost(other) <= this.cost(cheapest) * WORTHWHILE)
      .sort((a, b) => changes(a) - changes(b));
    for (const [axis, place] of [...this.home.entries()].reverse()) {
      const other = search.moved(plain, axis, place);
      if (other && other !== plain && (await willDo(other))) plain = other;
    }
    return plain;
  }
}
