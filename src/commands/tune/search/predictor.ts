// Guesses at the points that have not been run, from those that have. It only orders the search: no answer rests on it.

import { countUp } from "../../../sim/statistics.js";
import { type Axis, gridSize, placesOf } from "../../../trials/grid.js";

const FITTING_ROUNDS = 8;
/** Draws the effect of a value that has seldom been tried toward that of its neighbours. */
const SMOOTHING = 0.3;
/** The weight of an even chance, against that of a run one step away, which is about 1. */
const DOUBT = 0.02;

export class GridPredictor {
  readonly places: number[][];
  private readonly weights: Float64Array;
  private readonly passes: Float64Array;
  private readonly values = new Map<number, number>();

  constructor(private readonly axes: Axis[]) {
    this.places = countUp(gridSize(axes)).map((point) => placesOf(axes, point));
    this.weights = new Float64Array(this.places.length);
    this.passes = new Float64Array(this.places.length);
  }

  /** Steps along the axes, with a long axis counted as ten steps. */
  private distance(a: number, b: number): number {
    const [from, to] = [this.places[a], this.places[b]];
    let steps = 0;
    for (let axis = 0; axis < from.length; axis++)
      steps += Math.abs(from[axis] - to[axis]) * Math.min(1, 10 / this.axes[axis].values.length);
    return steps;
  }

  learnVerdict(point: number, passed: boolean): void {
    for (let other = 0; other < this.places.length; other++) {
      const weight = Math.exp(1 - this.distance(point, other));
      this.weights[other] += weight;
      if (passed) this.passes[other] += weight;
    }
  }

  chanceOfPassing(point: number): number {
    return (this.passes[point] + DOUBT / 2) / (this.weights[point] + DOUBT);
  }

  learnValue(point: number, value: number): void {
    this.values.set(point, value);
  }

  /** Fits the values as a sum of one effect for each axis, and says how far off that typically is. */
  fit(): { predict: (point: number) => number; error: number } {
    const known = [...this.values];
    const centre = known.reduce((total, [, value]) => total + value, 0) / (known.length || 1);
    const effects = this.axes.map(({ values }) => values.map(() => 0));
    const predict = (point: number): number =>
      this.places[point].reduce((total, place, axis) => total + effects[axis][place], centre);
    for (let round = 0; round < FITTING_ROUNDS; round++) {
      effects.forEach((effect, axis) => {
        const [sums, counts] = [effect.map(() => 0), effect.map(() => 0)];
        for (const [point, value] of known) {
          const place = this.places[point][axis];
          sums[place] += value - predict(point) + effect[place];
          counts[place]++;
        }
        effect.forEach((own, place) => {
          const near =
            ((effect[place - 1] ?? effect[place + 1] ?? own) + (effect[place + 1] ?? effect[place - 1] ?? own)) / 2;
          effect[place] = (sums[place] + SMOOTHING * near) / (counts[place] + SMOOTHING);
        });
      });
    }
    const squares = known.reduce((total, [point, value]) => total + (value - predict(point)) ** 2, 0);
    return { predict, error: Math.sqrt(squares / (known.length || 1)) };
  }
}
