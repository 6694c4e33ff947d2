// The fields of an object that the simulation reads. A credential can stand in any other, under any name, so
// only these are ever copied into a page or a written scenario, or quoted in a message.

import { mapValues } from "es-toolkit";
import { isRecord } from "../files/field.js";
import { REDACTED } from "./credentials.js";
import { keysReadBy } from "./keda/scalers.js";

/** `true` keeps a value whole, and a pattern keeps the keys that match it. Lists are kept item by item. */
type Keep = true | RegExp | Reduce | { [key: string]: Keep };
/** For a value of which only a part, or only its presence, is read. */
type Reduce = (value: unknown, standIn: StandIn) => unknown;
/** Gives the text that takes the place of a value. */
export type StandIn = (value: unknown) => string;

const whole = (list: string): Record<string, true> => Object.fromEntries(list.split(/\s+/).map((key) => [key, true]));

const ANNOTATIONS =
  /^(autoscaling\.alpha\.kubernetes\.io\/(?!conditions|current-metrics)|autoscaling\.keda\.sh\/(paused|force-activation)|hpa-sim\/|cluster-autoscaler\.|karpenter\.sh\/|(sidecar\.istio|linkerd)\.io\/inject$|sidecar\.istio\.io\/proxy(CPU|Memory)|kubectl\.kubernetes\.io\/default-container$)/;

/** Of a hook's command, only its sleeps are read, and whether it does anything else. */
const sleepsIn: Reduce = (value) => {
  const command = Array.isArray(value) ? value.join(" ").trim() : "";
  if (/^(\S*sh -c )?\S*sleep [\d.]+[smhd]?;?$/.test(command)) return value;
  return ["sh", "-c", [REDACTED, ...(command.match(/\bsleep\s+[\d.]+[smhd]?/g) ?? [])].join("; ")];
};

const PROBE: Keep = {
  ...whole(
    "initialDelaySeconds periodSeconds timeoutSeconds successThreshold failureThreshold terminationGracePeriodSeconds",
  ),
  httpGet: { port: true },
  grpc: { port: true },
  tcpSocket: { port: true },
  exec: () => ({ command: [REDACTED] }),
};
const HOOK: Keep = { sleep: true, exec: { command: sleepsIn }, httpGet: { port: true } };
const CONTAINER: Keep = {
  ...whole("name resources restartPolicy"),
  ports: whole("name containerPort"),
  readinessProbe: PROBE,
  startupProbe: PROBE,
  livenessProbe: PROBE,
  lifecycle: { preStop: HOOK, postStart: HOOK },
};
const POD: Keep = {
  metadata: { labels: true, annotations: ANNOTATIONS },
  spec: {
    containers: CONTAINER,
    initContainers: CONTAINER,
    ...whole("resources terminationGracePeriodSeconds restartPolicy hostNetwork"),
    nodeSelector: /^karpenter\.sh\/nodepool$/,
    volumes: { name: true, emptyDir: true, hostPath: () => ({ path: REDACTED }) },
  },
};
const SURGE = whole("maxSurge maxUnavailable");
/** Of a step that is not modelled, only its kind is read. */
const canarySteps: Reduce = (value, standIn) =>
  (Array.isArray(value) ? value : []).filter(isRecord).map((step) => ({
    ...mapValues(step, () => ({})),
    ...(pick(step, whole("setWeight pause setCanaryScale"), standIn) as object),
  }));
const CANARY: Keep = {
  ...SURGE,
  ...whole("dynamicStableScale minPodsPerReplicaSet scaleDownDelaySeconds"),
  steps: canarySteps,
  trafficRouting: (value, standIn) => pick(value, whole("maxTrafficWeight"), standIn) ?? {},
};
const WORKLOAD: Keep = {
  ...whole("replicas selector updateStrategy minReadySeconds podManagementPolicy paused workloadRef"),
  strategy: { type: true, rollingUpdate: SURGE, canary: CANARY, blueGreen: () => ({}) },
  template: POD,
  leaderWorkerTemplate: { size: true, workerTemplate: POD },
};

