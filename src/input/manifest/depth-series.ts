// The series in which well-known exporters give a queue's depth. A manifest may name one, and `pull` looks for them.

export type Depth = "backlog" | "visible" | "inFlight";

/** Without `rabbitmq_`, or `rabbitmq_detailed_`, before them. */
export const RABBITMQ_DEPTHS: Record<Depth, string[]> = {
  backlog: ["queue_messages"],
  visible: ["queue_messages_ready"],
  inFlight: ["queue_messages_unacked", "queue_messages_unacknowledged"],
};

/** Without `aws_sqs_` before them, and the statistic after them. */
export const SQS_DEPTHS = {
  visible: "approximate_number_of_messages_visible",
  inFlight: "approximate_number_of_messages_not_visible",
};

/** What a series of this name counts, if it is a depth that a policy would scale on. */
export function depthNamed(name: string): { exporter: string; measure: "backlog" | "visible" } | undefined {
  const [, rabbitmq] = /^rabbitmq_(?:detailed_)?(.+)$/.exec(name) ?? [];
  const [, sqs] = /^aws_sqs_(.+)_(?:average|maximum)$/.exec(name) ?? [];
  const measure = (["backlog", "visible"] as const).find((each) => RABBITMQ_DEPTHS[each].includes(rabbitmq));
  if (measure) return { exporter: "rabbitmq", measure };
  return sqs === SQS_DEPTHS.visible ? { exporter: "sqs", measure: "visible" } : undefined;
}
