// The well-known exporters of traffic. To add one, list it in `queueExporters` or `serviceExporters`.

import { RABBITMQ_DEPTHS, SQS_DEPTHS } from "../../input/manifest/depth-series.js";
import type { BrokerQueue } from "../../input/manifest/queues.js";
import type { SeriesRole } from "../history.js";
import { type PrometheusNames, podMatcher } from "./kubernetes.js";
import { like, literal, type Matcher, narrowed, type Selector, selector } from "./promql.js";

/** Arrivals, completions and failures are counters, latency is a histogram's buckets, and the rest are gauges. */
export interface ExporterSeries {
  role: SeriesRole;
  selector: Selector;
  /** The labels that tell its series apart, where several processes may each report the same one. */
  identity?: string[];
  /** The series is not a counter, but the count in each of CloudWatch's periods. */
  perPeriod?: boolean;
  /** A histogram's unit. */
  unitSeconds?: number;
}

export interface Exporter {
  name: string;
  /** Unset for the series that the user names. */
  kind?: "queue" | "service";
  broker?: BrokerQueue["broker"];
  /** Of several for one role, the first that has data is used. */
  sources: ExporterSeries[];
}

const SERVER_ERROR = "5..";

/** The exporters that may know this queue. One that the manifests do not name may be called as its workload is. */
export function queueExporters(queue: BrokerQueue | undefined, { name }: PrometheusNames): Exporter[] {
  if (queue?.broker === "kafka") return [kafka(queue)];
  const named = { ...queue, name: queue?.name ?? name };
  return [rabbitmq(named), sqs(named)].filter(({ broker }) => broker === (queue?.broker ?? broker));
}

/** The proxies come first. They see the time that a request waits for a pod, which the application does not. */
export function serviceExporters(subject: PrometheusNames, services: string[]): Exporter[] {
  const names = [...new Set([subject.name, ...services])];
  return [istio(subject), nginx(subject, names), haproxy(subject, names), application(subject, names)];
}

export function kafkaOffsets(topic: string): Selector {
  return selector("kafka_topic_partition_current_offset", { topic });
}

/** The names of the broker's own plugin, in its per-object and detailed forms, and of the older separate exporter. */
function rabbitmq({ name: queue, vhost }: BrokerQueue): Exporter {
  const identity = ["vhost", "queue_vhost", "queue", "channel", "exchange"];
  const of = (role: SeriesRole, ...names: string[]): ExporterSeries[] =>
    names.flatMap((name) =>
      ["rabbitmq_", "rabbitmq_detailed_"].map((prefix) => {
        const inVhost = vhost ? ["vhost", "queue_vhost"].map((label) => like(label, literal(vhost, ""))) : [];
        return { role, identity, selector: selector(prefix + name, { queue }, ...inVhost) };
      }),
    );
  const sources = [
    ...of("arrivals", "queue_exchange_messages_published_total", "queue_messages_published_total"),
    ...of("completions", "queue_messages_acked_total", "queue_messages_ack_total", "channel_messages_acked_total"),
    ...of("backlog", ...RABBITMQ_DEPTHS.backlog),
    ...of("visible", ...RABBITMQ_DEPTHS.visible),
    ...of("inFlight", ...RABBITMQ_DEPTHS.inFlight),
  ];
  return { name: "RabbitMQ", kind: "queue", broker: "rabbitmq", sources };
}

function kafka({ name: topic, consumerGroup: consumergroup }: BrokerQueue): Exporter {
  const identity = ["topic", "partition", "consumergroup"];
  const of = (role: SeriesRole, series: Selector): ExporterSeries => ({ role, identity, selector: series });
  const ofTopic = (name: string): ExporterSeries[] => [
    of("arrivals", kafkaOffsets(name)),
    of("partitions", selector("kafka_topic_partitions", { topic })),
  ];
  // With no group named, the offsets of every group that reads the topic would be added up.
  const ofGroup = [
    of("completions", selector("kafka_consumergroup_current_offset", { topic, consumergroup })),
    of("backlog", selector("kafka_consumergroup_lag", { topic, consumergroup })),
  ];
  const sources = [...(topic ? ofTopic(topic) : []), ...(consumergroup ? ofGroup : [])];
  return { name: "Kafka exporter", kind: "queue", broker: "kafka", sources };
}

