// Random scenarios that draw on every model. Times are few and round, so that events often fall on one instant.
import fc from "fast-check";
import { AT_ONCE, budget, scaledJob, scaledObject } from "../models/support.js";
import { averageValue, deployment, external, hpa, utilization } from "../support/index.js";

const pick = fc.constantFrom;
const between = (min, max) => fc.integer({ min, max });
const some = (optional, required = {}) =>
  fc.record({ ...optional, ...required }, { requiredKeys: Object.keys(required), noNullPrototype: true });
const all = (required) => some({}, required);

const instant = fc.oneof(
  between(0, 40).map((sync) => sync * 15),
  between(0, 600),
);
const span = pick(1, 10, 15, 30, 45, 120, 300);
const amount = pick(1, 2, "50%", "100%");
const time = fc.oneof(
  pick(0, 0.1, 1, 15, 30, 100),
  all({ exponential: all({ mean: pick(0.5, 5, 60) }) }),
  all({ lognormal: all({ mean: pick(2, 40), cv: pick(0, 1, 3) }) }),
);

const term = fc.oneof(
  all({ constant: pick(0, 0.05, 1, 4) }),
  all({ spike: all({ at: instant, for: span, value: pick(2, 20) }) }),
  some({ noise: pick(0.5) }, { sine: all({ mean: pick(0, 2), amplitude: pick(3), period: pick(120, 600) }) }),
);
const load = fc.array(fc.oneof(term, all({ burst: all({ at: instant, count: pick(1, 7, 300) }) })), {
  minLength: 1,
  maxLength: 3,
});

const queue = some({
  visibilityTimeout: pick("none", 1, 15, 30, 120),
  heartbeat: pick(true, 10, 40),
  maxReceiveCount: between(1, 3),
  deadLetterOn: pick("receive", "timeout"),
  retention: pick(20, 60, 300),
  order: pick("approximate", "random"),
  backlog: pick(1, 200),
  batch: pick(2, 10),
  prefetch: pick(1, 5),
  receiveLatency: pick(0.1, 20),
  requeueOnDisconnect: fc.boolean(),
}).filter(
  ({ visibilityTimeout, requeueOnDisconnect }) => visibilityTimeout !== "none" || requeueOnDisconnect !== false,
);
const topic = some(
  {
    retention: pick(20, 300),
    backlog: pick(1, 200),
    batch: pick(1, 10),
    kafka: some({
      shares: pick(0.8),
      rebalance: pick("eager", "cooperative"),
      commitInterval: pick(0, 60),
      sessionTimeout: pick(1, 120),
      maxPollInterval: pick(10, 60),
      perPartition: pick(3),
    }),
  },
  { partitions: between(2, 6) },
);
const service = some({
  networkTime: pick(0.2),
  retries: some({ backoff: pick(0.5, 15), jitter: pick(1) }, { attempts: between(1, 4) }),
  balancing: pick("roundRobin", "random", "leastBusy"),
  queueLimit: pick(0, 2, 50),
  timeout: pick("none", 1, 15, 60),
  routingLag: pick(5, 60),
  connections: some({ maxAge: pick(1, 90) }, { count: pick(1, 20) }),
});
const work = some(
  {
    concurrency: pick(2, 8),
    ceiling: pick(0.5, 10),
    idleCpu: pick("50m"),
    maxCpu: pick("500m", 1),
    memory: pick("200Mi"),
    idleMemory: pick("300Mi"),
    memoryRelease: pick(45, "never"),
    warmUp: all({ factor: pick(1, 4), for: span }),
    startupSpike: all({ cpu: pick(1), for: span }),
  },
  { time, cpu: pick("100m", "700m") },
).filter(({ time, ceiling }) => time !== 0 || !ceiling);
const pods = some({
  startup: time,
  pending: pick(5, 60),
  pullsBeforeReady: pick(10),
  gracePeriod: pick(0, 15, 200),
  preStop: pick(10, 40),
  onSigterm: pick("drain", "exit", "release", "ignore"),
  shutdown: pick(5, 30),
  deletionCost: pick("busy"),
  limits: some({ cpu: pick(1, 2), memory: pick("256Mi", "1Gi") }),
  probesWait: fc.boolean(),
});
const nodes = some(
  {
    min: pick(0, 1),
    initial: pick(0, 1, 2),
    startup: pick(0, 45),
    autoscaler: pick("cluster-autoscaler", "karpenter"),
    unneededTime: pick(0, 60),
    delayAfterAdd: pick(0, 60),
    maxGracePeriod: pick(0, 20),
  },
  { cpu: pick(1, 3, 8), memory: pick("4Gi", "64Gi"), max: between(2, 6) },
);

