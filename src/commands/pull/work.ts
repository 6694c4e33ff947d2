// Measures what one message or request costs, as far as the recording shows it.

import type { Setup } from "../../input/manifest/setup.js";
import { meanOver, type Series, valueAt } from "../../input/recording/series.js";
import { maxOf, mean, minOf, quantile, sum } from "../../sim/statistics.js";
import { type ClusterHistory, podsOf } from "../../sources/prometheus/history.js";
import { coresOf } from "./cpu.js";
import { depthsOf } from "./load.js";
import type { Stated } from "./settings.js";

/** `measured` is false for a figure that rests on a guess, or on too little data. */
export interface PulledValue {
  value: number;
  measured: boolean;
}

/** What one message or request takes on a pod that has warmed up. */
export interface Cost extends PulledValue {
  /** How many times as much it takes on a new pod, roughly. */
  warmUpFactor?: number;
}

export interface CpuUse {
  /** Unset if the load is not known apart from the CPU. */
  coreSecondsEach?: Cost;
  idleCores: number;
}

/** One stretch of the recording. */
interface Step {
  fromSeconds: number;
  toSeconds: number;
  pods: number;
  /** No pod has become ready lately, so none is still warming up. */
  steady: boolean;
  /** A second. */
  completions: number;
}

export const GUESSED_WARM_UP_SECONDS = 90;
/** A pod older than this is taken to be at full speed. */
const WARM_UP_SECONDS = 150;
const USUALLY_BUSY = 0.7;
const CPU_STEP_SECONDS = 60;
const FEWEST_STEPS = 5;
/** With fewer messages than this, chance alone moves their mean by several percent. */
const ENOUGH_MESSAGES = 1000;
/** The largest standard error of a figure that counts as measured, as a share of it. */
const PRECISION = 0.03;
const CLEAR_DIFFERENCE = 0.12;

export class WorkMeter {
  private readonly depths: ReturnType<typeof depthsOf>;
  private readonly pods: Series;

  constructor(
    private readonly history: ClusterHistory,
    private readonly setup: Setup,
    private readonly arrivals: Series | undefined,
  ) {
    this.depths = depthsOf(history, setup);
    this.pods = podsOf(history);
  }

  /** How many messages one pod holds, at work or prefetched. Every pod is full while messages wait in the queue. */
  heldByOnePod(): PulledValue | undefined {
    const { inFlight, visible } = this.depths;
    if (!inFlight) return undefined;
    const steps = this.steps().filter(({ pods }) => pods > 0);
    const heldIn = (some: Step[]): number[] =>
      some.map(({ fromSeconds, pods }) => valueAt(inFlight, fromSeconds) / pods);
    const full = heldIn(steps.filter(({ fromSeconds, pods }) => valueAt(visible, fromSeconds) > pods));
    const value = Math.max(
      1,
      full.length > 0 ? Math.round(quantile(full, 0.5)) : Math.ceil(quantile(heldIn(steps), 0.95)) || 1,
    );
    const agreeing = full.filter((held) => Math.abs(held - value) < 0.01).length;
    return { value, measured: agreeing >= Math.max(FEWEST_STEPS, full.length / 2) };
  }

