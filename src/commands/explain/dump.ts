// Explains each live HPA in what kubectl has printed.

import { type LiveHpa, liveHpas } from "../../input/kubectl/live-hpa.js";
import type { ClusterView } from "../../input/kubectl/paste.js";
import { LIMITS } from "../../input/limits.js";
import { kindsAmong } from "../../input/manifest/objects.js";
import type { Diagnostic } from "../../messages/diagnostic.js";
import { formatNumber } from "../../messages/format.js";
import { didYouMean, inputError, Problems } from "../../messages/problems.js";
import type { ControllerSettings } from "../../models/hpa/spec.js";
import { type ExplainedCondition, explainCondition } from "./conditions.js";
import { type ExplainedEvent, explainEvent } from "./failures.js";
import { explainFragment } from "./fragment.js";
import { type DecisionPart, explainDecision } from "./status.js";
import { type PodCounts, surroundingsOf } from "./surroundings.js";
import type { Evidence } from "./verdict.js";

/** The counts are null where a paste is cut too short to show them. */
export interface DumpExplanation extends DecisionPart {
  name: string;
  namespace: string | null;
  /** What kubectl printed: an object, a description or a row. */
  source: "object" | "describe" | "get";
  minReplicas: number | null;
  maxReplicas: number | null;
  currentReplicas: number | null;
  desiredReplicas: number | null;
  conditions: ExplainedCondition[];
  events: ExplainedEvent[];
  /** Its rows in a watch, oldest first. */
  rows: { age: string | null; targets: string; replicas: number | null }[];
  pods: PodCounts | null;
  /** What lint finds that bears on the count. */
  findings: Diagnostic[];
}

/**
 * An HPA with no status is left out, with a warning. `target` picks one by its name, and `replicas` is the count for
 * a paste that shows none.
 */
export function explainDumps(
  view: ClusterView,
  settings: ControllerSettings,
  problems: Problems,
  { target, replicas }: { target?: string; replicas?: number } = {},
): DumpExplanation[] {
  const all = liveHpas(view, settings, problems, replicas);
  // A fault in another HPA does not matter to the one that was asked for.
  const isTarget = ({ autoscaler: { object } }: LiveHpa): boolean =>
    [object.name, `${object.namespace}/${object.name}`].includes(target ?? object.name);
  const chosen = all.filter(isTarget);
  if (target === undefined || chosen.length === 0) problems.throwIfErrors();
  if (all.length === 0) throw noHpa(view);
  if (chosen.length === 0)
    throw inputError(
      "unknown-target",
      `There is no autoscaler named ${target}.`,
      didYouMean(
        target ?? "",
        all.map(({ autoscaler }) => autoscaler.name),
      ),
    );
  if (replicas !== undefined && !chosen.some(({ shown }) => shown))
    throw inputError("usage", "--replicas does not go with a dump, which has its own count.", "Remove it.");
  const surroundingsFor = surroundingsOf(all, view, settings);
  const bare = new Problems();
  const explained = chosen.flatMap((live) => {
    const { status, autoscaler } = live;
    const at = autoscaler.object.field.get("status").place;
    if (!status) {
      const hint = `Dump it from a cluster that has synced it: kubectl get hpa ${autoscaler.name} -o yaml`;
      bare.error("no-status", `${autoscaler.name} has no status, so there is no decision to explain.`, hint, at);
      return [];
    }
    if ([status.currentReplicas, status.desiredReplicas ?? 0].every((count) => count >= 0 && count <= LIMITS.livePods))
      return explainDump({ ...live, status, settings, surroundings: surroundingsFor(live) });
    throw inputError("limit", `A count of replicas must be from 0 to ${formatNumber(LIMITS.livePods)}.`, undefined, at);
  });
  if (explained.length === 0) bare.throwIfErrors();
  problems.add(...bare.all.map((problem) => ({ ...problem, severity: "warning" as const })));
  return explained;
}

function noHpa({ objects }: ClusterView): Error {
  const scaled = objects.find(({ kind }) => kind === "ScaledObject");
  const name = scaled && (scaled.field.get("status", "hpaName").text ?? `keda-hpa-${scaled.name}`);
  const lead = scaled ? "A ScaledObject's numbers are in the HPA that KEDA makes. " : "";
  const hint = `${lead}Run \`kubectl get hpa ${name ?? "NAME"} -o yaml | hpa-sim explain -\`. The output of \`kubectl describe hpa\` or \`kubectl get hpa\` works too.`;
  return inputError("no-autoscaler", `There is no HPA to explain.${kindsAmong(objects)}`, hint);
}

function explainDump(evidence: Evidence): DumpExplanation {
  const { autoscaler, status, shown, surroundings } = evidence;
  const isFragment = shown !== undefined && (shown.metrics.length === 0 || shown.currentReplicas === undefined);
  const { minReplicas, maxReplicas } = shown ?? autoscaler.policy.hpa;
  return {
    name: autoscaler.name,
    namespace: autoscaler.object.namespace ?? null,
    source: shown?.from ?? "object",
    minReplicas: minReplicas ?? null,
    maxReplicas: maxReplicas ?? null,
    currentReplicas: (shown ?? status).currentReplicas ?? null,
    desiredReplicas: status.desiredReplicas ?? null,
    ...(isFragment ? explainFragment(evidence) : explainDecision(evidence)),
    conditions: status.conditions.map(explainCondition),
    events: evidence.events.map(explainEvent),
    rows: evidence.rows.map((row) => ({
      age: row.age ?? null,
      targets: row.targetsText ?? "",
      replicas: row.currentReplicas ?? null,
    })),
    pods: surroundings.counts,
    findings: surroundings.findings,
  };
}
