import type { ExplainedCondition } from "../analysis/explain/conditions.js";
import type { DumpExplanation } from "../analysis/explain/dump.js";
import type { Step } from "../analysis/explain/steps.js";
import type { Change, SyncExplanation } from "../analysis/explain/sync.js";
import { formatDuration } from "../engine/format.js";
import { paint, safeText } from "./terminal.js";

const LABEL_WIDTH = 12;

export function dumpLines(dump: DumpExplanation): string[] {
  const { name, namespace, currentReplicas, desiredReplicas, minReplicas, maxReplicas } = dump;
  const desired = desiredReplicas === null ? "" : `, desired ${desiredReplicas}`;
  const title = `${namespace ? `${namespace}/` : ""}${name}: current ${currentReplicas}${desired}, limits ${minReplicas} to ${maxReplicas}`;
  return [
    paint("bold", safeText(title)),
    safeText(dump.summary),
    ...stepLines(dump.steps),
    ...section("Conditions", dump.conditions.flatMap(conditionLines)),
    ...section(
      "A dump cannot show",
      dump.unknowns.map((text) => `- ${text}`),
    ),
  ];
}

export function syncLines(sync: SyncExplanation): string[] {
  const { name, seconds, time, mode, seed, marks } = sync;
  const title = `${name}: the sync at ${formatDuration(seconds)}${time ? ` (${time})` : ""}, ${mode}, seed ${seed}`;
  const changeText = (change: Change | null): string =>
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
    `The HPA's change before: ${changeText(sync.previousChange)}. Its next: ${changeText(sync.nextChange)}.`,
  ];
}

function stepLines(steps: Step[]): string[] {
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

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ["", paint("bold", title), ...lines.map((line) => `  ${safeText(line)}`)] : [];
}
