// The space that is searched. Each unknown is an axis on a logarithmic scale, on which the starting value is 0 and
// a guess is typically off by 1.
import { CholeskyDecomposition, Matrix } from "ml-matrix";
import type { RandomStream } from "../../sim/random.js";
import { normalQuantile } from "../../sim/statistics.js";
import { INPUTS } from "./inputs.js";
import type { Unknown } from "./unknowns.js";

export type Point = number[];

/** A normal distribution of points. */
export interface Cloud {
  centre: Point;
  covariance: Matrix;
}

/** Values by the unknown's id. */
export type Values = Map<string, number>;

/** A value that the recording shows directly is off by no more than about this, on the logarithmic scale. */
const MEASURED_DOUBT = 0.4;

class UnknownAxis {
  readonly whole: boolean;
  /** The length of one unit of the axis, on the logarithmic scale. */
  readonly doubt: number;
  private readonly small: number;
  private readonly origin: number;

  constructor(
    readonly unknown: Unknown,
    readonly measured: number | undefined,
  ) {
    const { name, unit, assumed, stated = assumed, low, high, bounded } = unknown;
    const { doubt, small = 0, usual = low } = INPUTS[name];
    this.whole = unit === "count";
    this.small = small || (low > 0 ? 0 : high / 100);
    const [least, most] = [low, high].map((value) => Math.log(value + this.small));
    const start = Math.log((measured ?? (stated === 0 && INPUTS[name].usual ? usual : (stated ?? usual))) + this.small);
    this.origin =
      bounded && !(start > least && start < most) ? (least + most) / 2 : Math.min(most, Math.max(least, start));
    this.doubt = measured !== undefined ? Math.min(doubt, MEASURED_DOUBT) : bounded ? (most - least) / 3 || 1 : doubt;
  }

  placeOf(value: number): number {
    return (Math.log(value + this.small) - this.origin) / this.doubt;
  }

  /** The nearest value that a scenario can have, with no more digits than are worth writing. */
  valueAt(place: number): number {
    const { low, high } = this.unknown;
    const value = Math.exp(this.origin + place * this.doubt) - this.small;
    return Math.min(high, Math.max(low, this.whole ? Math.round(value) : Number(value.toPrecision(3))));
  }

  within(place: number): number {
    return Math.min(this.placeOf(this.unknown.high), Math.max(this.placeOf(this.unknown.low), place));
  }
}

export class Space {
  /** Whole numbers come first, so that the others can make up for their rounding. */
  readonly axes: UnknownAxis[];

  /** Of the values to start from, those in `tried` only fitted best among a few. */
  constructor(
    unknowns: Unknown[],
    measured: Values,
    readonly tried: Values = new Map(),
  ) {
    const axes = unknowns.map((unknown) => new UnknownAxis(unknown, measured.get(unknown.id)));
    this.axes = axes.toSorted((a, b) => +b.whole - +a.whole);
  }

  valuesAt(point: Point): Values {
    return new Map(this.axes.map((axis, index) => [axis.unknown.id, axis.valueAt(point[index])]));
  }

  /** The cloud, with each metric's delay in doubt by this much more, either way. */
  withLooserDelays({ centre, covariance }: Cloud, seconds: number): Cloud {
    const variances = this.axes.map((axis, index) => {
      const value = axis.valueAt(centre[index]);
      return axis.unknown.name === "via.delay" ? ((axis.placeOf(value + seconds) - axis.placeOf(value)) / 2) ** 2 : 0;
    });
    return { centre, covariance: Matrix.add(covariance, Matrix.diag(variances)) };
  }

  /** Points of the cloud that a scenario can have, in opposite pairs. */
  draw(cloud: Cloud, count: number, random: RandomStream): Point[] {
    const pairs = Array.from({ length: Math.ceil(count / 2) }, () =>
      this.axes.map(() => normalQuantile(random.uniform())),
    );
    return pairs
      .flatMap((normal) => [normal, normal.map((value) => -value)])
      .map((normal) => this.pointOf(cloud, normal));
  }

  /** The likeliest point that a scenario can have. It has the `fixed` values, by id, where there are any. */
  likeliest(cloud: Cloud, fixed: Values, rounded = true): Point {
    const { axes } = this;
    let { centre, covariance } = cloud;
    const done = new Set<number>();
    for (;;) {
      const first = axes.findIndex(
        (axis, index) =>
          !done.has(index) &&
          ((rounded && axis.whole) || fixed.has(axis.unknown.id) || axis.within(centre[index]) !== centre[index]),
      );
      if (first < 0) return centre;
      const axis = axes[first];
      const place = axis.placeOf(fixed.get(axis.unknown.id) ?? axis.valueAt(centre[first]));
      const along = Matrix.div(covariance.getColumnVector(first), covariance.get(first, first));
      const shift = place - centre[first];
      centre = centre.map((value, index) => value + along.get(index, 0) * shift);
      covariance = Matrix.sub(covariance, along.mmul(covariance.getRowVector(first)));
      done.add(first);
    }
  }

  private pointOf({ centre, covariance }: Cloud, normal: number[]): Point {
    const symmetric = Matrix.add(covariance, covariance.transpose()).div(2);
    const factor = new CholeskyDecomposition(symmetric).lowerTriangularMatrix;
    const taken: number[] = [];
    return this.axes.map((axis, row) => {
      const given = taken.reduce((total, value, column) => total + factor.get(row, column) * value, centre[row]);
      const place = axis.placeOf(axis.valueAt(given + factor.get(row, row) * normal[row]));
      taken.push((place - given) / factor.get(row, row));
      return place;
    });
  }
}
