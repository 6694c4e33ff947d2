// What a scaler makes of one answer from its source: the value that it reports, and whether it is active.
import type { Companion } from "../metrics/feed.js";
import type { Answer } from "../metrics/pipeline.js";
import type { ScalerRule, Trigger } from "./spec.js";

export type TriggerReading =
  { kind: "value"; value: number; active: boolean; ageSeconds: number } | { kind: "error"; why: string };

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

export function readingOf(trigger: Trigger, answer: Answer): TriggerReading {
  if (answer.kind === "error") return answer;
  const { partitionCap, threshold } = trigger;
  const { value, active } = applyRule(trigger, answer.milli / 1000, answer.companions);
  // The division is cut to a whole number first, so the cap leaks by one pod.
  const capped = partitionCap !== undefined && Math.floor(value / threshold) > partitionCap;
  return { kind: "value", value: capped ? partitionCap * threshold : value, active, ageSeconds: answer.ageSeconds };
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
