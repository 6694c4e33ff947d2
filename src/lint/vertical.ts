import type { Field } from "../input/files/field.js";
import type { ObjectIndex } from "../input/manifest/object-index.js";
import type { KubeObject } from "../input/manifest/objects.js";

/** The VerticalPodAutoscalers that set a workload's requests for this resource. */
export function verticalAutoscalersOf(workload: KubeObject, resource: string, index: ObjectIndex): KubeObject[] {
  const controls = (policy: Field): boolean => {
    const listed = policy.get("controlledResources");
    return policy.get("mode").text !== "Off" && (!listed.present || listed.items.some(({ text }) => text === resource));
  };
  return index.verticalAutoscalersOf(workload).filter(({ field }) => {
    const mode = field.get("spec", "updatePolicy", "updateMode").value;
    const policies = field.get("spec", "resourcePolicy", "containerPolicies").items;
    // kubectl reads Off with no quotes as false.
    return mode !== "Off" && mode !== false && (policies.length === 0 || policies.some(controls));
  });
}
