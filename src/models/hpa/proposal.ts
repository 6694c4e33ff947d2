// The replica arithmetic. Keep the order of operations: the real controller's rounding error is part of its answer.

import { type PodTemplate, requestMilli } from "../pods/template.js";
import { atLeast, type Release } from "../release.js";
import type { ComputedProposal, Proposal } from "./decision.js";
import type { Observation, ObservedPod, PodReading, PodSample, Reading } from "./observation.js";
import { type ControllerSettings, type HpaSpec, type MetricSpec, type Tolerance, toleranceOf } from "./spec.js";

export interface ProposalRules {
  settings: ControllerSettings;
  tolerance: Tolerance;
  /** For each metric of a utilization: the request that it is a share of, or what is missing. */
  requests: Map<MetricSpec, number | string>;
}

export function rulesOf(spec: HpaSpec, settings: ControllerSettings, template: PodTemplate): ProposalRules {
  const shares = spec.metrics.filter(({ targetType }) => targetType === "Utilization");
  const requests = new Map(shares.map((metric) => [metric, requestMilli(template, metric, settings)]));
  return { settings, tolerance: toleranceOf(spec, settings), requests };
}

const MOST_REPLICAS = 2 ** 31 - 1;

/** The replicas that one metric asks for. */
export function propose(metric: MetricSpec, observation: Observation, rules: ProposalRules): Proposal {
  if (metric.unusable) return failed(metric, metric.unusable);
  const reading = observation.read(metric);
  if (reading.kind === "error") return failed(metric, reading.why);
  if (reading.kind === "total") return proposeFromTotal(metric, reading, observation, rules);
  return proposeFromPods(metric, reading, observation, rules);
}

/** From 1.34, the controller takes a negative total of such a metric for an overflow. */
export function negativeOverflows({ type, targetType }: MetricSpec, release: Release): boolean {
  return type === "External" && targetType === "AverageValue" && atLeast(release, 34);
}

function failed(metric: MetricSpec, why: string): Proposal {
  return { metric, basis: "failed", why };
}

function roundUp(replicas: number): number {
  return Math.min(MOST_REPLICAS, Math.ceil(replicas)) + 0;
}

function withinTolerance(ratio: number, { settings, tolerance }: ProposalRules): boolean {
  // The two forms differ at the edge: in doubles, 1.1 - 1 is more than 0.1.
  if (!atLeast(settings, 33)) return Math.abs(1 - ratio) <= settings.tolerance;
  return 1 - tolerance.down <= ratio && ratio <= 1 + tolerance.up;
}

function proposeFromTotal(
  metric: MetricSpec,
  { milli, ageSeconds }: Extract<Reading, { kind: "total" }>,
  { currentReplicas, existingReplicas, pods }: Observation,
  rules: ProposalRules,
): Proposal {
  const value = milli / 1000;
  if (metric.targetType === "AverageValue") {
    const ratio = milli / (metric.targetMilli * existingReplicas);
    if (milli < 0 && negativeOverflows(metric, rules.settings))
      return { metric, basis: "overflow", replicas: MOST_REPLICAS, value, ageSeconds, ratio, pods: existingReplicas };
    const steady = withinTolerance(ratio, rules);
    const replicas = steady ? existingReplicas : roundUp(milli / metric.targetMilli);
    return {
      metric,
      basis: steady ? "tolerance" : "ratio",
      replicas,
      value,
      ageSeconds,
      ratio,
      pods: existingReplicas,
    };
  }
  const ratio = milli / metric.targetMilli;
  if (currentReplicas === 0)
    return { metric, basis: "ratio", replicas: roundUp(ratio), value, ageSeconds, ratio, pods: 1 };
  let ready = 0;
  for (const pod of pods) if (pod.ready && pod.phase === "Running") ready++;
  const steady = withinTolerance(ratio, rules);
  if (!steady && pods.length === 0) return failed(metric, "there are no pods to multiply the ratio by");
  const replicas = steady ? currentReplicas : roundUp(ratio * ready);
  return { metric, basis: steady ? "tolerance" : "ratio", replicas, value, ageSeconds, ratio, pods: ready };
}

