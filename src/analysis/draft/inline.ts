// Copies of objects for a scenario that has no file to point to. A scenario gets committed, so only what bears on
// scaling is copied: environment variables, arguments and most annotations can hold credentials.
import { isRecord } from "../../input/field.js";
import { REDACTED, withoutCredentials } from "../../input/manifest/credentials.js";
import { isLiveDump, type KubeObject } from "../../input/manifest/objects.js";
import { type DraftEntry, known } from "./entries.js";

/** `true` keeps a value whole, and a pattern keeps the keys that match it. Lists are kept item by item. */
type Keep = true | RegExp | { [key: string]: Keep };

const ANNOTATIONS =
  /^(autoscaling\.|hpa-sim\/|cluster-autoscaler\.|karpenter\.sh\/|(sidecar\.istio|linkerd)\.io\/inject$|sidecar\.istio\.io\/proxy(CPU|Memory)|kubectl\.kubernetes\.io\/default-container$)/;
const PROBE: Keep = { initialDelaySeconds: true, periodSeconds: true, exec: true };
const CONTAINER: Keep = {
  name: true,
  resources: true,
  restartPolicy: true,
  readinessProbe: PROBE,
  startupProbe: PROBE,
  livenessProbe: PROBE,
  lifecycle: { preStop: { sleep: true, exec: true, httpGet: { port: true } } },
};
const POD: Keep = {
  metadata: { labels: true, annotations: ANNOTATIONS },
  spec: {
    containers: CONTAINER,
    initContainers: CONTAINER,
    resources: true,
    terminationGracePeriodSeconds: true,
    restartPolicy: true,
    hostNetwork: true,
    nodeSelector: /^karpenter\.sh\/nodepool$/,
    volumes: { name: true, emptyDir: true, hostPath: true },
  },
};
const WORKLOAD_KEYS = [
  "replicas",
  "selector",
  "strategy",
  "updateStrategy",
  "minReadySeconds",
  "podManagementPolicy",
  "paused",
  "workloadRef",
];
const WORKLOAD: Keep = {
  ...Object.fromEntries(WORKLOAD_KEYS.map((key) => [key, true])),
  template: POD,
  leaderWorkerTemplate: { size: true, workerTemplate: POD },
};
const NODE_POOL: Keep = { limits: true, disruption: true, template: { spec: { terminationGracePeriod: true } } };
const JOB: Keep = {
  parallelism: true,
  completions: true,
  backoffLimit: true,
  activeDeadlineSeconds: true,
  template: POD,
};
const WHOLE_SPECS = [
  "HorizontalPodAutoscaler",
  "ScaledObject",
  "PodDisruptionBudget",
  "ExternalMetric",
  "DatadogMetric",
];

/** The scenario's `manifests`: paths, and objects from `inlineCopy`. */
export function manifestsEntry(manifests: (string | object)[]): DraftEntry {
  const copied = manifests.some((entry) => typeof entry !== "string");
  const above = ["Copied from the input, without the fields that do not affect scaling. Paths to files work here too."];
  return { ...known("manifests", manifests), ...(copied && { above }) };
}

export function inlineCopy(object: KubeObject): object {
  const { apiVersion, kind, name, namespace, field } = object;
  const annotations = pick(field.get("metadata", "annotations").value, ANNOTATIONS);
  for (const key of ["conditions", "current-metrics"])
    if (isRecord(annotations)) delete annotations[`autoscaling.alpha.kubernetes.io/${key}`];
  const spec = pick(field.get("spec").value, keepOf(object));
  // A dump's count was the autoscaler's choice, and in a copy it would pass for the manifest's.
  if (isRecord(spec) && isLiveDump(object)) delete spec.replicas;
  const labels = kind === "Namespace" ? pick(field.get("metadata", "labels").value, /^istio/) : undefined;
  return { apiVersion, kind, metadata: { name, namespace, labels, annotations }, spec: cleaned(spec, "") };
}

function keepOf({ kind, field }: KubeObject): Keep {
  if (kind === "ScaledJob")
    return { ...Object.fromEntries(field.get("spec").keys.map((key) => [key, true])), jobTargetRef: JOB };
  return WHOLE_SPECS.includes(kind) ? true : kind === "NodePool" ? NODE_POOL : WORKLOAD;
}

function pick(value: unknown, keep: Keep): unknown {
  if (keep === true) return structuredClone(value ?? undefined);
  if (Array.isArray(value)) return value.flatMap((item) => pick(item, keep) ?? []);
  if (!isRecord(value)) return undefined;
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    const rule =
      keep instanceof RegExp ? keep.test(key) || undefined : Object.hasOwn(keep, key) ? keep[key] : undefined;
    const kept = rule && pick(inner, rule);
    return kept === undefined ? [] : [[key, kept]];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function cleaned(value: unknown, key: string): unknown {
  if (typeof value === "string") return withoutCredentials(key, value);
  // Of a hook's command, only its sleeps are read.
  if (key === "command" && Array.isArray(value)) {
    const command = value.join(" ");
    const sleeps = command.match(/\bsleep\s+[\d.]+[smhd]?/g) ?? [];
    return /^(\S*sh -c )?\S*sleep [\d.]+[smhd]?;?$/.test(command.trim())
      ? value
      : ["sh", "-c", [REDACTED, ...sleeps].join("; ")];
  }
  if (Array.isArray(value)) return value.map((item) => cleaned(item, ""));
  if (!isRecord(value) || /labels$|selector$/i.test(key)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, cleaned(inner, name)]));
}
