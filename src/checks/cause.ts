// Finds the moment, and the decision, behind a failed expectation.

import { maxBy } from "es-toolkit";
import { type Figure, figureAt, meaningOf } from "../engine/figures.js";
import type { Meaning } from "../engine/meaning.js";
import type { PodRecord, Result, TargetResult } from "../engine/result.js";
import { type Scenario, stageOf } from "../engine/scenario.js";
import { formatDuration, formatTime, plural } from "../messages/format.js";
import type { Decision } from "../models/hpa/decision.js";
import type { Setback } from "../models/pods/pod.js";
import type { FailedBy } from "../models/work/station.js";
import { countUpTo } from "../sim/signal.js";
import { maxOf } from "../sim/statistics.js";
import { sentenceOf } from "./decision-words.js";
import type { Outcome } from "./judge.js";
import { isFloor } from "./objectives.js";
import { describeSetback, idlePodsAt, loadSetbackIn, surplusAt } from "./setbacks.js";
import { slowdownAt } from "./slowdown.js";

export interface Cause {
  seconds: number;
  /** When the decision that it names was made, if it names one. */
  decisionSeconds?: number;
  target: string;
  /** A sentence or two, ending in the decision. */
  text: string;
}

/** A shortage is traced back this far, for whatever held the count down. */
const LOOK_BACK_SECONDS = 600;

const FAILURES: Record<keyof FailedBy, string> = {
  refused: "Requests were refused, because no pod was ready or the pod's queue was full.",
  stoppedPod: "Requests were routed to pods that had stopped.",
  timedOut: "Requests took longer than service.timeout, because they waited or because the work itself was slow.",
  cutOff: "Requests were cut off, because their pod stopped before they finished.",
};

/** The result must have been made with `detail`. */
export function causeOf(outcome: Outcome, scenario: Scenario, result: Result): Cause {
  const { key } = outcome.expectation;
  const meaning = meaningOf(key);
  const suspects = suspectTargets(outcome, scenario, result);
  // A waiting time that has no samples failed because no request was let in.
  const failure = mainFailure(
    meaning.failure ??
      (outcome.actual === null && meaning.about === "waiting" && meaning.unit === "seconds" ? "any" : undefined),
    result,
  );
  const blames =
    failure && outcome.seconds === undefined ? meaningOf(`work.failedBy.${failure}`).blames : meaning.blames;
  const loss = blames && firstLoss(suspects, blames, outcome.seconds ?? Infinity, scenario, result);
  if (loss) return loss;

  const moment = failure ? "failed" : figureAt(key)?.figure.moment;
  const tooMany = isTooMany(outcome);
  const target = worstAt(suspects, moment, tooMany);
  const { seconds: times, pending, starting, ready, desired } = target.timeline;
  const shown = outcome.seconds === undefined ? rowAt(moment, target) : countUpTo(times, outcome.seconds) - 1;
  const row = meaning.about === "waiting" && meaning.unit === "seconds" ? whileItWaited(shown, target) : shown;
  const seconds = times[row];
  const decision = tooMany ? rise(target.decisions, row) : restraint(target.decisions, row);
  const when = decision.seconds === seconds ? "" : ` at ${formatTime(scenario, seconds)}`;
  const stated = scenario.targets[result.targets.indexOf(target)];
  const stage = stageOf(scenario, stated);
  const asleep = failure === "refused" && ready[row] === 0 && maxOf(desired.subarray(row)) === 0;
  const setback = tooMany
    ? undefined
    : loadSetbackIn(target, { fromSeconds: seconds - LOOK_BACK_SECONDS, toSeconds: seconds });
  const facts = [
    scenario.stages.length > 1 && `It was worst in the stage ${stage?.name}.`,
    asleep
      ? "The service had no pod, so it refused every request. A refused request never waits, so a metric of waiting or open requests stays at 0 and never starts a pod."
      : failure && FAILURES[failure],
    meaning.about !== "fleet" && slowdownAt(row, target, stated, scenario),
    setback && describeSetback(setback, stated, scenario),
    tooMany ? surplusAt(row, target, stated) : idlePodsAt(row, target),
    ...marksBefore(scenario, result, target.name, seconds),
    !tooMany && pending[row] > 0 && `${podsWere(pending[row])} still pending${when}.`,
    !tooMany && starting[row] > 0 && `${podsWere(starting[row])} not ready yet${when}.`,
    blames === "lostWork" &&
      stage?.queue &&
      "No pod stopped while it had work, so the cause is that messages took longer than their visibility timeout.",
    `At ${formatTime(scenario, decision.seconds)}: ${sentenceOf(decision, scenario)}`,
  ];
  return { seconds, decisionSeconds: decision.seconds, target: target.name, text: facts.filter(Boolean).join(" ") };
}

