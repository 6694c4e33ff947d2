// Walks through one simulated sync, from the record that the controller made of it.

import { capOf, limitOf, sentenceOf, stabilizationOf } from "../../checks/decision-words.js";
import { jobStepsOf } from "../../checks/job-decision-words.js";
import type { Mark, Result, TargetResult } from "../../engine/result.js";
import type { Scenario } from "../../engine/scenario.js";
import { parseDuration } from "../../input/units.js";
import { formatLevel } from "../../lint/amounts.js";
import { formatDuration, formatInstant, formatNumber, plural } from "../../messages/format.js";
import { didYouMean, inputError } from "../../messages/problems.js";
import { conditionStatus, type Decision, type Proposal } from "../../models/hpa/decision.js";
import { isPerPod, isShared, type Tolerance, toleranceOf } from "../../models/hpa/spec.js";
import { INSTANT_SECONDS } from "../../sim/kernel.js";
import { type ExplainedCondition, explainCondition } from "./conditions.js";
import {
  type ExplainedMetric,
  type ExplainedStep,
  explainMetric,
  largestStep,
  metricStep,
  proposalSteps,
} from "./steps.js";

/** A change of the count by the HPA. */
export interface ReplicaChange {
  seconds: number;
  from: number;
  to: number;
}

export interface SyncExplanation {
  /** The target's. */
  name: string;
  mode: Result["summary"]["mode"];
  seed: number;
  /** When the sync was: the last one at or before the time that was asked for. */
  seconds: number;
  time: string | null;
  currentReplicas: number;
  proposed: number | null;
  stabilized: number | null;
  desiredReplicas: number;
  summary: string;
  metrics: (ExplainedMetric & { ageSeconds: number | null })[];
  steps: ExplainedStep[];
  conditions: ExplainedCondition[];
  /** What KEDA, the nodes and scripted events did up to the time that was asked for. */
  marks: { seconds: number; untilSeconds: number | null; by: Mark["by"]; text: string }[];
  previousChange: ReplicaChange | null;
  nextChange: ReplicaChange | null;
}

const RECENT_SECONDS = 600;
const MOST_MARKS = 8;

/** A time from the start, or in a dated run a date and time with its zone. One before the first sync stands for that sync. */
export function secondsAt(text: string, { startEpochSeconds, durationSeconds, cluster }: Scenario): number {
  const instant = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:[\d.]+)?(Z|[+-]\d\d:?\d\d)$/.test(text)
    ? Date.parse(text) / 1000
    : Number.NaN;
  const seconds = parseDuration(text) ?? instant - (startEpochSeconds ?? Number.NaN);
  const dated =
    startEpochSeconds === undefined
      ? ""
      : ` The run starts at ${formatInstant(startEpochSeconds)}, and --at also accepts a time in that form.`;
  const hint = `Give a time from 0s to ${formatDuration(durationSeconds)}, written as 90s or 1h30m.${dated}`;
  if (Number.isNaN(seconds)) throw inputError("usage", `--at ${text} is not a time in this run.`, hint);
  if (seconds < 0 || seconds > durationSeconds)
    throw inputError("usage", `--at ${text} is before the run's start or after its end.`, hint);
  return Math.max(seconds, cluster.syncPhaseSeconds);
}

export function checkTarget(name: string | undefined, names: string[]): void {
  if (name !== undefined && !names.includes(name))
    throw inputError("unknown-target", `There is no autoscaler named ${name}.`, didYouMean(name, names));
}

/** One explanation for each target. The result must have been made with its detail. */
export function explainSyncs(scenario: Scenario, result: Result, seconds: number): SyncExplanation[] {
  return result.targets.map((target, index) => {
    const { decisions, name } = target;
    const row = decisions.findLastIndex((decision) => decision.seconds <= seconds + INSTANT_SECONDS);
    const decision = decisions[row];
    const { startEpochSeconds: start } = scenario;
    const isChange = ({ current, desired }: Decision): boolean => current !== desired;
    const changeOf = (other?: Decision): ReplicaChange | null =>
      other ? { seconds: other.seconds, from: other.current, to: other.desired } : null;
    return {
      name,
      mode: result.summary.mode,
      seed: result.summary.seed,
      seconds: decision.seconds,
      time: start === undefined ? null : formatInstant(start + decision.seconds),
      currentReplicas: decision.current,
      proposed: decision.proposed ?? null,
      stabilized: decision.stabilized ?? null,
      desiredReplicas: decision.desired,
      summary: sentenceOf(decision),
      metrics: decision.proposals.map((proposal) => ({
        ...explainMetric(proposal),
        ageSeconds: proposal.basis === "failed" ? null : proposal.ageSeconds,
      })),
      steps: [
        ...decision.proposals.flatMap((proposal) =>
          metricSteps(proposal, toleranceAt(scenario, index, decision.seconds)),
        ),
        ...jobStepsOf(decision),
        ...largestStep(decision),
        ...holdSteps(decision),
        ...stateSteps(target, row, scenario),
      ],
      conditions: Object.entries(isHpaSync(decision) ? decision.conditions : {}).flatMap(([type, reason]) =>
        typeof reason === "string" ? explainCondition({ type, reason, status: conditionStatus(reason) }) : [],
      ),
      marks: marksAround(result.marks, name, seconds),
      previousChange: changeOf(decisions.findLast((other, at) => at < row && isChange(other))),
      nextChange: changeOf(decisions.find((other, at) => at > row && isChange(other))),
    };
  });
}

