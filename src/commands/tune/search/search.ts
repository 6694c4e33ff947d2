// Looks for the cheapest acceptable point of a grid without running them all.

import { RandomStream } from "../../../sim/random.js";
import { countUp } from "../../../sim/statistics.js";
import { type Axis, gridSize, placesOf, pointAt } from "../../../trials/grid.js";
import type { Candidate } from "./candidate.js";
import type { Evaluator } from "./evaluator.js";
import { GridPredictor } from "./predictor.js";
import { costToBeat, rankingOf, standing } from "./ranking.js";

/** Points are tried this many at a time, however many threads there are, so that the answer never depends on them. */
const ROUND = 8;
/** The points of the first look, for each axis. */
const SURVEY = 4;
export interface SearchOptions {
  /** The axes that it moves, by their places among the evaluator's. */
  free: number[];
  /** The place on every axis. The other axes stay there. */
  base: number[];
}

export class Search {
  private readonly axes: Axis[];
  private readonly model: GridPredictor;
  private readonly tried = new Set<number>();

  constructor(
    private readonly evaluator: Evaluator,
    private readonly options: SearchOptions,
  ) {
    this.axes = options.free.map((axis) => evaluator.axes[axis]);
    this.model = new GridPredictor(this.axes);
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
    await this.screen([...new Set(points)], false);
  }

  /** Starts from what is known of policies that were run elsewhere, with their costs multiplied by `factor`. */
  learnFrom(other: Evaluator, factor: number): void {
    for (const candidate of other.tried) {
      const point = this.pointOf(candidate);
      if (point === undefined) continue;
      this.learn(point, candidate, other, factor);
      if (other === this.evaluator) this.tried.add(point);
    }
  }

  /** Tries the most promising points until this much is spent, or none is left. */
  async explore(limit: number): Promise<void> {
    await this.verifyLeaders();
    while (this.spent < limit) {
      const best = costToBeat(this.evaluator);
      const points = this.choose(best);
      if (points.length === 0) return;
      await this.screen(points, best !== undefined);
    }
  }

  /** One more round, within the limit. With nothing left that passes, or no limit, as many as it takes. */
  resume(limit: number): Promise<void> {
    const once = rankingOf(this.evaluator).length > 0 && limit < Infinity;
    return this.explore(once ? Math.min(limit, this.spent + 1) : limit);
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

  private async screen(points: number[], mayStop: boolean): Promise<void> {
    const { evaluator } = this;
    const candidates = points.map((point) => evaluator.candidateAt(this.placesAt(point)));
    await Promise.all(candidates.map((candidate) => evaluator.advance(candidate, 1, evaluator.seeds, mayStop)));
    // A leader that the guards or the other seeds reject must not be learnt as a pass.
    await this.verifyLeaders();
    for (const [index, candidate] of candidates.entries()) {
      this.tried.add(points[index]);
      this.learn(points[index], candidate, evaluator, 1);
    }
  }

  private learn(point: number, candidate: Candidate, evaluator: Evaluator, factor: number): void {
    const { trials, rejected } = candidate;
    const cost = trials.length > 0 && evaluator.cost(candidate, 1);
    if (cost) this.model.learnValue(point, Math.log(cost * factor));
    this.model.learnVerdict(point, !rejected);
  }

  /** Verifies each point that looks cheaper than the best, cheapest first. */
  private async verifyLeaders(): Promise<void> {
    const { evaluator } = this;
    const waiting = standing(evaluator)
      .filter((candidate) => !evaluator.isVerified(candidate))
      .sort((a, b) => evaluator.cost(a, 1) - evaluator.cost(b, 1));
    for (const candidate of waiting) {
      const cost = evaluator.cost(candidate, 1);
      if (cost > (costToBeat(evaluator) ?? Infinity)) return;
      // The very same cost means that the setting made no difference.
      if (!rankingOf(evaluator).some((other) => evaluator.cost(other, 1) === cost)) await evaluator.verify(candidate);
    }
  }

  /** The points with the most saving to be expected. Until something passes, those that are likeliest to. */
  private choose(best: number | undefined): number[] {
    const { model } = this;
    const { predict, error } = model.fit();
    const spread = Math.max(0.01, error / 2);
    // Smooth, so that a point which looks a little more costly keeps a chance.
    const gain = (point: number): number =>
      best === undefined ? 1 : spread * Math.log1p(Math.exp(Math.min(30, (Math.log(best) - predict(point)) / spread)));
    return countUp(model.places.length)
      .filter((point) => !this.tried.has(point))
      .map((point) => ({ point, worth: gain(point) * model.chanceOfPassing(point) }))
      .sort((a, b) => b.worth - a.worth)
      .slice(0, ROUND)
      .map(({ point }) => point);
  }
}
