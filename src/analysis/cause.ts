// Finds the moment, and the decision, behind a failed expectation.
import { formatDuration, plural } from "../engine/format.js";
import type { PodRecord, Result, TargetResult } from "../engine/result.js";
import type { Scenario } from "../engine/scenario.js";
import type { Decision } from "../models/hpa/decision.js";
import { countUpTo } from "../sim/signal.js";
import { maxOf } from "../sim/statistics.js";
import type { Outcome } from "./expectations.js";
import { sentenceOf } from "./sentence.js";

export interface Cause {
  seconds: number;
  target: string;
  /** A sentence or two, ending in the decision. */
  text: string;
}

/** A shortage is traced back this far, for whatever held the count down. */
const LOOK_BACK_SECONDS = 600;
const LOSS = /(interrupted|killed|wastedSeconds|redelivered|deadLettered|cutOff|stoppedPod)$/;

const FAILURES: Record<string, string> = {
  refused: "Requests were refused: they found no ready pod, or a full queue in it.",
  stoppedPod: "Requests were routed to pods that had stopped.",
  timedOut: "Requests outlasted service.timeout, by waiting or by their own work time.",
  cutOff: "Requests were cut off by their pod's end.",
};

/** For a summary's figure, the column whose peak shows where it went wrong. */
const PEAK_COLUMNS: [RegExp, string][] = [
  [/^(wait|latency)\.|expired$/, "visible"],
  [/^work\.failed/, "failed"],
  [/^(backlog|work)\./, "backlog"],
  [/^nodes\./, "nodes"],
];

/** The result must have been made with `detail`. */
export function causeOf(outcome: Outcome, scenario: Scenario, result: Result): Cause {
  const { key, operator } = outcome.expectation;
  const named = result.targets.find(({ name }) => name === outcome.target || key.startsWith(`targets.${name}.`));
  const failure = /^(work\.)?failed(By\.|$)/.test(key) ? mainFailure(key, result) : undefined;
  const lossKey = key === "work.failed" && failure ? failure : key;
  const loss =
    LOSS.test(lossKey) &&
    firstLoss(named ? [named] : result.targets, lossKey, outcome.seconds ?? Infinity, scenario, result);
  if (loss) return loss;
  const target = named ?? result.targets[0];
  const row =
    outcome.seconds === undefined ? rowOfFigure(key, target) : countUpTo(target.timeline.seconds, outcome.seconds) - 1;
  const seconds = target.timeline.seconds[row];
  const { pending, starting } = target.timeline;
  const aboutCount = /^(targets\..*\.)?(replicas|pods|peak|cost|nodes)\b|^(desired|ready|proposed)$/.test(key);
  const tooMany =
    aboutCount && (operator.startsWith("<") || (operator === "==" && (outcome.actual ?? 0) > outcome.bound));
  const decision = tooMany ? target.decisions[row] : restraint(target.decisions, row);
  const when = decision.seconds === seconds ? "" : ` at ${formatDuration(seconds)}`;
  const facts = [
    failure && FAILURES[failure],
    ...marksBefore(result, target.name, seconds),
    !tooMany && pending[row] > 0 && `${plural(pending[row], "pod")} still pending${when}.`,
    !tooMany && starting[row] > 0 && `${plural(starting[row], "pod")} not ready yet${when}.`,
    LOSS.test(key) &&
      scenario.traffic?.queue &&
      "No pod was lost with work in it, so messages outlasted their visibility timeout.",
    `At ${formatDuration(decision.seconds)}: ${sentenceOf(decision)}`,
  ];
  return { seconds, target: target.name, text: facts.filter(Boolean).join(" ") };
}

/** The cause that the key names, or else the one that failed the most requests. */
function mainFailure(key: string, { summary }: Result): string | undefined {
  const counts = Object.entries(summary.work?.failedBy ?? {}).filter(([, count]) => count > 0);
  return (counts.find(([cause]) => key.endsWith(cause)) ?? counts.sort(([, a], [, b]) => b - a)[0])?.[0];
}

