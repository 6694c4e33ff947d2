// The checks on several autoscalers of one workload.
import { parse } from "node:path";
import { fileOf } from "../input/manifest/objects.js";
import { BY_WORKLOAD, workloadKey } from "./peers.js";
import { type Finding, listOf, type Subject, titleOf } from "./rule.js";

/** The autoscalers of this one's workload, and whether their files suggest that only one of them is ever applied. */
function rivalry({ autoscaler, workload, peers }: Subject): { text: string; alternatives: boolean } | undefined {
  const group = peers.sharing(BY_WORKLOAD, workloadKey(autoscaler), autoscaler);
  if (group.length < 2) return undefined;
  const rangeOf = ({ object, policy }: Subject["autoscaler"]): string =>
    `${titleOf(object)} (${policy.keda?.minReplicaCount ?? policy.hpa.minReplicas} to ${policy.hpa.maxReplicas})`;
  const own = parse(fileOf(autoscaler.object));
  const alternatives = group.every(({ object }) => {
    const { dir, base } = parse(fileOf(object));
    const builtTogether = object.kustomize && autoscaler.object.kustomize;
    return object === autoscaler.object || (!builtTogether && dir !== own.dir && (!workload || base === own.base));
  });
  return { text: `${titleOf(autoscaler.scaleTargetRef)} is scaled by ${listOf(group, rangeOf)}`, alternatives };
}

export function duplicateAutoscaler(subject: Subject): Finding[] {
  const found = rivalry(subject);
  if (!found || found.alternatives) return [];
  return [
    {
      field: subject.autoscaler.object.field.get("spec", "scaleTargetRef"),
      message: `${found.text}. They undo each other's changes, or stop with AmbiguousSelector. KEDA refuses a ScaledObject for a workload that already has an autoscaler.`,
      hint: "Keep one autoscaler, and give it all the metrics.",
    },
  ];
}

export function alternativeAutoscalers(subject: Subject): Finding[] {
  const found = rivalry(subject);
  if (!found?.alternatives) return [];
  return [
    {
      field: subject.autoscaler.object.field.get("spec", "scaleTargetRef"),
      message: `${found.text}, which are in different folders. If both folders are applied to one namespace, they undo each other's changes.`,
      hint: "If the folders are alternatives, lint each one by itself. Otherwise keep one autoscaler.",
    },
  ];
}
