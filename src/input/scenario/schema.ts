// The scenario file. This one schema gives its types, its validation, its JSON Schema and its reference page.
import * as z from "zod";
import { MEASURES } from "../../models/metrics/feed.js";
import { LIMITS } from "../../sim/limits.js";
import { distribution, load, paths, signal } from "./schema-signal.js";
import {
  amount,
  bytes,
  choice,
  duration,
  exactlyOne,
  factor,
  fraction,
  kubernetesMinor,
  label,
  level,
  mapping,
  millicores,
  nonNegative,
  number,
  period,
  positiveDuration,
  positiveRate,
  share,
  THEN,
  whole,
} from "./values.js";

const replicas = whole(0, LIMITS.livePods);
const timeout = z.union([z.literal("none"), positiveDuration]);
const footprint = { cpu: millicores.optional(), memory: bytes.optional() };

const nodes = mapping({
  cpu: millicores.describe("What one node has free for these pods."),
  memory: bytes.describe("The same for memory."),
  maxPods: whole(1).optional().describe("The most pods on a node. Default: 110."),
  min: whole(0, 5000).optional().describe("The fewest nodes. Default: 1."),
  max: whole(1, 5000).describe("The most nodes."),
  initial: whole(0, 5000).optional().describe("Default: as many as the initial pods need."),
  startup: duration
    .optional()
    .describe("From asking for a node until pods can run on it. Default: 3m, or 1m with karpenter."),
  autoscaler: choice("cluster-autoscaler", "karpenter").optional().describe("Default: cluster-autoscaler."),
  unneededTime: duration
    .optional()
    .describe("How long a node must be removable before it goes. Default: 10m, or 0s with karpenter."),
  utilizationThreshold: fraction
    .optional()
    .describe("A node can go only below this share of requests. Default: 50%, or none with karpenter."),
  delayAfterAdd: duration
    .optional()
    .describe("No node goes for this long after one is added. Default: 10m, or 0s with karpenter."),
  maxGracePeriod: duration
    .optional()
    .describe("Cuts the grace period of an evicted pod. Default: 10m, or none with karpenter."),
});

const cluster = mapping({
  version: kubernetesMinor
    .optional()
    .describe(
      "The Kubernetes release. Unset: the rules of 1.37, the newest that is modelled, and every API version is read.",
    ),
  syncPeriod: period.optional().describe("How often the HPA decides. Default: 15s."),
  syncPhase: duration.optional().describe("When the first sync comes. Default: 0s."),
  tolerance: share.optional().describe("How far from its target a metric may be with no action. Default: 0.1."),
  downscaleStabilization: duration.optional().describe("The scale-down window of an HPA that sets none. Default: 5m."),
  cpuInitializationPeriod: duration
    .optional()
    .describe("How long a new pod's CPU counts only once it is ready. Default: 5m."),
  initialReadinessDelay: duration
    .optional()
    .describe("A pod that is unready from within this time of its start has never been ready. Default: 30s."),
  featureGates: z
    .record(z.string(), z.boolean())
    .optional()
    .describe("Gates by name, such as HPAScaleToZero. Default: the release's."),
  nodes: nodes.optional().describe("One pool of equal nodes. Unset: every pod has room at once."),
});

const pods = mapping({
  startup: distribution.optional().describe("From creation, or from getting a node, to ready. Default: 30s."),
  pending: duration.optional().describe("The first part of the start-up, spent in phase Pending. Default: 0s."),
  gracePeriod: duration.optional().describe("Default: the manifest's, else 30s."),
  preStop: duration.optional().describe("How long the preStop hook takes. Default: the manifest's sleep, else 0s."),
  onSigterm: choice("drain", "exit", "release", "ignore")
    .optional()
    .describe(
      "drain (default): take no more, finish what is held. exit: drop it. release: hand it back at once. ignore: go on until SIGKILL.",
    ),
  shutdown: duration
    .optional()
    .describe(
      "How long the process then takes to exit. In a replay, all the time it needs after SIGTERM. Default: 0s.",
    ),
  deletionCost: choice("none", "busy")
    .optional()
    .describe("busy: the pod deletion cost follows busy slots, so idle pods go first. Default: none."),
  requests: mapping(footprint).optional().describe("The working container's requests. Default: the manifest's."),
  limits: mapping({ cpu: millicores.optional() }).optional().describe("Its CPU limit. Default: the manifest's."),
});

