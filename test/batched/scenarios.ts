// Random scenarios for the two engines to agree on. Each number gives the same scenario for good.
import { RandomStream } from "../../src/sim/random.js";

export const KINDS = ["queue", "long-queue", "service", "slow-service", "stages", "kafka"];

const workload = (name, limit) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: {
    selector: { matchLabels: { app: name } },
    template: {
      metadata: { labels: { app: name } },
      spec: { containers: [{ name, resources: { requests: { cpu: "1" }, ...(limit && { limits: { cpu: limit } }) } }] },
    },
  },
});

const autoscaler = (name, minReplicas, maxReplicas, metric) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name },
  spec: {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name },
    minReplicas,
    maxReplicas,
    metrics: [metric],
  },
});

/** About `messages` messages in all. */
export function randomScenario(kind, number, messages = 250_000) {
  const random = new RandomStream(number, kind);
  const pick = (...choices) => choices[random.below(choices.length)];
  const between = (low, high) => Number((low * (high / low) ** random.uniform()).toPrecision(2));
  const sometimes = (share, value) => (random.uniform() < share ? value : undefined);
  const long = kind === "long-queue" || kind === "slow-service";
  const isService = kind.endsWith("service");

  const part = (name, rate) => {
    const pods = between(6, 40);
    const mean = long ? between(3, 40) : between(0.02, kind === "kafka" ? 0.2 : 1);
    const slots = Math.max(1, Math.round((rate * mean) / pods / 0.7));
    const limited = !long && random.uniform() < 0.35 && kind !== "kafka";
    const concurrency = limited ? slots * pick(2, 8) : slots;
    const utilization = between(0.5, 0.85);
    const onCpu = random.uniform() < (isService || kind === "kafka" ? 0.75 : 0.3);
    const target = {
      type: "AverageValue",
      averageValue: `${Math.round(1000 * slots * utilization * pick(1, 1, 2) * (kind === "kafka" ? 100 : 1))}m`,
    };
    const metric = onCpu
      ? {
          type: "Resource",
          resource: { name: "cpu", target: { type: "Utilization", averageUtilization: Math.round(100 * utilization) } },
        }
      : { type: "External", external: { metric: { name }, target } };
    const needed = (rate * mean) / slots;
    const seconds = `${mean}s`;
    const time = pick(
      seconds,
      { exponential: { mean: seconds } },
      ...[0.5, 1, 1.5].map((cv) => ({ lognormal: { mean: seconds, cv } })),
    );
    const service = {
      balancing: pick("random", "random", "roundRobin", "leastBusy"),
      queueLimit: pick(5, 30, 100, 1000),
      timeout: `${Math.ceil(mean * pick(20, 60, 200))}s`,
      routingLag: pick("0s", "0s", "2s"),
      networkTime: pick("0s", "10ms"),
      retries: sometimes(0.3, { attempts: pick(2, 3), backoff: pick("100ms", "2s") }),
    };
    const queue = {
      visibilityTimeout: `${Math.max(30, Math.ceil(mean * 40))}s`,
      prefetch: long ? undefined : sometimes(0.2, concurrency),
      batch: long ? undefined : sometimes(0.15, 5),
      retention: sometimes(0.1, `${Math.ceil(20 + 5 * mean)}s`),
      maxReceiveCount: sometimes(0.2, 1),
    };
    const topic = kind === "kafka" && {
      partitions: Math.ceil(needed * slots * pick(2, 3, 4)),
      batch: pick(20, 100),
      kafka: { rebalance: pick("eager", "cooperative"), commitInterval: pick("0s", "1s", "5s") },
    };
    return {
      manifests: [
        autoscaler(name, 2, Math.max(3, Math.ceil(needed * pick(1.6, 4, 4))), metric),
        workload(name, limited ? "1" : undefined),
      ],
      settings: {
        ...(isService ? { service } : { queue: kind === "kafka" ? topic : queue }),
        initialReplicas: Math.max(2, Math.ceil(needed / utilization)),
        pods: { startup: `${between(10, 90)}s`, onSigterm: pick("drain", "drain", "exit") },
        work: {
          time,
          concurrency,
          cpu: `${Math.max(1, Math.floor(1000 / slots))}m`,
          warmUp: sometimes(0.25, { factor: pick(2, 3), for: "90s" }),
          ceiling: sometimes(kind === "kafka" ? 0 : 0.1, `${Math.ceil(rate * 1.4)}/s`),
        },
        metrics: onCpu ? undefined : { [name]: { measure: "backlog" } },
      },
    };
  };

  const duration = long ? 7200 : pick(1800, 3600);
  const rate = Math.round(messages / duration / (kind === "stages" ? 3 : 1));
  const at = (share) => `${Math.round(share * duration)}s`;
  const load = pick(
    [{ sine: { mean: rate, amplitude: 0.6 * rate, period: at(pick(1, 0.5)) } }],
    [{ points: { "0s": rate, [at(0.2)]: rate * between(1.3, 2.2), [at(0.5)]: rate * 0.5 } }],
    [{ constant: rate, noise: { cv: 0.2, every: "2m" } }],
    [{ constant: rate }, { burst: { at: at(0.3), count: rate * pick(5, 60) } }],
  );
  const event = pick({ crash: { pods: "30%" } }, { rollout: {} }, { slowWork: 1.5, for: "3m" });
  const shared = { version: 2, duration: `${duration}s` };
  if (kind !== "stages") {
    const { manifests, settings } = part("app", rate);
    return clean({ ...shared, manifests, load, ...settings, events: sometimes(0.4, [{ at: at(0.7), ...event }]) });
  }
  const count = pick(0.5, 1, 3);
  const [first, second] = [part("first", rate), part("second", rate * count)];
  const stage = (name, { settings: { initialReplicas, ...settings } }) => ({
    name,
    targets: [{ name, initialReplicas }],
    ...settings,
  });
  return clean({
    ...shared,
    manifests: [...first.manifests, ...second.manifests],
    stages: [{ ...stage("first", first), load, next: [{ stage: "second", count }] }, stage("second", second)],
  });
}

const clean = (scenario) => JSON.parse(JSON.stringify(scenario));
