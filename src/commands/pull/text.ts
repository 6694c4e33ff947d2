// What `pull` prints: a few lines for each autoscaler, or JSON.

import { join } from "node:path";
import { recordedRisks, riskText } from "../../checks/risks/risk.js";
import { SCENARIO_FILE } from "../../draft/scenario-text.js";
import { formatPath } from "../../input/files/field.js";
import { formatDuration, formatInstant, plural } from "../../messages/format.js";
import { safeText, shellQuote } from "../../messages/text.js";
import { labelledLines, paint, wroteLine } from "../../output/terminal.js";
import type { Pulled, PulledRecording } from "./pull.js";

const LOADS: Record<NonNullable<PulledRecording["load"]>, string> = {
  arrivals: "measured arrivals",
  completions: "a load inferred from completions",
  metric: "the metric as its load",
  depth: "a load inferred from the queue's depth",
  cpu: "a load inferred from CPU",
};

function guessesOf({ entries }: PulledRecording): string[] {
  return entries.filter(({ guess }) => guess).map(({ path }) => formatPath(path));
}

export function pulledLines({ name }: Pulled, recording: PulledRecording, folder: string, files: string[]): string[] {
  const { span, kind, load } = recording;
  const seconds = span.toSeconds - span.fromSeconds;
  const model = load === null ? "a replay" : `a ${kind === "queue" ? "queue worker" : "service"} with ${LOADS[load]}`;
  const found: [string, string][] = [
    ["at risk", recordedRisks(recording).map(riskText).join("; ")],
    ["guessed", guessesOf(recording).join(", ")],
  ];
  return [
    paint(
      "bold",
      safeText(`${name}: ${formatDuration(seconds)} from ${formatInstant(span.fromSeconds)}, as ${model}.`),
    ),
    ...labelledLines(found.filter(([, text]) => text)),
    wroteLine(folder, [SCENARIO_FILE, plural(files.length - 1, "CSV file")]),
  ];
}

export function closingLines(folders: string[], failed: number): string[] {
  const next =
    folders.length > 0
      ? [`Check the model against the recording: hpa-sim run ${safeText(shellQuote(join(folders[0], SCENARIO_FILE)))}`]
      : [];
  return [
    "",
    `Pulled ${plural(folders.length, "autoscaler")}${failed > 0 ? `, and could not pull ${failed}` : ""}.`,
    ...next,
  ];
}

/** An entry of `autoscalers` in the JSON. */
export function pulledJson({ autoscaler, recording, diagnostics }: Pulled, folder: string): object {
  const { name, namespace = null } = autoscaler;
  const error = diagnostics.find(({ severity }) => severity === "error");
  if (!recording || error) return { name, namespace, outcome: "failed", reason: error?.message, diagnostics };
  const { span, stepSeconds, kind, load, missingQuery, sources, risks, policy } = recording;
  return {
    name,
    namespace,
    outcome: "pulled",
    scenario: join(folder, SCENARIO_FILE),
    from: formatInstant(span.fromSeconds),
    to: formatInstant(span.toSeconds),
    stepSeconds,
    mode: load === null ? "replay" : "closed-loop",
    kind,
    load,
    missingQuery,
    sources,
    guesses: guessesOf(recording),
    risks,
    policy: {
      matchesManifest: policy.matchesManifest,
      changes: policy.changes.map(({ atSeconds, ...change }) => ({ at: formatInstant(atSeconds), ...change })),
    },
    diagnostics,
  };
}
