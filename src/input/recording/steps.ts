// A recording as a row of short steps, each with its pods and what they completed.

import type { Span } from "../../sim/span.js";
import { countUp, maxOf, sum } from "../../sim/statistics.js";
import { type Estimate, podsOf, type Recording } from "./recording.js";
import { meanOver, type Series, valueAt } from "./series.js";

export interface Step extends Span {
  pods: number;
  /** No pod has become ready lately, so none is still warming up. */
  steady: boolean;
  /** A second. */
  completions: number;
}

/** What one message or request takes on a pod that has warmed up. */
export interface Cost extends Estimate {
  /** How many times as much it takes on a new pod, roughly. */
  warmUpFactor: number;
}

export const FEWEST_STEPS = 5;
/** With fewer messages than this, chance alone moves their mean by several percent. */
export const ENOUGH_MESSAGES = 1000;
export const GUESSED_WARM_UP_SECONDS = 90;
/** A pod older than this is taken to be at full speed. */
const WARM_UP_SECONDS = 150;

export function stepsIn(recording: Recording, shortestSeconds = 0): Step[] {
  const { span, arrivals } = recording;
  const [depth, pods] = [recording.backlog ?? recording.visible, podsOf(recording)];
  const like = depth ?? arrivals ?? recording.completions ?? pods;
  if (!like) return [];
  const stepSeconds = like.stepSeconds * Math.max(1, Math.ceil(shortestSeconds / like.stepSeconds));
  return countUp(Math.floor((span.toSeconds - like.firstSeconds) / stepSeconds)).map((index) => {
    const [fromSeconds, toSeconds] = [index, index + 1].map((at) => like.firstSeconds + at * stepSeconds);
    // A counter of completions loses what a pod did after its last scrape. Arrivals less the growth in depth do not.
    const growth = depth ? (valueAt(depth, toSeconds) - valueAt(depth, fromSeconds)) / stepSeconds : 0;
    return {
      fromSeconds,
      toSeconds,
      pods: meanOver(pods, fromSeconds, toSeconds),
      completions: meanOver(arrivals ?? recording.completions, fromSeconds, toSeconds) - (arrivals ? growth : 0),
      steady: !pods || !grewIn(pods, fromSeconds - WARM_UP_SECONDS, toSeconds),
    };
  });
}

function grewIn(pods: Series, fromSeconds: number, toSeconds: number): boolean {
  for (let at = fromSeconds; at <= toSeconds; at += pods.stepSeconds)
    if (valueAt(pods, at + pods.stepSeconds) > valueAt(pods, at)) return true;
  return false;
}

export function countIn(steps: Step[]): number {
  return sum(steps.map(({ fromSeconds, toSeconds, completions }) => completions * (toSeconds - fromSeconds)));
}

export function preferablySteady(steps: Step[]): Step[] {
  const steady = steps.filter((step) => step.steady);
  return steady.length >= FEWEST_STEPS && countIn(steady) >= 0.1 * countIn(steps) ? steady : steps;
}

/** The factor that explains a mean cost of `ratio` times the steady one, if new pods speed up in a straight line. */
export function warmUpFactorOf(recording: Recording, steps: Step[], ratio: number): number {
  const byNewPods = steps.map(({ fromSeconds, pods, completions }) => {
    const added = pods - valueAt(podsOf(recording), fromSeconds - GUESSED_WARM_UP_SECONDS);
    return added > 0 ? (completions * added) / pods : 0;
  });
  const share = sum(byNewPods) / sum(steps.map(({ completions }) => completions));
  return share > 0.02 && ratio > 1.05 ? Math.min(5, 1 + (2 * (ratio - 1)) / share) : 1;
}

/** The most that one pod had of an amount that all share. */
export function peakPerPod(recording: Recording, amountIn: (step: Step) => number): number {
  return maxOf(
    stepsIn(recording).map((step) => (step.pods > 0 ? amountIn(step) / step.pods : 0)),
    0,
  );
}
