// Compares the controller's answer with the status. Where they differ, the cause is history, or pods that are not alike.

import { limitOf, proposalOf, sentenceOf } from "../../checks/decision-words.js";
import type { LiveHpa } from "../../input/kubectl/live-hpa.js";
import type { HpaStatus } from "../../input/manifest/status.js";
import { formatDuration, formatShare, plural } from "../../messages/format.js";
import { type Decision, leadingProposal } from "../../models/hpa/decision.js";
import { type ControllerSettings, downWindowSeconds, isShared } from "../../models/hpa/spec.js";
import { failureAdvice } from "./failures.js";
import type { Surroundings } from "./surroundings.js";

/** All that is known of one live HPA. */
export interface Evidence extends LiveHpa {
  status: HpaStatus;
  surroundings: Surroundings;
  settings: ControllerSettings;
}

interface Conclusion {
  summary: string;
  accountedFor: boolean;
}

/** Before Kubernetes 1.12, the HPA waited for a fixed time after each change. */
const BACKOFFS = ["BackoffBoth", "BackoffUpscale", "BackoffDownscale"];

const known = (...sentences: (string | false | undefined)[]): Conclusion => ({
  summary: sentences.filter(Boolean).join(" "),
  accountedFor: true,
});

export function explanationOf(decision: Decision, evidence: Evidence): Conclusion {
  const { current, desired: expected, path } = decision;
  const { status, shown } = evidence;
  const stop = stopReasonOf(status);
  if (stop === "ScalingDisabled" || (path === "disabled" && !stop)) return atZero(evidence);
  if (stop) return afterStop(stop, decision, evidence);
  const { desiredReplicas: desired } = status;
  if (
    path === "metricFailed" &&
    (desired === undefined || desired === current || (desired === 0 && status.conditions.length === 0))
  )
    return known(sentenceOf(decision), causeOfFailure(evidence));
  if (desired === undefined && shown && expected !== current) return forecast(decision, evidence);
  if ((desired ?? expected) !== expected) return afterHistory(decision, desired ?? expected, evidence);
  const rival = contradictionOf(decision, status);
  if (!rival)
    return known(
      sentenceOf(decision),
      shown?.hiddenMetrics ? "A metric that the text does not show may ask for more." : undefined,
    );
  const doubt = `However, the HPA reports ${rival}, so its real proposal was different. ${causesOf(decision, evidence)}`;
  return { summary: `${sentenceOf(decision)} ${doubt}`, accountedFor: false };
}

function has({ conditions }: HpaStatus, reason: string): boolean {
  return conditions.some((condition) => condition.reason === reason);
}

function atZero({ autoscaler, status, shown, surroundings, events }: Evidence): Conclusion {
  const owners = autoscaler.object.field.get("metadata", "ownerReferences").items;
  if (autoscaler.name.startsWith("keda-hpa-") || owners.some((owner) => owner.get("kind").text === "ScaledObject"))
    return known(
      "Stayed at 0: the HPA is off while the workload has no replicas. KEDA starts the workload when a trigger becomes active.",
    );
  if (!shown || status.conditions.length > 0)
    return known(
      "Stayed at 0: the HPA is off while the workload has no replicas, and no metric will start it. It stays off until someone raises the count.",
    );
  return known(
    "The HPA reports 0 replicas. Either it has not synced yet, or it cannot find its workload, or the workload has been scaled to 0, which turns the HPA off until someone raises the count.",
    failureAdvice([], events) ??
      surroundings.findings[0]?.message ??
      "The conditions in `kubectl describe hpa` say which.",
  );
}

