// The made-up cluster's reading of manifests, and its own small HPA.
import { DAY } from "./workloads.mjs";

const UNITS = { m: 0.001, Mi: 1, Gi: 1024, "": 1 };
const amount = (text) => text && Number.parseFloat(text) * UNITS[/[a-z]*$/i.exec(text)[0]];

/** CPU is in cores, and memory in MiB. */
export function policyOf([deployment, { spec }]) {
  const pod = deployment.spec.template.spec;
  const { requests, limits = {} } = pod.containers[0].resources;
  const triggers = spec.triggers ?? [];
  const targets = [
    ...(spec.metrics ?? []).map(({ resource }) => [resource.name, resource.target.averageUtilization]),
    ...triggers.flatMap(({ type, metadata }) => (type === "cron" ? [] : [[type, Number(metadata.value)]])),
  ];
  const secondsOf = (cron) => 60 * Number(cron.split(" ")[0]) + 3600 * Number(cron.split(" ")[1]);
  return {
    request: amount(requests.cpu),
    limit: amount(limits.cpu) ?? Infinity,
    memoryRequest: amount(requests.memory),
    memoryLimit: amount(limits.memory) ?? Infinity,
    grace: pod.terminationGracePeriodSeconds ?? 30,
    min: spec.minReplicas ?? spec.minReplicaCount,
    max: spec.maxReplicas ?? spec.maxReplicaCount,
    targets: Object.fromEntries(targets),
    behavior: spec.behavior ?? spec.advanced?.horizontalPodAutoscalerConfig?.behavior,
    floors: triggers
      .filter(({ type }) => type === "cron")
      .map(({ metadata }) => [secondsOf(metadata.start), secondsOf(metadata.end), Number(metadata.desiredReplicas)]),
  };
}

export class Autoscaler {
  asked = [];
  removed = [];

  /** `wanted` has what each metric asks for. */
  decide({ min, max, behavior, floors }, now, current, wanted) {
    const since = (start) => (now - start + DAY) % DAY;
    const want = Math.max(
      ...wanted,
      ...floors.map(([start, end, pods]) => (since(start) < (end - start + DAY) % DAY ? pods : 0)),
    );
    this.asked = [...this.asked.filter(([at]) => now - at < 1000), [now, want]];
    const within = (seconds) => this.asked.flatMap(([at, pods]) => (at === now || now - at < seconds ? pods : []));
    const highest = Math.max(...within(behavior?.scaleDown?.stabilizationWindowSeconds ?? 300));
    const lowest = Math.min(...within(behavior?.scaleUp?.stabilizationWindowSeconds ?? 0));
    let next = behavior ? Math.min(highest, Math.max(current, lowest)) : highest;
    next = Math.min(next, Math.max(2 * current, behavior ? current + 4 : 4));
    const [rate] = behavior?.scaleDown?.policies ?? [];
    if (rate) {
      this.removed = this.removed.filter(([at]) => now - at < rate.periodSeconds);
      const before = this.removed.reduce((total, [, pods]) => total + pods, current);
      next = Math.max(next, Math.min(current, Math.floor(before * (1 - rate.value / 100))));
    }
    next = Math.max(min, Math.min(max, next));
    if (next < current) this.removed.push([now, current - next]);
    return next;
  }
}

/** The pods that a metric of `ready` pods asks for. Those that are starting count as idle when it scales up. */
export function podsFor(ratio, ready, current) {
  const damped = ratio > 1 && ready < current ? Math.max(1, (ratio * ready) / current) : ratio;
  return Math.abs(damped - 1) <= 0.1 ? current : Math.ceil(damped * (damped === ratio ? ready : current));
}
