import { formatDuration } from "../../engine/format.js";
import type { HpaStatus } from "../../input/manifest/status.js";
import type { Decision } from "../../models/hpa/decision.js";
import { type ControllerSettings, downWindowSeconds, type HpaSpec } from "../../models/hpa/spec.js";
import { limitOf, sentenceOf } from "../sentence.js";

/** Sets the controller's answer beside the status. Where they differ, the cause is history that only a condition shows. */
export function verdictOf(
  decision: Decision,
  status: HpaStatus,
  hpa: HpaSpec,
  settings: ControllerSettings,
): { summary: string; accountedFor: boolean } {
  const { current, desired: expected, proposed, path } = decision;
  const { desiredReplicas: desired = expected } = status;
  const known = (summary: string): { summary: string; accountedFor: boolean } => ({ summary, accountedFor: true });
  const has = (reason: string): boolean => status.conditions.some((condition) => condition.reason === reason);
  const stop = stopReasonOf(status);
  if (stop === "FailedUpdateScale")
    return known(`Stayed at ${current}: the HPA chose another count, but could not write it.`);
  if (stop && stop !== "ScalingDisabled") {
    const unset =
      desired === 0 ? " desiredReplicas: 0 means that no count was worked out, not that it wants none." : "";
    if (path === "metricFailed" && proposed !== undefined) return known(`${sentenceOf(decision)}${unset}`);
    const count = stop === "FailedGetScale" ? "Nothing is scaled" : `Stayed at ${current}`;
    return known(`${count}: the sync stopped with ${stop}.${unset}`);
  }
  const rival = desired === expected ? contradictionOf(decision, has) : undefined;
  if (rival) {
    const doubt = `Yet the dump reports ${rival}, so the real proposal was another: some pods were missing, unready or extra.`;
    return { summary: `${sentenceOf(decision)} ${doubt}`, accountedFor: false };
  }
  if (desired === expected || (path === "metricFailed" && desired === 0 && status.conditions.length === 0))
    return known(sentenceOf(decision));

  const outcome = desired === current ? `Stayed at ${current}` : `Scaled from ${current} to ${desired}`;
  const asks = `${outcome}, though the status asks for ${proposed}`;
  const goal = `${expected}${limitOf(decision) ? `, as ${limitOf(decision)}` : ""}`;
  const window = (direction: string, seconds: number, which: string): string =>
    `${asks}: the ${formatDuration(seconds)} ${direction} window still holds a ${which} proposal. Once that has left it, the count goes to ${goal}.`;
  // A sync that changes the count reports SucceededRescale in place of the window's reason.
  const mayHide = desired !== current && has("SucceededRescale") && proposed !== undefined;
  const [upWindow, downWindow] = [
    hpa.behavior?.scaleUp.stabilizationWindowSeconds ?? 0,
    downWindowSeconds(hpa, settings),
  ];
  if (proposed !== undefined && desired > expected && has("ScaleDownLimit"))
    return known(`${asks}: the scale-down policy has been used up by earlier changes in its period.`);
  if (proposed !== undefined && desired < expected && has("ScaleUpLimit") && hpa.behavior)
    return known(`${asks}: the scale-up policy has been used up by earlier changes in its period.`);
  if (proposed !== undefined && desired > expected && has("ScaleDownStabilized"))
    return known(window("scale-down", downWindow, "higher"));
  if (proposed !== undefined && desired < expected && has("ScaleUpStabilized"))
    return known(window("scale-up", upWindow, "lower"));

  const couldBeHeld = desired > expected ? downWindow > 0 && (!hpa.behavior || desired <= current) : upWindow > 0;
  const causes = [
    couldBeHeld && (mayHide || status.conditions.length === 0) && "an earlier proposal in a stabilization window",
    "pods that were unready, without a sample, or added by a rollout",
    "a tolerance other than the one assumed",
    status.outdated && "the edit to the spec",
  ].filter(Boolean);
  const answer = proposed === undefined ? "gives no proposal" : `leads to ${goal}`;
  return {
    summary: `${outcome}, but what the status shows ${answer}. The dump does not show why. It can be ${causes.join("; or ")}.`,
    accountedFor: false,
  };
}

/** A condition that could not have been set if the proposal were the one worked out here, though the counts agree. */
function contradictionOf({ path, proposed, desired }: Decision, has: (reason: string) => boolean): string | undefined {
  if (path !== "computed" || !has("DesiredWithinRange")) return undefined;
  if (proposed === desired) return ["ScaleUpStabilized", "ScaleDownStabilized"].find(has);
  return has("ReadyForNewScale") ? "DesiredWithinRange" : undefined;
}

/** Why the last sync ended before it chose a count, or could not write it. */
export function stopReasonOf({ conditions }: HpaStatus): string | undefined {
  const stopped = (type: string): string | undefined =>
    conditions.find((condition) => condition.type === type && condition.status === "False")?.reason;
  return stopped("AbleToScale") ?? stopped("ScalingActive");
}
