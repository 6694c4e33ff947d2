import type { Cluster } from "../../engine/scenario.js";
import { didYouMean } from "../../messages/problems.js";
import { FEATURE_GATES, isLocked, NEWEST_MINOR, RECORDED_MINORS } from "../../models/release.js";
import type { KubeObject } from "../manifest/objects.js";
import { type Context, originOf } from "./context.js";
import { buildNodes } from "./nodes.js";
import type { ScenarioData } from "./schema.js";

type ClusterData = NonNullable<ScenarioData["cluster"]>;

export function buildCluster(
  data: ClusterData,
  objects: KubeObject[],
  workloads: KubeObject[],
  context: Context,
): Cluster {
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
        ? "was not recorded, so its rules come from its source and documentation"
        : `was not recorded, so it uses the rules of 1.${minor < first ? first : NEWEST_MINOR} with the changes that are documented`;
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
  const cluster = context.section("cluster", data);
  const phases = cluster.get("phases");
  const drawsSyncPhase = phases === "random" && data.syncPhase === undefined;
  if (drawsSyncPhase) context.record(cluster.inputKey("syncPhase"), "drawn from the seed", "default");
  return {
    minor,
    featureGates: data.featureGates ?? {},
    syncPeriodSeconds: cluster.get("syncPeriod"),
    syncPhaseSeconds: cluster.get("syncPhase", { default: 0 }),
    drawsSyncPhase,
    phases,
    tolerance: cluster.get("tolerance"),
    downscaleStabilizationSeconds: cluster.get("downscaleStabilization"),
    cpuInitializationSeconds: cluster.get("cpuInitializationPeriod"),
    initialReadinessDelaySeconds: cluster.get("initialReadinessDelay"),
    cpuQuotaPeriodSeconds: cluster.get("cpuQuotaPeriod", { listed: context.closedLoop }),
    nodes: buildNodes(data.nodes, objects, workloads, context),
  };
}
