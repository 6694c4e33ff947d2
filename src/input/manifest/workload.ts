import { dirname } from "node:path";
import type { Amount, RolloutStrategy, WorkloadSpec } from "../../models/pods/settings.js";
import type { Container, PodTemplate, Resources } from "../../models/pods/template.js";
import { isEnabled, type Release } from "../../models/release.js";
import type { Problems } from "../diagnostics.js";
import type { Field } from "../field.js";
import { parseAmount, parseDuration, parseQuantityMilli } from "../units.js";
import type { Autoscaler } from "./autoscaler.js";
import { checkRange, decode, refuseValue, warnDropped } from "./decode.js";
import { type KubeObject, sameNamespace, selects } from "./objects.js";

/** The object that an autoscaler scales, as far as it bears on a simulation. */
export interface WorkloadManifest {
  object: KubeObject;
  /** The pod template, with `metadata` and `spec`. */
  podField: Field;
  spec: WorkloadSpec;
  replicas?: number;
  gracePeriodSeconds?: number;
  /** The containers that may do the work, the likeliest first. */
  mainContainers: string[];
  budget?: KubeObject;
}

export const DEFAULT_STRATEGY: RolloutStrategy = {
  recreate: false,
  maxSurge: { percent: 25 },
  maxUnavailable: { percent: 25 },
};
const WELL_KNOWN_SIDECAR = /^(istio-proxy|linkerd-proxy|envoy|cloud-?sql-proxy|datadog-agent|fluent-?bit|vault-agent)/;

/** Among copies, as for two environments, the one in the autoscaler's own namespace, file or folder is meant. */
export function findWorkload({ scaleTargetRef, object }: Autoscaler, objects: KubeObject[]): KubeObject | undefined {
  const matches = objects.filter(
    (other) => other.kind === scaleTargetRef.kind && other.name === scaleTargetRef.name && sameNamespace(other, object),
  );
  if (matches.length < 2) return matches[0];
  const { file } = object.field.place;
  const nearness = ({ namespace, field: { place } }: KubeObject): number =>
    4 * +(namespace === object.namespace) + 2 * +(place.file === file) + +(dirname(place.file) === dirname(file));
  return matches.reduce((best, other) => (nearness(other) > nearness(best) ? other : best));
}

/** The pod template of a workload, wherever its kind keeps it. */
export function podFieldOf(workload: KubeObject, objects: KubeObject[]): Field {
  const spec = workload.field.get("spec");
  const [kind, name] = ["kind", "name"].map((key) => spec.get("workloadRef", key).text);
  const lender = objects.find((other) => other.kind === kind && other.name === name && sameNamespace(other, workload));
  const places = [
    spec.get("template"),
    spec.get("leaderWorkerTemplate", "workerTemplate"),
    lender?.field.get("spec", "template"),
  ];
  return places.find((field) => field?.present) ?? spec.get("template");
}

export function readWorkload(
  object: KubeObject,
  objects: KubeObject[],
  release: Release,
  problems: Problems,
): WorkloadManifest {
  const spec = object.field.get("spec");
  const podField = podFieldOf(object, objects);
  const count = (field: Field): number | undefined => {
    decode(field, "integer", problems);
    if (field.present) checkRange(field, 0, Infinity, problems);
    return field.integer;
  };
  const template = readPodTemplate(podField.get("spec"), release, problems);
  const names = template.containers.filter(({ nativeSidecar }) => !nativeSidecar).map(({ name }) => name);
  const preferred = podField.get("metadata", "annotations", "kubectl.kubernetes.io/default-container").text;
  const own = names.filter((name) => !WELL_KNOWN_SIDECAR.test(name));
  const budget = objects.find(
    (other) =>
      other.kind === "PodDisruptionBudget" &&
      sameNamespace(other, object) &&
      selects(other.field.get("spec", "selector"), podField.get("metadata", "labels")),
  );
  const ordering = spec.get("podManagementPolicy").text === "Parallel" ? "Parallel" : "OrderedReady";
  return {
    object,
    podField,
    budget,
    replicas: count(spec.get("replicas")),
    gracePeriodSeconds: count(podField.get("spec", "terminationGracePeriodSeconds")),
    mainContainers: [...new Set([...names.filter((name) => name === preferred), ...(own.length > 0 ? own : names)])],
    spec: {
      controller: object.kind === "StatefulSet" ? ordering : "Deployment",
      template,
      requestsKnown: template.containers.length > 0,
      strategy: readStrategy(spec.get("strategy"), problems),
      minReadySeconds: count(spec.get("minReadySeconds")) ?? 0,
      disruptionBudget: budget && readBudget(budget.field.get("spec"), problems),
      protectedFrom: protectionOf(podField),
    },
  };
}