const WORKER = {
  concurrency: whole(1, 100_000).optional().describe("Slots in a pod. Default: 1."),
  cpu: millicores.optional().describe("Used by each busy slot. Default: 0."),
  memory: bytes.optional().describe("Used by each busy slot. Default: 0."),
  idleCpu: millicores.optional().describe("Used by the working container at all times. Default: 0."),
  idleMemory: bytes.optional().describe("The same for memory. Default: 0."),
  startupSpike: mapping({ cpu: millicores, for: duration })
    .optional()
    .describe("Extra CPU from the container's start, which can outlast readiness."),
  container: z
    .string()
    .optional()
    .describe(
      "The container that does the work. Default: the one that a metric names, else the first; never a well-known sidecar.",
    ),
  sidecars: z
    .record(z.string(), mapping({ ...footprint, requests: mapping(footprint).optional() }))
    .optional()
    .describe("The steady use of other containers, by name. `requests` adds one that is injected."),
};

const work = mapping({
  time: distribution.optional().describe("How long one message takes in one slot. A closed loop must state it."),
  ceiling: positiveRate.optional().describe("The most that all pods together can complete, as with a shared database."),
  ...WORKER,
});

const queue = mapping({
  visibilityTimeout: timeout
    .optional()
    .describe("How long a received message stays hidden. Default: 30s, or none with requeueOnDisconnect."),
  heartbeat: z
    .union([z.boolean(), positiveDuration])
    .optional()
    .describe("How often a running job renews that timeout. `true` is half of it. Default: never."),
  maxReceiveCount: whole(1).optional().describe("A message is dead-lettered after this many receives. Default: never."),
  deadLetterOn: choice("receive", "timeout")
    .optional()
    .describe("Whether that happens at the next receive (default), or as soon as it would be visible."),
  retention: positiveDuration.optional().describe("A message expires at this age. Default: 4d."),
  partitions: whole(1).optional().describe("At most this many pods consume, as with Kafka."),
  backlog: whole(0, LIMITS.backlog).optional().describe("Messages waiting at the start. Default: 0."),
  batch: whole(1, 10_000)
    .optional()
    .describe("The most messages in one receive. Those with no free slot wait in the pod. Default: 1."),
  prefetch: whole(0, 100_000).optional().describe("Messages that a pod holds beyond its slots. Default: 0."),
  receiveLatency: duration.optional().describe("From a receive until the work can start. Default: 0s."),
  requeueOnDisconnect: z
    .boolean()
    .optional()
    .describe("A dead pod's messages return at once, as with RabbitMQ. Default: only with no visibility timeout."),
});

const service = mapping({
  balancing: choice("roundRobin", "random", "leastBusy").optional().describe("Default: roundRobin."),
  queueLimit: whole(0).optional().describe("Requests that may wait in one pod; more are refused. Default: 100."),
  timeout: timeout.optional().describe("From arrival until the client gives up. Default: 30s."),
  routingLag: duration.optional().describe("How long a deleted or unready pod still gets requests. Default: 0s."),
});

export const PRESETS = ["direct", "cloudwatch-adapter", "datadog", "prometheus", "metrics-server"] as const;

