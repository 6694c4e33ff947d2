import type { ShownHpa } from "../../input/kubectl/types.js";
import { decideAfresh, type Levels, type PodFacts } from "../../lint/ask-controller.js";
import { formatDuration, formatNumber, formatShare, plural } from "../../messages/format.js";
import type { Decision } from "../../models/hpa/decision.js";
import { isPerPod, isShared } from "../../models/hpa/spec.js";
import { NEWEST_MINOR } from "../../models/release.js";
import type { Evidence } from "./verdict.js";

/** What the input does not show, and what is assumed in its place. */
export function unknownsOf(
  { autoscaler, status, settings, shown, surroundings }: Evidence,
  { levels, decision, facts }: { levels: Levels; decision: Decision; facts: PodFacts },
): string[] {
  const { hpa } = autoscaler.policy;
  const { currentReplicas: current, desiredReplicas = current, readings, outdated, lastScaleTime } = status;
  const sharing = facts.existingReplicas ?? current;
  // The status rounds a pod's share up to thousandths, which hides up to one thousandth of the total for each pod.
  const proposalsAt = (totalOf: (shareMilli: number) => number): number | undefined => {
    const moved = levels.map((level, index) =>
      isShared(hpa.metrics[index]) && typeof level === "number" && level > 0
        ? totalOf(readings[index]?.milli ?? 0)
        : level,
    );
    return decideAfresh(hpa, settings, current, moved, facts).proposed;
  };
  const [least = 0, most = 0] = [
    proposalsAt((milli) => (milli - 1) * sharing + 1),
    proposalsAt((milli) => milli * sharing),
  ];
  const owners = autoscaler.object.field.get("metadata", "ownerReferences").items;
  const release = `Kubernetes 1.${settings.minor ?? `${NEWEST_MINOR} (the newest release that is modelled)`}`;
  const changed = decision.path === "computed" && desiredReplicas !== current && desiredReplicas > 0;
  const pods = facts.pods
    ? "The state of the pods at the time of the sync. It is assumed to be the state that the input shows."
    : `The state of the pods${surroundings.counts ? " at the time of the sync, because the listed pods do not match the status" : ""}. All are assumed to be ready and to have metrics. If some do not, the proposal can differ.`;
  return [
    ...(shown ? missingFromText(shown) : []),
    outdated && "The status of the current spec. The spec was edited after this status was written.",
    changed &&
      `The metrics on ${desiredReplicas} pods. They were calculated for ${current}, before the HPA set the count to ${desiredReplicas}.`,
    least !== most &&
      `The exact total. The status rounds the value per pod up, so the proposal is between ${formatNumber(least)} and ${formatNumber(most)}.`,
    hpa.metrics.some(isShared) &&
      facts.existingReplicas === undefined &&
      `The number of pods that a total was divided by. It is assumed to be currentReplicas (${current}). There are more during a rollout, and fewer while pods are still to be created.`,
    hpa.metrics.some((metric) => isPerPod(metric) || metric.targetType === "Value") && pods,
    `The proposals in the stabilization windows, and the changes that count against a policy.${lastScaleTime ? ` The last change was at ${lastScaleTime}.` : ""}`,
    "How old each metric is. An adapter can serve late data, or 0 when it has none.",
    `The controller's flags. This assumes ${release} and, unless behavior sets them, a tolerance of ${formatShare(settings.tolerance)} and a scale-down window of ${formatDuration(settings.downscaleStabilizationSeconds)}.`,
    (autoscaler.name.startsWith("keda-hpa-") || owners.some((owner) => owner.get("kind").text === "ScaledObject")) &&
      "What KEDA does itself: it scales to and from 0, reports a substitute value during a fallback, and caps Kafka's lag.",
  ].filter((text) => typeof text === "string");
}

function missingFromText({
  desiredReplicas,
  minReplicas,
  maxReplicas,
  behavior,
  hiddenMetrics,
  metrics,
}: ShownHpa): (string | false)[] {
  return [
    desiredReplicas === undefined &&
      "The count that the HPA chose. REPLICAS is the count that it found at its last sync.",
    minReplicas === undefined && "minReplicas. It is assumed to be 1.",
    maxReplicas === undefined && "maxReplicas. It is treated as unlimited.",
    behavior === undefined && "The HPA's behavior. It is assumed to have none. `kubectl describe hpa` shows it.",
    hiddenMetrics > 0 &&
      `${plural(hiddenMetrics, "more metric")}, which may ask for more pods, or prevent a scale-down.`,
    metrics.some(({ name }) => name === undefined) && "The names of the metrics. A percentage is CPU or memory.",
    metrics.some(({ typeAssumed }) => typeAssumed) &&
      "Whether a plain number is an average for each pod or a Value. The proposal is the same if all pods are ready.",
  ];
}
