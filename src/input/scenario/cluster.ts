import type { Cluster } from "../../engine/scenario.js";
import { DEFAULT_CONTROLLER } from "../../models/hpa/spec.js";
import type { NodeSettings } from "../../models/nodes/pool.js";
import { FEATURE_GATES, isLocked, NEWEST_MINOR, RECORDED_MINORS } from "../../models/release.js";
import { didYouMean } from "../diagnostics.js";
import { type Context, originOf } from "./context.js";
import type { ScenarioData } from "./schema.js";

type ClusterData = NonNullable<ScenarioData["cluster"]>;

const NODE_PRESETS = {
  "cluster-autoscaler": {
    startup: 180,
    unneededTime: 600,
    utilizationThreshold: 0.5,
    delayAfterAdd: 600,
    maxGracePeriod: 600,
  },
  karpenter: {
    startup: 60,
    unneededTime: 0,
    utilizationThreshold: undefined,
    delayAfterAdd: 0,
    maxGracePeriod: undefined,
  },
};

export function buildCluster(data: ClusterData, context: Context): Cluster {
  const { problems } = context;
  const field = context.root.get("cluster");
  const minor = data.version;
  context.record(
    "cluster.version",
    minor === undefined ? `newest rules (1.${NEWEST_MINOR})` : `1.${minor}`,
    minor === undefined ? "default" : originOf(field.get("version")),
  );
  const { first, last } = RECORDED_MINORS;
  if (minor !== undefined && (minor < first || minor > last)) {
    const rules =
      minor > last && minor <= NEWEST_MINOR
        ? "has its own rules, from its source and documentation, but was not recorded"
        : `was not recorded, and gets the rules of 1.${minor < first ? first : NEWEST_MINOR} with the changes that are documented`;
    const message = `The controller is checked against recordings of Kubernetes 1.${first} to 1.${last}. 1.${minor} ${rules}.`;
    problems.note("unrecorded-release", message, undefined, field.get("version").place);
  }
  for (const gate of field.get("featureGates").keys) {
    context.recordStated(field.get("featureGates", gate));
    if (data.featureGates?.[gate] === false && isLocked({ minor, featureGates: {} }, gate)) {
      const message = `In Kubernetes 1.${minor}, the feature gate ${gate} cannot be turned off, so it stays on.`;
      problems.warn("unused-setting", message, "Remove it.", field.get("featureGates", gate).place);
    }
    if (Object.hasOwn(FEATURE_GATES, gate)) continue;
    problems.warn(
      "not-modelled",
      `The feature gate ${gate} is not modelled.`,
      didYouMean(gate, Object.keys(FEATURE_GATES)),
      field.get("featureGates", gate).place,
    );
  }
  const seconds = (
    key: "syncPeriod" | "syncPhase" | "downscaleStabilization" | "cpuInitializationPeriod" | "initialReadinessDelay",
    fallback: number,
  ): number => context.seconds(field.get(key), data[key], fallback);
  return {
    minor,
    featureGates: data.featureGates ?? {},
    syncPeriodSeconds: seconds("syncPeriod", 15),
    syncPhaseSeconds: seconds("syncPhase", 0),
    tolerance: context.choose(field.get("tolerance"), data.tolerance, DEFAULT_CONTROLLER.tolerance),
    downscaleStabilizationSeconds: seconds("downscaleStabilization", DEFAULT_CONTROLLER.downscaleStabilizationSeconds),
    cpuInitializationSeconds: seconds("cpuInitializationPeriod", DEFAULT_CONTROLLER.cpuInitializationSeconds),
    initialReadinessDelaySeconds: seconds("initialReadinessDelay", DEFAULT_CONTROLLER.initialReadinessDelaySeconds),
    nodes: data.nodes && buildNodes(data.nodes, context),
  };
}

function buildNodes(data: NonNullable<ClusterData["nodes"]>, context: Context): NodeSettings {
  const field = context.root.get("cluster", "nodes");
  for (const key of ["cpu", "memory", "max"]) context.recordStated(field.get(key));
  const autoscaler = context.choose(field.get("autoscaler"), data.autoscaler, "cluster-autoscaler");
  const preset = NODE_PRESETS[autoscaler];
  const min = context.choose(field.get("min"), data.min, 1);
  if (Math.max(min, data.initial ?? 0) > data.max) {
    context.problems.error(
      "invalid-value",
      "cluster.nodes.max is below its min or initial.",
      "Raise max.",
      field.get("max").place,
    );
  }
  return {
    cpuMillicores: data.cpu,
    memoryBytes: data.memory,
    maxPods: context.choose(field.get("maxPods"), data.maxPods, 110),
    min,
    max: data.max,
    initial: data.initial === undefined ? undefined : context.choose(field.get("initial"), data.initial, 0),
    autoscaler,
    startupSeconds: context.seconds(field.get("startup"), data.startup, preset.startup, { guess: true }),
    unneededSeconds: context.seconds(field.get("unneededTime"), data.unneededTime, preset.unneededTime),
    utilizationThreshold: context.choose(
      field.get("utilizationThreshold"),
      data.utilizationThreshold,
      preset.utilizationThreshold,
    ),
    delayAfterAddSeconds: context.seconds(field.get("delayAfterAdd"), data.delayAfterAdd, preset.delayAfterAdd),
    maxGraceSeconds: context.seconds(field.get("maxGracePeriod"), data.maxGracePeriod, preset.maxGracePeriod),
  };
}
