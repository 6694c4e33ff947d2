import type { Problems } from "../../messages/problems.js";
import type { Amount, RolloutStrategy, WorkloadSpec } from "../../models/pods/settings.js";
import { isEnabled, type Release } from "../../models/release.js";
import type { Field } from "../files/field.js";
import { parseAmount, parseDuration } from "../units.js";
import type { AnyAutoscaler } from "./autoscaler.js";
import { readCanary } from "./canary.js";
import { decode, readCount, refuseValue, warnDropped } from "./decode.js";
import { type InjectedSidecar, readIstioSidecar } from "./istio.js";
import { indexOf } from "./object-index.js";
import type { KubeObject } from "./objects.js";
import { readPodTemplate, runningContainers, sleepsOf } from "./pod-template.js";
import { type Probes, readProbes } from "./probes.js";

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
  probes: Probes;
  /** It is not in `spec.template`, which holds what the manifest lists. */
  injected?: InjectedSidecar;
}

export const DEFAULT_STRATEGY: RolloutStrategy = {
  recreate: false,
  maxSurge: { percent: 25 },
  maxUnavailable: { percent: 25 },
};
const WELL_KNOWN_SIDECAR = /^(istio-proxy|linkerd-proxy|envoy|cloud-?sql-proxy|datadog-agent|fluent-?bit|vault-agent)/;

export function findWorkload({ scaleTargetRef, object }: AnyAutoscaler, objects: KubeObject[]): KubeObject | undefined {
  if (object.kind === "ScaledJob") return object;
  return indexOf(objects).find(scaleTargetRef.kind, scaleTargetRef.name, object);
}

export function readWorkload(
  object: KubeObject,
  objects: KubeObject[],
  release: Release,
  problems: Problems,
): WorkloadManifest {
  const spec = object.field.get("spec");
  const index = indexOf(objects);
  const podField = index.podOf(object);
  const count = (field: Field): number | undefined => readCount(field, problems);
  const template = readPodTemplate(podField.get("spec"), release, problems);
  const names = template.containers.filter(({ nativeSidecar }) => !nativeSidecar).map(({ name }) => name);
  const preferred = podField.get("metadata", "annotations", "kubectl.kubernetes.io/default-container").text;
  const own = names.filter((name) => !WELL_KNOWN_SIDECAR.test(name));
  const [budget] = index.budgetsOf(object);
  const ordering = spec.get("podManagementPolicy").text === "Parallel" ? "Parallel" : "OrderedReady";
  return {
    object,
    podField,
    budget,
    probes: readProbes(podField.get("spec")),
    injected: readIstioSidecar(object, index, problems),
    replicas: count(spec.get("replicas")),
    gracePeriodSeconds: count(podField.get("spec", "terminationGracePeriodSeconds")),
    mainContainers: [...new Set([...names.filter((name) => name === preferred), ...(own.length > 0 ? own : names)])],
    spec: {
      controller: object.kind === "StatefulSet" ? ordering : "Deployment",
      template,
      requestsKnown: template.containers.length > 0,
      strategy: readStrategy(spec.get("strategy"), problems),
      canary: readCanary(spec.get("strategy", "canary"), problems),
      minReadySeconds: count(spec.get("minReadySeconds")) ?? 0,
      disruptionBudget: budget && readBudget(budget.field.get("spec"), problems),
      ...protectionOf(podField),
    },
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
  { podField, gracePeriodSeconds = 30 }: WorkloadManifest,
  container: string,
  release: Release,
  problems: Problems,
): PreStop | undefined {
  const field = runningContainers(podField.get("spec"))
    .find(({ field }) => field.get("name").text === container)
    ?.field.get("lifecycle", "preStop");
  if (!field?.present) return undefined;
  const sleep = field.get("sleep");
  if (sleep.present) {
    decode(sleep.get("seconds"), "integer", problems);
    if (isEnabled(release, "PodLifecycleSleepAction")) {
      const seconds = sleep.get("seconds").integer ?? 0;
      if (seconds < 0 || seconds > gracePeriodSeconds) {
        const message = `${sleep.name}.seconds cannot be ${seconds}: the API server accepts no sleep that is negative, or longer than the grace period of ${gracePeriodSeconds} s.`;
        const hint = "Set terminationGracePeriodSeconds to the sleep plus the time that the process needs to stop.";
        // Its meaning is plain enough to simulate, so only lint makes it an error.
        problems.warn("invalid-manifest", message, hint, sleep.get("seconds").place);
      }
      return { field, seconds: Math.max(0, seconds), certain: true };
    }
    warnDropped(sleep, "A sleep action needs Kubernetes 1.30. Before that, exec the sleep command.", problems);
    return undefined;
  }
  return { field, ...sleepsOf(field) };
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

function protectionOf(podField: Field): Pick<WorkloadSpec, "protectedFrom" | "doNotDisruptSeconds" | "safeToEvict"> {
  const annotation = (key: string): string => String(podField.get("metadata", "annotations", key).value ?? "");
  const safeToEvict = annotation("cluster-autoscaler.kubernetes.io/safe-to-evict");
  const expendable = annotation("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes").split(",");
  const pins = (volume: Field): boolean =>
    !expendable.includes(volume.get("name").text ?? "?") &&
    (volume.keys.includes("hostPath") ||
      (volume.keys.includes("emptyDir") && volume.get("emptyDir", "medium").text !== "Memory"));
  const pinned =
    safeToEvict === "false" || (safeToEvict !== "true" && podField.get("spec", "volumes").items.some(pins));
  const doNotDisrupt = annotation("karpenter.sh/do-not-disrupt");
  // Karpenter reads a duration as Go does: with a unit, of which the largest is the hour.
  const doNotDisruptSeconds = /^([\d.]+(ms|s|m|h))+$/.test(doNotDisrupt) ? parseDuration(doNotDisrupt) : undefined;
  return {
    protectedFrom: [
      ...(pinned ? (["cluster-autoscaler"] as const) : []),
      ...(doNotDisrupt === "true" ? (["karpenter"] as const) : []),
    ],
    ...(doNotDisruptSeconds !== undefined && { doNotDisruptSeconds }),
    ...(safeToEvict === "true" && { safeToEvict: true }),
  };
}
