// Series whose right reading is known by arithmetic.
import { HOUR, recorder, shop } from "./recorder.js";

/** More scrapes than the 11,000 points that one query may have. */
export const LONG = 48 * HOUR;
export const LONG_NAME = "a-deployment-whose-name-is-fifty-characters-long-x";
export const ODD_NAME = 'x"} or vector(9) #.*\\';

const { series, workload, hpaSeries, onCpu, text } = recorder();
const ofDepth = { metric_name: "depth", metric_target_type: "average" };
function container(pod, name, cores, request, kind = "container") {
  const labels = { ...shop, pod, container: name };
  if (cores !== undefined) series("container_cpu_usage_seconds_total", labels, (at) => cores * at);
  series(`kube_pod_${kind}_resource_requests`, { ...labels, resource: "cpu" }, request);
}

// 10 requests a second throughout, on pods that restart, leave and arrive. Two jobs scrape them, and both miss 2 minutes.
onCpu("checkout");
for (const scraper of [
  { job: "pods", prometheus_replica: "a" },
  { job: "pods", prometheus_replica: "b" },
  { job: "monitor", endpoint: "http" },
]) {
  const pod = (id, valueAt) =>
    series(
      "http_requests_total",
      { ...shop, ...scraper, pod: `checkout-5d4f-${id}`, instance: id, code: "200" },
      (at) => (at <= 2400 || at >= 2520) && valueAt(at),
    );
  pod("aaaaa", (at) => (at <= 600 ? 1e6 + 5 * at : 5 * (at - 600)));
  pod("bbbbb", (at) => at <= 1200 && 5 * at);
  pod("ccccc", (at) => at > 1200 && 5 * (at - 1200));
}
// Its name fits the pattern of checkout's pods, but another workload owns it.
series(
  "kube_replicaset_owner",
  { ...shop, replicaset: "checkout-5d4f", owner_kind: "Deployment", owner_name: "checkout" },
  1,
);
for (const [pod, owner, cores] of [
  ["checkout-5d4f-aaaaa", "checkout-5d4f", 0.5],
  ["checkout-agent-zzzzz", "checkout-agent", 7],
]) {
  series("kube_pod_owner", { ...shop, pod, owner_name: owner }, 1);
  container(pod, "app", cores, 1);
}

for (const [cluster, count] of [
  ["east", 2],
  ["west", 7],
]) {
  workload("twin", count, { cluster });
  hpaSeries("twin", "status_target_metric", { ...ofDepth, cluster }, 10);
  series("jobs_total", { queue: "shop/twin", cluster }, (at) => count * at);
  for (const pod of ["a", "b"]) series("jobs_waiting", { queue: "shop/twin", cluster, pod }, 10 * count);
}

// Two days. The maximum goes from 4 to 10 after the first, and the metric fails for an hour of the second.
const long = { until: LONG };
const longReplicas = (at) => (at < HOUR ? 4 : at >= 30 * HOUR && at < 30 * HOUR + 120 ? 2 : 3);
series("kube_deployment_spec_replicas", { ...shop, deployment: "long" }, longReplicas, long);
hpaSeries("long", "spec_max_replicas", {}, (at) => (at < 24 * HOUR ? 4 : 10), long);
hpaSeries("long", "status_target_metric", ofDepth, (at) => (at < 40 * HOUR || at >= 41 * HOUR) && 10, long);
series(
  "kube_pod_container_status_restarts_total",
  { ...shop, pod: "long-5d4f-aaaaa", container: "app" },
  (at) => 5 + Math.floor(at / 1000),
);

// CPU and nothing else: 0.2 cores for each of two pods, and 0.4 from half time.
onCpu("plain", (at) => (at < 1800 ? 20 : 40));

onCpu("throttled", 98);

// No arrivals are counted. 4 messages a second are completed, and the backlog grows by one a second.
workload("drain", 2);
hpaSeries("drain", "status_target_metric", ofDepth, (at) => (100 + at) / 2);
series("jobs_done_total", { queue: "drain" }, (at) => 4 * at);

// 15 requests a second for each of two pods, which use 40% of their memory.
workload("rate", 2);
hpaSeries(
  "rate",
  "status_target_metric",
  { metric_name: "http_requests_per_second", metric_target_type: "average" },
  15,
);
hpaSeries("rate", "status_target_metric", { metric_name: "memory", metric_target_type: "utilization" }, 40);

onCpu("mesh");
for (const reporter of ["source", "destination"]) {
  const labels = { reporter, destination_workload: "mesh", destination_workload_namespace: "shop" };
  series("istio_requests_total", { ...labels, response_code: "200" }, (at) => 19 * at);
  series("istio_requests_total", { ...labels, response_code: "503" }, (at) => at);
  for (const [le, rate] of [
    ["100", 10],
    ["200", 20],
    ["+Inf", 20],
  ])
    series("istio_request_duration_milliseconds_bucket", { ...labels, le }, (at) => rate * at);
  series("istio_request_duration_milliseconds_sum", labels, (at) => 20 * 110 * at);
}

