// The proxy that a service mesh adds to each pod.
import type { Container } from "../../../models/pods/template.js";
import { formatQuantity } from "../../units.js";
import type { TargetSetup } from "./setup.js";

/** The containers to add to those that the manifest lists. What is assumed or left out gets a note. */
export function injectedContainers({ manifest, metrics, stated, context }: TargetSetup): Container[] {
  if (!manifest) return [];
  const { injected, podField, spec } = manifest;
  const sidecars = stated.work.sidecars ?? {};
  const listed = spec.template.containers.map(({ name }) => name);
  const described = Object.entries(sidecars).some(([name, { requests }]) => requests && !listed.includes(name));
  const counts = metrics.some(({ type }) => type === "Resource");
  const linkerd = podField.get("metadata", "annotations", "linkerd.io/inject");
  if (!injected) {
    const message =
      "A sidecar is injected into these pods, and its requests count in a Resource metric. This run leaves it out.";
    if (linkerd.text === "enabled" && !listed.includes("linkerd-proxy") && counts && !described)
      context.problems.note(
        "injected-sidecar",
        message,
        "Give its use and requests under work.sidecars.",
        linkerd.place,
      );
    return [];
  }
  const { name, requestsMilli } = injected.container;
  const own = sidecars[name];
  const assumptions = [
    ...(injected.sized || own?.requests
      ? []
      : [`it requests Istio's default of ${formatQuantity(requestsMilli.cpu ?? 0)} CPU`]),
    ...(context.closedLoop && !own ? ["it uses no CPU or memory"] : []),
  ];
  if (counts && assumptions.length > 0) {
    const message = `Istio injects ${name} into these pods, and its requests count in a Resource metric. The run assumes that ${assumptions.join(", and that ")}.`;
    context.problems.note(
      "injected-sidecar",
      message,
      `Give the real figures under work.sidecars.${name}.`,
      injected.field.place,
    );
  }
  return [injected.container];
}
