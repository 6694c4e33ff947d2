import { formatDuration, plural } from "../../messages/format.js";
import { safeText } from "../../messages/text.js";
import { paint } from "../../output/terminal.js";
import type { ExplainedCondition } from "./conditions.js";
import type { DumpExplanation } from "./dump.js";
import type { ExplainedStep } from "./steps.js";
import type { PodCounts } from "./surroundings.js";
import type { ReplicaChange, SyncExplanation } from "./sync.js";

const LABEL_WIDTH = 12;
const MOST_LISTED = 10;

export function dumpLines(dump: DumpExplanation): string[] {
  const { name, namespace, currentReplicas, desiredReplicas, minReplicas, maxReplicas } = dump;
  const counts = [
    currentReplicas !== null && `current ${currentReplicas}`,
    desiredReplicas !== null && `desired ${desiredReplicas}`,
    maxReplicas !== null && `limits ${minReplicas ?? 1} to ${maxReplicas}`,
  ].filter(Boolean);
  const title = `${namespace ? `${namespace}/` : ""}${name}${counts.length > 0 ? `: ${counts.join(", ")}` : ""}`;
  return [
    paint("bold", safeText(title)),
    safeText(dump.summary),
    ...stepLines(dump.steps),
    ...section("Conditions", dump.conditions.flatMap(conditionLines)),
    ...section("Pods", dump.pods ? podLines(dump.pods) : []),
    ...section("Events", eventLines(dump.events)),
    ...section("Rows", dump.rows.length > 1 ? rowLines(dump.rows) : []),
    ...section(
      "Lint finds",
      dump.findings.flatMap(({ code, message, hint }) => [`[${code}] ${message}`, `  ${hint}`]),
    ),
    ...section(
      "The input does not show",
      dump.unknowns.map((text) => `- ${text}`),
    ),
  ];
}

export function syncLines(sync: SyncExplanation): string[] {
  const { name, seconds, time, mode, seed, marks } = sync;
  const title = `${name}: the sync at ${formatDuration(seconds)}${time ? ` (${time})` : ""}, ${mode}, seed ${seed}`;
  const changeText = (change: ReplicaChange | null): string =>
    change ? `${change.from} to ${change.to} at ${formatDuration(change.seconds)}` : "none";
  const markLines = marks.map(
    ({ seconds, untilSeconds, text }) =>
      `${formatDuration(seconds)}${untilSeconds === null ? "" : ` to ${formatDuration(untilSeconds)}`}: ${text}`,
  );
  return [
    paint("bold", safeText(title)),
    safeText(sync.summary),
    ...stepLines(sync.steps),
    ...section("Conditions", sync.conditions.flatMap(conditionLines)),
    ...section("Outside the HPA", markLines),
    "",
    `Previous change in replicas: ${changeText(sync.previousChange)}. Next change: ${changeText(sync.nextChange)}.`,
  ];
}

function stepLines(steps: ExplainedStep[]): string[] {
  return steps.flatMap(({ label, text }, index) => {
    const opens = index === 0 || ["metric", "all metrics", "pods"].includes(label);
    return [...(opens ? [""] : []), `  ${paint("dim", label.padEnd(LABEL_WIDTH))}${safeText(text)}`];
  });
}

function conditionLines({ type, status, reason, meaning, message }: ExplainedCondition): string[] {
  // The cluster's words add something only where they name a fault.
  const quoted = message && (meaning === null || /^(Failed|Invalid|Ambiguous)/.test(reason));
  return [
    `${type} ${status}, ${reason}${meaning ? `: ${meaning}` : ""}`,
    ...(quoted ? [`  The cluster says: ${message}`] : []),
  ];
}

function podLines({ foreign, ready, unready, pending, terminating, failed, withoutSample }: PodCounts): string[] {
  const states = Object.entries({
    "not ready": unready,
    pending,
    terminating,
    ended: failed,
    "with no sample": withoutSample,
  });
  const counts = [
    `${ready} ready`,
    ...states.filter(([, count]) => count > 0).map(([state, count]) => `${count} ${state}`),
  ];
  const names = `${foreign.slice(0, MOST_LISTED).join(", ")}${foreign.length > MOST_LISTED ? " and more" : ""}`;
  return [
    `${counts.join(", ")}.`,
    ...(foreign.length > 0 ? [`The selector also matches pods of another workload: ${names}.`] : []),
  ];
}

function eventLines(events: DumpExplanation["events"]): string[] {
  const latest = events.slice(-MOST_LISTED);
  const lines = latest.flatMap(({ age, count, reason, message, meaning }, index) => [
    `${age && !age.startsWith("<") ? `${age} ago: ` : ""}${reason}${count > 1 ? ` (${count} times)` : ""}: ${message}`,
    ...(meaning && latest.findIndex((other) => other.meaning === meaning) === index ? [`  ${meaning}`] : []),
  ]);
  return [...earlier(events.length, "event"), ...lines];
}

function rowLines(rows: DumpExplanation["rows"]): string[] {
  const lines = rows
    .slice(-MOST_LISTED)
    .map(
      ({ age, targets, replicas }) =>
        `${age ? `At age ${age}: ` : ""}${targets}${replicas === null ? "" : ` on ${plural(replicas, "replica")}`}`,
    );
  return [...earlier(rows.length, "row"), ...lines];
}

function earlier(count: number, noun: string): string[] {
  return count > MOST_LISTED ? [`--json also has the ${plural(count - MOST_LISTED, `earlier ${noun}`)}.`] : [];
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ["", paint("bold", title), ...lines.map((line) => `  ${safeText(line)}`)] : [];
}