const pipeline = mapping({
  preset: choice(...PRESETS)
    .optional()
    .describe("The pipeline that the other keys change. Default: the one that the manifests imply, else direct."),
  period: period.optional().describe("A point is made this often."),
  sampleEvery: period.optional().describe("The spacing of the raw samples behind a point."),
  window: period.optional().describe("How far back the statistic reaches. Default: the period."),
  statistic: choice("last", "average", "maximum", "minimum", "sum")
    .optional()
    .describe("How raw samples make a point."),
  delay: duration.optional().describe("From the end of a period until its point can be read."),
  refresh: duration.optional().describe("The reader fetches this often, and answers from its copy in between."),
  rounding: choice("none", "whole", "thousandths").optional().describe("Cuts the value toward zero."),
  maxAge: positiveDuration.optional().describe("An older point counts as missing."),
  missing: choice("error", "zero", "last").optional().describe("What missing data becomes."),
  agentVersion: label
    .optional()
    .describe("The Datadog Cluster Agent's version. Before 1.9, HPAs with the same query all fail."),
});

const metric = mapping({
  replay: signal.optional().describe("The metric's values, in its target's unit."),
  recordedReplicas: signal.optional().describe("The pods that a replayed per-pod metric was measured on."),
  measure: choice(...MEASURES)
    .optional()
    .describe("What the metric measures, in a closed loop. A rate is a second's."),
  scale: number
    .optional()
    .describe(
      "Multiplies the measure: 60 for a rate a minute. With the statistic `sum`, a rate adds up to a count without it.",
    ),
  via: z
    .union([choice(...PRESETS), pipeline])
    .optional()
    .describe("The pipeline between the truth and the HPA."),
  target: level
    .optional()
    .describe("The target of a KEDA trigger whose manifest does not hold one, such as `external`."),
  activation: level.optional().describe("That trigger's activation value. Default: 0."),
});

const metrics = z.record(z.string(), metric);

const target = mapping({
  name: z.string().describe("The autoscaler's name, or namespace/name."),
  initialReplicas: replicas.optional().describe("For this target alone, as are the keys below."),
  pods: pods.optional(),
  work: mapping(WORKER).optional(),
  metrics: metrics.optional(),
});

const podsHit = z.union([amount, mapping({ pods: amount }).transform(({ pods }) => pods)]);
const ACTIONS = {
  setReplicas: replicas.optional().describe("Another tool writes this to `replicas`."),
  apply: paths.optional().describe("Applies manifests: the autoscaler in them, and the workload's `replicas` if set."),
  setPolicy: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("Edits the autoscaler. Its keys are those of `--set hpa.`: target, minReplicas, maxReplicas, behavior."),
  metricOutage: mapping({ metric: z.string().optional(), as: choice("error", "zero", "stale").optional() })
    .optional()
    .describe("One metric, or all, fails (default), reads 0, or keeps its last value."),
  rollout: z
    .union([
      z.literal(true).transform(() => ({})),
      mapping({ maxSurge: amount.optional(), maxUnavailable: amount.optional(), badSpec: z.boolean().optional() }),
    ])
    .optional()
    .describe("A rolling update, by the workload's strategy. With `badSpec`, its pods cannot be created."),
  quota: z
    .union([replicas, mapping({ pods: replicas }).transform(({ pods }) => pods)])
    .optional()
    .describe("No pod is created while the workload has this many."),
  crash: podsHit
    .optional()
    .describe("A count or share of the ready pods crash. With `for`, they crash-loop that long."),
  unready: podsHit.optional().describe("These pods fail their readiness probe."),
  evict: podsHit.optional().describe("These pods are evicted, within the disruption budget."),
  spotReclaim: mapping({ pods: amount.optional(), nodes: amount.optional(), notice: duration.optional() })
    .superRefine(exactlyOne(["pods", "nodes"]))
    .optional()
    .describe("These pods or nodes are lost after the notice. Default notice: 2m."),
  slowWork: factor.optional().describe("All work takes this many times as long."),
};

const event = mapping({
  at: duration.describe("When it happens."),
  for: positiveDuration
    .optional()
    .describe("How long it lasts. Default: to the end. For one that takes no time: how long it repeats."),
  every: period.optional().describe("Repeats it at this interval."),
  until: duration.optional().describe("When the repeats stop."),
  target: z.string().optional().describe("The target that it hits. Default: all."),
  ...ACTIONS,
}).superRefine(exactlyOne(Object.keys(ACTIONS)));