function afterStop(stop: string, decision: Decision, evidence: Evidence): Conclusion {
  const { current, proposed, path } = decision;
  if (stop === "FailedUpdateScale")
    return known(
      `Stayed at ${current}: the HPA chose another count, but could not write it.`,
      failureAdvice(evidence.status.conditions, []),
    );
  if (BACKOFFS.includes(stop))
    return known(
      `Stayed at ${current}, and the metrics ask for ${proposed ?? current}.`,
      `The HPA reports ${stop}: before Kubernetes 1.12, it waited 3 minutes after a change before it scaled up, and 5 minutes before it scaled down.`,
    );
  const count = stop === "FailedGetScale" ? "Nothing is scaled" : `Stayed at ${current}`;
  return known(
    path === "metricFailed" && proposed !== undefined
      ? sentenceOf(decision)
      : `${count}: the sync stopped with ${stop}.`,
    evidence.status.desiredReplicas === 0 &&
      "desiredReplicas: 0 means that no count was calculated. It does not mean that the HPA wants 0 pods.",
    causeOfFailure(evidence),
  );
}

function causeOfFailure({ status, events, surroundings, shown }: Evidence): string | undefined {
  const finding =
    surroundings.findings.find(({ severity }) => severity === "error") ??
    surroundings.findings.find(({ code }) => code === "selector-overlap");
  const advice = [failureAdvice(status.conditions, events), finding?.message].filter(Boolean).join(" ");
  if (advice || !shown || status.conditions.length > 0) return advice;
  return "The usual causes are a container with no request, a metrics API that does not answer, or an HPA that is under a minute old. The conditions in `kubectl describe hpa` say which.";
}

/** A row shows the count that the HPA found, but not the one that it chose. */
function forecast(decision: Decision, evidence: Evidence): Conclusion {
  const { current, desired } = decision;
  const { hpa } = evidence.autoscaler.policy;
  const lead = leadingProposal(decision);
  const limit = limitOf(decision);
  const reason = lead && lead.basis !== "failed" ? `${proposalOf(lead)}${limit ? `, but ${limit}` : ""}` : limit;
  const isDown = desired < current;
  const windowSeconds = isDown
    ? downWindowSeconds(hpa, evidence.settings)
    : hpa.behavior?.scaleUp.stabilizationWindowSeconds;
  const when =
    windowSeconds && lead
      ? `once that has lasted for the ${formatDuration(windowSeconds)} ${isDown ? "scale-down" : "scale-up"} window`
      : "at once";
  const { counts, readyReplicas = current } = evidence.surroundings;
  const unready = counts ? counts.unready : current - readyReplicas;
  const mayBeCpu = evidence.shown?.metrics.some(({ name, type }) => name === undefined && type !== "External");
  if (!isDown && unready > 0 && mayBeCpu)
    return known(
      `At ${plural(current, "replica")}, ${unready} ${unready === 1 ? "is" : "are"} not ready.`,
      `If the metric is CPU, pods that are not ready can be left out or counted as idle, which can keep the count at ${current}.`,
      `If it is another, ${reason}, and the count should go to ${desired} ${when}. The row does not show the metric's type, and \`kubectl describe hpa\` does.`,
    );
  return known(
    `At ${plural(current, "replica")}: ${reason}.`,
    `The count should go to ${desired} ${when}. (The text does not show what the HPA chose.)`,
    causesOf(decision, evidence, `If the count stays at ${current}, the`),
  );
}

function afterHistory(decision: Decision, desired: number, evidence: Evidence): Conclusion {
  const { current, desired: expected, proposed } = decision;
  const { status, settings, autoscaler } = evidence;
  const { hpa } = autoscaler.policy;
  const outcome = desired === current ? `Stayed at ${current}` : `Scaled from ${current} to ${desired}`;
  const asks = `${outcome}, though the status asks for ${proposed}`;
  const goal = `${expected}${limitOf(decision) ? `, because ${limitOf(decision)}` : ""}`;
  const isAbove = desired > expected;
  const [direction, windowSeconds] = isAbove
    ? ["scale-down", downWindowSeconds(hpa, settings)]
    : ["scale-up", hpa.behavior?.scaleUp.stabilizationWindowSeconds ?? 0];
  if (proposed !== undefined) {
    if (isAbove ? has(status, "ScaleDownLimit") : has(status, "ScaleUpLimit") && hpa.behavior)
      return known(`${asks}: earlier changes have used up what the ${direction} policy allows in its period.`);
    if (has(status, isAbove ? "ScaleDownStabilized" : "ScaleUpStabilized"))
      return known(
        `${asks}: the ${formatDuration(windowSeconds)} ${direction} window still includes a ${isAbove ? "higher" : "lower"} proposal.`,
        `Once that has left the window, the count goes to ${goal}.`,
      );
  }
  // A sync that changes the count reports SucceededRescale in place of the window's reason.
  const mayHide = (desired !== current && has(status, "SucceededRescale")) || status.conditions.length === 0;
  const couldBeHeld = windowSeconds > 0 && mayHide && (!isAbove || !hpa.behavior || desired <= current);
  const window = couldBeHeld
    ? `an earlier proposal in the ${formatDuration(windowSeconds)} ${direction} window`
    : undefined;
  const answer = proposed === undefined ? "give no proposal" : `lead to ${goal}`;
  return {
    summary: `${outcome}, but the metrics in the status ${answer}. ${causesOf(decision, evidence, "The", window)}`,
    accountedFor: false,
  };
}

