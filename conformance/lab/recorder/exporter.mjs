// Stands in for kube-state-metrics, cAdvisor and an ingress's latency histogram.
import { createServer } from "node:http";
import { freePort } from "../../recorder/processes.mjs";
import { livePods } from "./clock.mjs";

const BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];

/** Series with the names and labels that kube-state-metrics and cAdvisor give them. Resolves to the port. */
export async function serveExporter(runs) {
  const port = await freePort();
  createServer((_, reply) => {
    const lines = [];
    const put = (name, labels, value) =>
      value !== undefined &&
      lines.push(
        `${name}{${Object.entries({ namespace: "lab", ...labels }).map(([k, v]) => `${k}="${v}"`)}} ${value}\n`,
      );
    for (const run of runs.values()) {
      const { name, hpa, workload, lab } = run;
      if (!lab.process || !hpa) continue;
      const [metric] = hpa.spec.metrics;
      const current = hpa.status.currentMetrics?.[0];
      const number = (quantity) =>
        quantity && (quantity.endsWith("m") ? Number.parseInt(quantity, 10) / 1000 : Number(quantity));
      const owner = { horizontalpodautoscaler: name };
      const which = {
        ...owner,
        metric_name: metric.external?.metric.name ?? "cpu",
        metric_target_type: metric.external ? "average" : "utilization",
      };
      put(
        "kube_horizontalpodautoscaler_info",
        {
          ...owner,
          scaletargetref_api_version: "apps/v1",
          scaletargetref_kind: "Deployment",
          scaletargetref_name: name,
        },
        1,
      );
      put("kube_horizontalpodautoscaler_spec_min_replicas", owner, hpa.spec.minReplicas);
      put("kube_horizontalpodautoscaler_spec_max_replicas", owner, hpa.spec.maxReplicas);
      put(
        "kube_horizontalpodautoscaler_spec_target_metric",
        which,
        number(metric.external?.target.averageValue) ?? metric.resource.target.averageUtilization,
      );
      put(
        "kube_horizontalpodautoscaler_status_target_metric",
        which,
        number(current?.external?.current.averageValue) ?? current?.resource?.current.averageUtilization,
      );
      put("kube_horizontalpodautoscaler_status_current_replicas", owner, hpa.status.currentReplicas ?? 0);
      put("kube_horizontalpodautoscaler_status_desired_replicas", owner, hpa.status.desiredReplicas);
      put("kube_deployment_spec_replicas", { deployment: name }, workload.spec.replicas);
      for (const [suffix, key] of [
        ["", "replicas"],
        ["_ready", "readyReplicas"],
        ["_available", "availableReplicas"],
      ])
        put(`kube_deployment_status_replicas${suffix}`, { deployment: name }, workload.status[key] ?? 0);
      for (const replicaset of new Set(run.pods.map((pod) => pod.owner.name)))
        put(
          "kube_replicaset_owner",
          { replicaset, owner_kind: "Deployment", owner_name: name, owner_is_controller: "true" },
          1,
        );
      for (const pod of livePods(run)) {
        const labels = { pod: pod.name, uid: pod.uid };
        const { requests, limits } = workload.spec.template.spec.containers[0].resources;
        put(
          "kube_pod_owner",
          { ...labels, owner_kind: "ReplicaSet", owner_name: pod.owner.name, owner_is_controller: "true" },
          1,
        );
        put("kube_pod_created", labels, Math.floor(pod.createdAt));
        put("kube_pod_status_ready_time", labels, pod.readyAt && Math.floor(pod.readyAt));
        put("kube_pod_status_ready", { ...labels, condition: "true" }, pod.readyAt ? 1 : 0);
        put(
          "kube_pod_container_resource_requests",
          { ...labels, container: "app", resource: "cpu", unit: "core" },
          number(requests.cpu),
        );
        put(
          "kube_pod_container_resource_limits",
          { ...labels, container: "app", resource: "cpu", unit: "core" },
          number(limits?.cpu),
        );
        put("container_cpu_usage_seconds_total", { pod: pod.name, container: "app" }, pod.cpuSeconds?.());
      }
      if (!lab.service) continue;
      const times = run.jobs.filter((job) => job.endedAt).map((job) => job.endedAt - job.arrivedAt);
      for (const le of [...BUCKETS, "+Inf"])
        put("http_request_duration_seconds_bucket", { service: name, le }, times.filter((t) => !(t > le)).length);
      put("http_request_duration_seconds_count", { service: name }, times.length);
      put(
        "http_request_duration_seconds_sum",
        { service: name },
        times.reduce((a, b) => a + b, 0),
      );
    }
    reply.end(lines.join(""));
  }).listen(port, "127.0.0.1");
  return port;
}
