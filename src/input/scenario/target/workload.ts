import { didYouMean } from "../../../messages/problems.js";
import { hasRequests, type WorkloadSpec } from "../../../models/pods/settings.js";
import { type Container, footprintOf } from "../../../models/pods/template.js";
import { sum } from "../../../sim/statistics.js";
import { formatPath } from "../../files/field.js";
import { noteRolloutGaps } from "../../manifest/canary.js";
import { DEFAULT_STRATEGY, type WorkloadManifest } from "../../manifest/workload.js";
import { formatQuantity } from "../../units.js";
import { originOf } from "../context.js";
import type { TargetSetup } from "./setup.js";
import { injectedContainers } from "./sidecar.js";

/** With no requests at hand, a utilization is taken of these. Any size gives the same percentage. */
const STAND_IN_REQUESTS = { cpu: 100_000, memory: 2 ** 30 * 1000 };

/** The container that does the work. One that the manifest under test adds does not take that from the one `before`. */
export function containerOf(
  { metrics, manifest, stated, work, context }: TargetSetup,
  before?: WorkloadManifest,
): string {
  const measured = metrics.flatMap(({ container }) => container ?? []);
  const names = manifest?.spec.template.containers.map(({ name }) => name) ?? [];
  const earlier = before?.mainContainers.filter((name) => names.includes(name)) ?? [];
  const likely = earlier.length > 0 ? earlier : (manifest?.mainContainers ?? measured);
  const { container = likely.find((name) => measured.includes(name)) ?? likely[0] ?? "app" } = stated.work;
  if (names.length > 0 && !names.includes(container)) {
    context.problems.error(
      "invalid-value",
      `The pod has no container named ${container}.`,
      didYouMean(container, names),
      work.field("container").place,
    );
  }
  if (context.closedLoop && stated.work.container === undefined && likely.length > 1)
    context.record(work.inputKey("container"), container, "manifest", true);
  return container;
}

/** The manifest's workload, or a stand-in for it, with the requests and limits that the scenario states. */
export function workloadOf(setup: TargetSetup, main: string): WorkloadSpec {
  const { selected, metrics, manifest, stated, owner, pods, work, scenario, context } = setup;
  const { requests, limits } = stated.pods;
  const spec: WorkloadSpec = manifest?.spec ?? {
    controller: selected.autoscaler?.scaleTargetRef.kind === "StatefulSet" ? "OrderedReady" : "Deployment",
    template: { containers: [], requestsMilli: {} },
    requestsKnown: false,
    strategy: DEFAULT_STRATEGY,
    minReadySeconds: 0,
    protectedFrom: [],
  };
  const all = [...spec.template.containers, ...injectedContainers(setup)];
  const containers = new Map(all.map((container) => [container.name, structuredClone(container)]));
  const named = (name: string): Container =>
    containers.get(name) ??
    (containers.set(name, { name, nativeSidecar: false, requestsMilli: {}, limitsMilli: {} }).get(name) as Container);
  const request = (name: string, { cpu, memory }: { cpu?: number; memory?: number } = {}): void => {
    const { requestsMilli } = named(name);
    Object.assign(requestsMilli, {
      cpu: cpu ?? requestsMilli.cpu,
      memory: memory === undefined ? requestsMilli.memory : memory * 1000,
    });
  };
  request(main, requests);
  const { limitsMilli } = named(main);
  limitsMilli.cpu = limits?.cpu ?? limitsMilli.cpu;
  if (limits?.memory !== undefined) limitsMilli.memory = limits.memory * 1000;
  for (const [name, sidecar] of Object.entries(stated.work.sidecars ?? {})) {
    if (!containers.has(name) && !sidecar.requests && spec.requestsKnown) {
      const hint = `${didYouMean(name, [...containers.keys()])} For an injected sidecar, give its \`requests\`.`;
      context.problems.error(
        "invalid-value",
        `The pod has no container named ${name}.`,
        hint,
        work.field("sidecars", name).place,
      );
    }
    if (sidecar.requests) request(name, sidecar.requests);
  }
  const requestsKnown = spec.requestsKnown || requests !== undefined;
  if (!requestsKnown) {
    for (const name of [main, ...metrics.flatMap(({ container }) => container ?? [])])
      named(name).requestsMilli = STAND_IN_REQUESTS;
  }
  const requestsMilli = { ...spec.template.requestsMilli };
  // A pod-level request that was only filled in follows the containers' requests, and so those that the scenario states.
  for (const resource of ["cpu", "memory"] as const) {
    const written = manifest?.podField.get("spec", "resources", "requests", resource).present;
    if (!written && requests?.[resource] !== undefined && requestsMilli[resource] !== undefined)
      requestsMilli[resource] = sum(
        [...containers.values()].map((container) => container.requestsMilli[resource] ?? 0),
      );
  }
  const template = { ...spec.template, requestsMilli, containers: [...containers.values()] };
  const { cpuMillicores, memoryBytes } = footprintOf(template);
  const shown = `cpu ${formatQuantity(cpuMillicores)}, memory ${formatQuantity(memoryBytes * 1000)}, for the whole pod`;
  context.record(
    pods.inputKey("requests"),
    requestsKnown ? shown : "unknown",
    requests
      ? originOf(...["cpu", "memory"].map((key) => pods.field("requests", key)))
      : requestsKnown
        ? "manifest"
        : "default",
  );
  const list = (key: string, value: unknown): void =>
    context.record(
      formatPath([...owner.inputPath, "workload", key]),
      JSON.stringify(value),
      manifest ? "manifest" : "default",
    );
  if (scenario.events?.some(({ rollout }) => rollout)) {
    list("strategy", spec.strategy);
    if (spec.canary) list("canary", spec.canary);
    if (manifest) noteRolloutGaps(manifest.object.field.get("spec", "strategy"), context.problems);
  }
  if (spec.minReadySeconds > 0) list("minReadySeconds", spec.minReadySeconds);
  if (spec.disruptionBudget) list("disruptionBudget", spec.disruptionBudget);
  return { ...spec, template, requestsKnown };
}

/** Nodes and prices go by requests, so those must be known. */
export function checkRequests({ selected, scenario, cluster, context }: TargetSetup, workload: WorkloadSpec): void {
  const { nodes } = cluster;
  const { problems, root } = context;
  const { cpuMillicores, memoryBytes } = footprintOf(workload.template);
  const known = hasRequests(workload);
  const hint = "Add the workload's manifest with its requests, or state pods.requests.";
  if (nodes && !known)
    problems.error(
      "missing-requests",
      `Nodes fill up by requests, and those of ${selected.name} are not known.`,
      hint,
      root.get("cluster", "nodes").place,
    );
  else if (nodes && (cpuMillicores > nodes.cpuMillicores || memoryBytes > nodes.memoryBytes)) {
    problems.error(
      "pod-too-large",
      `A pod of ${selected.name} requests more than a whole node has.`,
      "Use larger nodes, or smaller requests.",
      root.get("cluster", "nodes").place,
    );
  }
  if ((scenario.price?.vcpuHour || scenario.price?.gibHour) && !known) {
    problems.error(
      "missing-requests",
      `A price for vCPU or GiB needs the requests of ${selected.name}.`,
      hint,
      root.get("price").place,
    );
  }
}
