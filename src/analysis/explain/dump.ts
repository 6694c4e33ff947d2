// Explains the status of a live HPA. Its readings are put to the controller, and its answer is set beside the dump's.

import { formatDuration, formatNumber, plural } from "../../engine/format.js";
import { inputError, Problems } from "../../input/diagnostics.js";
import type { Autoscaler } from "../../input/manifest/autoscaler.js";
import { readHpa } from "../../input/manifest/hpa.js";
import type { KubeObject } from "../../input/manifest/objects.js";
import { kindsAmong } from "../../input/manifest/read.js";
import { type HpaStatus, readStatus, type StatusReading } from "../../input/manifest/status.js";
import type { Proposal } from "../../models/hpa/decision.js";
import {
  type ControllerSettings,
  downWindowSeconds,
  type HpaSpec,
  isPerPod,
  isShared,
  type MetricSpec,
  toleranceOf,
} from "../../models/hpa/spec.js";
import { LIMITS } from "../../sim/limits.js";
import { formatLevel, formatTarget, totalOf } from "./amounts.js";
import { type ExplainedCondition, explainCondition } from "./conditions.js";
import { decideAfresh, type Levels, type Threshold, thresholdsOf } from "./probe.js";
import { type ExplainedMetric, explainMetric, largestStep, proposalSteps, type Step } from "./steps.js";
import { unknownsOf } from "./unknowns.js";
import { stopReasonOf, verdictOf } from "./verdict.js";

/** A level of the metric that changes the count: its total if it has one, else one pod's figure. */
export interface NextChange {
  value: number;
  replicas: number;
}

export interface DumpExplanation {
  name: string;
  namespace: string | null;
  minReplicas: number;
  maxReplicas: number;
  currentReplicas: number;
  desiredReplicas: number | null;
  /** The largest proposal from the status's metrics. */
  proposed: number | null;
  /** What the controller makes of them with no history. */
  expectedReplicas: number;
  /** Whether that, or a condition, accounts for `desiredReplicas`. */
  accountedFor: boolean;
  summary: string;
  /** The count that `scaleUpAt` and `scaleDownAt` start from. */
  nextFromReplicas: number;
  metrics: (ExplainedMetric & { scaleUpAt: NextChange | null; scaleDownAt: NextChange | null })[];
  steps: Step[];
  conditions: ExplainedCondition[];
  /** What a dump cannot show, and what is assumed in its place. */
  unknowns: string[];
}

/** Explains each HPA among the objects. One with no status is left out, with a warning. */
export function explainDumps(
  objects: KubeObject[],
  settings: ControllerSettings,
  problems: Problems,
): DumpExplanation[] {
  const hpas = objects.filter(({ kind }) => kind === "HorizontalPodAutoscaler");
  if (hpas.length === 0) {
    const scaled = objects.find(({ kind }) => kind === "ScaledObject");
    const name = scaled && (scaled.field.get("status", "hpaName").text ?? `keda-hpa-${scaled.name}`);
    const hint = `${scaled ? "A ScaledObject's numbers are in the HPA that KEDA makes. " : ""}Run \`kubectl get hpa ${name ?? "NAME"} -o yaml | hpa-sim explain -\`.`;
    throw inputError("no-autoscaler", `There is no HPA to explain.${kindsAmong(objects)}`, hint);
  }
  const bare = new Problems();
  const explained = hpas.flatMap((object) => {
    const autoscaler = readHpa(object, settings, problems);
    const status = autoscaler && readStatus(autoscaler, problems);
    const at = object.field.get("status").place;
    if (autoscaler && !status) {
      const hint = `Dump it from a cluster that has synced it: kubectl get hpa ${object.name} -o yaml`;
      bare.error("no-status", `${object.name} has no status, so there is no decision to explain.`, hint, at);
    }
    if (!autoscaler || !status) return [];
    if ([status.currentReplicas, status.desiredReplicas ?? 0].every((count) => count >= 0 && count <= LIMITS.livePods))
      return explainDump(autoscaler, status, settings);
    problems.error("limit", `A count of replicas must be from 0 to ${formatNumber(LIMITS.livePods)}.`, undefined, at);
    return [];
  });
  problems.add(
    ...bare.all.map((problem) => (explained.length > 0 ? { ...problem, severity: "warning" as const } : problem)),
  );
  problems.throwIfErrors();
  return explained;
}

