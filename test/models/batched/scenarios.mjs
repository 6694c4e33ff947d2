// Random scenarios for the two engines to agree on.
import { RandomStream } from "../../../dist/sim/random.js";
import { autoscaler, kafkaTrigger, onAverage, onCpu, scaledObject, sqsTrigger, workload } from "./manifests.mjs";

export const KINDS = ["queue", "long-queue", "service", "slow-service", "kafka", "stages", "from-zero"];

export class Dice extends RandomStream {
  one = (...choices) => choices[this.below(choices.length)];
  between = (low, high) => Number((low * (high / low) ** this.uniform()).toPrecision(2));
  sometimes = (share, value) => (this.uniform() < share ? value : undefined);
}

/** Each number gives one scenario of this kind, with about this many messages, in half an hour to two hours times `length`. */
export function randomScenario(kind, number, messages = 250_000, length = 1) {
  const dice = new Dice(number, kind);
  const { one, sometimes } = dice;
  const duration = length * (kind === "long-queue" || kind === "slow-service" ? 7200 : one(1800, 3600));
  const rate = Math.round(messages / duration / (kind === "stages" ? 2 : 1));
  const at = (share) => `${Math.round(share * duration)}s`;
  const load = randomLoad(dice, kind, rate, at);
  const event = one(
    { crash: { pods: "30%" } },
    { rollout: {} },
    { slowWork: one(1.5, 3), for: "3m" },
    { evict: { pods: "25%" } },
    { spotReclaim: { pods: "30%", notice: "10s" } },
    { unready: { pods: "30%" }, for: "2m" },
    { metricOutage: { as: one("error", "zero", "stale") }, for: "7m" },
  );
  const shared = {
    duration: `${duration}s`,
    arrivals: sometimes(0.1, "even"),
    events: sometimes(0.5, [{ at: at(0.7), ...event }]),
  };
  if (kind !== "stages") return clean({ ...shared, load, ...randomPart(dice, kind, "app", rate) });
  const count = one(0.5, 1, 3);
  const parts = [
    randomPart(dice, one("queue", "queue", "service"), "first", rate),
    randomPart(dice, one("queue", "queue", "long-queue", "service", "kafka"), "second", rate * count),
  ];
  const [first, second] = parts.map(({ manifests, initialReplicas, ...settings }) => {
    const { name } = manifests[0].metadata;
    return { name, targets: [{ name, initialReplicas }], ...settings };
  });
  return clean({
    ...shared,
    manifests: parts.flatMap(({ manifests }) => manifests),
    stages: [{ ...first, load, next: [{ stage: "second", count }] }, second],
  });
}

function randomLoad({ one, between }, kind, rate, at) {
  if (kind === "from-zero") {
    const last = one({ burst: { at: at(0.75), count: 60 * rate } }, { step: { at: at(0.8), value: rate } });
    return [{ spike: { at: at(0.05), for: at(0.35), value: 2 * rate } }, last];
  }
  return one(
    [{ sine: { mean: rate, amplitude: 0.6 * rate, period: at(one(1, 0.5)) } }],
    [{ points: { "0s": rate, [at(0.2)]: rate * between(1.3, 2.2), [at(0.5)]: rate * 0.5 } }],
    [{ ramp: { at: at(0.1), for: at(0.5), from: 0.5 * rate, to: 1.5 * rate } }],
    [{ constant: rate, noise: { cv: 0.2, every: "2m" } }],
    [{ constant: rate }, { burst: { at: at(0.3), count: rate * one(5, 60) } }],
  );
}