/** Whether the fleet was too large or too busy, and not short. */
export function isTooMany({ expectation: { key, operator }, actual, bound }: Outcome): boolean {
  const tooHigh = operator === "==" ? (actual ?? 0) > bound : operator !== "!=" && !isFloor({ operator });
  return meaningOf(key).about === "fleet" && tooHigh;
}

const podsWere = (count: number): string => `${plural(count, "pod")} ${count === 1 ? "was" : "were"}`;

/** The targets that the expectation is about. */
export function suspectTargets(
  { expectation, target }: Outcome,
  { targets, stages }: Scenario,
  result: Result,
): TargetResult[] {
  const part = target === undefined ? figureAt(expectation.key)?.part : { level: "target", name: target };
  const nameAt = (index: number): string | undefined =>
    part?.level === "stage" ? stages[targets[index].stage].name : targets[index].name;
  return result.targets.filter((_, index) => !part || nameAt(index) === part.name);
}

/** The cause that the figure names, or else the one that failed the most requests. */
function mainFailure(named: Meaning["failure"], { summary }: Result): keyof FailedBy | undefined {
  const failedBy = summary.work?.failedBy;
  if (!named || !failedBy) return undefined;
  if (named !== "any" && failedBy[named] > 0) return named;
  const [main] = (Object.keys(failedBy) as (keyof FailedBy)[]).sort((a, b) => failedBy[b] - failedBy[a]);
  return failedBy[main] > 0 ? main : undefined;
}

/** Among stages, a queue is judged by how long its messages wait, since their numbers are not alike, and a fleet by its growth. */
function worstAt(targets: TargetResult[], moment: Figure["moment"], tooMany: boolean): TargetResult {
  const column = moment === "visible" || moment === "backlog" ? "oldestAge" : moment;
  const badness = ({ timeline }: TargetResult): number =>
    tooMany ? maxOf(timeline.desired) - timeline.desired[0] : maxOf(timeline[column ?? "desired"] ?? []);
  return maxBy(targets, badness) ?? targets[0];
}

/** A wait shows when it ends, and by then what caused it may be over. Of its rows, this is the one with the longest queue. */
function whileItWaited(row: number, { timeline: { seconds, waitMax, visible } }: TargetResult): number {
  if (!waitMax) return row;
  const first = Math.min(row, countUpTo(seconds, seconds[row] - (waitMax[row] || 0)));
  const during = visible.subarray(first, row + 1);
  const deepest = maxOf(during);
  return first + Math.floor((during.indexOf(deepest) + during.lastIndexOf(deepest)) / 2);
}

/** The decision that brought the fleet to its size at a row, and not a later one that only kept it there. */
function rise(decisions: Decision[], row: number): Decision {
  const recent = decisions
    .slice(0, row + 1)
    .filter(({ seconds }) => seconds >= decisions[row].seconds - LOOK_BACK_SECONDS);
  const last = recent.findLast(({ desired, current }) => desired !== current);
  return last && last.desired > last.current ? last : decisions[row];
}

function rowAt(moment: Figure["moment"], { timeline, decisions }: TargetResult): number {
  if (moment === "end") return timeline.seconds.length - 1;
  if (moment === "failedMetric")
    return Math.max(
      0,
      decisions.findIndex(({ path }) => path === "metricFailed"),
    );
  const values = moment === "fewestReplicas" ? timeline.desired.map((value) => -value) : timeline[moment ?? "desired"];
  return values.indexOf(maxOf(values));
}

