// `--nodes`: the pool, from the cluster's own Nodes and DaemonSets, and from a Karpenter NodePool.

import { clamp, groupBy, maxBy, minBy, pick, sumBy } from "es-toolkit";
import type { Field } from "../../input/files/field.js";
import { nodePoolsIn, nodesWithin, readNodePool } from "../../input/manifest/node-pool.js";
import { indexOf } from "../../input/manifest/object-index.js";
import { type KubeObject, selects } from "../../input/manifest/objects.js";
import { readPodTemplate } from "../../input/manifest/pod-template.js";
import { readObjects } from "../../input/manifest/read.js";
import { NEWEST } from "../../input/manifest/setup.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { under } from "../../input/scenario/settings.js";
import { formatQuantity, parseQuantityMilli } from "../../input/units.js";
import { memoryText } from "../../messages/format.js";
import type { Problems } from "../../messages/problems.js";
import type { NodeSettings } from "../../models/nodes/settings.js";
import { footprintOf } from "../../models/pods/template.js";
import { invariant } from "../../sim/invariant.js";

export interface GivenNodes {
  settings: Settings;
  consolidation?: Pick<NodeSettings, "consolidates" | "budgets">;
}

/** What a node can allocate, in thousandths. */
interface Size extends Record<"cpu" | "memory" | "pods", number> {
  capacity: Record<"cpu" | "memory", number>;
  labels: Field;
}

export const MOST_NODES = 5000;

export function givenNodesIn(paths: string[], problems: Problems): GivenNodes {
  const objects = readObjects(paths, problems);
  const [object, second] = nodePoolsIn(indexOf(objects));
  if (second)
    problems.error(
      "several-pools",
      "--nodes has several NodePools, and a plan has one pool.",
      "Give only the one that these workloads run on.",
    );
  const pool = object && readNodePool(object, problems);
  const workers = objects.filter(
    ({ kind, field }) =>
      kind === "Node" &&
      !field
        .get("spec", "taints")
        .items.some((taint) => taint.get("key").text === "node-role.kubernetes.io/control-plane"),
  );
  const ofPool = (name: string | undefined): KubeObject[] =>
    workers.filter(({ field }) => field.get("metadata", "labels", "karpenter.sh/nodepool").text === name);
  const own = pool ? ofPool(object.name) : workers;
  const nodes = own.length > 0 ? own : ofPool(undefined);
  if (own.length === 0 && nodes.length > 0)
    problems.warn(
      "foreign-nodes",
      `No Node in --nodes belongs to the NodePool ${object.name}, so the plan takes the size of the others.`,
      "State the pool's own with --set cluster.nodes.cpu and cluster.nodes.memory.",
    );
  const sizes = nodes
    .map(({ field }): Size => {
      const [cpu = 0, memory = 0, pods = 110_000] = ["cpu", "memory", "pods"].map((key) =>
        parseQuantityMilli(field.get("status", "allocatable", key).value),
      );
      const [wholeCpu = cpu, wholeMemory = memory] = ["cpu", "memory"].map((key) =>
        parseQuantityMilli(field.get("status", "capacity", key).value),
      );
      const capacity = { cpu: Math.max(cpu, wholeCpu), memory: Math.max(memory, wholeMemory) };
      return { cpu, memory, pods, capacity, labels: field.get("metadata", "labels") };
    })
    .filter(({ cpu, memory }) => cpu * memory > 0);
  // Nodes of one type differ a little in their memory.
  const kinds = Object.values(groupBy(sizes, ({ cpu, memory }) => `${cpu}/${Math.round(4 * Math.log2(memory))}`));
  const commonest = maxBy(kinds, ({ length }) => length) ?? [];
  const size = minBy(commonest, ({ memory }) => memory);
  if (!size)
    problems.error(
      "no-nodes",
      "--nodes has no Node, so the size of one is not known.",
      "Add the output of `kubectl get nodes -o yaml`, or state cluster.nodes.",
    );
  problems.throwIfErrors();
  invariant(size !== undefined, "there is a node");
  if (kinds.length > 1)
    problems.warn(
      "mixed-nodes",
      `The nodes have ${kinds.length} sizes, and the plan takes the commonest: ${formatQuantity(size.cpu)} CPU and ${memoryText(size.memory / 1000)}.`,
      "State another with --set cluster.nodes.cpu and cluster.nodes.memory.",
    );
  const free = freeOn(size, commonest, objects, problems);
  const machine = { cpuMillicores: size.capacity.cpu, memoryBytes: size.capacity.memory / 1000 };
  const max = clamp(pool ? nodesWithin(pool, machine) : Infinity, 1, MOST_NODES);
  const stated = {
    cpu: `${free.cpu}m`,
    memory: free.memory / 1000,
    reservedCpu: `${size.capacity.cpu - free.cpu}m`,
    reservedMemory: (size.capacity.memory - free.memory) / 1000,
    maxPods: free.pods / 1000,
    max,
    ...(pool && { autoscaler: "karpenter" }),
    ...(pool?.consolidateAfterSeconds !== undefined && { unneededTime: pool.consolidateAfterSeconds }),
  };
  return {
    settings: under(["cluster", "nodes"], stated),
    consolidation: pool && pick(pool, ["consolidates", "budgets"]),
  };
}

/** What is left of a node once the DaemonSets that select it have their pods there. Of nodes that are alike, the fullest counts. */
function freeOn(
  size: Size,
  alike: Size[],
  objects: KubeObject[],
  problems: Problems,
): Omit<Size, "labels" | "capacity"> {
  const all = objects
    .filter(({ kind }) => kind === "DaemonSet")
    .map(({ field }) => field.get("spec", "template", "spec"));
  if (all.length === 0)
    problems.warn(
      "daemon-sets",
      "--nodes has no DaemonSet, so all that a node can allocate is taken to be free for these workloads.",
      "Add the output of `kubectl get daemonsets -A -o yaml`.",
    );
  const pods = all.map((spec) => ({ spec, ...footprintOf(readPodTemplate(spec, NEWEST, problems)) }));
  const footprints =
    maxBy(
      alike.map(({ labels }) => pods.filter(({ spec }) => runsOn(spec, labels))),
      (own) => sumBy(own, ({ cpuMillicores }) => cpuMillicores + 1),
    ) ?? [];
  const free = {
    cpu: size.cpu - sumBy(footprints, ({ cpuMillicores }) => cpuMillicores),
    memory: size.memory - 1000 * sumBy(footprints, ({ memoryBytes }) => memoryBytes),
    pods: size.pods - 1000 * footprints.length,
  };
  if (Math.min(...Object.values(free)) <= 0)
    problems.error(
      "no-nodes",
      "The DaemonSets in --nodes leave no room on a node.",
      "Give only those that run on this pool.",
    );
  problems.throwIfErrors();
  return free;
}

function runsOn(podSpec: Field, labels: Field): boolean {
  const selector = podSpec.get("nodeSelector");
  const terms = podSpec.get(
    "affinity",
    "nodeAffinity",
    "requiredDuringSchedulingIgnoredDuringExecution",
    "nodeSelectorTerms",
  ).items;
  return (
    selector.keys.every((key) => selector.get(key).text === labels.get(key).text) &&
    (terms.length === 0 || terms.some((term) => selects(term, labels)))
  );
}
