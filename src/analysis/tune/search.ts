// Looks for the cheapest acceptable point of a grid without running them all.
import { RandomStream } from "../../sim/random.js";
import { maxOf, mean, sum } from "../../sim/statistics.js";
import { type Axis, gridSize, placesOf, pointAt, settingsAt } from "../sweep/grid.js";
import type { Runner } from "../trials/runner.js";
import { countUp } from "../trials/score.js";
import type { Trial } from "../trials/trial.js";
import { Model } from "./model.js";
import type { Candidate, Referee } from "./referee.js";

/** Points are tried this many at a time, however many threads there are, so that the answer never depends on them. */
const ROUND = 8;
/** Even where the seeds agree, a first seed's cost is trusted no more closely than this. */
const LEAST_NOISE = 0.005;
/** The noise that is assumed until enough points have run on all the seeds. */
const LIKELY_NOISE = 0.015;
/** A run is stopped once it costs this many times the noise more than the best. */
const HOPELESS = 2.5;
const FINALISTS = 4;

export class Search {
  readonly tried = new Map<number, Candidate>();
  private readonly model: Model;
  /** Until something passes, the search goes by how near each point came. */
  private readonly misses: Model;

  constructor(
    private readonly axes: Axis[],
    private readonly referee: Referee,
    private readonly runner: Runner,
    private readonly seeds: number,
  ) {
    this.model = new Model(axes);
    this.misses = new Model(axes);
  }

  /** Those that have passed on all the seeds of the search, cheapest first. Today's policy wins a tie. */
  get ranking(): Candidate[] {
    return this.standing()
      .filter(({ trials }) => trials.length >= this.seeds)
      .sort((a, b) => this.referee.cost(a, this.seeds) - this.referee.cost(b, this.seeds));
  }

  /** The few that more seeds could show to be the cheapest. Of those that cost the very same, one will do. */
  get finalists(): Candidate[] {
    const costs = this.ranking.map((candidate) => this.referee.cost(candidate, this.seeds));
    const most = costs[0] * Math.exp(1.5 * this.gauge().noise);
    return this.ranking
      .filter((_, index) => costs[index] <= most && costs[index] !== costs[index - 1])
      .slice(0, FINALISTS);
  }

  /**
   * What the best would cost on the first seed, with the luck that is usual there, and how far a point's luck strays
   * from that, as a share. A policy that oscillates can stray by 5%.
   */
  gauge(): { bar: number | undefined; noise: number } {
    const { referee, seeds } = this;
    const all = [referee.today, ...this.tried.values()].filter(({ trials }) => trials.length >= seeds);
    const luck = [...new Set(all.map((each) => Math.log(referee.cost(each, 1) / referee.cost(each, seeds)) || 0))];
    const usual = mean(luck);
    const squares = sum(luck.map((each) => (each - usual) ** 2));
    const [best] = this.ranking;
    return {
      bar: best && referee.cost(best, seeds) * Math.exp(usual),
      noise: Math.max(LEAST_NOISE, Math.sqrt((squares + LIKELY_NOISE ** 2) / luck.length)),
    };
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

  /** Tries the most promising points until the runner has done this many runs, or none is left. */
  async explore(untilRuns: number): Promise<void> {
    await this.promote(0, Infinity);
    while (this.runner.runs < untilRuns) {
      const { bar, noise } = this.gauge();
      const ceiling = bar === undefined ? undefined : bar * Math.exp(HOPELESS * noise);
      const points = this.choose(bar, ceiling, noise);
      if (points.length === 0) return;
      await this.screen(points, ceiling);
    }
  }

  /** One more round, within this many runs in all. With nothing left that passes, or no limit, as many as it takes. */
  resume(untilRuns: number): Promise<void> {
    const once = this.ranking.length > 0 && untilRuns < Infinity;
    return this.explore(once ? Math.min(untilRuns, this.runner.runs + 1) : untilRuns);
  }

  /** A second chance for the points that may only have been unlucky on the first seed. */
  playOff(untilRuns: number): Promise<void> {
    return this.promote(HOPELESS, untilRuns);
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
      if (!dearerThan) this.model.learnVerdict(point, !rejected);
    }
    await this.promote(0, Infinity);
  }

  /** Gives the other seeds to each point that is within so many times the noise of the best, cheapest first. */
  private async promote(within: number, untilRuns: number): Promise<void> {
    const { referee } = this;
    const waiting = this.standing()
      .filter(({ trials }) => trials.length < this.seeds)
      .sort((a, b) => referee.cost(a, 1) - referee.cost(b, 1));
    for (const candidate of waiting) {
      const { bar = Infinity, noise } = this.gauge();
      const cost = referee.cost(candidate, 1);
      if (cost > bar * Math.exp(within * noise) || this.runner.runs >= untilRuns) return;
      // The very same cost means that the setting made no difference.
      if (this.ranking.some((other) => referee.cost(other, 1) === cost)) continue;
      if (!(await this.verify(candidate))) this.regret(candidate);
    }
  }

  private choose(bar: number | undefined, ceiling: number | undefined, noise: number): number[] {
    const { model } = this;
    const open = countUp(model.places.length).filter((point) => {
      const candidate = this.tried.get(point);
      // A point that was too dear comes back if the best has since been rejected.
      const dearerThan = candidate?.dearerThan?.cost ?? Infinity;
      return !candidate || (dearerThan < Infinity && dearerThan * Math.exp(noise) < (ceiling ?? Infinity));
    });
    const { predict, error } = (bar === undefined ? this.misses : model).fit();
    const spread = Math.max(0.01, error / 2);
    const promise = (point: number): number => {
      if (bar === undefined) return Math.exp(-predict(point)) * model.chanceOfPassing(point);
      // The saving to be expected, as a share: smooth, so that a point which looks a little dearer keeps a chance.
      const saving = spread * Math.log1p(Math.exp(Math.min(30, (Math.log(bar) - predict(point)) / spread)));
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
