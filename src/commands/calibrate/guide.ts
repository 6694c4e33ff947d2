// A run in which the replicas follow the recording, and the autoscaler only reads its metrics.
//
// An autoscaler magnifies small differences: one that scales down a sync early may go round another whole cycle. That
// hides what the inputs do. Where the metrics are recorded, the replicas add nothing to them, and can be taken as given.
import { boundsOf } from "../../engine/policy.js";
import type { Scenario, ScriptedEvent } from "../../engine/scenario.js";
import { DEFAULT_BEHAVIOR } from "../../models/hpa/spec.js";
import { RandomStream } from "../../sim/random.js";
import { onSeed } from "../../trials/trial.js";
import type { RecordingComparison } from "./comparison.js";

const IDLE = {
  scaleUp: { ...DEFAULT_BEHAVIOR.scaleUp, selectPolicy: "Disabled" },
  scaleDown: { ...DEFAULT_BEHAVIOR.scaleDown, selectPolicy: "Disabled" },
} as const;

/** Whether the recording shows, by itself, all that the autoscaler's decisions could show. */
export function canGuide({ scenario: { targets, events }, samples, series }: RecordingComparison): boolean {
  const [{ policy }] = targets;
  const scalesOtherwise =
    boundsOf(policy).minReplicas === 0 ||
    events.some(({ action }) => ["setReplicas", "setPolicy"].includes(action.kind));
  if (targets.length > 1 || !policy.hpa || scalesOtherwise) return false;
  const replicas = samples.get("replicas")?.values ?? [];
  return (
    replicas.length > 0 &&
    replicas.every((count) => count >= 1) &&
    samples.has("ready") &&
    policy.hpa.metrics.every(({ name }) => samples.has(`metrics.${name}`)) &&
    series.some(({ kind }) => kind === "depth" || kind === "latency")
  );
}

/** Which of the syncs between two samples made a change is not known, so each seed draws that anew. */
export function guided(scenario: Scenario, { samples }: RecordingComparison, seedIndex: number): Scenario {
  const { seed, cluster } = onSeed(scenario, seedIndex);
  const syncAt = (seconds: number): number =>
    Math.floor((seconds - cluster.syncPhaseSeconds) / cluster.syncPeriodSeconds + 1e-6);
  const [target] = scenario.targets;
  const { policy } = target;
  const { seconds = [], values = [] } = samples.get("replicas") ?? {};
  if (!policy.hpa) return scenario;
  const random = new RandomStream(seed, "changes");
  const changes = values.flatMap((count, index): ScriptedEvent[] => {
    if (index === 0 || Math.round(count) === Math.round(values[index - 1])) return [];
    const [first, last] = [syncAt(seconds[index - 1]) + 1, syncAt(seconds[index])];
    const sync = first + random.below(last - first + 1);
    const atSeconds = first > last ? seconds[index] : cluster.syncPhaseSeconds + sync * cluster.syncPeriodSeconds;
    return [{ atSeconds, action: { kind: "setReplicas", replicas: Math.round(count) }, label: "" }];
  });
  const hpa = {
    ...policy.hpa,
    minReplicas: 1,
    maxReplicas: Math.max(policy.hpa.maxReplicas, ...values),
    behavior: IDLE,
  };
  return {
    ...scenario,
    targets: [{ ...target, initialReplicas: Math.round(values[0]), policy: { ...policy, hpa } }],
    events: [...scenario.events, ...changes],
  };
}
