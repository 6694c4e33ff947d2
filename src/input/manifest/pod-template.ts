// The parts of a pod template that bear on a pod's size and on its start.

import type { Problems } from "../../messages/problems.js";
import type { Container, PodTemplate, Resources } from "../../models/pods/template.js";
import { isEnabled, type Release } from "../../models/release.js";
import { sum } from "../../sim/statistics.js";
import type { Field } from "../files/field.js";
import { parseDuration, parseQuantityMilli } from "../units.js";
import { decode } from "./decode.js";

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

/** How long a lifecycle hook sleeps. It is `certain` if the hook does nothing else. */
export function sleepsOf(hook: Field): { seconds: number; certain: boolean } {
  if (hook.get("sleep").present)
    return { seconds: Math.max(0, hook.get("sleep", "seconds").integer ?? 0), certain: true };
  const command = hook
    .get("exec", "command")
    .items.map(({ value }) => String(value))
    .join(" ")
    .trim();
  const sleeps = [...command.matchAll(/\bsleep\s+([\d.]+[smhd]?)/g)].map(([, time]) => parseDuration(time) ?? 0);
  return { seconds: sum(sleeps), certain: /^(\S*sh -c )?\S*sleep [\d.]+[smhd]?;?$/.test(command) };
}
