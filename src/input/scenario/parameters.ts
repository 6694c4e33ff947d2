// The scenario's settings: how each is written, its default, and how far from a guess the truth may lie.
// The schema, the reference page, the list of inputs, `plan` and `calibrate` all read these rows.

import * as z from "zod";
import { DEFAULT_CONTROLLER } from "../../models/hpa/spec.js";
import { NEWEST_MINOR } from "../../models/release.js";
import { QUOTA_PERIOD_SECONDS } from "../../models/work/settings.js";
import { LIMITS } from "../limits.js";
import { distribution, workTime } from "./schema-signal.js";
import {
  bytes,
  choice,
  duration,
  factor,
  fraction,
  kubernetesMinor,
  label,
  mapping,
  millicores,
  period,
  positiveDuration,
  positiveRate,
  share,
  whole,
} from "./values.js";

/** The unit of a value once it is read. A distribution's is that of its mean. */
export type Unit = "seconds" | "millicores" | "bytes" | "perSecond" | "count" | "factor";

export interface Parameter<T = unknown> {
  type: z.ZodType<T>;
  about: string;
  /** Unset for what is not an amount. */
  unit?: Unit;
  default?: T;
  /** How the reference page words a default that is not one value. */
  defaultText?: string;
  required?: boolean;
  /** The default is no more than a guess, and the result depends on it. */
  guess?: boolean;
  /** The least and the most that real systems are likely to have. */
  range?: readonly [number, number];
}

function row<T, const Traits extends Omit<Parameter<NoInfer<T>>, "type" | "about">>(
  type: z.ZodType<T>,
  about: string,
  traits: Traits,
): Traits & { type: z.ZodType<T>; about: string } {
  return { type, about, ...traits };
}

const SECONDS = { unit: "seconds" } as const;
const COUNT = { unit: "count" } as const;
const CPU = { unit: "millicores" } as const;
const timeout = z.union([z.literal("none"), positiveDuration]);
const never = z.union([z.literal("never"), duration]);
const footprint = { cpu: millicores.optional(), memory: bytes.optional() };

export const replicas = whole(0, LIMITS.livePods);
export const PRESETS = ["direct", "cloudwatch-adapter", "datadog", "prometheus", "metrics-server"] as const;

const TOP = {
  seed: row(
    whole(0, Number.MAX_SAFE_INTEGER),
    "The seed of the random numbers. The same seed always gives the same result.",
    { default: 1 },
  ),
  initialReplicas: row(replicas, "The pods that the run starts with.", {
    ...COUNT,
    defaultText: "the replicas under `infer`, the dump's status, the workload's replicas, else the minimum",
  }),
  engine: row(
    choice("exact", "batched", "auto"),
    "`exact` simulates each message. `batched` simulates counts of messages, so its run time does not grow with the load. `auto` stays exact while that is quick, and otherwise [checks](engines.md#choosing-an-engine) the batched run against it.",
    { default: "auto" },
  ),
  arrivals: row(choice("poisson", "even"), "How arrivals are spaced.", { default: "poisson" }),
  loadScale: row(factor, "Multiplies the whole load.", { unit: "factor", default: 1 }),
};

const CLUSTER = {
  version: row(kubernetesMinor, "The Kubernetes release.", {
    defaultText: `the rules of 1.${NEWEST_MINOR}, the newest that is modelled, and every API version is read`,
  }),
  syncPeriod: row(period, "How often the HPA decides.", { ...SECONDS, default: 15 }),
  syncPhase: row(duration, "The time of the first sync.", {
    ...SECONDS,
    defaultText: "0s if `phases` is aligned, and otherwise a random time that depends on the seed",
  }),
  phases: row(
    choice("aligned", "random"),
    "Whether syncs, scrapes and polls all start at 0s, or each at a random time that depends on the seed.",
    { default: "random" },
  ),
  tolerance: row(share, "How far a metric may be from its target before the HPA acts.", {
    default: DEFAULT_CONTROLLER.tolerance,
  }),
  downscaleStabilization: row(duration, "The scale-down window of an HPA that sets none.", {
    ...SECONDS,
    default: DEFAULT_CONTROLLER.downscaleStabilizationSeconds,
  }),
  cpuInitializationPeriod: row(
    duration,
    "For this long after a pod starts, the HPA uses its CPU only if it is ready.",
    {
      ...SECONDS,
      default: DEFAULT_CONTROLLER.cpuInitializationSeconds,
    },
  ),
  initialReadinessDelay: row(
    duration,
    "If a pod became unready within this time of its start, the HPA treats it as never having been ready.",
    { ...SECONDS, default: DEFAULT_CONTROLLER.initialReadinessDelaySeconds },
  ),
  cpuQuotaPeriod: row(
    duration,
    "A CPU limit is a quota for each period of this length. With 0s, a limit acts as a slower CPU.",
    { ...SECONDS, default: QUOTA_PERIOD_SECONDS },
  ),
  featureGates: row(z.record(z.string(), z.boolean()), "Gates by name, such as HPAScaleToZero.", {
    defaultText: "the release's",
  }),
};

