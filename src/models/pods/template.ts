import { atLeast, isEnabled, type Release } from "../release.js";

/** Amounts by resource name, in thousandths: millicores, and thousandths of a byte. */
export type Resources = Record<string, number | undefined>;

export interface Container {
  name: string;
  /** An init container with `restartPolicy: Always`. */
  nativeSidecar: boolean;
  requestsMilli: Resources;
  limitsMilli: Resources;
}

/** The parts of a pod's spec that bear on its size. */
export interface PodTemplate {
  containers: Container[];
  /** Pod-level `resources.requests`, as the API server fills them in. */
  requestsMilli: Resources;
  /** Pod-level `resources.limits`, which cap all the containers together. */
  limitsMilli?: Resources;
}

/** Why a utilization has no request to be a share of. */
export type RequestGap = { kind: "no-container" | "zero" } | { kind: "no-request"; container: string };

type Measured = { resource?: string; container?: string };

/** The request that a utilization is a share of, or what is missing. */
export function findRequest(
  template: PodTemplate,
  { resource = "", container }: Measured,
  release: Release,
): number | RequestGap {
  const podLevel = template.requestsMilli[resource];
  if (container === undefined && podLevel && atLeast(release, 34) && isEnabled(release, "PodLevelResources"))
    return podLevel;
  const counted = template.containers.filter(
    ({ name, nativeSidecar }) => (container ?? name) === name && (!nativeSidecar || atLeast(release, 29)),
  );
  if (counted.length === 0) return { kind: "no-container" };
  let total = 0;
  for (const { name, requestsMilli } of counted) {
    const request = requestsMilli[resource];
    if (request === undefined) return { kind: "no-request", container: name };
    total += request;
  }
  return total > 0 ? total : { kind: "zero" };
}

/** The same, with what is missing put in words. */
export function requestMilli(template: PodTemplate, metric: Measured, release: Release): number | string {
  const found = findRequest(template, metric, release);
  if (typeof found === "number") return found;
  if (found.kind === "no-request") return `container ${found.container} has no ${metric.resource} request`;
  return found.kind === "zero"
    ? `the ${metric.resource} request is 0`
    : `the pod has no container named ${metric.container}`;
}

/** What a pod takes up on a node. */
export interface Footprint {
  cpuMillicores: number;
  memoryBytes: number;
}

export function footprintOf(template: PodTemplate): Footprint {
  const total = (resource: string): number =>
    template.requestsMilli[resource] ??
    template.containers.reduce((sum, { requestsMilli }) => sum + (requestsMilli[resource] ?? 0), 0);
  return { cpuMillicores: total("cpu"), memoryBytes: total("memory") / 1000 };
}

/** Whether each container's requests equal its limits, which makes a pod the last to be evicted. */
export function isGuaranteed({ containers }: PodTemplate): boolean {
  // An injected sidecar has no limits here, and says nothing of what the manifest meant.
  const listed = containers.filter(({ limitsMilli }) => Object.keys(limitsMilli).length > 0);
  return (
    listed.length > 0 &&
    listed.every(({ requestsMilli, limitsMilli }) =>
      ["cpu", "memory"].every((key) => limitsMilli[key] && limitsMilli[key] === requestsMilli[key]),
    )
  );
}