/** KEDA requires some keys that are not read here, so every key stays, and only the values go. */
const trigger: Reduce = (value, standIn) => {
  if (Array.isArray(value)) return value.map((each) => trigger(each, standIn));
  const kept = pick(value, whole("type name metricType useCachedMetrics authenticationRef"), standIn);
  if (!isRecord(value) || !isRecord(value.metadata) || !isRecord(kept)) return kept;
  const read = keysReadBy(String(value.type));
  const metadata = Object.entries(value.metadata).map(([key, text]) => {
    if (text === "" || text === null) return [key, text];
    // An address counts only for its protocol, or for the queue that it ends in.
    const [, scheme, path = ""] = /^([a-z][a-z\d+]*:\/\/)[^/?#]*([^?#]*)/i.exec(String(text)) ?? [];
    if (!scheme) return [key, read.includes(key) ? text : standIn(text)];
    return [key, `${scheme}${standIn(text)}${read.includes(key) ? `/${path.split("/").findLast(Boolean) ?? ""}` : ""}`];
  });
  return { ...kept, metadata: Object.fromEntries(metadata) };
};

const KEDA = { ...whole("pollingInterval minReplicaCount maxReplicaCount envSourceContainerName"), triggers: trigger };
const SPECS: Record<string, Keep> = {
  HorizontalPodAutoscaler: whole(
    "scaleTargetRef minReplicas maxReplicas targetCPUUtilizationPercentage metrics behavior",
  ),
  ScaledObject: {
    ...whole("scaleTargetRef cooldownPeriod initialCooldownPeriod idleReplicaCount fallback advanced"),
    ...KEDA,
  },
  ScaledJob: {
    ...whole("successfulJobsHistoryLimit failedJobsHistoryLimit rolloutStrategy rollout scalingStrategy"),
    ...KEDA,
    jobTargetRef: { ...whole("parallelism completions backoffLimit activeDeadlineSeconds"), template: POD },
  },
  PodDisruptionBudget: whole("selector minAvailable maxUnavailable"),
  ExternalMetric: { name: true, queries: whole("id metricStat") },
  DatadogMetric: whole("query maxAge"),
  NodePool: { ...whole("limits disruption"), template: { spec: whole("terminationGracePeriod") } },
  Provisioner: whole("limits consolidation ttlSecondsAfterEmpty"),
};

function keepOf(kind: unknown): Keep {
  const labels: Keep = kind === "Namespace" ? { labels: /^istio/ } : {};
  const spec = typeof kind === "string" && Object.hasOwn(SPECS, kind) ? SPECS[kind] : WORKLOAD;
  return {
    ...whole("apiVersion kind"),
    metadata: { ...whole("name namespace"), ...labels, annotations: ANNOTATIONS },
    spec,
  };
}

/** An object's data with only the fields that are read, in their order. */
export function essenceOf(object: unknown, standIn: StandIn = () => REDACTED): Record<string, unknown> {
  const essence = isRecord(object) && pick(object, keepOf(object.kind), standIn);
  return isRecord(essence) ? essence : {};
}

function pick(value: unknown, keep: Keep, standIn: StandIn): unknown {
  if (value === null || value === undefined) return undefined;
  if (keep === true) return structuredClone(value);
  if (typeof keep === "function") return keep(value, standIn);
  if (Array.isArray(value)) return value.flatMap((item) => pick(item, keep, standIn) ?? []);
  if (!isRecord(value)) return undefined;
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    const rule =
      keep instanceof RegExp ? keep.test(key) || undefined : Object.hasOwn(keep, key) ? keep[key] : undefined;
    const kept = rule && pick(inner, rule, standIn);
    return kept === undefined ? [] : [[key, kept]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** Whether data is a Kubernetes object, and not a list of them. */
export function isObjectData(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && typeof value.kind === "string" && !value.kind.endsWith("List");
}

/** A scenario's data, or a list's, with each object in it replaced. */
export function withObjects(data: unknown, replace: (object: Record<string, unknown>) => unknown): unknown {
  if (isObjectData(data)) return replace(data);
  if (Array.isArray(data)) return data.map((item) => withObjects(item, replace));
  return isRecord(data)
    ? Object.fromEntries(Object.entries(data).map(([key, item]) => [key, withObjects(item, replace)]))
    : data;
}