const NODES = {
  cpu: row(millicores, "The CPU that one node has free for these pods.", { ...CPU, required: true }),
  memory: row(bytes, "The memory that one node has free for these pods.", { unit: "bytes", required: true }),
  reservedCpu: row(
    millicores,
    "What a node has beyond `cpu`, for its system and DaemonSets. It counts in list prices, quotas and a NodePool's limits.",
    { ...CPU, default: 0 },
  ),
  reservedMemory: row(bytes, "The same for memory.", { unit: "bytes", default: 0 }),
  maxPods: row(whole(1), "The maximum number of pods on a node.", { ...COUNT, default: 110 }),
  min: row(whole(0, 5000), "The minimum number of nodes.", { ...COUNT, default: 1 }),
  max: row(whole(1, 5000), "The maximum number of nodes.", { ...COUNT, required: true }),
  initial: row(whole(0, 5000), "The number of nodes at the start.", {
    ...COUNT,
    defaultText: "as many as the initial pods need",
  }),
  startup: row(duration, "The time from asking for a node until pods can run on it.", {
    ...SECONDS,
    defaultText: "3m, or 1m with karpenter",
    guess: true,
    range: [20, 900],
  }),
  autoscaler: row(choice("cluster-autoscaler", "karpenter"), "What adds and removes nodes.", {
    default: "cluster-autoscaler",
    defaultText: "karpenter if the manifests have a NodePool, and otherwise cluster-autoscaler",
  }),
  unneededTime: row(duration, "How long a node must be removable before it is removed.", {
    ...SECONDS,
    defaultText: "10m; with karpenter, the NodePool's consolidateAfter or else 0s",
  }),
  utilizationThreshold: row(fraction, "A node is not removed while its pods request more than this share of it.", {
    defaultText: "50%, or none with karpenter",
  }),
  delayAfterAdd: row(duration, "No node is removed for this long after one is added.", {
    ...SECONDS,
    defaultText: "10m, or 0s with karpenter",
  }),
  recheckTime: row(
    duration,
    "How long cluster-autoscaler leaves a node alone after it found that its pods cannot move.",
    { ...SECONDS, default: 300 },
  ),
  maxGracePeriod: row(duration, "The longest grace period that an evicted pod gets.", {
    ...SECONDS,
    defaultText: "10m, or none with karpenter",
  }),
};

