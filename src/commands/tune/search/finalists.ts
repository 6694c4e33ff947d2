// The end of a search: fresh seeds for the finalists, the plainest of those that cost alike, and its neighbours.

import { savingOf } from "../chance.js";
import { type Neighbours, walksFrom } from "../safe-range.js";
import type { Candidate } from "./candidate.js";
import type { Evaluator } from "./evaluator.js";
import { rankingOf } from "./ranking.js";

/** One seed's cost is trusted no more closely than this. */
const NOISE = 0.015;
/** A search that can go on, up to a limit in the runner's simulated seconds. */
export interface Resumable {
  resume(limit: number): Promise<void>;
}

export interface FinalOptions {
  /** How many steps each way the neighbours of the winner are tried. */
  reach: number;
  /** How often the winner may be chosen anew. */
  moves: number;
  /** The place of today's value on each axis, or -1. */
  home: number[];
  allSeeds: number;
  /** If fresh seeds reject all that the searches found, they go on up to this limit. */
  limit: number;
  /** If it is set, today's policy stays unless another saves this share of its cost, and by more than chance. */
  leastSaving: number | undefined;
  /** A changed setting that saves less than this share of the cost is not worth a line in a diff. */
  leastGain: number;
  /** Whether a policy is cheaper than the base on each set of plausible values too. */
  savesOnAll: (candidate: Candidate) => Promise<boolean>;
  /** Whether to try putting each of today's values back. */
  simplifies: boolean;
}

export interface FinalResult {
  winner?: Candidate;
  walks: Neighbours[][];
  rangeSeeds: number;
}

export class Finalists {
  /** The finalists that passed the search and then failed. */
  failedFreshSeeds = 0;
  private readonly confirmed = new Set<Candidate>();

  constructor(
    private readonly evaluator: Evaluator,
    private readonly searches: Resumable[],
    private readonly options: FinalOptions,
  ) {}

  async play(): Promise<FinalResult> {
    const { evaluator } = this;
    const { reach, allSeeds, limit } = this.options;
    let winner = await this.settle();
    while (winner && !(await evaluator.upholds(winner, allSeeds))) {
      this.failedFreshSeeds++;
      for (const search of this.searches) await search.resume(limit);
      winner = await this.settle();
    }
    // The last round may have rejected a neighbour. And if fresh seeds have overturned a verdict, they may do so again.
    const rangeSeeds = this.failedFreshSeeds > 0 && reach > 1 ? allSeeds : evaluator.seeds;
    return { winner, walks: await this.around(winner, rangeSeeds), rangeSeeds };
  }

  /** The cheapest policy that has passed everything so far. */
  get leader(): Candidate | undefined {
    return this.standing().sort((a, b) => this.cost(a) - this.cost(b))[0];
  }

  private async around(centre: Candidate | undefined, seeds: number): Promise<Neighbours[][]> {
    const { reach } = this.options;
    return centre && reach > 0 ? walksFrom(centre, this.evaluator, reach, seeds) : [];
  }

  /** The winner's neighbours can turn up a cheaper policy, and so can that one's. */
  private async settle(): Promise<Candidate | undefined> {
    let winner: Candidate | undefined;
    for (let moves = 0; moves < this.options.moves; moves++) {
      const cheapest = await this.cheapest();
      const next = cheapest && (await this.plainest(cheapest));
      if (!next || next === winner) break;
      winner = next;
      await this.around(winner, this.evaluator.seeds);
    }
    return winner;
  }

  private cost(candidate: Candidate): number {
    return this.evaluator.cost(candidate, this.options.allSeeds);
  }

  private async confirm(candidate: Candidate): Promise<boolean> {
    if (candidate.rejected) return false;
    if (await this.evaluator.confirm(candidate, this.options.allSeeds)) this.confirmed.add(candidate);
    else this.failedFreshSeeds += +(candidate !== this.evaluator.base);
    return !candidate.rejected;
  }

  private async cheapest(): Promise<Candidate | undefined> {
    const { evaluator, searches } = this;
    const { allSeeds, limit } = this.options;
    for (;;) {
      const [finalist] = rankingOf(evaluator);
      if (!finalist) return undefined;
      // Today's policy runs on the fresh seeds in any case, as the measure of lost work, and so must be judged on them.
      await evaluator.complete(evaluator.base, allSeeds);
      if (await this.confirm(evaluator.base)) await evaluator.upholds(evaluator.base, allSeeds);
      if (await this.confirm(finalist)) return this.leader;
      // With the front runner out, points that looked too costly are in the race again.
      for (const search of searches) await search.resume(limit);
    }
  }

  private standing(): Candidate[] {
    return rankingOf(this.evaluator).filter((candidate) => this.confirmed.has(candidate));
  }

  /** Puts back each of today's values that makes next to no difference. */
  private async plainest(cheapest: Candidate): Promise<Candidate> {
    const { evaluator } = this;
    const { base, seeds } = evaluator;
    const { home, allSeeds, leastSaving, leastGain, savesOnAll, simplifies } = this.options;
    const isWithin = (other: Candidate, than: Candidate, count: number, noise = 0): boolean =>
      evaluator.cost(other, count) <=
      evaluator.cost(than, count) * (1 + noise) + leastGain * evaluator.cost(base, count);
    const willDo = async (other: Candidate, than: Candidate): Promise<boolean> => {
      await evaluator.advance(other, 1, seeds);
      if (other.rejected || !isWithin(other, than, 1, NOISE) || !(await evaluator.verify(other))) return false;
      return isWithin(other, than, seeds) && (await this.confirm(other)) && isWithin(other, than, allSeeds);
    };
    if (cheapest === base || (await willDo(base, cheapest))) return base;
    const changes = ({ places }: Candidate): number => places.filter((place, axis) => place !== home[axis]).length;
    let [plain] = [cheapest, ...this.standing()]
      .filter((other) => other !== base && isWithin(other, cheapest, allSeeds))
      .sort((a, b) => changes(a) - changes(b));
    for (const [axis, place] of simplifies ? [...home.entries()].reverse() : []) {
      const other = evaluator.moved(plain, axis, place);
      if (other && other !== plain && (await willDo(other, plain))) plain = other;
    }
    const saving = leastSaving !== undefined && !base.rejected && savingOf(evaluator, plain, base);
    return saving && (saving.mayBeChance || saving.mean < leastSaving || !(await savesOnAll(plain))) ? base : plain;
  }
}