/** cloudwatch_exporter labels a queue with `queue_name`, and yet-another-cloudwatch-exporter with `dimension_QueueName`. */
function sqs({ name }: BrokerQueue): Exporter {
  const of = (role: SeriesRole, metric: string, ...statistics: string[]): ExporterSeries[] =>
    statistics.flatMap((statistic) =>
      ["queue_name", "dimension_QueueName"].map((label) => ({
        role,
        identity: [label],
        perPeriod: statistic === "sum",
        selector: selector(`aws_sqs_${metric}_${statistic}`, { [label]: name }),
      })),
    );
  const sources = [
    ...of("arrivals", "number_of_messages_sent", "sum"),
    ...of("completions", "number_of_messages_deleted", "sum"),
    ...of("visible", SQS_DEPTHS.visible, "average", "maximum"),
    ...of("inFlight", SQS_DEPTHS.inFlight, "average", "maximum"),
  ];
  return { name: "CloudWatch exporter", kind: "queue", broker: "sqs", sources };
}

/** A counter of requests by status gives the arrivals and the failures. */
function requests(counter: Selector, ...failures: Matcher[]): ExporterSeries[] {
  return [
    { role: "arrivals", selector: counter },
    ...failures.map((failure): ExporterSeries => ({ role: "failed", selector: narrowed(counter, failure) })),
  ];
}

function istio({ namespace, name }: PrometheusNames): Exporter {
  const labels = { reporter: "destination", destination_workload_namespace: namespace, destination_workload: name };
  const sources: ExporterSeries[] = [
    ...requests(selector("istio_requests_total", labels), like("response_code", `${SERVER_ERROR}|0`)),
    { role: "latency", selector: selector("istio_request_duration_milliseconds_bucket", labels), unitSeconds: 0.001 },
  ];
  return { name: "Istio", kind: "service", sources };
}

/** The controller's own `namespace` and `service` usually push the backend's aside. */
function nginx({ namespace }: PrometheusNames, services: string[]): Exporter {
  const sources = [
    ["exported_namespace", "exported_service"],
    ["exported_namespace", "service"],
    ["namespace", "service"],
  ].flatMap(([place, service]): ExporterSeries[] => {
    const of = (name: string): Selector =>
      selector(`nginx_ingress_controller_${name}`, { [place]: namespace }, like(service, literal(...services)));
    return [
      ...requests(of("requests"), like("status", SERVER_ERROR)),
      { role: "latency", selector: of("request_duration_seconds_bucket"), unitSeconds: 1 },
    ];
  });
  return { name: "nginx ingress", kind: "service", sources };
}

/** The ingress controllers call a backend NAMESPACE_SERVICE_PORT or NAMESPACE_svc_SERVICE_PORT. */
function haproxy({ namespace = "", name }: PrometheusNames, services: string[]): Exporter {
  const backends = `${literal(name)}|${literal(namespace)}_(svc_)?(${literal(...services)})_[^_]+`;
  const sources = ["proxy", "backend"].flatMap((label): ExporterSeries[] => {
    const of = (rest: string): Selector => selector(`haproxy_backend_${rest}`, {}, like(label, backends));
    return [...requests(of("http_requests_total")), ...requests(of("http_responses_total"), like("code", "5xx"))];
  });
  return { name: "HAProxy", kind: "service", sources };
}

/** The histograms of Prometheus' client libraries, Spring and OpenTelemetry, and the usual counter. */
function application(subject: PrometheusNames, services: string[]): Exporter {
  const histograms = Object.entries({
    http_request_duration_seconds: 1,
    http_server_requests_seconds: 1,
    http_server_request_duration_seconds: 1,
    http_server_duration_milliseconds: 0.001,
  });
  const owners = [podMatcher(subject), ...["service", "app", "job"].map((label) => like(label, literal(...services)))];
  const failures = ["code", "status", "status_code", "http_status_code", "http_response_status_code"].map((label) =>
    like(label, SERVER_ERROR),
  );
  const sources = owners.flatMap((owner): ExporterSeries[] => {
    const of = (name: string): Selector => selector(name, { namespace: subject.namespace }, owner);
    return [
      ...histograms.flatMap(([name, unitSeconds]): ExporterSeries[] => [
        ...requests(of(`${name}_count`), ...failures),
        { role: "latency", selector: of(`${name}_bucket`), unitSeconds },
      ]),
      ...requests(of("http_requests_total"), ...failures),
    ];
  });
  return { name: "HTTP metrics", kind: "service", sources };
}
