// What Prometheus would have stored of a workload of the made-up cluster, in the OpenMetrics format.
import { NAMESPACE } from "./workloads.mjs";
import { BUCKETS, live } from "./world.mjs";

/** A Monday. */
export const START = Date.parse("2026-03-02T00:00:00Z") / 1000;
/** Single requests lie around the latency of their moment, with this standard deviation of the logarithm. */
const SPREAD = 0.5;

/** `options` are those of `live`. */
export function historyOf(workload, options) {
  const { name, queue, recordsLatency } = workload;
  const series = new Map();
  const below = new Map();
  const shareBelow = (level) => {
    const shares =
      below.get(level) ??
      BUCKETS.map((bound) => 1 / (1 + Math.exp((-1.7 * (Math.log(bound) - 0.02 * level + SPREAD ** 2 / 2)) / SPREAD)));
    below.set(level, shares);
    return shares;
  };
  const onMinute = ({ now, policy, replicas, pods, seen, work, tally }) => {
    const put = (metric, labels, value) => {
      const id = `${metric}{${Object.entries(labels).map(([key, text]) => `${key}="${text}"`)}}`;
      if (!series.has(id)) series.set(id, []);
      if (Number.isFinite(value)) series.get(id).push(`${id} ${Number(value.toFixed(3))} ${START + now}\n`);
    };
    const namespace = NAMESPACE;
    const hpa = { namespace, horizontalpodautoscaler: queue ? `keda-hpa-${name}` : name };
    put(
      "kube_horizontalpodautoscaler_info",
      { ...hpa, scaletargetref_kind: "Deployment", scaletargetref_name: name },
      1,
    );
    put("kube_horizontalpodautoscaler_spec_min_replicas", hpa, policy.min);
    put("kube_horizontalpodautoscaler_spec_max_replicas", hpa, policy.max);
    for (const [metric, target] of Object.entries(policy.targets)) {
      const labels = {
        ...hpa,
        metric_name: queue ? `s0-rabbitmq-${name}` : metric,
        metric_target_type: queue ? "average" : "utilization",
      };
      put("kube_horizontalpodautoscaler_spec_target_metric", labels, target);
      put("kube_horizontalpodautoscaler_status_target_metric", labels, seen[metric] / (queue ? replicas : 1));
    }
    const ready = pods.filter(({ readyAt, goneAt }) => readyAt <= now && goneAt === undefined);
    put("kube_deployment_spec_replicas", { namespace, deployment: name }, replicas);
    put("kube_deployment_status_replicas_ready", { namespace, deployment: name }, ready.length);
    const replicaset = `${name}-5d8f7c9b6`;
    put("kube_replicaset_owner", { namespace, replicaset, owner_kind: "Deployment", owner_name: name }, 1);
    for (const own of pods) {
      const pod = { namespace, pod: `${replicaset}-${own.id.toString(36).padStart(5, "0")}` };
      const container = { ...pod, container: "app" };
      own.firstReadyAt ??= own.readyAt;
      put("kube_pod_owner", { ...pod, owner_kind: "ReplicaSet", owner_name: replicaset }, 1);
      put("kube_pod_created", pod, START + own.createdAt);
      if (own.firstReadyAt <= now) put("kube_pod_status_ready_time", pod, START + own.firstReadyAt);
      put("kube_pod_container_resource_requests", { ...container, resource: "cpu" }, policy.request);
      put("kube_pod_container_resource_requests", { ...container, resource: "memory" }, policy.memoryRequest * 2 ** 20);
      put("kube_pod_container_status_restarts_total", container, own.restarts);
      if (own.restarts > 0)
        put("kube_pod_container_status_last_terminated_reason", { ...container, reason: "OOMKilled" }, 1);
      put("container_cpu_usage_seconds_total", { ...container, image: name }, own.used);
      put("container_memory_working_set_bytes", { ...container, image: name }, Math.round(own.memory * 2 ** 20));
    }
    if (queue) {
      const labels = { vhost: "/", queue: name };
      put("rabbitmq_queue_messages_ready", labels, work.waiting);
      put("rabbitmq_queue_messages_unacked", labels, work.held);
      put("rabbitmq_queue_messages", labels, work.waiting + work.held);
      put("rabbitmq_queue_messages_published_total", labels, tally.arrived);
    }
    if (!recordsLatency) return;
    const served = {
      reporter: "destination",
      destination_workload: name,
      destination_workload_namespace: namespace,
      response_code: "200",
    };
    put("istio_requests_total", served, Math.floor(tally.completed));
    put("istio_requests_total", { ...served, response_code: "504" }, Math.floor(tally.failed));
    for (const [index, bound] of BUCKETS.entries()) {
      let count = 0;
      for (const [level, completed] of tally.latencies) count += completed * shareBelow(level)[index];
      put("istio_request_duration_milliseconds_bucket", { ...served, le: 1000 * bound }, Math.floor(count));
    }
    put("istio_request_duration_milliseconds_bucket", { ...served, le: "+Inf" }, Math.floor(tally.completed));
    put("istio_request_duration_milliseconds_count", served, Math.floor(tally.completed));
    put("istio_request_duration_milliseconds_sum", served, 1000 * tally.seconds);
  };
  live(workload, { ...options, onMinute });
  return Buffer.concat([...[...series.values()].map((lines) => Buffer.from(lines.join(""))), Buffer.from("# EOF\n")]);
}
