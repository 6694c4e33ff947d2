// What a scaler makes of one answer from its source: the value that it reports, and whether it is active.

import type { LagCap } from "../kafka/settings.js";
import type { Companion } from "../metrics/feed.js";
import type { MetricAnswer } from "../metrics/pipeline.js";
import { reportedLag } from "./lag.js";
import type { ScalerRule, Trigger } from "./spec.js";

export type TriggerReading =
  { kind: "value"; value: number; active: boolean; ageSeconds: number; cap?: LagCap } | { kind: "error"; why: string };

/** The further measures that a rule needs, beside the trigger's own. For RabbitMQ, that is the publish rate. */
export function companionsOf(rule: ScalerRule | undefined): Companion[] {
  switch (rule?.kind) {
    case "MessageRate":
      return [rule.messages];
    case "DeliverGetRate":
    case "PublishedToDeliveredRatio":
      return ["deliveryRate"];
    case "ExpectedQueueConsumptionTime":
      return ["deliveryRate", rule.messages];
    case "peek":
      return ["backlog"];
    default:
      return [];
  }
}

/** The scalers of one object. Kafka's remembers the offsets of its last read. */
export class TriggerReader {
  private readonly lastCommitted = new Map<string, number[]>();

  /** A `peek` only looks, and so is not remembered. */
  read(trigger: Trigger, answer: MetricAnswer, peek = false): TriggerReading {
    if (answer.kind === "error") return answer;
    const { milli, companions, partitions, ageSeconds } = answer;
    if (!trigger.lag) return { kind: "value", ...applyRule(trigger, milli / 1000, companions), ageSeconds };
    const { value, total, cap } = reportedLag(trigger, milli / 1000, partitions, this.lastCommitted.get(trigger.name));
    const committed = partitions?.map((partition) => partition.committed);
    if (committed && !peek) this.lastCommitted.set(trigger.name, committed);
    return { kind: "value", value, active: total > trigger.activation, ageSeconds, cap };
  }
}

/** A replayed value has no companions, and has been through its rule already. */
function applyRule(
  { rule, threshold, activation }: Trigger,
  own: number,
  companions: number[] | undefined,
): { value: number; active: boolean } {
  const plain = (value: number): { value: number; active: boolean } => ({ value, active: value > activation });
  const stalled = { value: activation, active: true };
  if (rule?.kind === "activeFromTarget") return { value: own, active: own >= threshold };
  if (!companions) return plain(own);
  switch (rule?.kind) {
    case "MessageRate":
      return { value: own, active: own > activation || companions[0] > activation };
    case "DeliverGetRate":
      return plain(companions[0]);
    case "PublishedToDeliveredRatio": {
      const [delivered] = companions;
      return own === 0 ? plain(0) : delivered === 0 ? stalled : plain(own / delivered);
    }
    case "ExpectedQueueConsumptionTime": {
      const [delivered, messages] = companions;
      return delivered === 0 ? stalled : plain((own - delivered + messages) / delivered);
    }
    case "peek":
      return plain(own < rule.mostMessages ? own : companions[0]);
    default:
      return plain(own);
  }
}
