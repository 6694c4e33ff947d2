// What a scenario's recording can and cannot confirm.

import { figureAt, meaningOf } from "../../../engine/figures.js";
import { observedSeries } from "../../../engine/observed.js";
import type { Expectation } from "../../../engine/scenario.js";
import { startsWith } from "../../../input/files/field.js";
import { leavesConcurrencyOpen } from "../../../input/scenario/observed.js";
import { readPath } from "../../../input/scenario/overrides.js";
import type { LoadedScenario } from "../../../input/scenario/resolve.js";

export interface Evidence {
  /** Whether a pod's capacity is a guess, or was not settled by a recorded latency. */
  capsLoad: boolean;
  latencyRecorded: boolean;
}

/** Undefined for a scenario that rests on no recording. Its inputs are the user's word. */
export function evidenceOf(loaded: LoadedScenario): Evidence | undefined {
  const { scenario, root } = loaded;
  const { observed, calibration } = scenario;
  const isInferred = [root.get("load"), ...root.get("load").items].some((term) => term.get("infer").present);
  if (!isInferred && !calibration && observedSeries(observed).length === 0) return undefined;
  const latencyRecorded = observed.latency !== undefined;
  const isSettled = latencyRecorded && calibration !== undefined && !leavesConcurrencyOpen(calibration);
  return { capsLoad: isGuessed(loaded, "work.concurrency") && !isSettled, latencyRecorded };
}

/** Whether nothing that was recorded can confirm the objectives on waiting. */
export function isUnchecked(loaded: LoadedScenario, areStated: boolean): boolean {
  const { observed, expect } = loaded.scenario;
  const evidence = evidenceOf(loaded);
  const hasDepth = observed.backlog !== undefined || observed.visible !== undefined;
  // A depth shows the waits. It is enough to compare two policies, but not to confirm a latency.
  const needsLatency = ({ key }: Expectation): boolean => {
    const { delay } = figureAt(key)?.figure ?? {};
    return meaningOf(key).about === "waiting" && (!hasDepth || (delay !== undefined && delay.of !== "wait"));
  };
  return evidence?.latencyRecorded === false && (areStated ? expect.some(needsLatency) : !hasDepth);
}

/** Whether an input is a guess, or was fitted to a recording. */
export function isGuessed({ parameters, plausible, scenario }: LoadedScenario, name: string): boolean {
  const fitted = [...Object.keys(plausible[0] ?? {}), ...(scenario.calibration?.undetermined ?? [])];
  return parameters.some(
    (each) => each.name === name && (each.guess || fitted.some((key) => startsWith(readPath(key).path, each.path))),
  );
}
