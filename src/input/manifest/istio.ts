// The proxy that Istio adds to a pod when it is created, which the workload's manifest does not list.

import type { Problems } from "../../messages/problems.js";
import type { Container } from "../../models/pods/template.js";
import type { Field } from "../files/field.js";
import type { ObjectIndex } from "./object-index.js";
import type { KubeObject } from "./objects.js";
import { containerOf, resourcesOf, runningContainers } from "./pod-template.js";

export interface InjectedSidecar {
  container: Container;
  /** False if it has the size of a default installation, which a mesh can change. */
  sized: boolean;
  /** The annotation or label that shows it. */
  field: Field;
}

const NAME = "istio-proxy";
const MIB_MILLI = 2 ** 20 * 1000;
const DEFAULT_REQUESTS = { cpu: 100, memory: 128 * MIB_MILLI };
const DEFAULT_LIMITS = { cpu: 2000, memory: 1024 * MIB_MILLI };

export function readIstioSidecar(
  workload: KubeObject,
  index: ObjectIndex,
  problems: Problems,
): InjectedSidecar | undefined {
  const pod = index.podOf(workload);
  const listed = runningContainers(pod.get("spec")).some(({ field }) => field.get("name").text === NAME);
  if (listed || pod.get("spec", "hostNetwork").value === true) return undefined;
  const [labels, annotations] = ["labels", "annotations"].map((key) => pod.get("metadata", key));
  const sizes = ["CPU", "Memory", "CPULimit", "MemoryLimit"].map((key) =>
    annotations.get(`sidecar.istio.io/proxy${key}`),
  );
  const size = sizes.find(({ present }) => present);
  const namespace = workload.namespace ? index.find("Namespace", workload.namespace, workload) : undefined;
  const ofNamespace = namespace?.field.get("metadata", "labels");
  const switches = [
    ...[labels, annotations].map((holder) => holder.get("sidecar.istio.io/inject")),
    labels.get("istio.io/rev"),
    ...["istio-injection", "istio.io/rev"].map((key) => ofNamespace?.get(key)),
  ];
  // The namespace's label is often set outside the manifests, so a size alone is taken as a sign of injection.
  const decisive = switches.find((field) => field?.present) ?? size;
  if (!decisive || [decisive, ofNamespace?.get("istio-injection")].some(isOff)) return undefined;
  // With any one of the four annotations, Istio leaves out all of its defaults.
  const [requests, limits] = size
    ? [resourcesOf(sizes[0], sizes[1], problems), resourcesOf(sizes[2], sizes[3], problems)]
    : [DEFAULT_REQUESTS, DEFAULT_LIMITS];
  return { container: containerOf(NAME, false, requests, limits), sized: size !== undefined, field: size ?? decisive };
}

export function isOff(field: Field | undefined): boolean {
  return /^(false|disabled|no|off)$/i.test(String(field?.value));
}
