// A paste that lacks the metrics or the count of replicas. No decision can be worked out, but the rest has a meaning.

import { formatLevel, formatTarget } from "../../lint/amounts.js";
import { formatShare } from "../../messages/format.js";
import { tidy } from "../../sim/statistics.js";
import { explainCondition } from "./conditions.js";
import { failureAdvice } from "./failures.js";
import type { DecisionPart } from "./status.js";
import { metricStep } from "./steps.js";
import { type Evidence, stopReasonOf } from "./verdict.js";

export function explainFragment({ autoscaler, status, shown, events }: Evidence): DecisionPart {
  const specs = shown?.metrics.length ? autoscaler.policy.hpa.metrics : [];
  const parts = specs.map((metric, index) => {
    const { name, type, targetType, targetMilli } = metric;
    const milli = status.readings[index]?.milli;
    const ratio = milli === undefined ? null : tidy(milli / targetMilli);
    const level = milli === undefined ? null : milli / 1000;
    const [total, perPod] = targetType === "Value" ? [level, null] : [null, level];
    const failure = level === null ? "the status has no value for it" : null;
    const text =
      level === null
        ? `${name} has no value, which kubectl shows as <unknown>.`
        : `${name} is ${formatLevel(metric, level)}, which is ${formatShare(ratio ?? 0)} of its target of ${formatTarget(metric)}.`;
    const data = { name, type, targetType, target: targetMilli / 1000, total, perPod, ratio, proposed: null, failure };
    return {
      data: { ...data, scaleUpAt: null, scaleDownAt: null },
      text,
      steps: [metricStep(metric), { label: "status", text }],
    };
  });
  const stop = stopReasonOf(status);
  const holds = status.conditions.filter(({ type, status: held, reason }) =>
    type === "ScalingLimited" ? held === "True" : held === "False" || reason.endsWith("Stabilized"),
  );
  const hasFailed =
    stop !== undefined || (status.conditions.length === 0 && parts.every(({ data }) => data.failure !== null));
  const latest = events.at(-1);
  const lacking = [
    specs.length === 0 && "the metrics",
    shown?.currentReplicas === undefined && "the number of replicas",
  ].filter(Boolean);
  const sentences = [
    ...parts.map(({ text }) => text),
    ...holds.map((condition) =>
      `The HPA reports ${condition.reason}. ${explainCondition(condition).meaning ?? ""}`.trim(),
    ),
    hasFailed && failureAdvice(status.conditions, events),
    parts.length + holds.length === 0 && latest && latest.reason !== "Failed" && `The last event is ${latest.reason}.`,
    `The text does not show ${lacking.join(" or ")}, so no replica count can be calculated.`,
    specs.length > 0
      ? "Paste all of `kubectl describe hpa`, or add --replicas N."
      : "Paste all of `kubectl describe hpa`.",
  ];
  return {
    proposed: null,
    expectedReplicas: null,
    accountedFor: stop !== undefined,
    summary: sentences.filter(Boolean).join(" "),
    nextFromReplicas: null,
    metrics: parts.map(({ data }) => data),
    steps: parts.flatMap(({ steps }) => steps),
    unknowns: [],
  };
}
