// Puts a decision's recorded reasons into words. Nothing here works a decision out again.

import type { Scenario } from "../engine/scenario.js";
import { formatDuration, formatNumber, formatTime, plural } from "../messages/format.js";
import { type ComputedProposal, type Decision, leadingProposal } from "../models/hpa/decision.js";
import { isShared, type MetricSpec } from "../models/hpa/spec.js";
import { jobSentenceOf } from "./job-decision-words.js";

/** A value of the metric, in its target's unit. */
export function formatMetric(
  { targetType, resource }: Pick<MetricSpec, "targetType" | "resource">,
  value: number,
  format = formatNumber,
): string {
  if (targetType === "Utilization") return `${format(value)}%`;
  if (resource === "cpu") return `${format(value * 1000)}m`;
  return resource === "memory" ? `${format(value / 2 ** 20)}Mi` : format(value);
}

/** One plain sentence: what the HPA did, and why. */
export function sentenceOf(decision: Decision, clock: Pick<Scenario, "startEpochSeconds"> = {}): string {
  const { current, desired, path } = decision;
  const outcome =
    desired === current
      ? `Stayed at ${current}`
      : `Scaled ${desired > current ? "up" : "down"} from ${current} to ${desired}`;
  if (path === "jobs") return jobSentenceOf(decision, clock);
  if (path === "fixed") return `${outcome}: this fleet has no autoscaler.`;
  if (path === "paused") return `${outcome}: KEDA is paused, so there is no HPA.`;
  if (path === "disabled")
    return `${outcome}: the HPA does nothing at zero replicas, until KEDA or a person raises the count.`;
  if (path === "outOfRange")
    return `${outcome}: the count was ${desired > current ? "below minReplicas" : "above maxReplicas"}, so no metric was read.`;
  const lead = leadingProposal(decision);
  if (!lead) return `${outcome}.`;
  if (lead.basis === "failed") {
    const others =
      decision.proposed === undefined
        ? ""
        : `. The other metrics ask for ${decision.proposed}, but the HPA does not scale down while a metric fails`;
    return `${outcome}: ${lead.metric.name} failed, because ${lead.why}${others}.`;
  }
  const restraints = [stabilizationOf(decision, clock), limitOf(decision)].filter(Boolean);
  return `${outcome}: ${proposalOf(lead)}${restraints.length > 0 ? `, but ${restraints.join(", and ")}` : ""}.${lead.cap ? ` ${capOf(lead)}` : ""}`;
}

/** Why a Kafka trigger reported less than the lag. */
export function capOf({ cap, metric, value, basis, pods }: ComputedProposal): string | undefined {
  if (!cap) return undefined;
  const { lag, partitions } = cap;
  const product = `${plural(partitions, "partition")} x ${formatNumber(metric.targetMilli / 1000)} = ${formatNumber(value)}`;
  const stuck =
    basis === "tolerance" && pods < partitions
      ? ` From ${plural(pods, "pod")} that is within tolerance, so the HPA never reaches ${plural(partitions, "pod")}, however large the lag grows.`
      : "";
  return `The lag is ${formatNumber(lag)}, but KEDA caps it at ${product}.${stuck}`;
}

export function proposalOf({ metric, basis, value, replicas, pods, ratio, secondPass }: ComputedProposal): string {
  const target = formatMetric(metric, metric.targetMilli / 1000);
  const shared = isShared(metric);
  const perPod = shared && pods > 0 ? ` (${formatNumber(value / pods)} per pod)` : "";
  const reading = `${metric.name} is ${formatMetric(metric, value)}${perPod} against a target of ${target}${shared && pods === 0 ? " per pod" : ""}`;
  const doubtful = secondPass && plural(secondPass.missingPods + (ratio > 1 ? secondPass.unreadyPods : 0), "pod");
  const assumed =
    secondPass && ratio !== 1
      ? ` (counting ${doubtful} with ${ratio > 1 ? "no usable sample as idle" : "no sample as busy"})`
      : "";
  if (basis === "overflow")
    return `${reading}, and the controller takes a negative value for an overflow, which asks for the maximum`;
  if (basis === "doubt") return `${reading}, which calls for no change${assumed}`;
  if (basis === "tolerance") return `${reading}, which is within tolerance${assumed}`;
  const multiplied = metric.targetType === "Value" ? ` on ${plural(pods, "ready pod")}` : "";
  return `${reading}, which${multiplied} asks for ${replicas}${assumed}`;
}

export function stabilizationOf(
  { heldBy, windowSeconds = 0, proposed = 0, stabilized = 0 }: Decision,
  clock: Pick<Scenario, "startEpochSeconds"> = {},
): string | undefined {
  if (!heldBy) return undefined;
  const direction = stabilized < proposed ? "scale-up" : "scale-down";
  return `the ${formatDuration(windowSeconds)} ${direction} window still includes the proposal of ${heldBy.replicas} made at ${formatTime(clock, heldBy.seconds)}`;
}

export function limitOf({ limitedBy, desired, stabilized = desired }: Decision): string | undefined {
  const direction = stabilized > desired ? "scale-up" : "scale-down";
  if (limitedBy === undefined) return undefined;
  if (limitedBy === "minReplicas" || limitedBy === "maxReplicas") return `${limitedBy} is ${desired}`;
  if (limitedBy === "doubling")
    return "an HPA with no behavior can at most double the count in one sync, or raise it to 4";
  if (limitedBy === "disabled") return `${direction} is disabled`;
  const { type, value, periodSeconds } = limitedBy;
  return `the ${direction} policy allows ${type === "Pods" ? plural(value, "pod") : `${value}%`} in ${formatDuration(periodSeconds)}`;
}