/** Why the HPA's count may differ from the one worked out here: what the input points to, or else what is possible. */
function causesOf(
  decision: Decision,
  { surroundings, status, shown, settings }: Evidence,
  lead = "The",
  window?: string,
): string {
  const { findings, counts } = surroundings;
  const readyReplicas =
    surroundings.readyReplicas ?? (counts && counts.unready + counts.pending > 0 ? counts.ready : undefined);
  const countsPods = decision.proposals.some(({ metric }) => !isShared(metric));
  const messageOf = (code: string): string | undefined => findings.find((finding) => finding.code === code)?.message;
  const foreign = counts?.foreign.length
    ? `The selector also matches ${counts.foreign.slice(0, 3).join(", ")}, which the HPA counts.`
    : undefined;
  const overlap = countsPods ? (foreign ?? messageOf("selector-overlap")) : undefined;
  const rival = messageOf("duplicate-autoscaler");
  const unready =
    countsPods &&
    readyReplicas !== undefined &&
    `Only ${readyReplicas} of the workload's pods ${readyReplicas === 1 ? "is" : "are"} ready, and the HPA makes a cautious assumption about the others.`;
  const likely = [
    overlap && `pods of another workload. ${overlap}`,
    rival && `a second autoscaler. ${rival}`,
    unready && `pods that are not ready. ${unready}`,
  ].find(Boolean);
  if (likely) return `${lead} likely cause is ${likely}${window ? ` It can also be ${window}.` : ""}`;
  const possible = [
    window,
    shown?.hiddenMetrics && "a metric that the text does not show",
    shown && shown.behavior === undefined && "a `behavior` that the text does not show",
    counts
      ? "pods that had no sample, or that have changed since the sync"
      : "pods that were unready, had no sample, or were added by a rollout",
    `a tolerance other than ${formatShare(settings.tolerance)}`,
    status.outdated && "the edit to the spec",
  ].filter(Boolean);
  const more = counts ? "" : " To narrow it down, give the workload and the output of `kubectl get pods` too.";
  return `${lead} cause could be ${possible.join("; or ")}. The input does not show which.${more}`;
}

/** A condition that could not have been set if the proposal were the one worked out here, though the counts agree. */
function contradictionOf({ path, proposed, desired }: Decision, status: HpaStatus): string | undefined {
  if (path !== "computed" || !has(status, "DesiredWithinRange")) return undefined;
  if (proposed === desired) return ["ScaleUpStabilized", "ScaleDownStabilized"].find((reason) => has(status, reason));
  return has(status, "ReadyForNewScale") ? "DesiredWithinRange" : undefined;
}

/** Why the last sync ended before it chose a count, or did not write it. */
export function stopReasonOf({ conditions }: HpaStatus): string | undefined {
  const stopped = (type: string): string | undefined =>
    conditions.find((condition) => condition.type === type && condition.status === "False")?.reason;
  return stopped("AbleToScale") ?? stopped("ScalingActive");
}

/** Whether the sync had read its metrics when it stopped for this reason. */
export function readsMetrics(stop: string): boolean {
  return stop === "FailedUpdateScale" || BACKOFFS.includes(stop);
}