/** Only an HPA has conditions. A paused ScaledObject, a ScaledJob and a fixed fleet have no HPA. */
function isHpaSync({ path, jobs }: Decision): boolean {
  return path !== "paused" && path !== "fixed" && !jobs;
}

/** Unknown if an event gives the target another tolerance: the decision's record does not hold it. */
function toleranceAt({ targets, events, cluster }: Scenario, index: number, seconds: number): Tolerance | undefined {
  const { name, policy } = targets[index];
  const edits = events.flatMap(({ action, target = name, atSeconds }) =>
    action.kind === "setPolicy" && target === name && atSeconds <= seconds ? [action.policy] : [],
  );
  const [first, ...others] = [policy, ...edits].flatMap(({ hpa }) => (hpa ? toleranceOf(hpa, cluster) : []));
  return others.every(({ up, down }) => up === first.up && down === first.down) ? first : undefined;
}

function metricSteps(proposal: Proposal, tolerance: Tolerance | undefined): ExplainedStep[] {
  const { metric } = proposal;
  const title = metricStep(metric);
  if (proposal.basis === "failed") return [title, { label: "reading", text: `It failed, because ${proposal.why}.` }];
  const { value, pods, ageSeconds } = proposal;
  const share =
    isShared(metric) && pods > 0
      ? `, which is ${formatLevel(metric, value / pods)} per pod with ${plural(pods, "pod")}`
      : "";
  const age = ageSeconds > 0 ? ` It is ${formatDuration(ageSeconds)} old.` : "";
  const text = `${formatLevel(metric, value)} ${isPerPod(metric) ? "per pod" : "in total"}${share}.${age}`;
  const cap = capOf(proposal);
  return [title, { label: "reading", text: cap ? `${text} ${cap}` : text }, ...proposalSteps(proposal, tolerance)];
}

function holdSteps(decision: Decision): ExplainedStep[] {
  const { path, stabilized = 0, desired, heldBy, windowSeconds = 0 } = decision;
  if (path !== "computed") return [];
  const until = heldBy ? `, and keeps it until ${formatDuration(heldBy.seconds + windowSeconds)}` : "";
  return [
    {
      label: "windows",
      text: `${formatNumber(stabilized)}: ${stabilizationOf(decision) ?? "no earlier proposal changes the result"}${until}.`,
    },
    { label: "limits", text: `${formatNumber(desired)}: ${limitOf(decision) ?? "no limit or policy applies"}.` },
  ];
}

function stateSteps({ timeline }: TargetResult, row: number, { stages }: Scenario): ExplainedStep[] {
  const cell = (column: string): string => formatNumber(timeline[column][row]);
  const pods = ["ready", "starting", "pending", "terminating"].map((state) => `${cell(state)} ${state}`).join(", ");
  const steps = [{ label: "pods", text: `After the sync: ${pods}.` }];
  if (stages.length === 0) return steps;
  const oldest = timeline.oldestAge[row] > 0 ? ` The oldest is ${formatDuration(timeline.oldestAge[row])} old.` : "";
  const text = `The true state is ${cell("visible")} waiting, ${cell("inFlight")} in flight and ${cell("arrivalRate")}/s arriving.${oldest}`;
  return [...steps, { label: "work", text }];
}

/** Those that still last or are recent, and KEDA's latest however old: it may be why the count is 0. */
function marksAround(all: Mark[], name: string, seconds: number): SyncExplanation["marks"] {
  const past = all
    .filter((mark) => (mark.target ?? name) === name && mark.seconds <= seconds + INSTANT_SECONDS)
    .sort((a, b) => a.seconds - b.seconds);
  const recent = past
    .filter((mark) => (mark.untilSeconds ?? mark.seconds) >= seconds - RECENT_SECONDS)
    .slice(-MOST_MARKS);
  const lasting = past.filter(({ untilSeconds = 0 }) => untilSeconds > seconds);
  const shown = new Set([...recent, ...lasting, past.findLast(({ by }) => by === "keda")]);
  return past
    .filter((mark) => shown.has(mark))
    .map(({ seconds, untilSeconds, by, text }) => ({ seconds, untilSeconds: untilSeconds ?? null, by, text }));
}
