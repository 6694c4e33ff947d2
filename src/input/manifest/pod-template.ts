// The parts of a pod template that bear on a pod's size and on its start.
import type { Container, PodTemplate, Resources } from "../../models/pods/template.js";
import { isEnabled, type Release } from "../../models/release.js";
import { sum } from "../../sim/statistics.js";
import type { Problems } from "../diagnostics.js";
import type { Field } from "../field.js";
import { parseQuantityMilli } from "../units.js";
import { decode } from "./decode.js";

const DEFAULT_PROBE_PERIOD_SECONDS = 10;

export function readPodTemplate(podSpec: Field, release: Release, problems: Problems): PodTemplate {
  const read = (holder: Field): Resources[] =>
    ["requests", "limits"].map((key) => {
      const amounts = holder.get("resources", key);
      return resourcesOf(amounts.get("cpu"), amounts.get("memory"), problems);
    });
  const containers = runningContainers(podSpec).map(({ field, nativeSidecar }) => {
    const [requests, limits] = read(field);
    return containerOf(field.get("name").text ?? "", nativeSidecar, requests, limits);
  });
  if (!isEnabled(release, "PodLevelResources")) return { containers, requestsMilli: {} };
  const [requests, limitsMilli] = read(podSpec);
  const limited = Object.values(limitsMilli).some((limit) => limit !== undefined);
  // Under a pod-level limit, the API server fills in the pod's request: the containers' total, or else the limit.
  const filledIn = (resource: string): number | undefined => {
    const stated = containers.flatMap(({ requestsMilli }) => requestsMilli[resource] ?? []);
    if (stated.length === 0) return limitsMilli[resource];
    // Where every container has a request, their total applies as it is.
    return limited && stated.length < containers.length ? sum(stated) : undefined;
  };
  const requestsMilli = { cpu: requests.cpu ?? filledIn("cpu"), memory: requests.memory ?? filledIn("memory") };
  return { containers, requestsMilli, ...(limited && { limitsMilli }) };
}

export function resourcesOf(cpu: Field, memory: Field, problems: Problems): Resources {
  for (const amount of [cpu, memory]) decode(amount, "quantity", problems);
  return { cpu: parseQuantityMilli(cpu.value), memory: parseQuantityMilli(memory.value) };
}

/** The API server copies a limit to a request that is not set. */
export function containerOf(name: string, nativeSidecar: boolean, requests: Resources, limits: Resources): Container {
  const requestsMilli = { cpu: requests.cpu ?? limits.cpu, memory: requests.memory ?? limits.memory };
  return { name, nativeSidecar, requestsMilli, limitsMilli: limits };
}

/** The containers that run for the pod's whole life. */
export function runningContainers(podSpec: Field): { field: Field; nativeSidecar: boolean }[] {
  const sidecars = podSpec.get("initContainers").items.filter((field) => field.get("restartPolicy").text === "Always");
  return [
    ...podSpec.get("containers").items.map((field) => ({ field, nativeSidecar: false })),
    ...sidecars.map((field) => ({ field, nativeSidecar: true })),
  ];
}

export interface Probes {
  /** No pod is ready sooner than this after its containers start. `field` is the longest delay. */
  leastStartup?: { seconds: number; field: Field };
  /** The probes that start a process in their container, for as long as it runs. */
  exec: { container: string; periodSeconds: number; field: Field }[];
}

export function readProbes(podSpec: Field): Probes {
  const containers = runningContainers(podSpec);
  const delayOf = (field: Field, probe: string): Field => field.get(probe, "initialDelaySeconds");
  const waits: { seconds: number; field: Field }[] = [];
  // Both delays count from the container's start. Native sidecars start first, each after the last one's startup probe.
  let startSeconds = 0;
  for (const { field, nativeSidecar } of containers.toSorted((a, b) => +b.nativeSidecar - +a.nativeSidecar)) {
    const [startup, readiness] = [delayOf(field, "startupProbe"), delayOf(field, "readinessProbe")];
    for (const delay of [startup, readiness])
      if ((delay.integer ?? 0) > 0) waits.push({ seconds: startSeconds + (delay.integer ?? 0), field: delay });
    if (nativeSidecar) startSeconds += Math.max(0, startup.integer ?? 0);
  }
  const exec = containers.flatMap(({ field }) =>
    ["readinessProbe", "livenessProbe"]
      .filter((probe) => field.get(probe, "exec").present)
      .map((probe) => ({
        container: field.get("name").text ?? "",
        periodSeconds: field.get(probe, "periodSeconds").integer || DEFAULT_PROBE_PERIOD_SECONDS,
        field: field.get(probe, "exec"),
      })),
  );
  return { leastStartup: waits.sort((a, b) => b.seconds - a.seconds)[0], exec };
}
