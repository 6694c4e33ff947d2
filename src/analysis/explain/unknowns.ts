import { formatDuration, formatNumber, formatShare } from "../../engine/format.js";
import type { Autoscaler } from "../../input/manifest/autoscaler.js";
import type { HpaStatus } from "../../input/manifest/status.js";
import type { Decision } from "../../models/hpa/decision.js";
import { type ControllerSettings, isPerPod, isShared } from "../../models/hpa/spec.js";
import { decideAfresh, type Levels } from "./probe.js";

/** What this dump cannot show, and what is assumed in its place. */
export function unknownsOf(
  { policy: { hpa }, object }: Autoscaler,
  { currentReplicas: current, desiredReplicas = current, readings, outdated, lastScaleTime }: HpaStatus,
  settings: ControllerSettings,
  { levels, decision }: { levels: Levels; decision: Decision },
): string[] {
  // The status rounds a pod's share up to thousandths, which hides up to one thousandth of the total for each pod.
  const proposalsAt = (totalOf: (shareMilli: number) => number): number | undefined => {
    const moved = levels.map((level, index) =>
      isShared(hpa.metrics[index]) && typeof level === "number" && level > 0
        ? totalOf(readings[index]?.milli ?? 0)
        : level,
    );
    return decideAfresh(hpa, settings, current, moved).proposed;
  };
  const [least = 0, most = 0] = [
    proposalsAt((milli) => (milli - 1) * current + 1),
    proposalsAt((milli) => milli * current),
  ];
  const owners = object.field.get("metadata", "ownerReferences").items;
  const release = settings.minor === undefined ? "the newest rules" : `Kubernetes 1.${settings.minor}`;
  const changed = decision.path === "computed" && desiredReplicas !== current && desiredReplicas > 0;
  return [
    outdated && "The present spec's status. The spec was edited after this status was written.",
    changed &&
      `The metrics on ${desiredReplicas} pods. They were worked out on ${current}, before the HPA set the count to ${desiredReplicas}.`,
    least !== most &&
      `The exact total. The status rounds each pod's share up, so the proposal lies between ${formatNumber(least)} and ${formatNumber(most)}.`,
    hpa.metrics.some(isShared) &&
      `The pods that a total was divided by. They are taken as currentReplicas (${current}); a rollout has more, and pods not yet created make it fewer.`,
    hpa.metrics.some((metric) => isPerPod(metric) || metric.targetType === "Value") &&
      "The state of the pods. All are taken as ready and measured; others change the proposal.",
    `The proposals in the stabilization windows, and the changes that count against a policy.${lastScaleTime ? ` The last change was at ${lastScaleTime}.` : ""}`,
    "How old each metric is. An adapter can serve late data, or 0 for none.",
    `The controller's flags. Assumed: ${release}, a tolerance of ${formatShare(settings.tolerance)} and a scale-down window of ${formatDuration(settings.downscaleStabilizationSeconds)}, unless behavior sets them.`,
    owners.some((owner) => owner.get("kind").text === "ScaledObject") &&
      "What KEDA does itself: the steps to and from 0, a fallback's made-up value, and Kafka's cap on the lag.",
  ].filter((text) => typeof text === "string");
}
