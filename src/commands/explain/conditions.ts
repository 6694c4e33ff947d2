import { withBareAddresses } from "../../input/manifest/credentials.js";
import type { StatusCondition } from "../../input/manifest/status.js";

export interface ExplainedCondition extends Omit<StatusCondition, "message"> {
  /** The cluster's own words, in a dump. */
  message: string | null;
  meaning: string | null;
}

const UNREAD = "so the HPA keeps the count, unless another metric asks for more.";
const MEANINGS = new Map(
  Object.entries({
    SucceededGetScale: "The HPA can read the workload's count. The sync ended before any recommendation.",
    SucceededRescale: "The HPA changed the count at this sync.",
    ReadyForNewScale: "No stabilization window changed the proposal.",
    ScaleUpStabilized: "A lower proposal is still in the scale-up window, and is used instead.",
    ScaleDownStabilized: "A higher proposal is still in the scale-down window, and is used instead.",
    BackoffBoth: "The last change is too recent for another. Only releases before 1.12 wait in this way.",
    BackoffUpscale: "The last change is too recent for a scale-up. Only releases before 1.12 wait in this way.",
    BackoffDownscale: "The last change is too recent for a scale-down. Only releases before 1.12 wait in this way.",
    FailedComputeMetricsReplicas: "No replica count could be calculated from the metrics.",
    FailedRescale: "The HPA chose a count, but could not write it.",
    FailedGetScale: "The HPA cannot find or read the workload, and does nothing. Check scaleTargetRef.",
    FailedUpdateScale: "The HPA chose a count, but could not write it.",
    ValidMetricFound: "At least one metric could be read, and gave a proposal.",
    ScalingDisabled: "The workload is at 0 replicas, so the HPA is off until KEDA or a person raises the count.",
    FailedGetResourceMetric: `CPU or memory cannot be read, ${UNREAD} Check metrics-server, and that every container has a request.`,
    FailedGetContainerResourceMetric: `A container's CPU or memory cannot be read, ${UNREAD} Check its name and its request.`,
    FailedGetPodsMetric: `A per-pod metric cannot be read, ${UNREAD} Check the custom metrics adapter.`,
    FailedGetObjectMetric: `An Object metric cannot be read, ${UNREAD} Check the adapter, and the target's type.`,
    FailedGetExternalMetric: `An External metric cannot be read, ${UNREAD} Check the adapter, the metric's name and selector, and how late its data comes.`,
    InvalidMetricSourceType: "A metric has a type that the controller does not know.",
    InvalidSelector: "The workload has no usable selector, so the HPA cannot find its pods.",
    AmbiguousSelector: "Another HPA selects the same pods, so neither scales.",
    DesiredWithinRange: "No limit or scaling policy changed the recommendation.",
    TooManyReplicas: "The recommendation was above maxReplicas, and was lowered to it.",
    TooFewReplicas: "The recommendation was below minReplicas, and was raised to it.",
    ScaleUpLimit: "The recommendation would add more pods than one step allows.",
    ScaleDownLimit: "The recommendation would remove more pods than the scale-down policy allows at this time.",
  }),
);

export function explainCondition({
  type,
  status,
  reason,
  message,
}: Omit<StatusCondition, "message"> & { message?: string }): ExplainedCondition {
  const zero =
    status === "True"
      ? "The HPA scaled the workload to 0, so it may scale it up again."
      : "The HPA has not scaled the workload to 0.";
  const meaning = type === "ScaledToZero" ? zero : MEANINGS.get(reason);
  return { type, status, reason, message: message ? withBareAddresses(message) : null, meaning: meaning ?? null };
}
