// Rounds of runs, each drawn around the estimate of the round before.
import { inverse, Matrix } from "ml-matrix";
import { RandomStream } from "../../sim/random.js";
import { estimate, type Group, type Posterior, type Sample } from "./estimate.js";
import type { Cloud, Point, Space } from "./space.js";

/** Gives undefined for a point that cannot be run. No two calls have the same seed. */
export type Evaluate = (point: Point) => Promise<Float64Array | undefined>;

/** The widest that a round is drawn, in units of an axis. Over a wider range, the residuals are far from a plane. */
const WIDEST = 0.6;
/** A round is drawn this many times as wide as the estimate's uncertainty, so that slopes stand out from the noise. */
const WIDER = 2.5;
/** A step goes no farther than this many standard deviations of the last round. */
const LONGEST_STEP = 2.5;
const ROUNDS_KEPT = 4;

export class ValueSearch {
  private readonly rounds: Sample[][] = [];
  private readonly random = new RandomStream(1, "calibration");
  private drawn: Cloud;
  private next: Cloud;
  /** The best so far. Before the first round, it is the starting values with their doubt. */
  estimate: Cloud;

  constructor(
    private readonly space: Space,
    private readonly evaluate: Evaluate,
    readonly roundSize: number,
  ) {
    const centre = space.axes.map(() => 0);
    this.estimate = { centre, covariance: Matrix.eye(centre.length) };
    this.next = { centre, covariance: Matrix.eye(centre.length).mul(WIDEST ** 2) };
    this.drawn = this.next;
  }

  async round(groups: Group[]): Promise<void> {
    this.drawn = this.next;
    const points = this.space.draw(this.drawn, this.roundSize, this.random);
    const results = await Promise.all(points.map(this.evaluate));
    this.rounds.push(results.flatMap((residuals, index) => (residuals ? [{ point: points[index], residuals }] : [])));
    this.update(groups);
  }

  /** Estimates again from the runs that there are. */
  update(groups: Group[]): void {
    const samples = this.rounds.slice(-ROUNDS_KEPT).flat();
    if (samples.length < this.space.axes.length + 4 || groups.length === 0) {
      this.next = { ...this.drawn, covariance: Matrix.mul(this.drawn.covariance, 0.5) };
      return;
    }
    const found = estimate(samples, this.drawn, groups);
    const { centre: from, covariance } = this.drawn;
    const whole = Matrix.columnVector(this.within(found)).subColumnVector(from);
    const length = Math.sqrt(whole.transpose().mmul(inverse(covariance)).mmul(whole).get(0, 0));
    const step = whole.mul(Math.min(1, LONGEST_STEP / length));
    const centre = from.map((place, index) => place + step.get(index, 0));
    this.estimate = { centre, covariance: found.covariance };
    this.next = { centre, covariance: this.widthAfter(found, step) };
  }

  /** A value beyond its bounds would be drawn at the bound every time, and so show no slope. */
  private within(found: Posterior): Point {
    return this.space.likeliest(found, new Map(), false);
  }

  private widthAfter({ evidence, prior }: Posterior, step: Matrix): Matrix {
    const wanted = inverse(Matrix.div(evidence, WIDER ** 2).add(Matrix.eye(prior.rows).div(WIDEST ** 2)));
    // It narrows slowly, and not along the way that the estimate is still moving.
    const width = wanted.mul(0.6).add(Matrix.mul(this.drawn.covariance, 0.4)).add(step.mmul(step.transpose()).mul(0.2));
    for (const [index, axis] of this.space.axes.entries()) {
      if (!axis.whole) continue;
      // A whole number must go on meeting its neighbours, or nothing would show that they fit worse.
      const value = axis.valueAt(this.estimate.centre[index]);
      const lacking = (0.6 * (axis.placeOf(value + 1) - axis.placeOf(value))) ** 2 - width.get(index, index);
      const along = width.getColumnVector(index).div(width.get(index, index));
      if (lacking > 0) width.add(along.mmul(along.transpose()).mul(lacking));
    }
    return width;
  }
}
