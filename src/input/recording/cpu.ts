// What a pod uses of CPU when it is idle, and for each message or request.
import { clamp } from "es-toolkit";
import { determinant, Matrix, solve } from "ml-matrix";
import { minOf, sum } from "../../sim/statistics.js";
import type { Recording } from "./recording.js";
import { meanOver } from "./series.js";
import {
  type Cost,
  countIn,
  ENOUGH_MESSAGES,
  FEWEST_STEPS,
  preferablySteady,
  type Step,
  stepsIn,
  warmUpFactorOf,
} from "./steps.js";

export interface CpuUse {
  /** Unset if the load is not known apart from the CPU. */
  coreSecondsEach?: Cost;
  idleCores: number;
}

const STEP_SECONDS = 60;
/** One full thread can be recorded as a little more than a core. */
const MEASURING_ERROR_CORES = 0.05;

/** Fits cores = idle × pods + cost × completions, or only the cost if the idle use is known. */
export function cpuUseOf(recording: Recording, knownIdleCores?: number): CpuUse | undefined {
  const usedIn = ({ fromSeconds, toSeconds }: Step): number => meanOver(recording.cores, fromSeconds, toSeconds);
  const all = stepsIn(recording, STEP_SECONDS).filter((step) => step.pods > 0 && Number.isFinite(usedIn(step)));
  if (all.length === 0) return undefined;
  const loaded = all.filter(({ completions }) => Number.isFinite(completions));
  const steps = preferablySteady(loaded);
  // Without the load, all that is known is that a pod's idle use is below its least.
  if (countIn(steps) <= 0) return { idleCores: minOf(all.map((step) => usedIn(step) / step.pods)) / 4 };
  const fitted = knownIdleCores ?? idleCoresIn(steps, steps.map(usedIn));
  const idleCores = fitted ?? 0;
  const costIn = (some: Step[]): number =>
    sum(some.map((step) => usedIn(step) - idleCores * step.pods)) / sum(some.map(({ completions }) => completions));
  const value = Math.max(0, costIn(steps));
  const measured = fitted !== undefined && steps.length >= FEWEST_STEPS && countIn(steps) >= ENOUGH_MESSAGES;
  return {
    idleCores,
    coreSecondsEach: { value, measured, warmUpFactor: warmUpFactorOf(recording, loaded, costIn(loaded) / value) },
  };
}

/** By least squares. Undefined where pods and load always moved together, so that the two uses cannot be told apart. */
function idleCoresIn(steps: Step[], used: number[]): number | undefined {
  const columns = new Matrix(steps.map(({ pods, completions }) => [pods, completions]));
  const products = columns.transpose().mmul(columns);
  if (determinant(products) <= 0.02 * products.get(0, 0) * products.get(1, 1)) return undefined;
  const idle = solve(columns, Matrix.columnVector(used)).get(0, 0);
  return clamp(idle, 0, sum(used) / sum(steps.map(({ pods }) => pods)));
}

/** A pod is taken to manage whole cores, and one of them until it has been seen to use more. */
export function coresShownBy(peakCores: number): number {
  return Math.max(1, Math.ceil(peakCores - MEASURING_ERROR_CORES));
}
