// What the workload's pods used of CPU, and what they requested.

import type { Setup } from "../../input/manifest/setup.js";
import { podsOf } from "../../input/recording/recording.js";
import { clipped, joined, mapped, type Series, valueAt } from "../../input/recording/series.js";
import { footprintOf } from "../../models/pods/template.js";
import { sum } from "../../sim/statistics.js";
import type { History } from "../../sources/history.js";

/** The container that does the work, as a scenario chooses it. Undefined without the workload's manifest. */
export function mainContainerOf({ workload, metrics }: Setup): string | undefined {
  const named = metrics.map(({ metric }) => metric.spec.container);
  return workload?.mainContainers.find((name) => named.includes(name)) ?? workload?.mainContainers[0];
}

/** The working container's, in cores. */
export function cpuLimitOf(setup: Setup): number {
  const main = setup.workload?.spec.template.containers.find(({ name }) => name === mainContainerOf(setup));
  return (main?.limitsMilli.cpu || Infinity) / 1000;
}

/** The CPU requests, in cores, of the containers that ran and that no manifest lists: injected ones, or all of them. */
export function unlistedRequestsOf({ usage }: History, { workload }: Setup): Map<string, number> {
  const listed = workload?.spec.template.containers.map(({ name }) => name) ?? [];
  const ran = [...(usage.cores.size > 0 || workload ? usage.cores : usage.requests).keys()];
  const requestOf = (name: string): number => usage.requests.get(name)?.values.findLast(Number.isFinite) ?? 0;
  // If none of the listed containers ran, the manifest is of another version, and the others are no additions to it.
  const unlisted =
    workload && !listed.some((name) => ran.includes(name)) ? [] : ran.filter((name) => !listed.includes(name));
  const requests = new Map(unlisted.map((name) => [name, requestOf(name)]));
  // A scenario adds the proxy that the manifests ask for, even where the recording does not show it.
  const proxy = workload?.injected?.container;
  if (proxy && !requests.has(proxy.name)) requests.set(proxy.name, (proxy.requestsMilli.cpu ?? 0) / 1000);
  return requests;
}

/** One pod's request in cores, as the pulled scenario will have it. 0 if it is not known. */
export function podRequestOf(history: History, setup: Setup, statedMillicores?: number): number {
  const unlisted = sum([...unlistedRequestsOf(history, setup).values()]);
  const template = setup.workload?.spec.template;
  if (!template) return statedMillicores === undefined ? unlisted : statedMillicores / 1000;
  const containers = template.containers.map((container) =>
    container.name === mainContainerOf(setup) && statedMillicores !== undefined
      ? { ...container, requestsMilli: { cpu: statedMillicores } }
      : container,
  );
  return footprintOf({ ...template, containers }).cpuMillicores / 1000 + (template.requestsMilli.cpu ? 0 : unlisted);
}

/** Cores over all pods and containers, from cAdvisor or else from what the autoscaler saw. */
export function coresOf(history: History, setup: Setup): Series | undefined {
  const total = joined([...history.usage.cores.values()], sum);
  if (total) return clipped(total, history.span);
  const spec = setup.metrics.find(({ metric }) => metric.spec.resource === "cpu")?.metric.spec;
  const seen = spec && history.seen.get(spec.name);
  const own = setup.workload?.spec.template.containers.find(({ name }) => name === spec?.container);
  const request = own ? (own.requestsMilli.cpu ?? 0) / 1000 : podRequestOf(history, setup);
  const unit = spec?.targetType === "Utilization" ? request / 100 : 1;
  return seen && unit > 0
    ? mapped(seen, (value, seconds) => value * unit * valueAt(podsOf(history), seconds))
    : undefined;
}