/** One workload with its autoscaler, sized for this rate. */
function randomPart(dice, kind, name, rate) {
  const { one, between, sometimes } = dice;
  const isKafka = kind === "kafka";
  const long = kind === "long-queue" || kind === "slow-service" || (kind === "from-zero" && one(false, false, true));
  const mean = long ? between(3, 60) : between(0.02, isKafka ? 0.2 : 1.5);
  const slots = Math.max(1, Math.round((rate * mean) / between(6, 40) / 0.7));
  const limited = !long && !isKafka && sometimes(0.35, true);
  const concurrency = limited ? slots * one(2, 8) : slots;
  const utilization = between(0.5, 0.85);
  const needed = (rate * mean) / slots;
  const most = Math.max(3, Math.ceil(needed * one(1.6, 4, 4)));
  const { policy, metrics } = randomPolicy(dice, kind, name, { most, slots, mean, utilization });
  const seconds = `${mean}s`;
  return {
    manifests: [policy, workload(name, limited ? "1" : undefined)],
    metrics,
    ...(kind.endsWith("service")
      ? { service: randomService(dice, mean) }
      : { queue: isKafka ? randomTopic(dice, needed * slots) : randomQueue(dice, mean, long, concurrency) }),
    initialReplicas: kind === "from-zero" ? 0 : Math.max(2, Math.ceil(needed / utilization)),
    pods: {
      startup: `${between(10, 90)}s`,
      onSigterm: one("drain", "drain", "drain", "exit", "exit", "release", "ignore"),
      preStop: sometimes(0.2, "5s"),
    },
    work: {
      time: one(
        seconds,
        { exponential: { mean: seconds } },
        { uniform: { min: `${0.5 * mean}s`, max: `${1.5 * mean}s` } },
        ...[0.5, 1, 1.5].map((cv) => ({ lognormal: { mean: seconds, cv } })),
      ),
      concurrency,
      cpu: `${Math.max(1, Math.floor(1000 / slots))}m`,
      warmUp: sometimes(0.25, { factor: one(2, 3), for: "90s" }),
      ceiling: sometimes(isKafka ? 0 : 0.15, `${Math.ceil(rate * one(1.4, 2))}/s`),
    },
  };
}

function randomPolicy({ one, sometimes }, kind, name, { most, slots, mean, utilization }) {
  const busySlots = slots * utilization;
  if (kind === "from-zero") return { policy: scaledObject(name, 0, most, sqsTrigger(busySlots * one(1, 2, 10))) };
  const measure = kind.endsWith("service")
    ? one("cpu", "cpu", "cpu", "arrivalRate", "backlog")
    : one("cpu", "backlog", "backlog", kind === "kafka" ? "cpu" : one("visible", "arrivalRate"));
  if (kind === "kafka" && measure === "backlog")
    return { policy: scaledObject(name, 2, most, kafkaTrigger((busySlots / mean) * one(3, 10))) };
  const behavior = sometimes(0.3, { scaleDown: { stabilizationWindowSeconds: one(60, 120, 600) } });
  if (measure === "cpu") return { policy: autoscaler(name, most, onCpu(utilization), behavior) };
  const target = { arrivalRate: busySlots / mean, backlog: busySlots * one(1, 1, 2), visible: 2 * slots }[measure];
  return {
    policy: autoscaler(name, most, onAverage(name, target), behavior),
    metrics: { [name]: { measure, via: one("direct", "prometheus", "cloudwatch-adapter") } },
  };
}

function randomService({ one, sometimes }, mean) {
  return {
    balancing: one("random", "random", "roundRobin", "leastBusy"),
    queueLimit: one(0, 5, 30, 100, 100, 1000),
    timeout: `${Math.ceil(mean * one(8, 20, 60, 200))}s`,
    routingLag: one("0s", "0s", "2s"),
    networkTime: one("0s", "10ms"),
    retries: sometimes(0.3, { attempts: one(2, 3), backoff: one("0s", "100ms", "2s"), jitter: one(0, 0.5) }),
  };
}

function randomQueue({ one, sometimes }, mean, long, concurrency) {
  return {
    visibilityTimeout: `${Math.max(30, Math.ceil(mean * one(20, 100)))}s`,
    heartbeat: sometimes(0.2, true),
    prefetch: sometimes(long ? 0 : 0.2, concurrency),
    batch: sometimes(long ? 0 : 0.15, 5),
    retention: sometimes(0.1, `${Math.ceil(20 + 5 * mean)}s`),
    maxReceiveCount: sometimes(0.2, 1),
  };
}

function randomTopic({ one, sometimes }, busySlots) {
  const partitions = Math.max(4, Math.ceil(busySlots * one(2, 3, 4)));
  return {
    partitions,
    batch: one(20, 100, undefined),
    kafka: {
      rebalance: one("eager", "cooperative"),
      commitInterval: one("0s", "1s", "5s"),
      shares: sometimes(0.25, 2 / partitions),
    },
  };
}

const clean = (scenario) => JSON.parse(JSON.stringify(scenario));
