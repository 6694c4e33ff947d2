// Draws HPAs and the worlds that they act on. Loads are in replicas' worth of work.
import { random } from "./random.mjs";

const milli = (value) => `${Math.max(0, Math.round(value))}m`;

function drawRules(r, gates) {
  const rules = {};
  if (r.chance(0.7)) rules.stabilizationWindowSeconds = r.pick([0, 0, 15, 30, 50, 60, 100, 120, 300]);
  if (r.chance(0.75))
    rules.policies = Array.from({ length: r.int(1, 3) }, () =>
      r.chance(0.5)
        ? { type: "Pods", value: r.pick([1, 2, 3, 4, 10]), periodSeconds: r.pick([1, 15, 30, 40, 60, 120, 300]) }
        : {
            type: "Percent",
            value: r.pick([5, 10, 20, 30, 50, 90, 100, 200, 900]),
            periodSeconds: r.pick([1, 15, 30, 40, 60, 120, 300]),
          },
    );
  if (r.chance(0.5)) rules.selectPolicy = r.pick(["Max", "Max", "Min", "Min", "Min", "Max", "Min", "Disabled"]);
  if (gates.HPAConfigurableTolerance && r.chance(0.7)) rules.tolerance = r.pick(["0", "10m", "0.05", "0.2", "300m"]);
  return rules;
}

function drawBehavior(r, gates) {
  if (r.chance(0.3)) return undefined;
  return {
    ...(r.chance(0.7) && { scaleUp: drawRules(r, gates) }),
    ...(r.chance(0.8) && { scaleDown: drawRules(r, gates) }),
  };
}

function drawMetric(r, kind, index) {
  const name = `m${index}`;
  const quantity = r.pick(["3", "40", "500m", "1k", "100", "7500m"]);
  const average = { type: "AverageValue", averageValue: quantity };
  const total = { type: "Value", value: quantity };
  const utilization = { type: "Utilization", averageUtilization: r.pick([30, 50, 60, 70, 75, 80, 90, 150]) };
  const object = (target) => ({
    type: "Object",
    object: { describedObject: { apiVersion: "v1", kind: "Service", name: "front" }, metric: { name }, target },
  });
  return {
    cpu: { type: "Resource", resource: { name: "cpu", target: utilization } },
    cpuValue: { type: "Resource", resource: { name: "cpu", target: { type: "AverageValue", averageValue: "200m" } } },
    memory: {
      type: "Resource",
      resource: {
        name: "memory",
        target: r.chance(0.6) ? utilization : { type: "AverageValue", averageValue: "300Mi" },
      },
    },
    container: { type: "ContainerResource", containerResource: { name: "cpu", container: "app", target: utilization } },
    pods: { type: "Pods", pods: { metric: { name }, target: average } },
    objectValue: object(total),
    objectAverage: object(average),
    externalValue: { type: "External", external: { metric: { name }, target: total } },
    externalAverage: { type: "External", external: { metric: { name }, target: average } },
  }[kind];
}

function drawLoad(r, peak, syncs) {
  const shape = r.pick(["steps", "steps", "sine", "walk", "spikes"]);
  const period = r.int(16, 60);
  let level = r.next() * peak;
  return Array.from({ length: syncs }, (_, k) => {
    if (shape === "sine") return peak * (0.5 + 0.48 * Math.sin((2 * Math.PI * k) / period)) * (0.95 + 0.1 * r.next());
    if (shape === "walk") {
      level = Math.min(peak * 1.3, Math.max(0.2, level * (0.72 + 0.6 * r.next())));
      return level;
    }
    if (shape === "spikes") return k % period < 6 ? peak * (0.6 + r.next()) : peak * 0.15 * r.next();
    if (r.chance(0.1)) level = r.chance(0.2) ? 0 : r.next() ** 2 * peak * 1.4;
    return level;
  });
}

const MILLI = { 3: 3e3, 40: 4e4, "500m": 500, "1k": 1e6, 100: 1e5, "7500m": 7500 };
const sourceOf = (metric) => metric.pods ?? metric.object ?? metric.external;
const manifest = (spec) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name: "app" },
  spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "app" }, ...spec },
});

