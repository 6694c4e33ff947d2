// Puts the readings in an HPA's status to the controller, and compares its answer with the status.

import type { HpaStatus, StatusReading } from "../../input/manifest/status.js";
import { formatLevel, totalOf } from "../../lint/amounts.js";
import { decideAfresh, type Levels, type PodFacts, type Threshold, thresholdsOf } from "../../lint/ask-controller.js";
import { formatDuration, plural } from "../../messages/format.js";
import type { Decision, Proposal } from "../../models/hpa/decision.js";
import {
  type ControllerSettings,
  downWindowSeconds,
  type HpaSpec,
  isPerPod,
  isShared,
  type MetricSpec,
  toleranceOf,
} from "../../models/hpa/spec.js";
import {
  type ExplainedMetric,
  type ExplainedStep,
  explainMetric,
  largestStep,
  metricStep,
  proposalSteps,
} from "./steps.js";
import { unknownsOf } from "./unknowns.js";
import { type Evidence, explanationOf, readsMetrics, stopReasonOf } from "./verdict.js";

/** A level of the metric that changes the count: its total if it has one, else one pod's figure. */
export interface NextChange {
  value: number;
  replicas: number;
}

export interface DecisionPart {
  /** The largest proposal from the status's metrics. */
  proposed: number | null;
  /** What the controller makes of them with no history. */
  expectedReplicas: number | null;
  /** Whether that, or a condition, accounts for `desiredReplicas`. */
  accountedFor: boolean;
  summary: string;
  /** The count that `scaleUpAt` and `scaleDownAt` start from. */
  nextFromReplicas: number | null;
  metrics: (ExplainedMetric & { scaleUpAt: NextChange | null; scaleDownAt: NextChange | null })[];
  steps: ExplainedStep[];
  /** What the input does not show, and what is assumed in its place. */
  unknowns: string[];
}

export function explainDecision(evidence: Evidence): DecisionPart {
  const { autoscaler, status, settings, shown } = evidence;
  const { hpa } = autoscaler.policy;
  const { currentReplicas, desiredReplicas } = status;
  const { levels, decision, facts } = decide(evidence);
  const { summary, accountedFor } = explanationOf(decision, evidence);
  const stop = stopReasonOf(status);
  // After a failed sync, desiredReplicas is left over from an earlier one, or is 0.
  const applied = !stop && (desiredReplicas || (desiredReplicas === 0 && hpa.minReplicas === 0));
  const from = applied ? (desiredReplicas ?? currentReplicas) : currentReplicas;
  const isOff = from === 0 && (hpa.minReplicas > 0 || stop === "ScalingDisabled");
  const hasRivals = hpa.metrics.length + (shown?.hiddenMetrics ?? 0) > 1;

  const parts = hpa.metrics.map((metric, index) => {
    const unread: Proposal = { metric, basis: "failed", why: "no metric was read at this sync" };
    const proposal = decision.proposals[index] ?? unread;
    const reading = status.readings[index];
    const { up, down } = isOff ? {} : thresholdsOf(hpa, metric, settings, from);
    const explained = explainMetric(proposal);
    const asChange = (threshold?: Threshold): NextChange | null =>
      threshold ? { value: threshold.milli / 1000, replicas: threshold.replicas } : null;
    const perPod = explained.perPod !== null && reading ? reading.milli / 1000 : null;
    return {
      data: { ...explained, perPod, scaleUpAt: asChange(up), scaleDownAt: asChange(down) },
      steps: [
        metricStep(metric, shown?.metrics[index].typeAssumed),
        { label: "status", text: readingText(proposal, reading, facts.existingReplicas ?? currentReplicas) },
        ...(proposal.basis === "failed" ? [] : proposalSteps(proposal, toleranceOf(hpa, settings))),
        ...(isOff ? [] : nextSteps(metric, { up, down, hasRivals }, from, hpa, settings)),
      ],
    };
  });
  return {
    proposed: decision.proposed ?? null,
    expectedReplicas: decision.desired,
    accountedFor,
    summary,
    nextFromReplicas: from,
    metrics: parts.map(({ data }) => data),
    steps: [...parts.flatMap(({ steps }) => steps), ...largestStep(decision)],
    unknowns: unknownsOf(evidence, { levels, decision, facts }),
  };
}

