// The story of a run: its scale-ups and their lag, its time at a limit, and the work it lost.

import { groupBy } from "es-toolkit";
import { setbacksOf, setbackText } from "../../checks/setbacks.js";
import type { PodRecord, Result, TargetResult } from "../../engine/result.js";
import { type Scenario, type Target, targetsOf } from "../../engine/scenario.js";
import { formatDuration, formatNumber, plural } from "../../messages/format.js";
import { leadingProposal } from "../../models/hpa/decision.js";
import { keepsMemory } from "../../models/work/usage.js";
import { maxOf, sum } from "../../sim/statistics.js";

export interface Chapter {
  title: string;
  summary: string;
  /** The weightiest few, in order of time. */
  episodes: Episode[];
}

export interface Episode {
  seconds: number;
  untilSeconds: number;
  text: string;
  /** Decides which are told when there are many. */
  weight: number;
}

const MOST_TOLD = 5;
/** Pods that end this close together are told as one loss. */
const SAME_LOSS_SECONDS = 60;

export function storyOf(scenario: Scenario, result: Result): Chapter[] {
  const across = <T extends Episode>(find: (target: TargetResult, stated: Target) => T[]): T[] =>
    result.targets.flatMap((target, index) =>
      find(target, scenario.targets[index]).map((each) =>
        result.targets.length > 1 ? { ...each, text: `${target.name}: ${each.text}` } : each,
      ),
    );
  const ups = across((target) => scaleUps(target, scenario));
  const lags = ups.flatMap(({ lagSeconds }) => lagSeconds ?? []).sort((a, b) => a - b);
  const lag =
    lags.length > 1
      ? `, with a median lag of ${formatDuration(lags[(lags.length - 1) >> 1])} and a longest of ${formatDuration(maxOf(lags))}`
      : "";
  const capped = across((target, { policy }) => (policy.fixed ? [] : atMaximum(target, scenario)));
  const blind = across((target) => outages(target, scenario));
  const total = (episodes: Episode[]): string => {
    const periods = joined(episodes);
    return `${formatDuration(sum(periods.map(({ seconds, untilSeconds }) => untilSeconds - seconds)))} in ${plural(periods.length, "period")}`;
  };
  const who = result.targets.length > 1 ? "At least one target was" : "It was";
  // The targets of one stage share its failures.
  const firstOfStage = (stated: Target): boolean => targetsOf(scenario, stated.stage)[0] === stated;
  const losses = [
    ...across(lostPods),
    ...across((target, stated) => (firstOfStage(stated) ? failures(target, scenario) : [])),
  ];
  const setbacks = across(setbackEpisodes);
  const idle = across((target, stated) => (firstOfStage(stated) ? idlePods(target, scenario) : []));
  const canaries = across((target) => canaryEpisodes(target, scenario));
  const held = across((target, stated) => heldByMemory(target, stated, scenario));
  const ifAny = (title: string, summary: string, episodes: Episode[]): Chapter[] =>
    episodes.length > 0 ? [chapter(title, summary, episodes)] : [];
  return [
    chapter(
      "Scale-ups",
      ups.length === 0
        ? "It never scaled up."
        : `${plural(ups.length, "scale-up")}${lag}. The lag runs from the first call for more pods until they are all ready.`,
      ups,
    ),
    chapter(
      "Time at the limit",
      capped.length === 0 ? "It never reached the maximum." : `${who} at the maximum for ${total(capped)}.`,
      capped,
    ),
    ...ifAny("Time without a metric", `${who} without a metric for ${total(blind)}.`, blind),
    ...ifAny("Held up by memory", `Memory that pods had kept set the count for ${total(held)}.`, held),
    ...ifAny("Idle pods", `Ready pods had no connection for ${total(idle)}.`, idle),
    ...ifAny("Canary", `A canary ran for ${total(canaries)}.`, canaries),
    ...ifAny("Restarts and failed probes", `${plural(result.summary.pods.restarts, "restart")} in all.`, setbacks),
    ...(scenario.stages.length > 0 || losses.length > 0 ? [chapter("Lost work", lossSummary(result), losses)] : []),
  ];
}

/** Episodes of several targets that overlap count once, as they do in the figures. */
function joined(episodes: Pick<Episode, "seconds" | "untilSeconds">[]): Pick<Episode, "seconds" | "untilSeconds">[] {
  const periods: Pick<Episode, "seconds" | "untilSeconds">[] = [];
  for (const { seconds, untilSeconds } of episodes.toSorted((a, b) => a.seconds - b.seconds)) {
    const last = periods.at(-1);
    if (last && seconds <= last.untilSeconds) last.untilSeconds = Math.max(last.untilSeconds, untilSeconds);
    else periods.push({ seconds, untilSeconds });
  }
  return periods;
}