const PODS = {
  startup: row(distribution, "The time from creation, or from getting a node, until a pod is ready.", {
    ...SECONDS,
    default: 30,
    guess: true,
    range: [1, 900],
  }),
  probeDelay: row(
    duration,
    "The initial delay of the readiness or startup probe. No pod is ready sooner, whatever `startup` says.",
    {
      ...SECONDS,
      defaultText: "the manifest's",
    },
  ),
  pending: row(duration, "The first part of the start-up, spent in phase Pending.", { ...SECONDS, default: 0 }),
  pullsBeforeReady: row(duration, "A queue worker starts to take messages this long before it is ready.", {
    ...SECONDS,
    default: 0,
    range: [0, 120],
  }),
  gracePeriod: row(duration, "The time from deletion until SIGKILL.", {
    ...SECONDS,
    default: 30,
    defaultText: "the manifest's, else 30s",
  }),
  preStop: row(duration, "How long the preStop hook takes.", {
    ...SECONDS,
    default: 0,
    defaultText: "the sleeps in the manifest's hook, else 0s",
  }),
  onSigterm: row(
    choice("drain", "exit", "release", "ignore"),
    "What the process does at SIGTERM. `drain` takes no new work and finishes what it has, `exit` drops its work, `release` returns its work to the queue at once, and `ignore` keeps working until SIGKILL.",
    { default: "drain", guess: true },
  ),
  shutdown: row(
    duration,
    "How long the process then takes to exit. In a replay, this is all the time that it needs after SIGTERM.",
    { ...SECONDS, default: 0 },
  ),
  deletionCost: row(
    choice("none", "busy"),
    "With `busy`, the pod deletion cost follows busy slots, so idle pods are removed first.",
    {
      default: "none",
    },
  ),
  requests: row(mapping(footprint), "The working container's requests.", { defaultText: "the manifest's" }),
  limits: row(mapping(footprint), "The working container's limits. A pod that passes the one on memory is killed.", {
    defaultText: "the manifest's",
  }),
  probesWait: row(
    z.boolean(),
    "Whether a service's readiness and liveness probes wait in line as a request does, and so fail in an overloaded pod.",
    { defaultText: "true for an HTTP or gRPC probe on the serving port", guess: true },
  ),
};

/** Under `work`, for a whole stage. */
const DEMAND = {
  time: row(
    workTime,
    "How long one message takes in one slot, when the CPU is not throttled. A closed loop must state it.",
    {
      ...SECONDS,
      range: [0.0005, 7200],
    },
  ),
  ceiling: row(
    positiveRate,
    "The highest rate that all pods together can complete, for example because they share a database.",
    {
      unit: "perSecond",
      range: [0.01, 100_000],
    },
  ),
};

/** Under `work`, which each target may have for itself. */
const WORKER = {
  concurrency: row(whole(1, 100_000), "The slots of a pod: how many messages it works on at once.", {
    ...COUNT,
    default: 1,
    guess: true,
    range: [1, 256],
  }),
  cpu: row(millicores, "The CPU that each busy slot uses.", { ...CPU, default: 0, range: [1, 4000] }),
  maxCpu: row(
    millicores,
    "The most CPU that the process can use, whatever its limit: 1 for the one thread of Node.js.",
    {
      ...CPU,
      defaultText: "no bound",
      range: [1000, 64_000],
    },
  ),
  memory: row(bytes, "The memory that each busy slot uses.", { unit: "bytes", default: 0, range: [0, 2 ** 33] }),
  memoryRelease: row(never, "How long a process keeps the memory that it has used.", { ...SECONDS, default: 0 }),
  idleCpu: row(millicores, "The CPU that the working container uses at all times.", {
    ...CPU,
    default: 0,
    range: [0, 1000],
  }),
  idleMemory: row(bytes, "The memory that the working container uses at all times.", {
    unit: "bytes",
    default: 0,
    range: [0, 2 ** 38],
  }),
  startupSpike: row(
    mapping({ cpu: millicores, for: duration }),
    "Extra CPU that the container uses when it starts. This can continue after the pod is ready.",
    {},
  ),
  warmUp: row(
    mapping({ factor, for: duration }),
    "A new process first takes `factor` times as long for its work. The slowdown falls linearly, and ends after `for`.",
    {},
  ),
  jobTakes: row(
    choice("once", "untilEmpty"),
    "For a ScaledJob: whether a pod takes one message for each slot and exits, or goes on until the queue is empty.",
    { default: "once", guess: true },
  ),
  jobWait: row(
    z.union([z.literal("forever"), duration]),
    "For a ScaledJob: how long a pod with no work waits for a message before it exits.",
    { ...SECONDS, defaultText: "0s, or `forever` if minReplicaCount is above 0", guess: true },
  ),
  container: row(z.string(), "The container that does the work.", {
    defaultText: "the one that a metric names, else the first that is not a well-known sidecar",
  }),
  sidecars: row(
    z.record(
      z.string(),
      mapping({ ...footprint, cpuPerMessage: duration.optional(), requests: mapping(footprint).optional() }),
    ),
    "The other containers, by name. `cpu` and `memory` are their steady use, and `cpuPerMessage` is the CPU time that each message adds, such as 0.5ms. `requests` adds a container that is injected.",
    {},
  ),
};

