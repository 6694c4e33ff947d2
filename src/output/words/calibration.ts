// How far a model can be trusted, in the same words for every verdict.

import { formatFigure } from "../../checks/judge.js";
import type { Range, Summary } from "../../engine/result.js";
import type { Calibration } from "../../engine/scenario.js";
import { formatShare } from "../../messages/format.js";
import { describeEngineCheck } from "./engine.js";

export const RANGED = ["cost", "pods.hours", "replicas.max", "wait.p99", "latency.p99"];

export function calibrationLine(calibration: Calibration | null | undefined): string {
  if (!calibration)
    return "The model is not calibrated, so its inputs are not checked against a recording. `hpa-sim calibrate` does that.";
  const { fit, error, waitingChecked, undetermined = [] } = calibration;
  return [
    `The model is calibrated, and the fit is ${fit}${error === undefined ? "" : ` (a typical error of ${formatShare(error)})`}.`,
    fit === "poor" && "Do not rely on these figures.",
    waitingChecked === false && "No latency or backlog was recorded, so waiting times are not checked.",
    undetermined.length > 0 && `The recording does not settle ${undetermined.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** For `run` and `test`, each with its label. One seed of a model that was never calibrated has none. */
export function uncertaintyLines({
  calibration,
  ranges,
  seeds,
  mode,
  engine,
  engineCheck,
}: Summary): [string, string][] {
  const spans = RANGED.flatMap((key) => (ranges?.[key] ? `${key} ${spanOf(key, ranges[key])}` : []));
  const lines: [string, string][] = ranges
    ? [["range", `over the seeds and plausible values: ${spans.join(", ")}`]]
    : [];
  if (engineCheck) lines.push(["engine", describeEngineCheck(engineCheck, engine)]);
  return calibration || (seeds > 1 && mode === "closed-loop")
    ? [...lines, ["model", calibrationLine(calibration)]]
    : lines;
}

export function spanOf(key: string, { low, high }: Range, plus = ""): string {
  const [from, to] = [low, high].map((value) => `${value > 0 ? plus : ""}${formatFigure(key, value)}`);
  return from === to ? from : `${from} to ${to}`;
}
