import type { Amount } from "../pods/settings.js";
import type { Footprint } from "../pods/template.js";

/** One pool of equal nodes, and the autoscaler that sizes it. */
export interface NodeSettings extends Footprint {
  /** The whole machine, of which the footprint is what these pods can have. */
  capacity: Footprint;
  maxPods: number;
  min: number;
  max: number;
  /** Unset: as many as the initial pods need. */
  initial?: number;
  startupSeconds: number;
  autoscaler: "cluster-autoscaler" | "karpenter";
  /** How long a node must have been removable. */
  unneededSeconds: number;
  /** A node stays while its requests are above this share of it. */
  utilizationThreshold?: number;
  /** Whether a node exactly at the threshold can go. */
  removesAtThreshold?: boolean;
  delayAfterAddSeconds: number;
  maxGraceSeconds?: number;
  /** How long cluster-autoscaler leaves a node alone once its pods could not be moved. Unset: until the next scan. */
  recheckSeconds?: number;
  /** The nodes that may be removed. Unset: `underutilized`, which is any whose pods fit elsewhere. */
  consolidates?: "underutilized" | "empty" | "none";
  /** Karpenter's limits on the nodes that it drains at once. Unset: 10% of them. */
  budgets?: NodeBudget[];
}

export interface NodeBudget {
  nodes: Amount;
  /** Whether it applies to removing an empty node, and to removing one with pods. */
  empty: boolean;
  underutilized: boolean;
}

/** The mean of its shares of a node's CPU and memory. */
export function shareOfNode({ cpuMillicores, memoryBytes }: Footprint, node: Footprint): number {
  return (cpuMillicores / node.cpuMillicores + memoryBytes / node.memoryBytes) / 2;
}