onCpu("site");
for (const instance of ["a", "b"])
  series(
    "nginx_ingress_controller_requests",
    { namespace: "ingress", exported_namespace: "shop", exported_service: "site-http", instance, status: "200" },
    (at) => 4 * at,
  );

// Two exporters each report all three partitions. One partition has no committed offset.
workload("events", 3);
for (const instance of ["a", "b"]) {
  series("kafka_topic_partitions", { topic: "clicks", instance }, 3);
  for (const partition of ["0", "1", "2"]) {
    series("kafka_topic_partition_current_offset", { topic: "clicks", partition, instance }, (at) => 5e9 + 2 * at);
    series(
      "kafka_consumergroup_lag",
      { topic: "clicks", consumergroup: "events", partition, instance },
      partition === "2" ? -1 : 6,
    );
  }
}

// Counts for five minutes, scraped each minute: 600 and 1,200 in turn.
workload("mail", 2);
const queue = { dimension_QueueName: "orders" };
series("aws_sqs_number_of_messages_sent_sum", queue, (at) => 600 * (1 + (Math.floor(at / 300) % 2)), { every: 60 });
series("aws_sqs_approximate_number_of_messages_visible_average", queue, 0, { every: 60 });
series("aws_sqs_approximate_number_of_messages_not_visible_average", queue, 6, { every: 60 });

// A trigger at 7, its formula's result, and a ScaledObject of the same name in another namespace.
workload("formula", 2);
const keda = { namespace: "keda", scaledObject: "formula", triggerIndex: "0", type: "scaledobject" };
series("keda_scaler_metrics_value", { ...keda, exported_namespace: "shop", metric: "s0-postgresql" }, 7);
series("keda_scaler_metrics_value", { ...keda, exported_namespace: "shop", metric: "composite-metric" }, 70);
series("keda_scaler_metrics_value", { ...keda, exported_namespace: "staging", metric: "s0-postgresql" }, 500);

workload("sidecar", 1);
container("sidecar-5d4f-aaaaa", "app", 0.5, 1);
container("sidecar-5d4f-aaaaa", "proxy", 0.5, 1, "init_container");
container("pending-5d4f-aaaaa", "app", 0.8, 1);
container("pending-5d4f-bbbbb", "app", undefined, 1);
container(`${`${LONG_NAME}-6dcf6f884c-`.slice(0, 58)}x7k2p`, "app", 0.3, 1);

// Two pods, whose memory is 300Mi and 2Mi for each request a second. The busier one uses up to 1.2 cores.
const heapRate = (at) => (at < 1800 ? 10 : 60);
const heapCount = (at) => 10 * at + 50 * Math.max(0, at - 1800);
onCpu("heap");
for (const [id, coreSeconds] of [
  ["aaaaa", 0.01],
  ["bbbbb", 0.02],
]) {
  const labels = { ...shop, pod: `heap-5d4f-${id}`, container: "app" };
  series("http_requests_total", { ...labels, code: "200" }, heapCount);
  series("container_cpu_usage_seconds_total", labels, (at) => coreSeconds * heapCount(at));
  series("container_memory_working_set_bytes", labels, (at) => 2 ** 20 * (300 + 2 * heapRate(at)));
  series("container_cpu_cfs_throttled_periods_total", labels, (at) => 0.2 * at);
  // Each restarts at 10, 25 and 40 minutes. One was killed for its memory the first two times.
  series("kube_pod_container_status_restarts_total", labels, (at) => Math.min(3, Math.floor((at + 300) / 900)));
  const reason = (at) => (id === "aaaaa" && at < 2400 ? "OOMKilled" : "Error");
  for (const own of ["OOMKilled", "Error"])
    series(
      "kube_pod_container_status_last_terminated_reason",
      { ...labels, reason: own },
      (at) => at >= 600 && reason(at) === own && 1,
    );
}

// Requests take 50 ms, but 4 s from 30 to 35 minutes, and no pod restarts.
onCpu("patient");
const patient = { reporter: "destination", destination_workload: "patient", destination_workload_namespace: "shop" };
const slowSeconds = (at) => Math.max(0, Math.min(300, at - 1800));
const slowCount = (at) => 40 * slowSeconds(at);
const quickCount = (at) => 20 * (at - slowSeconds(at));
series("istio_requests_total", { ...patient, response_code: "200" }, (at) => quickCount(at) + slowCount(at));
for (const le of ["100", "3000", "5000", "+Inf"])
  series(
    "istio_request_duration_milliseconds_bucket",
    { ...patient, le },
    (at) => quickCount(at) + (Number(le) <= 3000 ? 0 : slowCount(at)),
  );
series("kube_pod_container_status_restarts_total", { ...shop, pod: "patient-5d4f-aaaaa", container: "app" }, 0);

workload(ODD_NAME, 3);
series("jobs_total", { queue: `shop/${ODD_NAME}` }, (at) => 3 * at);

export const MADE_UP = text();