function chapter(title: string, summary: string, all: Episode[]): Chapter {
  const episodes = all.toSorted((a, b) => b.weight - a.weight).slice(0, MOST_TOLD);
  const more = all.length > MOST_TOLD ? ` The ${MOST_TOLD} largest:` : "";
  return { title, summary: summary + more, episodes: episodes.sort((a, b) => a.seconds - b.seconds) };
}

/** The stretches of rows over which something holds, each with its end left out. */
function stretches({ timeline }: TargetResult, scenario: Scenario, holds: (row: number) => boolean) {
  const { seconds } = timeline;
  const found: { from: number; to: number; seconds: number; untilSeconds: number }[] = [];
  for (let from = 0, to = 0; from < seconds.length; from = to + 1) {
    for (to = from; to < seconds.length && holds(to); ) to++;
    if (to > from)
      found.push({ from, to, seconds: seconds[from], untilSeconds: seconds[to] ?? scenario.durationSeconds });
  }
  return found;
}

function scaleUps(target: TargetResult, scenario: Scenario): (Episode & { lagSeconds?: number })[] {
  const { timeline, decisions } = target;
  const { desired, ready, maxReplicas, proposed } = timeline;
  const before = (row: number): number => desired[row - 1] ?? decisions[0].current;
  const rising = (row: number): boolean =>
    desired[row] > before(row) || ready[row] < desired[row] || Math.min(proposed[row], maxReplicas[row]) > desired[row];
  return stretches(target, scenario, rising).flatMap(({ from, to, seconds, untilSeconds }) => {
    const [start, peak] = [before(from), maxOf(desired.subarray(from, to))];
    if (peak <= start) return [];
    const reached = ready.subarray(from, to + 1).findIndex((pods) => pods >= peak);
    const lagSeconds = reached < 0 ? undefined : timeline.seconds[from + reached] - seconds;
    const held = desired.subarray(from, to).some((_, offset) => {
      const { stabilized = 0, desired, limitedBy } = decisions[from + offset];
      return stabilized > desired && limitedBy !== "maxReplicas";
    });
    const outcome =
      lagSeconds === undefined
        ? `at most ${formatNumber(maxOf(ready.subarray(from, to + 1)))} were ready before ${to < desired.length ? "the count fell again" : "the run ended"}`
        : lagSeconds === 0
          ? "they were ready at once"
          : `they were all ready after ${formatDuration(lagSeconds)}`;
    const text = `from ${formatNumber(start)} to ${plural(peak, "replica")}; ${outcome}${held ? ", slowed by the limit on the rate of scaling" : ""}.`;
    return [{ seconds, untilSeconds, text, weight: peak - start, lagSeconds }];
  });
}

function atMaximum(target: TargetResult, scenario: Scenario): Episode[] {
  const { desired, maxReplicas, proposed } = target.timeline;
  return stretches(target, scenario, (row) => desired[row] >= maxReplicas[row]).map(({ from, to, ...times }) => {
    const weight = times.untilSeconds - times.seconds;
    const wanted = maxOf(proposed.subarray(from, to).filter(Number.isFinite));
    const more = wanted > maxReplicas[from] ? `, while the metric asked for up to ${formatNumber(wanted)}` : "";
    return { ...times, weight, text: `at ${formatNumber(maxReplicas[from])} for ${formatDuration(weight)}${more}.` };
  });
}

function outages(target: TargetResult, scenario: Scenario): Episode[] {
  const { decisions } = target;
  return stretches(target, scenario, (row) => decisions[row].path === "metricFailed").map(
    ({ from, to: _, ...times }) => {
      const weight = times.untilSeconds - times.seconds;
      const lead = leadingProposal(decisions[from]);
      const why = lead?.basis === "failed" ? `: ${lead.metric.name} failed, as ${lead.why}` : "";
      return { ...times, weight, text: `no decision for ${formatDuration(weight)}${why}.` };
    },
  );
}

