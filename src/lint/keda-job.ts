// The checks on what only a ScaledJob has.
import { definitionOf, likelyMeasure } from "../input/manifest/meaning.js";
import type { Finding, JobSubject } from "./rule.js";

export function strategyMismatch({ autoscaler, objects, run }: JobSubject): Finding[] {
  const { name: strategy } = autoscaler.policy.job.strategy;
  return autoscaler.metrics.flatMap((metric) => {
    const { name } = metric.spec;
    const source = run?.target.sources.find((each) => each.name === name);
    const measure =
      source?.kind === "measure" ? source.measure : likelyMeasure(metric, definitionOf(metric, autoscaler, objects));
    const field = autoscaler.fields.behavior.get("strategy");
    if (strategy === "default" && measure === "visible") {
      const message = `${name} counts only waiting messages, and the default strategy subtracts the running Jobs from that count. With 5 Jobs running, 5 new messages start no Job.`;
      return { field: field.present ? field : metric.field, message, hint: "Set scalingStrategy.strategy: accurate." };
    }
    if ((strategy !== "accurate" && strategy !== "eager") || measure !== "backlog") return [];
    // A scaler that asks the broker is known to count them. Of any other, the name alone is too little to go by.
    if (!metric.trigger?.measure && source?.kind !== "measure") return [];
    const message = `${name} counts messages in flight too, and the strategy ${strategy} does not subtract the running Jobs from that count. Each poll starts more Jobs for the same messages, and they find no work.`;
    return { field, message, hint: "Use the default strategy, or make the trigger count only waiting messages." };
  });
}

export function editDeletesJobs({ autoscaler: { policy, object } }: JobSubject): Finding[] {
  const spec = object.field.get("spec");
  if (policy.job.gradualRollout || spec.get("rollout", "strategy").present || spec.get("rolloutStrategy").present)
    return [];
  return [
    {
      field: spec.get("rollout", "strategy"),
      message: "Any change to this ScaledJob's spec, even to its image or its maximum, deletes all its running Jobs.",
      hint: "Set rollout.strategy: gradual to let them finish.",
    },
  ];
}

export function defaultMax({ autoscaler: { policy, fields } }: JobSubject): Finding[] {
  if (fields.maxReplicas.present) return [];
  const message = `With no maxReplicaCount, KEDA runs up to ${policy.job.maxReplicaCount} Jobs.`;
  return [
    {
      field: fields.maxReplicas,
      message,
      hint: "Set it to a number that your nodes, and the services that the pods call, can support.",
    },
  ];
}