/** The keys of `work.warmUp`, which has its own row above. */
const WARM_UP = {
  factor: row(factor, "", { unit: "factor", range: [1, 10] }),
  for: row(duration, "", { ...SECONDS, range: [5, 900] }),
};

const QUEUE = {
  visibilityTimeout: row(timeout, "How long a received message stays hidden.", {
    ...SECONDS,
    defaultText: "the [broker's](keda.md#brokers); else 30s, or none with requeueOnDisconnect",
    guess: true,
    range: [1, 43_200],
  }),
  heartbeat: row(
    z.union([z.boolean(), positiveDuration]),
    "How often a running job renews the visibility timeout. `true` means every half of the timeout.",
    { default: false },
  ),
  maxReceiveCount: row(whole(1), "A message is dead-lettered after this many receives.", {
    ...COUNT,
    defaultText: "never",
  }),
  deadLetterOn: row(
    choice("receive", "timeout"),
    "Whether a message is dead-lettered at the next receive, or as soon as it would become visible.",
    { default: "receive" },
  ),
  retention: row(timeout, "A message expires at this age.", {
    ...SECONDS,
    defaultText: "the [broker's](keda.md#brokers), else 4d",
  }),
  partitions: row(whole(1, 100_000), "The partitions of a Kafka topic. With it, the pods are a consumer group.", COUNT),
  order: row(
    choice("fifo", "approximate", "random"),
    "Which waiting message is delivered next: the oldest, one of the four oldest, or any.",
    { defaultText: "`approximate` if the manifests show a standard SQS queue, and otherwise `fifo`" },
  ),
  backlog: row(whole(0, LIMITS.backlog), "The messages that wait at the start.", { ...COUNT, default: 0 }),
  batch: row(
    whole(1, 10_000),
    "The maximum number of messages in one receive. Those with no free slot wait in the pod. For Kafka it is `max.poll.records`, and its default is 500, or as many as take a tenth of `maxPollInterval`.",
    {
      ...COUNT,
      default: 1,
    },
  ),
  prefetch: row(whole(0, 100_000), "How many messages a pod fetches in advance, beyond those that it works on.", {
    ...COUNT,
    default: 0,
    range: [0, 1000],
  }),
  receiveLatency: row(duration, "The time from a receive until the work can start.", {
    ...SECONDS,
    default: 0,
    range: [0, 1],
  }),
  requeueOnDisconnect: row(z.boolean(), "A dead pod's messages return at once, as with RabbitMQ.", {
    defaultText: "the [broker's](keda.md#brokers); else only with no visibility timeout",
  }),
};

/** The defaults are those of the Java client. */
const KAFKA = {
  shares: row(
    z.union([z.array(fraction), fraction]),
    "The share of the traffic that goes to the first partition, or to each of the first few. The others share the rest equally.",
    { defaultText: "equal shares" },
  ),
  rebalance: row(
    choice("eager", "cooperative"),
    "With `eager`, as with the range assignor, every consumer stops for a rebalance. With `cooperative`, only the partitions that move are paused.",
    { default: "eager", guess: true },
  ),
  commitInterval: row(
    duration,
    "How often offsets are committed. With 0s, each message is committed as it completes.",
    {
      ...SECONDS,
      default: 5,
      guess: true,
      range: [0, 60],
    },
  ),
  heartbeat: row(positiveDuration, "The heartbeat interval. A consumer can learn of a rebalance up to this late.", {
    ...SECONDS,
    default: 3,
  }),
  sessionTimeout: row(positiveDuration, "How long a dead consumer keeps its partitions.", { ...SECONDS, default: 45 }),
  maxPollInterval: row(
    period,
    "A consumer whose batch takes longer is removed from the group, and the batch is processed again.",
    {
      ...SECONDS,
      default: 300,
    },
  ),
  perPartition: row(
    whole(1),
    "How many messages of one partition a consumer works on at once. With 1, they are done in order.",
    {
      ...COUNT,
      default: 1,
    },
  ),
};