  /** Little's law: the mean number being worked on, over the rate at which they complete. */
  messageSeconds(concurrency: PulledValue, prefetch: PulledValue): Cost | undefined {
    const { inFlight, visible, backlog } = this.depths;
    const { partitions = Infinity } = this.history.traffic;
    const slotsIn = ({ pods }: Step): number => Math.min(pods, partitions) * concurrency.value;
    const waiting = visible ?? backlog;
    const isFull = (step: Step): boolean => {
      // Kafka's lag also holds what was done since the last commit.
      const least = 2 * slotsIn(step) + (visible ? 0 : 10 * step.completions);
      return [step.fromSeconds, step.toSeconds].every((seconds) => valueAt(waiting, seconds) > least);
    };
    const all = this.steps().filter(({ completions }) => Number.isFinite(completions));
    const full = all.filter(isFull);
    const busyIn = (step: Step): number => {
      const held = mean([step.fromSeconds, step.toSeconds].map((seconds) => valueAt(inFlight ?? backlog, seconds)));
      if (inFlight) return prefetch.value === 0 ? held : Math.min(held, slotsIn(step));
      // Where the backlog is more than the slots and yet no queue stands, the pods are keeping up.
      return isFull(step) ? slotsIn(step) : Math.min(held, USUALLY_BUSY * slotsIn(step));
    };
    const usable = (inFlight || full.length < FEWEST_STEPS ? all : full).filter((step) =>
      Number.isFinite(busyIn(step)),
    );
    const littlesLaw = (some: Step[]): number =>
      sum(some.map(busyIn)) / sum(some.map(({ completions }) => completions));
    // A long job spans many steps, so its start and its end would fall on different sides of a selection.
    const short = littlesLaw(usable) < (waiting?.stepSeconds ?? 0) / 4;
    const warmsUp = short && littlesLaw(preferablySteady(usable)) < (1 - CLEAR_DIFFERENCE) * littlesLaw(usable);
    const steps = warmsUp ? preferablySteady(usable) : usable;
    const value = littlesLaw(steps);
    if (!(value > 0 && value < Infinity)) return undefined;
    // Work that a scale-down cut short is counted as busy time, but not as a completion.
    const mayBeCutShort = value > (this.setup.workload?.gracePeriodSeconds ?? 30) / 4;
    const exact = inFlight !== undefined && prefetch.measured && prefetch.value === 0;
    const misses = steps.map((step) => (busyIn(step) - value * step.completions) ** 2);
    const precise = Math.sqrt(sum(misses)) < PRECISION * sum(steps.map(busyIn)) && countIn(steps) >= ENOUGH_MESSAGES;
    const measured = exact && precise && !mayBeCutShort && !warmsUp;
    return { value, measured, warmUpFactor: this.warmUpFactor(usable, littlesLaw(usable) / value) };
  }

  /** The mean latency of the quieter times. It still holds the network's time and some waiting. */
  requestSeconds(): number | undefined {
    const { mean: means, p50 } = this.history.traffic.latency ?? {};
    return quantile((means ?? p50)?.values ?? [], 0.2) || undefined;
  }

  /** The most requests a second that one pod was sent. */
  peakRatePerPod(): number {
    return maxOf(
      this.steps().map(({ completions, pods }) => (pods > 0 ? completions / pods : 0)),
      0,
    );
  }

  /** The most CPU that one pod used. */
  peakCoresPerPod(): number {
    const cores = coresOf(this.history, this.setup);
    return maxOf(
      this.steps().map(({ fromSeconds, pods }) => (pods > 0 ? valueAt(cores, fromSeconds) / pods : 0)),
      0,
    );
  }

  /** Fits cores = idle × pods + cost × completions, for one container or for the whole pod. */
  cpuUse(cores = coresOf(this.history, this.setup)): CpuUse | undefined {
    if (!cores) return undefined;
    const usedIn = ({ fromSeconds, toSeconds }: Step): number => meanOver(cores, fromSeconds, toSeconds);
    const all = this.steps(CPU_STEP_SECONDS).filter((step) => step.pods > 0 && Number.isFinite(usedIn(step)));
    const steps = preferablySteady(all.filter(({ completions }) => Number.isFinite(completions)));
    if (all.length === 0) return undefined;
    // Without the load, all that is known is that a pod's idle use is below its least.
    const perPod = all.map((step) => usedIn(step) / step.pods);
    if (countIn(steps) <= 0) return { idleCores: minOf(perPod) / 4 };
    type Column = (step: Step) => number;
    const dot = (a: Column, b: Column): number => sum(steps.map((step) => a(step) * b(step)));
    const [pods, rate, one]: Column[] = [(step) => step.pods, (step) => step.completions, () => 1];
    const determinant = dot(pods, pods) * dot(rate, rate) - dot(pods, rate) ** 2;
    // Where pods and load always moved together, the two uses cannot be told apart.
    const separable = determinant > 0.02 * dot(pods, pods) * dot(rate, rate);
    const idle = (dot(pods, usedIn) * dot(rate, rate) - dot(rate, usedIn) * dot(pods, rate)) / determinant;
    const idleCores = separable ? Math.max(0, Math.min(idle, dot(usedIn, one) / dot(pods, one))) : 0;
    const value = Math.max(0, (dot(usedIn, one) - idleCores * dot(pods, one)) / dot(rate, one));
    const measured = separable && steps.length >= FEWEST_STEPS && countIn(steps) >= ENOUGH_MESSAGES;
    const loaded = all.filter(({ completions }) => Number.isFinite(completions));
    const overall = sum(loaded.map((step) => usedIn(step) - idleCores * step.pods)) / sum(loaded.map(rate));
    return {
      idleCores,
      coreSecondsEach: { value, measured, warmUpFactor: this.warmUpFactor(loaded, overall / value) },
    };
  }