/** A world with trouble in it: slow, flapping and failed pods, lost samples, quotas, surges, manual scaling. */
export function chaosCase(seed, syncs, gates, minor) {
  const r = random(seed);
  const kinds = [
    "cpu",
    "cpu",
    "cpu",
    "cpuValue",
    "memory",
    "pods",
    "objectValue",
    "objectAverage",
    "externalValue",
    "externalAverage",
    "externalAverage",
  ];
  if (minor >= 27) kinds.push("container");
  const metrics = Array.from({ length: r.pick([1, 1, 1, 2, 2, 3]) }, (_, i) => drawMetric(r, r.pick(kinds), i));
  const perPod = metrics.some((m) => !m.object && !m.external);
  const canZero = gates.HPAScaleToZero && metrics.some((m) => m.object || m.external);
  const minReplicas = canZero && r.chance(0.7) ? 0 : r.pick([undefined, 1, 2, 3]);
  const maxReplicas = r.pick(perPod ? [6, 10, 16] : [5, 12, 30]);
  const loads = metrics.map(() => drawLoad(r, maxReplicas, syncs));
  const request = r.pick([100, 250, 900]);
  const podSpec = { containers: [{ name: "app", resources: { requests: { cpu: `${request}m`, memory: "512Mi" } } }] };
  const sidecar = { name: "proxy", resources: r.chance(0.1) ? {} : { requests: { cpu: "100m", memory: "64Mi" } } };
  const sidecarKind = r.pick([undefined, undefined, "container", minor >= 29 ? "native" : "container"]);
  if (sidecarKind === "container") podSpec.containers.push(sidecar);
  if (sidecarKind === "native") podSpec.initContainers = [{ ...sidecar, restartPolicy: "Always" }];
  const trouble = r.pick([0, 0.5, 1, 2]);
  const quota = r.chance(0.12) ? r.int(2, maxReplicas) : Infinity;
  const window = r.pick([15, 30, 60]);
  const pace = r.pick([0.2, 1, 1, 2]);
  let surgeUntil = -1;

  return {
    hpa: manifest({ minReplicas, maxReplicas, metrics, behavior: drawBehavior(r, gates) }),
    podSpec,
    replicas: r.int(1, maxReplicas + 1),
    newPod: () => ({
      pending: Math.round(r.int(1, 25) * pace),
      unready: r.chance(0.03 * trouble) ? 1e6 : Math.round(r.int(0, 45) * pace),
      draining: r.int(1, 50),
    }),
    podCount(k, replicas) {
      if (r.chance(0.015 * trouble)) surgeUntil = k + r.int(2, 8);
      return Math.min(quota, k < surgeUntil ? replicas + Math.ceil(replicas / 4) : replicas);
    },
    manualScale: (replicas) =>
      (replicas === 0 && minReplicas !== 0 ? r.chance(0.4) : r.chance(0.012 * trouble))
        ? r.int(0, maxReplicas + 3)
        : replicas,
    mishap: () => (r.chance(0.012 * trouble) ? "flap" : r.chance(0.002 * trouble) ? "fail" : undefined),
    sample(k, at, pods, replicas) {
      const serving = Math.max(1, pods.filter((p) => p.ready && !p.deleting).length);
      const out = { external: {}, object: {}, failing: [] };
      const sampled = pods.filter(
        (p) => p.phase === "Running" && at - p.startedAt > window / 2 && !r.chance(0.04 * trouble),
      );
      // One sync in eight lands on the edge of the tolerance band, where rounding decides.
      const edge = r.chance(0.125) ? r.pick([0.9, 1.1, 1.1, 1, 0.899, 1.101]) : undefined;
      const share = (i) => edge ?? (loads[i][k] / serving) * (0.9 + 0.2 * r.next());
      metrics.forEach((metric, i) => {
        const resource = metric.resource ?? metric.containerResource;
        if (resource) {
          const base = resource.name === "cpu" ? request : 512;
          const target = resource.target.averageUtilization
            ? (base * resource.target.averageUtilization) / 100
            : resource.name === "cpu"
              ? 200
              : 300;
          for (const pod of sampled) {
            pod.usage ??= {
              at: Math.floor(at) - r.int(1, 20),
              window,
              containers: {
                app: { cpu: "5m", memory: "40Mi" },
                ...(sidecarKind && { proxy: { cpu: milli(r.int(1, 60)), memory: "30Mi" } }),
              },
            };
            const used = target * Math.min(6, pod.ready ? share(i) : 2 * r.next());
            pod.usage.containers.app[resource.name] =
              resource.name === "memory"
                ? `${Math.round(used * 1024)}Ki`
                : edge || r.chance(0.8)
                  ? milli(used)
                  : `${Math.round(used * 1e6)}n`;
          }
          if (r.chance(0.01 * trouble) && !out.failing.includes("resource")) out.failing.push("resource");
          return;
        }
        const {
          metric: { name },
          target,
        } = sourceOf(metric);
        const unit = MILLI[target.value ?? target.averageValue];
        if (r.chance(0.03 * trouble)) {
          out.failing.push(name);
          return;
        }
        if (metric.pods) {
          for (const pod of sampled) pod.metrics = { ...pod.metrics, [name]: milli(unit * share(i)) };
          return;
        }
        const value = unit * (target.value ? (edge ?? loads[i][k] / serving) : edge ? edge * replicas : loads[i][k]);
        if (metric.object) out.object[name] = milli(value);
        else
          out.external[name] = r.chance(0.015 * trouble)
            ? []
            : r.chance(0.15)
              ? [milli(value / 4), milli((value * 3) / 4)]
              : [milli(value)];
      });
      return out;
    },
  };
}

/** A calm world: one External metric that changes each minute, and pods that take a fixed time to turn ready. */
export function replayCase(seed, syncs) {
  const r = random(seed);
  const metric = drawMetric(r, r.pick(["externalAverage", "externalAverage", "externalValue"]), 0);
  const { target } = metric.external;
  const maxReplicas = r.pick([10, 25, 60]);
  const unit = MILLI[target.value ?? target.averageValue] / 1000;
  const minutes = Math.ceil(syncs / 4);
  const fall = r.int(4, 9);
  const loads = drawLoad(r, target.value ? 2 : maxReplicas, minutes).map(
    (load, m) => load * (0.8 + 0.4 * r.next()) * (m >= fall && m < fall + 7 ? 0.2 : 1),
  );
  const series = loads.map((load) => Math.round(load * unit * 100) / 100);
  const minReplicas = r.pick([1, 2, 3]);
  const startupSeconds = r.pick([10, 25, 40, 70, 100]);
  const replicas = r.int(minReplicas, 8);
  return {
    hpa: manifest({ minReplicas, maxReplicas, metrics: [metric], behavior: drawBehavior(r, {}) }),
    podSpec: { containers: [{ name: "app" }] },
    replicas,
    replay: { series, startupSeconds, initialReplicas: replicas },
    newPod: () => ({ pending: 0, unready: startupSeconds, draining: 0 }),
    podCount: (_, count) => count,
    manualScale: (count) => count,
    mishap: () => undefined,
    sample: (k) => ({ external: { m0: [milli(series[Math.floor(k / 4)] * 1000)] }, object: {}, failing: [] }),
  };
}