const expectation = mapping({
  always: z
    .string()
    .optional()
    .describe("A comparison on a timeline column that holds at every sync from `from` to `to`."),
  reach: z.string().optional().describe("One that holds at some sync from `from` to `by`."),
  from: duration.optional().describe("Default: the start."),
  to: duration.optional().describe("Default: the end."),
  by: duration.optional().describe("Default: the end."),
  target: z.string().optional().describe("Default: each target by itself."),
})
  .superRefine(exactlyOne(["always", "reach"]))
  .refine(({ to, by }) => to === undefined || by === undefined, `has both to and by${THEN}Keep one.`);

const manifest = z.union([z.string(), z.record(z.string(), z.unknown())]);

export const scenarioSchema = mapping({
  version: z
    .literal(1, `must be 1${THEN}This file may be for a newer hpa-sim.`)
    .optional()
    .describe("The format's version: 1."),
  name: label.optional().describe("The folder that results go to. Default: the file's name."),
  description: z.string().optional().describe("A few lines for people. It changes nothing."),
  manifests: z
    .union([z.array(manifest), manifest])
    .describe("Paths or inline objects: the HPA or ScaledObject, and the workload if at hand."),
  targets: z
    .array(z.union([z.string(), target]))
    .min(1)
    .optional()
    .describe("Autoscalers by name. Needed only when the manifests hold several."),
  cluster: cluster.optional().describe("The release, the controller's flags and the nodes."),
  start: label.optional().describe("The date and time of 0s. Default: where the recorded input starts."),
  timezone: z.string().optional().describe("The zone of `start`, and of files that state none. Default: UTC."),
  duration: positiveDuration.optional().describe("Default: the length of the recorded input."),
  seed: whole(0, Number.MAX_SAFE_INTEGER).optional().describe("Default: 1."),
  initialReplicas: replicas
    .optional()
    .describe("Default: the dump's status, the workload's replicas, else the minimum."),
  pods: pods.optional().describe("How a pod starts and stops."),
  arrivals: choice("poisson", "even").optional().describe("Default: poisson."),
  load: load.optional().describe("Arrivals a second, as a signal. It makes the run a closed loop."),
  loadScale: factor.optional().describe("Multiplies the whole load. Default: 1."),
  queue: queue.optional().describe("Pods pull their work. This is the default."),
  service: service.optional().describe("A load balancer pushes requests to the pods."),
  work: work.optional().describe("What a message costs, and what a pod can do."),
  metrics: metrics
    .optional()
    .describe("Each metric's source, by its name in the HPA; a KEDA trigger by its name, else its type."),
  events: z.array(event).optional().describe("What else happens."),
  observed: mapping({ replicas: signal.optional(), backlog: signal.optional(), visible: signal.optional() })
    .optional()
    .describe("What the real cluster did, for a backtest."),
  price: mapping({
    podHour: nonNegative.optional(),
    vcpuHour: nonNegative.optional(),
    gibHour: nonNegative.optional(),
    nodeHour: nonNegative.optional(),
  })
    .optional()
    .describe("Prices that add up to `cost`. vCPU and GiB are requests."),
  expect: z
    .array(z.union([z.string(), expectation]))
    .optional()
    .describe("What must hold: a comparison on a key of summary.json, or on a timeline column."),
  passShare: fraction.optional().describe("The share of seeds on which each expectation must hold. Default: 100%."),
  lint: mapping({ ignore: z.array(z.string()) })
    .optional()
    .describe("Lint rules that `run` and `test` leave out."),
});

export type ScenarioData = z.output<typeof scenarioSchema>;
export type TargetData = z.output<typeof target>;
export type MetricData = z.output<typeof metric>;
export type PipelineData = z.output<typeof pipeline>;
export type EventData = z.output<typeof event>;
export type ExpectationData = z.output<typeof expectation>;

/** The JSON Schema that editors check a scenario against. */
export function scenarioJsonSchema(): object {
  return { ...z.toJSONSchema(scenarioSchema, { io: "input", target: "draft-7" }), title: "hpa-sim scenario" };
}