/** The decision that best explains too few pods at a row: a failed metric or the maximum, else a slower hold. */
function restraint(decisions: Decision[], row: number): Decision {
  const fromSeconds = decisions[row].seconds - LOOK_BACK_SECONDS;
  let first = row;
  while (first > 0 && decisions[first - 1].seconds >= fromSeconds) first--;
  const recent = decisions.slice(first, row + 1);
  const hard = ({ path, limitedBy }: Decision): boolean => path === "metricFailed" || limitedBy === "maxReplicas";
  const soft = ({ proposed = 0, desired }: Decision): boolean => proposed > desired;
  return recent.findLast(hard) ?? recent.findLast(soft) ?? decisions[row];
}

function marksBefore(scenario: Scenario, { marks }: Result, target: string, seconds: number): string[] {
  const near = marks.filter(
    (mark) =>
      (mark.target ?? target) === target &&
      mark.seconds <= seconds &&
      (mark.untilSeconds ?? mark.seconds) >= seconds - LOOK_BACK_SECONDS,
  );
  return near.slice(-2).map((mark) => `At ${formatTime(scenario, mark.seconds)}: ${mark.text}.`);
}

/** When a pod did the kind of harm that is blamed, and the setback behind it if it was not deleted. */
function harmsOf(pod: PodRecord, blames: Meaning["blames"]): { seconds: number; setback?: Setback }[] {
  const end = { seconds: (pod.killed ? pod.goneAtSeconds : pod.sigtermAtSeconds) ?? 0 };
  const ends = (pod.setbacks ?? []).filter(({ kind }) => kind !== "readinessProbe" && kind !== "unready");
  const harms = ends.map((setback) => ({ seconds: setback.seconds, setback }));
  if (blames === "restart") return harms;
  if (blames === "oomKill") return harms.filter(({ setback }) => setback.kind === "oomKilled");
  if (blames === "stoppedPod") return pod.sigtermAtSeconds === undefined ? harms : [...harms, end];
  if (blames === "killedPod") return pod.killed ? [end] : [];
  return (pod.interruptions ?? []).map(
    ({ seconds, by }) =>
      harms.findLast((harm) => (by === "crash" ? harm.seconds <= seconds : harm.seconds === seconds)) ?? end,
  );
}

/** The first in the run, or for a row of the timeline the last before it. */
function firstLoss(
  targets: TargetResult[],
  blames: Meaning["blames"],
  untilSeconds: number,
  scenario: Scenario,
  result: Result,
): Cause | undefined {
  const losses = targets
    .flatMap((target) => target.pods.flatMap((pod) => harmsOf(pod, blames).map((harm) => ({ pod, target, ...harm }))))
    .filter(({ seconds }) => seconds <= untilSeconds);
  const [first] = losses.sort((a, b) => (untilSeconds < Infinity ? -1 : 1) * (a.seconds - b.seconds));
  if (!first) return undefined;
  const { pod, target, seconds, setback } = first;
  const stated = scenario.targets[result.targets.indexOf(target)];
  if (setback) return { seconds, target: target.name, text: describeSetback({ ...setback, pod }, stated, scenario) };
  const deleted = pod.deletedAtSeconds ?? seconds;
  const grace = formatDuration(stated.pods.gracePeriodSeconds);
  const ending = pod.killed
    ? `got SIGKILL ${formatDuration(seconds - deleted)} later (its grace period is ${grace})`
    : "stopped taking work at SIGTERM";
  const unfinished = pod.interruptions?.find(({ by }) => by === "deletion")?.jobs;
  const work = unfinished ? `, with ${plural(unfinished, "job")} unfinished` : "";
  const decision = target.decisions.find(
    ({ seconds, desired, current }) => seconds === deleted && desired < current && pod.cause === "scale-down",
  );
  const reason = decision
    ? [`At ${formatTime(scenario, deleted)}: ${sentenceOf(decision, scenario)}`]
    : marksBefore(scenario, result, target.name, deleted).slice(-1);
  const text = [
    `Pod ${pod.name} was deleted at ${formatTime(scenario, deleted)} (${pod.cause}) and ${ending}${work}.`,
    ...reason,
  ];
  return { seconds, decisionSeconds: decision?.seconds, target: target.name, text: text.join(" ") };
}
