// What a cluster has said of an autoscaler. A rule must not tell of a failure that this rules out.

import { isLiveDump } from "../input/manifest/objects.js";
import { type HpaStatus, readStatus } from "../input/manifest/status.js";
import { Problems } from "../messages/problems.js";
import type { Subject } from "./rule.js";

/** A workload that is not from the cluster may be a change that the status has not met yet. */
function statusOf({ autoscaler, workload }: Subject): HpaStatus | undefined {
  if (autoscaler.policy.keda || (workload && !isLiveDump(workload.object))) return undefined;
  const status = readStatus(autoscaler, new Problems());
  return status?.outdated ? undefined : status;
}

export function readsItsScale(subject: Subject): boolean {
  const conditions = statusOf({ ...subject, workload: undefined })?.conditions ?? [];
  return conditions.some(({ type, status }) => type === "AbleToScale" && status === "True");
}

export function readsMetric(subject: Subject, index: number): boolean {
  const status = statusOf(subject);
  const hasFailed = status?.conditions.some(({ type, status: held }) => type === "ScalingActive" && held === "False");
  return status?.readings[index] !== undefined && !hasFailed;
}
