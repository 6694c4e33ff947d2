// The well-known exporters of brokers. To add one, list it in `EXPORTERS`.

import { RABBITMQ_DEPTHS, SQS_DEPTHS } from "../../../input/manifest/depth-series.js";
import type { BrokerQueue, Matcher } from "../../../input/manifest/queues.js";
import { like, loosely, other, type Selector, same, selector } from "../promql.js";
import type { ExporterSeries } from "../traffic.js";

export type Broker = NonNullable<BrokerQueue["broker"]>;

export interface QueueExporter {
  /** Of several for one role, the first that has data is used. */
  seriesOf(queue: BrokerQueue): ExporterSeries[];
  /** A label of its own that Prometheus also uses to say where a series is from. */
  clashing?: string;
}

export const EXPORTERS: Record<Broker, QueueExporter> = {
  rabbitmq: { seriesOf: rabbitmq, clashing: "cluster" },
  sqs: { seriesOf: sqs, clashing: "region" },
  kafka: { seriesOf: kafka },
};

function named(label: string, { name, isPattern }: BrokerQueue): Matcher[] {
  return name === undefined ? [] : [(isPattern ? like : same)(label, name)];
}

export function kafkaOffsets(queue: BrokerQueue): Selector {
  return selector("kafka_topic_partition_current_offset", {}, ...named("topic", queue));
}

/**
 * The broker's own plugin has a per-object and a detailed form, and each node counts what passed through it. The
 * separate rabbitmq_exporter has no channels, and gives the whole cluster's figures.
 */
function rabbitmq(queue: BrokerQueue): ExporterSeries[] {
  const { vhost } = queue;
  const inVhost = vhost === undefined ? [] : ["vhost", "queue_vhost"].map((label) => loosely(label, vhost));
  const of = (role: ExporterSeries["role"], name: string, ...more: Matcher[]): ExporterSeries[] =>
    ["rabbitmq_", "rabbitmq_detailed_"].map((prefix) => ({
      role,
      selector: selector(prefix + name, {}, ...named("queue", queue), ...inVhost, ...more),
    }));
  const whole = (all: ExporterSeries[]): ExporterSeries[] =>
    all.map((each) => ({ ...each, identity: ["vhost", "queue"] }));
  return [
    ...of("arrivals", "queue_exchange_messages_published_total"),
    ...of("arrivals", "queue_messages_published_total", other("exchange", "")),
    ...of("arrivals", "queue_messages_published_total", other("channel", "")),
    ...whole(of("arrivals", "queue_messages_published_total")),
    ...of("completions", "queue_messages_acked_total"),
    ...whole(of("completions", "queue_messages_ack_total")),
    ...of("completions", "channel_messages_acked_total"),
    ...(["backlog", "visible", "inFlight"] as const).flatMap((role) =>
      RABBITMQ_DEPTHS[role].flatMap((name) => whole(of(role, name))),
    ),
  ];
}

function kafka(queue: BrokerQueue): ExporterSeries[] {
  const identity = ["topic", "partition", "consumergroup"];
  const { name, consumerGroup: consumergroup } = queue;
  const of = (role: ExporterSeries["role"], metric: string, labels = {}): ExporterSeries => ({
    role,
    identity,
    ignoresFirstValues: true,
    selector: selector(metric, labels, ...named("topic", queue)),
  });
  const ofTopic = [of("arrivals", kafkaOffsets(queue).name), of("partitions", "kafka_topic_partitions")];
  // With no group named, the offsets of every group that reads the topic would be added up.
  const ofGroup = [
    of("completions", "kafka_consumergroup_current_offset", { consumergroup }),
    of("backlog", "kafka_consumergroup_lag", { consumergroup }),
  ];
  return [...(name ? ofTopic : []), ...(consumergroup ? ofGroup : [])];
}

/** cloudwatch_exporter labels a queue with `queue_name`. The other two labels are yet-another-cloudwatch-exporter's. */
function sqs(queue: BrokerQueue): ExporterSeries[] {
  const place = Object.entries({ region: queue.region, account_id: queue.account }).flatMap(([label, value]) =>
    value === undefined ? [] : loosely(label, value),
  );
  const of = (role: ExporterSeries["role"], metric: string, ...statistics: string[]): ExporterSeries[] =>
    statistics.flatMap((statistic) =>
      ["queue_name", "dimension_QueueName", "dimension_queue_name"].map((label) => ({
        role,
        identity: [label],
        perPeriod: statistic === "sum",
        selector: selector(
          `aws_sqs_${metric}_${statistic}`,
          {},
          ...named(label, queue),
          ...(label === "queue_name" ? [] : place),
        ),
      })),
    );
  return [
    ...of("arrivals", "number_of_messages_sent", "sum"),
    ...of("completions", "number_of_messages_deleted", "sum"),
    ...of("visible", SQS_DEPTHS.visible, "average", "maximum"),
    ...of("inFlight", SQS_DEPTHS.inFlight, "average", "maximum"),
  ];
}
