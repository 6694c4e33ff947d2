// A made-up cluster whose truth is known. It shares no code with the simulator.
import { Autoscaler, podsFor, policyOf } from "./autoscaler.mjs";
import { chance } from "./chance.mjs";
import { Messages, Requests, STEP } from "./work.mjs";
import { DAY } from "./workloads.mjs";

const PRICES = { core: 0.031611, mebibyte: 0.004237 / 1024 };
const SPIKE_SECONDS = 30;
const LARGE_REQUESTS_A_DAY = 5;
export const BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

class Tally {
  arrived = 0;
  completed = 0;
  failed = 0;
  seconds = 0;
  cost = 0;
  podSteps = 0;
  aboveCpu = 0;
  aboveMemory = 0;
  /** Completions by latency, in steps of 2%. */
  latencies = new Map();

  complete(count, seconds) {
    if (count === 0) return;
    this.completed += count;
    this.seconds += count * seconds;
    const level = Math.round(Math.log(seconds) / 0.02);
    this.latencies.set(level, (this.latencies.get(level) ?? 0) + count);
  }

  get figures() {
    let left = 0.95 * this.completed;
    const [level] = [...this.latencies]
      .sort(([a], [b]) => a - b)
      .find(([, count]) => {
        left -= count;
        return left <= 0;
      });
    const { cost, failed, arrived, podSteps } = this;
    const latency = { mean: this.seconds / this.completed, p95: Math.exp(0.02 * level) };
    return {
      cost,
      failed,
      arrived,
      latency,
      aboveCpu: this.aboveCpu / podSteps,
      aboveMemory: this.aboveMemory / podSteps,
    };
  }
}

/**
 * Runs a workload from one day to another. `manifestsAt` and `loadAt` give its manifests and a factor on its load at each
 * time, and `onMinute` sees its state. Each day has a level of its own, which is the same under every policy.
 */
export function live(
  workload,
  { fromDay = 0, toDay, manifestsAt = () => workload.manifests, loadAt = () => 1, onMinute },
) {
  const { name, shape, queue, startup, memory, blob } = workload;
  const [traffic, luck] = [chance(`${name} traffic ${fromDay}`), chance(`${name} pods`)];
  const levels = Array.from({ length: Math.ceil(toDay) + 2 }, (_, day) =>
    chance(`${name} day ${day}`).between(0.85, 1.15),
  );
  const work = queue ? new Messages(workload, traffic) : new Requests(workload);
  const autoscaler = new Autoscaler();
  let [manifests, policy, pods, made, drift, seen] = [undefined, undefined, [], 0, 0, {}];
  // An hour's lead lets the fleet find its size.
  const start = fromDay * DAY - 3600;
  let [tally, replicas] = [new Tally(), workload.memoryTarget ? workload.max : Math.min(workload.max, 12)];

  for (let now = start; now < toDay * DAY; now += STEP) {
    if (now === fromDay * DAY) tally = new Tally();
    if (manifestsAt(now) !== manifests) [manifests, policy] = [manifestsAt(now), policyOf(manifestsAt(now))];
    pods = pods.filter(({ goneAt = Infinity }) => goneAt > now);
    const staying = pods.filter(({ goneAt }) => goneAt === undefined);
    for (const pod of staying.slice(replicas)) pod.goneAt = work.stop(pod, now, policy, tally);
    for (let count = staying.length; count < replicas; count++) {
      const readyAt = now === start ? now : now + Math.round(startup * luck.between(0.85, 1.2));
      pods.push({
        id: made++,
        createdAt: now,
        readyAt,
        weight: luck.between(0.94, 1.06),
        used: 0,
        restarts: 0,
        recent: [],
      });
    }
    for (const pod of pods) {
      pod.spike = now < pod.readyAt + SPIKE_SECONDS ? workload.spike : 0;
      pod.memory = memory * (0.97 + 0.03 * pod.weight) + (now < pod.largeUntil ? blob : 0);
    }

    drift = 0.985 * drift + 0.01 * traffic.normal();
    const day = Math.max(0, now / DAY);
    const level = levels[Math.floor(day)] * (1 - (day % 1)) + levels[Math.floor(day) + 1] * (day % 1);
    const mean = work.peakRate * shape(now + DAY) * level * loadAt(now) * Math.exp(drift) * STEP;
    const arrivals = poisson(mean, traffic);
    tally.arrived += arrivals;
    work.step(now, arrivals, pods, policy, tally);
    if (blob > 0 && traffic.uniform() < (LARGE_REQUESTS_A_DAY * STEP) / DAY) {
      const [pod] = pods;
      if (memory + blob <= policy.memoryLimit) pod.largeUntil = now + 120;
      else {
        Object.assign(pod, { readyAt: now + startup, restarts: pod.restarts + 1 });
        tally.failed += arrivals / pods.length;
      }
    }

    for (const pod of pods) {
      pod.used += pod.cores * STEP;
      pod.recent = [...pod.recent.slice(-5), pod.cores];
      tally.podSteps++;
      tally.aboveCpu += pod.cores > policy.request;
      tally.aboveMemory += pod.memory > policy.memoryRequest;
    }
    tally.cost += (pods.length * (policy.request * PRICES.core + policy.memoryRequest * PRICES.mebibyte) * STEP) / 3600;
    if (now % 15 === 0) {
      const ready = pods.filter((pod) => pod.readyAt <= now - 20 && pod.goneAt === undefined);
      const percent = (read, request) =>
        Math.floor((100 * ready.reduce((total, pod) => total + read(pod), 0)) / ready.length / request);
      // The kubelet's figures are a mean over 15 s, and 15 s old.
      const cpu = percent(({ recent }) => (recent[0] + recent[1] + recent[2]) / 3, policy.request);
      seen = { cpu, memory: percent((pod) => pod.memory, policy.memoryRequest), rabbitmq: work.waiting + work.held };
      const wanted = Object.entries(policy.targets).map(([metric, target]) =>
        metric === "rabbitmq"
          ? podsFor(seen.rabbitmq / target / replicas, replicas, replicas)
          : Number.isFinite(seen[metric])
            ? podsFor(seen[metric] / target, ready.length, replicas)
            : replicas,
      );
      replicas = autoscaler.decide(policy, now, replicas, wanted);
    }
    if (now % 60 === 0 && now >= fromDay * DAY) onMinute?.({ now, policy, replicas, pods, seen, work, tally });
  }
  return tally.figures;
}

function poisson(mean, { normal, uniform }) {
  if (mean > 30) return Math.max(0, Math.round(mean + Math.sqrt(mean) * normal()));
  let count = 0;
  for (let left = uniform() * Math.exp(mean); left > 1; left *= uniform()) count++;
  return count;
}
