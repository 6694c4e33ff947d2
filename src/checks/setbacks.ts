// Puts into words why pods were killed or turned unready, and why pods that were there did not help.

import type { PodRecord, TargetResult } from "../engine/result.js";
import type { Scenario, Target } from "../engine/scenario.js";
import { formatDuration, formatNumber, formatTime, plural } from "../messages/format.js";
import { leadingProposal } from "../models/hpa/decision.js";
import type { Setback } from "../models/pods/pod.js";
import { keepsMemory, slotsInMemory } from "../models/work/usage.js";
import type { Span } from "../sim/span.js";
import { formatInUnit } from "./judge.js";

export interface PodSetback extends Setback {
  pod: PodRecord;
}

const FIXES: Partial<Record<Setback["kind"], string>> = {
  oomKilled: "Raise the memory limit, or lower work.concurrency.",
  livenessProbe: "Serve the probe from a port of its own, or raise its timeoutSeconds or failureThreshold.",
  readinessProbe: "Serve the probe from a port of its own, or raise its timeoutSeconds or failureThreshold.",
};

/** In order of time. */
export function setbacksOf({ pods }: TargetResult): PodSetback[] {
  return pods
    .flatMap((pod) => (pod.setbacks ?? []).map((setback) => ({ ...setback, pod })))
    .sort((a, b) => a.seconds - b.seconds);
}

/** What happened, to follow the name of a pod or a number of pods. */
export function setbackText(kind: Setback["kind"], { worker, pods }: Target): string {
  const failed = (name: "readiness" | "liveness"): string => {
    const { failureThreshold = 0, timeoutSeconds = 0 } = pods.probes[name] ?? {};
    return `failed ${plural(failureThreshold, `${name} probe`)} in a row under load, with a timeout of ${formatDuration(timeoutSeconds)},`;
  };
  const limit = formatInUnit("bytes", worker.memoryLimitBytes ?? 0);
  const fits = slotsInMemory(worker);
  switch (kind) {
    case "oomKilled":
      return `passed the memory limit of ${limit} ${fits < 0 ? "while idle" : `with ${plural(fits + 1, "busy slot")}`}, and got an OOM kill`;
    case "livenessProbe":
      return `${failed("liveness")} and had to restart`;
    case "readinessProbe":
      return `${failed("readiness")} and turned unready`;
    case "crash":
      return "crashed";
    case "unready":
      return "turned unready";
  }
}

/** A sentence on one setback, with the work that it cut short, and one on its fix if the load brought it about. */
export function describeSetback(
  { pod, kind, seconds, untilSeconds = Infinity }: PodSetback,
  target: Target,
  scenario: Scenario,
): string {
  const jobs = pod.interruptions?.find(
    (each) => each.by === "crash" && each.seconds >= seconds && each.seconds <= untilSeconds,
  )?.jobs;
  const work = jobs && kind !== "readinessProbe" ? `, which interrupted ${plural(jobs, "job")}` : "";
  const text = `Pod ${pod.name} ${setbackText(kind, target)} at ${formatTime(scenario, seconds)}${work}.`;
  return [text, FIXES[kind]].filter(Boolean).join(" ");
}

/** The first setback that the load brought about, of those that still had their effect in this stretch. */
export function loadSetbackIn(result: TargetResult, { fromSeconds, toSeconds }: Span): PodSetback | undefined {
  return setbacksOf(result).find(
    ({ kind, seconds, untilSeconds, pod }) =>
      FIXES[kind] && seconds <= toSeconds && (untilSeconds ?? pod.deletedAtSeconds ?? Infinity) >= fromSeconds,
  );
}

/** Why ready pods took no load at a row of the timeline. */
export function idlePodsAt(row: number, { timeline }: TargetResult): string | undefined {
  const idle = timeline.unconnected?.[row];
  if (!idle) return undefined;
  return `${formatNumber(idle)} of ${plural(timeline.ready[row], "ready pod")} had no connection, because clients stay with their pods. A shorter service.connections.maxAge would move some over.`;
}

/** Why the fleet was larger at a row than its load called for. */
export function surplusAt(
  row: number,
  { timeline, decisions }: TargetResult,
  { worker, workload }: Target,
): string | undefined {
  const lead = leadingProposal(decisions[row]);
  const { routing } = workload.canary ?? {};
  if (timeline.canary?.[row] > 0 && routing && !routing.dynamicStableScale)
    return `A canary ran ${plural(timeline.canary[row], "pod")} beside the full stable set, and the HPA counted both. With dynamicStableScale, the stable set shrinks as the canary grows.`;
  if (lead?.metric.resource !== "memory" || !keepsMemory(worker)) return undefined;
  return "Pods keep the memory that they have used (work.memoryRelease), so the memory metric does not fall with the load. Scale on CPU or on the load instead.";
}
