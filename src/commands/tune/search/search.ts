// Looks for the cheapest acceptable point of a grid without running them all.

import { RandomStream } from "../../../sim/random.js";
import { countUp } from "../../../sim/statistics.js";
import { type Axis, gridSize, placesOf, pointAt } from "../../../trials/grid.js";
import { type Candidate, guardOf } from "./candidate.js";
import type { Evaluator } from "./evaluator.js";
import { GridPredictor } from "./predictor.js";
import { costToBeat, missOf, rankingOf, standing } from "./ranking.js";

/** A run is stopped once it costs this many times the noise more than the best. */
const HOPELESS = 2.5;

/** Points are tried this many at a time, however many threads there are, so that the answer never depends on them. */
const ROUND = +(process.env.ROUND ?? 8);
/** The points of the first look, for each axis. */
const SURVEY = +(process.env.SURVEY ?? 3);
export const off = (name: string): boolean => (process.env.AB ?? "").split(",").includes(name);

export interface SearchOptions {
  /** The axes that it moves, by their places among the evaluator's. */
  free: number[];
  /** The place on every axis. The other axes stay there. */
  base: number[];
}

export class Search {
  private readonly axes: Axis[];
  private readonly model: GridPredictor;
  /** Until something passes, the search goes by how near each point came. */
  private readonly misses: GridPredictor;
  private readonly tried = new Map<number, Candidate>();

  constructor(
    private readonly evaluator: Evaluator,
    private readonly options: SearchOptions,
  ) {
    this.axes = options.free.map((axis) => evaluator.axes[axis]);
    this.model = new GridPredictor(this.axes);
    this.misses = new GridPredictor(this.axes);
  }

  /** A first look: points that cover each axis evenly. They run to their end, so that each teaches its cost. */
  async survey(): Promise<void> {
    const random = new RandomStream(1, "tune");
    const count = Math.min(gridSize(this.axes), SURVEY * Math.max(3, this.axes.length));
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
    const home = this.options.free.map((axis) => this.options.base[axis]);
    // Most often it is enough to move the first setting, the target, and that is the change to beat.
    const alone =
      off("alone") || home.slice(1).includes(-1)
        ? []
        : columns[0].map(([, place]) => pointAt(this.axes, home.with(0, place)));
    await this.screen([...new Set([...alone, ...points])], undefined);
  }

  /** Starts from what is known of policies that were run elsewhere, with their costs multiplied by `factor`. */
  learnFrom(other: Evaluator, factor: number): void {
    for (const candidate of other.tried) {
      const point = this.pointOf(candidate);
      if (point === undefined) continue;
      this.learn(point, candidate, other, factor);
      if (other === this.evaluator) this.tried.set(point, candidate);
    }
  }

  /** Tries the most promising points until this much is spent, or none is left. */
  async explore(limit: number): Promise<void> {
    await this.promote(0, Infinity);
    while (this.spent < limit) {
      const { bar, noise } = costToBeat(this.evaluator);
      const ceiling = bar === undefined ? undefined : off("ceiling") ? Infinity : bar * Math.exp(HOPELESS * noise);
      const points = this.choose(bar, ceiling, noise);
      if (points.length === 0) return;
      await this.screen(points, ceiling);
    }
  }

  /** One more round, within the limit. With nothing left that passes, or no limit, as many as it takes. */
  resume(limit: number): Promise<void> {
    const once = rankingOf(this.evaluator).length > 0 && limit < Infinity;
    if (once && off("resume")) return Promise.resolve();
    return this.explore(once ? Math.min(limit, this.spent + 1) : limit);
  }

  /** A second chance for the points that may only have been unlucky on the first seed. */
  playOff(limit: number): Promise<void> {
    return this.promote(off("playoff") ? 0 : HOPELESS, limit);
  }

  /** For a point that passed on its first seed and was rejected later. A guard's verdict outweighs that pass. */
  regret(candidate: Candidate): void {
    const point = this.pointOf(candidate);
    if (point !== undefined && !off("regret"))
      this.model.learnVerdict(point, false, guardOf(candidate.rejected) && !off("regret4") ? 4 : 1);
  }

  /** Limits are in the runner's simulated seconds. */
  private get spent(): number {
    return this.evaluator.experiment.runner.spent;
  }

  private placesAt(point: number): number[] {
    const { free, base } = this.options;
    const own = placesOf(this.axes, point);
    return base.map((place, axis) => own[free.indexOf(axis)] ?? place);
  }

  /** Undefined for a policy outside this grid. */
  private pointOf({ places }: Candidate): number | undefined {
    const { free, base } = this.options;
    if (places.length === 0 || places.some((place, axis) => place !== base[axis] && !free.includes(axis)))
      return undefined;
    return pointAt(
      this.axes,
      free.map((axis) => places[axis]),
    );
  }

  private async screen(points: number[], ceiling: number | undefined): Promise<void> {
    const { evaluator } = this;
    const candidates = points.map((point) => evaluator.candidateAt(this.placesAt(point)));
    await Promise.all(candidates.map((candidate) => evaluator.advance(candidate, 1, evaluator.seeds, ceiling)));
    for (const [index, candidate] of candidates.entries()) {
      this.tried.set(points[index], candidate);
      this.learn(points[index], candidate, evaluator, 1);
    }
    await this.promote(0, Infinity);
  }

  private learn(point: number, candidate: Candidate, evaluator: Evaluator, factor: number): void {
    const { trials, rejected, dearerThan } = candidate;
    const cost = trials.length > 0 ? evaluator.cost(candidate, 1) : dearerThan?.estimate;
    if (cost) this.model.learnValue(point, Math.log(cost * factor));
    if (trials.length > 0) this.misses.learnValue(point, Math.log1p(missOf(trials[0].outcomes)));
    if (!dearerThan) this.model.learnVerdict(point, !rejected);
  }

  /** Verifies each point that is within so many times the noise of the best, cheapest first. */
  private async promote(within: number, limit: number): Promise<void> {
    const { evaluator } = this;
    const waiting = standing(evaluator)
      .filter((candidate) => !evaluator.isVerified(candidate))
      .sort((a, b) => evaluator.cost(a, 1) - evaluator.cost(b, 1));
    for (const candidate of waiting) {
      const { bar = Infinity, noise } = costToBeat(evaluator);
      const cost = evaluator.cost(candidate, 1);
      if (cost > bar * Math.exp(within * noise) || this.spent >= limit) return;
      // The very same cost means that the setting made no difference.
      if (rankingOf(evaluator).some((other) => evaluator.cost(other, 1) === cost)) continue;
      if (!(await evaluator.verify(candidate))) this.regret(candidate);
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
      if (bar === undefined) return (off("misses") ? 1 : Math.exp(-predict(point))) * model.chanceOfPassing(point);
      // The saving to be expected, as a share: smooth, so that a point which looks a little dearer keeps a chance.
      const saving = spread * Math.log1p(Math.exp(Math.min(30, (Math.log(bar) - predict(point)) / spread)));
      return off("powers")
        ? saving * model.chanceOfPassing(point)
        : Math.sqrt(saving) * model.chanceOfPassing(point) ** 1.5;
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
      if (!off("spread")) for (const other of ranked) other.worth *= 1 - Math.exp(-model.distance(point, other.point));
      ranked.sort((a, b) => b.worth - a.worth);
    }
    return chosen;
  }
}
