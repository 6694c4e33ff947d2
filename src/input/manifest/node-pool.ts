// What a Karpenter NodePool says about the pool's size and about removing nodes.

import type { Problems } from "../../messages/problems.js";
import type { NodeBudget } from "../../models/nodes/settings.js";
import type { Footprint, Resources } from "../../models/pods/template.js";
import type { Field } from "../files/field.js";
import { parseAmount, parseDuration } from "../units.js";
import { choiceOf, refuseValue } from "./decode.js";
import type { ObjectIndex } from "./object-index.js";
import type { KubeObject } from "./objects.js";
import { resourcesOf } from "./pod-template.js";

export interface NodePoolManifest {
  object: KubeObject;
  /** The most that all its nodes may have together. */
  limitsMilli: Resources;
  maxNodes?: number;
  /** The nodes that consolidation may remove. */
  consolidates: "underutilized" | "empty" | "none";
  consolidateAfterSeconds?: number;
  /** Unset: Karpenter's default. */
  budgets?: NodeBudget[];
  /** The longest that a drain may take. */
  terminationGraceSeconds?: number;
  /** What it sets that affects scaling and is not modelled. */
  notModelled: Field[];
}

const POLICIES = ["WhenEmptyOrUnderutilized", "WhenUnderutilized", "WhenEmpty", "Balanced"] as const;

/** Karpenter's pools. Other projects have kinds of these names too. */
export function nodePoolsIn(index: ObjectIndex): KubeObject[] {
  return ["NodePool", "Provisioner"]
    .flatMap((kind) => index.ofKind(kind))
    .filter(({ apiVersion }) => apiVersion.startsWith("karpenter.sh/"));
}

export function readNodePool(object: KubeObject, problems: Problems): NodePoolManifest {
  const spec = object.field.get("spec");
  const seconds = (field: Field): number | undefined => {
    const value = parseDuration(field.value);
    if (field.present && field.text !== "Never" && !(value !== undefined && value >= 0))
      refuseValue(field, "a duration", "For example 30s or 10m.", problems);
    return value;
  };
  if (object.kind === "Provisioner") {
    const [limits, ttl] = [spec.get("limits", "resources"), spec.get("ttlSecondsAfterEmpty")];
    return {
      object,
      limitsMilli: resourcesOf(limits.get("cpu"), limits.get("memory"), problems),
      consolidates:
        spec.get("consolidation", "enabled").value === true ? "underutilized" : ttl.present ? "empty" : "none",
      consolidateAfterSeconds: seconds(ttl),
      notModelled: [],
    };
  }
  const limits = spec.get("limits");
  const [policyField, after, budgets] = ["consolidationPolicy", "consolidateAfter", "budgets"].map((key) =>
    spec.get("disruption", key),
  );
  const policy = policyField.present ? choiceOf(policyField, POLICIES, problems) : undefined;
  const scheduled = budgets.items.map((budget) => budget.get("schedule")).filter(({ present }) => present);
  return {
    object,
    limitsMilli: resourcesOf(limits.get("cpu"), limits.get("memory"), problems),
    maxNodes: limits.get("nodes").present ? Number(limits.get("nodes").value) || 0 : undefined,
    consolidates: after.text === "Never" ? "none" : policy === "WhenEmpty" ? "empty" : "underutilized",
    consolidateAfterSeconds: seconds(after),
    budgets: budgets.present ? budgets.items.flatMap((budget) => readBudget(budget, problems)) : undefined,
    terminationGraceSeconds: seconds(spec.get("template", "spec", "terminationGracePeriod")),
    notModelled: [
      ...scheduled,
      ...(policy === "Balanced" ? [policyField] : []),
      ...limits.keys.filter((key) => key.includes("/")).map((key) => limits.get(key)),
      ...[spec.get("replicas")].filter(({ present }) => present),
    ],
  };
}

function readBudget(budget: Field, problems: Problems): NodeBudget[] {
  if (budget.get("schedule").present) return [];
  const field = budget.get("nodes");
  const nodes = parseAmount(field.value ?? "10%");
  if (!nodes) refuseValue(field, "a count or a percentage", 'For example "1", or "10%".', problems);
  const reasons = budget.get("reasons").items.map(({ text }) => text);
  const covers = (reason: string): boolean => reasons.length === 0 || reasons.includes(reason);
  return nodes ? [{ nodes, empty: covers("Empty"), underutilized: covers("Underutilized") }] : [];
}

/** How many machines of this size its limits allow. */
export function nodesWithin({ limitsMilli, maxNodes = Infinity }: NodePoolManifest, capacity: Footprint): number {
  const { cpu = Infinity, memory = Infinity } = limitsMilli;
  return Math.floor(Math.min(cpu / capacity.cpuMillicores, memory / 1000 / capacity.memoryBytes, maxNodes));
}
