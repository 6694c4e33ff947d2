// One decision as data and as a walk through its steps, for a dump and for a simulated sync alike.

import { formatExact, formatLevel, formatTarget } from "../../lint/amounts.js";
import { formatNumber, formatShare, plural } from "../../messages/format.js";
import type { ComputedProposal, Decision, Proposal } from "../../models/hpa/decision.js";
import {
  isPerPod,
  isShared,
  type MetricSpec,
  type MetricType,
  type TargetType,
  type Tolerance,
} from "../../models/hpa/spec.js";
import { tidy } from "../../sim/statistics.js";

/** Levels are in the target's unit: percent, cores, bytes, or the metric's own. */
export interface ExplainedMetric {
  name: string;
  type: MetricType;
  targetType: TargetType;
  target: number;
  /** For an External or Object metric. */
  total: number | null;
  /** Unless the target is a Value. */
  perPod: number | null;
  ratio: number | null;
  proposed: number | null;
  /** Why there is no proposal. */
  failure: string | null;
}

/** A label, and what is said under it. */
export interface ExplainedStep {
  label: string;
  text: string;
}

export function explainMetric(proposal: Proposal): ExplainedMetric {
  const { metric } = proposal;
  const { name, type, targetType, targetMilli } = metric;
  const known = { name, type, targetType, target: targetMilli / 1000 };
  if (proposal.basis === "failed")
    return { ...known, total: null, perPod: null, ratio: null, proposed: null, failure: proposal.why };
  const { value, pods, ratio, replicas } = proposal;
  return {
    ...known,
    total: isPerPod(metric) ? null : value,
    perPod: isPerPod(metric) ? value : isShared(metric) && pods > 0 ? tidy(value / pods) : null,
    ratio: Number.isFinite(ratio) ? tidy(ratio) : null,
    proposed: replicas,
    failure: null,
  };
}

export function metricStep(metric: MetricSpec, typeAssumed = false): ExplainedStep {
  const kind = typeAssumed ? "target" : `${metric.type}, ${metric.targetType}`;
  return { label: "metric", text: `${metric.name} (${kind} ${formatTarget(metric)})` };
}

/** The ratio, and the arithmetic that leads from it to the proposal. */
export function proposalSteps(proposal: ComputedProposal, tolerance: Tolerance | undefined): ExplainedStep[] {
  const { metric, ratio, pods, secondPass } = proposal;
  const target = `${formatTarget(metric)}${metric.targetType === "AverageValue" ? " per pod" : ""}`;
  const band = tolerance
    ? ` The HPA does not act between ${formatShare(Math.max(0, 1 - tolerance.down))} and ${formatShare(1 + tolerance.up)} (its tolerance).`
    : "";
  const share = Number.isFinite(ratio)
    ? `${formatShare(ratio)} of the target of ${target}.${band}`
    : `With no pods, there is no ratio. The target is ${target}.`;
  const steps = [{ label: "ratio", text: share }];
  if (secondPass) {
    const filled = secondPass.missingPods + (ratio > 1 ? secondPass.unreadyPods : 0);
    const text = `The HPA counts ${plural(filled, "pod")} with no usable sample as ${ratio > 1 ? "idle" : "busy"}. The ratio is then ${formatShare(secondPass.ratio)}, over ${plural(pods, "pod")}.`;
    steps.push({ label: "second pass", text });
  }
  return [...steps, { label: "proposal", text: `${formatNumber(proposal.replicas)}: ${arithmeticOf(proposal)}.` }];
}

function arithmeticOf({ metric, basis, value, ratio, pods, replicas, secondPass }: ComputedProposal): string {
  if (basis === "tolerance") return "the ratio is within the tolerance, so the count stays";
  if (basis === "overflow")
    return "the controller takes a negative value for an overflow, and asks for all that it can";
  if (basis === "doubt") return "the second pass would reverse the direction of scaling, so the count stays";
  const used = secondPass?.ratio ?? ratio;
  const product = isShared(metric) ? (value * 1000) / metric.targetMilli : used * pods;
  const factor = secondPass ? formatExact(used) : `${formatLevel(metric, value)} / ${formatTarget(metric)}`;
  const sum = isShared(metric)
    ? factor
    : `${factor} x ${plural(pods, metric.targetType === "Value" ? "ready pod" : "pod")}`;
  if (product === replicas) return `${sum} is ${formatNumber(replicas)}`;
  // Rounded for show, 14.000000000000002 would seem to need no rounding up.
  const shown = Number(product.toFixed(3)) === replicas - 1 ? String(product) : formatExact(product);
  return `${sum} is ${shown}${tidy(product) === replicas - 1 ? " in floating point" : ""}, rounded up`;
}

/** With several metrics, which of them counts. */
export function largestStep({ proposals, proposed, path, current }: Decision): ExplainedStep[] {
  if (proposals.length < 2 || proposed === undefined) return [];
  const text =
    path === "metricFailed"
      ? `${proposed}, but the HPA does not scale below ${current} while a metric fails.`
      : `${formatNumber(proposed)}: the HPA uses the largest proposal.`;
  return [{ label: "all metrics", text }];
}