function lostPods({ pods }: TargetResult): Episode[] {
  const endOf = (pod: PodRecord): number | undefined => (pod.killed ? pod.goneAtSeconds : pod.sigtermAtSeconds);
  const ended = pods
    .filter((pod) => pod.killed || pod.interruptions?.some(({ by }) => by === "deletion"))
    .flatMap((pod) => [endOf(pod) ?? []].flat().map((seconds) => ({ pod, seconds })))
    .sort((a, b) => a.seconds - b.seconds);
  const groups: (typeof ended)[] = [];
  for (const each of ended) {
    const last = groups.at(-1);
    if (last && each.seconds - last[0].seconds <= SAME_LOSS_SECONDS && each.pod.cause === last[0].pod.cause)
      last.push(each);
    else groups.push([each]);
  }
  return groups.map((group) => {
    const jobs = sum(group.map(({ pod }) => pod.interrupted));
    const wasted = formatDuration(sum(group.map(({ pod }) => pod.wastedSeconds)));
    const ending = group.every(({ pod }) => pod.killed) ? "got SIGKILL" : "stopped";
    const cost = jobs > 0 ? `, which interrupted ${plural(jobs, "job")} and wasted ${wasted} of work` : "";
    const text = `${plural(group.length, "pod")} ${ending} (${group[0].pod.cause})${cost}.`;
    return { seconds: group[0].seconds, untilSeconds: group[group.length - 1].seconds, text, weight: jobs };
  });
}

function setbackEpisodes(target: TargetResult, stated: Target): Episode[] {
  return Object.values(groupBy(setbacksOf(target), ({ kind }) => kind)).flatMap((all) => {
    const periods = joined(
      all.map(({ seconds, untilSeconds = seconds }) => ({ seconds, untilSeconds: untilSeconds + SAME_LOSS_SECONDS })),
    );
    return periods.map(({ seconds, untilSeconds }) => {
      const own = all.filter((each) => each.seconds >= seconds && each.seconds <= untilSeconds);
      const pods = new Set(own.map(({ pod }) => pod.name)).size;
      const times = own.length > pods ? `, ${own.length} times in all` : "";
      const text = `${plural(pods, "pod")} ${setbackText(own[0].kind, stated)}${times}.`;
      return { seconds, untilSeconds: own[own.length - 1].seconds, text, weight: own.length };
    });
  });
}

/** The stretches in which a column that the run may have is above 0, each with its peak and that of the replicas. */
function whileAny(
  target: TargetResult,
  scenario: Scenario,
  column: string,
  tell: (most: number, replicas: number) => string,
): Episode[] {
  const { desired, [column]: counts } = target.timeline;
  if (!counts) return [];
  return stretches(target, scenario, (row) => counts[row] > 0).map(({ from, to, ...times }) => ({
    ...times,
    weight: times.untilSeconds - times.seconds,
    text: tell(maxOf(counts.subarray(from, to)), maxOf(desired.subarray(from, to))),
  }));
}

function idlePods(target: TargetResult, scenario: Scenario): Episode[] {
  return whileAny(
    target,
    scenario,
    "unconnected",
    (most) => `up to ${plural(most, "ready pod")} had no connection, and so no work.`,
  );
}

function canaryEpisodes(target: TargetResult, scenario: Scenario): Episode[] {
  return whileAny(
    target,
    scenario,
    "canary",
    (most, replicas) => `the canary grew to ${plural(most, "pod")}, at up to ${plural(replicas, "replica")}.`,
  );
}

function heldByMemory(target: TargetResult, { worker }: Target, scenario: Scenario): Episode[] {
  if (!keepsMemory(worker)) return [];
  const { desired, minReplicas } = target.timeline;
  const isHeld = (row: number): boolean =>
    desired[row] > minReplicas[row] && leadingProposal(target.decisions[row])?.metric.resource === "memory";
  return stretches(target, scenario, isHeld).map(({ from, to, ...times }) => {
    const weight = times.untilSeconds - times.seconds;
    const text = `the memory metric asked for the most pods for ${formatDuration(weight)}, and the count ended at ${formatNumber(desired[to - 1])}.`;
    return { ...times, weight, text };
  });
}

function failures(target: TargetResult, scenario: Scenario): Episode[] {
  const failed: Float64Array | undefined = target.timeline.failed;
  if (!failed) return [];
  return stretches(target, scenario, (row) => failed[row] > 0).map(({ from, to, ...times }) => {
    const weight = failed.subarray(from, to).reduce((total, count) => total + count);
    const text = `${plural(weight, "request")} failed within ${formatDuration(times.untilSeconds - times.seconds)}.`;
    return { ...times, weight, text };
  });
}

function lossSummary({ summary: { work, pods } }: Result): string {
  const parts = [
    pods.killed > 0 && `${plural(pods.killed, "pod")} killed`,
    pods.oomKilled > 0 && plural(pods.oomKilled, "OOM kill"),
    work?.interrupted && `${plural(work.interrupted, "job")} interrupted`,
    work?.redelivered && `${plural(work.redelivered, "message")} delivered again`,
    work?.deadLettered && `${formatNumber(work.deadLettered)} dead-lettered`,
    work?.expired && `${formatNumber(work.expired)} expired`,
    work?.failed && `${plural(work.failed, "request")} failed`,
  ].filter(Boolean);
  return parts.length > 0 ? `${parts.join(", ")}.` : "No work was lost.";
}
