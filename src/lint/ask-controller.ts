// Puts "what if" questions to the one controller, so that no command works a decision out by itself.
import type { ShownPod } from "../input/kubectl/types.js";
import { LIMITS } from "../input/limits.js";
import { HpaController } from "../models/hpa/controller.js";
import type { Decision } from "../models/hpa/decision.js";
import type { Observation, ObservedPod, Reading } from "../models/hpa/observation.js";
import { type ControllerSettings, type HpaSpec, isPerPod, type MetricSpec } from "../models/hpa/spec.js";

/** For each metric, its level in thousandths of the target's unit (the total, or one pod's figure), or why it has none. */
export type Levels = (number | string)[];

export type KnownPods = (ShownPod & { sampled: boolean })[];

/** What is known of the pods. Where nothing is, there are as many as the replicas, all ready, warm and measured. */
export interface PodFacts {
  pods?: KnownPods;
  existingReplicas?: number;
}

/** A sample against this request is a percentage in thousandths. */
const REQUEST_MILLI = 100_000;
const LONG_SECONDS = 1e6;
const WARM_POD: ObservedPod = {
  phase: "Running",
  ready: true,
  deleting: false,
  startedAtSeconds: -LONG_SECONDS,
  readyChangedAtSeconds: -LONG_SECONDS,
};

// A pod that is not ready is assumed never to have been, unless its manifest says when it was.
function observed({ phase, ready, deleting, readyChangedAfterSeconds = 0 }: ShownPod): ObservedPod {
  return {
    ...WARM_POD,
    phase,
    ready,
    deleting,
    readyChangedAtSeconds: -LONG_SECONDS + (ready ? 0 : readyChangedAfterSeconds),
  };
}

/** A controller whose pods all have the same level of each metric. */
export class UniformFleet {
  private readonly controller: HpaController;

  private readonly metrics: MetricSpec[];

  constructor(spec: HpaSpec, settings: ControllerSettings) {
    const metrics = spec.metrics.map((metric) => ({ ...metric, container: undefined }));
    const requestsMilli = Object.fromEntries(metrics.map(({ resource = "" }) => [resource, REQUEST_MILLI]));
    const containers = [{ name: "app", nativeSidecar: false, requestsMilli, limitsMilli: {} }];
    this.metrics = metrics;
    this.controller = new HpaController({ ...spec, metrics }, settings, { containers, requestsMilli: {} });
  }

  sync(seconds: number, replicas: number, levels: Levels, facts: PodFacts = {}): Decision {
    const { metrics } = this;
    const pods: Observation["pods"] =
      facts.pods?.map(observed) ?? new Array(Math.min(replicas, LIMITS.livePods)).fill(WARM_POD);
    const read = (metric: MetricSpec): Reading => {
      const milli = levels[metrics.indexOf(metric)];
      if (typeof milli === "string") return { kind: "error", why: milli };
      if (!isPerPod(metric)) return { kind: "total", milli, ageSeconds: 0 };
      const samples = new Array(pods.length).fill({ milli, atSeconds: seconds, windowSeconds: 0 });
      for (const [index, pod] of facts.pods?.entries() ?? []) if (!pod.sampled) samples[index] = undefined;
      return { kind: "pods", samples, ageSeconds: 0 };
    };
    const { existingReplicas = replicas } = facts;
    return this.controller.sync({ seconds, currentReplicas: replicas, existingReplicas, pods, read });
  }
}

/** The decision when no window and no policy remembers anything. */
export function decideAfresh(
  spec: HpaSpec,
  settings: ControllerSettings,
  replicas: number,
  levels: Levels,
  facts?: PodFacts,
): Decision {
  const probe = new UniformFleet(spec, settings);
  // A first sync remembers the count that it finds. By the second, that has left every window.
  probe.sync(0, replicas, levels, facts);
  return probe.sync(LONG_SECONDS + settings.downscaleStabilizationSeconds, replicas, levels, facts);
}

/** A level at which the count changes, and the count that follows. */
export interface Threshold {
  milli: number;
  replicas: number;
}

/** The lowest level of one metric that adds pods, and the highest that removes some. Unset where no level does. */
export function thresholdsOf(
  spec: HpaSpec,
  metric: MetricSpec,
  settings: ControllerSettings,
  replicas: number,
): { up?: Threshold; down?: Threshold } {
  if (replicas < spec.minReplicas || replicas > spec.maxReplicas) return {};
  // The controller sees whole percents, and memory comes in whole bytes.
  const step = metric.targetType === "Utilization" || metric.resource === "memory" ? 1000 : 1;
  const alone = { ...spec, metrics: [metric] };
  const desiredAt = (steps: number): number => decideAfresh(alone, settings, replicas, [steps * step]).desired;
  const top = Math.ceil(Math.min(2 ** 52, metric.targetMilli * 1024 * Math.max(1, replicas)) / step);
  const firstWhere = (holds: (desired: number) => boolean): number | undefined => {
    if (!holds(desiredAt(top))) return undefined;
    let [low, high] = [-1, top];
    while (high - low > 1) {
      const middle = low + Math.floor((high - low) / 2);
      if (holds(desiredAt(middle))) high = middle;
      else low = middle;
    }
    return high;
  };
  const at = (steps: number): Threshold => ({ milli: steps * step, replicas: desiredAt(steps) });
  const [up, steady] = [firstWhere((desired) => desired > replicas), firstWhere((desired) => desired >= replicas)];
  return { up: up === undefined ? undefined : at(up), down: steady ? at(steady - 1) : undefined };
}
