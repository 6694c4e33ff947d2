// `--nodes`: the pool, from the cluster's own Nodes and from a Karpenter NodePool.

import { groupBy, maxBy, minBy, pick } from "es-toolkit";
import { nodePoolsIn, readNodePool } from "../../input/manifest/node-pool.js";
import { indexOf } from "../../input/manifest/object-index.js";
import { readObjects } from "../../input/manifest/read.js";
import type { Settings } from "../../input/scenario/overrides.js";
import { under } from "../../input/scenario/settings.js";
import { formatQuantity, parseQuantityMilli } from "../../input/units.js";
import { memoryText } from "../../messages/format.js";
import type { Problems } from "../../messages/problems.js";
import type { NodeSettings } from "../../models/nodes/settings.js";
import { invariant } from "../../sim/invariant.js";

export interface GivenNodes {
  settings: Settings;
  consolidation?: Pick<NodeSettings, "consolidates" | "budgets">;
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
  const nodes = objects.filter(({ kind, field }) => {
    const labels = field.get("metadata", "labels");
    const isOfPool = !pool || [undefined, object.name].includes(labels.get("karpenter.sh/nodepool").text);
    return (
      kind === "Node" &&
      isOfPool &&
      !field
        .get("spec", "taints")
        .items.some((taint) => taint.get("key").text === "node-role.kubernetes.io/control-plane")
    );
  });
  const sizes = nodes
    .map(({ field }) => {
      const [cpu = 0, memory = 0, pods = 110_000] = ["cpu", "memory", "pods"].map((key) =>
        parseQuantityMilli(field.get("status", "allocatable", key).value),
      );
      return { cpu, memory, pods };
    })
    .filter(({ cpu, memory }) => cpu * memory > 0);
  // Nodes of one type differ a little in their memory.
  const kinds = Object.values(groupBy(sizes, ({ cpu, memory }) => `${cpu}/${Math.round(4 * Math.log2(memory))}`));
  const size = minBy(maxBy(kinds, ({ length }) => length) ?? [], ({ memory }) => memory);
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
  problems.note(
    "daemon-sets",
    "All that a node can allocate is taken to be free for these workloads.",
    "If DaemonSets take some, state the rest with --set cluster.nodes.cpu and cluster.nodes.memory.",
  );
  const { cpu = Infinity, memory = Infinity } = pool?.limitsMilli ?? {};
  const max = Math.max(
    1,
    Math.floor(Math.min(MOST_NODES, cpu / size.cpu, memory / size.memory, pool?.maxNodes ?? Infinity)),
  );
  const stated = {
    cpu: `${size.cpu}m`,
    memory: size.memory / 1000,
    maxPods: size.pods / 1000,
    max,
    ...(pool && { autoscaler: "karpenter" }),
    ...(pool?.consolidateAfterSeconds !== undefined && { unneededTime: pool.consolidateAfterSeconds }),
  };
  return {
    settings: under(["cluster", "nodes"], stated),
    consolidation: pool && pick(pool, ["consolidates", "budgets"]),
  };
}
