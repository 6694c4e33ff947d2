import { boundsOf, metricsOf, type Policy } from "../../../engine/policy.js";
import type { Cluster, Target } from "../../../engine/scenario.js";
import { formatDuration } from "../../../messages/format.js";
import { type Field, formatPath } from "../../files/field.js";
import type { AnyAutoscaler } from "../../manifest/autoscaler.js";
import type { KubeObject } from "../../manifest/objects.js";
import { readWorkload } from "../../manifest/workload.js";
import { formatQuantity } from "../../units.js";
import type { Context, Owner } from "../context.js";
import { noteWorkloadGaps } from "../not-modelled.js";
import type { ScenarioData } from "../schema.js";
import type { Selected } from "../selection.js";
import { podSettingsOf } from "./pods.js";
import type { TargetSetup } from "./setup.js";
import { replacedWorkload, statedPodsFor } from "./swapped.js";
import { workerOf } from "./worker.js";
import { checkRequests, containerOf, workloadOf } from "./workload.js";

export interface BuiltTarget {
  /** Its `sources` are still to be added. */
  target: Target;
  setup: TargetSetup;
}

/** Builds one target's workload, pods and worker. `all` holds it and the scenario's other targets, and `reference` the objects that the scenario was written for. */
export function buildTarget(
  selected: Selected,
  all: Selected[],
  scenario: ScenarioData,
  cluster: Cluster,
  { objects, reference }: Record<"objects" | "reference", KubeObject[]>,
  context: Context,
): BuiltTarget {
  const { name, autoscaler, stage, entry, own } = selected;
  const { root, problems } = context;
  const manifest = selected.workload && readWorkload(selected.workload, objects, cluster, problems);
  noteWorkloadGaps(autoscaler, manifest, objects, cluster, problems);
  const owner: Owner = {
    layers: [entry, stage.field, root],
    home: stage.field,
    inputPath: all.length > 1 ? ["targets", name] : [],
  };
  const layers = [own ?? {}, stage.data, scenario];
  const stated = {
    pods: { ...scenario.pods, ...stage.data.pods, ...own?.pods },
    work: { ...stage.data.work, ...own?.work },
  };
  const [pods, work] = [context.section("pods", stated.pods, owner), context.section("worker", stated.work, owner)];
  const metrics = autoscaler ? metricsOf(autoscaler.policy) : [];
  const written = { selected, manifest, metrics, owner, layers, pods, work, stated, scenario, cluster, context };
  if (autoscaler) recordPolicy(autoscaler, owner, context);
  const replaced = replacedWorkload(manifest, reference, cluster);
  const container = containerOf(written, replaced?.before);
  const kept = statedPodsFor(written, container, replaced);
  const setup = { ...written, stated: { ...stated, pods: kept }, pods: context.section("pods", kept, owner) };
  const workload = workloadOf(setup, container);
  const initialReplicas = initialReplicasOf(setup, all);
  const policy: Policy = autoscaler?.policy ?? { fixed: { replicas: initialReplicas } };
  checkRequests(setup, workload);
  const target = {
    name,
    stage: selected.stageIndex,
    policy,
    workload,
    initialReplicas,
    pods: podSettingsOf(setup, container, workload),
    worker: workerOf(setup, container, workload),
    sources: [],
  };
  return { target, setup };
}

/** Beside an autoscaler, a fixed fleet keeps its own size, whatever the scenario says the autoscaled pods start at. */
function initialReplicasOf({ selected, manifest, layers, owner, context }: TargetSetup, all: Selected[]): number {
  const { autoscaler, own } = selected;
  const inherits = autoscaler !== undefined || all.every((other) => !other.autoscaler);
  const stated = (inherits ? layers : [own ?? {}]).find(({ initialReplicas }) => initialReplicas !== undefined);
  return context.section("top", { initialReplicas: stated?.initialReplicas }, owner).get("initialReplicas", {
    manifest: autoscaler?.statusReplicas ?? manifest?.replicas,
    // KEDA's first poll creates a ScaledJob's standby Jobs.
    default: !autoscaler ? 1 : autoscaler.policy.job ? 0 : boundsOf(autoscaler.policy).minReplicas,
  });
}

function recordPolicy({ policy, fields, object }: AnyAutoscaler, { inputPath }: Owner, context: Context): void {
  const { hpa, keda, job } = policy;
  const metrics = metricsOf(policy);
  const record = (path: string[], value: string | number, field: Field): void => {
    const origin = field.place.file === "--set" ? "flag" : field.present ? "manifest" : "default";
    context.record(formatPath([...inputPath, "hpa", ...path]), String(value), origin);
  };
  const { minReplicas, maxReplicas } = boundsOf(policy);
  record(["minReplicas"], minReplicas, fields.minReplicas);
  record(["maxReplicas"], maxReplicas, fields.maxReplicas);
  metrics.forEach(({ name, targetType, targetMilli }, index) => {
    const path = metrics.length > 1 ? ["target", name] : ["target"];
    record(path, `${targetType} ${formatQuantity(targetMilli)}`, fields.targets[index]);
  });
  const polling = (keda ?? job)?.pollingIntervalSeconds;
  if (job) record(["scalingStrategy", "strategy"], job.strategy.name, fields.behavior.get("strategy"));
  else record(["behavior"], hpa.behavior ? JSON.stringify(hpa.behavior) : "none", fields.behavior);
  if (polling) record(["pollingInterval"], formatDuration(polling), object.field.get("spec", "pollingInterval"));
  if (!keda) return;
  record(["cooldownPeriod"], formatDuration(keda.cooldownPeriodSeconds), object.field.get("spec", "cooldownPeriod"));
  const { idleReplicaCount, fallback, paused, pausedScaleIn, pausedScaleOut, forceActivation } = keda;
  const others = { idleReplicaCount, fallback, paused, pausedScaleIn, pausedScaleOut, forceActivation };
  for (const [key, value] of Object.entries(others))
    if (value !== undefined && value !== false) record([key], JSON.stringify(value), object.field);
  for (const { name, activation } of keda.triggers)
    if (activation) record(["activation", name], activation, object.field);
}