function rowOfFigure(key: string, { timeline, decisions }: TargetResult): number {
  if (key.endsWith(".final")) return timeline.seconds.length - 1;
  if (key.endsWith(".metricFailed"))
    return Math.max(
      0,
      decisions.findIndex(({ path }) => path === "metricFailed"),
    );
  const column = timeline[PEAK_COLUMNS.find(([pattern]) => pattern.test(key))?.[1] ?? "desired"];
  const values = key.endsWith(".min") ? column.map((value) => -value) : column;
  return values.indexOf(maxOf(values));
}

/** The decision that best explains too few pods at a row: a failed metric or the maximum, else a slower hold. */
function restraint(decisions: Decision[], row: number): Decision {
  const recent = decisions
    .slice(0, row + 1)
    .filter(({ seconds }) => seconds >= decisions[row].seconds - LOOK_BACK_SECONDS);
  const hard = ({ path, limitedBy }: Decision): boolean => path === "metricFailed" || limitedBy === "maxReplicas";
  const soft = ({ proposed = 0, desired }: Decision): boolean => proposed > desired;
  return recent.findLast(hard) ?? recent.findLast(soft) ?? decisions[row];
}

function marksBefore({ marks }: Result, target: string, seconds: number): string[] {
  const near = marks.filter(
    (mark) =>
      (mark.target ?? target) === target &&
      mark.seconds <= seconds &&
      (mark.untilSeconds ?? mark.seconds) >= seconds - LOOK_BACK_SECONDS,
  );
  return near.slice(-2).map((mark) => `At ${formatDuration(mark.seconds)}: ${mark.text}.`);
}

function firstLoss(
  targets: TargetResult[],
  key: string,
  untilSeconds: number,
  scenario: Scenario,
  result: Result,
): Cause | undefined {
  const counts = (pod: PodRecord): boolean => {
    if (key.endsWith("stoppedPod")) return pod.sigtermAtSeconds !== undefined;
    return key.endsWith("killed") ? pod.killed : pod.interrupted > 0;
  };
  const endOf = (pod: PodRecord): number => (pod.killed ? pod.goneAtSeconds : pod.sigtermAtSeconds) ?? 0;
  const losses = targets.flatMap((target) =>
    target.pods.filter((pod) => counts(pod) && endOf(pod) <= untilSeconds).map((pod) => ({ pod, target })),
  );
  const [first] = losses.sort((a, b) => (untilSeconds < Infinity ? -1 : 1) * (endOf(a.pod) - endOf(b.pod)));
  if (!first) return undefined;
  const { pod, target } = first;
  if (pod.deletedAtSeconds === undefined || (pod.restarts > 0 && !pod.killed)) {
    const seconds = result.marks.find(({ text }) => text.startsWith("crash"))?.seconds ?? 0;
    return {
      seconds,
      target: target.name,
      text: `Pod ${pod.name} crashed, which cut short ${plural(pod.interrupted, "job")}.`,
    };
  }
  const deleted = pod.deletedAtSeconds;
  const grace = formatDuration(scenario.targets[result.targets.indexOf(target)].pods.gracePeriodSeconds);
  const ending = pod.killed
    ? `got SIGKILL ${formatDuration(endOf(pod) - deleted)} later (its grace period is ${grace})`
    : "stopped taking work at SIGTERM";
  const work = pod.interrupted > 0 ? `, with ${plural(pod.interrupted, "job")} unfinished` : "";
  const decision = target.decisions.find(
    ({ seconds, desired, current }) => seconds === deleted && desired < current && pod.cause === "scale-down",
  );
  const reason = decision
    ? [`At ${formatDuration(deleted)}: ${sentenceOf(decision)}`]
    : marksBefore(result, target.name, deleted).slice(-1);
  const text = [
    `Pod ${pod.name} was deleted at ${formatDuration(deleted)} (${pod.cause}) and ${ending}${work}.`,
    ...reason,
  ].join(" ");
  return { seconds: endOf(pod), target: target.name, text };
}
