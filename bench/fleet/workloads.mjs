// Ordinary workloads, drawn from seeds. Each has its manifests, and a truth that no manifest shows.
import { chance } from "./chance.mjs";

export const NAMESPACE = "fleet";
export const DAY = 86_400;

const hourOf = (seconds) => (seconds % DAY) / 3600;
const SHAPES = {
  daily: (low, peakHour) => (t) => low + ((1 - low) * (1 + Math.cos((Math.PI * (hourOf(t) - peakHour)) / 12))) / 2,
  office: (low, opens) => (t) =>
    low + (1 - low) * Math.max(0, Math.min(1, (hourOf(t) - opens) * 3, (opens + 11 - hourOf(t)) / 2)),
  nightly: (low, starts) => (t) => (hourOf(t) >= starts && hourOf(t) < starts + 0.7 ? 1 : low),
};

/** Each changes an ordinary web service into one of its kind. CPU is in cores, memory in MiB and time in seconds. */
const KINDS = {
  web: () => ({ recordsLatency: true }),
  "one-thread": ({ pick }) => ({ threads: 1, request: 1, limit: undefined, io: 0.002, target: pick(40, 50, 60) }),
  "few-workers": ({ pick }) => ({ slots: pick(4, 6), cpu: 0.01, io: 0.07, request: 1, target: 30, limit: undefined }),
  idle: ({ between, pick }) => ({
    cores: between(0.15, 0.5),
    request: pick(1, 2),
    limit: undefined,
    min: pick(3, 4, 6),
  }),
  jvm: ({ between, pick }) => ({
    cores: between(0.8, 2),
    request: 1,
    limit: 2,
    threads: 4,
    memory: between(1650, 1850),
    memoryRequest: 2048,
    memoryTarget: 70,
    max: pick(10, 14),
    spike: pick(0, 0.5),
    startup: 70,
  }),
  nightly: ({ between, pick }) => ({
    shape: SHAPES.nightly(0.04, pick(1, 2.5, 4)),
    cores: between(4, 7),
    cpu: 0.08,
    request: 1,
    limit: 1,
    target: 70,
    recordsLatency: pick(true, false),
  }),
  capped: ({ between, pick }) => ({
    cores: between(4.5, 6),
    request: 0.5,
    limit: 1,
    target: 60,
    max: 8,
    recordsLatency: pick(true, false),
  }),
  "short-of-memory": ({ pick }) => ({
    memory: 380,
    memoryRequest: 512,
    memoryLimit: 512,
    blob: 170,
    recordsLatency: pick(true, false),
  }),
  "slow-start": ({ pick }) => ({
    shape: SHAPES.office(0.15, pick(7, 8.5)),
    startup: 180,
    spike: 0.5,
    recordsLatency: pick(true, false),
  }),
  guaranteed: () => ({ request: 1, limit: 1, memoryRequest: 1024, memoryLimit: 1024, recordsLatency: true, min: 6 }),
  worker: ({ between, pick }) => ({
    queue: { rate: between(4, 12), seconds: between(1, 3), sigma: between(0.4, 1) },
    slots: pick(2, 4, 8),
    target: pick(1, 2),
    request: 0.5,
    limit: undefined,
    max: 60,
  }),
  "long-jobs": ({ between, pick }) => ({
    queue: { rate: between(0.1, 0.2), seconds: between(50, 90), sigma: 0.4 },
    slots: pick(1, 2),
    target: 1,
    request: 1,
    limit: undefined,
    max: 40,
  }),
};

export function workloadOf(seed) {
  const random = chance(`workload ${seed}`);
  const { between, pick } = random;
  const kind = Object.keys(KINDS)[seed % Object.keys(KINDS).length];
  const own = {
    name: `${kind}-${seed}`,
    shape: SHAPES.daily(between(0.15, 0.5), between(12, 20)),
    cores: between(2.5, 6),
    cpu: between(0.008, 0.04),
    io: between(0.01, 0.08),
    idle: between(0.01, 0.04),
    threads: pick(1, 2, 4),
    slots: pick(16, 64),
    startup: between(15, 60),
    spike: 0,
    blob: 0,
    request: pick(0.5, 1),
    limit: pick(undefined, 1, 2),
    memory: between(120, 420),
    memoryRequest: pick(512, 1024, 2048),
    target: pick(40, 50, 60),
    min: pick(2, 3),
    max: 40,
    ...KINDS[kind](random),
  };
  return { ...own, manifests: manifestsOf(own) };
}

function manifestsOf({ name, queue, request, limit, memoryRequest, memoryLimit, memoryTarget, target, min, max }) {
  const metadata = { name, namespace: NAMESPACE };
  const amounts = (cores, mebibytes) => ({ cpu: cores && `${1000 * cores}m`, memory: mebibytes && `${mebibytes}Mi` });
  const resources = { requests: amounts(request, memoryRequest), limits: amounts(limit, memoryLimit) };
  const serving = !queue && { ports: [{ containerPort: 8080 }], readinessProbe: { tcpSocket: { port: 8080 } } };
  const template = {
    metadata: { labels: { app: name } },
    spec: { containers: [{ name: "app", image: name, resources, ...serving }] },
  };
  const scaleTargetRef = { apiVersion: "apps/v1", kind: "Deployment", name };
  const utilization = (resource, averageUtilization) =>
    averageUtilization
      ? { type: "Resource", resource: { name: resource, target: { type: "Utilization", averageUtilization } } }
      : [];
  const trigger = {
    queueName: name,
    mode: "QueueLength",
    value: String(target),
    protocol: "http",
    hostFromEnv: "BROKER",
  };
  const autoscaler = queue
    ? {
        apiVersion: "keda.sh/v1alpha1",
        kind: "ScaledObject",
        metadata,
        spec: {
          scaleTargetRef,
          minReplicaCount: min,
          maxReplicaCount: max,
          triggers: [{ type: "rabbitmq", metadata: trigger }],
        },
      }
    : {
        apiVersion: "autoscaling/v2",
        kind: "HorizontalPodAutoscaler",
        metadata,
        spec: {
          scaleTargetRef,
          minReplicas: min,
          maxReplicas: max,
          metrics: [utilization("cpu", target), utilization("memory", memoryTarget)].flat(),
        },
      };
  const deployment = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata,
    spec: { selector: { matchLabels: { app: name } }, template },
  };
  return JSON.parse(JSON.stringify([deployment, autoscaler]));
}

/** The manifests after a recommendation's edits. */
export function edited(manifests, edits) {
  const objects = structuredClone(manifests);
  for (const { object, path, to } of edits) {
    const keys = path.split(/[.[\]"]+/).filter(Boolean);
    const last = keys.pop();
    let parent = objects.find(({ kind }) => kind === object.kind);
    for (const key of keys) {
      if (!Array.isArray(parent)) parent[key] ??= {};
      parent = parent[key] ?? parent.find(({ name }) => name === key);
    }
    if (to !== null) parent[last] = to;
    else if (Array.isArray(parent)) parent.splice(Number(last), 1);
    else delete parent[last];
  }
  return objects;
}
