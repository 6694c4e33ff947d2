import type { Cluster } from "../../../engine/scenario.js";
import type { MetricSpec } from "../../../models/hpa/spec.js";
import type { WorkloadManifest } from "../../manifest/workload.js";
import type { Context, Owner, ParameterSection } from "../context.js";
import type { ScenarioData, TargetData } from "../schema.js";
import type { Selected } from "../selection.js";

/** What the scenario and the manifests say of one target. Its own entry goes before its stage's, and that before the root's. */
export interface TargetSetup {
  selected: Selected;
  manifest: WorkloadManifest | undefined;
  /** Those of its autoscaler. */
  metrics: MetricSpec[];
  owner: Owner;
  /** The data that goes with each of the owner's layers. */
  layers: Omit<TargetData, "name">[];
  pods: ParameterSection<"pods">;
  work: ParameterSection<"worker">;
  stated: { pods: NonNullable<TargetData["pods"]>; work: NonNullable<TargetData["work"]> };
  scenario: ScenarioData;
  cluster: Cluster;
  context: Context;
}