export function readPodTemplate(podSpec: Field, release: Release, problems: Problems): PodTemplate {
  const resourcesOf = (field: Field): Resources => {
    const amounts = ["cpu", "memory"].map((resource) => field.get(resource));
    for (const amount of amounts) decode(amount, "quantity", problems);
    return { cpu: parseQuantityMilli(amounts[0].value), memory: parseQuantityMilli(amounts[1].value) };
  };
  const containerOf = (field: Field, nativeSidecar: boolean): Container => {
    const [requests, limitsMilli] = [
      resourcesOf(field.get("resources", "requests")),
      resourcesOf(field.get("resources", "limits")),
    ];
    // The API server copies a limit to a request that is not set.
    const requestsMilli = { cpu: requests.cpu ?? limitsMilli.cpu, memory: requests.memory ?? limitsMilli.memory };
    return { name: field.get("name").text ?? "", nativeSidecar, requestsMilli, limitsMilli };
  };
  const sidecars = podSpec.get("initContainers").items.filter((field) => field.get("restartPolicy").text === "Always");
  return {
    containers: [
      ...podSpec.get("containers").items.map((field) => containerOf(field, false)),
      ...sidecars.map((field) => containerOf(field, true)),
    ],
    requestsMilli: isEnabled(release, "PodLevelResources") ? resourcesOf(podSpec.get("resources", "requests")) : {},
  };
}

export interface PreStop {
  field: Field;
  /** How long it sleeps, as far as can be read from it. */
  seconds: number;
  /** False if it does anything but sleep, which takes an unknown time. */
  certain: boolean;
}

export function readPreStop(
  { podField }: WorkloadManifest,
  container: string,
  release: Release,
  problems: Problems,
): PreStop | undefined {
  const field = podField
    .get("spec", "containers")
    .items.find((item) => item.get("name").text === container)
    ?.get("lifecycle", "preStop");
  if (!field?.present) return undefined;
  const sleep = field.get("sleep");
  if (sleep.present) {
    decode(sleep.get("seconds"), "integer", problems);
    if (isEnabled(release, "PodLifecycleSleepAction"))
      return { field, seconds: Math.max(0, sleep.get("seconds").integer ?? 0), certain: true };
    warnDropped(sleep, "A sleep action needs Kubernetes 1.30. Before that, exec the sleep command.", problems);
    return undefined;
  }
  const command = field
    .get("exec", "command")
    .items.map(({ value }) => String(value))
    .join(" ")
    .trim();
  const sleeps = [...command.matchAll(/\bsleep\s+([\d.]+[smhd]?)/g)].map(([, time]) => parseDuration(time) ?? 0);
  const certain = /^(\S*sh -c )?\S*sleep [\d.]+[smhd]?;?$/.test(command);
  return { field, seconds: sleeps.reduce((total, seconds) => total + seconds, 0), certain };
}

function amountOf(field: Field, problems: Problems): Amount | undefined {
  const amount = parseAmount(field.value);
  if (field.present && !amount) refuseValue(field, "a count or a percentage", "For example 1, or 25%.", problems);
  return amount;
}

function readStrategy(field: Field, problems: Problems): RolloutStrategy {
  const rolling = field.get(field.get("canary").present ? "canary" : "rollingUpdate");
  return {
    recreate: field.get("type").text === "Recreate",
    maxSurge: amountOf(rolling.get("maxSurge"), problems) ?? DEFAULT_STRATEGY.maxSurge,
    maxUnavailable: amountOf(rolling.get("maxUnavailable"), problems) ?? DEFAULT_STRATEGY.maxUnavailable,
  };
}

function readBudget(spec: Field, problems: Problems): WorkloadSpec["disruptionBudget"] {
  const [minAvailable, maxUnavailable] = [
    amountOf(spec.get("minAvailable"), problems),
    amountOf(spec.get("maxUnavailable"), problems),
  ];
  return minAvailable ? { minAvailable } : maxUnavailable && { maxUnavailable };
}

function protectionOf(podField: Field): WorkloadSpec["protectedFrom"] {
  const annotation = (key: string): string => String(podField.get("metadata", "annotations", key).value);
  const safeToEvict = annotation("cluster-autoscaler.kubernetes.io/safe-to-evict");
  const onDisk = (volume: Field): boolean =>
    volume.keys.includes("hostPath") ||
    (volume.keys.includes("emptyDir") && volume.get("emptyDir", "medium").text !== "Memory");
  const pinned =
    safeToEvict === "false" || (safeToEvict !== "true" && podField.get("spec", "volumes").items.some(onDisk));
  return [
    ...(pinned ? (["cluster-autoscaler"] as const) : []),
    ...(annotation("karpenter.sh/do-not-disrupt") === "true" ? (["karpenter"] as const) : []),
  ];
}