  /** The factor that explains a mean cost of `ratio` times the steady one, if new pods speed up in a straight line. */
  private warmUpFactor(steps: Step[], ratio: number): number {
    const byNewPods = steps.map(({ fromSeconds, pods, completions }) => {
      const added = pods - valueAt(this.pods, fromSeconds - GUESSED_WARM_UP_SECONDS);
      return added > 0 ? (completions * added) / pods : 0;
    });
    const share = sum(byNewPods) / sum(steps.map(({ completions }) => completions));
    return share > 0.02 && ratio > 1.05 ? Math.min(5, 1 + (2 * (ratio - 1)) / share) : 1;
  }

  private steps(shortestSeconds = 0): Step[] {
    const { span, traffic } = this.history;
    const depth = this.depths.backlog ?? this.depths.visible;
    const like = depth ?? this.arrivals ?? traffic.completions ?? this.pods;
    const stepSeconds = like.stepSeconds * Math.max(1, Math.ceil(shortestSeconds / like.stepSeconds));
    const count = Math.max(0, Math.floor((span.toSeconds - like.firstSeconds) / stepSeconds));
    return Array.from({ length: count }, (_, index) => {
      const [fromSeconds, toSeconds] = [index, index + 1].map((at) => like.firstSeconds + at * stepSeconds);
      // A counter of completions loses what a pod did after its last scrape. Arrivals less the growth in depth do not.
      const growth = depth ? (valueAt(depth, toSeconds) - valueAt(depth, fromSeconds)) / stepSeconds : 0;
      const completions = this.arrivals
        ? meanOver(this.arrivals, fromSeconds, toSeconds) - growth
        : meanOver(traffic.completions, fromSeconds, toSeconds);
      const pods = meanOver(this.pods, fromSeconds, toSeconds);
      return {
        fromSeconds,
        toSeconds,
        pods,
        completions,
        steady: !this.grewIn(fromSeconds - WARM_UP_SECONDS, toSeconds),
      };
    });
  }

  private grewIn(fromSeconds: number, toSeconds: number): boolean {
    const { stepSeconds } = this.pods;
    for (let at = fromSeconds; at <= toSeconds; at += stepSeconds)
      if (valueAt(this.pods, at + stepSeconds) > valueAt(this.pods, at)) return true;
    return false;
  }
}

function countIn(steps: Step[]): number {
  return sum(steps.map(({ fromSeconds, toSeconds, completions }) => completions * (toSeconds - fromSeconds)));
}

function preferablySteady(steps: Step[]): Step[] {
  const steady = steps.filter((step) => step.steady);
  return steady.length >= FEWEST_STEPS && countIn(steady) >= 0.1 * countIn(steps) ? steady : steps;
}

/** A pod's slots, and what it prefetches beyond them. What one pod holds is their sum, so either gives the other. */
export function slotsOf(
  held: PulledValue | undefined,
  { concurrency, prefetch }: Stated,
): { concurrency: PulledValue; prefetch: PulledValue } {
  const rest = (stated: number | undefined, least: number): PulledValue => ({
    value: Math.max(least, (held?.value ?? 0) - (stated ?? 0)),
    measured: stated !== undefined && held?.measured === true,
  });
  return {
    concurrency: concurrency === undefined ? rest(prefetch, 1) : { value: concurrency, measured: true },
    prefetch:
      prefetch !== undefined
        ? { value: prefetch, measured: true }
        : concurrency === undefined
          ? { value: 0, measured: false }
          : rest(concurrency, 0),
  };
}
