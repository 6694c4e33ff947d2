import type { QueueSettings } from "../../models/work/queue-settings.js";
import type { Demand } from "../../models/work/settings.js";
import { meanSeconds } from "../../sim/distribution.js";
import type { DeclaredMetric } from "../manifest/autoscaler.js";
import { definitionOf, queryTextOf } from "../manifest/meaning.js";
import type { KubeObject } from "../manifest/objects.js";
import { brokerDefaults } from "./brokers.js";
import type { Context } from "./context.js";
import { kafkaOf } from "./kafka.js";
import type { StageEntry } from "./stages.js";
import type { BuiltTarget } from "./target/builder.js";

const NO_QUEUE_RULES = {
  deadLetterOn: "receive",
  order: "fifo",
  batch: 1,
  prefetch: 0,
  receiveLatencySeconds: 0,
  requeueOnDisconnect: true,
} as const;

/** The defaults come from what all the stage's autoscalers say of its broker, so their order makes no difference. */
export function queueOf(
  entry: StageEntry,
  members: BuiltTarget[],
  objects: KubeObject[],
  { demand, recordedBacklog }: { demand: Demand; recordedBacklog?: number },
  context: Context,
): QueueSettings {
  const { problems } = context;
  const { data, owner } = entry;
  const stated = data.queue ?? {};
  const queue = context.section("queue", stated, owner);
  const metrics = members.flatMap(
    ({
      setup: {
        selected: { autoscaler },
      },
    }) =>
      (autoscaler?.metrics ?? []).map((metric) => ({
        metric,
        definition: autoscaler && definitionOf(metric, autoscaler, objects),
      })),
  );
  const brokers = metrics.flatMap(({ metric }) => metric.trigger?.broker ?? []);
  const broker = brokerDefaults(brokers.length === 0 && stated.partitions ? ["kafka"] : brokers);
  const retention = queue.get("retention", { default: broker.retentionSeconds ?? "none" });
  const common = {
    retentionSeconds: retention === "none" ? undefined : retention,
    partitions: queue.get("partitions"),
    backlog: queue.get("backlog", { recording: recordedBacklog }),
  };
  const targets = members.map(({ target }) => target);
  const kafka = kafkaOf(entry, targets, meanSeconds(demand.workTime), context);
  if (kafka) return { ...NO_QUEUE_RULES, ...common, kafka };
  const ownTimeout = stated.visibilityTimeout === undefined;
  const untimed = stated.visibilityTimeout === "none";
  // A timeout for a broker that has none describes the worker's framework, which then decides when messages return.
  const requeues = broker.requeues !== undefined && (ownTimeout || broker.timeoutSeconds !== undefined);
  const requeueOnDisconnect = queue.get("requeueOnDisconnect", {
    manifest: requeues || undefined,
    default: untimed,
    guess: requeues && broker.requeues === "guess",
  });
  if (untimed && !requeueOnDisconnect) {
    const message = "With no visibility timeout and no requeue, a dead pod's messages could never come back.";
    const hint = "Give queue.visibilityTimeout a length, or remove requeueOnDisconnect.";
    problems.error("invalid-value", message, hint, queue.field("requeueOnDisconnect").place);
  }
  // With SQS, or with no broker known, a scenario that asks for a requeue describes a broker that has no timeout.
  const usual = requeueOnDisconnect && !broker.requeues ? undefined : broker.timeoutSeconds;
  const timeout = queue.get("visibilityTimeout", {
    default: requeueOnDisconnect ? (usual ?? "none") : broker.requeues ? 30 : (usual ?? 30),
    guess: !requeueOnDisconnect || (usual !== undefined && !broker.timeoutIsFixed),
  });
  const visibilityTimeoutSeconds = timeout === "none" ? undefined : timeout;
  if (visibilityTimeoutSeconds !== undefined && visibilityTimeoutSeconds < 1) {
    const hint = "Write `none` for a broker that has no timeout.";
    const { place } = queue.field("visibilityTimeout");
    problems.error("invalid-value", "queue.visibilityTimeout must be at least 1s.", hint, place);
  }
  const heartbeat = queue.get("heartbeat", ownTimeout && broker.renews ? { default: true, guess: true } : {});
  const heartbeatSeconds =
    heartbeat === true ? visibilityTimeoutSeconds && visibilityTimeoutSeconds / 2 : heartbeat || undefined;
  if (heartbeatSeconds && heartbeatSeconds >= (visibilityTimeoutSeconds ?? Infinity)) {
    const message =
      "The heartbeat interval is not shorter than the visibility timeout, so the timeout always expires before it is renewed.";
    problems.warn("heartbeat-too-slow", message, "Make it shorter than the timeout.", queue.field("heartbeat").place);
  }
  const loose = metrics.some(({ metric, definition }) => readsStandardSqs(metric, definition));
  return {
    ...common,
    visibilityTimeoutSeconds,
    heartbeatSeconds,
    maxReceiveCount: queue.get("maxReceiveCount", { default: broker.maxReceiveCount }),
    deadLetterOn: queue.get("deadLetterOn"),
    order: queue.get("order", { default: loose ? "approximate" : "fifo" }),
    batch: queue.get("batch"),
    prefetch: queue.get("prefetch", { guess: broker.prefetches }),
    receiveLatencySeconds: queue.get("receiveLatency"),
    requeueOnDisconnect,
    refusesLateAck: broker.refusesLateAck || metrics.some(({ metric }) => metric.trigger?.fifo),
  };
}

/** AWS makes the name of every FIFO queue end in `.fifo`. */
function readsStandardSqs(metric: DeclaredMetric, definition: KubeObject | undefined): boolean {
  const named = /sqs|approximate_?(number_?of_?messages|age_?of_?oldest)/i.test(queryTextOf(metric, definition));
  const isFifo = /\.fifo\b/.test(JSON.stringify([metric.field.value, definition?.field.value]));
  return (metric.trigger?.broker === "sqs" || named) && !isFifo;
}