/** The pods were listed after the sync, and perhaps not all of them. They are used unless the status speaks against them. */
function decide({ autoscaler, status, settings, surroundings }: Evidence): {
  levels: Levels;
  decision: Decision;
  facts: PodFacts;
} {
  const { hpa } = autoscaler.policy;
  const { currentReplicas, desiredReplicas } = status;
  const { known: pods, existingReplicas } = surroundings;
  const [plain, informed] = [{}, { pods, existingReplicas }].map((facts: PodFacts) => {
    const levels = levelsOf(hpa, status, facts.existingReplicas ?? currentReplicas);
    return { levels, facts, decision: decideAfresh(hpa, settings, currentReplicas, levels, facts) };
  });
  const fits = ({ decision }: typeof plain): boolean => decision.desired === desiredReplicas;
  // A change of the count has changed the pods too.
  if (fits(plain) && desiredReplicas !== currentReplicas) return plain;
  const isWhole = (pods?.length ?? currentReplicas) >= currentReplicas;
  return (isWhole ? fits(informed) || !fits(plain) : fits(informed) && !fits(plain)) ? informed : plain;
}

function levelsOf({ metrics }: HpaSpec, status: HpaStatus, sharing: number): Levels {
  const { readings } = status;
  const stop = stopReasonOf(status);
  // Older controllers keep the last good readings when a metric fails, so the gap that marks the failed one is absent.
  const leftOver = stop !== undefined && !readsMetrics(stop) && (!/Metric$/.test(stop) || readings.every(Boolean));
  return metrics.map((metric, index) => {
    const reading = readings[index];
    if (!reading) return "the status has no value for it";
    if (leftOver) return `the sync stopped with ${stop}`;
    if (!isShared(metric)) return reading.milli;
    if (sharing === 0 && reading.milli !== 0) return "the total cannot be calculated from an average over 0 pods";
    return totalOf(reading.milli, sharing);
  });
}

function readingText(proposal: Proposal, reading: StatusReading | undefined, replicas: number): string {
  const { metric } = proposal;
  if (!reading) return "It has no value for this metric, which kubectl shows as <unknown>.";
  const level = formatLevel(metric, reading.milli / 1000);
  const plain = level === reading.text || metric.targetType === "Utilization" ? level : `${reading.text} is ${level}`;
  if (proposal.basis === "failed") return `${plain}, but it cannot be used, because ${proposal.why}.`;
  if (metric.targetType === "Utilization") {
    const usage =
      reading.usageMilli && formatLevel({ ...metric, targetType: "AverageValue" }, reading.usageMilli / 1000);
    return `${plain} of the request${usage ? `, which is ${usage} per pod` : ""}.`;
  }
  if (!isShared(metric)) return `${plain} ${isPerPod(metric) ? "per pod" : "in total"}.`;
  const unused = reading.unused
    ? ` The status also shows ${reading.unused}, but an AverageValue target does not use that field.`
    : "";
  return `${plain} per pod. With ${plural(replicas, "pod")}, the total is ${formatLevel(metric, proposal.value)}.${unused}`;
}

function nextSteps(
  metric: MetricSpec,
  { up, down, hasRivals }: { up?: Threshold; down?: Threshold; hasRivals: boolean },
  from: number,
  hpa: HpaSpec,
  settings: ControllerSettings,
): ExplainedStep[] {
  if (from < hpa.minReplicas || from > hpa.maxReplicas) return [];
  const levelOf = ({ milli }: Threshold): string => {
    const level = formatLevel(metric, milli / 1000);
    if (!isShared(metric) || from === 0) return level;
    return `${level} in total (${formatLevel(metric, milli / 1000 / from)} per pod)`;
  };
  const after = (seconds = 0): string => (seconds > 0 ? `, once that has lasted for ${formatDuration(seconds)}` : "");
  const never = (atLimit: boolean, limit: string, direction: "scaleUp" | "scaleDown"): string => {
    if (atLimit) return `None, because ${from} is ${limit}.`;
    return hpa.behavior?.[direction].selectPolicy === "Disabled"
      ? `None, because ${direction} is disabled.`
      : "None, whatever value the metric has.";
  };
  const rivals = hasRivals ? " and every other metric agrees" : "";
  const [upWindow, downWindow] = [hpa.behavior?.scaleUp.stabilizationWindowSeconds, downWindowSeconds(hpa, settings)];
  return [
    {
      label: "next up",
      text: up
        ? `From ${from} to ${up.replicas} at ${levelOf(up)} or more${after(upWindow)}.`
        : never(from === hpa.maxReplicas, "maxReplicas", "scaleUp"),
    },
    {
      label: "next down",
      text: down
        ? `From ${from} to ${down.replicas} at ${levelOf(down)}${down.milli > 0 ? " or less" : ""}${after(downWindow)}${rivals && !downWindow ? ", if every other metric agrees" : rivals}.`
        : never(from === hpa.minReplicas, "minReplicas", "scaleDown"),
    },
  ];
}
