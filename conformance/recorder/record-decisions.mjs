// Records what the real HPA controller decides, sync by sync, in real time (15 s a sync).
// node record-decisions.mjs --out FILE.jsonl.gz [--seed S] [--chaos N] [--replays N] [--syncs N] [--tuned]
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";
import { chaosCase, replayCase } from "./cases.mjs";
import { minor, startApiServer, startController, stubAt, version } from "./control-plane.mjs";
import { Collection, failure, serve } from "./stub-api.mjs";

const text = (fallback) => ({ type: "string", default: fallback });
const { values: args } = parseArgs({
  options: {
    out: { type: "string" },
    seed: text("1"),
    chaos: text("20"),
    replays: text("0"),
    syncs: text("80"),
    tuned: { type: "boolean" },
  },
});
const syncCount = Number(args.syncs);
const controller = args.tuned
  ? {
      tolerance: 0.05,
      downscaleStabilizationSeconds: 120,
      cpuInitializationSeconds: 90,
      initialReadinessDelaySeconds: 10,
      featureGates: { HPAConfigurableTolerance: true, HPAScaleToZero: true },
    }
  : {
      tolerance: 0.1,
      downscaleStabilizationSeconds: 300,
      cpuInitializationSeconds: 300,
      initialReadinessDelaySeconds: 30,
      featureGates: {},
    };
const [kubernetes, minorVersion] = [version(), minor()];
const pods = new Collection("/api/v1/pods", "v1", "Pod");
const hpas = new Collection(
  "/apis/autoscaling/v2/horizontalpodautoscalers",
  "autoscaling/v2",
  "HorizontalPodAutoscaler",
);

/** One HPA in a namespace of its own. Times are seconds since `epoch`, when the HPA was created. */
class Run {
  syncs = [];
  live = [];
  created = 0;
  constructor(name, world) {
    Object.assign(this, { name, world, replicas: world.replicas });
  }
  now = () => (Date.now() - this.epoch) / 1000;
  stamp = (seconds) => new Date(this.epoch + seconds * 1000).toISOString().replace(".000", "");
  get done() {
    return this.syncs[syncCount - 1]?.result !== undefined;
  }

  start() {
    this.epoch = Math.floor(Date.now() / 1000) * 1000;
    for (let i = 0; i < this.replicas; i++) this.addPod(-900, { pending: 1, unready: 5, draining: 0 });
    this.settle(0, 0);
    const metadata = { name: "app", namespace: this.name, uid: this.name };
    this.hpa = { ...this.admitted, metadata };
    hpas.put(this.hpa);
  }

  addPod(at, timing) {
    this.live.push({
      name: `p${this.created++}`,
      startsAt: at + timing.pending,
      readyAt: at + timing.pending + timing.unready,
      draining: timing.draining,
    });
  }

  /** Moves the pods to where they stand at the next sync, well before that sync reads them. */
  settle(lastSync, nextSync) {
    const { world } = this;
    const active = () => this.live.filter((pod) => pod.deletedAt === undefined && pod.failedAt === undefined);
    const wanted = world.podCount(this.syncs.length, this.replicas);
    for (const pod of active()) {
      const mishap = pod.readyAt < lastSync && world.mishap();
      if (mishap === "fail") pod.failedAt = lastSync;
      if (mishap === "flap") Object.assign(pod, { unreadyAt: lastSync + 2, readyAt: lastSync + 50 });
    }
    while (active().length < wanted) this.addPod(lastSync, world.newPod());
    const unreadyThenNewest = (a, b) => (b.readyAt > lastSync) - (a.readyAt > lastSync) || b.startsAt - a.startsAt;
    for (const pod of active()
      .sort(unreadyThenNewest)
      .slice(0, active().length - wanted))
      pod.deletedAt = lastSync;
    const gone = (pod) => pod.deletedAt + pod.draining < nextSync || pod.failedAt + 45 < nextSync;
    for (const pod of this.live.filter(gone)) if (pod.object) pods.remove(pod.object);
    this.live = this.live.filter((pod) => !gone(pod));
    this.statusReplicas = active().length;
    for (const pod of this.live) this.publish(pod, nextSync);
  }

