// Says what to do about a failure that the controller reports.
import { type Failure, failedMetricIn } from "../../input/kubectl/events.js";
import type { HpaEvent } from "../../input/kubectl/types.js";
import type { StatusCondition } from "../../input/manifest/status.js";
import { explainCondition } from "./conditions.js";

export interface ExplainedEvent extends HpaEvent {
  meaning: string | null;
}

const ADVICE: Record<Exclude<Failure["kind"], "missingRequest">, string> = {
  noResourceApi: "The resource metrics API does not answer. Check that metrics-server is installed and running.",
  noSamples:
    "metrics-server has no sample for these pods. That is normal for about a minute after they start. If it lasts, check that metrics-server can reach the kubelets.",
  noReadyPods: "No ready pod has a sample yet. Check that the pods become Ready.",
  noAdapter:
    "The custom or external metrics API does not answer. Check that the adapter, or KEDA's metrics server, is running and that its APIService is available.",
  noSeries:
    "The adapter answers, but has no value for this metric. Check the metric's name and selector, and the adapter's rules.",
  noWorkload: "The workload does not exist under that name. Check the kind, name and apiVersion in scaleTargetRef.",
  forbidden: "The controller was refused access. Check its RBAC rules and the adapter's credentials.",
};

function adviceOn(message: string): string | undefined {
  const failure = failedMetricIn(message);
  if (failure?.kind !== "missingRequest") return failure && ADVICE[failure.kind];
  const { container, resource } = failure;
  return `${container ? `The container ${container}` : "A container"} has no ${resource} request. Set one on every container of the selected pods, sidecars too.`;
}

export function explainEvent(event: HpaEvent): ExplainedEvent {
  const meaning =
    event.type === "Warning" ? (adviceOn(event.message) ?? explainCondition({ ...event, status: "" }).meaning) : null;
  return { ...event, meaning };
}

/** The cause of the present failure. Events stay for an hour, so they count only where no condition gives one. */
export function failureAdvice(conditions: StatusCondition[], events: HpaEvent[]): string | undefined {
  const failed = conditions.filter(({ type, status }) => type !== "ScalingLimited" && status === "False");
  const warnings = events.filter(({ type }) => type === "Warning").toReversed();
  return [...failed, ...warnings].map(({ message }) => adviceOn(message)).find(Boolean);
}
