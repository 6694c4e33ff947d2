// The pool of nodes: what the scenario states, then what a Karpenter NodePool says, then each autoscaler's defaults.

import { plural } from "../../messages/format.js";
import type { NodeSettings } from "../../models/nodes/settings.js";
import type { Footprint } from "../../models/pods/template.js";
import { type NodePoolManifest, nodePoolsIn, nodesWithin, readNodePool } from "../manifest/node-pool.js";
import { indexOf } from "../manifest/object-index.js";
import type { KubeObject } from "../manifest/objects.js";
import { parseKubernetesMinor } from "../units.js";
import { type Context, originOf } from "./context.js";
import type { ScenarioData } from "./schema.js";

type NodesData = NonNullable<NonNullable<ScenarioData["cluster"]>["nodes"]>;

const PRESETS = {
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

/** `workloads` are those that the scenario simulates. */
export function buildNodes(
  data: NodesData | undefined,
  objects: KubeObject[],
  workloads: KubeObject[],
  context: Context,
): NodeSettings | undefined {
  const pool = nodePoolFor(data, objects, workloads, context);
  if (!data) return undefined;
  const nodes = context.section("nodes", data);
  const size = { cpuMillicores: nodes.get("cpu"), memoryBytes: nodes.get("memory") };
  const capacity = {
    cpuMillicores: size.cpuMillicores + nodes.get("reservedCpu", { listed: false }),
    memoryBytes: size.memoryBytes + nodes.get("reservedMemory", { listed: false }),
  };
  const statedMax = nodes.get("max");
  const autoscaler = nodes.get("autoscaler", { manifest: pool && "karpenter" });
  const preset = PRESETS[autoscaler];
  const min = nodes.get("min");
  if (Math.max(min, data.initial ?? 0) > data.max) {
    const message = "cluster.nodes.max is below its min or initial.";
    context.problems.error("invalid-value", message, "Raise max.", nodes.field("max").place);
  }
  const minor = parseKubernetesMinor(context.root.get("cluster", "version").value);
  // A flag asks what another maximum would do, so it goes before the manifest.
  const limited = pool && originOf(nodes.field("max")) !== "flag";
  const least = Math.max(1, min, data.initial ?? 0);
  return {
    ...size,
    capacity,
    max: limited ? Math.min(statedMax, Math.max(least, mostNodes(pool, capacity, data, context))) : statedMax,
    maxPods: nodes.get("maxPods"),
    min,
    initial: nodes.get("initial", { listed: false }),
    autoscaler,
    startupSeconds: nodes.get("startup", { default: preset.startup }),
    unneededSeconds: nodes.get("unneededTime", {
      manifest: pool?.consolidateAfterSeconds,
      default: preset.unneededTime,
    }),
    utilizationThreshold: nodes.get("utilizationThreshold", { default: preset.utilizationThreshold }),
    // cluster-autoscaler's releases follow Kubernetes'.
    removesAtThreshold: minor === undefined || minor >= 33,
    delayAfterAddSeconds: nodes.get("delayAfterAdd", { default: preset.delayAfterAdd }),
    maxGraceSeconds: nodes.get("maxGracePeriod", {
      manifest: pool?.terminationGraceSeconds,
      default: preset.maxGracePeriod,
    }),
    recheckSeconds: nodes.get("recheckTime", { listed: autoscaler === "cluster-autoscaler" }),
    ...(pool && consolidationOf(pool, context)),
  };
}

/** The NodePool that the pods run on. Any that cannot be used gets a warning. */
function nodePoolFor(
  data: NodesData | undefined,
  objects: KubeObject[],
  workloads: KubeObject[],
  { problems }: Context,
): NodePoolManifest | undefined {
  const index = indexOf(objects);
  const all = nodePoolsIn(index);
  const selected = workloads.flatMap(
    (workload) => index.podOf(workload).get("spec", "nodeSelector", "karpenter.sh/nodepool").text ?? [],
  );
  const pools = selected.length > 0 ? all.filter(({ name }) => selected.includes(name)) : all;
  if (pools.length === 0) return undefined;
  const [{ kind, name, field }] = pools;
  const unused = (why: string, hint: string): undefined => {
    const subject =
      pools.length > 1
        ? `The limits and consolidation of ${pools.length} ${kind}s`
        : `The limits and consolidation of ${kind} ${name}`;
    problems.warn("not-modelled", `${subject} are not simulated, because ${why}.`, hint, field.get("kind").place);
  };
  if (!data)
    return unused(
      "the scenario has no cluster.nodes, so every pod has room at once",
      "Add cluster.nodes with autoscaler: karpenter, a node's cpu and memory, and max.",
    );
  if (data.autoscaler === "cluster-autoscaler")
    return unused("the nodes are run by cluster-autoscaler", "Set cluster.nodes.autoscaler to karpenter.");
  if (pools.length > 1)
    return unused(
      "only one pool is modelled",
      "List only the pool that these pods run on, or name it in their nodeSelector under karpenter.sh/nodepool.",
    );
  const pool = readNodePool(pools[0], problems);
  for (const gap of pool.notModelled)
    problems.warn(
      "not-modelled",
      `${gap.name} of ${kind} ${name} can affect scaling, and is not modelled.`,
      undefined,
      gap.place,
    );
  return pool;
}

/** Karpenter starts no node that would take the pool past a limit. */
function mostNodes(pool: NodePoolManifest, capacity: Footprint, data: NodesData, context: Context): number {
  const { object } = pool;
  const most = nodesWithin(pool, capacity);
  if (most >= data.max) return most;
  context.record("cluster.nodes.limit", plural(most, "node"), "manifest");
  const message = `The limits of ${object.kind} ${object.name} allow ${plural(most, "node")} of this size, which is fewer than the ${data.max} of cluster.nodes.max.`;
  const at = object.field.get("spec", "limits").place;
  const least = Math.max(1, data.min ?? 1, data.initial ?? 0);
  if (most >= least)
    context.problems.note("node-pool-limit", `${message} The run keeps to those limits.`, undefined, at);
  else
    context.problems.warn(
      "node-pool-limit",
      `${message} The run keeps the ${plural(least, "node")} that it starts with, and adds none.`,
      "Raise the limits, or use smaller nodes.",
      at,
    );
  return most;
}

function consolidationOf(
  { consolidates, budgets }: NodePoolManifest,
  context: Context,
): Pick<NodeSettings, "consolidates" | "budgets"> {
  context.record("cluster.nodes.consolidates", consolidates, "manifest");
  if (budgets) context.record("cluster.nodes.budgets", JSON.stringify(budgets), "manifest");
  return { consolidates, budgets };
}