const lasting = (action) => some({ for: span }, { at: instant, ...action });
const repeated = (action) => some({ every: pick(45, 120) }, { at: instant, ...action });
const event = ({ closed, pooled, writesReplicas, jobs }) =>
  fc.oneof(
    lasting({ metricOutage: all({ as: pick("error", "zero", "stale") }) }),
    lasting({ quota: between(0, 5) }),
    lasting({ crash: amount }),
    lasting({ unready: amount }),
    lasting({ rollout: all({ badSpec: pick(true) }) }),
    lasting({ setPolicy: jobs ? all({ maxReplicas: pick(12) }) : all({ behavior: pick(AT_ONCE) }) }),
    repeated({ crash: amount }),
    repeated({ evict: amount }),
    repeated({ rollout: some({ maxSurge: pick(0, 1, "100%"), maxUnavailable: pick(0, 2, "100%") }) }),
    repeated({ spotReclaim: some({ notice: pick(0, 30) }, pooled ? { nodes: amount } : { pods: amount }) }),
    ...(closed ? [lasting({ slowWork: pick(0.5, 3) })] : []),
    ...(writesReplicas && !jobs ? [repeated({ setReplicas: between(0, 15) })] : []),
  );

const hpaSpec = (closed) =>
  some(
    { behavior: pick({}, AT_ONCE) },
    {
      minReplicas: between(1, 3),
      maxReplicas: between(3, 12),
      metrics: fc.subarray(
        [averageValue(2), external("depth", { type: "Value", value: 5 }), ...(closed ? [utilization("cpu", 50)] : [])],
        { minLength: 1 },
      ),
    },
  );
const kedaSpec = some(
  {
    pollingInterval: pick(7, 60),
    cooldownPeriod: pick(0, 45),
    fallback: all({
      failureThreshold: between(0, 3),
      replicas: between(0, 5),
      behavior: pick("static", "currentReplicasIfHigher"),
    }),
    advanced: some({
      horizontalPodAutoscalerConfig: all({ behavior: pick(AT_ONCE) }),
      scalingModifiers: all({ formula: pick("depth * 2", "10 / depth"), target: pick("3") }),
    }),
  },
  {
    minReplicaCount: pick(0, 0, 2),
    maxReplicaCount: between(3, 12),
    triggers: fc.tuple(
      some(
        { useCachedMetrics: fc.boolean(), metricType: pick("Value") },
        { type: pick("aws-sqs-queue", "kafka", "redis"), name: pick("depth"), metadata: pick({}) },
      ),
    ),
  },
);
const probe = some(
  { periodSeconds: pick(1, 15), timeoutSeconds: pick(15), failureThreshold: pick(1), initialDelaySeconds: pick(5) },
  { httpGet: pick({ port: 80 }) },
);
const canary = some(
  { trafficRouting: pick({}), dynamicStableScale: fc.boolean(), maxSurge: pick(0, 1), maxUnavailable: pick(0, 2) },
  {
    steps: fc.array(
      fc.oneof(
        all({ setWeight: pick(0, 5, 50, 100) }),
        all({ pause: all({ duration: span }) }),
        all({ setCanaryScale: pick({ replicas: 2 }, { weight: 30 }, { matchTrafficWeight: true }) }),
      ),
      { maxLength: 4 },
    ),
  },
);
const workload = some(
  { disruptions: pick({ minAvailable: 1 }, { maxUnavailable: 0 }, { maxUnavailable: "30%" }) },
  {
    kind: pick("Deployment", "Deployment", "StatefulSet", "Rollout"),
    canary,
    probes: some({ readinessProbe: probe, livenessProbe: probe }),
    spec: some({
      minReadySeconds: pick(10),
      podManagementPolicy: pick("Parallel"),
      strategy: pick({ type: "Recreate" }),
    }),
  },
);

