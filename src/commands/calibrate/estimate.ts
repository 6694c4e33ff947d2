// What a set of runs says about the unknowns.
//
// A run is noisy, so no single one gives a slope. The residuals are regressed on the unknowns over many runs, and a
// Gauss-Newton step is taken on that plane. Neighbouring residuals are far from independent, so the step's uncertainty
// is not read from their number: each run is treated as a stand-in for the recording, and shows how far chance alone
// would move the answer. This is the method of simulated moments, with a sandwich covariance.
import { inverse, Matrix } from "ml-matrix";
import { sum } from "../../sim/statistics.js";
import type { Cloud, Point } from "./space.js";

export interface Sample {
  point: Point;
  residuals: Float64Array;
}

/** Residuals of one series in one recording, which tend to be off together. */
export type Group = number[];

/** No model follows a real system more closely than this, in one bin, or in the level of a whole series. */
const BIN_ERROR = 0.03;
const LEVEL_ERROR = 0.02;
/** Where the model misses, it does so for about this many bins on end. */
const MISS_BINS = 3;
/** A residual of this many standard deviations counts half. */
const OUTLIER = 4;
const PASSES = 4;

export interface Posterior extends Cloud {
  /** What the recording alone says, and what the starting values say: each is the inverse of a covariance. */
  evidence: Matrix;
  prior: Matrix;
}

/** `drawn` is the cloud that the latest samples came from. Only the residuals in `groups` count. */
export function estimate(samples: Sample[], drawn: Cloud, groups: Group[]): Posterior {
  const { level, slopes, noise, variances, slopeNoise } = planeThrough(samples, drawn, groups.flat());
  const centre = Matrix.columnVector(drawn.centre);
  const spans = groups.map((group, index) => ({
    from: sum(groups.slice(0, index).map(({ length }) => length)),
    count: group.length,
  }));
  let step = Matrix.zeros(centre.rows, 1);
  for (let pass = 1; ; pass++) {
    const left = step.transpose().mmul(slopes).add(level).getRow(0);
    const parts = spans.map(({ from, count }) =>
      weigh(left.slice(from, from + count), variances.slice(from, from + count)),
    );
    const weights = parts.flatMap((part) => part.weights);
    const weighted = slopes.clone().mulRowVector(weights);
    // Noise in the slopes adds to their squares, and would pass for evidence.
    const spurious = Matrix.mul(slopeNoise, sum(weights.map((weight, bin) => weight * variances[bin])));
    const response = weighted.mmul(slopes.transpose()).sub(spurious);
    const byChance = weighted.mmul(noise.transpose());
    const byMisses = weighted
      .clone()
      .mulRowVector(parts.flatMap(({ weights: own, miss }) => own.map(() => Math.sqrt(MISS_BINS * miss))));
    const byLevel = new Matrix(
      weighted
        .to2DArray()
        .map((row) => spans.map(({ from, count }) => LEVEL_ERROR * sum(row.slice(from, from + count)))),
    );
    const scatter = [byChance, byMisses, byLevel].reduce(
      (total, part) => total.add(part.mmul(part.transpose())),
      Matrix.eye(centre.rows).mul(1e-6),
    );
    const gain = response.mmul(inverse(scatter));
    const evidence = gain.mmul(response);
    // A guess that is far off counts for less, as with Student's t.
    const prior = Matrix.diag(
      Matrix.add(centre, step)
        .getColumn(0)
        .map((place) => 1 / (1 + (place * place) / 5)),
    );
    const covariance = inverse(Matrix.add(evidence, prior));
    step = covariance.mmul(gain.mmul(weighted.mmul(level.transpose())).add(prior.mmul(centre))).neg();
    if (pass === PASSES) return { centre: Matrix.add(centre, step).getColumn(0), covariance, evidence, prior };
  }
}

/** `miss` is the variance of one series' residuals beyond what chance explains. */
function weigh(residuals: number[], variances: number[]): { weights: number[]; miss: number } {
  const usual = sum(variances) / variances.length;
  const miss = BIN_ERROR ** 2 + Math.max(0, sum(residuals.map((value) => value * value)) / residuals.length - usual);
  const weights = residuals.map((value, bin) => 1 / ((variances[bin] + usual) / 2 + miss + (value / OUTLIER) ** 2));
  return { weights, miss };
}

interface Plane {
  /** The residuals at the centre, as a row, and their slope along each axis, as a row each. */
  level: Matrix;
  slopes: Matrix;
  /** Each sample's distance from the plane, scaled so that the squares of a column add up to its variance. */
  noise: Matrix;
  variances: number[];
  /** The covariance of the slopes of a residual whose variance is 1. */
  slopeNoise: Matrix;
}

/** Weighted least squares. Samples from earlier and wider clouds count less, the farther out they lie. */
function planeThrough(samples: Sample[], { centre, covariance }: Cloud, columns: number[]): Plane {
  const size = centre.length;
  const offsets = new Matrix(samples.map(({ point }) => point)).subRowVector(centre);
  const distances = offsets.mmul(inverse(covariance)).mul(offsets).sum("row");
  const raw = distances.map((squared) => (1 + squared / (3 * size)) ** -3);
  const weights = raw.map((weight) => weight / sum(raw));
  const design = offsets.clone().addColumn(size, new Array(samples.length).fill(1));
  const weighted = design.transpose().mulRowVector(weights);
  const solver = inverse(weighted.mmul(design).add(Matrix.eye(size + 1).mul(1e-6))).mmul(weighted);
  const residuals = new Matrix(samples.map((sample) => columns.map((column) => sample.residuals[column] || 0)));
  const fitted = solver.mmul(residuals);
  const freedom = Math.max(0.1, 1 - (size + 1) * sum(weights.map((weight) => weight * weight)));
  const noise = residuals
    .sub(design.mmul(fitted))
    .mulColumnVector(weights.map((weight) => Math.sqrt(weight / freedom)));
  return {
    level: fitted.getRowVector(size),
    slopes: fitted.removeRow(size),
    noise,
    variances: Matrix.mul(noise, noise).sum("column"),
    slopeNoise: solver.mmul(solver.transpose()).subMatrix(0, size - 1, 0, size - 1),
  };
}
