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
  /** Pod-level `resources.requests`. */
  requestsMilli: Resources;
}

/** The request that a utilization is a share of, or why there is none. */
export function requestMilli(
  template: PodTemplate,
  { resource = "", container }: { resource?: string; container?: string },
  release: Release,
): number | string {
  const podLevel = template.requestsMilli[resource];
  if (container === undefined && podLevel && atLeast(release, 34) && isEnabled(release, "PodLevelResources"))
    return podLevel;
  const counted = template.containers.filter(
    ({ name, nativeSidecar }) => (container ?? name) === name && (!nativeSidecar || atLeast(release, 29)),
  );
  if (counted.length === 0) return `the pod has no container named ${container}`;
  let total = 0;
  for (const { name, requestsMilli } of counted) {
    const request = requestsMilli[resource];
    if (request === undefined) return `container ${name} has no ${resource} request`;
    total += request;
  }
  return total > 0 ? total : `the ${resource} request is 0`;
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