const scaledJobOf = (name) =>
  fc
    .tuple(
      some(
        {
          pollingInterval: pick(7, 60),
          rollout: pick({ strategy: "gradual" }),
          scalingStrategy: pick(
            { strategy: "accurate" },
            { strategy: "eager", pendingPodConditions: ["Ready"] },
            { strategy: "custom", customScalingRunningJobPercentage: "0.5" },
          ),
        },
        { minReplicaCount: pick(0, 0, 2), maxReplicaCount: between(3, 12) },
      ),
      some({
        parallelism: pick(2),
        completions: pick(1, 3),
        backoffLimit: pick(0, 2),
        activeDeadlineSeconds: pick(90),
      }),
      some({ restartPolicy: pick("Never") }),
    )
    .map(([spec, job, pod]) => {
      const triggers = [{ type: "aws-sqs-queue", name: "depth", metadata: { queueLength: "2" } }];
      return [{ ...scaledJob(triggers, spec, { job, pod }), metadata: { name } }];
    });
const jobWork = fc
  .tuple(work, some({ jobTakes: pick("untilEmpty"), jobWait: pick(0, 15, "forever") }))
  .map(([common, own]) => ({ ...common, ...own }));

const manifestsOf = (name, closed) =>
  fc
    .tuple(fc.oneof(hpaSpec(closed), kedaSpec), workload)
    .map(([policy, { kind, spec, disruptions, canary, probes }]) => {
      const scaleTargetRef = { apiVersion: "apps/v1", kind, name };
      const autoscaler = policy.triggers
        ? scaledObject(policy.triggers, { ...policy, scaleTargetRef })
        : hpa({ ...policy, scaleTargetRef });
      const budgets = disruptions ? [budget({ ...disruptions, selector: { matchLabels: { app: name } } })] : [];
      const containers = [{ ...deployment().spec.template.spec.containers[0], ...probes }];
      const own = kind === "Rollout" ? { ...spec, strategy: { canary } } : spec;
      return [autoscaler, { ...deployment({ containers }, own, name), kind }, ...budgets].map((object) => ({
        ...object,
        metadata: { name },
      }));
    });

const via = pick("direct", "cloudwatch-adapter", "datadog", "prometheus", {
  period: 20,
  delay: 50,
  maxAge: 60,
  missing: "last",
});
const measure = pick("visible", "inFlight", "backlog", "oldestAge", "arrivalRate");

const STATIONS = { queue: { queue }, topic: { queue: topic }, service: { service } };
const stage = (name, more) =>
  fc.oneof(...Object.values(STATIONS).map((kind) => all({ name: pick(name), work, ...kind, ...more })));
const stages = fc.tuple(stage("a", { load, next: all({ stage: pick("b"), count: pick(0.3, 1, 2) }) }), stage("b"));

export const scenarios = all({
  mode: pick("queue", "queue", "jobs", "topic", "service", "replay", "stages"),
  targets: pick(["a"], ["a"], ["a", "b"]),
  pooled: fc.boolean(),
  writesReplicas: fc.boolean(),
}).chain(({ mode, targets, pooled, writesReplicas }) => {
  // The first target is then a ScaledJob, and any second one shares its queue.
  const jobs = mode === "jobs";
  const closed = mode !== "replay";
  const names = mode === "stages" ? ["a", "b"] : targets;
  return some(
    { initialReplicas: between(0, 8), ...(closed && { arrivals: pick("even") }) },
    {
      manifests: fc
        .tuple(...names.map((name, index) => (jobs && index === 0 ? scaledJobOf(name) : manifestsOf(name, closed))))
        .map((lists) => lists.flat()),
      ...(mode === "stages" ? { stages } : { targets: pick(targets) }),
      cluster: some(
        { version: pick("1.25", "1.34"), syncPeriod: pick(10, 30), phases: pick("aligned") },
        pooled ? { nodes } : {},
      ),
      duration: pick(601, 900),
      seed: fc.nat(),
      pods,
      metrics: all({
        depth: all(closed ? { measure, via } : { replay: fc.array(term, { minLength: 1, maxLength: 2 }), via }),
        cpu: all({ via: pick("metrics-server", "prometheus", { period: 5, window: 60 }) }),
      }),
      events: fc.array(event({ closed, pooled, writesReplicas, jobs }), { maxLength: 5 }),
      ...(jobs && { load, work: jobWork, queue }),
      ...(mode in STATIONS && { load, work, ...STATIONS[mode] }),
    },
  );
});