function proposeFromPods(
  metric: MetricSpec,
  reading: PodReading,
  observation: Observation,
  rules: ProposalRules,
): Proposal {
  const { settings } = rules;
  const current = observation.currentReplicas;
  const { counted, missingPods, unreadyPods, usageMilli } = groupPods(metric, reading, observation, settings);
  if (counted === 0) return failed(metric, "no ready pod has a sample");

  const utilization = metric.targetType === "Utilization";
  const request = rules.requests.get(metric) ?? 0;
  if (typeof request === "string") return failed(metric, request);
  const target = utilization ? metric.targetMilli / 1000 : metric.targetMilli;
  const seen = levelOf(usageMilli, counted, request);
  const ratio = seen / target;
  const proposal: ComputedProposal = {
    metric,
    basis: "tolerance",
    replicas: current,
    value: utilization ? seen : seen / 1000,
    ageSeconds: reading.ageSeconds,
    ratio,
    pods: counted,
    averageMilli: wholeShare(usageMilli, 1, counted),
  };
  if (missingPods === 0 && (unreadyPods === 0 || ratio <= 1)) {
    if (withinTolerance(ratio, rules)) return proposal;
    proposal.basis = "ratio";
    proposal.replicas = roundUp(ratio * counted);
    return proposal;
  }

  // Assume of the other pods whatever speaks against the change: busy on the way down, idle on the way up.
  const modern = atLeast(settings, 26);
  const busyMilli = utilization ? wholeShare(request, modern ? Math.max(100, target) : 100, 100) : target;
  const addsMissing = ratio !== 1 || (!modern && !utilization);
  const pods = counted + (addsMissing ? missingPods : 0) + (ratio > 1 ? unreadyPods : 0);
  const second = levelOf(usageMilli + (ratio < 1 ? missingPods * busyMilli : 0), pods, request) / target;
  const replicas = roundUp(second * pods);
  const reconsidered = { ...proposal, pods, secondPass: { ratio: second, missingPods, unreadyPods } };
  if (withinTolerance(second, rules)) return reconsidered;
  const changedSides = (ratio < 1 && second > 1) || (ratio > 1 && second < 1);
  const movesAgainstRatio = (second < 1 && replicas > current) || (second > 1 && replicas < current);
  if (changedSides || movesAgainstRatio) return { ...reconsidered, basis: "doubt" };
  return { ...reconsidered, basis: "ratio", replicas };
}

/** The mean over the pods, as a percentage of the request if there is one. */
function levelOf(milli: number, pods: number, request: number): number {
  return request > 0 ? wholeShare(milli, 100, request * pods) : wholeShare(milli, 1, pods);
}

/** `(value × factor) // divisor`. Memory in thousandths of a byte outgrows a double's whole numbers. */
function wholeShare(value: number, factor: number, divisor: number): number {
  if (Math.abs(value * factor) < 2 ** 52) return Math.trunc((value * factor) / divisor);
  return Number((BigInt(value) * BigInt(factor)) / BigInt(divisor));
}

function groupPods(
  metric: MetricSpec,
  reading: PodReading,
  { pods, seconds }: Observation,
  settings: ControllerSettings,
): { counted: number; missingPods: number; unreadyPods: number; usageMilli: number } {
  const groups = { counted: 0, missingPods: 0, unreadyPods: 0, usageMilli: 0 };
  if (reading.kind === "alike") {
    groups.counted = pods.length;
    groups.usageMilli = pods.length * reading.milli;
    return groups;
  }
  for (let index = 0; index < pods.length; index++) {
    const pod = pods[index];
    const sample = reading.samples[index];
    if (pod.deleting || pod.phase === "Failed") continue;
    if (pod.phase === "Pending") groups.unreadyPods++;
    else if (!sample) groups.missingPods++;
    else if (metric.resource === "cpu" && isWarmingUp(pod, sample, seconds, settings)) groups.unreadyPods++;
    else {
      groups.counted++;
      groups.usageMilli += sample.milli;
    }
  }
  return groups;
}

/** Whether a CPU sample may hold start-up work, and so says nothing of the load. */
function isWarmingUp(pod: ObservedPod, sample: PodSample, seconds: number, settings: ControllerSettings): boolean {
  if (seconds < pod.startedAtSeconds + settings.cpuInitializationSeconds) {
    return !pod.ready || sample.atSeconds < pod.readyChangedAtSeconds + sample.windowSeconds;
  }
  return !pod.ready && pod.readyChangedAtSeconds < pod.startedAtSeconds + settings.initialReadinessDelaySeconds;
}