  publish(pod, at) {
    const started = pod.startsAt < at;
    const ready = pod.readyAt < at && pod.failedAt === undefined;
    const view = {
      name: pod.name,
      phase: pod.failedAt !== undefined ? "Failed" : started ? "Running" : "Pending",
      ready,
    };
    if (started)
      Object.assign(view, {
        startedAt: pod.startsAt,
        readyChangedAt: ready ? pod.readyAt : (pod.failedAt ?? pod.unreadyAt ?? pod.startsAt),
      });
    if (pod.deletedAt !== undefined) view.deleting = true;
    if (JSON.stringify(view) === JSON.stringify(pod.view)) return;
    pod.view = view;
    const conditions = [
      {
        type: "Ready",
        status: ready ? "True" : "False",
        lastTransitionTime: started ? this.stamp(view.readyChangedAt) : null,
      },
    ];
    pod.object = pods.put({
      apiVersion: "v1",
      kind: "Pod",
      spec: this.world.podSpec,
      metadata: {
        name: pod.name,
        namespace: this.name,
        uid: `${this.name}-${pod.name}`,
        labels: { app: "app" },
        ...(view.deleting && { deletionTimestamp: this.stamp(pod.deletedAt) }),
      },
      status: { phase: view.phase, ...(started && { startTime: this.stamp(pod.startsAt), conditions }) },
    });
  }

  /** The controller opens each sync by reading the scale. */
  beginSync() {
    if (this.syncs.length === syncCount) {
      this.over = true;
      return;
    }
    const at = this.now();
    const seen = this.live.map((pod) => ({ ...pod.view }));
    const samples = this.world.sample(this.syncs.length, at, seen, this.statusReplicas);
    const sync = {
      at,
      scale: { spec: this.replicas, status: this.statusReplicas },
      pods: seen,
      ...samples,
    };
    this.sync = sync;
    this.syncs.push(sync);
    setTimeout(() => {
      const { conditions, currentMetrics } = this.hpa.status;
      sync.result = {
        replicas: this.replicas,
        conditions: Object.fromEntries(conditions.map((c) => [c.type, { status: c.status, reason: c.reason }])),
        currentMetrics: (currentMetrics ?? []).map((m) => Object.values(m).find((v) => v?.current)?.current ?? null),
      };
      this.replicas = this.world.manualScale(this.replicas);
      this.settle(Math.floor(at), Math.floor(at) + 15);
    }, 6000);
  }

  scale() {
    return {
      apiVersion: "autoscaling/v1",
      kind: "Scale",
      metadata: { name: "app", namespace: this.name },
      spec: { replicas: this.replicas },
      status: { replicas: this.statusReplicas, selector: "app=app" },
    };
  }
}

const runs = new Map();
const add = (kind, count, draw) => {
  for (let i = 0; i < Number(count); i++)
    runs.set(
      `${kind}-${i}`,
      new Run(`${kind}-${i}`, draw(`${args.seed}/${kind}/${i}`, syncCount, controller.featureGates, minorVersion)),
    );
};
add("chaos", args.chaos, chaosCase);
add("replay", args.replays, replayCase);

// The real API server validates each manifest and fills in its defaults.
const api = await startApiServer(controller.featureGates);
for (const run of runs.values()) {
  const { status, body } = await api.call(
    "POST",
    "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers?dryRun=All",
    run.world.hpa,
  );
  if (status !== 201) throw new Error(`${run.name}: ${body.message}`);
  run.admitted = body;
}
api.stop();

const route = (method, pattern, handle) => [
  method,
  new RegExp(`^/apis/${pattern.replace("NS", "namespaces/([^/]+)")}$`),
  ([name, ...rest], body) => handle(runs.get(name), body, ...rest),
];
const metrics = (run, name, kind, apiVersion, items) =>
  run.sync.failing.includes(name)
    ? failure(503, "metrics are unavailable")
    : { kind, apiVersion, metadata: {}, items: items() };
