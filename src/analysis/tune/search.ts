// Looks for the cheapest acceptable point of a grid without running them all.
import { RandomStream } from "../../sim/random.js";
import { maxOf } from "../../sim/statistics.js";
import type { Pool } from "../pool/pool.js";
import { countUp } from "../pool/score.js";
import type { Trial } from "../pool/trial.js";
import { type Axis, gridSize, placesOf, pointAt, settingsAt } from "../sweep/grid.js";
import { Model } from "./model.js";
import type { Candidate, Referee } from "./referee.js";

/** Points are tried this many at a time, however many threads there are, so that the answer never depends on them. */
const ROUND = 8;
/** A point that costs this much more than the best on the first seed will not be cheaper over all of them. */
const COST_MARGIN = 1.02;
/** Closer than this on the first seed, the other seeds may reverse the order. */
const TIE = 1.004;

export class Search {
  readonly tried = new Map<number, Candidate>();
  private readonly model: Model;
  /** Until something passes, the search goes by how near each point came. */
  private readonly misses: Model;

  constructor(
    private readonly axes: Axis[],
    private readonly referee: Referee,
    private readonly pool: Pool,
    private readonly seeds: number,
  ) {
    this.model = new Model(axes);
    this.misses = new Model(axes);
  }

  /** The cheapest that has passed on all the seeds of the search. Today's policy wins a tie. */
  get best(): Candidate | undefined {
    return this.standing()
      .filter(({ trials }) => trials.length >= this.seeds)
      .sort((a, b) => this.referee.cost(a, this.seeds) - this.referee.cost(b, this.seeds))[0];
  }

  candidateAt(point: number): Candidate {
    const candidate = this.tried.get(point) ?? { point, settings: settingsAt(this.axes, point), trials: [] };
    this.tried.set(point, candidate);
    return candidate;
  }

  /** The same point with one setting moved. Undefined past the end of the axis. */
  moved({ point }: Candidate, axis: number, place: number): Candidate | undefined {
    if (place < 0 || place >= this.axes[axis].values.length) return undefined;
    return this.candidateAt(pointAt(this.axes, placesOf(this.axes, point).with(axis, place)));
  }

  /** A first look: points that cover each axis evenly. They run to their end, so that each teaches its cost. */
  async survey(home: number[]): Promise<void> {
    const random = new RandomStream(1, "tune");
    const count = Math.min(gridSize(this.axes), Math.max(12, 4 * this.axes.length));
    const columns = this.axes.map(({ values }) =>
      countUp(count)
        .map((row) => [random.uniform(), Math.round((row * (values.length - 1)) / Math.max(1, count - 1))])
        .sort(([a], [b]) => a - b),
    );
    const points = countUp(count).map((row) =>
      pointAt(
        this.axes,
        columns.map((column) => column[row][1]),
      ),
    );
    // Most often it is enough to move the first setting, the target, and that is the change to beat.
    const alone = home.slice(1).includes(-1)
      ? []
      : columns[0].map(([, place]) => pointAt(this.axes, home.with(0, place)));
    await this.screen([...new Set([...alone, ...points])], undefined);
  }

  /** Tries the most promising points until the pool has done this many runs, or none is left. */
  async explore(untilRuns: number): Promise<void> {
    await this.promote();
    while (this.pool.runs < untilRuns) {
      const { best } = this;
      const ceiling = best && this.referee.cost(best, 1) * COST_MARGIN;
      const points = this.choose(ceiling);
      if (points.length === 0) return;
      await this.screen(points, ceiling);
    }
  }

  /** Runs a candidate on all the seeds of the search, unless it fails first. */
  async verify(candidate: Candidate): Promise<boolean> {
    await this.referee.advance(candidate, this.seeds, this.seeds, Infinity);
    return !candidate.rejected;
  }

  /** For a point that passed on its first seed and was later found wanting. */
  regret({ point }: Candidate): void {
    if (point >= 0) this.model.learnVerdict(point, false);
  }

  private standing(): Candidate[] {
    return [this.referee.today, ...this.tried.values()].filter(
      ({ rejected, trials }) => !rejected && trials.length > 0,
    );
  }

  private async screen(points: number[], ceiling: number | undefined): Promise<void> {
    const candidates = points.map((point) => this.candidateAt(point));
    await Promise.all(candidates.map((candidate) => this.referee.advance(candidate, 1, this.seeds, ceiling)));
    for (const candidate of candidates) {
      const { point, trials, rejected, dearerThan } = candidate;
      const cost = trials.length > 0 ? this.referee.cost(candidate, 1) : dearerThan?.estimate;
      if (cost) this.model.learnValue(point, Math.log(cost));
      if (trials.length > 0) this.misses.learnValue(point, Math.log1p(missOf(trials[0].outcomes)));
      this.model.learnVerdict(point, !rejected);
    }
    await this.promote();
  }

  /** Gives the other seeds to each point that looks cheaper than the best, cheapest first. */
  private async promote(): Promise<void> {
    const { referee } = this;
    const waiting = this.standing()
      .filter(({ trials }) => trials.length < this.seeds)
      .sort((a, b) => referee.cost(a, 1) - referee.cost(b, 1));
    for (const candidate of waiting) {
      const { best } = this;
      const ratio = best ? referee.cost(candidate, 1) / referee.cost(best, 1) : 0;
      if (ratio > TIE) return;
      // The very same cost means that the setting made no difference.
      if (ratio !== 1 && !(await this.verify(candidate))) this.regret(candidate);
    }
  }

  private choose(ceiling: number | undefined): number[] {
    const { model } = this;
    const open = countUp(model.places.length).filter((point) => {
      const candidate = this.tried.get(point);
      // A point that was too dear comes back if the best has since been rejected.
      return !candidate || (candidate.dearerThan && candidate.dearerThan.cost * COST_MARGIN < (ceiling ?? Infinity));
    });
    const { predict, error } = (ceiling === undefined ? this.misses : model).fit();
    const spread = Math.max(0.01, error / 2);
    const promise = (point: number): number => {
      if (ceiling === undefined) return Math.exp(-predict(point)) * model.chanceOfPassing(point);
      // The saving to be expected, as a share: smooth, so that a point which looks a little dearer keeps a chance.
      const saving =
        spread * Math.log1p(Math.exp(Math.min(30, (Math.log(ceiling / COST_MARGIN) - predict(point)) / spread)));
      return Math.sqrt(saving) * model.chanceOfPassing(point) ** 1.5;
    };
    const ranked = open
      .map((point) => ({ point, worth: promise(point) }))
      .sort((a, b) => b.worth - a.worth)
      .slice(0, 20 * ROUND);
    const chosen: number[] = [];
    while (chosen.length < ROUND && ranked.length > 0) {
      const [{ point }] = ranked.splice(0, 1);
      chosen.push(point);
      // Neighbours would mostly teach the same thing.
      for (const other of ranked) other.worth *= 1 - Math.exp(-model.distance(point, other.point));
      ranked.sort((a, b) => b.worth - a.worth);
    }
    return chosen;
  }
}

/** The widest miss of an expectation, as a share of its bound. */
export function missOf(outcomes: Trial["outcomes"]): number {
  const misses = outcomes.map(({ passed, actual, bound }) =>
    passed ? 0 : actual === null ? 1e6 : Math.abs(actual - bound) / (Math.abs(bound) || 1) + 1e-6,
  );
  return maxOf(misses, 0);
}