const SERVICE = {
  balancing: row(
    choice("roundRobin", "random", "leastBusy"),
    "How a pod is chosen for each request, or for each new connection.",
    {
      default: "random",
    },
  ),
  queueLimit: row(whole(0), "The requests that may wait in one pod. More are refused.", {
    ...COUNT,
    default: 100,
    guess: true,
    range: [0, 10_000],
  }),
  timeout: row(timeout, "The time from sending an attempt until the client gives up on it.", {
    ...SECONDS,
    default: 30,
    guess: true,
    range: [0.1, 600],
  }),
  routingLag: row(duration, "How long a deleted or unready pod still gets requests.", {
    ...SECONDS,
    default: 0,
    guess: true,
    range: [0, 60],
  }),
  networkTime: row(
    duration,
    "The round trip between a client and a pod. It adds to each attempt, but does not occupy a slot.",
    {
      ...SECONDS,
      default: 0,
      range: [0, 0.5],
    },
  ),
};

const RETRIES = {
  attempts: row(whole(1, 100), "The total number of attempts that a client makes, including the first.", {
    ...COUNT,
    required: true,
  }),
  backoff: row(duration, "The pause before the second attempt.", { ...SECONDS, default: 0 }),
  factor: row(factor, "Each later pause is this many times the one before.", { unit: "factor", default: 2 }),
  jitter: row(fraction, "Each pause is shortened at random by up to this share.", { default: 0 }),
};

const CONNECTIONS = {
  count: row(whole(1, 1_000_000), "The open connections, which share the requests equally.", {
    ...COUNT,
    required: true,
  }),
  maxAge: row(
    z.union([z.literal("never"), positiveDuration]),
    "A connection is closed at this age, and opened again to any pod.",
    {
      ...SECONDS,
      default: "never",
    },
  ),
};

/** A metric's pipeline. Its defaults are those of its preset. */
const VIA = {
  preset: row(choice(...PRESETS), "A ready-made pipeline. The other keys override its settings.", {
    defaultText: "the one that the manifests imply",
  }),
  period: row(period, "How often a data point is produced.", { ...SECONDS, range: [1, 300] }),
  phase: row(duration, "When the first data point is produced.", {
    ...SECONDS,
    defaultText: "as `cluster.phases` says",
  }),
  sampleEvery: row(period, "The time between the raw samples that a data point is calculated from.", SECONDS),
  window: row(period, "How far back the statistic reaches. For CPU, it is the window of the rate.", {
    ...SECONDS,
    defaultText: "the period",
  }),
  statistic: row(
    choice("last", "average", "maximum", "minimum", "sum"),
    "How the raw samples are combined into a data point.",
    {},
  ),
  delay: row(duration, "The time from the end of a period until its point can be read.", {
    ...SECONDS,
    range: [0, 1200],
  }),
  refresh: row(duration, "How often the adapter fetches the value. In between, it answers from its cache.", SECONDS),
  rounding: row(choice("none", "whole", "thousandths"), "Rounds the value toward zero.", {}),
  maxAge: row(positiveDuration, "An older point counts as missing.", SECONDS),
  missing: row(choice("error", "zero", "last"), "What the autoscaler gets when data is missing.", {}),
  agentVersion: row(label, "The Datadog Cluster Agent's version. Before 1.9, HPAs with the same query all fail.", {}),
};

/** By section, each with the path of the mapping that holds its keys. `via` stands under a metric. */
export const PARAMETERS = {
  top: { path: [], rows: TOP },
  cluster: { path: ["cluster"], rows: CLUSTER },
  nodes: { path: ["cluster", "nodes"], rows: NODES },
  pods: { path: ["pods"], rows: PODS },
  demand: { path: ["work"], rows: DEMAND },
  worker: { path: ["work"], rows: WORKER },
  warmUp: { path: ["work", "warmUp"], rows: WARM_UP },
  queue: { path: ["queue"], rows: QUEUE },
  kafka: { path: ["queue", "kafka"], rows: KAFKA },
  service: { path: ["service"], rows: SERVICE },
  retries: { path: ["service", "retries"], rows: RETRIES },
  connections: { path: ["service", "connections"], rows: CONNECTIONS },
  via: { path: ["via"], rows: VIA },
} satisfies Record<string, { path: string[]; rows: Record<string, Parameter> }>;

export type SectionName = keyof typeof PARAMETERS;
export type RowsOf<S extends SectionName> = (typeof PARAMETERS)[S]["rows"];
export type ValueOf<Row> = Row extends { type: z.ZodType<infer T> } ? T : never;