const custom = (run, name, items) =>
  metrics(run, name, "MetricValueList", "custom.metrics.k8s.io/v1beta2", () =>
    items().map(([kind, object, value]) => ({
      describedObject: { kind, name: object, namespace: run.name },
      metric: { name },
      timestamp: run.stamp(Math.floor(run.now())),
      value,
    })),
  );

const port = await serve(
  [pods, hpas],
  [
    route("GET", "apps/v1/NS/deployments/app/scale", (run) => {
      run.beginSync();
      return run.over ? failure(503, "the recording is over") : run.scale();
    }),
    route("PUT", "apps/v1/NS/deployments/app/scale", (run, body) => {
      run.replicas = body.spec.replicas ?? 0;
      return run.scale();
    }),
    route("PUT", "autoscaling/v2/NS/horizontalpodautoscalers/app/status", (run, body) => {
      run.hpa = { ...run.hpa, status: body.status };
      return hpas.put(run.hpa);
    }),
    route("GET", "metrics.k8s.io/v1beta1/NS/pods", (run) =>
      metrics(run, "resource", "PodMetricsList", "metrics.k8s.io/v1beta1", () =>
        run.sync.pods
          .filter((pod) => pod.usage)
          .map(({ name, usage }) => ({
            metadata: { name, namespace: run.name, labels: { app: "app" } },
            timestamp: run.stamp(usage.at),
            window: `${usage.window}s`,
            containers: Object.entries(usage.containers).map(([container, used]) => ({ name: container, usage: used })),
          })),
      ),
    ),
    route("GET", "custom.metrics.k8s.io/v1beta2/NS/pods/\\*/(.+)", (run, _, name) =>
      custom(run, name, () =>
        run.sync.pods.filter((pod) => pod.metrics?.[name]).map((pod) => ["Pod", pod.name, pod.metrics[name]]),
      ),
    ),
    route("GET", "custom.metrics.k8s.io/v1beta2/NS/services/front/(.+)", (run, _, name) =>
      custom(run, name, () => [["Service", "front", run.sync.object[name]]]),
    ),
    route("GET", "external.metrics.k8s.io/v1beta1/NS/(.+)", (run, _, name) =>
      metrics(run, name, "ExternalMetricValueList", "external.metrics.k8s.io/v1beta1", () =>
        run.sync.external[name].map((value) => ({
          metricName: name,
          timestamp: run.stamp(Math.floor(run.now())),
          value,
        })),
      ),
    ),
  ],
);

const flag = (name, value) => `--horizontal-pod-autoscaler-${name}=${value}`;
const logs = startController("horizontalpodautoscaling", stubAt(port), controller.featureGates, [
  flag("tolerance", controller.tolerance),
  flag("downscale-stabilization", `${controller.downscaleStabilizationSeconds}s`),
  flag("cpu-initialization-period", `${controller.cpuInitializationSeconds}s`),
  flag("initial-readiness-delay", `${controller.initialReadinessDelaySeconds}s`),
]);
console.error(`controller log in ${logs}`);
const deadline = Date.now() + (syncCount * 16 + 120) * 1000;
const until = async (condition) => {
  while (!condition()) {
    if (Date.now() > deadline) throw new Error(`the controller stalled; see ${logs}`);
    await sleep(500);
  }
};
await until(() => pods.watched && hpas.watched);
for (const run of runs.values()) {
  run.start();
  await sleep(15000 / runs.size);
}
await until(() => [...runs.values()].every((run) => run.done));

const lines = [...runs.values()].map(({ name, world: { hpa, podSpec, replay }, syncs }) =>
  JSON.stringify({ name, kubernetes, controller, hpa, podSpec, replay, syncs }),
);
writeFileSync(args.out, gzipSync(`${lines.join("\n")}\n`, { level: 9 }));
console.error(`${lines.length * syncCount} decisions in ${args.out}`);
process.exit(0);