function explainDump(autoscaler: Autoscaler, status: HpaStatus, settings: ControllerSettings): DumpExplanation {
  const { hpa } = autoscaler.policy;
  const { currentReplicas, desiredReplicas } = status;
  const levels = levelsOf(hpa, status);
  const decision = decideAfresh(hpa, settings, currentReplicas, levels);
  const { summary, accountedFor } = verdictOf(decision, status, hpa, settings);
  // After a failed sync, desiredReplicas is left over from an earlier one, or is 0.
  const applied = !stopReasonOf(status) && (desiredReplicas || (desiredReplicas === 0 && hpa.minReplicas === 0));
  const from = applied ? (desiredReplicas ?? currentReplicas) : currentReplicas;

  const parts = hpa.metrics.map((metric, index) => {
    const unread: Proposal = { metric, basis: "failed", why: "no metric was read at this sync" };
    const proposal = decision.proposals[index] ?? unread;
    const reading = status.readings[index];
    const { up, down } = from > 0 || hpa.minReplicas === 0 ? thresholdsOf(hpa, metric, settings, from) : {};
    const explained = explainMetric(proposal);
    const asChange = (threshold?: Threshold): NextChange | null =>
      threshold ? { value: threshold.milli / 1000, replicas: threshold.replicas } : null;
    const perPod = explained.perPod !== null && reading ? reading.milli / 1000 : null;
    return {
      data: { ...explained, perPod, scaleUpAt: asChange(up), scaleDownAt: asChange(down) },
      steps: [
        { label: "metric", text: `${metric.name} (${metric.type}, ${metric.targetType} ${formatTarget(metric)})` },
        { label: "status", text: readingText(proposal, reading, currentReplicas) },
        ...(proposal.basis === "failed" ? [] : proposalSteps(proposal, toleranceOf(hpa, settings))),
        ...nextSteps(metric, { up, down }, from, hpa, settings),
      ],
    };
  });
  return {
    name: autoscaler.name,
    namespace: autoscaler.object.namespace ?? null,
    minReplicas: hpa.minReplicas,
    maxReplicas: hpa.maxReplicas,
    currentReplicas,
    desiredReplicas: desiredReplicas ?? null,
    proposed: decision.proposed ?? null,
    expectedReplicas: decision.desired,
    accountedFor,
    summary,
    nextFromReplicas: from,
    metrics: parts.map(({ data }) => data),
    steps: [...parts.flatMap(({ steps }) => steps), ...largestStep(decision)],
    conditions: status.conditions.map(explainCondition),
    unknowns: unknownsOf(autoscaler, status, settings, { levels, decision }),
  };
}

function levelsOf({ metrics }: HpaSpec, status: HpaStatus): Levels {
  const { readings, currentReplicas } = status;
  const stop = stopReasonOf(status);
  // Older controllers keep the last good readings when a metric fails, so the gap that marks the failed one is absent.
  const leftOver =
    stop !== undefined && stop !== "FailedUpdateScale" && (!/Metric$/.test(stop) || readings.every(Boolean));
  return metrics.map((metric, index) => {
    const reading = readings[index];
    if (!reading) return "the status has no value for it";
    if (leftOver) return `the sync stopped with ${stop}`;
    if (!isShared(metric)) return reading.milli;
    if (currentReplicas === 0 && reading.milli !== 0) return "a share of no pods does not give the total";
    return totalOf(reading.milli, currentReplicas);
  });
}

function readingText(proposal: Proposal, reading: StatusReading | undefined, replicas: number): string {
  const { metric } = proposal;
  if (!reading) return "It has no value for this metric, which kubectl shows as <unknown>.";
  const level = formatLevel(metric, reading.milli / 1000);
  const plain = level === reading.text || metric.targetType === "Utilization" ? level : `${reading.text} is ${level}`;
  if (proposal.basis === "failed") return `${plain}, but it is of no use: ${proposal.why}.`;
  if (metric.targetType === "Utilization") {
    const usage =
      reading.usageMilli && formatLevel({ ...metric, targetType: "AverageValue" }, reading.usageMilli / 1000);
    return `${plain} of the request${usage ? `, which is ${usage} a pod` : ""}.`;
  }
  if (!isShared(metric)) return `${plain} ${isPerPod(metric) ? "a pod" : "in all"}.`;
  const unused = reading.unused
    ? ` Beside it, ${reading.unused} is a field that an AverageValue target leaves unused.`
    : "";
  return `${plain} a pod; on ${plural(replicas, "pod")}, ${formatLevel(metric, proposal.value)} in all.${unused}`;
}

function nextSteps(
  metric: MetricSpec,
  { up, down }: { up?: Threshold; down?: Threshold },
  from: number,
  hpa: HpaSpec,
  settings: ControllerSettings,
): Step[] {
  if (from < hpa.minReplicas || from > hpa.maxReplicas) return [];
  const levelOf = ({ milli }: Threshold): string => {
    const level = formatLevel(metric, milli / 1000);
    if (!isShared(metric) || from === 0) return level;
    return `${level} in all (${formatLevel(metric, milli / 1000 / from)} a pod)`;
  };
  const after = (seconds = 0): string => (seconds > 0 ? `, once that has lasted ${formatDuration(seconds)}` : "");
  const never = (atLimit: boolean, limit: string, direction: "scaleUp" | "scaleDown"): string => {
    if (atLimit) return `None: ${from} is ${limit}.`;
    return hpa.behavior?.[direction].selectPolicy === "Disabled"
      ? `None: ${direction} is disabled.`
      : "None, at any value.";
  };
  const rivals = hpa.metrics.length > 1 ? " and every other metric agrees" : "";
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
